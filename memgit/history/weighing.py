"""The rules that settle a contradiction. `resolve`, `flush` and `sync` all decide through `weigh`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from memgit.formats.entries import read_stamp
from memgit.formats.refs import LogRef, parse_ref
from memgit.history.sources import Sources
from memgit.model import Entry
from memgit.store.snapshot import Snapshot
from memgit.text.support import sides_with, supporting_lines


class Background(NamedTuple):
    """What history knows of an entry: the sources in its trailers, inferred ones, and when it was written."""

    recorded: Sequence[str] = ()
    infer: Callable[[], Sequence[str]] = tuple
    written: date | None = None
    order: int = 0
    """Larger for an entry that was written later."""


@dataclass(frozen=True)
class Side:
    """One side of a conflict. `supported` is None if the evidence is unclear or cannot be read."""

    entry: Entry
    ref: str | None
    basis: str | None
    supported: bool | None
    lines: tuple[str, ...]
    recorded: tuple[str, ...] = field(repr=False)
    moment: tuple[date, int, int] = field(repr=False)

    @property
    def is_proven(self) -> bool:
        return self.basis == "recorded" and self.supported is True

    @property
    def summary(self) -> str:
        if self.ref is None:
            return "no source"
        unknown = "does not clearly say so" if self.lines else "cannot be checked"
        verdict = {True: "says so", False: "does not say so", None: unknown}[self.supported]
        return f"{self.ref} ({self.basis}) {verdict}"


class Ruling(NamedTuple):
    """`rule` is `logs`, `sourced` or `newer`. Only a ruling that `is_firm` may change memory unasked."""

    winner: Side
    loser: Side
    rule: str
    is_firm: bool

    @property
    def reason(self) -> str:
        return {
            "logs": "the logs support it, and not the other",
            "sourced": "it has a source, and the other has none",
            "newer": "the sources do not settle it, and it is newer",
            "chosen": "it was chosen",
        }[self.rule]


def examine(entry: Entry, rival: Entry, snapshot: Snapshot, sources: Sources, background: Background) -> Side:
    """Walk to the sections behind `entry`, and check whether they say what it does and `rival` does not."""
    recorded = tuple(entry.sources or background.recorded)
    written = read_stamp(entry.text).day or background.written or date.min

    def read(ref_text: str, basis: str) -> Side:
        ref = parse_ref(ref_text)
        passages = sources.find(snapshot, ref) if ref else []
        day = ref.day if isinstance(ref, LogRef) else written
        verdicts = [sides_with(passage.text, entry.text, rival.text) for passage in passages]
        backing = [passage for passage, verdict in zip(passages, verdicts, strict=True) if verdict]
        text = "\n".join(passage.text for passage in backing[-1:] or passages)
        lines = supporting_lines(entry.text, text)
        is_known = bool(passages) or (ref is not None and sources.resolves(snapshot, ref) is False)
        # Within a day, the log's own order tells which was said later.
        line = backing[-1].line + text[: max(text.find(lines[-1][:40]), 0)].count("\n") if backing and lines else 0
        supported = bool(backing) if backing or (is_known and None not in verdicts) else None
        return Side(entry, ref_text, basis, supported, lines, recorded, (day, line, background.order))

    sides = [read(ref, "recorded") for ref in recorded]
    if all(side.supported is False for side in sides):
        sides += [side for ref in background.infer() if (side := read(ref, "inferred")).supported]
    unsourced = Side(entry, None, None, None, (), recorded, (written, 0, background.order))
    return max(sides, key=lambda side: ((False, None, True).index(side.supported), side.moment), default=unsourced)


def weigh(first: Side, second: Side) -> Ruling:
    """Apply the rules in order. On a tie `second` counts as the newer."""
    newer, older = (second, first) if second.moment >= first.moment else (first, second)
    if bool(newer.supported) != bool(older.supported):
        winner, loser = (newer, older) if newer.supported else (older, newer)
        # A source that cannot be read, as outside the store, may be right for all we know.
        is_open = bool(loser.recorded) and loser.supported is None
        rule = "logs" if loser.recorded or not winner.recorded else "sourced"
        return Ruling(winner, loser, rule, winner.is_proven and not is_open)
    if bool(newer.recorded) != bool(older.recorded):
        winner, loser = (newer, older) if newer.recorded else (older, newer)
        return Ruling(winner, loser, "sourced", winner.is_proven and winner is newer)
    return Ruling(newer, older, "newer", newer.is_proven and older.is_proven and newer.moment > older.moment)
