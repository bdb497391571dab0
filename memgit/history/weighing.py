"""The rules that settle a contradiction. `resolve`, `flush` and `sync` all decide through `weigh`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from memgit.history.backing import lines_for, takes_side
from memgit.history.evidence.kind import Passage
from memgit.history.index import Index
from memgit.history.sources import INFERRED, RECORDED, Evidence
from memgit.model import Entry
from memgit.store.records import own_day
from memgit.text.support.hedges import CHANGE

_LINE_PREFIX_CHARS = 40
_SUPPORT_RANKS = {False: 0, None: 1, True: 2}
_REASONS = {
    "logs": "the logs support it, and not the other",
    "sourced": "it has a source, and the other has none",
    "newer": "the sources do not settle it, and it is newer",
    "later": "a later log says so",
    "user": "it is the user's last word",
    "undecided": "nothing shows which is right",
    "chosen": "it was chosen",
}


_VERDICTS = {True: "says so", False: "does not say so", None: "does not clearly say so"}

LogPosition = tuple[date, int]
"""A day, and a line of its log."""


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
class Later:
    """The last log line that bears on a side, if that is later than the evidence of both sides."""

    ref: str
    date: date
    line: str
    supported: bool | None
    said_at: LogPosition = field(repr=False)
    is_change: bool = field(repr=False)
    """It tells of a change or denies something, so unless it supports the side, it may take it back."""
    is_clear: bool = field(repr=False)
    """It supports the side in a clause that says nothing else, and no later line gives another value."""
    is_decisive: bool = field(repr=False)
    """It is clear, names the subject, and states the side's value as news."""

    @property
    def summary(self) -> str:
        return f"{self.ref} (later) {_VERDICTS[self.supported]}"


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
    later: Later | None = None
    written: date = field(default=date.min, repr=False)
    is_dated: bool = field(default=False, repr=False)
    """The day in `said_at` is its own or that of its evidence, and not just when it was `written`."""
    section_line: int = field(default=0, repr=False)
    """Where the section that supports it starts, since one ref may name several."""

    def rests_on(self, ref: str) -> bool:
        return ref in self.recorded or (ref == self.ref and self.supported is True)

    @property
    def is_proven(self) -> bool:
        return self.basis == RECORDED and self.supported is True

    @property
    def has_source(self) -> bool:
        """An inferred origin counts only if it takes this side."""
        return bool(self.recorded or self.supported)

    @property
    def is_confirmed_later(self) -> bool:
        return self.later is not None and self.later.supported is True

    @property
    def has_unclear_source(self) -> bool:
        """A source that cannot be read, as outside the store, may be right for all we know."""
        return bool(self.recorded) and self.supported is None

    @property
    def summary(self) -> str:
        if self.ref is None:
            return "no source"
        is_unreadable = self.basis == RECORDED and self.supported is None and not self.lines
        verdict = "cannot be checked" if is_unreadable else _VERDICTS[self.supported]
        return f"{self.ref} ({self.basis}) {verdict}"

    @property
    def full_summary(self) -> str:
        return f"{self.summary}; {self.later.summary}" if self.later else self.summary


class Ruling(NamedTuple):
    """`rule` is a key of `_REASONS`. Only a ruling that `is_firm` may change memory unasked."""

    winner: Side
    loser: Side
    rule: str
    is_firm: bool

    @property
    def reason(self) -> str:
        if self.later_ref:
            return f"{_REASONS[self.rule]}: {self.later_ref}"
        return _REASONS[self.rule]

    @property
    def later_ref(self) -> str | None:
        """The section that decided, if the winner does not cite it."""
        return self.winner.later.ref if self.rule == "later" and self.winner.later else None

    @property
    def is_decided(self) -> bool:
        """If not, `winner` is only the side that would be tried first."""
        return self.rule != "undecided"


class Weighed(NamedTuple):
    """A ruling, and its two sides in their first order, with all the evidence that the user or a judge may see."""

    ruling: Ruling
    shown: tuple[Side, Side]
    for_judges: tuple[Side, Side]


def examine(
    entry: Entry, rival: Entry, background: Background, look_up: Callable[[str], Evidence], index: Index
) -> Side:
    """Read the evidence behind `entry`, and check whether it says what `entry` does and `rival` does not.

    Of several sources, the side shows the one that supports it best, and of those the latest.
    """
    recorded = tuple(entry.sources or background.recorded)
    written = background.written or date.min
    stated = own_day(entry, background.written)

    def read(ref: str, basis: str) -> Side:
        evidence = look_up(ref)
        supported, lines, backing = _find_support(evidence, entry, rival, index)
        day = evidence.day or stated
        log_line = line_number(backing, lines[-1]) if backing and lines else 0
        said_at = SaidAt(day or written, log_line, background.order)
        side = Side(entry, ref, basis, supported, lines, recorded, said_at, written=written, is_dated=bool(day))
        return replace(side, section_line=backing.line) if backing else side

    sides = [read(ref, RECORDED) for ref in recorded]
    inferred = []
    if all(side.supported is False for side in sides):
        inferred = [read(ref, INFERRED) for ref in background.infer()]
        sides += [side for side in inferred if side.supported]
    if sides:
        return max(sides, key=lambda side: (_SUPPORT_RANKS[side.supported], side.said_at))

    said_at = SaidAt(stated or written, 0, background.order)
    if inferred:
        # It is shown, as `blame` shows it, and decides nothing.
        return replace(inferred[0], supported=None, said_at=said_at, is_dated=bool(stated))
    return Side(entry, None, None, None, (), recorded, said_at, written=written, is_dated=bool(stated))


def _find_support(
    evidence: Evidence, entry: Entry, rival: Entry, index: Index
) -> tuple[bool | None, tuple[str, ...], Passage | None]:
    """Return whether the evidence sides with `entry`, the lines to show, and the section that says so."""
    backing = None
    is_unclear = not evidence.passages and not evidence.is_missing
    verdicts = takes_side(evidence.passages, entry.text, rival.text, index)
    for passage, verdict in zip(evidence.passages, verdicts, strict=True):
        if verdict:
            backing = passage
        elif verdict is None:
            is_unclear = True

    if backing:
        return True, lines_for(entry.text, backing.text, index), backing
    whole_text = "\n".join(passage.text for passage in evidence.passages)
    supported = None if is_unclear else False
    return supported, lines_for(entry.text, whole_text, index), None


def line_number(passage: Passage, line: str) -> int:
    """Return where `line` is in the passage's file, or where the passage starts if it cannot be found."""
    offset = max(passage.text.find(line[:_LINE_PREFIX_CHARS]), 0)
    return passage.line + passage.text.count("\n", 0, offset)


def weigh(first: Side, second: Side) -> Ruling:
    """Prefer the side that a later log confirms, then by what each side cites. On a tie the winner is `second`."""
    ruling = _weigh_sources(first, second)
    confirmed = [side for side in (first, second) if side.is_confirmed_later]
    if len(confirmed) == 2 and _later_position(first) == _later_position(second):
        return _undecided(ruling)
    if not confirmed:
        return _undecided(ruling) if _is_put_in_doubt(ruling) else ruling

    winner = max(confirmed, key=_later_position)
    if winner is ruling.winner and ruling.is_firm and not _is_put_in_doubt(ruling):
        return ruling
    loser = second if winner is first else first
    if winner.later and winner.later.is_clear:
        return Ruling(winner, loser, "later", _is_overtaken(loser, winner))
    if winner is ruling.winner and not _is_put_in_doubt(ruling):
        return ruling
    return Ruling(winner, loser, "undecided", is_firm=False)


def _weigh_sources(first: Side, second: Side) -> Ruling:
    """Prefer the side that the logs support, then the one with a source, then the newer."""
    newer, older = (second, first) if second.said_at >= first.said_at else (first, second)
    is_ordered = _are_ordered(first, second)

    if bool(newer.supported) != bool(older.supported):
        winner, loser = (newer, older) if newer.supported else (older, newer)
        rule = "sourced" if winner.recorded and not loser.recorded else "logs"
        return Ruling(winner, loser, rule, is_firm=winner.is_proven and not loser.has_unclear_source)

    # The logs bear out both, so the older one was true once, even if it alone names its source.
    has_changed = newer.supported and newer.said_at.day > older.said_at.day and not newer.recorded
    if bool(newer.recorded) != bool(older.recorded) and not has_changed:
        winner, loser = (newer, older) if newer.recorded else (older, newer)
        return Ruling(winner, loser, "sourced", is_firm=winner.is_proven and winner is newer and is_ordered)

    if not is_ordered:
        return Ruling(second, first, "undecided", is_firm=False)
    return Ruling(newer, older, "newer", is_firm=newer.is_proven and older.is_proven)


def _are_ordered(first: Side, second: Side) -> bool:
    """Two lines of one commit are not newer and older, unless each has a day of its own or of its evidence."""
    if first.said_at == second.said_at:
        return False
    is_one_commit = (first.written, first.said_at.commit_order) == (second.written, second.said_at.commit_order)
    return not is_one_commit or (first.is_dated and second.is_dated and not _are_listed_together(first, second))


def _are_listed_together(first: Side, second: Side) -> bool:
    """Whether one section gives both values and tells of no change, as when a service has two ports."""
    is_one_section = first.section_line > 0 and (first.ref, first.section_line) == (second.ref, second.section_line)
    return is_one_section and not any(map(CHANGE.search, (*first.lines, *second.lines)))


def _undecided(ruling: Ruling) -> Ruling:
    return ruling._replace(rule="undecided", is_firm=False)


def _later_position(side: Side) -> LogPosition:
    return side.later.said_at if side.later else (date.min, 0)


def _is_put_in_doubt(ruling: Ruling) -> bool:
    """Whether the last that the logs say may be that the winner was taken back, or that the loser is back."""
    winner, loser = ruling.winner, ruling.loser
    if winner.later and winner.later.is_change and not winner.later.supported:
        return True
    may_be_back = loser.later is not None and loser.later.is_change and loser.later.supported is None
    return may_be_back and _later_position(loser) > _later_position(winner)


def _is_overtaken(loser: Side, winner: Side) -> bool:
    """Whether the later line behind `winner` is enough to remove `loser` unasked."""
    assert winner.later
    if not winner.later.is_decisive or loser.has_unclear_source:
        return False
    if loser.later and loser.later.supported is not False and loser.later.said_at > winner.later.said_at:
        return False
    # Whoever wrote an entry without a source after that log may have known better.
    return loser.is_proven or winner.later.date > max(loser.written, loser.said_at.day)
