"""Reading excerpts in the place of the turns that a host has deleted, be it a whole conversation or some rows."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memgit.conversations.excerpts import Kept, describe_unreadable, excerpt_folder, list_files, parse_kept
from memgit.conversations.problems import is_unreadable
from memgit.conversations.transcript import Owner, Row, Transcript
from memgit.model import Finding


class ExcerptTranscript(NamedTuple):
    """It is all one row, since unlike a host's record it also changes in the middle."""

    conversation: str
    path: str
    version: str
    problems: list[Finding]
    only: Collection[str] | None = None
    """The ids of the turns to give, if the host still has the others."""

    def rows(self, start: int = 0) -> Iterator[Row]:
        if start > 0:
            return
        kept = self.read()
        if kept is None:
            self.problems.append(describe_unreadable(Path(self.path)))
        excerpts = kept.excerpts if kept else ()
        wanted = [one for one in excerpts if self.only is None or one.turn in self.only]
        yield Row(0, 1, [excerpt.as_turn(self.conversation) for excerpt in wanted])

    def last_rows(self, max_bytes: int) -> Iterator[Row]:
        return self.rows()

    def turns_among(self, ids: Collection[str]) -> set[str]:
        return {turn.id for row in self.rows() for turn in row.turns if turn.id in ids}

    def read(self) -> Kept | None:
        with suppress(OSError):
            return parse_kept(self.conversation, Path(self.path).read_bytes())
        return None


def filling_in(transcripts: Sequence[Transcript], owner: Owner) -> list[Transcript]:
    """Return the hosts' `transcripts`, and then the excerpts of the turns that they lack."""
    kept = {transcript.conversation: transcript for transcript in _list_excerpts(owner)}
    at_host = defaultdict(list)
    for transcript in transcripts:
        if transcript.conversation in kept:
            at_host[transcript.conversation].append(transcript)

    def find_lost(conversation: str, *versions: str) -> list[str] | None:
        return _find_lost(kept[conversation], at_host[conversation], owner)

    # The versions are passed only so that the remembered answer goes when any of these records changes.
    calls = []
    for conversation, held in at_host.items():
        versions = [f"{one.path} {one.version}" for one in (kept[conversation], *held)]
        calls.append([conversation, *versions])
    for conversation, lost in zip(at_host, owner.results_of("lost turns", find_lost, calls), strict=True):
        whole = kept[conversation]
        if lost:
            kept[conversation] = whole._replace(version=" ".join([whole.version, *lost]), only=frozenset(lost))
        elif lost is not None:
            del kept[conversation]
    return [*transcripts, *kept.values()]


def _list_excerpts(owner: Owner) -> Iterator[ExcerptTranscript]:
    files = list_files(excerpt_folder(owner.git_dir)) if owner.git_dir else {}
    for conversation, file in sorted(files.items()):
        with suppress(OSError):
            status = file.stat()
            yield ExcerptTranscript(conversation, str(file), f"{status.st_size}:{status.st_mtime_ns}", owner.problems)


def _find_lost(excerpts: ExcerptTranscript, at_host: Sequence[Transcript], owner: Owner) -> list[str] | None:
    """Return None if that cannot be told now, as of a locked database."""
    kept = excerpts.read()
    if kept is None:
        return None
    lost = {excerpt.turn for excerpt in kept.excerpts}
    for transcript in at_host:
        lost -= transcript.turns_among(lost)
        if is_unreadable(owner.problems, transcript.path):
            return None
    return sorted(lost)
