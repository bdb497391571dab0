"""Which logs a flush reads, and whether it need run at all."""

from dataclasses import dataclass
from datetime import date

from memgit.formats.dates import days_before
from memgit.formats.watermark import Watermark, fingerprint, read_date_line, read_watermark
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class Window:
    """The days a flush reads, both ends included. `skipped` has the logged days that it leaves out."""

    start: date
    end: date
    watermark: date | None
    watermark_from: str
    clamped: bool
    logs: tuple[str, ...]
    skipped: tuple[date, ...]


@dataclass(frozen=True)
class Idle:
    idle: bool
    reason: str


def find_window(snapshot: Snapshot, today: date, since: date | None = None) -> Window:
    settings = snapshot.settings.flush
    state, hot = current_watermark(snapshot), snapshot.path_of(Role.HOT)
    watermark = state.day if state else read_date_line(snapshot.text(hot)) if hot else None
    origin = "state-file" if state else "memory.md" if watermark else "none"
    wanted = min(watermark or days_before(today, settings.default_window_days), today)
    start = since or max(wanted, days_before(today, settings.max_window_days))
    is_clamped = since is None and start > wanted
    passed = snapshot.logs(wanted, days_before(start, 1)) if start > wanted else []
    logs = tuple(path for path, day in snapshot.log_days().items() if start <= day <= today)
    return Window(start, today, watermark, origin, is_clamped, logs, tuple(dict.fromkeys(log.day for log in passed)))


def check_idle(snapshot: Snapshot, today: date) -> Idle:
    """Any doubt means not idle: that costs a run, where the opposite could cost an entry."""
    state = current_watermark(snapshot)
    if state is None or state.seen is None:
        return Idle(False, "no flush has recorded the logs it saw")
    if not 0 <= (today - state.day).days < snapshot.settings.flush.max_idle_days:
        return Idle(False, f"the last flush was on {state.day}")
    for file, digest in log_fingerprints(snapshot, state.day, today).items():
        if state.seen.get(file) != digest:
            return Idle(False, f"{file} has changed since the flush on {state.day}")
    return Idle(True, f"no log has changed since the flush on {state.day}")


def current_watermark(snapshot: Snapshot) -> Watermark | None:
    return read_watermark(snapshot.text(snapshot.layout.watermark))


def log_fingerprints(snapshot: Snapshot, first: date, last: date) -> dict[str, str]:
    paths = (path for path, day in snapshot.log_days().items() if first <= day <= last)
    return {path.rpartition("/")[2]: digest for path in paths if (digest := fingerprint(snapshot.text(path)))}
