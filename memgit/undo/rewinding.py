"""Giving one entry back the words that it had before a source spoke, whatever else the commit that wrote it did."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from memgit.commands.naming import Namer
from memgit.commands.sourced import Share
from memgit.commands.tracing import Tracer
from memgit.engine.plan import Plan
from memgit.formats.entries import child_spans, format_entry, marker_of, read_entry, split_cells
from memgit.history.lineage import TracedChange
from memgit.history.revisions import name_of_change
from memgit.merge.patching import revert_lines
from memgit.messages import quoted, quoted_apart
from memgit.model import Entry, Kind
from memgit.remedies import Command, Remedy
from memgit.store.diff import Delta
from memgit.store.identity import words_at_address
from memgit.store.memories import Memories
from memgit.store.snapshot import Snapshot
from memgit.undo.memories import with_entry_undone
from memgit.undo.steps import WAIVED


class Debt(NamedTuple):
    """What an entry owes to the source. `delta.old` has its words before that, and is None if it owes it all."""

    delta: Delta
    later: TracedChange | None = None
    """A change that has given it other substance since."""


class Undoing(NamedTuple):
    """One entry to take back. `before` reads the store as it was before the entry was first written."""

    plan: Plan
    entry: Entry
    reason: str
    before: Callable[[], Snapshot]


def one_by_one(plan: Plan, tracer: Tracer, shares: Sequence[Share]) -> Iterator[tuple[Share, Sequence[TracedChange]]]:
    """Yield each share with its history, as it stands after the steps so far, unless those have removed it.

    They come from the bottom up, so that no step shifts the line of the next. An index comes after its notes.
    """
    bottom_up = list(zip(shares, tracer.histories([share.entry for share in shares]), strict=True))[::-1]
    memories = Memories(plan.start)
    for share, history in sorted(bottom_up, key=lambda pair: memories.is_index(pair[0].entry.path)):
        if entry := plan.snapshot.document(share.entry.path).find(share.entry):
            yield share._replace(entry=entry), history


def report_protected(plan: Plan, share: Share, name_of: Namer) -> None:
    for claim in share.claims:
        message = f"left {quoted(claim.text)}: it is protected, and its origin is only inferred"
        name = name_of.place_of(share.entry, claim.line - share.entry.line) if share.parts else name_of(claim)
        fix = Remedy(Command("memgit", "forget", name, "--protected"), " removes it")
        plan.report("protected", message, path=claim.path, line=claim.line, fix=fix)


def take_back(undoing: Undoing, debt: Debt) -> str | None:
    """Add the step, or return why that cannot be done."""
    entry = undoing.entry
    if debt.later:
        return f"it has changed since, in {name_of_change(debt.later.commit)}"

    document = undoing.plan.snapshot.document(entry.path)
    earlier = debt.delta.old
    raw = None
    if earlier and not _stands_beside(earlier, entry, document.entries):
        raw = _earlier_lines(earlier, debt.delta.entry, entry)
        if raw is None:
            return f"its earlier wording, {quoted(earlier.text)}, does not fit here; edit or forget it"

    subject = f"undo {quoted(entry.text)}"
    if raw is not None:
        _, text, _ = read_entry(raw, entry.kind)
        subject = "undo {}, back to {}".format(*quoted_apart([entry.text, text], 40))
    add_step(undoing, subject, raw)
    return None


def add_step(undoing: Undoing, subject: str, raw: str | None) -> None:
    """Give the entry the lines `raw`, or remove it for None."""
    plan, entry, reason, before = undoing
    entry_id = entry.id
    if raw is not None:
        entry_id, _, _ = read_entry(raw, entry.kind)
    writes = with_entry_undone(plan.snapshot, entry, raw, before)
    plan.add(
        "undo",
        subject,
        writes,
        entries=[entry_id],
        replaces=[entry.id],
        reason=reason,
        waives_files=WAIVED,
    )


def _stands_beside(earlier: Entry, entry: Entry, file: Sequence[Entry]) -> bool:
    """Whether the section has the earlier words already, so that they need not come back."""
    address, _ = words_at_address(entry)
    return any(other != entry and words_at_address(other) == (address, earlier.id) for other in file)


def _earlier_lines(earlier: Entry, written: Entry, entry: Entry) -> str | None:
    """Return the lines of `earlier` in the form that `entry` has. The source turned `earlier` into `written`."""
    if Kind.ROW in (earlier.kind, entry.kind):
        has_columns = earlier.kind is entry.kind and len(split_cells(earlier.raw)) == len(split_cells(entry.raw))
        return earlier.raw if has_columns else None
    if earlier.kind is not entry.kind:
        return format_entry(earlier.text, entry.kind, earlier.sources, marker_of(entry.raw))
    # A child that came later stays.
    lines = revert_lines(earlier.raw.split("\n"), written.raw.split("\n"), entry.raw.split("\n"))
    if lines:
        return "\n".join(lines)
    return None if any(span.start for span in child_spans(entry.raw)) else earlier.raw
