"""`undo`: working out which changes a target means."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from memgit.commands.tracing import Tracer
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.formats import trailers
from memgit.formats.refs import LogRef, parse_ref, require_refs
from memgit.git.commits import Commit, list_changes, list_commits
from memgit.history.successors import Successors
from memgit.history.timeline import cited_sources, op_of
from memgit.model import Result
from memgit.patterns import lazy_pattern
from memgit.store.diff import Delta
from memgit.store.identity import words_in_file
from memgit.store.layouts import Role
from memgit.store.selection import find_path
from memgit.undo.steps import Reversal, plan_undo

_RUN = lazy_pattern(r"\d{8}T\d{6}Z-[0-9a-f]{4}")
# These commits change one thing, so to undo an entry's last change is to undo all of the commit.
_SINGLE_OPS = ("add", "edit", "forget", "retract", "promote", "merge", "resolve")


def undo(
    workspace: Workspace, target: str | None, source: str | None, file: str | None, partial: bool, dry_run: bool
) -> Result:
    if (target is None) == (source is None):
        raise UsageError("usage", "give a commit, a run or an entry, or else --source REF", "`memgit log` lists them")
    workspace.require_repo()

    def job(plan: Plan) -> None:
        finder = _Finder(workspace, Tracer.at(workspace, snapshot=plan.start))
        reversals = finder.from_target((target or "").strip()) if source is None else finder.from_source(source)
        if file is not None:
            reversals = _only_in(reversals, find_path(plan.start, file) or file.removeprefix("./"))
        plan_undo(plan, reversals, partial=partial)
        roles = {plan.start.role(path) for reversal in reversals for path in reversal.paths}
        if not plan.steps and roles & {Role.LOG, Role.ARCHIVE}:
            plan.report("append-only", "logs only grow, so what was written to them stays", level="note")

    return run_job(workspace, job, dry_run=dry_run).result


def _only_in(reversals: Sequence[Reversal], path: str) -> list[Reversal]:
    if not any(path in reversal.paths for reversal in reversals):
        changed = ", ".join(sorted({changed for reversal in reversals for changed in reversal.paths})[:8])
        raise NotFoundError("not-changed", f"that did not change {path}", f"it changed {changed or 'no memory file'}")
    return [replace(reversal, paths=[path]) for reversal in reversals if path in reversal.paths]


class _Finder:
    def __init__(self, workspace: Workspace, tracer: Tracer) -> None:
        self._workspace = workspace
        self._tracer = tracer
        self._repo = workspace.require_repo()
        if tracer.commit is None:
            raise NotFoundError("no-history", "there are no commits to undo", "run `memgit commit` first")

    def from_target(self, target: str) -> list[Reversal]:
        if _RUN.fullmatch(target):
            commits = list_commits(self._repo, "--date-order", "-F", f"--grep={trailers.RUN}: {target}", "HEAD")
            commits = [c for c in commits if target in trailers.read_trailers(c.message).get(trailers.RUN, ())]
            if not commits:
                raise NotFoundError(
                    "no-run", f"there is no run {target}", self._repo.deepen_hint or "see `memgit log --json`"
                )
            return [self._reversal(commit) for commit in commits]
        if commit_id := self._repo.commit_id(target) if target else None:
            if not self._repo.is_ancestor(commit_id, "HEAD"):
                raise RefusedError(
                    "not-in-history", f"{target} is not in this branch's history", "`memgit log` lists what is"
                )
            return [self._reversal(list_commits(self._repo, "-1", commit_id)[0])]
        return [self._last_change(target)]

    def from_source(self, source: str) -> list[Reversal]:
        """Return the changes that recorded this source. An inferred origin is never enough to change memory."""
        is_bad = self._matcher(source)

        def came_from_it(delta: Delta) -> bool:
            cited, cites = (side is not None and any(map(is_bad, side.sources)) for side in (delta.old, delta.new))
            return cites and not cited

        found = [self._reversal(None, came_from_it)] if any(map(came_from_it, self._tracer.uncommitted)) else []
        timeline = self._tracer.timeline
        for commit, changes in timeline.walk("HEAD"):
            cites = any(map(is_bad, cited_sources(commit)))
            tags = [ref for change in changes for entry in timeline.changed_entries(change)[1] for ref in entry.sources]
            if op_of(commit) in ("move", "undo"):
                continue
            if cites and (op_of(commit) in _SINGLE_OPS or not any(map(is_bad, tags))):
                found.append(self._reversal(commit))
            elif any(map(is_bad, tags)) and any(map(came_from_it, timeline.deltas(commit, changes))):
                found.append(self._reversal(commit, came_from_it))
        if not found:
            self._workspace.sources.require(self._tracer.snapshot, require_refs([source])[0])
        return found

    def _matcher(self, source: str) -> Callable[[str], bool]:
        """Two spellings of a ref are one source if they lead to the same section."""
        wanted = require_refs([source])[0]
        sources, snapshot = self._workspace.sources, self._tracer.snapshot
        places = {(passage.path, passage.line) for passage in sources.find(snapshot, wanted)}

        def is_bad(text: str) -> bool:
            ref = parse_ref(text)
            if ref == wanted:
                return True
            if not (isinstance(ref, LogRef) and isinstance(wanted, LogRef) and ref.day == wanted.day):
                return False
            return any((passage.path, passage.line) in places for passage in sources.find(snapshot, ref))

        return is_bad

    def _last_change(self, query: str) -> Reversal:
        try:
            events = self._tracer.life_of(query)
        except NotFoundError as error:
            message = f"{error.message}, and it is no commit or run either"
            raise NotFoundError(
                error.code, message, self._repo.deepen_hint or "`memgit log` lists the commits"
            ) from None
        if not events:
            raise NotFoundError("no-history", "that entry has no history to undo", "see `memgit status`")
        commit, delta = events[0].commit, events[0].delta
        named = trailers.read_trailers(commit.message).get(trailers.ENTRY, ()) if commit else ()
        if commit and (op_of(commit) in _SINGLE_OPS or len(named) == 1):
            return self._reversal(commit)
        return self._reversal(commit, lambda other: words_in_file(other.entry) == words_in_file(delta.entry))

    def _reversal(self, commit: Commit | None, wanted: Callable[[Delta], bool] | None = None) -> Reversal:
        tracer, snapshot = self._tracer, self._tracer.snapshot
        fates = Successors(tracer.timeline, commit.id if commit else None, tracer.uncommitted)
        if commit is None:
            return Reversal(None, "", tracer.committed, snapshot, list(tracer.committed.overlay), fates, wanted)
        if commit.id in self._repo.shallow_commits:
            message = f"this clone lacks what came before {commit.id[:7]}, so that cannot be undone; nothing changed"
            raise RefusedError("shallow", message, self._repo.deepen_hint)
        if op_of(commit) == "init" and wanted is None:
            raise RefusedError(
                "undo-init",
                "undoing init would remove all the memory it adopted; nothing changed",
                "undo single entries, or delete .memgit/",
            )
        changes = list_changes(self._repo, [commit], self._repo.globbed(snapshot.layout.globs))[commit.id]
        before = self._workspace.snapshot_at(next(iter(commit.parents), None), snapshot)
        after = self._workspace.snapshot_at(commit.id, snapshot)
        paths = [change.path for change in changes if snapshot.rule(change.path)]
        return Reversal(commit.id, commit.message, before, after, paths, fates, wanted)
