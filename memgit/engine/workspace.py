"""One store on disk: its root, its repository, its settings and the clock."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from memgit.errors import RefusedError, io_failure
from memgit.formats.dates import compact_utc_timestamp
from memgit.git.commits import BlobReader
from memgit.git.objects import list_tree
from memgit.git.repo import Repo, find_repo
from memgit.messages import refuse_errors
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.store.detect import Choice, choose_layout, find_root, with_skills_found, without_project_files
from memgit.store.files import DiskFiles, GitFiles
from memgit.store.instructions import with_link_targets, with_project_files_spared
from memgit.store.layouts import CONFIG_PATH, Layout, Role
from memgit.store.settings import Settings, read_host_config, read_settings
from memgit.store.snapshot import Snapshot
from memgit.store.survey import Survey
from memgit.unread import summarised, watch

if TYPE_CHECKING:
    from memgit.conversations.callers import Caller
    from memgit.conversations.transcript import Owner
    from memgit.history.index import Index
    from memgit.history.library import Library
    from memgit.history.sources import Sources
    from memgit.history.timeline import Timeline
    from memgit.history.turns.library import TurnLibrary

P = ParamSpec("P")
T = TypeVar("T")

_end_of_command: ContextVar[ExitStack | None] = ContextVar("end_of_command", default=None)


class Workspace:
    """Lives for one command, so that what it caches cannot go stale."""

    def __init__(self, root: Path, env: Mapping[str, str], today: date | None = None, actor: str | None = None) -> None:
        self.root = root
        self.env = env
        self.actor = actor
        self.callers: Sequence[Caller] = ()
        """The conversations that may be running this command."""
        self.survey = Survey(root, env)
        self.chosen: Choice | None = None
        """Overrides the settings and detection, as `init --layout` does."""
        self.may_write_index = True
        self.now = _read_clock(today)
        # It starts at random, so that processes that run in the same second are unlikely to share an id.
        self._serial = int.from_bytes(os.urandom(2))
        self._indexes: dict[Layout, Index] = {}
        self._timelines: dict[Layout, Timeline] = {}
        self._turns: dict[Layout, TurnLibrary] = {}

    def new_run_id(self) -> str:
        """Return an id such as `20260105T090000Z-7c1e`, another with each call."""
        self._serial = (self._serial + 1) % 0x10000
        return f"{compact_utc_timestamp(self.now)}-{self._serial:04x}"

    @property
    def today(self) -> date:
        return self.now.date()

    @cached_property
    def repo(self) -> Repo | None:
        return find_repo(self.root, self.env)

    def require_repo(self) -> Repo:
        if self.repo is None:
            raise RefusedError("no-repository", f"{self.root} is not in a git repository", "run `memgit init`")
        return self.repo

    def folder_for_commands(self) -> Path | None:
        """Return the store's root as the caller would type it, or None if they stand in it and need not name it."""
        root = self.root
        # Git runs a hook at the top of the repository, while its user stands in this subfolder.
        if self.env.get("GIT_PREFIX"):
            return root
        here = Path.cwd()
        if here == root and self._is_opened_by_default:
            return None
        return root.relative_to(here) if root.is_relative_to(here) else root

    @cached_property
    def _is_opened_by_default(self) -> bool:
        """Whether a command that is run at the root, without `-C`, works on this store."""
        named = root_in_environment(self.env)
        # Detection may list every file of the project, and never looks past the top of a repository.
        if named is None and (self.root / ".git").exists():
            return True
        start = Path(os.path.realpath(named or self.root))
        return find_root(start, self.env, climbs=named is None) == self.root

    @cached_property
    def sources(self) -> "Sources":
        from memgit.history.sources import Sources

        return Sources(self.find_timeline, find_turns=self.turns)

    def index(self, layout: Layout) -> "Index":
        from memgit.history.index import Index

        if layout not in self._indexes:
            self._indexes[layout] = Index(self.repo, layout, may_write=self.may_write_index)
            if at_end := _end_of_command.get():
                at_end.callback(self._indexes[layout].close)
        return self._indexes[layout]

    def make_room(self) -> None:
        """Call before writing commits, so that an index which this command has grown is not why they fail."""
        for index in self._indexes.values():
            index.leave_full_disk()

    def timeline(self, layout: Layout) -> "Timeline":
        from memgit.history.timeline import Timeline

        if layout not in self._timelines:
            self._timelines[layout] = Timeline(self.require_repo(), layout, self.index(layout), self.blobs)
        return self._timelines[layout]

    def library(self, snapshot: Snapshot) -> "Library":
        from memgit.history.library import Library

        return Library(snapshot, self.index(snapshot.layout), self.blobs if self.repo else None)

    def owner(self, snapshot: Snapshot) -> "Owner":
        from memgit.conversations.settings import conversation_settings
        from memgit.conversations.transcript import Owner

        git_dir = self.repo.common_dir if self.repo else None
        return Owner(self.root, snapshot.layout, self.env, git_dir, [], conversation_settings(snapshot.settings))

    def turns(self, snapshot: Snapshot) -> "TurnLibrary":
        from memgit.history.turns.library import TurnLibrary

        layout = snapshot.layout
        if layout not in self._turns:
            index = self.index(layout)
            owner = self.owner(snapshot)._replace(results_of=index.results_of)
            watch(owner.problems)
            self._turns[layout] = TurnLibrary(owner, index)
        return self._turns[layout]

    def find_unread_conversations(self) -> list[Finding]:
        """Say what this command has so far failed to read of them, or could not keep."""
        libraries = self._turns.values()
        problems = summarised(problem for library in libraries for problem in library.owner.problems)
        return problems + [note for library in libraries for note in library.describe_lack_of_index()]

    def find_timeline(self, layout: Layout) -> "Timeline | None":
        return self.timeline(layout) if self.repo else None

    @cached_property
    def blobs(self) -> BlobReader:
        return BlobReader(self.require_repo())

    @cached_property
    def detected(self) -> Choice:
        """What the files say, whatever the settings do."""
        return choose_layout(self.survey)

    def choice(self, settings: Settings) -> Choice:
        if self.chosen:
            return self.chosen
        return Choice(settings.layout, settings.subfolder) if settings.layout else self.detected

    def describe_doubt(self) -> Finding | None:
        """Put the question, if detection cannot choose between layouts."""
        if self.chosen or not self.detected.rivals:
            return None
        names = [self.detected.name, *self.detected.rivals]
        message = f"the files in {self.root} fit more than one layout: {' and '.join(names)}"
        fix = Remedy("say which it is, as in ", Command("memgit", "init", "--layout", names[0]))
        return Finding("ambiguous-layout", "warning", None, None, message, fix)

    def require_sure_layout(self, settings: Settings) -> None:
        """A writer that took one host's files for another's could wreck them."""
        if settings.layout is None and (doubt := self.describe_doubt()):
            refuse_errors([replace(doubt, level="error")])

    def snapshot(self) -> Snapshot:
        """Read the work tree afresh."""
        files = DiskFiles(self.survey)
        settings = read_settings(files.read(CONFIG_PATH))
        layout = without_project_files(self.choice(settings).layout, self.root).with_own_rules(settings.files)
        layout = with_skills_found(layout, self.root, is_chosen=bool(self.chosen or settings.layout))
        layout = with_link_targets(layout, self.root)
        host_config = None
        if layout.host_config:
            host_config = read_host_config(files.read(layout.host_config), layout.host_config)
        if layout.first(Role.INSTRUCTIONS):
            files.is_alias = lambda path: layout.role_of(path) is Role.INSTRUCTIONS
        return with_project_files_spared(Snapshot(layout, settings, files, host_config))

    def snapshot_at(self, commit: str | None, like: Snapshot) -> Snapshot:
        """Read a commit, or nothing for None, with the layout and settings of `like`."""
        leaves = list_tree(self.require_repo(), commit) if commit else {}
        return Snapshot(like.layout, like.settings, GitFiles(leaves, self.blobs), like.host_config)


def root_in_environment(env: Mapping[str, str]) -> str | None:
    """Return the store that the command line takes when it is given no `-C`, if a variable names one."""
    return env.get("MEMGIT_ROOT") or env.get("AEON_REPO_ROOT") or None


def _read_clock(today: date | None) -> datetime:
    """Return the local time. `today` replaces the date, and leaves the time of day."""
    now = datetime.now()
    if today:
        now = datetime.combine(today, now.time())
    return now.astimezone()


def explains_os_errors(function: Callable[P, T]) -> Callable[P, T]:
    """Turn a full disk or a missing permission into an error with a hint.

    The indexes that the command opened are closed after it, or a server would hold one for each call.
    """

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        with ExitStack() as at_end:
            at_end.callback(_end_of_command.reset, _end_of_command.set(at_end))
            try:
                return function(*args, **kwargs)
            except OSError as error:
                raise io_failure(error, "the store") from error

    return wrapper
