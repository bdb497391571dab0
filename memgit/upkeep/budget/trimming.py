"""Keeping a hot file within its limits by moving whole entries to topic files. Nothing is deleted or cut.

What leaves is chosen first, counting each long entry at the size of its short line, so that nothing is shortened
only to be moved.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from memgit.commands.labels import keeps_only_identifiers, label_of, safe_short_line
from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.short_lines import split_pointer
from memgit.messages import cause_of, fix_for, quoted
from memgit.model import Entry, Kind
from memgit.remedies import Command, Remedy
from memgit.store.budgets import Budget, is_about_user, max_line_chars, measure_budgets, size_of
from memgit.store.layouts import Force, Role, Unit
from memgit.store.snapshot import Snapshot
from memgit.text.cautions import is_binding
from memgit.upkeep.budget.bundles import Bundle, read_bundles
from memgit.upkeep.budget.choosing import Chooser
from memgit.upkeep.budget.destinations import Destination, Destinations
from memgit.upkeep.budget.moving import Mover
from memgit.upkeep.budget.ranking import Ranker, find_whole
from memgit.upkeep.budget.standing import LookUpStanding
from memgit.upkeep.budget.summaries import MAX_SUMMED_CHARS, ask_summary, summed_up
from memgit.upkeep.budget.user_file import ask_what_may_move
from memgit.upkeep.budget.worth import Worth
from memgit.upkeep.judge_memory import JudgeMemory
from memgit.upkeep.settings import read_gc_settings
from memgit.upkeep.stamping import has_date_line

KEPT_WHOLE = "kept-whole"

_SUMMARY = "summary"
# A row of up to this many times the limit on a line says more than a bare list of its tickets, at little cost.
_MAX_SLIGHTLY_LONG = 2
_DATE_LINE = "\n*Last consolidated: 0000-00-00*\n"


class _Survey:
    """One version of a hot file, and what would leave it. Nothing in `closed` may be written.

    From the user's file, only the entries whose ids are `released` can leave.
    """

    def __init__(
        self, plan: Plan, snapshot: Snapshot, path: str, look_up: LookUpStanding, closed: set[str], released: set[str]
    ) -> None:
        self._released = released
        self._snapshot = snapshot
        self._path = path
        self._today = plan.today
        self._closed = closed
        self.budgets = _size_budgets(snapshot, path)
        self.max_line_chars = max_line_chars(snapshot, path)
        self.ranker = Ranker(snapshot, path, look_up, plan.today)
        self.destinations = Destinations(snapshot, path, self.budgets)
        self.bundles = read_bundles(snapshot.document(path), with_pointers=self.destinations.are_many)

    def long_entries(self) -> dict[Bundle, Destination]:
        """Return the entries that a short line could replace, each with the topic that would take it."""
        found = {}
        for bundle in self.bundles:
            if not _is_long(bundle.first, self.max_line_chars) or len(bundle.entries) > 1:
                continue
            topic = self.destinations.of(bundle, is_history=False, for_room=False)
            is_short_line = find_whole(self._snapshot, bundle.first) is not None
            is_movable = self.ranker.worth(bundle) is not Worth.PROTECTED
            if topic and topic.path not in self._closed and is_movable and not is_short_line:
                found[bundle] = topic
        return found

    def labels(self) -> dict[Entry, str]:
        """Return the short lines that need no judge.

        A warning or a priority is there to be read, and the bare name of finished work would read as current.
        """
        lines = {}
        for bundle, topic in self.long_entries().items():
            worth = self.ranker.worth(bundle)
            is_replaceable = not worth.is_vital and (worth is not Worth.FINISHED or bundle.first.kind is Kind.ROW)
            if is_replaceable and (line := safe_short_line(bundle.first, topic.path, self.max_line_chars)):
                lines[bundle.first] = line
        # A label that two entries of a section have names neither.
        copies = Counter((entry.headings, label_of(entry)) for entry in self._snapshot.document(self._path).entries)
        labelled = [entry for entry in lines if entry.kind is not Kind.ROW]
        shared = [entry for entry in labelled if copies[entry.headings, label_of(entry)] > 1]
        return {entry: line for entry, line in lines.items() if entry not in shared}

    def choose(self, short_lines: Mapping[Entry, str], *, for_budget: bool) -> dict[Bundle, Destination]:
        return self._chooser(short_lines, for_budget=for_budget).leaving

    def rows_with_room(self, short_lines: Mapping[Entry, str], labels: Mapping[Entry, str]) -> list[Entry]:
        """Return the slightly long rows that would shrink to bare identifiers, and that the file has room for."""
        max_chars = _MAX_SLIGHTLY_LONG * (self.max_line_chars or 0)
        rows = [bundle for bundle in self.bundles if bundle.first.kind is Kind.ROW and bundle.first in labels]
        bare = [row for row in rows if len(row.first.raw) <= max_chars and keeps_only_identifiers(row.first)]
        if not bare:
            return []
        chooser = self._chooser(short_lines, for_budget=True)
        return [row.first for row in chooser.find_room_for(bare, self.budgets)]

    def _chooser(self, short_lines: Mapping[Entry, str], *, for_budget: bool) -> Chooser:
        bundles = self.bundles
        if is_about_user(self._path):
            bundles = [bundle for bundle in bundles if self._released.issuperset(entry.id for entry in bundle.entries)]
        chooser = Chooser(bundles, self.ranker, self.destinations, short_lines, self._closed)
        # A host that only truncates, such as Claude Code, expects one long list of pointers.
        if any(budget.force is Force.BUDGET for budget in measure_budgets(self._snapshot, self._path)):
            chooser.overflow(self._snapshot.settings.flush.max_section_entries)
        if for_budget:
            too_long = [bundle for bundle in self.long_entries() if bundle.first not in short_lines]
            chooser.make_room(self.budgets, too_long, self._today)
        return chooser


class Trimmer:
    """Moves text out of one hot file. `moved` gets a line about each move."""

    def __init__(self, plan: Plan, path: str, look_up: LookUpStanding) -> None:
        self._plan = plan
        self._path = path
        self._look_up = look_up
        self._closed = set(plan.held)
        self._settled: set[str] = set()
        """The ids of the long entries about which no question is open."""
        self._released: set[str] = set()
        self.moved: list[str] = []

    def overflow(self) -> None:
        """Move only what sections have too many of."""
        self._move(Mover(self._plan, self._path), self._survey().choose({}, for_budget=False))

    def fit(self) -> None:
        """Overflow, replace long entries by safe short lines, and then make the file fit its budget."""
        if self._plan.snapshot.layout.first(Role.TOPIC) is None:
            return
        survey = self._survey()
        if is_about_user(self._path) and self.is_over_budget():
            movable = [bundle for bundle in survey.bundles if survey.ranker.worth(bundle) is not Worth.PROTECTED]
            self._released.update(ask_what_may_move(self._plan, movable))
        summaries = self._ask_for_summaries(survey)
        labels = {entry: line for entry, line in survey.labels().items() if entry not in summaries}
        short_lines = labels | summaries
        leaving = survey.choose(short_lines, for_budget=True)
        for row in survey.rows_with_room(short_lines, labels):
            del short_lines[row]
        mover = Mover(self._plan, self._path)
        self._move(mover, leaving)
        for bundle, topic in survey.long_entries().items():
            if bundle.first in short_lines and bundle not in leaving:
                with self._reporting_refusal(topic):
                    line = short_lines[bundle.first]
                    self.moved.append(mover.replace(bundle, line, topic, is_judged=bundle.first in summaries))

        # The choice goes by a forecast, a topic may have refused its part, and lists join when what parted them goes.
        while (self.moved or self.is_over_budget()) and (leaving := self._survey().choose({}, for_budget=True)):
            self._move(Mover(self._plan, self._path), leaving)
        self._spare_the_judge()
        self._report_what_stays()

    def _survey(self, snapshot: Snapshot | None = None) -> _Survey:
        return _Survey(
            self._plan, snapshot or self._plan.snapshot, self._path, self._look_up, self._closed, self._released
        )

    def is_over_budget(self) -> bool:
        return any(budget.excess for budget in _size_budgets(self._plan.snapshot, self._path))

    def _move(self, mover: Mover, leaving: Mapping[Bundle, Destination]) -> None:
        by_destination = defaultdict(list)
        for bundle, destination in leaving.items():
            by_destination[destination].append(bundle)
        for destination, bundles in by_destination.items():
            with self._reporting_refusal(destination):
                self.moved.append(mover.move(bundles, destination, "least worth first"))

    @contextmanager
    def _reporting_refusal(self, destination: Destination) -> Iterator[None]:
        """A topic file that cannot take an entry must not stop the rest of the upkeep."""
        try:
            yield
        except RefusedError as error:
            self._closed.add(destination.path)
            self._plan.report("not-moved", cause_of(error), fix=fix_for(error))

    def _ask_for_summaries(self, survey: _Survey) -> dict[Entry, str]:
        """Return the short lines that the judge wrote, and note the entries that need not be put to it again."""
        plan = self._plan
        long_entries = survey.long_entries() if plan.judge else {}
        if not long_entries or survey.max_line_chars is None:
            return {}
        memory = JudgeMemory(plan, _SUMMARY)
        rest_days = read_gc_settings(plan.snapshot).ask_again_days
        worth_asking = self._long_entries_at_start()
        lines = {}
        for bundle, topic in long_entries.items():
            entry = bundle.first
            if memory.was_kept(entry, within_days=rest_days) or len(entry.text) > MAX_SUMMED_CHARS:
                continue
            if entry.raw not in worth_asking:
                self._settled.add(entry.id)
            elif answer := ask_summary(plan, entry):
                self._settled.add(entry.id)
                if line := summed_up(plan, entry, answer, topic.path, survey.max_line_chars):
                    lines[entry] = line
        return lines

    def _spare_the_judge(self) -> None:
        """Remember the long entries that are still here, and that it left whole or has just written."""
        staying = [entry for entry in self._plan.snapshot.document(self._path).entries if entry.id in self._settled]
        if staying:
            memory = JudgeMemory(self._plan, _SUMMARY)
            for entry in staying:
                memory.record_keep(entry)
            memory.save()

    def _long_entries_at_start(self) -> set[str]:
        """Return the lines of those that would stay. They depend on no answer, so one round asks about them all."""
        start = self._survey(self._plan.start)
        leaving = start.choose(start.labels(), for_budget=True)
        return {bundle.first.raw for bundle in start.long_entries() if bundle not in leaving}

    def _report_what_stays(self) -> None:
        snapshot = self._plan.snapshot
        limit = max_line_chars(snapshot, self._path)
        for entry in snapshot.document(self._path).entries:
            edit = Command("memgit", "edit", entry.id, "TEXT")
            whole = find_whole(snapshot, entry) if entry.kind is not Kind.ROW else None
            if whole and _lacks_warning(entry, whole):
                message = f"{quoted(entry.text, 40)} was cut short, and lacks the warning or rule in {whole.where}"
                fix = Remedy("put it back with ", edit)
                self._plan.report("cut-short", message, path=entry.path, line=entry.line, fix=fix)
            elif _is_long(entry, limit):
                message = f"{quoted(entry.text, 40)} is over {limit} characters a line, and stays whole"
                fix = Remedy("no shorter line could stand for it; write one with ", edit)
                self._plan.report(KEPT_WHOLE, message, level="note", path=entry.path, line=entry.line, fix=fix)


def _size_budgets(snapshot: Snapshot, path: str) -> list[Budget]:
    """Return the limits on the whole file that are more than advice, with the date line that a stamp will add."""
    lacks_date_line = snapshot.layout.shows_watermark and not has_date_line(snapshot.document(path))
    budgets = []
    for budget in measure_budgets(snapshot, path):
        if budget.unit != Unit.LINE_LENGTH and budget.force is not Force.ADVICE:
            coming = budget.size_of(_DATE_LINE) if lacks_date_line else 0
            budgets.append(replace(budget, used=budget.used + coming))
    return budgets


def _is_long(entry: Entry, max_chars: int | None) -> bool:
    return max_chars is not None and size_of(entry.raw, Unit.LINE_LENGTH) > max_chars


def _lacks_warning(line: Entry, whole: Entry) -> bool:
    """Earlier versions left an entry's opening words behind, whatever came after them."""
    words, _ = split_pointer(line)
    return is_binding(whole.text) and not is_binding(words)
