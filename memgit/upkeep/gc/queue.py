"""Draining the pending queue, whose lines are a target, a tab and an entry. Only drained lines leave it.

The target is `memory`, `user`, or the name of a `.md` file in `memories/`. A line that is malformed, repeats a
retracted claim or finds no room stays. This comes before eviction, so the room that one run makes serves the next.
"""

from dataclasses import replace

from memgit.commands.add import added_entry, plan_add, target_file, with_customary_date
from memgit.engine.plan import Plan
from memgit.errors import MemgitError, RefusedError
from memgit.formats.document import Document
from memgit.formats.entries import read_entry, read_stamp
from memgit.formats.text import decode, split_at_any_ending
from memgit.gate.changeset import Changeset, Resolves
from memgit.gate.rules.claims import check_sources
from memgit.messages import cause_of, fix_for, quoted, refuse_errors
from memgit.model import Entry
from memgit.secrets import hide_secrets
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import Force, Role
from memgit.store.pairs import related_to
from memgit.store.retractions import find_retracted
from memgit.store.snapshot import Writes, saved
from memgit.text.cleaning import clean_text
from memgit.text.relations import Assessment, Relation
from memgit.upkeep.judge_memory import JudgeMemory
from memgit.upkeep.judge_text import MAX_SHOWN_CHARS, fits, reworded, shown, with_lasting_category
from memgit.upkeep.removal import logged_entry, must_stay

_PROMPT = "`queued` waits to be stored, but the file is full. Can it be folded into the similar entry that is `stored`?"
_CHOICES = {
    "keep": "They differ in something that matters, or you are unsure. It goes on waiting.",
    "covered": "The stored entry says all that it does, so it leaves the queue.",
    "merge": "Give one item whose `text` says both, without a leading date or category.",
}
_TARGETS = {"memory": "MEMORY.md", "user": "USER.md"}


def plan_drain(plan: Plan, resolves: Resolves) -> int:
    """Move each line into its file in a step of its own, and return how many left the queue."""
    queue = plan.snapshot.path_of(Role.QUEUE)
    if queue is None or queue in plan.held:
        return 0
    text, encoding = decode(plan.snapshot.read(queue) or b"")
    lines = split_at_any_ending(text)
    judge_memory = JudgeMemory(plan, "queued")
    staying: list[str] = []
    for index, line in enumerate(lines):
        if not line.strip():
            staying.append(line)
            continue
        rest = "".join(staying + lines[index + 1 :])
        dequeued = {queue: encoding.encode(rest, queue) if rest.strip() else b""}
        # Whatever the gate would refuse must not stop the whole run, so the line is tried on a scratch plan.
        trial = Plan(plan.snapshot, plan.now, held=plan.held)
        try:
            entry = _try_line(trial, line, resolves)
        except MemgitError as error:
            if error.code == "over-budget" and _fold_into_similar(plan, trial, judge_memory, dequeued):
                continue
            staying.append(line)
            message = f"left in the queue: {cause_of(error)}"
            plan.report("not-drained", message, path=queue, line=len(staying), fix=fix_for(error))
        else:
            _adopt_trial(plan, trial, entry, dequeued)
    judge_memory.save()
    return len(lines) - len(staying)


def _try_line(trial: Plan, line: str, resolves: Resolves) -> Entry:
    """Add a line's entry to a scratch plan, or raise a `MemgitError` that says why it must wait."""
    name, content = _parse_line(line)
    if hide_secrets(line, trial.snapshot.allowed_secrets()) != line:
        raise RefusedError("secret", "the line holds a secret", "take the secret out of it")
    if retraction := find_retracted(trial.snapshot, read_stamp(content).body):
        message = f"{quoted(content)} repeats a claim that was retracted on {retraction.date}"
        raise RefusedError("retracted", message, "delete the line, or undo the retraction")
    path = target_file(trial.snapshot, name)
    if path in trial.held:
        raise RefusedError("held", f"{path} has edits that cannot be committed", "`memgit status` says why")

    text = with_customary_date(trial, trial.snapshot.document(path), clean_text(content, "entry"))
    entry = plan_add(trial, text, [], trial.snapshot.entries(), file=path)
    refuse_errors(check_sources(Changeset(trial.start, trial.snapshot, [path], resolves)))
    if not trial.steps:
        return entry
    for budget in measure_budgets(trial.snapshot, path):
        if budget.force is Force.REFUSES and budget.used >= budget.limit:
            hint = "it is tried again at the next gc; shorten it, or make room"
            raise RefusedError("over-budget", f"{quoted(content)} would take {path} to {budget}", hint)
    return entry


def _parse_line(line: str) -> tuple[str, str]:
    """Return the name of the file that a line is for, and its entry's text."""
    target, tab, content = line.partition("\t")
    target = target.strip()
    name = _TARGETS.get(target.lower(), target)
    if not tab or not name.lower().endswith(".md"):
        hint = "a line is `memory`, `user` or the name of a .md file, then a tab, then the entry"
        raise RefusedError("bad-line", f"{quoted(line)} has no known target", hint)
    return name, content.strip()


def _adopt_trial(plan: Plan, trial: Plan, entry: Entry, dequeued: Writes) -> None:
    """Add the step that makes the trial's writes, if it has any, and takes the line out of the queue."""
    subject = f"drain {quoted(read_stamp(entry.text).body)}"
    writes: dict[str, bytes | None] = {}
    for step in trial.steps:
        writes |= step.writes
    if not writes:
        plan.add("prune", subject, dequeued, reason=f"already in {entry.path}")
        return
    writes |= dequeued
    plan.add("add", subject, writes, entries=[entry.id], sources=entry.sources, reason=f"to {entry.path}")


def _fold_into_similar(plan: Plan, trial: Plan, judge_memory: JudgeMemory, dequeued: Writes) -> bool:
    """Fold the entry that overfilled `trial` into a similar one, and return whether that was done.

    Only a certain repeat needs no judge.
    """
    # The entry's own file comes first among the writes.
    path, *_ = trial.steps[0].writes
    document = plan.snapshot.document(path)
    queued = added_entry(document, trial.snapshot.document(path))
    similar = _find_similar(document, queued)
    if similar is None:
        return False
    stored, assessment = similar
    if must_stay(queued) or max(len(stored.text), len(queued.text)) > MAX_SHOWN_CHARS:
        return False

    is_repeat = _is_repeat(stored, queued, assessment)
    raw = stored.raw if is_repeat else _ask_to_fold(plan, stored, queued, judge_memory)
    if raw is None:
        return False
    raw = with_lasting_category(raw, stored, queued)
    changed = document.replaced({stored: raw})
    if not fits(plan, changed):
        return False
    merged_id, _, _ = read_entry(raw, stored.kind)
    plan.add(
        "merge",
        f"drain {quoted(read_stamp(queued.text).body)}",
        {**dequeued, **saved(changed), **logged_entry(plan, "folded", queued)},
        entries=[merged_id],
        replaces=[stored.id],
        reason=f"into a similar entry of {path}",
        trailers=() if is_repeat else plan.judged,
    )
    return True


def _find_similar(document: Document, queued: Entry) -> tuple[Entry, Assessment] | None:
    """Return the closest entry that may be changed, and that does not contradict `queued`."""
    changeable = [entry for entry in document.entries if not must_stay(entry)]
    for entry, assessment in related_to(queued.text, changeable):
        if assessment.relation is not Relation.CONFLICT:
            return entry, assessment
    return None


def _is_repeat(stored: Entry, queued: Entry, assessment: Assessment) -> bool:
    if assessment.relation is not Relation.DUPLICATE or not assessment.is_certain:
        return False
    return read_stamp(queued.text).category in (None, read_stamp(stored.text).category)


def _ask_to_fold(plan: Plan, stored: Entry, queued: Entry, judge_memory: JudgeMemory) -> str | None:
    """Return the lines that the judge says stand for both entries, or None if the queued one goes on waiting."""
    queued_body = read_stamp(queued.text).body
    if judge_memory.was_kept(stored, about=queued_body):
        return None
    evidence = {"entries": [stored.id], "stored": shown(stored.text), "queued": shown(queued_body)}
    answer = plan.ask("queued", _PROMPT, _CHOICES, evidence)
    if answer is None:
        return None
    if answer.choice == "keep":
        judge_memory.record_keep(stored, about=queued_body)
        return None
    if answer.choice == "covered":
        return stored.raw
    # The queued entry is not in the file, so it has no path from which `reworded` would remove it.
    return reworded(plan, answer, stored, [stored, replace(queued, path="")])
