"""What a fleet run shows in public: statuses, counts, kinds and ids, and nothing that an agent or a memory said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from memgit.errors import MemgitError
from memgit.model import Change, Finding, Result
from memgit.reflect.fleet import Fleet
from memgit.reflect.reports import build_report, status_of
from memgit.reflect.roster import Commander
from memgit.reflect.worker import Attempt, Phase


@dataclass(frozen=True)
class AttemptSummary:
    """`error` is a code. `run` is None unless a commit was made."""

    id: str
    round: int
    status: str
    error: str | None
    phase: str
    coverage_rows: int
    elapsed_seconds: float
    changed: tuple[str, ...]
    run: str | None


@dataclass(frozen=True)
class AuditSummary:
    status: str
    failed_checks: tuple[str, ...]
    blocking_findings: int
    other_findings: int
    correction_ids: tuple[str, ...]


@dataclass(frozen=True)
class FleetResult(Result):
    """`run` names the fleet's run as a whole. Each commit has a run of its own, in `commanders` or `corrections`."""

    status: str
    error: str | None
    mode: str
    commanders: tuple[AttemptSummary, ...]
    corrections: tuple[AttemptSummary, ...]
    audits: tuple[AuditSummary, ...]
    undo: tuple[str, ...]
    """The runs that no audit has passed, newest first."""
    reports: tuple[Mapping[str, Any], ...] = field(repr=False)
    remarks: tuple[Finding, ...] = field(repr=False)
    """The gate's warnings and the reasons for failures. They may quote memory, so they stay out of JSON."""


def summarise(fleet: Fleet, run: str, dry_run: bool, stopped_by: MemgitError | None) -> FleetResult:
    attempts = sorted((a for own in fleet.attempts.values() for a in own), key=lambda attempt: attempt.round)
    is_audited = stopped_by is None and all(audit["status"] == "pass" for audit in fleet.audits[-1:])
    is_treated = all(own and own[-1].error is None for own in fleet.attempts.values())
    error = None if is_treated else "commander-failed"
    if not is_audited:
        error = stopped_by.code if stopped_by else "audit-failed"
    failures = [(f"{a.commander.id}: ", a.error) for a in attempts if a.error and a.error is not stopped_by]
    failures += [("the fleet stopped: ", stopped_by)] if stopped_by else []
    remarks = [finding for result in fleet.results for finding in result.findings]
    remarks += [Finding(e.code, "error", None, None, who + e.message, "; ".join(e.hints)) for who, e in failures]
    captures = (_bare(r.captured, "capture outside edits") for r in fleet.results if r.captured)
    return FleetResult(
        run=run,
        dry_run=dry_run,
        changes=tuple(_bare(change, change.reason) for result in fleet.results for change in result.changes),
        questions=(),
        findings=(),
        captured=next(captures, None),
        status="failed" if error else "success",
        error=error,
        mode=fleet.brief.mode.value,
        commanders=tuple(_first_attempt(commander, fleet.attempts[commander.id]) for commander in fleet.roster),
        corrections=tuple(_attempt(attempt) for attempt in attempts if attempt.round),
        audits=tuple(map(_audit, fleet.audits)),
        undo=() if is_audited else tuple(fleet.runs_to_undo),
        reports=tuple(build_report(attempt, fleet.brief) for attempt in attempts),
        remarks=tuple(dict.fromkeys(remarks)),
    )


def _bare(change: Change, reason: str) -> Change:
    """The commit keeps its entries and sources, of which there may be thousands."""
    return replace(change, entries=(), sources=(), reason=reason)


def _first_attempt(commander: Commander, attempts: Sequence[Attempt]) -> AttemptSummary:
    if attempts:
        return _attempt(attempts[0])
    return AttemptSummary(commander.id, 0, "skipped", None, Phase.NOT_STARTED.value, 0, 0.0, (), None)


def _attempt(attempt: Attempt) -> AttemptSummary:
    return AttemptSummary(
        attempt.commander.id,
        attempt.round,
        status_of(attempt),
        attempt.error.code if attempt.error else None,
        attempt.phase.value,
        attempt.coverage_rows,
        attempt.elapsed_seconds,
        tuple(attempt.changed_tiers),
        attempt.run,
    )


def _audit(reply: Mapping[str, Any]) -> AuditSummary:
    blocking = sum(finding["blocking"] for finding in reply["findings"])
    failed = sorted(check for check, holds in reply["checks"].items() if not holds)
    named = sorted(set(reply["correction_commander_ids"]))
    return AuditSummary(reply["status"], tuple(failed), blocking, len(reply["findings"]) - blocking, tuple(named))
