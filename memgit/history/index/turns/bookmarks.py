"""How far a transcript has been read, and how to tell that the part before that is still the same.

A transcript that has grown is only probed. So if a row in the middle was also changed, to the same length, that shows
only when the row is next read.
"""

from dataclasses import dataclass, field
from itertools import chain, takewhile
from pathlib import Path

from memgit.conversations.transcript import Row, Transcript
from memgit.history.index.turns.records import hash_of

_FIRST_WITH_TURNS = "first with turns"


@dataclass
class Bookmark:
    """Its fields are JSON values. A reader adds its own, for what it needs to go on."""

    inode: int = 0
    end: int = 0
    checksum: int = 0
    """The sum of the checksums of all the rows."""
    probes: dict[str, list[int]] = field(default_factory=dict)
    """The position and checksum of a few rows."""

    def note_file(self, transcript: Transcript) -> None:
        self.inode = _inode_of(transcript)

    def pass_row(self, row: Row) -> None:
        checksum = _checksum_of(row)
        self.end = row.end
        self.checksum += checksum
        self.probes["last"] = [row.position, checksum]
        if row.turns:
            self.probes.setdefault(_FIRST_WITH_TURNS, [row.position, checksum])
            self.probes["last with turns"] = [row.position, checksum]

    def has_grown(self, transcript: Transcript) -> bool:
        """Whether the same file has more rows, and those that are probed are as they were."""
        return (
            self._passes_probes(transcript) and self.inode == _inode_of(transcript) and any(transcript.rows(self.end))
        )

    def holds_for(self, transcript: Transcript) -> bool:
        """A transcript that has grown is only probed. After any other change, all is compared."""
        if self.has_grown(transcript):
            return True
        rows = takewhile(lambda row: row.position < self.end, transcript.rows())
        return self._passes_probes(transcript) and sum(map(_checksum_of, rows)) == self.checksum

    def _passes_probes(self, transcript: Transcript) -> bool:
        return _FIRST_WITH_TURNS in self.probes and all(_has_row(transcript, *probe) for probe in self.probes.values())


def _checksum_of(row: Row) -> int:
    return hash_of(row.position, row.end, *chain(*row.turns))


def _has_row(transcript: Transcript, position: int, checksum: int) -> bool:
    row = next(transcript.rows(position), None)
    return row is not None and _checksum_of(row) == checksum


def _inode_of(transcript: Transcript) -> int:
    try:
        return Path(transcript.path).stat().st_ino
    except OSError:
        return 0
