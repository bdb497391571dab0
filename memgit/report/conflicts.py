"""The open conflicts, each with its commands, and with the evidence that its entries' own rows show."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memgit.commands.blame import BlamedEntry
from memgit.commands.offer_maker import OfferMaker
from memgit.commands.offers import Offer
from memgit.commands.resolve.conflicts import Conflict
from memgit.commands.resolve.conversations import TurnSide
from memgit.commands.resolve.listing import offers_for
from memgit.history.provenance import TurnOrigin
from memgit.history.weighing import Side


@dataclass(frozen=True)
class ReportedConflict(Conflict):
    """Nothing is settled by a report: a conflict is `settled` if a plain `resolve` would settle it.

    Of its `offers`, only the first can remove an entry, and only if the conflict is `recommended`.
    """

    offers: tuple[Offer, ...] = field(kw_only=True)


def describe_conflicts(
    maker: OfferMaker, conflicts: Sequence[Conflict], entries: Sequence[BlamedEntry]
) -> list[ReportedConflict]:
    rows = {entry.where: entry for entry in entries}
    reported = []
    for conflict in conflicts:
        first, second = (_with_evidence_of(rows.get(side.entry.where), side) for side in conflict.sides)
        shown = replace(conflict, sides=(first, second))
        reported.append(ReportedConflict(**vars(shown), offers=offers_for(maker, conflict)))
    return reported


def _with_evidence_of(row: BlamedEntry | None, side: Side) -> Side:
    """Show the origin that the side was weighed by, or else the row's first. A read-only entry has no row."""
    if row is None or not row.origins:
        return side
    origin = next((origin for origin in row.origins if origin.ref == side.ref), row.origins[0])
    fields = {name: value for name, value in vars(side).items() if name != "speaker"}
    fields |= {"ref": origin.ref, "basis": origin.basis, "supported": origin.supported, "lines": origin.lines}
    return TurnSide(**fields, speaker=origin.speaker) if isinstance(origin, TurnOrigin) else Side(**fields)
