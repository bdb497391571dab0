"""Which logs and sections one flush reads: those of its window, and those that earlier flushes still owe."""

from collections.abc import Sequence
from datetime import date

from memgit.engine.plan import Plan
from memgit.formats.logs import Log, Section, split_sections
from memgit.store.snapshot import Snapshot
from memgit.store.window import Window, current_watermark, find_grown_logs, find_window
from memgit.upkeep.flush.log_section import appended_below_report
from memgit.upkeep.flush.records import Backlog


def choose_window(plan: Plan, since: date | None, backlog: Backlog) -> Window:
    """Return the usual window, unless there is a judge: it starts at the oldest unread section, past the clamp."""
    window = find_window(plan.snapshot, plan.today, since)
    unread_since = backlog.unread_since
    if plan.judge and not since and unread_since and unread_since < window.start:
        return find_window(plan.snapshot, plan.today, unread_since)
    return window


def find_owed_logs(snapshot: Snapshot, backlog: Backlog, today: date) -> list[Log]:
    """Return the logs to read whatever the window: those put off, and those that came or grew after their flush."""
    owed = []
    if backlog.retry_since:
        owed += snapshot.logs(backlog.retry_since, today)
    watermark = current_watermark(snapshot)
    if watermark is None or watermark.seen is None:
        return owed

    days = snapshot.log_days()
    owed += [snapshot.live_log(path, days[path]) for path in find_grown_logs(snapshot, today)]
    # A fingerprint leaves out a report, and with it what was appended under its heading.
    # Fingerprints are Aeon's, so `idle` misses such lines until they have a heading of their own.
    for log in snapshot.logs(watermark.day, today):
        if any(map(appended_below_report, split_sections(log))):
            owed.append(log)
    return owed


def citable_sections(plan: Plan, logs: Sequence[Log]) -> list[Section]:
    """Return the sections of `logs` that an entry may cite, oldest first."""
    sections = []
    for log in sorted(logs, key=lambda log: log.day):
        # A log that is held back is not in history yet.
        if log.path in plan.held or not plan.can_read([log.path], "this log was not read"):
            continue
        for section in split_sections(log):
            if section.is_evidence:
                sections.append(section)
            elif appended := appended_below_report(section):
                sections.append(appended)
    return sections
