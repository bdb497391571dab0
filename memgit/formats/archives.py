"""Monthly archives in Aeon's form: each day follows a `<!-- 2026-01-05.md -->` line."""

import re
from collections.abc import Sequence

from memgit.formats.logs import Log, log_day
from memgit.formats.text import append_text, decode, split_lines
from memgit.patterns import lazy_pattern

_MARKER = lazy_pattern(r"<!-- ([^\s/][^\n/]*\.md) -->\s*", re.IGNORECASE)


def split_archive(path: str, text: str) -> list[Log]:
    """Return the days in an archive. A day that was archived twice comes twice."""
    lines = text.split("\n")
    marks = [(n, file) for n, line in enumerate(lines) if line[:4] == "<!--" and (file := _marked(line))]
    ends = [n for n, _ in marks[1:]] + [len(lines)]
    return [
        Log(day, file, path, "\n".join(lines[start + 1 : end]).rstrip() + "\n", start + 2)
        for (start, file), end in zip(marks, ends, strict=False)
        if (day := log_day(file))
    ]


def archive_logs(path: str, data: bytes | None, logs: Sequence[Log]) -> bytes:
    """Return the archive with `logs` in it, each under one marker.

    A late log for a day that is already there adds what is new to the end of that day.
    """
    text, encoding = decode(data or b"")
    fresh = []
    for log in logs:
        # A line that looks like a marker is indented, or it would hand the rest to another day.
        body = "\n".join(f" {line}" if _marked(line) else line for line in log.text.rstrip().split("\n"))
        earlier = [old for old in split_archive(path, text.replace("\r\n", "\n")) if old.file == log.file]
        if not earlier:
            fresh.append(f"<!-- {log.file} -->\n{body}".rstrip())
        elif not any(f"\n{body}\n" in f"\n{old.text}" for old in earlier):
            last = earlier[-1]
            addition = body[len(last.text) :] if body.startswith(last.text) else f"\n{body}"
            lines = split_lines(text if text.endswith("\n") else text + encoding.newline)
            end = last.line - 1 + (last.text.count("\n") if last.text.strip() else 0)
            lines.insert(end, f"{addition}\n".replace("\n", encoding.newline))
            text = "".join(lines)
    merged = encoding.encode(text, path)
    return append_text(merged, "\n\n".join(fresh) + "\n", path) if fresh else merged


def _marked(line: str) -> str | None:
    match = _MARKER.fullmatch(line)
    return match[1] if match and log_day(match[1]) else None
