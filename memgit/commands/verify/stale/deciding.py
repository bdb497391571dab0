"""Letting the newest first-hand report decide each claim of an entry."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Line, lines_of
from memgit.commands.verify.stale import changes, figures, states, tasks, tickets
from memgit.commands.verify.stale.claims import Bearing, Claim, Period, Report
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.timing import Dating
from memgit.commands.verify.verdicts import Conclusion, Verdict, confirmed_by
from memgit.model import Entry
from memgit.store.records import is_record

# The surest first. Once one finds an entry stale, the rest could only add a doubtful reason.
_RULES: tuple[Callable[[Entry, Line], Iterable[Claim]], ...] = (
    tickets.read_claims,
    changes.read_claims,
    figures.read_claims,
    states.read_claims,
    tasks.read_claims,
)
_MAX_FINDINGS = 3


def weigh_later_logs(entry: Entry, dating: Dating, logs: Logs) -> Conclusion | None:
    """Return `stale` if a log overtakes any claim of the entry, `supported` if one only confirms some, else None."""
    if is_record(entry):
        return None
    lines = lines_of(entry)
    confirming: list[LogLine] = []
    for read_claims in _RULES:
        claims = [claim for line in lines for claim in read_claims(entry, line)]
        reports = list(filter(None, (_decide(claim, dating.period_of(claim), logs) for claim in claims)))
        if overtaking := [report for report in reports if report.bearing is not Bearing.AGREES]:
            return _conclude_stale(overtaking)
        confirming += [report.line for report in reports]
    return confirmed_by(max(confirming, key=lambda line: line.order).cite()) if confirming else None


def _decide(claim: Claim, period: Period, logs: Logs) -> Report | None:
    """Return the newest report that tells, if it came after the claim. Any doubt takes its correction away."""
    reports = (report for report in claim.find_reports(logs, period) if not report.line.is_echo)
    is_doubted = False
    for report in reports:
        if report.bearing is Bearing.DOUBTS:
            is_doubted = True
        elif not _comes_after_claim(report, reports, period.latest):
            break
        elif is_doubted or mood.has_second_thoughts(report.line.text):
            return report._replace(correction=None)
        else:
            return report
    return None


def _comes_after_claim(report: Report, older: Iterator[Report], last_day_of_claim: date) -> bool:
    """On the days when the claim may have been written, another value alone could be the one that it replaced."""
    if report.bearing is not Bearing.DIFFERS or report.line.day > last_day_of_claim:
        return True
    return any(other.bearing is Bearing.AGREES for other in older)


def _conclude_stale(reports: Sequence[Report]) -> Conclusion:
    shown = reports[:_MAX_FINDINGS]
    reason = "; ".join(dict.fromkeys(report.finding for report in shown))
    evidence = tuple(dict.fromkeys(report.line.cite() for report in shown))
    return Conclusion(Verdict.STALE, reason, evidence, reports[0].correction if len(reports) == 1 else None)
