"""`recall reindex`: rebuilding the index from the notes that exist and the dates that it has."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import date
from functools import cache, partial
from typing import NamedTuple

from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.formats import trailers
from memgit.messages import counted
from memgit.model import Result
from memgit.recall.consistency import find_disagreements, note_paths
from memgit.recall.dates import format_day
from memgit.recall.index import Index, Row
from memgit.recall.names import folded
from memgit.recall.series import NoteLibrary
from memgit.recall.settings import require_recall
from memgit.store.layouts import Layout, Role


class _FirstCommit(NamedTuple):
    """The commit that brought a note. Unless it `is_save`, the note may be much older."""

    day: date
    is_save: bool


_FirstCommits = Callable[[], Mapping[str, _FirstCommit]]
"""Returns the first commit of each note by its path. It walks history, so it is called only when needed."""


def reindex(workspace: Workspace, dry_run: bool) -> Result:
    snapshot = workspace.snapshot()
    require_recall(snapshot)
    first_commits = cache(partial(_find_first_commits, workspace, snapshot.layout))
    return run_job(workspace, lambda plan: _plan_reindex(plan, first_commits), dry_run=dry_run).result


def _plan_reindex(plan: Plan, first_commits: _FirstCommits) -> None:
    library = NoteLibrary(plan.snapshot)
    index = library.index
    paths = note_paths(plan.snapshot)
    rows, orphaned_text = _match_rows_to_notes(plan, index, paths)
    added = [file for file in paths if file not in rows]
    for file in added:
        rows[file] = Row(file, day=None)

    def day_created(file: str) -> date:
        """Return the day on which a note was saved, else the one in its text, that of its first commit, or today."""
        commit = first_commits().get(paths[file], _FirstCommit(plan.today, is_save=False))
        if commit.is_save:
            return commit.day
        return library.note(paths[file]).day or commit.day

    for file, row in rows.items():
        if row.day is None:
            rows[file] = replace(row, day=day_created(file))
        elif index.is_day_first and row.written and day_created(file) == row.written.month_first:
            # memgit wrote this line month first, before any date showed that the index's author puts the day first.
            rows[file] = replace(row, day=row.written.month_first)

    if rows or index.rows:
        subject = f"reindex {counted(len(rows), 'recall note')}"
        if added:
            subject += f", adding {len(added)}"
        plan.add("recall", subject, {index.path: index.rebuilt(rows.values(), orphaned_text)})
    plan.findings += [replace(finding, level="warning") for finding in find_disagreements(plan.snapshot)]


def _match_rows_to_notes(plan: Plan, index: Index, files: Collection[str]) -> tuple[dict[str, Row], list[str]]:
    """Return one row for each listed note that exists, and the text that stood beside the rows of missing ones."""
    spellings = {folded(file): file for file in files}
    rows: dict[str, Row] = {}
    orphaned_text: list[str] = []
    for row in index.rows:
        file = row.file if row.file in files else spellings.get(folded(row.file))
        if file is None:
            orphaned_text += row.above + row.below
            _report_dropped(plan, index, row)
        elif file in rows:
            rows[file] = _merge_rows(rows[file], row)
        else:
            rows[file] = replace(row, file=file)
    return rows, orphaned_text


def _report_dropped(plan: Plan, index: Index, row: Row) -> None:
    details = [format_day(row.day)] if row.day else []
    if row.remark:
        details.append(row.remark)
    message = f"{row.file} ({', '.join(details) or 'no date'}) has no file, so it left the index"
    plan.report("recall-dropped", message, path=index.path, fix="to keep it, undo this and restore the file")


def _merge_rows(first: Row, again: Row) -> Row:
    """Make one row of a note that is listed twice. It gets the earlier date, and a remark keeps the later one."""
    days = sorted({day for day in (first.day, again.day) if day})
    remarks = [remark for remark in (first.remark, again.remark) if remark]
    remarks += [f"(also listed as {format_day(day)})" for day in days[1:]]
    return replace(
        first,
        day=days[0] if days else None,
        written=None,
        remark=" ".join(dict.fromkeys(remarks)),
        above=first.above + again.above,
        below=first.below + again.below,
    )


def _find_first_commits(workspace: Workspace, layout: Layout) -> dict[str, _FirstCommit]:
    """Map the path of each note that was ever committed to its first commit."""
    repo = workspace.repo
    if repo is None or repo.commit_id("HEAD") is None:
        return {}
    first_commits = {}
    # The newest comes first, so the oldest has the last word.
    for commit, changes in workspace.timeline(layout).walk("HEAD", (Role.RECALL,)):
        ops = trailers.read_values(commit.message, trailers.OP)
        for change in changes:
            first_commits[change.path] = _FirstCommit(commit.day, is_save="recall" in ops)
    return first_commits
