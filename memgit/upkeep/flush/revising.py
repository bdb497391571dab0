"""Updating and removing entries on the word of a later log: once only, and with no fact dropped in silence."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from datetime import date

from memgit.commands.edit import reworded_raw
from memgit.commands.pieces import with_piece_replaced
from memgit.commands.resolve.conflicts import can_remove
from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.document import Document
from memgit.formats.entries import MARKER, child_spans, read_stamp, split_cells, with_raw
from memgit.formats.refs import newest_day, split_tags
from memgit.formats.trails import trail_of, without_empty_sections
from memgit.messages import quoted
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.secrets import find_secrets
from memgit.store.retractions import find_retracted
from memgit.store.selection import Selection
from memgit.store.snapshot import saved
from memgit.text.cautions import Force, find_cautions, is_about
from memgit.text.tokens import has_value, is_value_or_date, term_list, terms, tokenize
from memgit.upkeep.flush.grounds import Support
from memgit.upkeep.flush.records import Ledger, ledger_key
from memgit.upkeep.judge_text import draws_on, fits
from memgit.upkeep.removal import holds_others, locate

_FACT_END = lazy_pattern(r"[.,;:](?:\s|$)|[。，；、()（）|\n]|\s(?:[—–+·/-]|and|but)\s")
_EMPTY_CHILD = lazy_pattern(r"\n[ \t]+[-*+][ \t]*(?=\n|$| \[source)")
_MAX_DROPPED_CHARS = 200
_MIN_WRAP_COLUMNS = 72
# A line that opened with one of these would read as a list, a heading, a quote, a table or a rule.
_BEFORE_STRUCTURE = lazy_pattern(r" (?=[-+*#>|=<_~]|```|\d+[.)]|\[source|logs/)")


class Reviser:
    """Its methods raise `RefusedError` for a change that must not be made, and leave the plan as it was."""

    def __init__(self, plan: Plan, ledger: Ledger, changes: list[str]) -> None:
        """`changes` gets one line for the flush's report about each change."""
        self._plan = plan
        self._ledger = ledger
        self._changes = changes
        self._successors: dict[Entry, Entry] = {}

    def current(self, entry: Entry) -> Entry:
        """Return the entry as this flush has left it so far."""
        found = locate(self._plan.snapshot, self._successors.get(entry, entry))
        if found is None:
            raise RefusedError("not-found", f"{entry.id} has been changed or removed already")
        return found

    def draft(self, entry: Entry, text: str, piece: str = "") -> str:
        """Return the text that the entry would have, with `text` in place of `piece` or of all of it."""
        old = self.current(entry)
        return with_raw(old, _new_raw(old, text, piece, [], day=None)).text

    def update(
        self, entry: Entry, text: str, support: Support, *, piece: str = "", reason: str, is_judged: bool
    ) -> None:
        plan = self._plan
        section = support.section
        old = self.current(entry)
        new = with_raw(old, _new_raw(old, text, piece, [str(section.ref)], section.log.day))
        if new.text == old.text or self._ledger.has(section.log.day, new.id) or not self._may_change(old, support):
            return
        if retraction := find_retracted(plan.snapshot, new.text):
            message = f"{old.id} was not updated, as its new text was retracted on {retraction.date}"
            plan.report("not-promoted", message, level="note", path=old.path, line=old.line)
            return
        if is_judged:
            _require_warnings_kept(old, new, support)
        changed = self._checked_document(old, new)

        self._ledger.record(section.log.day, new.id)
        plan.add(
            "merge",
            f"update {quoted(read_stamp(new.text).body)}",
            saved(changed) | self._ledger.writes(),
            entries=[new.id],
            replaces=[old.id],
            sources=[str(section.ref), *support.further],
            reason=reason,
            trailers=plan.judged if is_judged else (),
        )
        self._successors[entry] = new
        self._changes.append(f"Updated {old.id}, now {new.id}" + self._report_dropped(old, new, is_named=bool(piece)))

    def remove(self, entry: Entry, support: Support | None, *, reason: str, is_judged: bool) -> None:
        """What a judge removes gets no waiver, so the gate refuses answers that would gut a file."""
        plan = self._plan
        old = self.current(entry)
        day = support.section.log.day if support else plan.today
        key = ledger_key("x", old.text)
        if self._ledger.has(day, key) or not self._may_change(old, support):
            return
        document = plan.snapshot.document(old.path)
        changed = document.without([old])
        # "Open PRs (5)" would be false above nothing, where "Open PRs" is still true.
        if any(map(str.isdigit, old.section)):
            changed = without_empty_sections(changed, [trail_of(document, old)])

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

    def _may_change(self, entry: Entry, support: Support | None) -> bool:
        """Return False, with a note, for an entry that stays whatever a judge says."""
        evidence_day = newest_day(entry.sources) or read_stamp(entry.text).day or date.min
        if not may_be_revised(self._plan, entry):
            cause = "it is protected" if entry.path not in self._plan.held else "its file is held back"
        elif support and evidence_day > support.section.log.day:
            cause = "its evidence is newer"
        else:
            return True
        self._plan.report(
            "not-promoted", f"{entry.id} stays, as {cause}", level="note", path=entry.path, line=entry.line
        )
        return False

    def _checked_document(self, old: Entry, new: Entry) -> Document:
        """Refuse what the gate would, so that one update cannot stop the flush."""
        if not draws_on(new.text, old.text) and not draws_on(old.text, new.text):
            raise RefusedError("other-subject", f"it is not on the subject of {old.id}")
        if old.kind is Kind.ROW and len(split_cells(new.text)) != len(split_cells(old.text)):
            raise RefusedError("not-a-row", f"it does not have the cells of {old.id}")
        if find_secrets(new.text, self._plan.snapshot.allowed_secrets()):
            raise RefusedError("secret", "it looks like a secret")
        changed = self._plan.snapshot.document(old.path).replaced({old: new.raw})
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


def _require_warnings_kept(old: Entry, new: Entry, support: Support) -> None:
    """An order must not outlive its warning, unless the line that the judge quotes is about that warning."""
    kept = [caution.phrase for caution in find_cautions(new.text) if caution.force is Force.WARNING]
    for caution in find_cautions(old.text):
        if caution.force is not Force.WARNING or is_about(support.line, caution):
            continue
        subject = terms(caution.phrase)
        if not any(subject & terms(phrase) or not subject for phrase in kept):
            raise RefusedError("warning-dropped", f"it drops the warning {quoted(caution.phrase)} from {old.id}")


def find_dropped(old: str, new: str) -> list[str]:
    """Return the facts of `old` that `new` neither keeps nor gives another value for."""
    kept = Counter(term_list(new))
    dropped = []
    for fact in _FACT_END.split(read_stamp(old).body):
        own = terms(fact)
        tickets = {term for term in own if term.startswith("#")}
        names = {term for term in own if not is_value_or_date(term)}
        values = own - names - tickets
        # In "high: 90, now 5% below the high", the one "high" that is left can keep only one of the two figures.
        is_renewed = bool(values) and values.isdisjoint(kept)
        found = {name for name in names if (kept[name] > 0 if is_renewed else name in kept)}
        kept.subtract(found)
        # One word alone, such as "open" or "new", is a state that the update has changed.
        is_lost = 2 * len(found) < len(names) and len(own) > 1
        if is_lost or not tickets.issubset(kept):
            dropped.append(fact.strip("*_ "))
    return dropped


def _new_raw(old: Entry, text: str, piece: str, sources: Sequence[str], day: date | None) -> str:
    """New evidence replaces the tag, and bumps the date. A bullet keeps its children unless `text` has some."""
    if piece:
        # The tag of a child bullet is that child's own.
        untagged = old.raw if len(child_spans(old.raw)) > 1 else split_tags(old.raw)[0]
        raw = _EMPTY_CHILD.sub("", with_piece_replaced(with_raw(old, untagged), piece, text, sources))
    else:
        raw = _wrapped_like(old, reworded_raw(Selection(old), text, sources))
    old_day = read_stamp(old.text).day
    if old_day and day and day > old_day:
        raw = raw.replace(f"[{old_day}]", f"[{day}]", 1)
    return raw


def _wrapped_like(old: Entry, raw: str) -> str:
    """An author who wraps lines has a file in which one long line would stand out, or break a limit."""
    old_lines = old.raw.split("\n")
    is_wrapped = len(old_lines) > 1 and "\n" not in old.text
    if not is_wrapped or "\n" in raw or old.kind is Kind.DELIMITED or len(child_spans(raw)) > 1:
        return raw
    marker = MARKER.match(raw) if old.kind is Kind.BULLET else None
    start = marker.end() if marker else 0
    lines = textwrap.wrap(
        _BEFORE_STRUCTURE.sub("\0", raw[start:]),
        width=max(_MIN_WRAP_COLUMNS, *map(len, old_lines)),
        initial_indent=raw[:start],
        subsequent_indent=" " * start,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines).replace("\0", " ")
