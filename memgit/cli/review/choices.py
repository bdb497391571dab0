"""What each key does to one item of a review. Every write is an ordinary call of `Store`."""

from collections.abc import Callable
from typing import NamedTuple

import click

from memgit.cli.options import Session
from memgit.commands.memories.removing import without_entry
from memgit.commands.naming import Namer
from memgit.commands.resolve.conflicts import Conflict
from memgit.commands.verify.command import VerifiedEntry
from memgit.commands.verify.verdicts import Verdict
from memgit.engine.judging import Judging
from memgit.errors import MemgitError, RefusedError, UsageError
from memgit.formats.entries import read_stamp
from memgit.model import Entry, Result
from memgit.review.changes import ReviewedChange
from memgit.review.command import Item, find_now

KEEP = "k"
UNDO = "u"


class Choice(NamedTuple):
    """`act` returns None if it wrote nothing."""

    label: str
    act: Callable[[], Result | None]


def choices_for(session: Session, item: Item) -> dict[str, Choice]:
    if isinstance(item, ReviewedChange):
        return _for_change(session, item)
    if isinstance(item, VerifiedEntry):
        return _for_verdict(session, item)
    return _for_conflict(session, item)


def _for_change(session: Session, change: ReviewedChange) -> dict[str, Choice]:
    choices = {KEEP: Choice("keep", lambda: None)}
    if undo := change.undo:
        label = "undo, which removes it" if undo.removes and not change.whole_file else "undo"
        choices[UNDO] = Choice(label, lambda: session.store.undo(undo.target, file=undo.file, to=undo.to))
    # A note's line in the index follows an edit of the note.
    living = [entry.new for entry in change.entries if entry.new and entry.path == change.path]
    if living:
        choices["e"] = Choice("edit", lambda: _edit(session, _pick(session, living)))
    return choices


def _for_verdict(session: Session, entry: VerifiedEntry) -> dict[str, Choice]:
    store = session.store

    def keep() -> Result:
        return store.verify(keep=[_name_now(session, entry)], project=session.project)

    def remove() -> Result:
        return store.forget(_name_now(session, entry), reason=f"found {entry.verdict} in a review")

    def fix() -> Result:
        sources = [entry.evidence[0].ref] if entry.verdict is Verdict.STALE else []
        return store.edit(_name_now(session, entry), entry.correction or "", sources=sources)

    choices = {KEEP: Choice("keep, it still holds", keep)}
    if entry.correction:
        choices["f"] = Choice("fix it so", fix)
    choices[UNDO] = Choice(f"undo, which removes it{_with_what_follows(session, entry)}", remove)
    choices["e"] = Choice("edit", lambda: _edit(session, entry))
    return choices


def _with_what_follows(session: Session, entry: Entry) -> str:
    """A note and its line in the index go together, where one was all that the memory said."""
    snapshot = session.workspace().snapshot()
    found = find_now(snapshot, entry)
    if found is None or not snapshot.layout.topics_are_memories:
        return ""
    writes = without_entry(snapshot, found)
    return ", with its whole note" if None in writes.values() else ""


def _for_conflict(session: Session, conflict: Conflict) -> dict[str, Choice]:
    first, second = (side.entry for side in conflict.sides)

    def resolve(kept: Entry | None) -> Result:
        names = [_name_now(session, entry) for entry in (first, second)]
        keep = [_name_now(session, kept)] if kept else []
        return session.store.resolve(*names, keep=keep, compatible=not keep, judging=Judging("rules"))

    return {
        KEEP: Choice("keep both", lambda: resolve(None)),
        "1": Choice("remove the first", lambda: resolve(second)),
        "2": Choice("remove the second", lambda: resolve(first)),
        "e": Choice("edit", lambda: _edit(session, _pick(session, [first, second]))),
    }


def _pick(session: Session, entries: list[Entry]) -> Entry:
    if len(entries) == 1:
        return entries[0]
    for number, entry in enumerate(entries, 1):
        session.say(entry.text, lead=f"  {number}  ", colour="cyan", fit=True)
    chosen: int = click.prompt("edit which one", type=click.IntRange(1, len(entries)))
    return entries[chosen - 1]


def _edit(session: Session, entry: Entry) -> Result | None:
    # `edit` keeps the date and the category by itself.
    before = read_stamp(entry.text).body
    try:
        after = click.edit(before + "\n", extension=".md")
    except click.ClickException as error:
        raise UsageError("no-editor", f"{error.message}; nothing changed", "set EDITOR to your editor") from None
    if after is None or after.strip() in ("", before.strip()):
        return None
    try:
        return session.store.edit(_name_now(session, entry), after.strip())
    except MemgitError as error:
        error.hints = (*error.hints, f"you had written: {after.strip()}")
        raise


def _name_now(session: Session, entry: Entry) -> str:
    """The agent may have gone on writing while the reviewer read, and lines shift."""
    workspace = session.workspace()
    snapshot = workspace.snapshot()
    found = find_now(snapshot, entry)
    if found is None:
        raise RefusedError("changed-since", f"{entry.id} has changed meanwhile; nothing changed", "skip it with s")
    return Namer(workspace, snapshot)(found)
