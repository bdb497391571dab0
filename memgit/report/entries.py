"""Each entry with all that `blame` and `verify` say of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from memgit.commands.blame import BlamedEntry, blame_entries
from memgit.commands.naming import Namer
from memgit.commands.offer_maker import OfferMaker
from memgit.commands.offers import Offer
from memgit.commands.tracing import Tracer
from memgit.commands.verify.command import VerifiedEntry, describe_examined
from memgit.commands.verify.examining import Examiner, open_statements
from memgit.commands.verify.offering import offer_fix
from memgit.commands.verify.verdicts import Citation, Verdict
from memgit.engine.workspace import Workspace
from memgit.history.provenance import TurnOrigin
from memgit.report.anchors import Anchors
from memgit.store.layouts import LISTED_ROLES
from memgit.store.selection import Selection


@dataclass(frozen=True)
class ReportedEntry(BlamedEntry):
    """`age_days` counts from its first commit, and is None if it has none. Unless `complete`, it is a lower bound.

    `verdict`, `certain`, `reason` and `evidence` are those of `verify`. Only a certain finding has a `fix`.
    `confirmed` is the last day on which it was borne out, and `speaker` says who spoke if its first origin is a turn.
    `name` is what a command takes to mean this very entry. `anchor` names its row on the page, and `former_anchors`
    are those of its earlier words and places.
    """

    age_days: int | None
    verdict: Verdict
    certain: bool
    reason: str
    evidence: tuple[Citation, ...]
    fix: Offer | None
    confirmed: date | None
    speaker: str | None
    name: str
    anchor: str
    former_anchors: tuple[str, ...]


class Examined(NamedTuple):
    verified: VerifiedEntry
    confirmed: date | None


def find_verdicts(workspace: Workspace, tracer: Tracer) -> list[Examined]:
    """Verify every listed entry. No judge is asked."""
    examiner = Examiner(workspace, tracer, statements=open_statements(tracer))
    examinations = examiner.examine(tracer.snapshot.entries(*LISTED_ROLES))
    verified = describe_examined(workspace, tracer.snapshot, examinations, [one.conclusion for one in examinations])
    return [Examined(entry, one.confirmed) for entry, one in zip(verified, examinations, strict=True)]


def describe_entries(
    workspace: Workspace, tracer: Tracer, maker: OfferMaker, anchors: Anchors, verdicts: Sequence[Examined]
) -> list[ReportedEntry]:
    """`verdicts` is empty if the entries could not be verified."""
    entries = tracer.snapshot.entries(*LISTED_ROLES)
    blamed_entries = blame_entries(tracer, [Selection(entry) for entry in entries])
    examined_by_place = {examined.verified.where: examined for examined in verdicts}
    name_of = Namer(workspace, tracer.snapshot)
    # Naming an entry searches all the others, which only a twin needs.
    id_counts = Counter(entry.id for entry in entries)

    reported = []
    for entry, blamed, history in zip(entries, blamed_entries, tracer.histories(entries), strict=True):
        verified, confirmed = examined_by_place.get(entry.where, (None, None))
        first_origin = next(iter(blamed.origins), None)
        row = ReportedEntry(
            **vars(blamed),
            age_days=_age_days(blamed, workspace.today),
            verdict=verified.verdict if verified else Verdict.UNKNOWN,
            certain=verified.certain if verified else False,
            reason=verified.reason if verified else "it could not be verified",
            evidence=verified.evidence if verified else (),
            fix=offer_fix(maker, verified) if verified else None,
            confirmed=confirmed,
            speaker=first_origin.speaker if isinstance(first_origin, TurnOrigin) else None,
            name=name_of(entry) if id_counts[entry.id] > 1 else entry.id,
            anchor=anchors.of(entry),
            former_anchors=anchors.claim_former(entry, history),
        )
        reported.append(row)
    return reported


def _age_days(entry: BlamedEntry, today: date) -> int | None:
    days = [date.fromisoformat(version.date) for version in entry.history if version.commit]
    if not days:
        return None
    return max((today - min(days)).days, 0)
