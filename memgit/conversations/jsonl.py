"""A transcript that is a file with a JSON object on each line. A row's position is its offset."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memgit.conversations.transcript import Row
from memgit.conversations.turns import Turn
from memgit.formats.structured import load_json

ReadRecord = Callable[[str, Mapping[str, Any]], Sequence[Turn]]
"""Takes the conversation's id and one line's object."""


class JsonlTranscript(NamedTuple):
    conversation: str
    path: str
    version: str
    read_record: ReadRecord

    @classmethod
    def at(cls, file: Path, conversation: str, read_record: ReadRecord) -> "JsonlTranscript":
        status = file.stat()
        return cls(conversation, str(file), f"{status.st_size}:{status.st_mtime_ns}", read_record)

    def rows(self, start: int = 0) -> Iterator[Row]:
        with suppress(OSError), Path(self.path).open("rb") as stream:
            stream.seek(start)
            for line in stream:
                record = load_json(line)
                if record is None and not line.endswith(b"\n"):
                    return
                turns = self.read_record(self.conversation, record) if isinstance(record, dict) else ()
                yield Row(start, start + len(line), turns)
                start += len(line)

    def last_rows(self, max_bytes: int) -> Iterator[Row]:
        """A line that is entered halfway is no JSON, and so holds no turn."""
        with suppress(OSError):
            yield from self.rows(max(Path(self.path).stat().st_size - max_bytes, 0))
