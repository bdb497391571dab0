"""The rule that keeps hot and instruction files within their limits."""

from collections.abc import Iterator, Sequence

from memgit.formats.entries import is_protected
from memgit.gate.changeset import Changeset
from memgit.messages import counted, first_few, quoted
from memgit.model import Entry, Finding
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.store.budgets import Budget, is_about_user, measure_budgets
from memgit.store.layouts import LOADED_ROLES, Force, Role, Unit
from memgit.store.snapshot import Snapshot

_MAX_NAMED_ENTRIES = 20
_MAX_OFFERED_ENTRIES = 3
_COMMANDERS_FILE = lazy_pattern(r"commanders/(?P<id>[^/]+)/")


def check_budgets(changeset: Changeset) -> Iterator[Finding]:
    """Report each limit that a file is further past than it was. Only a host's hard cap gives an error."""
    # Whoever is adding an entry gains nothing from the offer to remove that very entry.
    settled = changeset.after if changeset.is_committed else changeset.before
    for path in changeset.having(*LOADED_ROLES):
        old_budgets = measure_budgets(changeset.before, path)
        new_budgets = measure_budgets(changeset.after, path)
        for old, new in zip(old_budgets, new_budgets, strict=True):
            if new.excess <= old.excess or new.force is Force.ADVICE:
                continue
            # A file already past a limit that we only assume shows that the real one is higher.
            is_disproved = new.is_assumed and old.excess > 0
            level = "error" if new.force is Force.REFUSES and not is_disproved else "warning"
            yield describe_excess(changeset.after, new, level, settled)


def find_excesses(snapshot: Snapshot) -> Iterator[Finding]:
    """Warn about each limit that a file is past."""
    for path in snapshot.paths(*LOADED_ROLES):
        for budget in measure_budgets(snapshot, path):
            if budget.excess and budget.force is not Force.ADVICE:
                yield describe_excess(snapshot, budget, "warning")


def describe_excess(snapshot: Snapshot, budget: Budget, level: str, settled: Snapshot | None = None) -> Finding:
    """Say how far over a budget is, and what to do. Entries that `settled` lacks are not offered for removal."""
    message = f"over budget: {budget} ({budget.origin})"
    line = None
    fix: str = _upkeep_remedy(snapshot, budget.path)
    if budget.unit == Unit.LINE_LENGTH:
        # A flush leaves a line whole unless a shorter one can safely stand for it, so it is no sure remedy.
        long_lines = _lines_over(snapshot.text(budget.path), budget.limit)
        line = long_lines[0] if long_lines else None
        fix = f"shorten or split {_name_lines(long_lines)}"
    elif cut_off := budget.cut_off:
        message += f"; {counted(len(cut_off), 'entry')} will not load: {_name_entries(cut_off)}"
        line = cut_off[0].line
    elif budget.force is Force.REFUSES:
        message += f"; free {budget.excess:,} {budget.unit}"
        fix = _offer_longest((settled or snapshot).document(budget.path).entries, budget)
    return Finding("over-budget", level, budget.path, line, message, fix, key=(budget.path, budget.unit))


def _upkeep_remedy(snapshot: Snapshot, path: str) -> Remedy:
    if snapshot.is_instructions(path):
        return Remedy("shorten it yourself; memgit moves nothing out of an instruction file")
    layout = snapshot.layout
    if layout.first(Role.OBSERVATIONS) and (commander := _COMMANDERS_FILE.match(path)):
        return Remedy(Command("memgit", "reflect", "run", commander["id"]), " has an agent trim it")
    is_all_protected = all(map(is_protected, snapshot.document(path).entries))
    if layout.skips_upkeep or layout.first(Role.TOPIC) is None or is_all_protected:
        return Remedy("shorten it, or remove what is out of date; ", Command("memgit", "verify"), " helps to find that")
    if is_about_user(path):
        return Remedy("shorten it, or let ", Command("memgit", "gc", "--judge", "ask"), " ask you what may move")
    preview = Command("memgit", "flush", "--dry-run")
    return Remedy("shorten it, or see with ", preview, " what a flush would move to topic files")


def _lines_over(text: str, max_chars: int) -> list[int]:
    return [number for number, line in enumerate(text.split("\n"), 1) if len(line) > max_chars]


def _name_lines(numbers: Sequence[int]) -> str:
    named = first_few([str(number) for number in numbers])
    return f"line {named}" if len(numbers) == 1 else f"lines {named}"


def _name_entries(entries: Sequence[Entry]) -> str:
    names = [f"{entry.id} {quoted(entry.text, 40)}" for entry in entries[:_MAX_NAMED_ENTRIES]]
    if len(entries) > _MAX_NAMED_ENTRIES:
        names.append("...")
    return ", ".join(names)


def _offer_longest(entries: Sequence[Entry], budget: Budget) -> str:
    removable = [entry for entry in entries if not is_protected(entry)]
    if not removable:
        return "shorten the text"
    longest = sorted(removable, key=lambda entry: len(entry.raw), reverse=True)[:_MAX_OFFERED_ENTRIES]
    offers = [f"{entry.id} {quoted(entry.text, 30)} ({budget.cost_of(entry)})" for entry in longest]
    return f"shorten or forget an entry; the longest are {', '.join(offers)}"
