"""`forget`: removing an entry, or the part of one, and marking its claim false if asked to."""

from dataclasses import dataclass

from memgit.commands.edit import require_editable
from memgit.commands.naming import Namer, select_to_change
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.formats.entries import entry_id, read_entry, read_stamp
from memgit.formats.refs import split_tags
from memgit.messages import quoted
from memgit.model import Entry, Result
from memgit.remedies import Command, Remedy
from memgit.secrets import hide_in_excerpt
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.retractions import RETRACTED, restates
from memgit.store.selection import Selection, without_parts
from memgit.store.snapshot import Writes, saved, saved_state


@dataclass(frozen=True)
class ForgetResult(Result):
    """After a retraction, `copies` has the entries that still make the claim."""

    copies: tuple[Entry, ...]


def forget(
    workspace: Workspace, entry: str, reason: str | None, retract: bool, protected: bool, dry_run: bool
) -> ForgetResult:
    def job(plan: Plan) -> list[Entry]:
        selection = select_to_change(workspace, plan.snapshot, entry, prefers_hot=retract)
        claim = _plan_forget(plan, selection, reason=reason or "", protected=protected, retract=retract)
        return _report_copies(workspace, plan, claim) if retract else []

    outcome = run_job(workspace, job, dry_run=dry_run)
    return outcome.extended(ForgetResult, copies=tuple(outcome.value))


def _plan_forget(plan: Plan, selection: Selection, *, reason: str, protected: bool, retract: bool) -> str:
    """Remove an entry, or the part of it that was selected, and return the text that goes.

    With `retract`, also record that the claim is false.
    """
    entry = selection.entry
    require_editable(plan.snapshot, entry, protected=protected)
    claim = selection.text
    remaining = without_parts(entry, [selection.part]) if selection.part else None
    writes = saved(plan.snapshot.document(entry.path).replaced({entry: remaining}))
    # An entry may go for the very reason that it holds a secret.
    safe_claim = hide_in_excerpt(claim, plan.snapshot.text(entry.path))
    if retract:
        writes |= _record_retraction(plan, entry_id(claim), safe_claim)
    named = entry.id
    if remaining:
        named, _, _ = read_entry(remaining, entry.kind)
    op = "retract" if retract else "forget"
    plan.add(
        op,
        f"{op} {quoted(read_stamp(safe_claim).body)}",
        writes,
        entries=[named],
        replaces=[entry.id],
        reason=reason,
        waives=["mass-loss", "protected-removed"] if protected else ["mass-loss"],
    )
    return claim


def _record_retraction(plan: Plan, claim_id: str, claim: str) -> Writes:
    text, _ = split_tags(claim)
    retractions = plan.snapshot.state(RETRACTED)
    retractions[claim_id] = {"text": text, "date": str(plan.today)}
    return saved_state(RETRACTED, retractions)


def _report_copies(workspace: Workspace, plan: Plan, claim: str) -> list[Entry]:
    entries = plan.snapshot.entries(*ENTRY_ROLES, Role.READ_ONLY, Role.RECALL, Role.OBSERVATIONS)
    copies = [entry for entry in entries if _makes_claim(entry, claim)]
    name_of = Namer(workspace, plan.snapshot)
    for copy in copies:
        name = name_of(copy)
        message = f"{name} still says this: {quoted(copy.text, 80)}"
        fix = Remedy(Command("memgit", "forget", name), " removes it")
        plan.report("retracted-copy", message, path=copy.path, line=copy.line, fix=fix)
    return copies


def _makes_claim(entry: Entry, claim: str) -> bool:
    whole_and_lines = {entry.text, *entry.text.split("\n")}
    return any(restates(text, claim) for text in whole_and_lines)
