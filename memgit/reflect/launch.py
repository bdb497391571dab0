"""Getting a `reflect run` ready: its options, its settings and the checks that come before any agent."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any, TypedDict

from memgit.agents.programs import split_command
from memgit.engine.arguments import refuse_future
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.transaction.system import replace_file
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import MemgitError, NotFoundError, RefusedError, UsageError
from memgit.formats import trailers
from memgit.git.repo import run_git
from memgit.git.unfinished import require_settled
from memgit.messages import refuse_errors
from memgit.model import Result
from memgit.reflect.agents import named_agent
from memgit.reflect.brief import Brief
from memgit.reflect.fleet import Fleet
from memgit.reflect.inventory import Corpus, freeze_corpus, load_corpus
from memgit.reflect.publication import COMMANDER_TRAILER
from memgit.reflect.replies import Mode, load_extra_schema
from memgit.reflect.roster import REGISTRY, RULES_FOLDER, SHARED_FILES, Registry
from memgit.reflect.staging import as_json
from memgit.reflect.supervisor import MAX_CONCURRENCY, Interrupted, Supervisor
from memgit.reflect.watch import Watch
from memgit.remedies import Command, Remedy
from memgit.store.layouts import STATE_FOLDER, Role
from memgit.store.retractions import read_retractions
from memgit.store.settings import bad_setting, read_table

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class ReflectSettings:
    timeout_seconds: int = 18_000
    max_concurrency: int = 1
    max_correction_rounds: int = 2


class Options(TypedDict, total=False):
    """What `run` and `run_all` share. Each is the command's option of that name."""

    mode: str
    agent: str | None
    model: str | None
    since: date | None
    days: int | None
    inventory: PathLike | None
    report: PathLike | None
    extra_schema: PathLike | None
    roster_command: str | None
    timeout_seconds: float | None
    no_timeout: bool
    allow_mass_loss: bool
    dry_run: bool
    progress: Callable[[str], None] | None


class Launch:
    """Checks all that can be checked before an agent is paid for, and freezes the roster and the sources."""

    def __init__(
        self,
        open_workspace: Callable[[], Workspace],
        options: Options,
        commander: PathLike | None,
        source_roots: Sequence[PathLike] = (),
        *,
        ignores_others: bool = False,
    ) -> None:
        mode = _check_options(options)
        self._open = open_workspace
        self.dry_run = options.get("dry_run", False)
        self.progress = options.get("progress") or (lambda text: None)
        self.workspace = workspace = open_workspace()
        snapshot = workspace.snapshot()
        if not (workspace.root / REGISTRY).is_dir() or snapshot.layout.first(Role.OBSERVATIONS) is None:
            message = f"{workspace.root} is not a HappyHerd home with commanders in it"
            raise NotFoundError("no-commander", message, "name the home with --root, or set HAPPY_HOME_DIR")
        self.settings = _read_settings(snapshot.settings.tables.get("reflect", {}))

        agent_name = options.get("agent") or _configured(workspace, "MEMGIT_AGENT", "memgit.agent")
        if not agent_name:
            hint = "pass --agent codex, claude or cmd:COMMAND, or set MEMGIT_AGENT or `git config memgit.agent`"
            raise UsageError("no-agent", "no agent was named", hint)
        agent = named_agent(agent_name, options.get("model"), workspace.env)
        inventory = options.get("inventory")
        corpus = load_corpus(Path(inventory).absolute()) if inventory else None
        corpus = freeze_corpus(source_roots) if source_roots else corpus
        self._report = _report_file(options.get("report"), workspace.root, corpus)
        loss_limit = None if options.get("allow_mass_loss") else snapshot.settings.gate
        since = None if corpus else _since(options, workspace.today)
        schema_file = options.get("extra_schema")
        extra = load_extra_schema(Path(schema_file)) if schema_file else None
        allowed = snapshot.allowed_secrets()
        retracted = tuple(claim.text for claim in read_retractions(snapshot))
        brief = Brief(
            workspace.root, mode, agent, workspace.today, since, corpus, allowed, loss_limit, extra, retracted
        )

        lister = options.get("roster_command") or _configured(workspace, "MEMGIT_ROSTER", "memgit.roster")
        only = None if commander is None else _commander_id(commander, workspace.root)
        registry = Registry(workspace.root, workspace.env, split_command(lister) if lister else None, only)
        watch = Watch(registry, corpus, ignores_others=ignores_others)
        if mode.writable_tiers and not self.dry_run:
            _require_writable(workspace, [c.path_of(tier) for c in watch.roster for tier in mode.writable_tiers])
        timeout_seconds = options.get("timeout_seconds") or self.settings.timeout_seconds
        self.supervisor = Supervisor(None if options.get("no_timeout") else timeout_seconds)
        self.fleet = Fleet(watch, brief, self.supervisor, self._publish, self.progress)

    @explains_os_errors
    def _publish(self, job: Callable[[Plan], None]) -> Result:
        # Hours may have passed, so the clock and git's state are read again.
        return run_job(self._open(), job, dry_run=self.dry_run).result

    @contextmanager
    def naming_runs_if_stopped(self) -> Iterator[None]:
        repo = self.workspace.repo
        start = repo and repo.commit_id("HEAD")
        try:
            yield
        except Interrupted:
            runs = self.fleet.runs_to_undo
            # A signal may fall between a commit and the news of it.
            if repo and repo.commit_id("HEAD") != start:
                last = trailers.read_trailers(repo.text("log", "-1", "--no-show-signature", "--format=%B"))
                if self.fleet.attempts.keys() & last.get(COMMANDER_TRAILER, ()):
                    runs = list(dict.fromkeys([*last.get(trailers.RUN, ()), *runs]))
            self.progress(f"stopped; runs published, newest first: {' '.join(runs) or 'none'}")
            raise

    def write_report(self, report: Mapping[str, Any]) -> None:
        if self._report is None:
            return
        try:
            replace_file(self._report, as_json({**report, "dry_run": self.dry_run}))
        except OSError as error:
            runs = " ".join(self.fleet.runs_to_undo) or "none"
            message = f"the report {self._report} could not be written: {error.strerror}"
            raise MemgitError("io", message, f"runs published, newest first: {runs}") from error


def bad_usage(message: str) -> UsageError:
    return UsageError("usage", message, "see `memgit reflect run --help`")


def _check_options(options: Options) -> Mode:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    mode, timeout, days = options.get("mode", Mode.REFLECTOR), options.get("timeout_seconds"), options.get("days")
    if mode not in list(Mode):
        raise bad_usage(f"the mode must be one of {', '.join(Mode)}")
    if options.get("inventory") and mode != Mode.IMPORT:
        raise bad_usage("--inventory is only for --mode claude-import")
    if options.get("since") and days is not None:
        raise bad_usage("give --since or --days, not both")
    if days is not None and not 1 <= days <= 100_000:
        raise bad_usage("--days must be from 1 to 100000")
    if timeout is not None and (options.get("no_timeout") or not timeout > 0):
        raise bad_usage("give a --timeout above 0, or --no-timeout")
    return Mode(mode)


def _read_settings(table: Mapping[str, Any]) -> ReflectSettings:
    settings = read_table(ReflectSettings(), table, "reflect")
    if not 1 <= settings.max_concurrency <= MAX_CONCURRENCY:
        raise bad_setting("reflect.max_concurrency must be 1, 2 or 3")
    if not settings.timeout_seconds:
        raise bad_setting("reflect.timeout_seconds must be above 0; --no-timeout lifts the deadline")
    return settings


def _configured(workspace: Workspace, variable: str, key: str) -> str:
    """A tracked file never names a program. Git is asked directly, since an observer needs no repository."""
    if workspace.env.get(variable):
        return workspace.env[variable]
    return os.fsdecode(run_git(workspace.root, workspace.env, ["config", "--get", key]).stdout).strip()


def _since(options: Options, today: date) -> date | None:
    days, since = options.get("days"), options.get("since")
    refuse_future(since, today)
    return today - timedelta(days) if days else since


def _commander_id(commander: PathLike, home: Path) -> str:
    name = os.fspath(commander)
    if "/" not in name and name != ".":
        return name
    for folder in (Path(name).absolute(), home / name):
        if Path(os.path.realpath(folder.parent)) == home / REGISTRY:
            return folder.name
    raise NotFoundError("no-commander", f"{name} is not a folder in {home / REGISTRY}", "give the commander's id")


def _report_file(path: PathLike | None, home: Path, corpus: Corpus | None) -> Path | None:
    if path is None:
        return None
    file = Path(os.path.realpath(path))
    protected = [home / name for name in (REGISTRY, RULES_FOLDER, *SHARED_FILES, STATE_FOLDER, ".git")]
    protected += [*map(Path, corpus.contents), *filter(None, [corpus.file])] if corpus else []
    if any(file.is_relative_to(os.path.realpath(place)) for place in protected):
        hint = "put it outside the commanders, the shared rules, the sources and the inventory"
        raise UsageError("bad-output", f"the report {path} would be written over what this run must keep", hint)
    if (file.exists() and not file.is_file()) or not file.parent.is_dir() or not os.access(file.parent, os.W_OK):
        raise UsageError("bad-output", f"the report {path} cannot be written", "name a file in a folder that exists")
    return file


def _require_writable(workspace: Workspace, paths: Sequence[str]) -> None:
    if workspace.repo is None:
        hint = Remedy("run ", Command("memgit", "init", "--root", workspace.root))
        raise RefusedError("no-repository", f"{workspace.root} is not in a git repository", hint)
    require_settled(workspace.repo)
    held = run_job(workspace, lambda plan: None, dry_run=True).result.findings
    # The agent may yet take a secret out.
    refuse_errors(replace(f, level="error") for f in held if f.path in paths and f.code != "secret")
