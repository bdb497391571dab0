"""Turning facts from the logs into entries: each with its source, and in place of an entry on the same subject."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from memgit.commands.add import added_entry, kind_for, stamp_text, target_file
from memgit.commands.resolve.conflicts import Examiner, add_settlement, can_remove, with_former_value
from memgit.commands.topics import is_history, register_topics
from memgit.engine.plan import Plan
from memgit.errors import RefusedError, UsageError
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.formats.entries import (
    Stamp,
    entry_id,
    format_entry,
    format_row,
    marker_of,
    read_entry,
    read_stamp,
    split_cells,
)
from memgit.formats.placement import add_entry, find_heading, format_header, table_header
from memgit.formats.refs import newest_day
from memgit.history.weighing import weigh
from memgit.messages import cause_of, quoted
from memgit.model import Entry, Kind
from memgit.secrets import find_secrets
from memgit.store.budgets import measure_budgets
from memgit.store.identity import find_same_words, loose_words
from memgit.store.layouts import Force, Role
from memgit.store.pairs import needs_context, related_to
from memgit.store.retractions import find_retracted
from memgit.store.snapshot import saved
from memgit.text.relations import Relation
from memgit.text.tokens import terms
from memgit.upkeep.flush.ledger import Ledger
from memgit.upkeep.flush.marks import Fact
from memgit.upkeep.flush.stored import Stored, add_below
from memgit.upkeep.removal import locate


class Promoter:
    def __init__(self, plan: Plan, ledger: Ledger, examine: Examiner, topic: str | None) -> None:
        self._plan = plan
        self._ledger = ledger
        self._examine = examine
        self._topic = topic
        self._stored = Stored(plan)
        self._last: dict[tuple[str, str], Entry] = {}
        self.done: list[str] = []
        """One line for the flush's report about each change."""
        self.postponed: list[date] = []
        """The days of the facts that a later flush must look at again."""
        self.passed_over: list[date] = []
        """The days of the sections that a judge read for one topic only."""

    def promote_marked(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if not self._ledger.has(fact.day, fact.key) and not (self._is_on_topic(fact) and self.promote(fact)):
                self.postponed.append(fact.day)

    def promote(self, fact: Fact) -> bool:
        """Return False if the fact cannot be stored now, but might be later."""
        snapshot = self._plan.snapshot
        if self._ledger.has(fact.day, fact.key):
            return True
        if find_secrets(" ".join([fact.text, fact.section, *(fact.cells or {}).values()]), snapshot.allowed_secrets()):
            self._report(fact, "it looks like a secret")
            return True
        try:
            if retraction := find_retracted(snapshot, fact.text):
                self._report(fact, f"it was retracted on {retraction.date}", "note")
            elif not self._is_stored(fact) and not self._update(fact):
                self._add(fact)
        except (RefusedError, UsageError) as error:
            self._report(fact, cause_of(error))
            return False
        self._ledger.record(fact.day, fact.key)
        return True

    def _is_on_topic(self, fact: Fact) -> bool:
        if not self._topic:
            return True
        text = " ".join([fact.evidence.heading, fact.text, *(fact.cells or {}).values()])
        wanted = terms(self._topic)
        return self._topic.casefold() in text.casefold() or (bool(wanted) and wanted <= terms(text))

    def _is_stored(self, fact: Fact) -> bool:
        if fact.cells:
            entries = self._plan.snapshot.entries()
            title, day = loose_words(fact.text), str(fact.day)
            rows = [
                list(map(loose_words, split_cells(e.text))) for e in entries if e.kind is Kind.ROW and day in e.text
            ]
            return any(title in cells for cells in rows)
        wanted = loose_words(fact.text)
        near = self._stored.near(fact.text)
        return bool(find_same_words(near, fact.text)) or any(loose_words(entry.text) == wanted for entry in near)

    def _update(self, fact: Fact) -> bool:
        """Edit the entry on the fact's subject in place, if that is certain or a judge named it."""
        plan = self._plan
        pool = plan.snapshot.entries() if fact.replaces else ()
        named = next((entry for entry in pool if entry.id == fact.replaces and not is_history(entry.path)), None)
        if named and (newest_day(named.sources) or read_stamp(named.text).day or date.min) > fact.day:
            self._report(fact, f"{named.id} stays, as its evidence is newer", "note")
            return True
        if named and can_remove(plan, named) and _can_stand_for(fact.text, named):
            self._merge(fact, named)
            return True
        entries = [entry for entry in self._stored.near(fact.text) if not is_history(entry.path)]
        for old, found in related_to(fact.text, entries) if not fact.cells else ():
            is_apart = plan.snapshot.role(old.path) is not Role.HOT and needs_context(old.text)
            if not found.is_certain or is_apart:
                continue
            if found.relation is Relation.DUPLICATE:
                return True
            if not can_remove(plan, old) or old.kind is Kind.ROW or "\n" in old.text:
                continue
            if found.relation is Relation.REFINES:
                self._merge(fact, old)
                return True
            if self._contest(fact, old):
                return True
        return False

    def _merge(self, fact: Fact, old: Entry) -> None:
        document, new_id = self._rewritten(old, fact.text, fact)
        writes = self._writes(fact, document)
        subject = f"update {quoted(fact.text)}"
        self._plan.add(
            "merge", subject, writes, entries=[new_id], replaces=[old.id], sources=[fact.ref], trailers=fact.by
        )
        self._stored.replace(old, document, new_id)
        self.done.append(f"Updated {old.id}, now {new_id}")

    def _contest(self, fact: Fact, old: Entry) -> bool:
        """Settle a certain conflict as `resolve` would. Return False if the evidence is not firm."""
        new = replace(old, id=entry_id(fact.text), line=0, text=fact.text, sources=(fact.ref,))
        ((ours, theirs),) = self._examine(self._plan, [(old, new)])
        ruling = weigh(ours, theirs)
        if ruling.is_firm and ruling.winner is ours:
            self._report(fact, f"{old.id} contradicts it and stays, as {ruling.reason}", "note")
        elif ruling.is_firm:
            document, new_id = self._rewritten(old, with_former_value(ruling, fact.text), fact)
            add_settlement(self._plan, ruling, self._writes(fact, document), new_id, fact.by)
            self._stored.replace(old, document, new_id)
            self.done.append(f"Replaced {old.id} with {new_id}, as {ruling.reason}")
        return ruling.is_firm

    def _rewritten(self, old: Entry, text: str, fact: Fact) -> tuple[Document, str]:
        """New evidence replaces the tag and bumps the date."""
        stamp = read_stamp(old.text)
        text = str(Stamp(stamp.day and max(stamp.day, fact.day), stamp.category, text))
        raw = format_entry(text, old.kind, [fact.ref], marker_of(old.raw))
        current = locate(self._plan.snapshot, old)
        assert current
        return self._plan.snapshot.document(old.path).replaced({current: raw}), read_entry(raw, old.kind)[0]

    def _add(self, fact: Fact) -> None:
        snapshot = self._plan.snapshot
        path = target_file(snapshot, fact.file)
        place = (path, fact.section)
        if follower := None if fact.cells else add_below(snapshot, self._last.get(place), fact.text, fact.ref):
            entry, data = follower
            writes = {path: data, **self._recorded(fact)}
        else:
            document = snapshot.document(path)
            changed = self._with_fact(document, fact)
            entry = added_entry(document, changed)
            writes = self._writes(fact, changed) | (register_topics(snapshot, {path: ""}) if fact.file else {})
        self._last[place] = entry
        self._stored.add(entry)
        subject = f"promote {quoted(fact.text)}"
        self._plan.add("promote", subject, writes, entries=[entry.id], sources=[fact.ref], trailers=fact.by)
        self.done.append(f"Promoted {entry.id} to {entry.section or entry.path}")

    def _writes(self, fact: Fact, changed: Document) -> dict[str, bytes | None]:
        """Raise `RefusedError` for what the gate would refuse, so that one fact cannot stop the flush."""
        if changed.path in self._plan.held:
            raise RefusedError("held", f"{changed.path} is held back")
        budgets = measure_budgets(self._plan.snapshot.with_files(saved(changed)), changed.path)
        if full := next((b for b in budgets if b.excess and b.force is Force.REFUSES), None):
            raise RefusedError("over-budget", f"{changed.path} would be at {full}")
        return saved(changed) | self._recorded(fact)

    def _recorded(self, fact: Fact) -> dict[str, bytes | None]:
        self._ledger.record(fact.day, fact.key)
        return self._ledger.writes()

    def _with_fact(self, document: Document, fact: Fact) -> Document:
        if document.dialect is not Dialect.MARKDOWN:
            text = " - ".join(filter(None, fact.cells.values())) if fact.cells else fact.text
            return add_entry(document, stamp_text(self._plan, document, text), kind_for(document, text))
        heading = find_heading(document, fact.section, loosely=True)
        section = heading.title if heading else fact.section or None
        existing = table_header(document, section) if section else None
        if not fact.cells:
            is_row = existing is not None and kind_for(document, fact.text) is Kind.ROW
            return add_entry(document, fact.text, Kind.ROW if is_row else Kind.BULLET, [fact.ref], section=section)
        cells = {column.lower(): text for column, text in fact.cells.items()}
        header = format_header(list(fact.cells))
        if existing:
            columns = [column.lower() for column in split_cells(existing.raw.partition("\n")[0])]
            if len(columns) == len(cells) or set(columns) >= set(cells):
                # Columns that go by other names take the values that are left, in order.
                spare = [text for column, text in cells.items() if column not in columns]
                cells = {c: cells[c] if c in cells else spare.pop(0) if spare else "" for c in columns}
                header = existing.raw
        return add_entry(
            document, format_row(list(cells.values())), Kind.ROW, [fact.ref], section=section, header=header
        )

    def _report(self, fact: Fact, cause: str, level: str = "warning") -> None:
        message = f"{quoted(fact.text)} was not promoted: {cause}"
        self._plan.report("not-promoted", message, level=level, path=fact.evidence.log.path, line=fact.evidence.line)


def _can_stand_for(text: str, old: Entry) -> bool:
    """One line takes the place of one line. A person's paragraph, and a bullet's children, are more than that."""
    if old.kind is Kind.ROW:
        return text.startswith("|") and len(split_cells(text)) == len(split_cells(old.text))
    return old.kind is not Kind.PARAGRAPH and "\n" not in old.text and not text.startswith("|")
