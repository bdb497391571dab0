"""A number that changes whenever the turns up to some time do, and that later turns leave alone.

Each turn has a *mark*, which is a short hash, and the number is the sum of those. Sums are remembered, so a new one
costs only the turns since the last before it.
"""

from memgit.conversations.turns import Turn
from memgit.history.index.database import Database
from memgit.history.index.turns.records import UNTIMED, Bounds, Spot, hash_of

# SQLite's sum of 130 million such marks does not overflow.
_MARK_BITS = 36


def mark_of(turn: Turn, spot: Spot) -> int:
    whole = hash_of(spot.transcript, spot.number, spot.digest, turn.tool, turn.target)
    return whole % (1 << _MARK_BITS)


def forget_totals(database: Database, since: int) -> None:
    """Call in the transaction that adds or removes turns, with the earliest of their times."""
    database.run("DELETE FROM totals WHERE until >= ?", since)


def total_within(database: Database, bounds: Bounds) -> int:
    # A caller's "now" is new in every run, and the last turn before it seldom is.
    ((until,),) = database.run("SELECT max(time) FROM turns WHERE time <= ?", bounds.until)
    if until is None:
        return 0
    scope = hash_of(bounds.transcripts)
    reached, total = _last_known(database, scope, until)
    if reached == until:
        return total
    with database.writing():
        reached, total = _last_known(database, scope, until)
        query = f"SELECT coalesce(sum(mark), 0) FROM {bounds.rows} AND time > ? AND time <= ?"
        ((since_then,),) = database.run(query, reached, until)
        total += int(since_then)
        database.run("INSERT OR REPLACE INTO totals VALUES (?, ?, ?)", scope, until, total)
    return total


def _last_known(database: Database, scope: int, until: int) -> tuple[int, int]:
    query = "SELECT until, total FROM totals WHERE scope = ? AND until <= ? ORDER BY until DESC LIMIT 1"
    rows = database.run(query, scope, until)
    return rows[0] if rows else (UNTIMED - 1, 0)
