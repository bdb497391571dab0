"""`resolve`: finding contradictions, and settling those that the evidence or a person decides."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from memgit.commands.topics import is_history, pointed_at
from memgit.engine.plan import Plan
from memgit.formats import trailers
from memgit.formats.entries import format_entry, format_row, is_protected, marker_of, read_entry, split_cells
from memgit.history.weighing import Ruling, Side, weigh
from memgit.messages import excerpt, quoted
from memgit.model import Entry, Kind
from memgit.secrets import hide_secrets
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.pairs import Pair, is_one_memory, related_pairs
from memgit.store.snapshot import Snapshot, saved, saved_state
from memgit.text.relations import Relation, assess
from memgit.text.subjects import FORMER_VALUE, bare_text

Examiner = Callable[[Plan, Sequence[tuple[Entry, Entry]]], Sequence[tuple[Side, Side]]]
"""Looks up the evidence for both sides of each pair."""

_COMPATIBLE = "compatible"
_PROMPT = (
    "Two entries may contradict each other. Each is shown with the log lines behind it. Keep the one that the "
    "logs support. A sourced entry beats one without a source. The newer wins only if the logs do not settle it."
)
_CHOICES = {
    "first": "They conflict, and the first is right. The second is removed.",
    "second": "They conflict, and the second is right. The first is removed.",
    "both": "They do not conflict. Both stay, and this is not asked again.",
    "unsure": "Change nothing.",
}


@dataclass(frozen=True)
class Conflict:
    """`winner` is the id that was kept if it is `settled`, and otherwise the recommended one.

    `rule` is `logs`, `sourced` or `newer`, or `chosen` if a person or a judge decided.
    """

    sides: tuple[Side, Side]
    certain: bool
    settled: bool
    winner: str
    rule: str
    reason: str


def find_conflicts(snapshot: Snapshot) -> list[Pair]:
    """History files are left out: an old value is in its right place there."""
    entries = [entry for entry in snapshot.entries(*ENTRY_ROLES, Role.READ_ONLY) if not is_history(entry.path)]
    compatible = snapshot.state(_COMPATIBLE)
    return [
        pair
        for pair in related_pairs(entries)
        if pair.assessment.relation is Relation.CONFLICT
        and _pair_key(pair) not in compatible
        and not _is_own_detail(snapshot, pair)
        and is_one_memory(snapshot, pair)
    ]


def plan_settlements(
    plan: Plan, pairs: Sequence[Pair], examine: Examiner, keep: Collection[Entry] = ()
) -> list[Conflict]:
    """Settle each conflict that is certain and proven, or that `keep` or a judge decides. List the others."""
    examined = zip(pairs, examine(plan, [(pair.first, pair.second) for pair in pairs]), strict=True)
    conflicts = []
    renamed: dict[tuple[str, str], Entry | None] = {}
    # Oldest first, so that of three values the last is kept, and says that it was the second.
    for pair, sides in sorted(examined, key=lambda row: sorted((side.moment for side in row[1]), reverse=True)):
        now = [renamed.get((side.entry.path, side.entry.id), side.entry) for side in sides]
        if now[0] is None or now[1] is None:
            continue
        ruling = weigh(*sides)
        is_settled = pair.assessment.is_certain and ruling.is_firm and can_remove(plan, ruling.loser.entry)
        chosen, by = [side for side in sides if side.entry in keep], []
        if not chosen and not is_settled and not keep:
            chosen, by = _ask(plan, pair, sides, ruling), plan.judged
        if chosen:
            loser = sides[1] if chosen[0] is sides[0] else sides[0]
            ruling, is_settled = Ruling(chosen[0], loser, "chosen", True), True
        elif _pair_key(pair) in plan.snapshot.state(_COMPATIBLE):
            continue
        winner, loser_now = (now[0], now[1]) if ruling.winner is sides[0] else (now[1], now[0])
        if is_settled:
            renamed[winner.path, ruling.winner.entry.id] = _settle(plan, ruling, winner, loser_now, by)
            renamed[loser_now.path, ruling.loser.entry.id] = None
        conflicts.append(Conflict(sides, pair.assessment.is_certain, is_settled, winner.id, ruling.rule, ruling.reason))
    return conflicts


def can_remove(plan: Plan, entry: Entry) -> bool:
    return not is_protected(entry) and plan.snapshot.role(entry.path) in ENTRY_ROLES and entry.path not in plan.held


def with_former_value(ruling: Ruling, text: str) -> str:
    """Add "(was ...)" to the winner's text if the value really changed, and the loser was not simply wrong."""
    winner, loser = ruling.winner, ruling.loser
    was_true_once = loser.supported or (winner.supported and loser.supported is None)
    if not was_true_once or winner.moment < loser.moment or "\n" in text:
        return text
    former = assess(loser.entry.text, winner.entry.text).was
    if not former or former == bare_text(loser.entry.text):
        former = quoted(bare_text(loser.entry.text).replace("|", "/").replace("(", "[").replace(")", "]"), 60)
    if text.startswith("|"):
        cells = split_cells(text)
        return format_row([*cells[:-1], f"{FORMER_VALUE.sub('', cells[-1])} (was {former})"])
    if former in FORMER_VALUE.findall(text):
        return text
    return f"{FORMER_VALUE.sub('', text).removesuffix('.')} (was {former})"


def add_settlement(
    plan: Plan, ruling: Ruling, writes: dict[str, bytes | None], entry_id: str, by: Iterable[tuple[str, str]] = ()
) -> None:
    """Add the step that names both sides, both sources and the rule."""
    winner, loser = ruling.winner, ruling.loser
    overruled = [ref for ref in loser.recorded if ref not in winner.recorded]
    # A fact from a log has no line yet, and so no earlier wording.
    is_reworded = entry_id != winner.entry.id and winner.entry.line > 0
    plan.add(
        "resolve",
        f"keep {quoted(winner.entry.text, 40)} over {quoted(loser.entry.text, 40)}",
        writes,
        entries=[entry_id],
        replaces=[loser.entry.id, winner.entry.id] if is_reworded else [loser.entry.id],
        sources=[*winner.recorded, *overruled],
        reason=ruling.reason,
        trailers=[*((trailers.OVERRULED, ref) for ref in overruled), *by],
    )


def _settle(plan: Plan, ruling: Ruling, winner: Entry, loser: Entry, by: Sequence[tuple[str, str]]) -> Entry:
    """Remove the loser, and return the winner as it then stands."""
    document = plan.snapshot.document(loser.path)
    documents = {loser.path: document.without(filter(None, [document.find(loser)]))}
    document = documents.get(winner.path) or plan.snapshot.document(winner.path)
    standing = document.find(winner) or winner
    text = with_former_value(ruling, standing.text)
    if text != standing.text and can_remove(plan, standing) and standing.kind is not Kind.RECORD:
        raw = format_entry(text, standing.kind, standing.sources, marker_of(standing.raw))
        changed = document.replaced({standing: raw})
        # A host's hard cap comes before the note, and removing the loser frees less than it might need.
        has_room = winner.path == loser.path and len(raw) - len(standing.raw) <= len(loser.raw)
        if standing.kind is not Kind.DELIMITED or has_room:
            documents[winner.path] = changed
            standing = next(entry for entry in changed.entries if entry.id == read_entry(raw, standing.kind)[0])
    add_settlement(plan, ruling, saved(*documents.values()), standing.id, by)
    return standing


def _ask(plan: Plan, pair: Pair, sides: tuple[Side, Side], ruling: Ruling) -> list[Side]:
    """Return the side that a judge chose, if it chose one that can be acted on."""
    names = ("first", "second")
    evidence = {name: _shown(side) for name, side in zip(names, sides, strict=True)}
    answer = plan.ask("conflict", _PROMPT, _CHOICES, {**evidence, "recommended": names[ruling.winner is sides[1]]})
    if answer and answer.choice == "both":
        state = {**plan.snapshot.state(_COMPATIBLE), _pair_key(pair): str(plan.today)}
        subject = f"keep both {quoted(pair.first.text, 30)} and {quoted(pair.second.text, 30)}"
        plan.add("resolve", subject, saved_state(_COMPATIBLE, state), trailers=plan.judged)
    if answer is None or answer.choice not in names:
        return []
    winner, loser = sides if answer.choice == "first" else sides[::-1]
    if not can_remove(plan, loser.entry):
        plan.report("answer-rejected", f"{loser.entry.id} is protected, so it stays", path=loser.entry.path)
        return []
    return [winner]


def _shown(side: Side) -> dict[str, Any]:
    entry = side.entry
    return {
        "text": excerpt(hide_secrets(entry.text), 1200),
        "where": " > ".join(filter(None, [entry.path, excerpt(entry.section)])),
        "evidence": side.summary,
        "log_lines": [excerpt(hide_secrets(line), 500) for line in side.lines],
    }


def _pair_key(pair: Pair) -> str:
    return " ".join(sorted([pair.first.id, pair.second.id]))


def _is_own_detail(snapshot: Snapshot, pair: Pair) -> bool:
    """A short line and the full text that it points to are one entry."""
    first, second = pair.first, pair.second
    return first.sources == second.sources[-1:] and second.path in pointed_at(snapshot, first.path, first.text)
