"""`stamp`: the record that a flush has read the logs."""

import json
from datetime import date

from memgit.engine.plan import Plan
from memgit.formats.blocks import Dialect
from memgit.formats.dates import days_before, utc_timestamp
from memgit.formats.watermark import Watermark, write_date_line
from memgit.model import FORMAT, Kind
from memgit.store.layouts import STATE_FOLDER, Role
from memgit.store.snapshot import Writes, saved
from memgit.store.window import current_watermark, log_fingerprints


def plan_stamp(plan: Plan, also: Writes | None = None, unread_from: date | None = None) -> None:
    """Record today as the last flush. A repeat with nothing new makes no step.

    With `unread_from`, the watermark stops at that day, and its logs and later ones do not count as seen.
    """
    snapshot, today = plan.snapshot, unread_from or plan.today
    path = snapshot.layout.watermark
    first = days_before(plan.today, snapshot.settings.flush.max_window_days)
    seen = log_fingerprints(snapshot, first, days_before(today, 1) if unread_from else today)
    writes = dict(also or {})
    if current_watermark(snapshot) != Watermark(today, seen):
        updated = utc_timestamp(plan.now)
        state = {"last_consolidated": str(today), "seen_logs": seen, "updated_at": updated}
        versioned = {"format": FORMAT} if path.startswith(STATE_FOLDER) else {}
        writes[path] = (json.dumps({**state, **versioned}, indent=2, sort_keys=True) + "\n").encode()
    hot = snapshot.path_of(Role.HOT)
    if hot and hot not in plan.held and snapshot.read(hot) is not None:
        document = snapshot.document(hot)
        has_line = any(block.kind is Kind.STAMP for block in document.blocks)
        if document.dialect is Dialect.MARKDOWN and (has_line or snapshot.layout.shows_watermark):
            writes |= saved(write_date_line(document, today))
    plan.add("stamp", f"stamp {today}", writes)
