"""`reflect run`, for one commander or for the whole fleet."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memgit.engine.arguments import as_list
from memgit.engine.outcome import Outcome, empty_outcome
from memgit.engine.serialise import to_json
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError, RefusedError
from memgit.messages import counted, listing
from memgit.model import FORMAT, Result
from memgit.reflect.attempts import COVERAGE_PHASES, Attempt
from memgit.reflect.fleet import Fleet
from memgit.reflect.launch import Launch
from memgit.reflect.options import Mode, Options, PathLike, bad_usage
from memgit.reflect.reports import build_report
from memgit.reflect.summary import FleetResult, summarise
from memgit.reflect.supervisor import MAX_CONCURRENCY

_RETRY_HINT = "run again for a fresh attempt, or correct the agent: its request states each rule"


@dataclass(frozen=True)
class ReflectResult(Result):
    report: Mapping[str, Any]


def run_one(
    open_workspace: Callable[[], Workspace], commander: PathLike, options: Options, *, ignores_others: bool
) -> ReflectResult:
    """Make one attempt, with no audit. If it is refused, its report is written before that is raised."""
    if options.get("mode") == Mode.IMPORT and not (options.get("inventory") and options.get("report")):
        raise bad_usage("claude-import needs --inventory FILE and --report FILE")
    launch = Launch(open_workspace, options, commander=commander, ignores_others=ignores_others)
    fleet = launch.fleet
    with launch.supervised():
        try:
            fleet.work(fleet.roster, batch_size=1)
        except MemgitError:
            # An error that the attempt has recorded is raised below.
            if not any(attempt.error for attempt in fleet.all_attempts):
                raise

    (attempt,) = fleet.all_attempts
    report = build_report(attempt, fleet.brief)
    launch.write_report(report)
    if attempt.error:
        raise _explain_refusal(attempt, attempt.error)
    outcome = Outcome(fleet.results[0], None) if fleet.results else empty_outcome(launch.run, launch.dry_run)
    return outcome.extended(ReflectResult, report=report)


def run_all(
    open_workspace: Callable[[], Workspace],
    options: Options,
    *,
    source_roots: Sequence[PathLike],
    expected_count: int | None,
    max_concurrency: int | None,
    max_correction_rounds: int | None,
) -> FleetResult:
    """Work, audit and correct. An error that stops the fleet is in the result, and is not raised."""
    _check_import_options(options, source_roots, expected_count)
    if max_concurrency is not None and not 1 <= max_concurrency <= MAX_CONCURRENCY:
        raise bad_usage("--max-concurrency must be 1, 2 or 3")
    if max_correction_rounds is not None and max_correction_rounds < 0:
        raise bad_usage("--max-correction-rounds cannot be negative")

    launch = Launch(open_workspace, options, source_roots=as_list(source_roots))
    fleet = launch.fleet
    if expected_count is not None:
        _require_roster_size(fleet, expected_count)
    batch_size = max_concurrency or launch.settings.max_concurrency
    if max_correction_rounds is None:
        max_correction_rounds = launch.settings.max_correction_rounds

    stopped_by = None
    with launch.supervised():
        try:
            fleet.work(fleet.roster, batch_size)
            if fleet.brief.mode.writable_tiers:
                fleet.audit_and_correct(batch_size, max_correction_rounds)
            fleet.verify_home()
        except MemgitError as error:
            stopped_by = error
    result = summarise(fleet, launch.run, launch.dry_run, stopped_by)
    launch.write_report({"format": FORMAT, **to_json(result), "reports": result.reports})
    return result


def _check_import_options(options: Options, source_roots: Sequence[PathLike], expected_count: int | None) -> None:
    if options.get("mode") == Mode.IMPORT:
        has_one_source = bool(source_roots) != bool(options.get("inventory"))
        if not has_one_source:
            raise bad_usage("claude-import needs either --inventory FILE or --source-root DIR")
    elif source_roots or expected_count is not None:
        raise bad_usage("--source-root and --expected-count are only for --mode claude-import")


def _require_roster_size(fleet: Fleet, expected_count: int) -> None:
    ids = [commander.id for commander in fleet.roster]
    if len(ids) != expected_count:
        message = f"the roster has {counted(len(ids), 'commander')}, not {expected_count}; nothing changed"
        raise RefusedError("unexpected-count", message, f"it lists {', '.join(ids)}")


def _explain_refusal(attempt: Attempt, error: MemgitError) -> MemgitError:
    """Return `error` with the commander's id, the agent's blockers, and how far an import got."""
    # The message may be a `listing` already, whose lines then come first.
    headline, *details = error.message.replace("; nothing changed", "").split("\n  ")
    if attempt.reply:
        details += attempt.reply["blockers"]
    if attempt.phase in COVERAGE_PHASES:
        details.append(f"{attempt.phase}: {counted(attempt.coverage_rows, 'row')} in {attempt.elapsed_seconds:.0f} s")
    message = listing(f"{attempt.commander.id}: {headline}; nothing was published", details)
    hints = error.hints or [_RETRY_HINT]
    return type(error)(error.code, message, *hints)
