"""`Store`: one method for each command. Each imports its own code, so a command pays only for itself."""

from __future__ import annotations

import os
import sys
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from memgit.engine.arguments import as_list, read_limit
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import NotFoundError, unsupported_system
from memgit.store.detect import find_root

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from datetime import date

    from memgit.commands.add import EntryResult
    from memgit.commands.blame import Blame
    from memgit.commands.check.command import CheckResult
    from memgit.commands.diff.command import Diff
    from memgit.commands.excerpts import ExcerptsResult
    from memgit.commands.forget import ForgetResult
    from memgit.commands.note import NoteResult
    from memgit.commands.resolve.command import ResolveResult
    from memgit.commands.search import Hit
    from memgit.commands.setup import InitResult
    from memgit.commands.sourced import SourcedEntry
    from memgit.commands.verify.command import VerifyResult
    from memgit.conversations.callers import Caller
    from memgit.engine.judging import Judging
    from memgit.history.evidence.kind import Passage
    from memgit.history.revisions import Revision
    from memgit.model import Entry, Result
    from memgit.recall.api import Recall
    from memgit.reflect.api import Reflect
    from memgit.report.command import Report
    from memgit.review.command import Review
    from memgit.skills.api import Skills
    from memgit.status.command import Status
    from memgit.store.window import Idle
    from memgit.sync.command import SyncResult
    from memgit.upkeep.flush.command import FlushResult
    from memgit.upkeep.gc.command import GcResult
    from memgit.upkeep.rotation import WindowResult
    from memgit.upkeep.stamping import StampResult

P = ParamSpec("P")
R = TypeVar("R", bound="Result | Blame | Review | Status")


class Store:
    """An agent's memory, in the files where the agent keeps it.

    Without a `root`, it is the store around the current folder. `today` replaces the clock's date,
    `actor` goes into each commit, and `env` is what git runs with. Expected failures raise
    `MemgitError`. A writer that raises has changed nothing, unless its code is `unfinished-run`, or it
    is `sync`, which keeps the outside edits that it committed and a merge that it could not push.
    A `limit` of 0 means all.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        today: date | None = None,
        actor: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        if sys.platform == "win32":
            raise unsupported_system()
        self._env = dict(os.environ if env is None else env)
        self._today = today
        self._actor = actor
        self._callers: Sequence[Caller] = ()
        self._opened: Workspace | None = None
        start = Path(os.path.realpath("." if root is None else root))
        self._root = find_root(start, self._env, climbs=root is None)

    @property
    def root(self) -> Path:
        return self._root

    @property
    def skills(self) -> Skills:
        """The `skills` commands."""
        from memgit.skills.api import Skills

        return Skills(partial(open_workspace, self))

    @property
    def recall(self) -> Recall:
        """The `recall` commands."""
        from memgit.recall.api import Recall

        return Recall(partial(open_workspace, self))

    @property
    def reflect(self) -> Reflect:
        """The `reflect` commands."""
        from memgit.reflect.api import Reflect

        return Reflect(partial(open_workspace, self))

    @explains_os_errors
    def init(self, *, layout: str | None = None, dry_run: bool = False) -> InitResult:
        """Adopt the files in place, in the enclosing repository or a new one."""
        from memgit.commands.setup import init, make_root

        make_root(self._root, dry_run)
        return init(open_workspace(self), layout, dry_run)

    def status(self) -> Status:
        """Report the files, budgets, verdicts, uncommitted edits and what waits to be done."""
        return status_against(self, None)

    @explains_os_errors
    def commit(self, *, message: str | None = None, sources: Sequence[str] = (), dry_run: bool = False) -> Result:
        """Commit the edits that were made directly to memory files."""
        from memgit.commands.setup import commit

        return commit(open_workspace(self), message, as_list(sources), dry_run)

    @explains_os_errors
    def check(
        self,
        *,
        staged: bool = False,
        range: str | None = None,
        fix: bool = False,
        restore: bool = False,
        accept: bool = False,
        file: str | None = None,
        dry_run: bool = False,
    ) -> CheckResult:
        """Find faults in the work tree, in what is `staged`, or in the commits of a `range` such as `A..B`."""
        from memgit.commands.check.command import check

        return check(
            open_workspace(self),
            staged=staged,
            span=range,
            fix=fix,
            restore=restore,
            accept=accept,
            file=file,
            dry_run=dry_run,
        )

    @explains_os_errors
    def verify(
        self,
        target: str | os.PathLike[str] | None = None,
        *,
        project: str | os.PathLike[str] | None = None,
        keep: Sequence[str] = (),
        judging: Judging | None = None,
        dry_run: bool = False,
    ) -> VerifyResult:
        """Give a verdict to each entry of a file, to one entry, or by default to the hot and instruction files.

        It changes nothing, unless `keep` names entries that a person has checked.
        """
        from memgit.commands.verify.command import verify

        folder = None if project is None else Path(project)
        named = None if target is None else os.fspath(target)
        return _with_unread(self, verify, named, folder, as_list(keep), judging, dry_run)

    @explains_os_errors
    def review(
        self, *, project: str | os.PathLike[str] | None = None, accept: bool = False, dry_run: bool = False
    ) -> Review:
        """List what changed since the last review, and what is in doubt. With `accept`, mark it all as seen."""
        from memgit.review.command import review

        return _with_unread(self, review, None if project is None else Path(project), accept, dry_run)

    @explains_os_errors
    def sync(
        self,
        remote: str | None = None,
        *,
        keep: Sequence[str] = (),
        include_unrelated: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> SyncResult:
        """Fetch, merge by entry, and push. `keep` names the side that wins where evidence does not decide."""
        from memgit.sync.command import sync

        return sync(open_workspace(self), remote, as_list(keep), include_unrelated, push, dry_run)

    @explains_os_errors
    def allow(self, fingerprint: str, *, reason: str | None = None, dry_run: bool = False) -> Result:
        """Let one value through that was mistaken for a secret."""
        from memgit.commands.setup import allow

        return allow(open_workspace(self), fingerprint, reason, dry_run)

    @explains_os_errors
    def add(
        self,
        text: str,
        *,
        sources: Sequence[str] = (),
        file: str | None = None,
        section: str | None = None,
        category: str | None = None,
        dry_run: bool = False,
    ) -> EntryResult:
        """Add an entry, unless that very text is in the store, or in the place given. Every source must resolve."""
        from memgit.commands.add import add

        return add(open_workspace(self), text, as_list(sources), file, section, category, dry_run)

    @explains_os_errors
    def edit(
        self,
        entry: str,
        text: str,
        *,
        sources: Sequence[str] = (),
        reason: str | None = None,
        piece: bool = False,
        protected: bool = False,
        dry_run: bool = False,
    ) -> EntryResult:
        """Reword the entry named by an id, `[REV:]PATH:LINE` or a unique piece of its text.

        With `piece`, `text` replaces only that piece.
        """
        from memgit.commands.edit import edit

        return edit(open_workspace(self), entry, text, as_list(sources), reason, piece, protected, dry_run)

    @explains_os_errors
    def forget(
        self,
        entry: str,
        *,
        reason: str | None = None,
        retract: bool = False,
        protected: bool = False,
        dry_run: bool = False,
    ) -> ForgetResult:
        """Remove an entry. It stays in history. With `retract`, no flush will promote the claim again."""
        from memgit.commands.forget import forget

        return forget(open_workspace(self), entry, reason, retract, protected, dry_run)

    @explains_os_errors
    def note(self, slug: str, text: str, *, dry_run: bool = False) -> NoteResult:
        """Append a section to today's log."""
        from memgit.commands.note import note

        return note(open_workspace(self), slug, text, dry_run)

    @explains_os_errors
    def list(self, *, at: str | date | None = None) -> Sequence[Entry]:
        """Return the entries of the hot, topic and instruction files, now or `at` a revision or the end of a day."""
        from memgit.commands.listing import list_entries

        return list_entries(open_workspace(self), at)

    @explains_os_errors
    def search(
        self, query: str, *, history: bool = False, conversations: bool = False, limit: int = 20
    ) -> Sequence[Hit]:
        """Rank entries, topics, logs and archives. `history` adds what was removed, and `conversations` turns."""
        from memgit.commands.search import search

        return search(open_workspace(self), query, history, conversations, read_limit(limit))

    @explains_os_errors
    def log(
        self, entry: str | None = None, *, since: date | None = None, until: date | None = None, limit: int = 0
    ) -> Sequence[Revision]:
        """Return the changes to memory, or to one entry, newest first. The days `since` and `until` are included."""
        from memgit.commands.log import log

        return log(open_workspace(self), entry, since, until, read_limit(limit))

    @explains_os_errors
    def diff(self, old: str | date | None = None, new: str | date | None = None, *, patch: bool = False) -> Diff:
        """Compare two revisions or ends of days, entry by entry. By default they are HEAD and the work tree."""
        from memgit.commands.diff.command import diff

        return diff(open_workspace(self), old, new, patch)

    @explains_os_errors
    def blame(self, target: str | None = None, *, at: str | date | None = None) -> Blame:
        """Trace an entry, or those of a file or of the hot and instruction files, to their commits and evidence."""
        from memgit.commands.blame import blame

        return _with_unread(self, blame, target, at)

    @explains_os_errors
    def report(self, *, output: str | os.PathLike[str] | None = None, since: date | None = None) -> Report:
        """Describe the store and its changes `since` a day, and write that to `output` as one HTML page."""
        from memgit.report.command import report

        return report(open_workspace(self), output, since)

    @explains_os_errors
    def resolve(
        self,
        first: str | None = None,
        second: str | None = None,
        *,
        keep: Sequence[str] = (),
        compatible: bool = False,
        judging: Judging | None = None,
        dry_run: bool = False,
    ) -> ResolveResult:
        """Settle the conflict between two entries, or all that can be found, by their evidence.

        With `compatible`, record that both of the two hold, so that they are not listed again.
        """
        from memgit.commands.resolve.command import resolve

        return _with_unread(self, resolve, first, second, as_list(keep), compatible, judging, dry_run)

    @explains_os_errors
    def undo(
        self,
        target: str | None = None,
        *,
        source: str | None = None,
        inferred: bool = False,
        file: str | None = None,
        partial: bool = False,
        to: str | date | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Take back a commit, a run, an entry's last change, or all that came from one `source`.

        Entries that are only inferred to come from it are named in the findings, or with `inferred` taken back.
        With `to`, a revision or a day, the entry `target` or else all of `file` is put back as it was then.
        """
        from memgit.undo.command import undo

        return _with_unread(self, undo, target, source, file, inferred, partial, to, dry_run)

    @explains_os_errors
    def source(self, ref: str) -> Sequence[Passage]:
        """Return the evidence that a ref names or an entry came from, out of the live log, an archive or history."""
        from memgit.commands.source import source

        return source(open_workspace(self), ref)

    @explains_os_errors
    def source_entries(self, ref: str) -> Sequence[SourcedEntry]:
        """Return the entries that came from what a ref names, recorded or inferred, as `source --entries` does."""
        from memgit.commands.sourced import source_entries

        return source_entries(open_workspace(self), ref)

    @explains_os_errors
    def keep_excerpts(self, *, dry_run: bool = False) -> ExcerptsResult:
        """Keep an excerpt of each turn that an entry came from or was corrected in, while the host still has it."""
        from memgit.commands.excerpts import keep_excerpts

        return keep_excerpts(open_workspace(self), dry_run)

    @explains_os_errors
    def purge_excerpts(
        self, ref: str | None = None, *, everything: bool = False, dry_run: bool = False
    ) -> ExcerptsResult:
        """Delete the excerpts of the turn or conversation that `ref` names, or `everything`."""
        from memgit.commands.excerpts import purge_excerpts

        return purge_excerpts(open_workspace(self), ref, everything, dry_run)

    @explains_os_errors
    def flush(
        self,
        topic: str | None = None,
        *,
        since: date | None = None,
        only: Sequence[str] = (),
        force: bool = False,
        judging: Judging | None = None,
        dry_run: bool = False,
    ) -> FlushResult:
        """Promote what recent logs taught, rotate old ones, and hold the budget."""
        from memgit.upkeep.flush.command import flush

        return flush(open_workspace(self), topic, since, as_list(only), force, judging, dry_run)

    @explains_os_errors
    def gc(self, *, judging: Judging | None = None, dry_run: bool = False) -> GcResult:
        """Decay, drain, merge and evict, until each hot file is within its target."""
        from memgit.upkeep.gc.command import gc

        return gc(open_workspace(self), judging, dry_run)

    @explains_os_errors
    def rotate(self, *, dry_run: bool = False) -> Result:
        """Move old months of logs into archives."""
        from memgit.upkeep.rotation import rotate

        return rotate(open_workspace(self), dry_run)

    @explains_os_errors
    def window(self, *, dry_run: bool = False) -> WindowResult:
        """Rotate, and return the logs that a flush would read."""
        from memgit.upkeep.rotation import window

        return window(open_workspace(self), dry_run)

    @explains_os_errors
    def stamp(self, *, dry_run: bool = False) -> StampResult:
        """Record that the logs were consolidated today."""
        from memgit.upkeep.stamping import stamp

        return stamp(open_workspace(self), dry_run)

    @explains_os_errors
    def idle(self) -> Idle:
        """Say whether a flush could be skipped."""
        from memgit.commands.idle import idle

        return idle(open_workspace(self))


def open_workspace(store: Store) -> Workspace:
    """Return the inside of a store for one command. This is for memgit's own interfaces, and is not public."""
    if store._opened:
        return store._opened
    if not store.root.is_dir():
        raise NotFoundError("no-root", f"{store.root} is not a folder", "check --root, or run `memgit init` there")
    workspace = Workspace(store.root, store._env, store._today, store._actor)
    workspace.callers = store._callers
    return workspace


def _with_unread(store: Store, command: Callable[Concatenate[Workspace, P], R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Run a command that weighs conversations. Its findings say which it could not read, or it would pass for whole."""
    workspace = open_workspace(store)
    result = command(workspace, *args, **kwargs)
    unread = workspace.find_unread_conversations()
    return replace(result, findings=(*result.findings, *unread)) if unread else result


@explains_os_errors
def status_against(store: Store, project: Path | None) -> Status:
    """Verify against the checkout that the user stands in, where the store would not find it. This is not public."""
    from memgit.status.command import status

    return _with_unread(store, status, project)


def opened_once(store: Store) -> Store:
    """Return the store for one command that only reads, and so may keep what it has found. This is not public."""
    opened = copy(store)
    opened._opened = open_workspace(store)
    return opened


def called_by(store: Store, callers: Sequence[Caller]) -> Store:
    """Return the store as a conversation uses it: `add`, `edit` and `commit` then cite that. This is not public."""
    called = copy(store)
    called._callers = callers
    return called
