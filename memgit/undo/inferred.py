"""Taking back entries that are only inferred to come from a source.

No commit belongs to the source then, and the one that wrote an entry may have adopted the whole folder. So
only the entry changes: it goes back to the words that it had before the source spoke, or goes if it had none.
"""

from collections.abc import Sequence
from typing import NamedTuple

from memgit.commands.naming import Namer
from memgit.commands.sourced import NamedSource, Share
from memgit.commands.tracing import Tracer
from memgit.engine.plan import Plan
from memgit.formats.entries import child_spans, format_entry, is_protected, marker_of, read_entry, split_cells
from memgit.history.lineage import TracedChange
from memgit.history.provenance import defining_changes
from memgit.history.revisions import name_of_change
from memgit.history.undone import without_undone
from memgit.merge.patching import diff_lines, revert_lines
from memgit.messages import quoted, quoted_apart
from memgit.model import Entry, Finding, Kind
from memgit.remedies import Command, Remedy
from memgit.store.diff import Delta, find_again
from memgit.store.identity import words_at_address
from memgit.store.snapshot import saved
from memgit.text.tokens import is_value, terms
from memgit.undo.entry_changes import changed_since
from memgit.undo.steps import WAIVED


class _Debt(NamedTuple):
    """What an entry owes to the source. `delta.old` has its words before that, and is None if it owes it all."""

    delta: Delta
    later: TracedChange | None = None
    """A change that has given it other substance since."""


def plan_inferred(
    plan: Plan, tracer: Tracer, source: NamedSource, shares: Sequence[Share], name_of: Namer
) -> list[Finding]:
    """Add a step for each of `shares`, which are of `plan.snapshot`. Return those that are blocked."""
    blocked = []
    traced = list(zip(shares, tracer.histories([share.entry for share in shares]), strict=True))
    # From the bottom up, so that no step shifts the line of the next.
    for share, history in reversed(traced):
        entry = share.entry
        why = None
        if is_protected(entry):
            _report_protected(plan, share, name_of)
        elif share.parts:
            why = _take_back_parts(plan, share, history, source)
        else:
            why = _take_back(plan, entry, _find_debt(tracer, source, entry, history), source)
        if why:
            blocked.append(changed_since(entry.path, entry.line, f"{entry.id} {quoted(entry.text)}: {why}"))
    return blocked[::-1]


def _report_protected(plan: Plan, share: Share, name_of: Namer) -> None:
    for claim in share.claims:
        message = f"left {quoted(claim.text)}: it is protected, and its origin is only inferred"
        name = name_of.place_of(share.entry, claim.line - share.entry.line) if share.parts else name_of(claim)
        fix = Remedy(Command("memgit", "forget", name, "--protected"), " removes it")
        plan.report("protected", message, path=claim.path, line=claim.line, fix=fix)


def report_left(plan: Plan, source: NamedSource, shares: Sequence[Share], command: Command, name_of: Namer) -> None:
    """Name those of `shares`, which are of `plan.start`, that still stand. `command` takes them back."""
    left = []
    for share in shares:
        entry = share.entry
        before, after = plan.start.document(entry.path), plan.snapshot.document(entry.path)
        if standing := find_again(entry, before.entries, after.entries):
            name = f"a part of {name_of(entry)}" if share.parts else name_of(entry)
            left += [(claim, name) for claim in share._replace(entry=standing).claims]
    fix = Remedy(command, " takes back the inferred ones too; add --dry-run to see how")
    for count, (entry, name) in enumerate(left, 1):
        message = f"left {name} {quoted(entry.text)}, which is only inferred to come from {source}"
        plan.report("inferred-left", message, path=entry.path, line=entry.line, fix=fix if count == len(left) else None)


def _find_debt(tracer: Tracer, source: NamedSource, entry: Entry, history: Sequence[TracedChange]) -> _Debt:
    change = next(defining_changes(entry, history), None)
    if change is None:
        return _Debt(Delta(None, entry))
    if not _is_owed(tracer, source, entry, change):
        return _Debt(change.delta, later=change)

    earlier = change.delta.old
    older_history = _before(change, without_undone(history))
    if earlier and _rests_on(tracer, source, earlier, older_history):
        debt = _find_debt(tracer, source, earlier, older_history)
        if debt.later is None:
            earlier = debt.delta.old
    return _Debt(Delta(earlier, change.delta.new))


def _is_owed(tracer: Tracer, source: NamedSource, entry: Entry, change: TracedChange) -> bool:
    """Whether the source is behind a change. If it has only the words that a rewording kept, that is later work."""
    old = change.delta.old
    if old is None:
        return True
    added = terms(change.delta.entry.text) - terms(old.text)
    added_values = {term for term in added if is_value(term)}
    if terms(source.text).isdisjoint(added_values or added):
        return False
    return source.is_inferred_first(tracer.infer(entry, [change]))


def _before(change: TracedChange, history: Sequence[TracedChange]) -> Sequence[TracedChange]:
    commits = [other.commit for other in history]
    return history[commits.index(change.commit) + 1 :]


def _rests_on(tracer: Tracer, source: NamedSource, wording: Entry, history: Sequence[TracedChange]) -> bool:
    """Whether an earlier wording came from the source too. "Moved from 8443 to 9443" only mentions the old port."""
    if tracer.recorded_refs(wording, history):
        return False
    origins = tracer.infer(wording, history)
    if not source.is_inferred_first(origins) or origins[0].supported is False:
        return False
    return source.has_words_of(wording.text)


def _take_back(plan: Plan, entry: Entry, debt: _Debt, source: NamedSource) -> str | None:
    """Add the step, or return why that cannot be done."""
    if debt.later:
        return f"it has changed since, in {name_of_change(debt.later.commit)}"

    document = plan.snapshot.document(entry.path)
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
    _add_step(plan, subject, entry, raw, source)
    return None


def _take_back_parts(plan: Plan, share: Share, history: Sequence[TracedChange], source: NamedSource) -> str | None:
    """Add the step that gives each part its earlier lines, if it had any, or return why that cannot be done."""
    entry = share.entry
    lines = entry.raw.split("\n")
    for part, claim in reversed(list(zip(share.parts, share.claims, strict=True))):
        earlier = _lines_before(lines[part.start : part.stop], without_undone(history))
        if earlier is None:
            return f"{quoted(claim.text)} was reworded along with other lines; edit or forget it"
        lines[part.start : part.stop] = earlier
    texts = ", ".join(quoted(claim.text) for claim in share.claims)
    _add_step(plan, f"undo {texts} in {quoted(entry.text, 30)}", entry, "\n".join(lines).strip("\n"), source)
    return None


def _lines_before(part: Sequence[str], history: Sequence[TracedChange]) -> list[str] | None:
    """Return the lines that `part` took the place of, or None if nobody can say which those are."""
    for change in history:
        old, new = change.delta.old, change.delta.new
        if old is None or new is None:
            continue
        old_lines, new_lines = old.raw.split("\n"), new.raw.split("\n")
        if set(part) <= set(old_lines):
            continue
        earlier: list[str] = []
        for opcode in diff_lines(old_lines, new_lines):
            written = {new_lines[offset] for offset in opcode.new}
            if written.isdisjoint(part):
                continue
            if opcode.is_equal:
                earlier += [old_lines[offset] for offset in opcode.old if old_lines[offset] in part]
            elif opcode.old and not written <= set(part):
                return None
            else:
                earlier += old_lines[opcode.old.start : opcode.old.stop]
        return earlier
    return []


def _add_step(plan: Plan, subject: str, entry: Entry, raw: str | None, source: NamedSource) -> None:
    """Give `entry` the lines `raw`, or remove it for None."""
    entry_id = entry.id
    if raw is not None:
        entry_id, _, _ = read_entry(raw, entry.kind)
    plan.add(
        "undo",
        subject,
        saved(plan.snapshot.document(entry.path).replaced({entry: raw})),
        entries=[entry_id],
        replaces=[entry.id],
        reason=f"inferred from {source}",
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
