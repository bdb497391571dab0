"""What a fleet run shows in public: statuses, counts, kinds and ids, and nothing that an agent or a memory said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from memgit.errors import MemgitError
from memgit.model import Change, Finding, Result
from memgit.reflect.attempts import Attempt, Phase
from memgit.reflect.audit import blocking_findings, failed_checks
from memgit.reflect.fleet import Fleet
from memgit.reflect.reports import build_report
from memgit.reflect.roster import Commander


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
    """`run` names the fleet's run as a whole. Each commit also has its own, in `commanders` or `corrections`."""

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
    """Return the result of a fleet that has ended, or that the error `stopped_by` cut short."""
    attempts = fleet.all_attempts
    error = _find_error_code(fleet, stopped_by)
    is_approved = stopped_by is None and not _has_failed_audit(fleet)
    return FleetResult(
        run=run,
        dry_run=dry_run,
        changes=_list_changes(fleet),
        questions=(),
        findings=(),
        captured=_find_first_capture(fleet),
        status="failed" if error else "success",
        error=error,
        mode=fleet.brief.mode.value,
        commanders=tuple(_summarise_first(commander, fleet.attempts[commander.id]) for commander in fleet.roster),
        corrections=tuple(_summarise_attempt(attempt) for attempt in attempts if attempt.round > 0),
        audits=tuple(_summarise_audit(verdict) for verdict in fleet.audits),
        undo=() if is_approved else tuple(fleet.runs_to_undo),
        reports=tuple(build_report(attempt, fleet.brief) for attempt in attempts),
        remarks=_list_remarks(fleet, stopped_by),
    )


def _find_error_code(fleet: Fleet, stopped_by: MemgitError | None) -> str | None:
    if stopped_by:
        return stopped_by.code
    if _has_failed_audit(fleet):
        return "audit-failed"
    for history in fleet.attempts.values():
        if not history or history[-1].error:
            return "commander-failed"
    return None


def _has_failed_audit(fleet: Fleet) -> bool:
    """Only the last audit counts, and observers have none."""
    return bool(fleet.audits) and fleet.audits[-1]["status"] != "pass"


def _list_changes(fleet: Fleet) -> tuple[Change, ...]:
    changes = []
    for result in fleet.results:
        changes += [_without_details(change) for change in result.changes]
    return tuple(changes)


def _find_first_capture(fleet: Fleet) -> Change | None:
    for result in fleet.results:
        if result.captured:
            # A capture's own reason may quote memory.
            return replace(_without_details(result.captured), reason="capture outside edits")
    return None


def _without_details(change: Change) -> Change:
    """The commit keeps its entries and sources, of which there may be thousands."""
    return replace(change, entries=(), sources=())


def _list_remarks(fleet: Fleet, stopped_by: MemgitError | None) -> tuple[Finding, ...]:
    remarks: list[Finding] = []
    for result in fleet.results:
        remarks += result.findings
    for attempt in fleet.all_attempts:
        # The error that stopped the fleet is on every attempt of its batch, and is told once.
        if attempt.error and attempt.error is not stopped_by:
            remarks.append(_as_finding(attempt.commander.id, attempt.error))
    if stopped_by:
        remarks.append(_as_finding("the run stopped", stopped_by))
    return tuple(dict.fromkeys(remarks))


def _as_finding(lead: str, error: MemgitError) -> Finding:
    return Finding(error.code, "error", None, None, f"{lead}: {error.message}", "; ".join(error.hints))


def _summarise_first(commander: Commander, history: Sequence[Attempt]) -> AttemptSummary:
    if history:
        return _summarise_attempt(history[0])
    return AttemptSummary(
        id=commander.id,
        round=0,
        status="skipped",
        error=None,
        phase=Phase.NOT_STARTED.value,
        coverage_rows=0,
        elapsed_seconds=0.0,
        changed=(),
        run=None,
    )


def _summarise_attempt(attempt: Attempt) -> AttemptSummary:
    return AttemptSummary(
        id=attempt.commander.id,
        round=attempt.round,
        status=attempt.status,
        error=attempt.error.code if attempt.error else None,
        phase=attempt.phase.value,
        coverage_rows=attempt.coverage_rows,
        elapsed_seconds=attempt.elapsed_seconds,
        changed=tuple(attempt.changed_tiers),
        run=attempt.run,
    )


def _summarise_audit(verdict: Mapping[str, Any]) -> AuditSummary:
    blocking_count = len(blocking_findings(verdict))
    return AuditSummary(
        status=verdict["status"],
        failed_checks=tuple(sorted(failed_checks(verdict))),
        blocking_findings=blocking_count,
        other_findings=len(verdict["findings"]) - blocking_count,
        correction_ids=tuple(sorted(set(verdict["correction_commander_ids"]))),
    )
