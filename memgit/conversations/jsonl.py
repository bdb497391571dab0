"""A transcript that is a file with a JSON object on each line. A row's position is its offset."""

import os
import stat
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from memgit.conversations.building import safe_id
from memgit.conversations.problems import (
    MAX_ROW_BYTES,
    NotUnderstoodError,
    tell_not_understood,
    tell_too_long,
    tell_unreadable,
)
from memgit.conversations.transcript import Row
from memgit.conversations.turns import Turn
from memgit.formats.structured import load_json
from memgit.model import Finding

ReadRecord = Callable[[str, Mapping[str, Any]], Sequence[Turn] | None]
"""Takes the conversation's id and one line's object. Returns None for a row of a kind that it does not know."""

_BUFFER_BYTES = 64 * 1024
_NOTHING = object()
"""The value of a line that is blank, or too long to read."""


class JsonlTranscript(NamedTuple):
    conversation: str
    path: str
    version: str
    read_record: ReadRecord
    problems: list[Finding]
    max_end: int = sys.maxsize
    """Rows past this offset are left out."""

    @classmethod
    def at(
        cls, file: Path | str, conversation: str, read_record: ReadRecord, problems: list[Finding] | None = None
    ) -> "JsonlTranscript":
        """Raises `OSError` if there is no such file."""
        status = os.stat(file)  # noqa: PTH116 - thousands are listed, and a `Path` for each is slow
        version = f"{status.st_size}:{status.st_mtime_ns}"
        return cls(safe_id(conversation), str(file), version, read_record, [] if problems is None else problems)

    def rows(self, start: int = 0) -> Iterator[Row]:
        def go_to_row(stream: BinaryIO) -> None:
            # In a file that was rewritten, an old position may lie inside a line, whose rest would pass for damage.
            stream.seek(max(start - 1, 0))
            around = stream.read(2)
            if start == 0 or b"\n" in around or around.endswith(b"\r"):
                stream.seek(start)
            else:
                stream.seek(0, os.SEEK_END)

        return self._rows(go_to_row)

    def last_rows(self, max_bytes: int) -> Iterator[Row]:
        return self._rows(lambda stream: _go_near_end(stream, max_bytes, self.max_end))

    def turns_among(self, ids: Collection[str]) -> set[str]:
        """Only lines that spell one of the ids are parsed, which is many times quicker than reading the rows."""
        quietly = self._replace(problems=[])
        left = {turn_id.encode() for turn_id in ids}
        try:
            with _open(self.path) as stream:
                while left and (line := stream.readline(MAX_ROW_BYTES)):
                    if any(turn_id in line for turn_id in left):
                        left -= {turn.id.encode() for turn in quietly._turns_of(_parse(line)) or ()}
        except OSError as error:
            tell_unreadable(self.problems, self.path, error)
        return {turn_id for turn_id in ids if turn_id.encode() not in left}

    def _rows(self, go_to_start: Callable[[BinaryIO], object]) -> Iterator[Row]:
        try:
            with _open(self.path) as stream:
                go_to_start(stream)
                yield from self._read(stream)
        except FileNotFoundError:
            # The host has deleted it since it was listed.
            return
        except OSError as error:
            tell_unreadable(self.problems, self.path, error)

    def _read(self, stream: BinaryIO) -> Iterator[Row]:
        start = stream.tell()
        is_whole_file = start == 0
        has_turns = has_unknown = False
        for end, record in self._records(stream):
            if end > self.max_end:
                return
            turns = self._turns_of(record)
            has_turns = has_turns or bool(turns)
            has_unknown = has_unknown or turns is None
            yield Row(start, end, turns or ())
            start = end
        # Hosts often add a kind of row, which matters only if the messages have gone there.
        if is_whole_file and has_unknown and not has_turns:
            tell_not_understood(self.problems, self.path)

    def _records(self, stream: BinaryIO) -> Iterator[tuple[int, Any]]:
        """Yield each line's end and value, but for a last one that is still being written."""
        end = stream.tell()
        while line := stream.readline(MAX_ROW_BYTES):
            end += len(line)
            is_ended = line.endswith(b"\n")
            if not is_ended and len(line) == MAX_ROW_BYTES:
                tell_too_long(self.problems, self.path)
                if not _finish_line(stream):
                    return
                end = stream.tell()
                yield end, _NOTHING
            elif line.isspace():
                yield end, _NOTHING
            else:
                record = _parse(line)
                if record is None and not is_ended:
                    return
                yield end, record

    def _turns_of(self, record: Any) -> Sequence[Turn] | None:
        if record is _NOTHING:
            return ()
        try:
            if not isinstance(record, dict):
                raise NotUnderstoodError
            return self.read_record(self.conversation, record)
        except NotUnderstoodError:
            tell_not_understood(self.problems, self.path)
            return ()


def read_last_lines(file: Path, max_bytes: int) -> bytes:
    """Return as many whole lines from the end of a file as fit. Raise `OSError` unless it is a regular file."""
    with _open(str(file)) as stream:
        _go_near_end(stream, max_bytes)
        return stream.read(max_bytes)


def _parse(line: bytes) -> Any:
    # A crash can leave NULs before the next line.
    return load_json(line.decode("utf-8", "replace").lstrip("\ufeff\0"))


def _open(path: str) -> BinaryIO:
    return open(path, "rb", _BUFFER_BYTES, opener=_open_regular_file)


def _open_regular_file(path: str, flags: int) -> int:
    # Opening a FIFO would wait for a writer.
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError("it is not a regular file")
    return descriptor


def _go_near_end(stream: BinaryIO, max_bytes: int, max_end: int = sys.maxsize) -> None:
    """Go to the first line that starts within `max_bytes` of the end."""
    # From one byte earlier, a line that starts exactly there is not passed over.
    before_start = min(stream.seek(0, os.SEEK_END), max_end) - max_bytes - 1
    stream.seek(max(before_start, 0))
    if before_start >= 0:
        _finish_line(stream)


def _finish_line(stream: BinaryIO) -> bool:
    """Go to the start of the next line. Return False if the file ends first."""
    while piece := stream.readline(_BUFFER_BYTES):
        if piece.endswith(b"\n"):
            return True
    return False
