"""The rules that settle a contradiction. `resolve`, `flush` and `sync` all decide through `weigh`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from memgit.formats.entries import read_stamp
from memgit.history.backing import lines_for, takes_side
from memgit.history.evidence.kind import Passage
from memgit.history.index import Index
from memgit.history.sources import INFERRED, RECORDED, Evidence
from memgit.model import Entry

_LINE_PREFIX_CHARS = 40
_SUPPORT_RANKS = {False: 0, None: 1, True: 2}
_REASONS = {
    "logs": "the logs support it, and not the other",
    "sourced": "it has a source, and the other has none",
    "newer": "the sources do not settle it, and it is newer",
    "chosen": "it was chosen",
}


class Background(NamedTuple):
    """What history knows of an entry: the sources in its trailers, inferred ones, and when it was written."""

    recorded: Sequence[str] = ()
    infer: Callable[[], Sequence[str]] = tuple
    written: date | None = None
    order: int = 0
    """Larger for an entry that was written later."""


class SaidAt(NamedTuple):
    """When something was said. Within a day the log's own order decides, and then that of the commits."""

    day: date
    log_line: int
    commit_order: int


@dataclass(frozen=True)
class Side:
    """One side of a conflict. `supported` is None if the evidence is unclear or cannot be read."""

    entry: Entry
    ref: str | None
    basis: str | None
    supported: bool | None
    lines: tuple[str, ...]
    recorded: tuple[str, ...] = field(repr=False)
    said_at: SaidAt = field(repr=False)
    name: str = field(default="", compare=False)
    """What a command takes to mean this very entry: its id, or its place if another has that id."""

    @property
    def is_proven(self) -> bool:
        return self.basis == RECORDED and self.supported is True

    @property
    def summary(self) -> str:
        if self.ref is None:
            return "no source"
        if self.supported is None:
            verdict = "does not clearly say so" if self.lines else "cannot be checked"
        else:
            verdict = "says so" if self.supported else "does not say so"
        return f"{self.ref} ({self.basis}) {verdict}"


class Ruling(NamedTuple):
    """`rule` is `logs`, `sourced`, `newer` or `chosen`. Only a ruling that `is_firm` may change memory unasked."""

    winner: Side
    loser: Side
    rule: str
    is_firm: bool

    @property
    def reason(self) -> str:
        return _REASONS[self.rule]


def examine(
    entry: Entry, rival: Entry, background: Background, look_up: Callable[[str], Evidence], index: Index
) -> Side:
    """Read the evidence behind `entry`, and check whether it says what `entry` does and `rival` does not.

    Of several sources, the side shows the one that supports it best, and of those the latest.
    """
    recorded = tuple(entry.sources or background.recorded)
    written = read_stamp(entry.text).day or background.written or date.min

    def read(ref: str, basis: str) -> Side:
        evidence = look_up(ref)
        supported, lines, log_line = _find_support(evidence, entry, rival, index)
        said_at = SaidAt(evidence.day or written, log_line, background.order)
        return Side(entry, ref, basis, supported, lines, recorded, said_at)

    sides = [read(ref, RECORDED) for ref in recorded]
    if all(side.supported is False for side in sides):
        inferred = [read(ref, INFERRED) for ref in background.infer()]
        sides += [side for side in inferred if side.supported]
    if not sides:
        return Side(entry, None, None, None, (), recorded, SaidAt(written, 0, background.order))
    return max(sides, key=lambda side: (_SUPPORT_RANKS[side.supported], side.said_at))


def _find_support(
    evidence: Evidence, entry: Entry, rival: Entry, index: Index
) -> tuple[bool | None, tuple[str, ...], int]:
    """Return whether the evidence sides with `entry`, the lines to show, and where it says so (0 if it does not)."""
    backing = None
    is_unclear = not evidence.passages and not evidence.is_missing
    verdicts = takes_side(evidence.passages, entry.text, rival.text, index)
    for passage, verdict in zip(evidence.passages, verdicts, strict=True):
        if verdict:
            backing = passage
        elif verdict is None:
            is_unclear = True

    if backing:
        lines = lines_for(entry.text, backing.text, index)
        return True, lines, _line_number(backing, lines[-1]) if lines else 0
    whole_text = "\n".join(passage.text for passage in evidence.passages)
    supported = None if is_unclear else False
    return supported, lines_for(entry.text, whole_text, index), 0


def _line_number(passage: Passage, line: str) -> int:
    """Return where `line` is in the passage's file, or where the passage starts if it cannot be found."""
    offset = max(passage.text.find(line[:_LINE_PREFIX_CHARS]), 0)
    return passage.line + passage.text.count("\n", 0, offset)


def weigh(first: Side, second: Side) -> Ruling:
    """Prefer the side that the logs support, then the one with a source, then the newer. On a tie that is `second`."""
    newer, older = (second, first) if second.said_at >= first.said_at else (first, second)

    if bool(newer.supported) != bool(older.supported):
        winner, loser = (newer, older) if newer.supported else (older, newer)
        rule = "sourced" if winner.recorded and not loser.recorded else "logs"
        # A source that cannot be read, as outside the store, may be right for all we know.
        loser_may_be_right = bool(loser.recorded) and loser.supported is None
        return Ruling(winner, loser, rule, is_firm=winner.is_proven and not loser_may_be_right)

    if bool(newer.recorded) != bool(older.recorded):
        winner, loser = (newer, older) if newer.recorded else (older, newer)
        return Ruling(winner, loser, "sourced", is_firm=winner.is_proven and winner is newer)

    is_firm = newer.is_proven and older.is_proven and newer.said_at > older.said_at
    return Ruling(newer, older, "newer", is_firm)
