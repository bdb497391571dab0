"""Commands that have an agent clean up the tiered memory of HappyHerd commanders."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memgit.cli.options import Session, command, parse_day, shared_options
from memgit.errors import NotFoundError
from memgit.messages import counted
from memgit.remedies import Command

if TYPE_CHECKING:
    from collections.abc import Mapping

    from memgit.reflect.summary import AttemptSummary, AuditSummary, FleetResult

_FLEET_OPTIONS = {
    "source_roots": "--source-root",
    "expected_count": "--expected-count",
    "max_concurrency": "--max-concurrency",
    "max_correction_rounds": "--max-correction-rounds",
}
_source_root_option = click.option(
    "--source-root", "source_roots", metavar="DIR", multiple=True, help="A folder of Claude memory. It may be repeated."
)


@click.group("reflect", epilog="\b\nExample:\n  memgit reflect run athena --agent codex")
@shared_options
def reflect() -> None:
    """Have an agent clean up a HappyHerd commander's memory."""


@command(
    "run",
    "memgit reflect run athena --agent codex --days 7\nmemgit reflect run --all --agent codex --max-concurrency 3",
    writes=True,
    group=reflect,
)
@click.argument("commander", metavar="[ID]", required=False)
@click.option("--all", "is_fleet", is_flag=True, help="Every commander, and then an audit.")
@click.option(
    "--mode",
    type=click.Choice(["observer", "reflector", "claude-import"]),
    default="reflector",
    help="Only report, clean up (default), or import.",
)
@click.option("--agent", metavar="AGENT", help="codex, claude or cmd:COMMAND.")
@click.option("--model", metavar="MODEL", help="Default: gpt-5.6-sol for codex, opus for claude.")
@click.option("--since", type=parse_day, metavar="DATE", help="Weigh short-lived evidence from this day on.")
@click.option("--days", type=int, metavar="N", help="The same, from N days ago.")
@click.option("--inventory", metavar="FILE", help="What to import, from `memgit reflect inventory`.")
@click.option("--report", metavar="FILE", help="Write the full report there, as JSON.")
@click.option("--extra-schema", metavar="FILE", help="A JSON Schema of more fields for each report.")
@_source_root_option
@click.option("--expected-count", type=int, metavar="N", help="Migrate only if the roster has N commanders.")
@click.option("--max-concurrency", type=int, metavar="N", help="Agents at a time: 1 (default), 2 or 3.")
@click.option("--max-correction-rounds", type=int, metavar="N", help="Tries after a failed audit. Default: 2.")
@click.option("--timeout", "timeout_seconds", type=float, metavar="SECONDS", help="For the whole run. Default: 18000.")
@click.option("--no-timeout", is_flag=True, help="Set no deadline.")
@click.option("--roster-command", metavar="COMMAND", help="Lists the commanders as JSON. Default: the folders.")
@click.option("--allow-mass-loss", is_flag=True, help="Let L2 or L3 lose most of its entries.")
@click.option("--ignore-other-commanders", is_flag=True, help="Go on even if their files change during the run.")
def run(session: Session, commander: str | None, is_fleet: bool, **options: Any) -> int:
    """Run an agent on a copy of the memory, and check its work.

    Only what passes the checks is committed. The copy is no sandbox: a cmd: agent runs with your rights.

    ID is a commander's id or folder. Outside a HappyHerd home, the store is $HAPPY_HOME_DIR or ~/.happyherd.
    """
    has_commander = commander is not None
    if is_fleet == has_commander:
        raise click.UsageError("name one commander, or pass --all")
    session.root = session.named_root or _find_home(session, commander)
    if commander is None:
        return _run_fleet(session, options)
    return _run_commander(session, commander, options)


@command("inventory", "memgit reflect inventory --source-root ~/.claude/projects/*/memory > corpus.json", group=reflect)
@_source_root_option
@click.argument("more_roots", metavar="[DIR]...", nargs=-1)
def inventory(session: Session, source_roots: tuple[str, ...], more_roots: tuple[str, ...]) -> None:
    """List what Claude's memory folders hold, for an import.

    Prints JSON with a digest of each file, for `reflect run --mode claude-import --inventory FILE`.
    """
    found = session.store.reflect.inventory([*source_roots, *more_roots])
    repositories = {file.source_root for file in found.files if file.relative_path.startswith(".git/")}
    for root in sorted(repositories):
        session.remark(f"every file of {root}/.git is an item too; import a copy of the folder without it", "warning")
    session.as_json = True
    session.json(found)


def _run_fleet(session: Session, options: dict[str, Any]) -> int:
    if options.pop("ignore_other_commanders"):
        raise click.UsageError("--ignore-other-commanders does not go with --all")
    fleet = session.store.reflect.run_all(**options, progress=session.remark)
    session.remarks(fleet)
    session.findings(fleet.remarks)
    if not options["report"] and any(_has_candidates_or_blockers(report) for report in fleet.reports):
        session.remark("agents reported candidates or blockers, which only `--report FILE` keeps")
    if not session.json(fleet):
        _show_rounds(session, fleet)
        _show_outcome(session, fleet)
    return 0 if fleet.status == "success" else 1


def _run_commander(session: Session, commander: str, options: dict[str, Any]) -> int:
    for name, flag in _FLEET_OPTIONS.items():
        if options.pop(name) not in (None, ()):
            raise click.UsageError(f"{flag} goes with --all")
    result = session.store.reflect.run(commander, **options, progress=session.remark)
    session.result(result, None if options["mode"] == "observer" else "no change was needed")
    if not session.as_json:
        _show_report(session, result.report)
    return 0


def _find_home(session: Session, commander: str | None) -> str:
    """Return the home around the commander's folder, else the one we are in, else HappyHerd's own."""
    if commander and ("/" in commander or commander == "."):
        registry = Path(os.path.realpath(Path(commander).absolute().parent))
        if registry.name == "commanders" and registry.is_dir():
            return str(registry.parent)

    here = session.open(None).root
    if any(here.glob("commanders/*/COMMANDER.md")):
        return str(here)

    named = session.env.get("HAPPY_HOME_DIR") or "~/.happyherd"
    if named.startswith("~/"):
        user_home = Path(session.env.get("HOME") or Path.home())
        named = str(user_home / named.removeprefix("~/"))
    if not Path(named).is_dir():
        hint = "run this in one, or name it with --root or HAPPY_HOME_DIR"
        raise NotFoundError("no-root", f"there is no HappyHerd home here or at {named}; nothing changed", hint)
    return named


def _show_report(session: Session, report: Mapping[str, Any]) -> None:
    counts = report["counts"]
    session.say(
        f"{report['commander_id']} ({report['mode']}): {counts['l2_kept_or_added']} in L2, "
        f"{counts['l3_added']} new in L3, {counts['dropped']} dropped; "
        f"{counts['shared_reported']} shared and {counts['project_reported']} project candidates"
    )
    for kind in ("shared", "project"):
        for candidate in report[f"{kind}_candidates"]:
            session.say(candidate["summary"], lead=f"{kind}: ", colour="cyan")
            session.say(f"  for {candidate['target']}, from {', '.join(candidate['evidence'])}")
    for line in report["observer_contract_breaches"]:
        session.say(line, lead="noise in L1: ", colour="yellow")
    for line in report["uncertainties"]:
        session.say(line, lead="unsure: ", colour="yellow")
    if report["extra"] is not None:
        session.say(json.dumps(report["extra"], ensure_ascii=False), lead="extra: ")


def _has_candidates_or_blockers(report: Mapping[str, Any]) -> bool:
    return bool(report["shared_candidates"] or report["project_candidates"] or report["blockers"])


def _show_rounds(session: Session, fleet: FleetResult) -> None:
    """Show the attempts of each round, and then its audit. The last round may have got none."""
    id_width = max(len(attempt.id) for attempt in fleet.commanders)
    attempts = fleet.commanders + fleet.corrections
    for round_number in range(len(fleet.audits) + 1):
        for attempt in attempts:
            if attempt.round == round_number:
                session.say(_describe_attempt(attempt, fleet.mode), lead=f"{attempt.id:{id_width}}  ")
        if round_number < len(fleet.audits):
            session.say(f"audit {round_number + 1}: {_describe_audit(fleet.audits[round_number])}")


def _show_outcome(session: Session, fleet: FleetResult) -> None:
    status = _describe_status(fleet.status, fleet.error)
    session.say(f"{status}, as a dry run" if fleet.dry_run else status)
    if fleet.undo:
        session.say(f"no audit passed {counted(len(fleet.undo), 'run')}; to go back:")
        for run_id in fleet.undo:
            session.say("  " + Command("memgit", "undo", run_id).render(session.store.root))


def _describe_attempt(attempt: AttemptSummary, mode: str) -> str:
    """Return a line such as `success, published, L1 L3 in run ID, 212 s`."""
    parts = [_describe_status(attempt.status, attempt.error), attempt.phase]
    if attempt.changed:
        tiers = " ".join(attempt.changed).upper()
        parts.append(f"{tiers} in run {attempt.run}" if attempt.run else tiers)
    if mode == "claude-import":
        parts.append(counted(attempt.coverage_rows, "row"))
    parts.append(f"{attempt.elapsed_seconds:.0f} s")
    line = ", ".join(parts)
    return f"correction {attempt.round}: {line}" if attempt.round else line


def _describe_audit(audit: AuditSummary) -> str:
    if not audit.failed_checks:
        return audit.status
    return f"{audit.status} ({', '.join(audit.failed_checks)}), to correct: {', '.join(audit.correction_ids)}"


def _describe_status(status: str, error_code: str | None) -> str:
    return f"{status} ({error_code})" if error_code else status
