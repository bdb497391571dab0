"""Turning facts from the logs into entries, each at most once and each with its source."""

from collections.abc import Iterable
from datetime import date

from memgit.budgets import measure_budgets
from memgit.errors import RefusedError
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.formats.entries import format_row, split_cells
from memgit.formats.placement import add_entry, find_heading, format_header, table_header
from memgit.jobs.editing import added_entry, find_twin, kind_for, stamp_text, target_file
from memgit.jobs.flush.marks import Fact
from memgit.layouts import Force
from memgit.meaning.subjects import bare_text
from memgit.meaning.tokens import terms
from memgit.model import Entry, Kind
from memgit.plan import Plan, quoted, saved, saved_state
from memgit.secrets import find_secrets
from memgit.snapshot import damaged_state

_LEDGER = "promoted"


class Promoter:
    """Keeps the ledger of log bullets that were dealt with, so that a forgotten entry does not return."""

    def __init__(self, plan: Plan, topic: str | None) -> None:
        self._plan = plan
        self._topic = topic
        self._ledger: dict[str, list[str]] = plan.snapshot.state(_LEDGER)
        if not all(isinstance(keys, list) for keys in self._ledger.values()):
            raise damaged_state(_LEDGER)
        self.promoted: list[Entry] = []
        self.postponed: list[date] = []
        """The days of the facts that a later flush must look at again."""

    def is_pending(self, fact: Fact) -> bool:
        return fact.key not in self._ledger.get(str(fact.evidence.log.day), ())

    def is_wanted(self, fact: Fact) -> bool:
        if not self._topic:
            return True
        text = " ".join([fact.evidence.heading, fact.text, *(fact.cells or {}).values()])
        wanted = terms(self._topic)
        return self._topic.casefold() in text.casefold() or (bool(wanted) and wanted <= terms(text))

    def promote_all(self, facts: Iterable[Fact]) -> None:
        for fact in filter(self.is_pending, facts):
            if not self.is_wanted(fact) or not self._promote(fact):
                self.postponed.append(fact.evidence.log.day)

    def ledger_writes(self) -> dict[str, bytes | None]:
        return saved_state(_LEDGER, self._ledger) if self._ledger else {}

    def _promote(self, fact: Fact) -> bool:
        """Return False if the fact cannot be stored now, but might be later."""
        plan, snapshot = self._plan, self._plan.snapshot
        document = snapshot.document(target_file(snapshot, None))
        if document.path in plan.held:
            return self._skip(fact, f"{document.path} is held back")
        if find_secrets(" ".join([fact.text, *(fact.cells or {}).values()]), snapshot.allowed_secrets()):
            self._skip(fact, "it looks like a secret")
            return True
        if self._is_stored(fact):
            self._record(fact)
            return True
        try:
            changed = self._with_fact(document, fact)
        except RefusedError as error:
            self._skip(fact, error.message.removesuffix("; nothing changed"))
            return True
        budgets = measure_budgets(snapshot.with_files(saved(changed)), changed.path)
        if full := next((b for b in budgets if b.excess and b.force is Force.REFUSES), None):
            return self._skip(fact, f"{changed.path} would be at {full}")
        entry = added_entry(document, changed)
        self._record(fact)
        writes = saved(changed) | self.ledger_writes()
        plan.add(
            "promote",
            f"promote {quoted(fact.text)}",
            writes,
            entries=[entry.id],
            sources=[str(fact.evidence.ref)],
        )
        self.promoted.append(entry)
        return True

    def _is_stored(self, fact: Fact) -> bool:
        entries = self._plan.snapshot.entries()
        if fact.cells:
            title, day = _loose(fact.text), str(fact.evidence.log.day)
            rows = [list(map(_loose, split_cells(e.text))) for e in entries if e.kind is Kind.ROW and day in e.text]
            return any(title in cells for cells in rows)
        wanted = _loose(fact.text)
        return bool(find_twin(entries, fact.text)) or any(_loose(entry.text) == wanted for entry in entries)

    def _with_fact(self, document: Document, fact: Fact) -> Document:
        sources = [str(fact.evidence.ref)]
        if document.dialect is not Dialect.MARKDOWN:
            text = " - ".join(filter(None, fact.cells.values())) if fact.cells else fact.text
            return add_entry(document, stamp_text(self._plan, document, text), kind_for(document, text))
        heading = find_heading(document, fact.section, loosely=True)
        section = heading.title if heading else fact.section
        if not fact.cells:
            return add_entry(document, fact.text, Kind.BULLET, sources, section=section)
        cells = {column.lower(): text for column, text in fact.cells.items()}
        header = format_header(list(fact.cells))
        if existing := table_header(document, section):
            columns = [column.lower() for column in split_cells(existing.raw.partition("\n")[0])]
            if len(columns) == len(cells) or set(columns) >= set(cells):
                # Columns that go by other names take the values that are left, in order.
                spare = [text for column, text in cells.items() if column not in columns]
                cells = {c: cells[c] if c in cells else spare.pop(0) if spare else "" for c in columns}
                header = existing.raw
        return add_entry(document, format_row(list(cells.values())), Kind.ROW, sources, section=section, header=header)

    def _record(self, fact: Fact) -> None:
        day = str(fact.evidence.log.day)
        self._ledger[day] = sorted({*self._ledger.get(day, ()), fact.key})

    def _skip(self, fact: Fact, cause: str) -> bool:
        message = f"{quoted(fact.text)} was not promoted: {cause}"
        self._plan.report("not-promoted", message, path=fact.evidence.log.path, line=fact.evidence.line)
        return False


def _loose(text: str) -> str:
    """Ignore case, emphasis, a remark's label and a final full stop."""
    return " ".join(bare_text(text).replace("*", "").replace("`", "").casefold().split()).rstrip(".")
