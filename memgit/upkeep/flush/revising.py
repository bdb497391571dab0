"""Updating and removing entries on the word of a later log: once only, and with no fact dropped in silence."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from memgit.commands.add import added_entry
from memgit.commands.resolve.conflicts import can_remove
from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.document import Document
from memgit.formats.entries import read_stamp, split_cells
from memgit.formats.placement import add_raws
from memgit.formats.refs import newest_day
from memgit.formats.trails import trail_of, without_empty_sections
from memgit.messages import quoted
from memgit.model import Entry, Kind
from memgit.remedies import Command, Remedy
from memgit.secrets import find_secrets
from memgit.store.identity import Address, words_at_address
from memgit.store.retractions import find_retracted
from memgit.store.snapshot import saved
from memgit.text.tokens import has_value, terms, tokenize
from memgit.upkeep.flush.dropped import find_dropped, find_unlifted_warning
from memgit.upkeep.flush.grounds import Support
from memgit.upkeep.flush.records import REMOVED, UPDATED, Ledger, ledger_key
from memgit.upkeep.flush.rewriting import merge_updates, rewritten
from memgit.upkeep.judge_text import draws_on, fits
from memgit.upkeep.removal import holds_others, locate

_MAX_DROPPED_CHARS = 200


class Update(NamedTuple):
    text: str
    piece: str = ""
    """The words that `text` replaces, if not all of them."""
    section: str = ""
    """The heading that the entry moves to, if it moves."""


class Reviser:
    """Its methods raise `RefusedError` for a change that must not be made, and leave the plan as it was.

    `checked` has the day on which a person last kept an entry, or undid a change to it. `changes` gets one line for
    the flush's report about each change.
    """

    def __init__(self, plan: Plan, ledger: Ledger, checked: Mapping[Entry, date], changes: list[str]) -> None:
        self._plan = plan
        self._ledger = ledger
        self._checked: dict[tuple[Address, str], date] = {words_at_address(old): day for old, day in checked.items()}
        self._changes = changes
        self._successors: dict[Entry, Entry] = {}

    def current(self, entry: Entry) -> Entry:
        """Return the entry as this flush has left it so far."""
        wanted = self._successors.get(entry, entry)
        found = locate(self._plan.snapshot, wanted)
        if found is None:
            raise RefusedError("not-found", f"{entry.id} has been changed or removed already")
        return found

    def draft(self, entry: Entry, update: Update, support: Support | None = None) -> Entry:
        """Return the entry as `update` would leave it. An earlier update of this flush is kept where it can be."""
        old = self.current(entry)
        text = update.text
        if entry in self._successors and not update.piece:
            text = merge_updates(read_stamp(entry.text).body, read_stamp(old.text).body, text)
        if support is None:
            return rewritten(old, text, update.piece)
        return rewritten(old, text, update.piece, str(support.section.ref), support.section.log.day)

    def update(self, entry: Entry, update: Update, support: Support, *, reason: str, is_judged: bool) -> None:
        plan = self._plan
        day = support.section.log.day
        old = self.current(entry)
        new = self.draft(entry, update, support)
        key = ledger_key(UPDATED, f"{old.id} {new.id} {update.section}")
        if self._ledger.has(day, key) or not self._may_change(entry, day, is_judged=is_judged):
            return
        if retraction := find_retracted(plan.snapshot, new.text):
            self._report_staying(old, f"its new text was retracted on {retraction.date}")
            return
        if not (draws_on(new.text, old.text) or draws_on(old.text, new.text) or _follows_from(new, support)):
            raise RefusedError("other-subject", f"it is not on the subject of {old.id}")
        if is_judged and (warning := find_unlifted_warning(old.text, new.text, support.line)):
            raise RefusedError("warning-dropped", f"it drops the warning {quoted(warning.phrase)} from {old.id}")
        changed = self._checked_document(old, new, update.section)

        self._ledger.record(day, key)
        plan.add(
            "merge",
            f"update {quoted(read_stamp(new.text).body)}",
            saved(changed) | self._ledger.writes(),
            entries=[new.id],
            replaces=[old.id],
            sources=[str(support.section.ref), *support.further],
            reason=reason,
            trailers=plan.judged if is_judged else (),
        )
        self._successors[entry] = new
        dropped = self._report_dropped(old, new, is_named=bool(update.piece)) if is_judged else ""
        self._changes.append(f"Updated {old.id}, now {new.id}{dropped}")

    def remove(self, entry: Entry, support: Support | None, *, reason: str, is_judged: bool) -> None:
        """What a judge removes gets no waiver, so the gate refuses answers that would gut a file."""
        plan = self._plan
        old = self.current(entry)
        day = support.section.log.day if support else plan.today
        key = ledger_key(REMOVED, old.text)
        if self._ledger.has(day, key) or not self._may_change(entry, day, is_judged=is_judged):
            return
        changed = _without(plan.snapshot.document(old.path), old)

        self._ledger.record(day, key)
        plan.add(
            "prune",
            f"prune {quoted(old.text)}",
            saved(changed) | self._ledger.writes(),
            entries=[old.id],
            sources=[str(support.section.ref)] if support else [],
            reason=reason,
            trailers=plan.judged if is_judged else (),
            waives=() if is_judged else ["mass-loss"],
        )
        self._changes.append(f"Pruned {old.id} from {old.section or old.path}")

    def last_checked(self, entry: Entry) -> date:
        """Return the day up to which the logs can no longer change the entry."""
        return self._checked.get(words_at_address(entry), date.min)

    def _may_change(self, entry: Entry, log_day: date, *, is_judged: bool) -> bool:
        """Return False, with a note, for an entry that stays whatever the log of that day says."""
        if not may_be_revised(self._plan, entry):
            is_held = entry.path in self._plan.held
            cause = "its file has edits that cannot be committed" if is_held else "it is protected"
        elif (newest_day(entry.sources) or read_stamp(entry.text).day or date.min) > log_day:
            cause = "its evidence is newer"
        # `verify` itself knows which findings a person has seen.
        elif is_judged and self.last_checked(entry) >= log_day:
            cause = f"a person kept it on {self.last_checked(entry)}"
        else:
            return True
        self._report_staying(entry, cause)
        return False

    def _report_staying(self, entry: Entry, cause: str) -> None:
        message = f"{entry.id} stays, as {cause}"
        self._plan.report("not-promoted", message, level="note", path=entry.path, line=entry.line)

    def _checked_document(self, old: Entry, new: Entry, section: str) -> Document:
        """Refuse what the gate would, so that one update cannot stop the flush."""
        if old.kind is Kind.ROW and len(split_cells(new.text)) != len(split_cells(old.text)):
            raise RefusedError("not-a-row", f"it does not have the cells of {old.id}")
        if find_secrets(new.text, self._plan.snapshot.allowed_secrets()):
            raise RefusedError("secret", "it looks like a secret")

        document = self._plan.snapshot.document(old.path)
        if section:
            rest = _without(document, old)
            changed = add_raws(rest, [new.raw], old.kind, section=section)
            changed = changed.commented(added_entry(rest, changed), document.comments_on(old))
        else:
            changed = document.replaced({old: new.raw})
        if not fits(self._plan, changed):
            raise RefusedError("over-budget", f"it would fill {old.path}")
        return changed

    def _report_dropped(self, old: Entry, new: Entry, *, is_named: bool) -> str:
        """Add a finding if the update has lost a fact, and return what the flush's report says of that."""
        dropped = find_dropped(old.text, new.text)
        if not dropped:
            return ""
        facts = quoted("; ".join(dropped), _MAX_DROPPED_CHARS)
        # Words go in every rewording, but a figure or a ticket is a fact that someone looked up.
        is_grave = not is_named and any(has_value(tokenize(fact)) for fact in dropped)
        self._plan.report(
            "text-dropped",
            f"{new.id} was updated, and no longer says {facts}",
            level="warning" if is_grave else "note",
            path=old.path,
            fix=Remedy("if that still holds, put it back with ", Command("memgit", "edit", new.id, "TEXT")),
        )
        return f", which no longer says {facts}"


def may_be_revised(plan: Plan, entry: Entry) -> bool:
    return can_remove(plan, entry) and not holds_others(entry)


def _follows_from(new: Entry, support: Support) -> bool:
    """Whether a line about the old entry gives the new words, as "Open PRs: #30" does for a "None" under that title."""
    return support.is_on_subject and not terms(new.text).isdisjoint(terms(support.line))


def _without(document: Document, entry: Entry) -> Document:
    changed = document.without([entry])
    # "Open PRs (5)" would be false above nothing, where "Open PRs" is still true.
    if any(map(str.isdigit, entry.section)):
        return without_empty_sections(changed, [trail_of(document, entry)])
    return changed
