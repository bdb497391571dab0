"""Excerpts: what memgit keeps of the turns that entries came from, so that the evidence outlives the host's record.

Each conversation has a JSON file in the git directory, where no commit, push or clone takes it along.
"""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, unquote

from memgit.conversations.turns import Speaker, Turn, TurnRef, read_turn_ref
from memgit.formats.structured import load_json
from memgit.model import Finding

T = TypeVar("T")

FORMAT = 1
_SUFFIX = ".json"
_GAP = "[...]"


class Piece(NamedTuple):
    """Some of a turn's text. Pieces with consecutive numbers were neighbours."""

    number: int
    text: str


class Excerpt(NamedTuple):
    """Of the `total` pieces that the turn was cut into, those that were kept."""

    turn: str
    speaker: Speaker
    tool: str
    target: str
    at: datetime | None
    pieces: tuple[Piece, ...]
    total: int

    @property
    def identity(self) -> tuple[str, ...]:
        """One message may hold the results of several tools."""
        return self.turn, self.speaker, self.tool, self.target

    @property
    def text(self) -> str:
        lines = []
        expected = 0
        for piece in self.pieces:
            if piece.number > expected:
                lines.append(_GAP)
            lines.append(piece.text)
            expected = piece.number + 1
        if expected < self.total:
            lines.append(_GAP)
        return "\n".join(lines)

    def as_turn(self, conversation: str) -> Turn:
        return Turn(conversation, self.turn, self.speaker, self.text, self.at, self.tool, self.target)

    def with_pieces_of(self, other: "Excerpt") -> "Excerpt":
        by_number = {piece.number: piece for piece in (*other.pieces, *self.pieces)}
        return self._replace(pieces=tuple(sorted(by_number.values())))


class Kept(NamedTuple):
    """All that is kept of one conversation. The ids of `purged` turns stay, so that nothing brings their text back."""

    conversation: str
    excerpts: tuple[Excerpt, ...] = ()
    purged: frozenset[str] = frozenset()

    def adding(self, excerpts: Iterable[Excerpt]) -> "Kept":
        """Several entries may come from one turn, which then has the pieces of each."""
        by_identity = {excerpt.identity: excerpt for excerpt in self.excerpts}
        for excerpt in excerpts:
            if excerpt.turn not in self.purged:
                present = by_identity.get(excerpt.identity, excerpt)
                by_identity[excerpt.identity] = present.with_pieces_of(excerpt)
        return self._replace(excerpts=tuple(sorted(by_identity.values(), key=_in_order_of_time)))

    def purging(self, turns: Iterable[str]) -> "Kept":
        purged = self.purged.union(turns)
        return Kept(self.conversation, tuple(one for one in self.excerpts if one.turn not in purged), purged)


def _in_order_of_time(excerpt: Excerpt) -> tuple[float, tuple[str, ...]]:
    return excerpt.at.timestamp() if excerpt.at else 0, excerpt.identity


def excerpt_folder(git_dir: Path) -> Path:
    return git_dir / "memgit" / "excerpts"


def file_name(conversation: str) -> str:
    return quote(conversation, safe="") + _SUFFIX


def conversation_of(name: str) -> str | None:
    """Return None unless `file_name` could have given this name."""
    conversation = unquote(name.removesuffix(_SUFFIX))
    return conversation if file_name(conversation) == name and _is_nameable(TurnRef(conversation)) else None


def list_files(folder: Path) -> dict[str, Path]:
    """Return the file of each conversation."""
    files = {}
    for file in sorted(folder.glob(f"*{_SUFFIX}")):
        if conversation := conversation_of(file.name):
            files[conversation] = file
    return files


def _is_nameable(ref: TurnRef) -> bool:
    return bool(ref.conversation) and read_turn_ref(str(ref)) == ref


def format_kept(kept: Kept) -> bytes:
    excerpts = [{**one._asdict(), "at": one.at.isoformat() if one.at else None} for one in kept.excerpts]
    record = {"format": FORMAT, "excerpts": excerpts, "purged": sorted(kept.purged)}
    return json.dumps(record).encode() + b"\n"


def parse_kept(conversation: str, data: bytes) -> Kept | None:
    """Return None for a file that is damaged or of another format. It may have come from a remote."""
    record = load_json(data)
    try:
        if record["format"] != FORMAT:
            return None
        excerpts = tuple(_parse_excerpt(conversation, one) for one in record["excerpts"])
        return Kept(conversation, excerpts).purging(_typed(turn, str) for turn in record["purged"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def _parse_excerpt(conversation: str, record: Any) -> Excerpt:
    turn, speaker, tool, target = (_typed(record[key], str) for key in ("turn", "speaker", "tool", "target"))
    if not turn or not _is_nameable(TurnRef(conversation, turn)):
        raise ValueError("no ref can name this turn")
    at = datetime.fromisoformat(record["at"]).astimezone(UTC) if record["at"] else None
    pieces = sorted(Piece(_typed(number, int), _typed(text, str)) for number, text in record["pieces"])
    return Excerpt(turn, Speaker(speaker), tool, target, at, tuple(pieces), _typed(record["total"], int))


def _typed(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"expected a {kind.__name__}")
    return value


def describe_unreadable(file: Path) -> Finding:
    message = "the excerpts that memgit kept of a conversation are damaged or from a newer memgit, and are not used"
    fix = "upgrade memgit, or delete the file and do without them"
    return Finding("excerpts-unreadable", "warning", str(file), None, message, fix)
