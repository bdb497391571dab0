"""`resolve`: finding contradictions, and settling those that the evidence or a person decides."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from memgit.commands.memories.removing import without_loser
from memgit.commands.topics import pointed_at
from memgit.engine.plan import Plan
from memgit.formats import trailers
from memgit.formats.entries import format_entry, format_row, is_protected, marker_of, read_entry, split_cells
from memgit.history.index import Index
from memgit.history.weighing import Ruling, SaidAt, Side, Weighed, weigh
from memgit.messages import place_by_heading, quoted, safe_excerpt
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.identity import Address, words_at_address
from memgit.store.layouts import ENTRY_ROLES, LISTED_ROLES, Role
from memgit.store.pairs import Pair, is_one_memory, may_conflict, related_pairs
from memgit.store.records import is_history
from memgit.store.rivals import Rivalry
from memgit.store.snapshot import Snapshot, saved, saved_state
from memgit.text.relations import assess
from memgit.text.subjects import FORMER_VALUE, bare_text
from memgit.text.tokens import has_value, tokenize

PairExaminer = Callable[[Plan, Sequence[tuple[Entry, Entry]]], Sequence[tuple[Side, Side]]]
"""Looks up the evidence for both sides of each pair."""
Weigher = Callable[[tuple[Side, Side], Ruling], Weighed]
"""Takes the ruling of the logs further."""

_COMPATIBLE = "compatible"
"""The state file that lists the pairs of which a person or a judge kept both."""
_CHOOSES = lazy_pattern(r"(?i)\W*(?:(?:always|only) )?(?:use|prefer|run)\b")
_MAX_SHOWN_ENTRY_CHARS = 1200
_MAX_SHOWN_LINE_CHARS = 500
_PROMPT = (
    "Two entries may contradict each other. Each is shown with the log lines behind it. Keep the one that the "
    "logs support. A sourced entry beats one without a source. The newer wins only if the logs do not settle it. "
    "`recommended` is only the better supported side, and does not mean that they conflict."
)
_CHOICES = {
    "first": "They conflict, and the first is right. The second is removed.",
    "second": "They conflict, and the second is right. The first is removed.",
    "both": "They do not conflict. Both stay, and this is not asked again.",
    "unsure": "Change nothing.",
}


@dataclass(frozen=True)
class Conflict:
    """`winner` is the id that was kept if it is `settled`. Otherwise it is a guess, unless it is `recommended`.

    `rule` is `user`, `later`, `logs`, `sourced`, `newer` or `undecided`, or `chosen` if a person or a judge decided.
    """

    sides: tuple[Side, Side]
    certain: bool
    settled: bool
    winner: str
    rule: str
    reason: str
    recommended: bool = False
    """Only a certain conflict has a recommendation, and only if something tells its sides apart."""


def find_conflicts(snapshot: Snapshot, index: Index, roles: Sequence[Role] = ENTRY_ROLES) -> list[Pair]:
    """History files and a host's own records are left out: an old value is in its right place there."""
    entries = snapshot.entries(*roles, Role.READ_ONLY)
    entries = [entry for entry in entries if not (is_history(entry.path) or snapshot.is_generated(entry.path))]
    compatible = snapshot.state(_COMPATIBLE)
    rivalry = Rivalry(entries)
    conflicts = []
    for pair in related_pairs(entries, lambda texts: index.results_of("conflict", may_conflict, texts)):
        if _pair_key(pair) in compatible or _is_own_detail(snapshot, pair) or _are_said_together(pair):
            continue
        if snapshot.is_superseded(pair.first) or snapshot.is_superseded(pair.second):
            continue
        if is_one_memory(snapshot, pair) and not _are_only_alike(snapshot, pair) and rivalry.are_rivals(pair):
            conflicts.append(pair)
    return conflicts


def _are_said_together(pair: Pair) -> bool:
    """Whether one log section said both of one incident, as it does in a list of causes. Then both are meant."""
    first, second = pair.first, pair.second
    if pair.assessment.is_certain or not first.sources or first.sources != second.sources:
        return False
    subject, dash, _ = first.text.partition(" — ")
    return bool(dash) and second.text.startswith(subject + dash)


def plan_settlements(
    plan: Plan,
    pairs: Sequence[Pair],
    examine: PairExaminer,
    keep: Collection[Entry] = (),
    weigher: Weigher | None = None,
) -> list[Conflict]:
    """Settle each conflict that is certain and proven, or that `keep` or a judge decides. List the others."""
    settler = _Settler(plan, keep, weigher)
    conflicts = []
    for pair, sides in examine_in_order(plan, pairs, examine):
        if conflict := settler.take_up(pair, sides):
            conflicts.append(conflict)
    return conflicts


def examine_in_order(plan: Plan, pairs: Sequence[Pair], examine: PairExaminer) -> list[tuple[Pair, tuple[Side, Side]]]:
    """The oldest come first, so that of three values the last is kept, and says that it was the second."""
    sides_of_pairs = examine(plan, [(pair.first, pair.second) for pair in pairs])
    return sorted(zip(pairs, sides_of_pairs, strict=True), key=_later_then_earlier)


def _later_then_earlier(examined: tuple[Pair, tuple[Side, Side]]) -> list[SaidAt]:
    _, (first, second) = examined
    return sorted([first.said_at, second.said_at], reverse=True)


def describe_open(plan: Plan, pair: Pair, sides: tuple[Side, Side], weigher: Weigher | None) -> Conflict:
    """Say what the evidence makes of a conflict, and leave it as it is."""
    ruling, shown, _ = _weigh_fully(sides, weigher)
    is_settled = _is_proven(plan, pair, ruling)
    is_recommended = is_settled or _is_recommended(plan, pair, ruling)
    is_certain = pair.assessment.is_certain
    return Conflict(shown, is_certain, is_settled, ruling.winner.entry.id, ruling.rule, ruling.reason, is_recommended)


def _weigh_fully(sides: tuple[Side, Side], weigher: Weigher | None) -> Weighed:
    ruling = weigh(*sides)
    return weigher(sides, ruling) if weigher else Weighed(ruling, sides, sides)


def _needs_person(plan: Plan, pair: Pair) -> bool:
    """Neither the logs nor a judge can tell whether an order or the practice should give way."""
    return plan.snapshot.is_instructions(pair.first.path) or plan.snapshot.is_instructions(pair.second.path)


def _is_proven(plan: Plan, pair: Pair, ruling: Ruling) -> bool:
    """Whether the loser may go unasked."""
    is_firm = pair.assessment.is_certain and ruling.is_firm
    return is_firm and not _needs_person(plan, pair) and can_remove(plan, ruling.loser.entry)


def _is_recommended(plan: Plan, pair: Pair, ruling: Ruling) -> bool:
    return pair.assessment.is_certain and ruling.is_decided and can_remove(plan, ruling.loser.entry)


class _Settler:
    """Settles conflicts in turn. An entry may be in several, and each settlement can reword or remove it."""

    def __init__(self, plan: Plan, keep: Collection[Entry], weigher: Weigher | None) -> None:
        self._weigher = weigher
        self._plan = plan
        self._keep = keep
        self._successors: dict[tuple[Address, str], Entry | None] = {}

    def take_up(self, pair: Pair, sides: tuple[Side, Side]) -> Conflict | None:
        """Settle a conflict if that can be done. Return None if it is one no longer."""
        first = self._current(sides[0])
        second = self._current(sides[1])
        if first is None or second is None:
            return None

        ruling, shown, for_judges = _weigh_fully(sides, self._weigher)
        is_settled = _is_proven(self._plan, pair, ruling)
        chosen = next((side for side in sides if side.entry in self._keep), None)
        judged_by: Sequence[tuple[str, str]] = ()
        if not self._keep and not is_settled and not _needs_person(self._plan, pair):
            chosen = _ask_judge(self._plan, pair, sides, ruling, for_judges)
            judged_by = self._plan.judged

        if chosen:
            other = sides[1] if chosen is sides[0] else sides[0]
            ruling = Ruling(chosen, other, "chosen", is_firm=True)
            is_settled = True
        elif _pair_key(pair) in self._plan.snapshot.state(_COMPATIBLE):
            return None

        winner, loser = (first, second) if ruling.winner is sides[0] else (second, first)
        if is_settled:
            kept = _settle(self._plan, ruling, winner, loser, judged_by)
            self._successors[words_at_address(ruling.winner.entry)] = kept
            self._successors[words_at_address(ruling.loser.entry)] = None
        is_recommended = is_settled or _is_recommended(self._plan, pair, ruling)
        is_certain = pair.assessment.is_certain
        return Conflict(shown, is_certain, is_settled, winner.id, ruling.rule, ruling.reason, is_recommended)

    def _current(self, side: Side) -> Entry | None:
        """Return a side's entry as earlier settlements left it, or None if one removed it."""
        entry = self._successors.get(words_at_address(side.entry), side.entry)
        # It may have gone, or changed, with another part of its memory.
        return entry if entry and self._plan.snapshot.any_document(entry.path).find(entry) else None


def can_remove(plan: Plan, entry: Entry) -> bool:
    roles = LISTED_ROLES if entry.path in plan.named else ENTRY_ROLES
    return not is_protected(entry) and plan.snapshot.role(entry.path) in roles and entry.path not in plan.held


def with_former_value(ruling: Ruling, text: str) -> str:
    """Add "(was ...)" to the winner's text if the value really changed, and the loser was not simply wrong."""
    winner = ruling.winner
    loser = ruling.loser
    was_true_once = loser.supported or (winner.supported and loser.supported is None)
    is_latest = winner.said_at >= loser.said_at or winner.is_confirmed_later
    if not was_true_once or not is_latest or "\n" in text:
        return text

    former = _former_value(loser.entry, winner.entry)
    is_table_row = text.startswith("|")
    if is_table_row:
        cells = split_cells(text)
        cells[-1] = f"{FORMER_VALUE.sub('', cells[-1])} (was {former})"
        return format_row(cells)
    if former in FORMER_VALUE.findall(text):
        return text
    return f"{FORMER_VALUE.sub('', text).removesuffix('.')} (was {former})"


def _former_value(loser: Entry, winner: Entry) -> str:
    """Return the value in which the loser differs, or else its whole text in quotes."""
    whole_text = bare_text(loser.text)
    value = assess(loser.text, winner.text).was
    if value and value != whole_text:
        return value
    # A bar would end a table's cell, and a parenthesis the note itself.
    return quoted(whole_text.translate(str.maketrans("|()", "/[]")), 60)


def add_settlement(
    plan: Plan, ruling: Ruling, writes: dict[str, bytes | None], entry_id: str, by: Iterable[tuple[str, str]] = ()
) -> None:
    """Add the step that names both sides, both sources and the rule."""
    winner = ruling.winner
    loser = ruling.loser
    replaced_ids = [loser.entry.id]
    # A fact from a log has no line yet, and so no earlier wording.
    if entry_id != winner.entry.id and winner.entry.line > 0:
        replaced_ids.append(winner.entry.id)
    overruled = [ref for ref in loser.recorded if ref not in winner.recorded]
    overruled_trailers = [(trailers.OVERRULED, ref) for ref in overruled]
    plan.add(
        "resolve",
        f"keep {quoted(winner.entry.text, 40)} over {quoted(loser.entry.text, 40)}",
        writes,
        entries=[entry_id],
        replaces=replaced_ids,
        sources=[*_sources_of_winner(ruling, winner.recorded), *overruled],
        reason=ruling.reason,
        trailers=[*overruled_trailers, *by],
    )


def _sources_of_winner(ruling: Ruling, sources: Sequence[str]) -> list[str]:
    return [*sources, ruling.later_ref] if ruling.later_ref else list(sources)


def _settle(plan: Plan, ruling: Ruling, winner: Entry, loser: Entry, judged_by: Sequence[tuple[str, str]]) -> Entry:
    """Remove the loser, note its value on the winner where that fits, and return the winner as it then stands."""
    writes = without_loser(plan.snapshot, loser, winner)
    document = plan.snapshot.with_files(writes).document(winner.path)
    winner = document.find(winner) or winner

    text = with_former_value(ruling, winner.text)
    is_changed = text != winner.text or ruling.later_ref is not None
    if is_changed and can_remove(plan, winner) and winner.kind is not Kind.RECORD:
        raw = format_entry(text, winner.kind, _sources_of_winner(ruling, winner.sources), marker_of(winner.raw))
        reworded = document.replaced({winner: raw})
        if _has_room(raw, winner, loser):
            writes |= saved(reworded)
            new_id = read_entry(raw, winner.kind)[0]
            winner = next(entry for entry in reworded.entries if entry.id == new_id)
    add_settlement(plan, ruling, writes, winner.id, judged_by)
    return winner


def _has_room(raw: str, winner: Entry, loser: Entry) -> bool:
    """A host's hard cap comes before the note, so a `§` file may take only as much as the loser frees."""
    if winner.kind is not Kind.DELIMITED:
        return True
    return winner.path == loser.path and len(raw) - len(winner.raw) <= len(loser.raw)


def _ask_judge(
    plan: Plan, pair: Pair, sides: tuple[Side, Side], ruling: Ruling, shown: tuple[Side, Side]
) -> Side | None:
    """Return the side that a judge chose, if it chose one that can be acted on."""
    first, second = sides
    evidence = {
        "first": _describe_side(shown[0]),
        "second": _describe_side(shown[1]),
        "recommended": "second" if ruling.winner is second else "first",
    }
    answer = plan.ask("conflict", _PROMPT, _CHOICES, evidence)
    if answer is None:
        return None
    if answer.choice == "both":
        mark_compatible(plan, pair, plan.judged)
    if answer.choice not in ("first", "second"):
        return None

    winner, loser = (first, second) if answer.choice == "first" else (second, first)
    if not can_remove(plan, loser.entry):
        plan.report("answer-rejected", f"{loser.entry.id} is protected, so it stays", path=loser.entry.path)
        return None
    return winner


def mark_compatible(plan: Plan, pair: Pair, judged_by: Sequence[tuple[str, str]] = ()) -> None:
    """Record that both entries hold, so that they are not listed again while their words stay the same."""
    compatible = plan.snapshot.state(_COMPATIBLE)
    if _pair_key(pair) in compatible:
        return
    compatible[_pair_key(pair)] = str(plan.today)
    subject = f"keep both {quoted(pair.first.text, 30)} and {quoted(pair.second.text, 30)}"
    plan.add("resolve", subject, saved_state(_COMPATIBLE, compatible), trailers=judged_by)


def _describe_side(side: Side) -> dict[str, Any]:
    """The question's id hashes this, so a change to it expires every stored answer."""
    entry = side.entry
    description: dict[str, Any] = {
        "text": safe_excerpt(entry.text, _MAX_SHOWN_ENTRY_CHARS),
        "where": place_by_heading(entry.path, entry.section),
        "evidence": side.summary if side.has_source else "no source",
        "log_lines": [safe_excerpt(line, _MAX_SHOWN_LINE_CHARS) for line in side.lines if side.has_source],
    }
    if side.later:
        description["later_evidence"] = side.later.summary
        description["later_log_line"] = safe_excerpt(side.later.line, _MAX_SHOWN_LINE_CHARS)
    return description


def _pair_key(pair: Pair) -> str:
    return " ".join(sorted([pair.first.id, pair.second.id]))


def _are_only_alike(snapshot: Snapshot, pair: Pair) -> bool:
    """Instructions say like things of like parts all the time, so a doubtful pair needs a swapped value."""
    first, second, assessment = pair.first, pair.second, pair.assessment
    if assessment.is_certain or not (snapshot.is_instructions(first.path) or snapshot.is_instructions(second.path)):
        return False
    is_choice = has_value(tokenize(assessment.was)) or bool(_CHOOSES.match(first.text))
    return not assessment.was or (first.path == second.path and not is_choice)


def _is_own_detail(snapshot: Snapshot, pair: Pair) -> bool:
    """A short line and the full text that it points to are one entry."""
    stub = pair.first
    detail = pair.second
    return stub.sources == detail.sources[-1:] and detail.path in pointed_at(snapshot, stub.path, stub.text)
