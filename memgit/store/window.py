"""Which logs a flush reads, and whether it need run at all."""

from dataclasses import dataclass
from datetime import date

from memgit.formats.dates import days_before
from memgit.formats.watermark import Watermark, fingerprint, read_date_line, read_watermark
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class Window:
    """The days a flush reads, both ends included. `skipped` has the logged days that it leaves out.

    `logs` also has the earlier logs that came or grew after their flush.
    """

    start: date
    end: date
    watermark: date | None
    watermark_from: str
    clamped: bool
    logs: tuple[str, ...]
    skipped: tuple[date, ...]


@dataclass(frozen=True)
class Idle:
    """Whether a flush would have nothing to do, and why."""

    idle: bool
    reason: str


def find_window(snapshot: Snapshot, today: date, since: date | None = None) -> Window:
    """Start at `since`, or else at the last flush, but then no earlier than `max_window_days` ago."""
    settings = snapshot.settings.flush
    watermark, watermark_from = _find_last_flush(snapshot)
    unread_from = min(watermark or days_before(today, settings.default_window_days), today)
    start = since or max(unread_from, days_before(today, settings.max_window_days))
    skips_days = start > unread_from
    skipped_logs = snapshot.logs(unread_from, days_before(start, 1)) if skips_days else []
    grown_logs = [] if since else find_grown_logs(snapshot, today)
    return Window(
        start=start,
        end=today,
        watermark=watermark,
        watermark_from=watermark_from,
        clamped=skips_days and since is None,
        logs=tuple(dict.fromkeys([*grown_logs, *_live_logs(snapshot, start, today)])),
        skipped=tuple(dict.fromkeys(log.day for log in skipped_logs)),
    )


def check_idle(snapshot: Snapshot, today: date) -> Idle:
    """Any doubt means not idle: that costs a run, where the opposite could cost an entry."""
    if snapshot.layout.skips_upkeep:
        return Idle(True, f"flush leaves the files of the {snapshot.layout.name} layout as they are")
    state = current_watermark(snapshot)
    if state is None or state.seen is None:
        return Idle(False, "no flush has recorded the logs it saw")
    days_since_flush = (today - state.day).days
    if not 0 <= days_since_flush < snapshot.settings.flush.max_idle_days:
        return Idle(False, f"the last flush was on {state.day}")
    for file, digest in log_fingerprints(snapshot, _first_watched_day(snapshot, state, today), today).items():
        if state.seen.get(file) != digest:
            return Idle(False, f"{file} has changed since the flush on {state.day}")
    return Idle(True, f"no log has changed since the flush on {state.day}")


def find_grown_logs(snapshot: Snapshot, today: date) -> list[str]:
    """Return the live logs from before the last flush's day that it did not see as they are now."""
    state = current_watermark(snapshot)
    if state is None or state.seen is None:
        return []
    grown = []
    for path in _live_logs(snapshot, _first_watched_day(snapshot, state, today), days_before(state.day, 1)):
        digest = fingerprint(snapshot.text(path))
        if digest and state.seen.get(seen_as(snapshot, path)) != digest:
            grown.append(path)
    return grown


def _first_watched_day(snapshot: Snapshot, state: Watermark, today: date) -> date:
    """A flush keeps the fingerprints of only `max_window_days`, so nothing is known of older logs."""
    return min(state.day, days_before(max(state.day, today), snapshot.settings.flush.max_window_days))


def current_watermark(snapshot: Snapshot) -> Watermark | None:
    return read_watermark(snapshot.text(snapshot.layout.watermark))


def log_fingerprints(snapshot: Snapshot, first: date, last: date) -> dict[str, str]:
    """Map the file names of those days' live logs to their fingerprints, leaving out a log that has none."""
    fingerprints = {}
    for path in _live_logs(snapshot, first, last):
        if digest := fingerprint(snapshot.text(path)):
            fingerprints[seen_as(snapshot, path)] = digest
    return fingerprints


def seen_as(snapshot: Snapshot, path: str) -> str:
    """Return a log's name in the watermark. Logs in two subfolders may have one file name."""
    return path.removeprefix(snapshot.layout.folder_of(Role.LOG) or "")


def _find_last_flush(snapshot: Snapshot) -> tuple[date | None, str]:
    """Return its day, and what says so: the state file, else the `Last consolidated` line."""
    if state := current_watermark(snapshot):
        return state.day, "state-file"
    main_file = snapshot.path_of(Role.HOT)
    day = read_date_line(snapshot.text(main_file)) if main_file else None
    if day:
        return day, "memory.md"
    return None, "none"


def _live_logs(snapshot: Snapshot, first: date, last: date) -> list[str]:
    return [path for path, day in snapshot.log_days().items() if first <= day <= last]
