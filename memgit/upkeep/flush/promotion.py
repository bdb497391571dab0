"""Turning facts from the logs into entries: each with its source, and in place of an entry on the same subject.

Each fact is a commit that holds the whole file, so thousands in one run are slow. Two very short facts on one subject,
such as "Printer: too loud" and "Printer: needs toner", read as rival values: both stay, and are noted as a conflict.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from memgit.commands.add import added_entry, target_file
from memgit.commands.resolve.conflicts import PairExaminer, add_settlement, can_remove, with_former_value
from memgit.commands.topics import register_topics
from memgit.engine.plan import Plan
from memgit.errors import RefusedError, UsageError
from memgit.formats.document import Document
from memgit.formats.entries import Stamp, entry_id, format_entry, marker_of, read_entry, read_stamp, split_cells
from memgit.formats.logs import Section
from memgit.history.weighing import weigh
from memgit.messages import cause_of, quoted
from memgit.model import Entry, Kind
from memgit.secrets import find_secrets
from memgit.store.budgets import measure_budgets
from memgit.store.identity import find_same_words, loose_words
from memgit.store.layouts import Force, Role
from memgit.store.pairs import leans_on_scope, needs_context, related_to
from memgit.store.records import is_history
from memgit.store.retractions import find_retracted
from memgit.store.snapshot import saved
from memgit.text.paraphrases import differs_only_in_units
from memgit.text.relations import Relation, assess
from memgit.text.subjects import bare_text
from memgit.text.support.lines import has_share, plain_terms
from memgit.text.tokens import terms
from memgit.upkeep.flush.entry_index import EntryIndex
from memgit.upkeep.flush.marks import Fact, find_facts
from memgit.upkeep.flush.placing import add_below, with_fact
from memgit.upkeep.flush.records import Ledger
from memgit.upkeep.flush.standalone import may_recur, split_day
from memgit.upkeep.removal import locate

_MIN_ROW_SHARE = 0.6


class Promoter:
    """Stores facts one by one, each in a step of its own, and records them in the ledger."""

    def __init__(
        self, plan: Plan, ledger: Ledger, examine: PairExaminer, topic: str | None, changes: list[str]
    ) -> None:
        """`changes` gets one line for the flush's report about each change."""
        self._plan = plan
        self._ledger = ledger
        self._examine = examine
        self._topic = topic
        self._index = EntryIndex(plan.snapshot)
        self._last_added: dict[tuple[str, str], Entry] = {}
        """By file and section."""
        self._changes = changes

    def promote_marked(self, sections: Iterable[Section]) -> list[date]:
        """Promote what `sections` mark. Return the days of the facts that a later flush must look at again."""
        postponed = []
        for section in sections:
            try:
                for fact in find_facts(section, self._plan.snapshot.settings.flush):
                    if self._ledger.has(fact.day, fact.key):
                        continue
                    if not self._is_on_topic(fact) or not self.promote(fact):
                        postponed.append(fact.day)
            except RefusedError as error:
                message = f"this section was not searched: {cause_of(error)}"
                self._plan.report("not-promoted", message, path=section.log.path, line=section.line)
        return postponed

    def promote(self, fact: Fact) -> bool:
        """Deal with a fact for good, whether or not it is stored. Return False if it must be tried again later."""
        if self._ledger.has(fact.day, fact.key):
            return True
        if self._has_secret(fact):
            self._report(fact, "it looks like a secret")
            return True
        try:
            self._store(fact)
        except (RefusedError, UsageError) as error:
            self._report(fact, cause_of(error))
            return False
        self._ledger.record(fact.day, fact.key)
        return True

    def _store(self, fact: Fact) -> None:
        for text in filter(None, (fact.text, fact.said)):
            if retraction := find_retracted(self._plan.snapshot, text):
                self._report(fact, f"it was retracted on {retraction.date}", "note")
                return
        if self._is_stored(fact):
            return
        if self._update_day(fact) or self._update_related(fact):
            return
        self._add(fact)

    def _is_on_topic(self, fact: Fact) -> bool:
        if not self._topic:
            return True
        text = " ".join([fact.evidence.heading, fact.text, *fact.cell_texts])
        if self._topic.casefold() in text.casefold():
            return True
        wanted = terms(self._topic)
        return bool(wanted) and wanted <= terms(text)

    def _has_secret(self, fact: Fact) -> bool:
        text = " ".join([fact.text, fact.section, *fact.cell_texts])
        return bool(find_secrets(text, self._plan.snapshot.allowed_secrets()))

    def _is_stored(self, fact: Fact) -> bool:
        if fact.cells:
            return self._has_row(fact)
        near = self._index.near(fact.text)
        if find_same_words(near, fact.text):
            return True
        wanted = loose_words(fact.text)
        return any(loose_words(entry.text) == wanted for entry in near)

    def _has_row(self, fact: Fact) -> bool:
        """Whether some table has a row with the fact's day, and with its title as a cell.

        A job that keeps the table itself words its row in its own way, so there the section's words are enough.
        """
        title = loose_words(fact.text)
        day = str(fact.day)
        for entry in self._plan.snapshot.entries():
            if entry.kind is not Kind.ROW or day not in entry.text:
                continue
            if title in map(loose_words, split_cells(entry.text)):
                return True
            is_own_row = entry.section == fact.section and not entry.sources
            if is_own_row and has_share(_MIN_ROW_SHARE, plain_terms(entry.text), plain_terms(fact.evidence.text)):
                return True
        return False

    def _update_day(self, fact: Fact) -> bool:
        """Keep one entry for words that are said on several days. Return whether that has dealt with the fact."""
        words, day = split_day(fact.text)
        if fact.cells or not day:
            return False
        for old in self._index.near(fact.text):
            old_words, old_day = split_day(old.text)
            if is_history(old.path) or loose_words(old_words) != loose_words(words):
                continue
            if old_day >= day or (not old_day and may_recur(words)):
                return True
            if can_remove(self._plan, old) and old.kind is not Kind.ROW and "\n" not in old.text:
                self._merge(fact, old)
                return True
        return False

    def _update_related(self, fact: Fact) -> bool:
        """Edit an entry that is certainly on the fact's subject. Return whether that has dealt with the fact."""
        if fact.cells:
            return False
        plan = self._plan
        near = [entry for entry in self._index.near(fact.text) if not is_history(entry.path)]
        for old, assessment in related_to(fact.text, near):
            if _says_all_of(old, fact.text) and (plan.snapshot.role(old.path) is Role.HOT or not leans_on_scope(old)):
                return True
            if not assessment.is_certain:
                continue
            # In a topic file, "port: 80" is about that topic.
            if plan.snapshot.role(old.path) is not Role.HOT and needs_context(old.text):
                continue
            if assessment.relation is Relation.DUPLICATE:
                return True
            if not can_remove(plan, old) or old.kind is Kind.ROW or "\n" in old.text:
                continue
            if assessment.relation is Relation.REFINES:
                # A subject or a limit that was taken from around the statement is no reason to rewrite an entry.
                if fact.said and loose_words(fact.said) == loose_words(old.text):
                    continue
                self._merge(fact, old)
                return True
            if self._settle_conflict(fact, old):
                return True
        return False

    def _merge(self, fact: Fact, old: Entry) -> None:
        document, new_id = self._rewritten(old, fact.text, fact)
        self._plan.add(
            "merge",
            f"update {quoted(fact.text)}",
            self._checked_writes(fact, document),
            entries=[new_id],
            replaces=[old.id],
            sources=[fact.ref],
            trailers=fact.trailers,
        )
        self._index.replace(old, document, new_id)
        self._changes.append(f"Updated {old.id}, now {new_id}")

    def _settle_conflict(self, fact: Fact, old: Entry) -> bool:
        """Settle a certain conflict as `resolve` would. Return False if the evidence is not firm."""
        # Line 0 says that it is in no file yet.
        new = replace(old, id=entry_id(fact.text), line=0, text=fact.text, sources=(fact.ref,))
        [(old_side, new_side)] = self._examine(self._plan, [(old, new)])
        ruling = weigh(old_side, new_side)
        if not ruling.is_firm:
            return False
        if ruling.winner is old_side:
            self._report(fact, f"{old.id} contradicts it and stays, as {ruling.reason}", "note")
            return True
        document, new_id = self._rewritten(old, with_former_value(ruling, fact.text), fact)
        add_settlement(self._plan, ruling, self._checked_writes(fact, document), new_id, fact.trailers)
        self._index.replace(old, document, new_id)
        self._changes.append(f"Replaced {old.id} with {new_id}, as {ruling.reason}")
        return True

    def _rewritten(self, old: Entry, text: str, fact: Fact) -> tuple[Document, str]:
        """Return the file with `text` in place of `old`, and the entry's new id."""
        # New evidence replaces the tag and bumps the date.
        stamp = read_stamp(old.text)
        day = max(stamp.day, fact.day) if stamp.day else None
        raw = format_entry(str(Stamp(day, stamp.category, text)), old.kind, [fact.ref], marker_of(old.raw))
        current = locate(self._plan.snapshot, old)
        assert current
        document = self._plan.snapshot.document(old.path).replaced({current: raw})
        new_id, _, _ = read_entry(raw, old.kind)
        return document, new_id

    def _add(self, fact: Fact) -> None:
        path = target_file(self._plan.snapshot, fact.file)
        entry, writes = self._added(fact, path)
        self._last_added[path, fact.section] = entry
        self._index.add(entry)
        subject = f"promote {quoted(fact.text)}"
        self._plan.add("promote", subject, writes, entries=[entry.id], sources=[fact.ref], trailers=fact.trailers)
        self._changes.append(f"Promoted {entry.id} to {entry.section or entry.path}")

    def _added(self, fact: Fact, path: str) -> tuple[Entry, dict[str, bytes | None]]:
        """Return the fact as a new entry of `path`, and the writes that put it there."""
        snapshot = self._plan.snapshot
        last = self._last_added.get((path, fact.section))
        added = add_below(snapshot, last, fact) if last else None
        if added:
            entry, data = added
            return entry, {path: data, **self._record(fact)}

        document = snapshot.document(path)
        changed = with_fact(self._plan, document, fact)
        entry = added_entry(document, changed)
        writes = self._checked_writes(fact, changed)
        if fact.file:
            writes |= register_topics(snapshot, {path: ""})
        return entry, writes

    def _checked_writes(self, fact: Fact, changed: Document) -> dict[str, bytes | None]:
        """Return the writes that store `changed`, and record the fact.

        Raise `RefusedError` for what the gate would refuse, so that one fact cannot stop the flush.
        """
        if changed.path in self._plan.held:
            raise RefusedError("held", f"{changed.path} has edits that cannot be committed", "`memgit status` says why")
        for budget in measure_budgets(self._plan.snapshot.with_files(saved(changed)), changed.path):
            if budget.excess and budget.force is Force.REFUSES:
                raise RefusedError("over-budget", f"{changed.path} would be at {budget}")
        return saved(changed) | self._record(fact)

    def _record(self, fact: Fact) -> dict[str, bytes | None]:
        """Record the fact in the ledger, and return the write that saves the ledger in the fact's own commit."""
        self._ledger.record(fact.day, fact.key)
        return self._ledger.writes()

    def _report(self, fact: Fact, cause: str, level: str = "warning") -> None:
        message = f"{quoted(fact.text)} was not promoted: {cause}"
        self._plan.report("not-promoted", message, level=level, path=fact.evidence.log.path, line=fact.evidence.line)


def _says_all_of(old: Entry, text: str) -> bool:
    """Whether the entry is `text` with a further clause, or in units that may be rounded."""
    reverse = assess(text, old.text)
    if reverse.relation is Relation.REFINES:
        return reverse.is_certain
    is_loose_copy = reverse.relation is Relation.DUPLICATE and not reverse.is_certain
    return is_loose_copy and differs_only_in_units(bare_text(old.text), bare_text(text))
