"""What a store records of the conversations in which an entry was worded: tags, trailers and a host's stamp."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from memgit.conversations.turns import TurnRef, read_turn_ref
from memgit.formats.front_matter import read_scalar
from memgit.formats.pointers import find_links, pointer_targets
from memgit.git.commits import Commit, FileChange
from memgit.history.index.memo import key_of
from memgit.history.index.postings import FileVersion
from memgit.history.library import Library
from memgit.history.lineage import TracedChange
from memgit.history.revisions import cited_sources
from memgit.history.timeline import Timeline
from memgit.history.turns.neighbours import Batch
from memgit.history.turns.recorded import RecordedTurn, read_recorded_turns
from memgit.history.undone import without_undone
from memgit.model import Entry
from memgit.store.diff import Delta
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

_STAMP_FIELD = "originSessionId"


class Stamp(NamedTuple):
    """The conversation that Claude Code names in a note's front matter: the one that created the note."""

    conversation: str
    is_firm: bool
    """The entry came with the stamp, as far as history tells. If not, a later conversation may have added it."""
    note_opening: str = ""
    """For an index line, the first entry of its note."""


class Wording(NamedTuple):
    """One change that gave an entry new words."""

    entry_id: str
    text: str
    earlier_text: str | None
    time: int | None
    """That of its commit, in seconds since 1970."""
    cited: tuple[TurnRef, ...]
    """By its commit."""
    turn: RecordedTurn | None
    stamp: Stamp | None
    is_cut: bool
    is_adopted: bool
    """A hook's first commit holds all the memory that there was. It lists what the conversation wrote, and not this."""
    batch: Batch


class Wordings:
    """`committed` gives the snapshot without its outside edits. `timeline` is called only if there are commits."""

    def __init__(
        self,
        snapshot: Snapshot,
        library: Library,
        committed: Callable[[], Snapshot],
        timeline: Callable[[], Timeline],
    ) -> None:
        self._snapshot = snapshot
        self._library = library
        self._committed = committed
        self._timeline = timeline
        self._changes_of = cache(self._list_changes)
        self._batch_of = cache(self._find_batch)
        self._stamp_now = cache(lambda path: _read_stamp(snapshot.text(path)))
        self._stamp_in = cache(self._read_past_stamp)
        self._trailers_of = cache(_read_trailers)

    def of(self, entry: Entry, history: Sequence[TracedChange]) -> Iterator[Wording]:
        """Yield an entry's wordings, newest first."""
        # Git knows nothing of an entry in a file that it ignores.
        for change in without_undone(history) or [TracedChange(None, Delta(None, entry))]:
            old, new = change.delta.old, change.delta.new
            if new is None or (old and old.id == new.id):
                continue
            cited, turns = self._trailers_of(change.commit) if change.commit else ((), {})
            yield Wording(
                entry_id=new.id,
                text=new.text,
                earlier_text=old.text if old else None,
                time=change.commit.time if change.commit else None,
                cited=tuple(ref for ref in cited if str(ref) not in change.tags),
                turn=turns.get(new.id),
                stamp=self._stamp_of_note(entry, change) or self._stamp_of_index_line(entry, change),
                is_cut=change.is_cut,
                is_adopted=bool(turns and new.id not in turns and change.commit and not change.commit.parents),
                batch=self._batch_of(change.commit.id if change.commit else None, new.path),
            )

    def _list_changes(self, commit: str) -> dict[str, FileChange]:
        return {change.path: change for change in self._timeline().changes_of(commit)}

    def _find_batch(self, commit: str | None, path: str) -> Batch:
        if commit:
            return Batch(f"{commit}:{path}", partial(self._written_by, commit, path))
        old_ids = {entry.id for entry in self._committed().any_document(path).entries}
        entries = [entry for entry in self._snapshot.any_document(path).entries if entry.id not in old_ids]
        return Batch(key_of(*(entry.text for entry in entries)).hex(), lambda: entries)

    def _written_by(self, commit: str, path: str) -> Sequence[Entry]:
        versions = self._changes_of(commit).get(path)
        return self._timeline().changes.of_file(versions).new if versions else ()

    def _stamp_of_note(self, entry: Entry, change: TracedChange) -> Stamp | None:
        present = self._stamp_now(entry.path)
        if not present:
            return None
        path = change.delta.entry.path
        if change.commit is None:
            return Stamp(present, is_firm=present != _read_stamp(self._committed().text(path)))
        versions = self._changes_of(change.commit.id).get(path)
        then = self._stamp_in(path, versions.new) if versions else ""
        if versions is None or not then:
            return Stamp(present, is_firm=False)
        return Stamp(then, is_firm=then != self._stamp_in(path, versions.old))

    def _stamp_of_index_line(self, entry: Entry, change: TracedChange) -> Stamp | None:
        snapshot = self._snapshot
        links = find_links(entry.text) if snapshot.role(entry.path) is Role.HOT else []
        if len(links) != 1:
            return None
        for note in pointer_targets(links[0], entry.path, snapshot.layout.folder):
            if snapshot.role(note) is Role.TOPIC and (conversation := self._stamp_now(note)):
                opening = next((first.text for first in snapshot.document(note).entries), entry.text)
                return Stamp(conversation, is_firm=change.delta.old is None, note_opening=opening)
        return None

    def _read_past_stamp(self, path: str, blob: str | None) -> str:
        def read(blob: str) -> str:
            return _read_stamp(self._library.text(FileVersion(path, blob)))

        return str(self._library.index.results_of("stamp", read, [[blob]])[0]) if blob else ""


def _read_trailers(commit: Commit) -> tuple[tuple[TurnRef, ...], dict[str, RecordedTurn]]:
    return tuple(filter(None, map(read_turn_ref, cited_sources(commit)))), read_recorded_turns(commit.message)


def _read_stamp(text: str) -> str:
    """Return "" unless the stamp would make a ref to a whole conversation. Anybody can write front matter."""
    stamp = read_scalar(text, _STAMP_FIELD) if _STAMP_FIELD in text else ""
    is_id = stamp not in ("", "null", "~") and read_turn_ref(str(TurnRef(stamp))) == TurnRef(stamp)
    return stamp if is_id else ""
