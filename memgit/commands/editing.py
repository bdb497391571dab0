"""`edit` and `forget`: changing an entry, or the part of one, that a person named."""

from collections.abc import Sequence
from dataclasses import replace

from memgit.commands.adding import require_writable
from memgit.engine.plan import Plan
from memgit.errors import RefusedError, UsageError
from memgit.formats.entries import (
    MARKER,
    child_spans,
    entry_id,
    format_entry,
    is_protected,
    marker_of,
    read_entry,
    read_stamp,
)
from memgit.formats.refs import split_tags
from memgit.messages import quoted
from memgit.model import Entry, Kind
from memgit.remedies import Command, Remedy
from memgit.secrets import hide_secrets
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.retractions import RETRACTED, restates
from memgit.store.selection import Selection
from memgit.store.snapshot import Snapshot, saved, saved_state
from memgit.text.cleaning import without_marker


def plan_edit(plan: Plan, selection: Selection, text: str, sources: Sequence[str], *, protected: bool) -> Entry:
    """Reword an entry, or the part of it that was selected. Its stamp, and its tag unless given one, stay."""
    entry, part = selection
    _require_editable(plan.snapshot, entry, protected)
    document = plan.snapshot.document(entry.path)
    raw = _reworded(entry, part, text, sources)
    changed = document.replaced({entry: raw})
    new_id = read_entry(raw, entry.kind)[0]
    subject = f"edit {quoted(read_stamp(text).body)}"
    waives = ["protected-removed"] if protected else []
    plan.add("edit", subject, saved(changed), entries=[new_id], replaces=[entry.id], sources=sources, waives=waives)
    return next(found for found in changed.entries if found.id == new_id)


def plan_forget(plan: Plan, selection: Selection, *, reason: str, protected: bool, retract: bool) -> list[Entry]:
    """Remove an entry, or the part of it that was selected.

    With `retract`, also record that the claim is false, and return the entries that still make it.
    """
    entry, part = selection
    _require_editable(plan.snapshot, entry, protected)
    lines = entry.raw.split("\n")
    raw, gone = None, entry.text
    if part:
        raw = "\n".join(lines[: part.start] + lines[part.stop :]).strip("\n")
        gone = " ".join(" ".join(lines[part.start : part.stop]).lstrip(" \t-*+").split())
    writes = saved(plan.snapshot.document(entry.path).replaced({entry: raw}))
    if retract:
        record = {"text": hide_secrets(split_tags(gone)[0]), "date": str(plan.today)}
        writes |= saved_state(RETRACTED, {**plan.snapshot.state(RETRACTED), entry_id(gone): record})
    op = "retract" if retract else "forget"
    plan.add(
        op,
        f"{op} {quoted(read_stamp(gone).body)}",
        writes,
        entries=[read_entry(raw, entry.kind)[0] if raw else entry.id],
        replaces=[entry.id],
        reason=reason,
        waives=["mass-loss", *(["protected-removed"] if protected else [])],
    )
    return _report_copies(plan, gone) if retract else []


def _report_copies(plan: Plan, claim: str) -> list[Entry]:
    entries = plan.snapshot.entries(*ENTRY_ROLES, Role.READ_ONLY, Role.RECALL, Role.OBSERVATIONS)
    copies = [
        entry for entry in entries if any(restates(line, claim) for line in {entry.text, *entry.text.split("\n")})
    ]
    for copy in copies:
        message = f"{copy.id} still says this: {quoted(copy.text, 80)}"
        fix = Remedy(Command("memgit", "forget", copy.id), " removes it")
        plan.report("retracted-copy", message, path=copy.path, line=copy.line, fix=fix)
    return copies


def _reworded(entry: Entry, part: range | None, text: str, sources: Sequence[str]) -> str:
    lines = entry.raw.split("\n")
    part = part or range(len(lines))
    old = "\n".join(lines[part.start : part.stop])
    is_whole = len(part) == len(lines)
    is_item = entry.kind is Kind.BULLET if is_whole else MARKER.match(old) is not None
    if not is_whole and not is_item and part.start:
        indent = old[: len(old) - len(old.lstrip())]
        tagged = format_entry(text, Kind.PARAGRAPH, () if entry.kind is Kind.DELIMITED else split_tags(old)[1])
        return "\n".join([*lines[: part.start], *(indent + line for line in tagged.split("\n")), *lines[part.stop :]])
    kind = Kind.BULLET if is_item else entry.kind
    if kind is Kind.ROW and not text.startswith("|"):
        raise UsageError("not-a-row", f"{entry.id} is a table row; nothing changed", "give the whole row: | a | b |")
    text = without_marker(text, kind)
    # Rewording an item says nothing about its children, unless the new text brings its own.
    end = part.stop
    if is_item and not child_spans(text):
        end = min((part.start + span.start for span in child_spans(old) if span.start), default=end)
    head = "\n".join(lines[part.start : end])
    if part.start == 0 and (stamp := read_stamp(entry.text)).body != entry.text:
        given = read_stamp(text)
        text = str(replace(given, day=given.day or stamp.day, category=given.category or stamp.category))
    tags = () if entry.kind is Kind.DELIMITED else sources or split_tags(head)[1]
    return "\n".join([*lines[: part.start], format_entry(text, kind, tags, marker_of(old)), *lines[end:]])


def _require_editable(snapshot: Snapshot, entry: Entry, protected: bool) -> None:
    require_writable(snapshot, entry.path)
    if snapshot.role(entry.path) is Role.LOG:
        message = f"{entry.where} is in a log, and logs only grow; nothing changed"
        raise RefusedError("log-rewritten", message, "add a correction with `memgit note`")
    if is_protected(entry) and not protected:
        message = f"{entry.id} is a [{read_stamp(entry.text).category}] entry, which is protected; nothing changed"
        raise RefusedError("protected", message, "pass --protected to change it all the same")
