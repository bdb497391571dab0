"""Keeping a hot file an index: old entries overflow to a history file, and long ones leave a short line.

What overflows is chosen first, counting each entry at the size it would have once shortened, so that
nothing is shortened only to be moved.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from memgit.commands.topics import copy_to_topic, pointed_at, topic_path
from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.document import Document
from memgit.formats.entries import is_protected, read_entry
from memgit.formats.placement import add_raws, entry_day, is_newest_first
from memgit.formats.refs import newest_day
from memgit.formats.short_lines import pointer_to, short_line
from memgit.messages import cause_of, counted, fix_for, quoted
from memgit.model import Entry, Kind
from memgit.store.budgets import Budget, cost_of, max_line_chars, measure_budgets, size_of
from memgit.store.layouts import Force, Role, Unit
from memgit.store.records import is_history
from memgit.store.snapshot import saved
from memgit.upkeep.ages import LastChanged
from memgit.upkeep.stamping import has_date_line
from memgit.upkeep.summaries import ask_summary

_HISTORY_SUFFIX = "-history"
_DATE_LINE = "\n*Last consolidated: 0000-00-00*\n"
_MIN_SAVING_CHARS = 20


class _Rung(NamedTuple):
    """How far sections are cut to make room: down to `entries_kept`, and perhaps only by dated entries."""

    dated_only: bool
    entries_kept: int


# Under pressure, dated lists and tables give way first. A rung is used up before the next is tried.
_LADDER = (
    _Rung(dated_only=True, entries_kept=5),
    _Rung(dated_only=False, entries_kept=10),
    _Rung(dated_only=True, entries_kept=3),
    _Rung(dated_only=False, entries_kept=5),
    _Rung(dated_only=False, entries_kept=3),
    _Rung(dated_only=False, entries_kept=1),
)


@dataclass
class _Overflow:
    """The entries of one section that may leave, oldest first. The first `count` of them will."""

    section: str
    entries: list[Entry]
    count: int

    @property
    def leaving(self) -> list[Entry]:
        return self.entries[: self.count]

    @property
    def next_to_leave(self) -> Entry:
        return self.entries[self.count]

    def can_give_more(self, rung: _Rung) -> bool:
        if len(self.entries) - self.count <= rung.entries_kept:
            return False
        return not rung.dated_only or entry_day(self.next_to_leave) is not None


class _HistoryFile(NamedTuple):
    """Where a section overflows to. `new_pointer` is the line to add to the section, unless it has one."""

    path: str | None
    new_pointer: str | None


class Trimmer:
    """Moves text out of one hot file. Nothing is deleted."""

    def __init__(self, plan: Plan, path: str, last_changed: LastChanged) -> None:
        self._plan = plan
        self._path = path
        self._last_changed = last_changed
        budgets = measure_budgets(plan.snapshot, path)
        self._max_line_chars = max_line_chars(plan.snapshot, path)
        # A host that only truncates, such as Claude Code, expects one long list of pointers.
        is_index = any(budget.force is Force.BUDGET for budget in budgets)
        self._max_section_entries = plan.snapshot.settings.flush.max_section_entries if is_index else None
        self.moved: list[str] = []
        """One line for the flush's report about each move."""

    def overflow(self, *, for_budget: bool) -> None:
        """Move the oldest entries out of sections that have too many, or that the budget has no room for."""
        sections = _movable_by_section(self._document)
        is_tight = for_budget and bool(self._exceeded_budgets())
        # Putting entries in order of age may take a `git blame`, so stop here if none has to leave.
        if not is_tight and not any(self._surplus(entries) for entries in sections.values()):
            return
        overflows = [
            _Overflow(section, self._oldest_first(entries), self._surplus(entries))
            for section, entries in sections.items()
        ]
        if is_tight:
            for budget in self._size_budgets():
                self._make_room(budget, overflows)
        for overflow in overflows:
            if overflow.count:
                with self._reporting_refusal():
                    self._move_to_history(overflow.section, overflow.leaving)

    def shorten(self) -> None:
        """Shorten every entry with an over-long line, then the longest ones until the file fits."""
        for entry in self._document.entries:
            if self._has_long_line(entry):
                with self._reporting_refusal():
                    self._move_detail(entry)
        for entry in sorted(self._document.entries, key=lambda entry: -len(entry.raw)):
            exceeded = self._exceeded_budgets()
            if not exceeded:
                return
            # Shortening an entry of one line saves no lines.
            if "\n" in entry.raw or any(budget.unit != Unit.LINES for budget in exceeded):
                with self._reporting_refusal():
                    self._move_detail(entry)

    @property
    def _document(self) -> Document:
        """The file as the steps so far leave it."""
        return self._plan.snapshot.document(self._path)

    @contextmanager
    def _reporting_refusal(self) -> Iterator[None]:
        """A topic file that cannot take an entry must not stop the rest of the upkeep."""
        try:
            yield
        except RefusedError as error:
            self._plan.report("not-moved", cause_of(error), fix=fix_for(error))

    def _size_budgets(self) -> list[Budget]:
        """Return the limits on the whole file that are more than advice."""
        budgets = measure_budgets(self._plan.snapshot, self._path)
        return [budget for budget in budgets if budget.unit != Unit.LINE_LENGTH and budget.force is not Force.ADVICE]

    def _exceeded_budgets(self) -> list[Budget]:
        return [budget for budget in self._size_budgets() if self._excess(budget) > 0]

    def _excess(self, budget: Budget) -> int:
        """Return how far the file is over `budget`, counting the date line if the stamp is about to add it."""
        excess = budget.used - budget.limit
        if self._plan.snapshot.layout.shows_watermark and not has_date_line(self._document):
            excess += size_of(_DATE_LINE, budget.unit)
        return excess

    def _surplus(self, entries: Sequence[Entry]) -> int:
        """Return how many more of these there are than one section may have."""
        if self._max_section_entries is None:
            return 0
        return max(len(entries) - self._max_section_entries, 0)

    def _has_long_line(self, entry: Entry) -> bool:
        return self._max_line_chars is not None and size_of(entry.raw, Unit.LINE_LENGTH) > self._max_line_chars

    def _oldest_first(self, entries: Sequence[Entry]) -> list[Entry]:
        """Order by an entry's own date, else by when it last changed, its source's day, and its place."""
        today = self._plan.today
        direction = -1 if is_newest_first(entries) else 1
        changed_on = {} if all(map(entry_day, entries)) else self._last_changed(self._path)

        def age(entry: Entry) -> tuple[date, date, int]:
            day = entry_day(entry) or min(changed_on.get(entry.id, today), today)
            return day, newest_day(entry.sources) or date.min, direction * entry.line

        return sorted(entries, key=age)

    def _make_room(self, budget: Budget, overflows: Sequence[_Overflow]) -> None:
        """Raise the counts in `overflows` until the file would fit `budget`, or the ladder ends.

        Each further entry is taken from the section whose movable entries take the most room.
        """
        unit = budget.unit
        sizes = self._trimmed_sizes(overflows, unit)
        excess = self._excess(budget)
        for entry in self._document.entries:
            excess += sizes[entry] - cost_of(entry, unit)

        section_sizes = {}
        pointer_sizes = {}
        for overflow in overflows:
            section_sizes[overflow.section] = sum(sizes[entry] for entry in overflow.entries)
            pointer = self._history_file(overflow.section).new_pointer or ""
            pointer_sizes[overflow.section] = size_of(f"\n{pointer}\n", unit)
            if overflow.count:
                excess += pointer_sizes[overflow.section]

        for rung in _LADDER:
            while excess > 0:
                able = [overflow for overflow in overflows if overflow.can_give_more(rung)]
                if not able:
                    break
                largest = max(able, key=lambda overflow: section_sizes[overflow.section])
                if not largest.count:
                    excess += pointer_sizes[largest.section]
                freed = sizes[largest.next_to_leave]
                excess -= freed
                section_sizes[largest.section] -= freed
                largest.count += 1

    def _trimmed_sizes(self, overflows: Sequence[_Overflow], unit: str) -> dict[Entry, int]:
        """Return the room that each entry would take: none if it is leaving, and otherwise that of its short form."""
        entries = self._document.entries
        sections = {entry.section for entry in entries}
        topics = {section: topic_path(self._plan.snapshot, section) for section in sections}
        sizes: dict[Entry, int] = {}
        for overflow in overflows:
            sizes |= dict.fromkeys(overflow.leaving, 0)
        for entry in entries:
            if entry not in sizes:
                raw = self._short_form(entry, topics[entry.section]) or entry.raw
                sizes[entry] = size_of(raw + "\n", unit)
        return sizes

    def _history_file(self, section: str) -> _HistoryFile:
        """Return the history file that a section's prose points to, or else the one named for the section."""
        snapshot = self._plan.snapshot
        entries = self._document.entries
        prose = " ".join(entry.text for entry in entries if entry.section == section and entry.kind is Kind.PARAGRAPH)
        for path in sorted(pointed_at(snapshot, self._path, prose)):
            if is_history(path) and snapshot.role(path) is Role.TOPIC and snapshot.read(path):
                return _HistoryFile(path, new_pointer=None)
        history = topic_path(snapshot, section, _HISTORY_SUFFIX)
        return _HistoryFile(history, f"*Older entries are in `{history}`.*")

    def _move_to_history(self, section: str, oldest: Sequence[Entry]) -> None:
        history, new_pointer = self._history_file(section)
        if history is None or history in self._plan.held:
            return
        document = self._document
        ids = [entry.id for entry in oldest]
        entries = _find_in_section(document, section, ids)
        title = section or "Notes"
        writes = copy_to_topic(self._plan.snapshot, document, entries, history, f"{title} history")
        document = document.without(entries)
        if new_pointer:
            document = add_raws(document, [new_pointer], Kind.PARAGRAPH, section=section)
        what = f"{counted(len(entries), 'entry')} of {quoted(title)} to {history}"
        self._plan.add("move", f"move {what}", writes | saved(document), entries=ids, reason="oldest first")
        self.moved.append(what)

    def _short_form(self, entry: Entry, topic: str | None, summary: str | None = None) -> str | None:
        """Return None for an entry that must stay whole, or that shortening would hardly help."""
        if topic is None or is_protected(entry) or topic in self._plan.held:
            return None
        header = self._document.headers.get(entry.line)
        short = short_line(entry, header, topic, self._max_line_chars, summary)
        if self._has_long_line(entry):
            helps = self._max_line_chars is not None and len(short) <= self._max_line_chars
        else:
            is_short_form = pointer_to(topic) in entry.text
            helps = not is_short_form and len(entry.raw) - len(short) >= _MIN_SAVING_CHARS
        return short if helps else None

    def _move_detail(self, before_moves: Entry) -> None:
        """Copy an entry to its section's topic file, and leave its short form in its place."""
        snapshot = self._plan.snapshot
        document = self._document
        entry = document.find(before_moves)
        topic = topic_path(snapshot, before_moves.section)
        if not entry or not topic:
            return
        opening_words = self._short_form(entry, topic)
        if not opening_words:
            return
        summary = ask_summary(self._plan, entry)
        short = self._short_form(entry, topic, summary) or opening_words
        short_id, _, _ = read_entry(short, entry.kind)
        writes = copy_to_topic(snapshot, document, [entry], topic, entry.section or "Notes")
        what = f"the detail of {quoted(entry.text, 40)} to {topic}"
        self._plan.add(
            "move",
            f"move {what}",
            writes | saved(document.replaced({entry: short})),
            entries=[short_id],
            replaces=[entry.id],
            sources=entry.sources,
            reason="over budget",
            trailers=self._plan.judged if summary else (),
        )
        self.moved.append(what)


def _movable_by_section(document: Document) -> dict[str, list[Entry]]:
    # "Hosts" under Staging and "Hosts" under Production could not be told apart in one history file.
    subheadings = Counter(block.title for block in document.blocks if block.level > 2)
    sections: dict[str, list[Entry]] = defaultdict(list)
    for entry in document.entries:
        if subheadings[entry.section] <= 1 and _may_overflow(entry):
            sections[entry.section].append(entry)
    return sections


def _may_overflow(entry: Entry) -> bool:
    if entry.kind not in (Kind.BULLET, Kind.ROW) or is_protected(entry):
        return False
    # An undated, unsourced numbered list is a procedure or a ranking, where the first is not the oldest.
    is_numbered = entry.kind is Kind.BULLET and entry.raw.lstrip()[:1].isdigit()
    is_procedure = is_numbered and not entry.sources and not entry_day(entry)
    return not is_procedure


def _find_in_section(document: Document, section: str, ids: Sequence[str]) -> list[Entry]:
    """Find entries after earlier moves shifted their lines. An id that is given twice finds two copies, in order."""
    copies: dict[str, list[Entry]] = defaultdict(list)
    for entry in reversed(document.entries):
        if entry.section == section:
            copies[entry.id].append(entry)
    return [copies[entry_id].pop() for entry_id in ids]
