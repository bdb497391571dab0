"""`recall reindex`: rebuilding the index from the notes that exist and the dates that it has."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from memgit.engine.plan import Plan
from memgit.messages import counted
from memgit.recall.consistency import find_recall_faults, note_paths
from memgit.recall.dates import format_day
from memgit.recall.index import Row
from memgit.recall.names import folded
from memgit.recall.series import Library


class Arrival(NamedTuple):
    """A note's first commit. Unless that `is_save`, the note may be much older."""

    day: date
    is_save: bool


def plan_reindex(plan: Plan, first_commits: Callable[[], Mapping[str, Arrival]]) -> None:
    """A note's date comes from the index, else from the day it was saved, its text, its first commit, or today."""
    library, paths = Library(plan.snapshot), note_paths(plan.snapshot)
    index = library.index
    files = {folded(file): file for file in paths}
    rows: dict[str, Row] = {}
    left_over: list[str] = []
    for row in index.rows:
        file = row.file if row.file in paths else files.get(folded(row.file))
        if file is None:
            left_over += [*row.above, *row.below]
            said = ", ".join(filter(None, [format_day(row.day) if row.day else "", row.remark])) or "no date"
            message = f"{row.file} ({said}) has no file, so it left the index"
            plan.report("recall-dropped", message, path=index.path, fix="to keep it, undo this and restore the file")
        else:
            row = replace(row, file=file)
            rows[file] = _merged(rows[file], row) if file in rows else row
    added = [file for file in paths if file not in rows]
    rows |= {file: Row(file, None) for file in added}

    def created(path: str) -> date:
        arrival = first_commits().get(path, Arrival(plan.today, False))
        return arrival.day if arrival.is_save else library.note(path).day or arrival.day

    for file, row in rows.items():
        if row.day is None:
            rows[file] = replace(row, day=created(paths[file]))
        elif index.is_day_first and row.written and created(paths[file]) == row.written.month_first:
            # A line that memgit wrote before the index showed its habit is month-first.
            rows[file] = replace(row, day=row.written.month_first)
    if rows or index.rows:
        subject = f"reindex {counted(len(rows), 'recall note')}" + (f", adding {len(added)}" if added else "")
        plan.add("recall", subject, {index.path: index.rebuilt(rows.values(), left_over)})
    plan.findings += [replace(fault, level="warning") for fault in find_recall_faults(plan.snapshot)]


def _merged(first: Row, again: Row) -> Row:
    """Make one row of a note that is listed twice, keeping both dates."""
    days = sorted({day for day in (first.day, again.day) if day})
    remarks = [first.remark, again.remark, *(f"(also listed as {format_day(day)})" for day in days[1:])]
    return replace(
        first,
        day=days[0] if days else None,
        written=None,
        remark=" ".join(dict.fromkeys(filter(None, remarks))),
        above=first.above + again.above,
        below=first.below + again.below,
    )
