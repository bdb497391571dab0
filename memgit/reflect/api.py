"""`reflect`: cleanup of a HappyHerd home by staged agents, for one commander or for all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from memgit.engine.arguments import as_list
from memgit.engine.outcome import Outcome, empty_outcome
from memgit.engine.serialise import to_json
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import MemgitError, RefusedError
from memgit.messages import counted, listing
from memgit.model import FORMAT, Result
from memgit.reflect.inventory import Inventory, freeze_corpus
from memgit.reflect.launch import Launch, Options, PathLike, bad_usage
from memgit.reflect.replies import Mode
from memgit.reflect.reports import build_report
from memgit.reflect.summary import FleetResult, summarise
from memgit.reflect.supervisor import MAX_CONCURRENCY
from memgit.reflect.worker import Attempt


@dataclass(frozen=True)
class ReflectResult(Result):
    report: Mapping[str, Any]


class Reflect:
    """While agents run in the main thread, SIGINT, SIGTERM and SIGHUP wait until they have all been ended."""

    def __init__(self, open_workspace: Callable[[], Workspace]) -> None:
        self._open = open_workspace

    @explains_os_errors
    def inventory(self, source_roots: Sequence[PathLike]) -> Inventory:
        """List the files and items of a Claude memory corpus, with their digests. It needs no store."""
        return freeze_corpus(as_list(source_roots)).inventory

    @explains_os_errors
    def run(
        self, commander: PathLike, *, ignore_other_commanders: bool = False, **options: Unpack[Options]
    ) -> ReflectResult:
        """Have an agent go over the commander with that id or folder. A refused attempt raises, unpublished."""
        if options.get("mode") == Mode.IMPORT and not (options.get("inventory") and options.get("report")):
            raise bad_usage("claude-import needs --inventory FILE and --report FILE")
        launch = Launch(self._open, options, commander, ignores_others=ignore_other_commanders)
        with launch.supervisor, launch.naming_runs_if_stopped():
            try:
                launch.fleet.work(launch.fleet.roster, 1)
            except MemgitError:
                if not any(attempt.error for own in launch.fleet.attempts.values() for attempt in own):
                    raise
        ((attempt,),) = launch.fleet.attempts.values()
        report = build_report(attempt, launch.fleet.brief)
        launch.write_report(report)
        if attempt.error:
            raise _refusal(attempt, attempt.error)
        unwritten = empty_outcome(launch.workspace.new_run_id(), launch.dry_run).result
        return Outcome(next(iter(launch.fleet.results), unwritten), None).extended(ReflectResult, report=report)

    @explains_os_errors
    def run_all(
        self,
        *,
        source_roots: Sequence[PathLike] = (),
        expected_count: int | None = None,
        max_concurrency: int | None = None,
        max_correction_rounds: int | None = None,
        **options: Unpack[Options],
    ) -> FleetResult:
        """Go over every commander, then audit and correct. Once an agent has started, failure is in the result."""
        is_import = options.get("mode") == Mode.IMPORT
        if is_import and bool(source_roots) == bool(options.get("inventory")):
            raise bad_usage("a migration needs either --inventory FILE or --source-root DIR")
        if not is_import and (source_roots or expected_count is not None):
            raise bad_usage("--source-root and --expected-count are only for --mode claude-import")
        if max_concurrency is not None and not 1 <= max_concurrency <= MAX_CONCURRENCY:
            raise bad_usage("--max-concurrency must be 1, 2 or 3")
        if max_correction_rounds is not None and max_correction_rounds < 0:
            raise bad_usage("--max-correction-rounds cannot be negative")
        launch = Launch(self._open, options, None, as_list(source_roots))
        fleet, settings, stopped_by = launch.fleet, launch.settings, None
        if expected_count not in (None, len(fleet.roster)):
            message = f"the roster has {counted(len(fleet.roster), 'commander')}, not {expected_count}; nothing changed"
            raise RefusedError("unexpected-count", message, f"it is {', '.join(fleet.attempts)}")
        width = max_concurrency or settings.max_concurrency
        rounds = settings.max_correction_rounds if max_correction_rounds is None else max_correction_rounds
        with launch.supervisor, launch.naming_runs_if_stopped():
            try:
                fleet.work(fleet.roster, width)
                if fleet.brief.mode.writable_tiers:
                    fleet.audit(width, rounds)
                fleet.verify()
            except MemgitError as error:
                stopped_by = error
        result = summarise(fleet, launch.workspace.new_run_id(), launch.dry_run, stopped_by)
        launch.write_report({"format": FORMAT, **to_json(result), "reports": result.reports})
        return result


def _refusal(attempt: Attempt, error: MemgitError) -> MemgitError:
    headline, *details = error.message.replace("; nothing changed", "").split("\n  ")
    details += attempt.reply["blockers"] if attempt.reply else []
    if attempt.phase.startswith("coverage"):
        details.append(f"{attempt.phase}: {counted(attempt.coverage_rows, 'row')} in {attempt.elapsed_seconds:.0f} s")
    message = listing(f"{attempt.commander.id}: {headline}; nothing was published", details)
    hints = error.hints or ("run again for a fresh attempt, or correct the agent: its request states each rule",)
    return type(error)(error.code, message, *hints)
