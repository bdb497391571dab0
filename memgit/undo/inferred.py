"""Taking back entries that are only inferred to come from a source.

No commit belongs to the source then, and the one that wrote an entry may have adopted the whole folder. So
only the entry changes: it goes back to the words that it had before the source spoke, or goes if it had none.
"""

from collections.abc import Sequence
from functools import partial

from memgit.commands.naming import Namer
from memgit.commands.sourced import NamedSource, Share
from memgit.commands.tracing import Tracer
from memgit.engine.plan import Plan
from memgit.formats.entries import is_protected
from memgit.history.lineage import TracedChange
from memgit.history.provenance import defining_changes
from memgit.history.undone import without_undone
from memgit.merge.patching import diff_lines
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.remedies import Command, Remedy
from memgit.store.diff import Delta, find_again
from memgit.text.tokens import is_value, terms
from memgit.undo.entry_changes import changed_since
from memgit.undo.rewinding import Debt, Undoing, add_step, one_by_one, report_protected, take_back


def plan_inferred(
    plan: Plan, tracer: Tracer, source: NamedSource, shares: Sequence[Share], name_of: Namer
) -> list[Finding]:
    """Add a step for each of `shares`, which are of `plan.snapshot`. Return those that are blocked."""
    blocked = []
    for share, history in one_by_one(plan, tracer, shares):
        entry = share.entry
        why = None
        undoing = Undoing(plan, entry, f"inferred from {source}", partial(tracer.snapshot_before, history))
        if is_protected(entry):
            report_protected(plan, share, name_of)
        elif share.parts:
            why = _take_back_parts(undoing, share, history)
        else:
            why = take_back(undoing, _find_debt(tracer, source, entry, history))
        if why:
            blocked.append(changed_since(entry.path, entry.line, f"{entry.id} {quoted(entry.text)}: {why}"))
    return blocked[::-1]


def report_left(plan: Plan, source: NamedSource, shares: Sequence[Share], command: Command, name_of: Namer) -> None:
    """Name those of `shares`, which are of `plan.start`, that still stand. `command` takes them back."""
    left = []
    for share in shares:
        entry = share.entry
        before, after = plan.start.document(entry.path), plan.snapshot.document(entry.path)
        if standing := find_again(entry, before.entries, after.entries):
            name = f"a part of {name_of(entry)}" if share.parts or share.sentences else name_of(entry)
            left += [(claim, name) for claim in share._replace(entry=standing).claims]
    fix = Remedy(command, " takes back the inferred ones too; add --dry-run to see how")
    for count, (entry, name) in enumerate(left, 1):
        message = f"left {name} {quoted(entry.text)}, which is only inferred to come from {source}"
        plan.report("inferred-left", message, path=entry.path, line=entry.line, fix=fix if count == len(left) else None)


def _find_debt(tracer: Tracer, source: NamedSource, entry: Entry, history: Sequence[TracedChange]) -> Debt:
    change = next(defining_changes(entry, history), None)
    if change is None:
        return Debt(Delta(None, entry))
    if not _is_owed(tracer, source, entry, change):
        return Debt(change.delta, later=change)

    earlier = change.delta.old
    older_history = _before(change, without_undone(history))
    if earlier and _rests_on(tracer, source, earlier, older_history):
        debt = _find_debt(tracer, source, earlier, older_history)
        if debt.later is None:
            earlier = debt.delta.old
    return Debt(Delta(earlier, change.delta.new))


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


def _take_back_parts(undoing: Undoing, share: Share, history: Sequence[TracedChange]) -> str | None:
    """Add the step that gives each part its earlier lines, if it had any, or return why that cannot be done."""
    entry = share.entry
    lines = entry.raw.split("\n")
    for part, claim in reversed(list(zip(share.parts, share.claims, strict=True))):
        earlier = _lines_before(lines[part.start : part.stop], without_undone(history))
        if earlier is None:
            return f"{quoted(claim.text)} was reworded along with other lines; edit or forget it"
        lines[part.start : part.stop] = earlier
    texts = ", ".join(quoted(claim.text) for claim in share.claims)
    subject = f"undo {texts} in {quoted(entry.text, 30)}"
    add_step(undoing, subject, "\n".join(lines).strip("\n"))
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
