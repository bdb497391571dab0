"""The open conflicts as they stand, and the commands to show beside them. `resolve` itself settles as it goes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from memgit.commands.memories.removing import without_loser
from memgit.commands.naming import Namer
from memgit.commands.offer_maker import OfferMaker, describe_removal, is_lasting
from memgit.commands.offers import Offer
from memgit.commands.resolve.conflicts import Conflict, describe_open, examine_in_order, find_conflicts
from memgit.commands.resolve.examining import examiner_for, weigher_for
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.history.weighing import Side
from memgit.messages import quoted_apart
from memgit.model import Entry
from memgit.remedies import Command
from memgit.store.identity import words_at_address
from memgit.store.layouts import LISTED_ROLES
from memgit.store.pairs import Pair
from memgit.store.snapshot import Snapshot

_MAX_QUOTED_CHARS = 60


def open_pairs(workspace: Workspace, snapshot: Snapshot) -> list[Pair]:
    """Return the pairs of `list_conflicts`. This reads no evidence, so it is the quick way to count them."""
    distinct: dict[frozenset[object], Pair] = {}
    for pair in find_conflicts(snapshot, workspace.index(snapshot.layout), LISTED_ROLES):
        # An entry that a section repeats word for word is in the same conflict each time.
        distinct.setdefault(frozenset(map(words_at_address, (pair.first, pair.second))), pair)
    return list(distinct.values())


def list_conflicts(workspace: Workspace, snapshot: Snapshot) -> list[Conflict]:
    """Return every open conflict, the certain ones first. One is `settled` if a plain `resolve` would settle it."""
    pairs = open_pairs(workspace, snapshot)
    if not pairs:
        return []
    plan = Plan(snapshot, workspace.now, held=OfferMaker(workspace, snapshot).held)
    weigher = weigher_for(workspace, snapshot)
    examined = examine_in_order(plan, pairs, examiner_for(workspace))
    conflicts = [describe_open(plan, pair, sides, weigher) for pair, sides in examined]
    conflicts = _with_lasting_winners(_without_beaten_winners(conflicts), Namer(workspace, snapshot))
    return sorted(conflicts, key=lambda conflict: not conflict.certain)


def _without_beaten_winners(conflicts: Sequence[Conflict]) -> list[Conflict]:
    """Of three rivals, the second best is not one to keep."""
    losers = {_winner_and_loser(conflict)[1].entry for conflict in conflicts if conflict.recommended}
    listed = []
    for conflict in conflicts:
        is_beaten = _winner_and_loser(conflict)[0].entry in losers
        listed.append(replace(conflict, recommended=False, settled=False) if is_beaten else conflict)
    return listed


def _with_lasting_winners(conflicts: Sequence[Conflict], name_of: Namer) -> list[Conflict]:
    """A winner gains a note of the old value, and so another id. Its other conflicts name it by its place."""
    times_listed = Counter(side.entry for conflict in conflicts for side in conflict.sides)
    winners = {_winner_and_loser(conflict)[0].entry for conflict in conflicts if conflict.recommended}
    places = {entry: name_of.place_of(entry) for entry in winners if times_listed[entry] > 1}

    def renamed(side: Side) -> Side:
        place = places.get(side.entry)
        return replace(side, name=place) if place and is_lasting(place, side.entry) else side

    return [replace(conflict, sides=(renamed(conflict.sides[0]), renamed(conflict.sides[1]))) for conflict in conflicts]


def _winner_and_loser(conflict: Conflict) -> tuple[Side, Side]:
    first, second = conflict.sides
    return (first, second) if first.entry.id == conflict.winner else (second, first)


def offers_for(maker: OfferMaker, conflict: Conflict) -> tuple[Offer, ...]:
    """Return the commands for one of `list_conflicts`. Only a recommendation removes an entry, and it comes first.

    They can be pasted in any order: one whose side has gone by then is refused.
    """
    resolve = ("memgit", "resolve", *(side.name for side in conflict.sides))
    offers = []
    if all(is_lasting(side.name, side.entry) for side in conflict.sides):
        if conflict.recommended:
            winner, loser = _winner_and_loser(conflict)
            effect = _describe_keeping(maker.snapshot, winner.entry, loser.entry)
            offers.append(maker.to_write(Command(*resolve, "--keep", winner.name), effect, removes=True))
        effect = "Records that both entries hold, so that they are not listed as a conflict again."
        offers.append(maker.to_write(Command(*resolve, "--compatible"), effect, removes=False))
    offers.append(maker.to_read(Command(*resolve, "--dry-run"), "Shows the evidence for each, and changes nothing."))
    return tuple(filter(None, offers))


def _describe_keeping(snapshot: Snapshot, winner: Entry, loser: Entry) -> str:
    kept, lost = quoted_apart([winner.text, loser.text], _MAX_QUOTED_CHARS)
    removal = describe_removal(lost, loser, without_loser(snapshot, loser, winner))
    return f"{removal}, and keeps {kept}, which may gain a note of the old value."
