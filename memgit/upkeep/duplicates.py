"""Merging the entries of hot files that say the same thing. Likeness only nominates a pair."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date

from memgit.engine.plan import Plan
from memgit.formats.entries import DATE_STAMP, format_entry, is_protected, read_entry, read_stamp
from memgit.messages import quoted
from memgit.model import Answer, Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.identity import place_of, words_of
from memgit.store.pairs import Pair, related_pairs
from memgit.store.snapshot import saved
from memgit.text.relations import Relation
from memgit.upkeep.ages import holds_others
from memgit.upkeep.judge_memory import Kept
from memgit.upkeep.removal import locate, writable_files
from memgit.upkeep.wording import MAX_SHOWN_CHARS, as_lasting, reworded, shown

_PROMPT = "These two entries look alike, and `first` is the older. Do they say the same thing, so that one would do?"
_CHOICES = {
    "keep": "They differ in something that matters, or you are unsure. Both stay.",
    "first": "The first says all that the second does. Only it stays.",
    "second": "The second says all that the first does. Only it stays.",
    "merge": "Neither is complete. Give one item whose `text` says both, without a leading date or category.",
}
_DATE = lazy_pattern(DATE_STAMP)


def plan_merges(plan: Plan) -> list[Entry]:
    """Merge certain duplicates in every hot file, ask about the other look-alikes, and return what was absorbed.

    The survivor has the earliest date and the tags of both.
    """
    absorbed, pairs = _merge_certain(plan)
    kept = Kept(plan, "duplicate")
    for pair in pairs:
        first, second, _ = pair
        is_too_long = max(len(first.text), len(second.text)) > MAX_SHOWN_CHARS
        if is_too_long or _is_certain(plan, pair) or kept.has(first, second):
            continue
        sides = {
            name: {"file": entry.path, "section": shown(entry.section, 200), "text": shown(entry.text)}
            for name, entry in (("first", first), ("second", second))
        }
        choices = {name: meaning for name, meaning in _CHOICES.items() if name in _open_choices(first, second)}
        # One kind has one set of choices, so a pair with a protected entry is a kind of its own.
        kind = "duplicate" if choices == _CHOICES else f"duplicate-of-protected-{[*choices][1]}"
        answer = plan.ask(kind, _PROMPT, choices, {"entries": [first.id, second.id], **sides})
        if answer and answer.choice == "keep":
            kept.add(first, second)
        elif answer:
            absorbed += _merge_as_answered(plan, pair, answer)
    kept.save()
    return absorbed


def _find_pairs(plan: Plan) -> Iterator[Pair]:
    """Yield pairs with the older entry first. Files in different folders belong to different agents."""
    folders: dict[str, list[Entry]] = defaultdict(list)
    for path in writable_files(plan):
        folders[posixpath.dirname(path)] += [e for e in plan.snapshot.document(path).entries if not holds_others(e)]
    for entries in folders.values():
        for pair in related_pairs(sorted(entries, key=lambda entry: read_stamp(entry.text).day or date.max)):
            scopes = {(read_stamp(entry.text).category or "").partition(":")[2].strip() for entry in pair[:2]}
            is_alike = pair.assessment.relation in (Relation.DUPLICATE, Relation.REFINES)
            if is_alike and len(scopes - {""}) < 2 and not (is_protected(pair.first) and is_protected(pair.second)):
                yield pair


def _open_choices(first: Entry, second: Entry) -> tuple[str, ...]:
    if is_protected(first) or is_protected(second):
        return "keep", "first" if is_protected(first) else "second"
    return tuple(_CHOICES)


def _is_certain(plan: Plan, pair: Pair) -> bool:
    """The same words mean another thing in another file, section, table or category, or as running prose."""
    headers = plan.snapshot.document(pair.first.path).headers
    places = {(place_of(e), e.kind, headers.get(e.line), (read_stamp(e.text).category or "").lower()) for e in pair[:2]}
    is_repeat = pair.assessment.relation is Relation.DUPLICATE and pair.assessment.is_certain
    return is_repeat and len(places) == 1 and pair.first.kind is not Kind.PARAGRAPH


def _merge_certain(plan: Plan) -> tuple[list[Entry], list[Pair]]:
    """Return what was absorbed, and the pairs that remain. One run merges less than a mass loss of any file."""
    gate = plan.snapshot.settings.gate
    sizes = Counter(entry.path for path in writable_files(plan) for entry in plan.start.document(path).entries)
    lost: Counter[str] = Counter()
    absorbed: list[Entry] = []
    while True:
        count, pairs = len(absorbed), list(_find_pairs(plan))
        for first, second, _ in [pair for pair in pairs if _is_certain(plan, pair)]:
            path, is_loss = first.path, words_of(first) != words_of(second)
            most = max(gate.mass_loss_minimum - 1, sizes[path] * gate.mass_loss_percent // 100)
            if (not is_loss or lost[path] < most) and (found := _locate_both(plan, first, second)):
                _merge(plan, *found, found[0].raw, is_judged=False)
                lost[path] += is_loss
                absorbed.append(second)
        if len(absorbed) == count:
            return absorbed, pairs


def _merge_as_answered(plan: Plan, pair: Pair, answer: Answer) -> list[Entry]:
    found = _locate_both(plan, pair.first, pair.second)
    if found is None:
        return []
    survivor, other = found[::-1] if answer.choice == "second" else found
    raw = reworded(plan, answer, survivor, found) if answer.choice == "merge" else survivor.raw
    if raw is None:
        return []
    days = [day for entry in found if (day := read_stamp(entry.text).day)]
    if read_stamp(survivor.text).day and not is_protected(survivor):
        # A repeat is no news, but added detail is.
        day = min(days) if pair.assessment.relation is Relation.DUPLICATE or answer.choice == "first" else max(days)
        raw = _DATE.sub(f"[{day}]", raw, count=1)
    _merge(plan, survivor, other, as_lasting(raw, survivor, other), is_judged=True)
    return [other]


def _locate_both(plan: Plan, first: Entry, second: Entry) -> tuple[Entry, Entry] | None:
    """Return None if an earlier merge took or changed one of them."""
    ours = locate(plan.snapshot, first)
    theirs = locate(plan.snapshot, second, besides=ours)
    return (ours, theirs) if ours and theirs else None


def _merge(plan: Plan, survivor: Entry, other: Entry, raw: str, *, is_judged: bool) -> None:
    tags = [source for source in other.sources if source not in survivor.sources]
    if tags and not is_protected(survivor):
        # As a paragraph, a bullet keeps its marker and line breaks, and only gains the tags.
        raw = format_entry(raw, Kind.PARAGRAPH if survivor.kind is Kind.BULLET else survivor.kind, tags)
    edits = {survivor: raw, other: None}
    documents = (
        plan.snapshot.document(path).replaced({entry: new for entry, new in edits.items() if entry.path == path})
        for path in dict.fromkeys((survivor.path, other.path))
    )
    merged_id, text, _ = read_entry(raw, survivor.kind)
    plan.add(
        "merge",
        f"merge duplicates of {quoted(read_stamp(text).body)}",
        saved(*documents),
        entries=[merged_id],
        replaces=[survivor.id, other.id],
        sources=[*survivor.sources, *other.sources],
        trailers=plan.judged if is_judged else (),
        waives=() if is_judged else ["mass-loss"],
    )
