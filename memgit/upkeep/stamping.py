"""`stamp`: moving the watermark, which records how far a flush has read the logs."""

import json
from dataclasses import dataclass
from datetime import date

from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError
from memgit.formats.dates import days_before, utc_timestamp
from memgit.formats.document import Document
from memgit.formats.watermark import Watermark, write_date_line
from memgit.model import FORMAT, Kind, Result
from memgit.store.layouts import STATE_FOLDER, Role
from memgit.store.snapshot import Writes, saved
from memgit.store.window import current_watermark, log_fingerprints


@dataclass(frozen=True)
class StampResult(Result):
    last_consolidated: date


def stamp(workspace: Workspace, dry_run: bool) -> StampResult:
    layout = workspace.snapshot().layout
    if layout.skips_upkeep:
        message = f"the {layout.name} layout has no flush to record; nothing changed"
        raise RefusedError("no-upkeep", message, "`memgit commit` records what the agent edited")
    outcome = run_job(workspace, plan_stamp, dry_run=dry_run)
    return outcome.extended(StampResult, last_consolidated=workspace.today)


def plan_stamp(plan: Plan, also: Writes | None = None, unread_from: date | None = None) -> None:
    """Record today as the last flush, in one step with the writes in `also`. A repeat with nothing new makes no step.

    With `unread_from`, the watermark stops at that day, and its logs and later ones do not count as seen.
    """
    day = unread_from or plan.today
    first_seen = days_before(plan.today, plan.snapshot.settings.flush.max_window_days)
    last_seen = days_before(unread_from, 1) if unread_from else plan.today
    watermark = Watermark(day, log_fingerprints(plan.snapshot, first_seen, last_seen))

    writes = dict(also or {})
    if current_watermark(plan.snapshot) != watermark:
        writes |= _saved_watermark(plan, watermark)
    writes |= _saved_date_line(plan, day)
    plan.add("stamp", f"record {day} as the day of the last flush", writes)


def has_date_line(document: Document) -> bool:
    """Whether the file has a `Last consolidated` line."""
    return any(block.kind is Kind.STAMP for block in document.blocks)


def _saved_watermark(plan: Plan, watermark: Watermark) -> Writes:
    path = plan.snapshot.layout.watermark
    state: dict[str, object] = {
        "last_consolidated": str(watermark.day),
        "seen_logs": watermark.seen,
        "updated_at": utc_timestamp(plan.now),
    }
    # A host's own state file keeps the host's exact shape.
    if path.startswith(STATE_FOLDER):
        state["format"] = FORMAT
    return {path: (json.dumps(state, indent=2, sort_keys=True) + "\n").encode()}


def _saved_date_line(plan: Plan, day: date) -> Writes:
    """Return the write that mirrors the watermark in the main file, if that has such a line or should have one."""
    snapshot = plan.snapshot
    path = snapshot.path_of(Role.HOT)
    if not path or path in plan.held or snapshot.read(path) is None:
        return {}
    document = snapshot.document(path)
    if document.dialect.is_markdown and (has_date_line(document) or snapshot.layout.shows_watermark):
        return saved(write_date_line(document, day))
    return {}
