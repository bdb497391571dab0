"""Monthly archives in Aeon's form: each day follows a `<!-- 2026-01-05.md -->` line."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from memgit.formats.logs import Log, log_day
from memgit.formats.text import append_text, decode, split_lines
from memgit.patterns import lazy_pattern

_MARKER = lazy_pattern(r"<!-- ([^\s/][^\n/]*\.md) -->\s*", re.IGNORECASE)


class _DayMarker(NamedTuple):
    day: date
    file: str


def split_archive(path: str, text: str) -> list[Log]:
    """Return the days in an archive. A day that was archived twice comes twice."""
    lines = text.split("\n")
    markers = {}
    for index, line in enumerate(lines):
        if line.startswith("<!--") and (marker := _read_marker(line)):
            markers[index] = marker
    bounds = [*markers, len(lines)]
    logs = []
    for index, end in pairwise(bounds):
        day, file = markers[index]
        start = index + 1
        body = "\n".join(lines[start:end]).rstrip() + "\n"
        logs.append(Log(day, file, path, body, line=start + 1))
    return logs


def archive_logs(path: str, data: bytes | None, logs: Sequence[Log]) -> bytes:
    """Return the archive with `logs` in it, each under one marker.

    A late log for a day that is already there adds what is new to the end of that day.
    """
    text, encoding = decode(data or b"")
    new_days = []
    for log in logs:
        body = _without_markers(log.text.rstrip())
        archived = split_archive(path, text.replace("\r\n", "\n"))
        copies = [copy for copy in archived if copy.file == log.file]
        if not copies:
            new_days.append(f"<!-- {log.file} -->\n{body}".rstrip())
        elif not any(_holds_lines(copy, body) for copy in copies):
            text = _extend_day(text, copies[-1], body, encoding.newline)
    archive = encoding.encode(text, path)
    if not new_days:
        return archive
    return append_text(archive, "\n\n".join(new_days) + "\n", path)


def _read_marker(line: str) -> _DayMarker | None:
    match = _MARKER.fullmatch(line)
    if match and (day := log_day(match[1])):
        return _DayMarker(day, match[1])
    return None


def _without_markers(text: str) -> str:
    """Indent each line that looks like a marker, or it would hand the rest to another day."""
    return "\n".join(f" {line}" if _read_marker(line) else line for line in text.split("\n"))


def _holds_lines(log: Log, body: str) -> bool:
    return f"\n{body}\n" in f"\n{log.text}"


def _extend_day(archive: str, archived: Log, body: str, newline: str) -> str:
    """Put `body` after an `archived` day. If it opens with that day's text, only the rest is added."""
    has_grown = body.startswith(archived.text)
    addition = body.removeprefix(archived.text) if has_grown else f"\n{body}"
    if not archive.endswith("\n"):
        archive += newline
    line_count = archived.text.count("\n") if archived.text.strip() else 0
    lines = split_lines(archive)
    lines.insert(archived.line - 1 + line_count, f"{addition}\n".replace("\n", newline))
    return "".join(lines)
