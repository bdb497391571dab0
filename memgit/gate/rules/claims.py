"""Rules about what an entry says: its sources must exist, and its claim must not have been retracted."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from memgit.formats.refs import parse_ref
from memgit.gate.changeset import Changeset, only_new
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.remedies import Command, Remedy
from memgit.store.layouts import LISTED_ROLES
from memgit.store.retractions import Retraction, read_retractions, restates


def check_sources(changeset: Changeset) -> Iterator[Finding]:
    @cache
    def is_missing(source: str) -> bool:
        ref = parse_ref(source)
        return ref is not None and changeset.resolves(changeset.after, ref) is False

    # A tag that only moved with its entry is not new.
    known: set[str] = set()
    for delta in changeset.deltas:
        if delta.old:
            known.update(delta.old.sources)
    for delta in changeset.deltas:
        if delta.new is None:
            continue
        for source in delta.new.sources:
            if source not in known and is_missing(source):
                yield _describe_missing(delta.new, source)


def _describe_missing(entry: Entry, source: str) -> Finding:
    message = f"the source {source} cannot be found"
    fix = Remedy("correct the entry's [source: ...] tag; ", Command("memgit", "source", source), " says what to try")
    return Finding("source-missing", "error", entry.path, entry.line, message, fix, entries=(entry.id,), key=(source,))


def check_retractions(changeset: Changeset) -> Iterable[Finding]:
    """Logs may repeat a claim, since they record what was said. A copy that was there already is not new."""
    retractions = read_retractions(changeset.after) if changeset.paths else []
    if not retractions:
        return ()
    listed = set(changeset.having(*LISTED_ROLES))
    written = [delta for delta in changeset.deltas if delta.new and delta.new.path in listed]
    new_wordings = [delta.entry for delta in written]
    old_wordings = [delta.old for delta in written if delta.old]
    return only_new(_find_retracted(new_wordings, retractions), lambda: _find_retracted(old_wordings, retractions))


def _find_retracted(entries: Iterable[Entry], retractions: Sequence[Retraction]) -> Iterator[Finding]:
    for entry in entries:
        claim = next((claim for claim in retractions if restates(entry.text, claim.text)), None)
        if claim is None:
            continue
        message = f"{quoted(entry.text)} repeats a claim that was retracted on {claim.date}"
        show = Command("memgit", "log", claim.id)
        fix = Remedy("remove it; if it is true after all, undo the retraction that ", show, " shows")
        yield Finding("retracted", "error", entry.path, entry.line, message, fix, entries=(entry.id,), key=(claim.id,))
