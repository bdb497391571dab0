"""`logs/DAY#SLUG`: sections of a daily log, in the live file, then the monthly archive, then git history."""

from collections.abc import Iterator
from datetime import date, timedelta
from posixpath import basename

from memgit.errors import NotFoundError
from memgit.formats.archives import split_archive
from memgit.formats.logs import Log, Section, find_sections, log_day, split_sections
from memgit.formats.refs import LogRef, Ref
from memgit.history.evidence.kind import Passage, Places, not_in_store
from memgit.store.layouts import Role

_NEARBY_DAYS = 3
_MAX_SUGGESTIONS = 3
_DISTANCE_PER_DAY = 0.15
"""On a scale where a slug with no letter in common is at 1."""


class LogSections:
    must_exist = True
    can_support = True
    roles: tuple[Role, ...] = (Role.LOG, Role.ARCHIVE)

    def split(self, path: str, text: str, role: Role) -> list[Passage]:
        name = basename(path)
        if role is Role.ARCHIVE:
            logs = split_archive(path, text)
        else:
            day = log_day(name)
            logs = [Log(day, name, path, text)] if day else []
        return [_to_passage(section, None) for log in logs for section in split_sections(log) if section.is_evidence]

    def owns(self, ref: Ref) -> bool:
        return isinstance(ref, LogRef)

    def passages(self, ref: LogRef, places: Places) -> list[Passage]:
        for commit, logs in versions_of_logs(ref.day, places):
            if sections := find_sections(logs, ref):
                return [_to_passage(section, commit) for section in sections]
        return []

    def day(self, ref: LogRef, places: Places) -> date | None:
        return ref.day

    def is_known_missing(self, ref: LogRef, places: Places) -> bool:
        """A shallow clone may be hiding a deleted log, but one that is here speaks for its day."""
        return bool(places.snapshot.logs(ref.day, ref.day)) or not places.past.is_cut_short

    def explain_missing(self, ref: LogRef, places: Places) -> NotFoundError:
        nearest = _nearest_refs(ref, places)
        hint = f"nearest: {', '.join(nearest)}" if nearest else ""
        return not_in_store(ref, places, hint)


def _to_passage(section: Section, commit: str | None) -> Passage:
    log = section.log
    return Passage(str(section.ref), section.heading, log.path, section.line, commit, section.text, day=log.day)


def versions_of_logs(day: date, places: Places) -> Iterator[tuple[str | None, list[Log]]]:
    """Yield a day's logs as they are, with no commit, and then as they were."""
    yield None, places.snapshot.logs(day, day)
    yield from _past_logs(day, places)


def _past_logs(day: date, places: Places) -> Iterator[tuple[str | None, list[Log]]]:
    """Yield each past version of a day's logs, and then of its archive, newest first and with its commit."""
    layout = places.snapshot.layout
    for file in places.past.logs_of(day):
        yield file.commit, [Log(day, basename(file.path), file.path, file.text)]
    archive_folder = layout.folder_of(Role.ARCHIVE)
    if archive_folder is not None:
        for file in places.past.versions(Role.ARCHIVE, f"{archive_folder}{day:%Y-%m}.md"):
            yield file.commit, [log for log in split_archive(file.path, file.text) if log.day == day]


def _nearest_refs(ref: LogRef, places: Places) -> list[str]:
    """Return the refs that a mistyped one most likely meant."""
    from difflib import SequenceMatcher

    def distance(other: LogRef) -> tuple[float, str]:
        days_apart = abs((other.day - ref.day).days)
        similarity = SequenceMatcher(None, ref.slug.lower(), other.slug).ratio()
        return _DISTANCE_PER_DAY * days_apart - similarity, str(other)

    refs = set()
    for log in _nearby_logs(ref.day, places):
        for section in split_sections(log):
            if section.body.strip() and not section.is_footer:
                refs.add(section.ref)
    return [str(other) for other in sorted(refs, key=distance)[:_MAX_SUGGESTIONS]]


def _nearby_logs(day: date, places: Places) -> list[Log]:
    """Return the logs of the days around `day`, or failing those, of the closest day that has any."""
    snapshot = places.snapshot
    span = timedelta(_NEARBY_DAYS)
    # A ref may name any day, and arithmetic past either end of the calendar raises.
    first = max(day, date.min + span) - span
    last = min(day, date.max - span) + span
    logs = snapshot.logs(first, last)
    for _, past_logs in _past_logs(day, places):
        logs += past_logs
    if logs:
        return logs
    log_days = snapshot.log_days().values()
    if not log_days:
        return []
    closest = min(log_days, key=lambda other: abs(other - day))
    return snapshot.logs(closest, closest)
