"""Keeping a hot file an index: old entries overflow to a history file, and long ones leave a short line.

What overflows is chosen first, counting each entry at the size it would have once shortened, so that
nothing is shortened only to be moved.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date

from memgit.commands.topics import copy_to_topic, is_history, pointed_at, topic_path
from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.entries import is_protected, read_entry
from memgit.formats.placement import add_raws, entry_day, is_newest_first
from memgit.formats.refs import newest_day
from memgit.messages import cause_of, counted, fix_for, quoted
from memgit.model import Entry, Kind
from memgit.store.budgets import Budget, cost_of, measure_budgets, size_of
from memgit.store.layouts import Force, Role, Unit
from memgit.store.snapshot import saved
from memgit.upkeep.summaries import ask_summary, short_line

LastChanged = Callable[[str], Mapping[str, date]]
"""Given a file, the day on which each of its committed entries last changed, by id."""

_HISTORY = "-history"
_DATE_LINE = "\n*Last consolidated: 0000-00-00*\n"
_MIN_SAVING_CHARS = 20
# Under pressure, dated ledgers give way first. Each rung is (ledgers only, entries a section keeps).
_LADDER = ((True, 5), (False, 10), (True, 3), (False, 5), (False, 3), (False, 1))


def _may_leave(entry: Entry) -> bool:
    """An undated, unsourced numbered list is a procedure or a ranking, where the first is not the oldest."""
    is_numbered = entry.kind is Kind.BULLET and entry.raw.lstrip()[:1].isdigit()
    is_step = is_numbered and not entry.sources and not entry_day(entry)
    return not is_step and not is_protected(entry)


class Trimmer:
    def __init__(self, plan: Plan, path: str, last_changed: LastChanged) -> None:
        self._plan = plan
        self._path = path
        self._last_changed = last_changed
        budgets = measure_budgets(plan.snapshot, path)
        self._max_line = next((b.limit for b in budgets if b.unit == Unit.LINE_LENGTH), None)
        # A host that only truncates, such as Claude Code, expects one long list of pointers.
        is_index = any(budget.force is Force.BUDGET for budget in budgets)
        self._max_entries = plan.snapshot.settings.flush.max_section_entries if is_index else None
        self.moved: list[str] = []
        """One line for the flush's report about each move."""

    def overflow(self, *, for_budget: bool) -> None:
        """Move the oldest entries out of sections that have too many, or that the budget has no room for."""
        document = self._plan.snapshot.document(self._path)
        # "Hosts" under Staging and "Hosts" under Production could not be told apart in one history file.
        titles = Counter(block.title for block in document.blocks if block.level > 2)
        ambiguous = {title for title, count in titles.items() if count > 1}
        sections: dict[str, list[Entry]] = defaultdict(list)
        for entry in document.entries:
            if entry.kind in (Kind.BULLET, Kind.ROW) and entry.section not in ambiguous and _may_leave(entry):
                sections[entry.section].append(entry)
        budgets = self._size_budgets() if for_budget else []
        is_tight = any(self._excess(budget) > 0 for budget in budgets)
        most = self._max_entries
        if not is_tight and (most is None or all(len(entries) <= most for entries in sections.values())):
            return
        aged = {section: self._oldest_first(entries) for section, entries in sections.items()}
        leaving = {s: 0 if most is None else max(len(entries) - most, 0) for s, entries in aged.items()}
        for budget in budgets if is_tight else ():
            self._make_room(budget, aged, leaving)
        for section, count in leaving.items():
            if count:
                with self._reporting():
                    self._move_to_history(section, aged[section][:count])

    def shorten(self) -> None:
        """Shorten every entry with an over-long line, then the longest ones until the file fits."""
        entries = self._plan.snapshot.document(self._path).entries
        for entry in filter(self._has_long_line, entries):
            with self._reporting():
                self._move_detail(entry)
        for entry in sorted(self._plan.snapshot.document(self._path).entries, key=lambda e: -len(e.raw)):
            over = [budget for budget in self._size_budgets() if self._excess(budget) > 0]
            if not over:
                return
            if any(budget.unit != Unit.LINES or "\n" in entry.raw for budget in over):
                with self._reporting():
                    self._move_detail(entry)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """A topic file that cannot take an entry must not stop the rest of the upkeep."""
        try:
            yield
        except RefusedError as error:
            self._plan.report("not-moved", cause_of(error), fix=fix_for(error))

    def _size_budgets(self) -> list[Budget]:
        budgets = measure_budgets(self._plan.snapshot, self._path)
        return [b for b in budgets if b.unit != Unit.LINE_LENGTH and b.force is not Force.ADVICE]

    def _excess(self, budget: Budget) -> int:
        """Count the date line too, if the stamp is about to add it."""
        snapshot = self._plan.snapshot
        has_line = any(block.kind is Kind.STAMP for block in snapshot.document(self._path).blocks)
        reserved = size_of(_DATE_LINE, budget.unit) if snapshot.layout.shows_watermark and not has_line else 0
        return budget.used + reserved - budget.limit

    def _has_long_line(self, entry: Entry) -> bool:
        return self._max_line is not None and size_of(entry.raw, Unit.LINE_LENGTH) > self._max_line

    def _short_form(self, entry: Entry, topic: str | None, summary: str | None = None) -> str | None:
        """Return None for an entry that must stay whole, or that shortening would hardly help."""
        if topic is None or is_protected(entry) or topic in self._plan.held:
            return None
        header = self._plan.snapshot.document(self._path).headers.get(entry.line)
        short = short_line(entry, header, topic, self._max_line, summary)
        saving = len(entry.raw) - len(short)
        if self._has_long_line(entry):
            return short if self._max_line and len(short) <= self._max_line else None
        return short if saving >= _MIN_SAVING_CHARS and f"(see `{topic}`)" not in entry.text else None

    def _make_room(self, budget: Budget, aged: Mapping[str, Sequence[Entry]], leaving: dict[str, int]) -> None:
        snapshot, unit = self._plan.snapshot, budget.unit
        entries = snapshot.document(self._path).entries
        topics = {section: topic_path(snapshot, section) for section in {entry.section for entry in entries}}
        gone = {entry for section, count in leaving.items() for entry in aged[section][:count]}
        costs = dict.fromkeys(gone, 0)
        for entry in (entry for entry in entries if entry not in gone):
            costs[entry] = size_of((self._short_form(entry, topics[entry.section]) or entry.raw) + "\n", unit)
        pointers = {section: size_of(f"\n{self._pointer(section)[1] or ''}\n", unit) for section in aged}
        excess = self._excess(budget) + sum(costs[entry] - cost_of(entry, unit) for entry in entries)
        excess += sum(pointers[section] for section, count in leaving.items() if count)
        weights = {section: sum(costs[entry] for entry in aged[section]) for section in aged}
        for ledgers_only, floor in _LADDER:
            while excess > 0:
                able = [s for s in aged if len(aged[s]) - leaving[s] > floor]
                able = [s for s in able if not ledgers_only or entry_day(aged[s][leaving[s]])]
                if not able:
                    break
                section = max(able, key=weights.__getitem__)
                freed = costs[aged[section][leaving[section]]]
                excess += (0 if leaving[section] else pointers[section]) - freed
                weights[section] -= freed
                leaving[section] += 1

    def _oldest_first(self, entries: Sequence[Entry]) -> list[Entry]:
        """Order by an entry's own date, else by when it last changed, its source's day, and its place."""
        today = self._plan.today
        direction = -1 if is_newest_first(entries) else 1
        changed = {} if all(map(entry_day, entries)) else self._last_changed(self._path)

        def age(entry: Entry) -> tuple[date, date, int]:
            day = entry_day(entry) or min(changed.get(entry.id, today), today)
            return day, newest_day(entry.sources) or date.min, direction * entry.line

        return sorted(entries, key=age)

    def _pointer(self, section: str) -> tuple[str | None, str | None]:
        """Return a section's history file, and the line that points to it if the section has none yet."""
        snapshot = self._plan.snapshot
        entries = snapshot.document(self._path).entries
        prose = " ".join(e.text for e in entries if e.section == section and e.kind is Kind.PARAGRAPH)
        for path in sorted(pointed_at(snapshot, self._path, prose)):
            if is_history(path) and snapshot.role(path) is Role.TOPIC and snapshot.read(path):
                return path, None
        history = topic_path(snapshot, section, _HISTORY)
        return history, f"*Older entries are in `{history}`.*"

    def _move_to_history(self, section: str, oldest: Sequence[Entry]) -> None:
        snapshot = self._plan.snapshot
        history, pointer = self._pointer(section)
        if history is None or history in self._plan.held:
            return
        document = snapshot.document(self._path)
        # Earlier moves shifted the lines, and a section may hold the same text twice.
        wanted = [entry.id for entry in oldest]
        standing: dict[str, list[Entry]] = defaultdict(list)
        for entry in reversed(document.entries):
            if entry.section == section:
                standing[entry.id].append(entry)
        entries = [standing[entry_id].pop() for entry_id in wanted]
        title = section or "Notes"
        writes = copy_to_topic(snapshot, document, entries, history, f"{title} history")
        document = document.without(entries)
        if pointer:
            document = add_raws(document, [pointer], Kind.PARAGRAPH, section=section)
        what = f"{counted(len(entries), 'entry')} of {quoted(title)} to {history}"
        self._plan.add("move", f"move {what}", writes | saved(document), entries=wanted, reason="oldest first")
        self.moved.append(what)

    def _move_detail(self, stale: Entry) -> None:
        snapshot = self._plan.snapshot
        document = snapshot.document(self._path)
        entry = document.find(stale)
        topic = topic_path(snapshot, stale.section)
        short = self._short_form(entry, topic) if entry else None
        if entry and topic and short:
            summary = ask_summary(self._plan, entry)
            short = self._short_form(entry, topic, summary) or short
            writes = copy_to_topic(snapshot, document, [entry], topic, entry.section or "Notes")
            what = f"the detail of {quoted(entry.text, 40)} to {topic}"
            self._plan.add(
                "move",
                f"move {what}",
                writes | saved(document.replaced({entry: short})),
                entries=[read_entry(short, entry.kind)[0]],
                replaces=[entry.id],
                sources=entry.sources,
                reason="over budget",
                trailers=self._plan.judged if summary else (),
            )
            self.moved.append(what)
