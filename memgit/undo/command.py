"""`undo`: working out which changes a target means."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property

from memgit.commands.diff.period import Period
from memgit.commands.diff.versions import open_past
from memgit.commands.lives import life_of
from memgit.commands.naming import Namer, changes_behind
from memgit.commands.sourced import NamedSource, find_shares
from memgit.commands.tracing import Tracer
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.formats import trailers
from memgit.git.changes import diff_trees
from memgit.git.commits import Commit, FileChange, list_commits
from memgit.history.revisions import cited_sources, op_of
from memgit.history.sources import RECORDED
from memgit.history.successors import Successors
from memgit.model import Entry, Finding, Result
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.store.diff import Delta, diff_snapshots
from memgit.store.identity import words_at_address
from memgit.store.selection import find_path, split_place
from memgit.undo.inferred import plan_inferred, report_left
from memgit.undo.instructions import without_unnamed, without_unnamed_shares
from memgit.undo.lasting import report_lasting
from memgit.undo.modes import ModeInverter
from memgit.undo.period import reverse_entry, reverse_file
from memgit.undo.steps import Reversal, plan_reversals, refuse_blocked, subject_for_entry
from memgit.undo.turns import divide, plan_turns

# As in 20260105T090000Z-7c1e.
_RUN_ID = lazy_pattern(r"\d{8}T\d{6}Z-[0-9a-f]{4}")
# These commits change one thing, so to undo an entry's last change is to undo all of the commit.
_SINGLE_OPS = ("add", "edit", "forget", "retract", "promote", "merge", "resolve")
_MAX_LISTED_PATHS = 8


def undo(
    workspace: Workspace,
    target: str | None,
    source: str | None,
    file: str | None,
    inferred: bool,
    partial: bool,
    to: str | date | None,
    dry_run: bool,
) -> Result:
    if to is not None:
        _require_entry_or_file(target, source, file)
    elif (target is None) == (source is None):
        raise UsageError("usage", "give a commit, a run or an entry, or else --source REF", "`memgit log` lists them")
    if inferred and source is None:
        raise UsageError("usage", "--inferred goes only with --source REF", "leave it out")
    workspace.require_repo()

    def job(plan: Plan) -> None:
        planner = _Planner(workspace, plan, file)
        if to is not None:
            planner.plan_return(target, to)
        elif source is not None:
            planner.plan_source(source, takes_inferred=inferred)
        elif target is not None:
            planner.plan_target(target.strip())
        refuse_blocked(plan, planner.blocked, partial=partial)

    return run_job(workspace, job, dry_run=dry_run).result


def _require_entry_or_file(target: str | None, source: str | None, file: str | None) -> None:
    if source is not None:
        raise UsageError("usage", "--to does not go with --source; nothing changed", "give one of them")
    if target is None and file is None:
        hint = "name an entry, or a whole file with --file PATH"
        raise UsageError("usage", "--to needs to know what to put back; nothing changed", hint)


class _Planner:
    """Adds the steps for all that can be undone, in `file` alone if one is given. `blocked` has the rest."""

    def __init__(self, workspace: Workspace, plan: Plan, file: str | None) -> None:
        self._workspace = workspace
        self._plan = plan
        self._path = None if file is None else find_path(plan.start, file) or file.removeprefix("./")
        self._tracer = Tracer.at(workspace, snapshot=plan.start)
        self.blocked: list[Finding] = []
        if self._path:
            plan.named.add(self._path)

    @cached_property
    def _finder(self) -> "_ChangeFinder":
        """It needs a commit, which `--to` does not."""
        return _ChangeFinder(self._workspace, self._tracer)

    def plan_target(self, target: str) -> None:
        reversals = self._finder.from_target(target, self._path)
        if self._path is not None:
            _require_changed(reversals, self._path)
        self._plan.named.update(self._finder.named)
        self._plan_reversals(reversals, [target])
        if not self._plan.steps and not self._plan.findings and not self.blocked:
            _report_inseparable(self._plan, reversals[0])

    def plan_return(self, target: str | None, to: str | date) -> None:
        """A `target` that is a memory file stands for all of it."""
        plan = self._plan
        period = Period(self._workspace, plan.start, open_past(self._workspace, plan.start, to).commit)
        whole = self._path if target is None else find_path(plan.start, target)
        if whole and self._path not in (None, whole):
            raise UsageError("usage", f"{whole} and {self._path} are two files; nothing changed", "give one of them")
        if whole:
            plan.named.add(whole)
            reversals = reverse_file(period, whole)
        else:
            reversals = reverse_entry(plan, period, (target or "").strip(), self._path)
        modes = ModeInverter(self._workspace.require_repo(), self._tracer.commit)
        self.blocked += plan_reversals(plan, reversals, modes)

    def plan_source(self, source: str, *, takes_inferred: bool) -> None:
        bad = NamedSource(source, self._tracer)
        recorded = self._finder.from_source(bad)
        inferred, of_turns = find_shares(self._tracer, bad, self._path)
        recorded, of_turns = divide(self._tracer, bad, recorded, of_turns)
        if not recorded and not of_turns:
            bad.require_turns()
        if self._path is not None and not inferred and not of_turns:
            _require_changed(recorded, self._path)
        self._report_unseen(bad)
        of_turns = without_unnamed_shares(self._plan, bad, of_turns)

        name_of = Namer(self._workspace, self._plan.start)
        # Single entries go first, since their changes may be in the way of a commit's.
        if takes_inferred:
            self.blocked += plan_inferred(self._plan, self._tracer, bad, inferred, name_of)
        taken = [share for share in of_turns if takes_inferred or share.basis == RECORDED]
        self.blocked += plan_turns(self._plan, self._tracer, bad, taken, name_of)
        self._plan_reversals(recorded, ["--source", bad])
        if not takes_inferred:
            left = [*inferred, *(share for share in of_turns if share not in taken)]
            in_file = [] if self._path is None else ["--file", self._path]
            command = Command("memgit", "undo", "--source", bad, "--inferred", *in_file)
            report_left(self._plan, bad, left, command, name_of)

    def _report_unseen(self, bad: NamedSource) -> None:
        """Say why something that came from the source may stay unnamed."""
        # Alone, such a ref was either refused or found in the entries that cite it.
        if len(bad.refs) > 1:
            for ref in bad.missing_refs:
                self._plan.report("source-missing", f"{ref} is not in the store, its archives or its history")
        repo = self._workspace.require_repo()
        if repo.is_shallow:
            message = f"history is cut short here, so what came from {bad} before the cut may stay"
            self._plan.report("shallow", message, fix=repo.deepen_hint)

    def _plan_reversals(self, reversals: Sequence[Reversal], arguments: Sequence[object]) -> None:
        plan = self._plan
        reversals = without_unnamed(plan, _only_in(reversals, self._path), arguments)
        modes = ModeInverter(self._workspace.require_repo(), self._tracer.commit)
        self.blocked += plan_reversals(plan, reversals, modes)
        report_lasting(plan, reversals)


def _report_inseparable(plan: Plan, reversal: Reversal) -> None:
    """An entry's last change may be one that it cannot leave alone, as when its heading was renamed."""
    if reversal.commit and reversal.is_wanted:
        commit = reversal.commit[:7]
        fix = Remedy(Command("memgit", "undo", commit), " takes back all of that commit")
        message = f"its last change, in {commit}, cannot be taken back for this entry alone"
        plan.report("not-separable", message, level="note", fix=fix)


def _paths_of(reversals: Sequence[Reversal]) -> set[str]:
    paths: set[str] = set()
    for reversal in reversals:
        paths.update(reversal.paths)
    return paths


def _changes_twins(reversal: Reversal, entry: Entry) -> bool:
    deltas = diff_snapshots(reversal.before, reversal.after, reversal.paths)
    return sum(delta.entry.id == entry.id for delta in deltas) > 1


def _require_changed(reversals: Sequence[Reversal], path: str) -> None:
    changed = _paths_of(reversals)
    if path not in changed:
        listed = ", ".join(sorted(changed)[:_MAX_LISTED_PATHS]) or "no memory file"
        raise NotFoundError("not-changed", f"that did not change {path}", f"it changed {listed}")


def _only_in(reversals: Sequence[Reversal], path: str | None) -> Sequence[Reversal]:
    if path is None:
        return reversals
    return [replace(reversal, paths=[path], is_one_file=True) for reversal in reversals if path in reversal.paths]


class _ChangeFinder:
    """Finds the changes to take back, newest first."""

    def __init__(self, workspace: Workspace, tracer: Tracer) -> None:
        self._workspace = workspace
        self._tracer = tracer
        self._repo = workspace.require_repo()
        if tracer.commit is None:
            raise NotFoundError("no-history", "there are no commits to undo", "run `memgit commit` first")
        self._changes = changes_behind(tracer)
        self.named: set[str] = set()
        """The files that the target names: that of its entry, or those of a commit that is about nothing else."""

    def from_target(self, target: str, path: str | None) -> list[Reversal]:
        """Read `target` as a run, else as a commit, else as an entry, of which `path` may pick one."""
        if _RUN_ID.fullmatch(target):
            return [self._named_reversal(commit) for commit in self._commits_of_run(target)]
        commit_id = self._repo.commit_id(target) if target else None
        if not commit_id:
            return [self._last_change(target, path)]
        if not self._repo.is_ancestor(commit_id, "HEAD"):
            message = f"{target} is not in this branch's history"
            raise RefusedError("not-in-history", message, Remedy(Command("memgit", "log"), " lists what is"))
        (commit,) = list_commits(self._repo, "-1", commit_id)
        return [self._named_reversal(commit)]

    def _named_reversal(self, commit: Commit) -> Reversal:
        """A developer's commit may change code and instructions together, and only they can tell what must go."""
        reversal = self._reversal(commit)
        instructions = list(filter(self._tracer.snapshot.is_instructions, reversal.paths))
        if instructions and (trailers.is_by_job(commit.message) or self._count_files(commit) == len(instructions)):
            self.named.update(instructions)
        return reversal

    def _count_files(self, commit: Commit) -> int:
        return len(diff_trees(self._repo, commit.parents[0] if commit.parents else None, commit.id))

    def from_source(self, bad: NamedSource) -> list[Reversal]:
        """Return the changes that recorded this source."""
        reversals = []
        if any(map(bad.is_brought_by, self._tracer.uncommitted)):
            reversals.append(self._uncommitted_reversal(bad.is_brought_by))
        for commit, changes in self._tracer.timeline.walk("HEAD"):
            if reversal := self._owed_to(bad, commit, changes):
                reversals.append(reversal)
        if not reversals:
            # Nothing to undo is no error, but a ref that leads nowhere is.
            bad.require()
        return reversals

    def _commits_of_run(self, run: str) -> list[Commit]:
        # `--grep` matches anywhere in a message, so the trailers have the last word.
        mentions = list_commits(self._repo, "--date-order", "-F", f"--grep={run}", "HEAD")
        commits = [commit for commit in mentions if trailers.is_of_run(commit.message, run)]
        if not commits:
            hint = self._repo.deepen_hint or "see `memgit log --json`"
            raise NotFoundError("no-run", f"there is no run {run}", hint)
        return commits

    def _owed_to(self, bad: NamedSource, commit: Commit, changes: list[FileChange]) -> Reversal | None:
        """Return what a commit took from the source: all of it, only the entries that it tagged so, or None."""
        op = op_of(commit)
        if op in ("move", "undo"):
            return None
        is_in_trailers = any(map(bad.is_named_by, cited_sources(commit)))
        is_in_tags = self._writes_tag(bad, changes)
        if is_in_trailers and (op in _SINGLE_OPS or not is_in_tags):
            return self._reversal(commit)
        if is_in_tags and any(map(bad.is_brought_by, self._tracer.timeline.deltas(commit, changes))):
            return self._reversal(commit, bad.is_brought_by)
        return None

    def _writes_tag(self, bad: NamedSource, changes: Sequence[FileChange]) -> bool:
        for change in changes:
            _, written = self._tracer.timeline.changes.of_file(change)
            if any(map(bad.is_cited_by, written)):
                return True
        return False

    def _last_change(self, query: str, path: str | None) -> Reversal:
        try:
            events = life_of(self._workspace, self._tracer, query, path=path, counts_gone_twins=True)
        except NotFoundError as error:
            if split_place(query):
                raise
            message = f"{error.message}, and it is no commit or run either"
            hint = self._repo.deepen_hint or Remedy(Command("memgit", "log"), " lists the commits")
            raise NotFoundError(error.code, message, hint) from None
        if not events:
            raise NotFoundError("no-history", "that entry has no history to undo", "see `memgit status`")
        last = events[0]

        def is_of_this_entry(delta: Delta) -> bool:
            if last.delta.new is None:
                # A removal is read from the whole file, so its line tells it from an exact double.
                return delta.old == last.delta.old
            return words_at_address(delta.entry) == words_at_address(last.delta.entry)

        self.named.update(entry.path for entry in (last.delta.old, last.delta.new) if entry)
        if last.commit is None:
            return self._uncommitted_reversal(is_of_this_entry)
        if op_of(last.commit) in _SINGLE_OPS:
            return self._reversal(last.commit)
        # The commit hook's trailers say nothing of instruction files.
        is_described = not self._tracer.snapshot.is_instructions(last.delta.entry.path)
        if is_described and len(trailers.read_values(last.commit.message, trailers.ENTRY)) == 1:
            whole = self._reversal(last.commit)
            # Entries with the same words share one trailer.
            if not _changes_twins(whole, last.delta.entry):
                return whole
        return replace(self._reversal(last.commit, is_of_this_entry), subject=subject_for_entry(last.delta))

    def _uncommitted_reversal(self, is_wanted: Callable[[Delta], bool]) -> Reversal:
        tracer = self._tracer
        return Reversal(
            commit=None,
            message="",
            before=tracer.committed,
            after=tracer.snapshot,
            paths=list(tracer.committed.overlay),
            successor_of=Successors(self._changes, None, tracer.snapshot),
            is_wanted=is_wanted,
        )

    def _reversal(self, commit: Commit, is_wanted: Callable[[Delta], bool] | None = None) -> Reversal:
        if commit.id in self._repo.shallow_commits:
            message = f"this clone lacks what came before {commit.id[:7]}, so that cannot be undone; nothing changed"
            raise RefusedError("shallow", message, self._repo.deepen_hint)
        if op_of(commit) == "init" and is_wanted is None:
            message = "undoing init would remove all the memory it adopted; nothing changed"
            raise RefusedError("undo-init", message, "undo single entries, or delete .memgit/")

        live = self._tracer.snapshot
        parent = commit.parents[0] if commit.parents else None
        leaves = {}
        for name, change in diff_trees(self._repo, parent, commit.id).items():
            path = self._repo.in_store(name)
            if path and live.rule(path):
                leaves[path] = change
        after = self._workspace.snapshot_at(commit.id, live)
        return Reversal(
            commit=commit.id,
            message=commit.message,
            before=self._workspace.snapshot_at(parent, live),
            after=after,
            paths=list(leaves),
            successor_of=Successors(self._changes, commit.id, after),
            is_wanted=is_wanted,
            leaves=leaves,
        )
