"""Draining the pending queue, whose lines are a target, a tab and an entry. Only drained lines leave it."""

from dataclasses import replace

from memgit.commands.add import added_entry, plan_add, target_file
from memgit.engine.plan import Plan
from memgit.errors import MemgitError, RefusedError
from memgit.formats.entries import read_entry, read_stamp
from memgit.formats.text import decode
from memgit.gate.review import Resolves, Review
from memgit.gate.rules.claims import check_sources
from memgit.messages import cause_of, fix_for, quoted, refuse_errors
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.secrets import hide_secrets
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import Force, Role
from memgit.store.pairs import related_to
from memgit.store.retractions import find_retracted
from memgit.store.snapshot import Writes, saved
from memgit.text.cleaning import clean_text
from memgit.text.relations import Relation
from memgit.upkeep.ages import must_stay
from memgit.upkeep.judge_memory import Kept
from memgit.upkeep.removal import archived
from memgit.upkeep.wording import MAX_SHOWN_CHARS, as_lasting, fits, reworded, shown

_LINE = lazy_pattern(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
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
    lines = _LINE.findall(text)
    left: list[str] = []
    kept = Kept(plan, "queued")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            left.append(line)
            continue
        trial = Plan(plan.snapshot, plan.now, held=plan.held)
        rest = "".join([*left, *lines[number:]])
        drained = {queue: encoding.encode(rest, queue) if rest.strip() else b""}
        try:
            entry = _try_line(trial, line, resolves)
        except MemgitError as error:
            if error.code == "over-budget" and _consolidate(plan, trial, kept, drained):
                continue
            left.append(line)
            message = f"left in the queue: {cause_of(error)}"
            plan.report("not-drained", message, path=queue, line=len(left), fix=fix_for(error))
            continue
        writes = {path: data for step in trial.steps for path, data in step.writes.items()}
        plan.add(
            "add" if writes else "prune",
            f"drain {quoted(read_stamp(entry.text).body)}",
            writes | drained,
            entries=[entry.id] if writes else [],
            sources=entry.sources if writes else [],
            reason=f"to {entry.path}" if writes else f"already in {entry.path}",
        )
    kept.save()
    return len(lines) - len(left)


def _consolidate(plan: Plan, trial: Plan, kept: Kept, drained: Writes) -> bool:
    """Fold the entry that overfilled `trial` into a similar one. Only a certain repeat needs no judge."""
    path = next(iter(trial.steps[0].writes))
    document = plan.snapshot.document(path)
    new = added_entry(document, trial.snapshot.document(path))
    related = related_to(new.text, [entry for entry in document.entries if not must_stay(entry)])
    similar = [(entry, found) for entry, found in related if found.relation is not Relation.CONFLICT]
    if not similar:
        return False
    old, found = similar[0]
    if must_stay(new) or max(len(old.text), len(new.text)) > MAX_SHOWN_CHARS:
        return False
    stamp, queued = read_stamp(old.text), read_stamp(new.text)
    is_repeat = found.relation is Relation.DUPLICATE and found.is_certain and stamp.category == queued.category
    raw: str | None = old.raw
    if not is_repeat:
        if kept.has(old, about=queued.body):
            return False
        evidence = {"entries": [old.id], "stored": shown(old.text), "queued": shown(queued.body)}
        answer = plan.ask("queued", _PROMPT, _CHOICES, evidence)
        if answer is None:
            return False
        if answer.choice == "keep":
            kept.add(old, about=queued.body)
            return False
        if answer.choice == "merge":
            raw = reworded(plan, answer, old, [old, replace(new, path="")])
    raw = raw and as_lasting(raw, old, new)
    if raw is None or not fits(plan, document.replaced({old: raw})):
        return False
    plan.add(
        "merge",
        f"drain {quoted(queued.body)}",
        {**drained, **saved(document.replaced({old: raw})), **archived(plan, "folded", new)},
        entries=[read_entry(raw, old.kind)[0]],
        replaces=[old.id],
        reason=f"into a similar entry of {path}",
        trailers=() if is_repeat else plan.judged,
    )
    return True


def _try_line(trial: Plan, line: str, resolves: Resolves) -> Entry:
    """Add a line's entry to a scratch plan. Whatever the gate would refuse must not stop the whole run."""
    target, _, content = (part.strip() for part in line.partition("\t"))
    name = _TARGETS.get(target.lower(), target)
    if "\t" not in line or not name.lower().endswith(".md"):
        hint = "a line is `memory`, `user` or the name of a .md file, then a tab, then the entry"
        raise RefusedError("bad-line", f"{quoted(line)} has no known target", hint)
    if hide_secrets(line, trial.snapshot.allowed_secrets()) != line:
        raise RefusedError("secret", "the line holds a secret", "take the secret out of it")
    if retraction := find_retracted(trial.snapshot, read_stamp(content).body):
        message = f"{quoted(content)} repeats a claim that was retracted on {retraction.date}"
        raise RefusedError("retracted", message, "delete the line, or undo the retraction")
    path = target_file(trial.snapshot, name)
    if path in trial.held:
        raise RefusedError("held", f"{path} is held back", "`memgit status` says why")
    entry = plan_add(trial, clean_text(content, "entry"), [], file=path)
    refuse_errors(check_sources(Review(trial.start, trial.snapshot, [path], resolves)))
    for budget in measure_budgets(trial.snapshot, path) if trial.steps else ():
        if budget.force is Force.REFUSES and budget.used >= budget.limit:
            hint = "it is tried again at the next gc; shorten it, or make room"
            raise RefusedError("over-budget", f"{quoted(content)} would take {path} to {budget}", hint)
    return entry
