"""Letting the newest first-hand report decide each claim of an entry."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from memgit.commands.verify.lines import Line, lines_of
from memgit.commands.verify.stale import certainty, changes, figures, states, tasks, tickets
from memgit.commands.verify.stale.claims import UNEXPLAINED, Bearing, Claim, Report
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.timing import Age, Clock, Order
from memgit.commands.verify.verdicts import Conclusion, Verdict, confirmed_by
from memgit.model import Entry
from memgit.secrets import find_secrets
from memgit.store.records import is_record

Rule = Callable[[Entry, Line], Iterable[Claim]]

# The surest first, since only the first finding is shown.
_RULES: tuple[Rule, ...] = (
    tickets.read_claims,
    changes.read_claims,
    figures.read_claims,
    states.read_claims,
    tasks.read_claims,
)
_RULES_FOR_ORDERS = (tickets.read_claims, changes.read_claims)
"""An order says how things are to be. A log of another figure, or of the step done once, does not overtake it."""
_MAX_FINDINGS = 3


def rules_for(*, is_order: bool) -> Sequence[Rule]:
    return _RULES_FOR_ORDERS if is_order else _RULES


def weigh_later_logs(
    entry: Entry, age: Age, logs: Logs, clock: Clock, *, is_order: bool = False
) -> Iterator[Conclusion]:
    """Yield `stale` for each rule by which a log overtakes a claim of the entry, and then the last confirmation."""
    if is_record(entry):
        return
    lines = lines_of(entry)
    confirming: list[LogLine] = []
    for read_claims in rules_for(is_order=is_order):
        claims = [claim for line in lines for claim in read_claims(entry, line)]
        reports = [report for claim in claims if (report := _decide(claim, age, logs, clock))]
        if overtaking := [report for report in reports if report.bearing is not Bearing.AGREES]:
            yield _conclude_stale(entry, overtaking)
        confirming += [report.line for report in reports if report.bearing is Bearing.AGREES]

    if confirming:
        citation = max(confirming, key=lambda line: line.order).cite()
        sentences = [clause for line in lines for clause in line.clauses if not clause.host]
        in_part = Conclusion(Verdict.UNKNOWN, f"a part of it was confirmed on {citation.date}", (citation,))
        yield confirmed_by(citation) if len(sentences) == 1 else in_part


def _decide(claim: Claim, age: Age, logs: Logs, clock: Clock) -> Report | None:
    """Return the newest report, if it counts. It keeps its correction only if that is certain."""
    made = clock.date_claim(claim, age)
    reports = (report for report in claim.find_reports(logs, made.period) if not report.line.is_echo)
    newest = next(reports, None)
    if newest is None or newest.bearing is Bearing.AGREES:
        return newest

    order = clock.order(newest.line, made)
    # Another value that may be older could be the one that the claim replaced, unless the log had the claim's first.
    may_be_replaced_value = newest.bearing is Bearing.DIFFERS and order is not Order.AFTER
    if may_be_replaced_value and not any(older.bearing is Bearing.AGREES for older in reports):
        return None
    if newest.bearing is Bearing.CHANGES and certainty.is_taken_back(newest.line, claim.line, logs):
        return None

    is_certain = (
        newest.correction is not None
        and order is not Order.BEFORE
        and certainty.is_plainly_stated(newest.correction, newest.line, claim.line)
        and not certainty.is_doubted_later(newest.correction, newest.line, claim.line, logs)
    )
    return newest if is_certain else newest._replace(correction=None)


def _conclude_stale(entry: Entry, reports: Sequence[Report]) -> Conclusion:
    shown = reports[:_MAX_FINDINGS]
    reason = "; ".join(dict.fromkeys(report.finding for report in shown))
    evidence = tuple(dict.fromkeys(report.line.cite() for report in shown))
    # A reason quotes values without the words that show them to be secret.
    if any(map(find_secrets, [entry.text, *(report.line.whole for report in shown)])):
        return Conclusion(Verdict.STALE, UNEXPLAINED, evidence)
    # One correction would leave the other claims as they are, or remove them.
    correction = reports[0].correction if len(reports) == 1 else None
    return Conclusion(Verdict.STALE, reason, evidence, correction.text if correction else None)
