"""Whether the user said something after an entry's claim was made."""

from datetime import UTC, date, datetime

from memgit.commands.tracing import Tracer
from memgit.commands.verify.conversations.lines import TurnLine
from memgit.commands.verify.days import read_day
from memgit.commands.verify.stale.claims import Claim
from memgit.commands.verify.stale.timing import Age, Order, find_first_wording
from memgit.conversations.turns import Turn, read_turn_ref
from memgit.git.commits import Commit
from memgit.history.lineage import TracedChange
from memgit.history.provenance import TurnOrigin
from memgit.history.revisions import op_of
from memgit.history.sources import RECORDED
from memgit.history.undone import without_undone
from memgit.model import Entry

# These commit what was written at some time before.
_LATE_OPS = (None, "capture", "init")


def order_by_commits(tracer: Tracer, line: TurnLine, claim: Claim, age: Age) -> Order:
    """It is unknown for a line from between the commit that brought the claim and the one before."""
    first = _first_wording(claim, age)
    commit = first.commit if first else None
    stated_day = read_day(claim.as_of, near=commit.day if commit else tracer.today) or age.cited_day
    if line.turn.at is None or line.day < (stated_day or date.min):
        return Order.BEFORE
    if commit and line.at > _time_of(commit):
        return Order.AFTER
    if commit and op_of(commit) not in _LATE_OPS:
        return Order.BEFORE
    before = next(iter(commit.parents), None) if commit else tracer.commit
    is_before = first and before and line.at <= _time_of(tracer.timeline.commits([before])[0])
    return Order.BEFORE if is_before else Order.UNKNOWN


def order_by_origin(tracer: Tracer, line: TurnLine, entry: Entry, age: Age) -> Order:
    """This searches all conversations, which may have to be indexed first."""
    (origins,) = tracer.turn_origins.find([(entry, age.history)])
    for origin in origins:
        # A correction has the words of what it corrects, so it can be mistaken for its origin.
        is_sure = origin.basis == RECORDED or origin.supported
        is_likely = origin.supported is None and origin.ref != str(line.turn.ref)
        turn = turn_of(tracer, origin) if is_sure or is_likely else None
        if turn and turn.at:
            return Order.AFTER if line.at > turn.at else Order.BEFORE
    return Order.UNKNOWN


def may_be_old(claim: Claim, age: Age) -> bool:
    """Whether the claim was there when memory was put under git, or is not committed yet."""
    first = _first_wording(claim, age)
    return first is None or first.commit is None or not first.commit.parents or op_of(first.commit) == "init"


def turn_of(tracer: Tracer, origin: TurnOrigin) -> Turn | None:
    """If only its conversation is known, return the first turn of that."""
    ref = read_turn_ref(origin.ref)
    exchange = tracer.turns.find(ref) if ref else None
    return exchange.named[0] if exchange else None


def _first_wording(claim: Claim, age: Age) -> TracedChange | None:
    """Words that an undo brought back are as old as they were, so what the user said of them still counts."""
    return find_first_wording(claim, age._replace(history=without_undone(age.history)))


def _time_of(commit: Commit) -> datetime:
    return datetime.fromtimestamp(commit.time, UTC)
