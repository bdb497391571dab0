"""Getting a `reflect run` ready: all that can be checked or frozen before an agent is paid for."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from memgit.agents.programs import split_command
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.transaction.system import replace_file
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import MemgitError, NotFoundError, RefusedError, UsageError
from memgit.formats import trailers
from memgit.git.repo import run_git
from memgit.git.unfinished import require_settled
from memgit.history.sources import Sources
from memgit.messages import refuse_errors
from memgit.model import Result
from memgit.reflect.agents import Agent, named_agent
from memgit.reflect.brief import Brief
from memgit.reflect.corpus import Corpus, freeze_corpus, load_corpus
from memgit.reflect.fleet import Fleet
from memgit.reflect.options import (
    Mode,
    Options,
    PathLike,
    check_options,
    read_mode,
    read_settings,
    read_since,
    read_timeout_seconds,
)
from memgit.reflect.publication import COMMANDER_TRAILER
from memgit.reflect.roster import REGISTRY, RULES_FOLDER, SHARED_FILES, Commander, Registry
from memgit.reflect.schemas import load_extra_schema
from memgit.reflect.staging import as_json
from memgit.reflect.supervisor import Interrupted, Supervisor
from memgit.reflect.watch import Watch
from memgit.remedies import Command, Remedy
from memgit.store.layouts import STATE_FOLDER, Role
from memgit.store.retractions import read_retractions
from memgit.store.snapshot import Snapshot


class Launch:
    """A run that is ready to start, with its roster and sources frozen. Without a `commander`, it is for all."""

    def __init__(
        self,
        open_workspace: Callable[[], Workspace],
        options: Options,
        *,
        commander: PathLike | None = None,
        source_roots: Sequence[PathLike] = (),
        ignores_others: bool = False,
    ) -> None:
        check_options(options)
        self._open = open_workspace
        self._progress = options.get("progress") or (lambda text: None)
        self.dry_run = options.get("dry_run", False)
        self.workspace = open_workspace()
        snapshot = self.workspace.snapshot()
        _require_home(self.workspace.root, snapshot)
        self.settings = read_settings(snapshot.settings.tables.get("reflect", {}))

        agent = _choose_agent(self.workspace, options)
        corpus = _open_corpus(options, source_roots)
        self._report_file = _check_report_file(options.get("report"), self.workspace.root, corpus)
        brief = _build_brief(self.workspace, snapshot, options, agent, corpus)
        self.run = self.workspace.new_run_id()
        """Names a fleet's run as a whole, or a single one that commits nothing."""
        if commander is None:
            brief = replace(brief, fleet_run=self.run)

        registry = _open_registry(self.workspace, options, commander)
        watch = Watch(registry, corpus, ignores_others=ignores_others)
        if brief.mode.writable_tiers and not self.dry_run:
            _require_publishable(self.workspace, watch.roster, brief.mode)
        self._supervisor = Supervisor(read_timeout_seconds(options, self.settings))
        self.fleet = Fleet(watch, brief, self._supervisor, self._publish, self._progress)

    @contextmanager
    def supervised(self) -> Iterator[None]:
        """Hold signals back while the fleet works. If one stops it, name the published runs, and write no report."""
        with self._supervisor:
            head_at_start = self._read_head()
            try:
                yield
            except Interrupted:
                runs = self._list_published_runs(head_at_start)
                self._progress(f"stopped; {_name_runs(runs)}")
                raise

    def write_report(self, report: Mapping[str, Any]) -> None:
        """Write the file that `--report` names, if it was given."""
        if self._report_file is None:
            return
        try:
            replace_file(self._report_file, as_json({**report, "dry_run": self.dry_run}))
        except OSError as error:
            message = f"the report {self._report_file} could not be written: {error.strerror}"
            raise MemgitError("io", message, _name_runs(self.fleet.runs_to_undo)) from error

    @explains_os_errors
    def _publish(self, job: Callable[[Plan, Sources], None]) -> Result:
        # Hours may have passed, so the clock and git's state are read again.
        workspace = self._open()
        return run_job(workspace, lambda plan: job(plan, workspace.sources), dry_run=self.dry_run).result

    def _read_head(self) -> str | None:
        repo = self.workspace.repo
        return repo.commit_id("HEAD") if repo else None

    def _list_published_runs(self, head_at_start: str | None) -> list[str]:
        """A signal may fall between a commit and the fleet's news of it, so the last commit is read too."""
        runs = self.fleet.runs_to_undo
        repo = self.workspace.repo
        if repo is None or self._read_head() == head_at_start:
            return runs
        last = trailers.read_trailers(repo.text("log", "-1", "--no-show-signature", "--format=%B"))
        is_ours = any(commander_id in self.fleet.attempts for commander_id in last.get(COMMANDER_TRAILER, ()))
        if not is_ours:
            return runs
        last_runs = last.get(trailers.RUN, ())
        return list(dict.fromkeys([*last_runs, *runs]))


def _name_runs(runs: Sequence[str]) -> str:
    return f"runs published, newest first: {' '.join(runs) or 'none'}"


def _require_home(root: Path, snapshot: Snapshot) -> None:
    if not (root / REGISTRY).is_dir() or snapshot.layout.first(Role.OBSERVATIONS) is None:
        message = f"{root} is not a HappyHerd home with commanders in it"
        raise NotFoundError("no-commander", message, "name the home with --root, or set HAPPY_HOME_DIR")


def _choose_agent(workspace: Workspace, options: Options) -> Agent:
    name = options.get("agent") or _configured_program(workspace, "MEMGIT_AGENT", "memgit.agent")
    if not name:
        hint = "pass --agent codex, claude or cmd:COMMAND, or set MEMGIT_AGENT or `git config memgit.agent`"
        raise UsageError("no-agent", "no agent was named", hint)
    return named_agent(name, options.get("model"), workspace.env)


def _configured_program(workspace: Workspace, variable: str, config_key: str) -> str:
    """Return what the environment or else git config names, or "". A tracked file never names a program."""
    if workspace.env.get(variable):
        return workspace.env[variable]
    # Git is asked directly, since an observer needs no repository.
    output = run_git(workspace.root, workspace.env, ["config", "--get", config_key]).stdout
    return os.fsdecode(output).strip()


def _open_corpus(options: Options, source_roots: Sequence[PathLike]) -> Corpus | None:
    if source_roots:
        return freeze_corpus(source_roots)
    if inventory_file := options.get("inventory"):
        return load_corpus(Path(inventory_file).absolute())
    return None


def _check_report_file(path: PathLike | None, home: Path, corpus: Corpus | None) -> Path | None:
    """Return the real path of the report, or raise if it may not or cannot be written there."""
    if path is None:
        return None
    file = Path(os.path.realpath(path))
    protected = [home / name for name in (REGISTRY, RULES_FOLDER, *SHARED_FILES, STATE_FOLDER, ".git")]
    if corpus:
        protected += corpus.paths
    if any(file.is_relative_to(os.path.realpath(place)) for place in protected):
        hint = "put it outside the commanders, the shared rules, the sources and the inventory"
        raise UsageError("bad-output", f"the report {path} would be written over what this run must keep", hint)
    if not _can_write(file):
        raise UsageError("bad-output", f"the report {path} cannot be written", "name a file in a folder that exists")
    return file


def _can_write(file: Path) -> bool:
    if file.exists() and not file.is_file():
        return False
    return file.parent.is_dir() and os.access(file.parent, os.W_OK)


def _build_brief(
    workspace: Workspace, snapshot: Snapshot, options: Options, agent: Agent, corpus: Corpus | None
) -> Brief:
    schema_file = options.get("extra_schema")
    return Brief(
        home=workspace.root,
        mode=read_mode(options),
        agent=agent,
        today=workspace.today,
        since=None if corpus else read_since(options, workspace.today),
        corpus=corpus,
        loss_limit=None if options.get("allow_mass_loss") else snapshot.settings.gate,
        extra_schema=load_extra_schema(Path(schema_file)) if schema_file else None,
        allowed_secrets=snapshot.allowed_secrets(),
        retracted=tuple(claim.text for claim in read_retractions(snapshot)),
    )


def _open_registry(workspace: Workspace, options: Options, commander: PathLike | None) -> Registry:
    command = options.get("roster_command") or _configured_program(workspace, "MEMGIT_ROSTER", "memgit.roster")
    only = None if commander is None else _commander_id(commander, workspace.root)
    argv = split_command(command) if command else None
    return Registry(workspace.root, workspace.env, argv, only)


def _commander_id(commander: PathLike, home: Path) -> str:
    """Take an id, or a commander's folder by its path from the current folder or from the home."""
    name = os.fspath(commander)
    if "/" not in name and name != ".":
        return name
    for folder in (Path(name).absolute(), home / name):
        if Path(os.path.realpath(folder.parent)) == home / REGISTRY:
            return folder.name
    raise NotFoundError("no-commander", f"{name} is not a folder in {home / REGISTRY}", "give the commander's id")


def _require_publishable(workspace: Workspace, roster: Sequence[Commander], mode: Mode) -> None:
    """Raise if the state of the repository, or of a file to be rewritten, would refuse the agents' work."""
    if workspace.repo is None:
        hint = Remedy("run ", Command("memgit", "init", "--root", workspace.root))
        raise RefusedError("no-repository", f"{workspace.root} is not in a git repository", hint)
    require_settled(workspace.repo)

    paths: set[str] = set()
    for commander in roster:
        paths.update(commander.path_of(tier) for tier in mode.writable_tiers)
    # A job that does nothing reports only what its capture would hold back.
    held_back = run_job(workspace, lambda plan: None, dry_run=True).result.findings
    # The agent may yet take a secret out.
    blocking = [finding for finding in held_back if finding.path in paths and finding.code != "secret"]
    refuse_errors(replace(finding, level="error") for finding in blocking)
