"""Draining the pending queue, whose lines are a target, a tab and an entry. Only drained lines leave it."""

import re
from collections.abc import Callable

from memgit.budgets import measure_budgets
from memgit.errors import MemgitError, RefusedError
from memgit.formats.entries import read_stamp
from memgit.formats.refs import Ref
from memgit.formats.text import decode
from memgit.gate.content import check_sources
from memgit.gate.review import Review
from memgit.gate.rules import refuse_errors
from memgit.jobs.editing import clean_text, plan_add, target_file
from memgit.layouts import Force, Role
from memgit.model import Entry
from memgit.plan import Plan, quoted
from memgit.retractions import find_retracted
from memgit.secrets import hide_secrets
from memgit.snapshot import Snapshot

Resolves = Callable[[Snapshot, Ref], bool | None]

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_TARGETS = {"memory": "MEMORY.md", "user": "USER.md"}


def plan_drain(plan: Plan, resolves: Resolves) -> int:
    """Move each line into its file in a step of its own, and return how many left the queue."""
    queue = plan.snapshot.path_of(Role.QUEUE)
    if queue is None or queue in plan.held:
        return 0
    text, encoding = decode(plan.snapshot.read(queue) or b"")
    lines = _LINE.findall(text)
    left: list[str] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            left.append(line)
            continue
        trial = Plan(plan.snapshot, plan.now, held=plan.held)
        try:
            entry = _try_line(trial, line, resolves)
        except MemgitError as error:
            left.append(line)
            message = f"left in the queue: {error.message.removesuffix('; nothing changed')}"
            plan.report("not-drained", message, path=queue, line=len(left), fix=next(iter(error.hints), None))
            continue
        rest = "".join([*left, *lines[number:]])
        writes = {path: data for step in trial.steps for path, data in step.writes.items()}
        plan.add(
            "add" if writes else "prune",
            f"drain {quoted(read_stamp(entry.text).body)}",
            {**writes, queue: encoding.encode(rest, queue) if rest.strip() else b""},
            entries=[entry.id] if writes else [],
            sources=entry.sources if writes else [],
            reason=f"to {entry.path}" if writes else f"already in {entry.path}",
        )
    return len(lines) - len(left)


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
