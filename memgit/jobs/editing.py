"""`add`, `edit` and `forget`: the changes that a person asks for by name."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from memgit.errors import RefusedError, UsageError, listing
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.formats.entries import (
    MARKER,
    Stamp,
    child_spans,
    entry_id,
    format_entry,
    is_protected,
    marker_of,
    read_entry,
    read_stamp,
)
from memgit.formats.placement import add_entry
from memgit.formats.refs import split_tags
from memgit.jobs.pairs import related_to
from memgit.jobs.selection import Selection, find_path
from memgit.jobs.topics import register_topics
from memgit.layouts import ENTRY_ROLES, Role
from memgit.meaning.relations import Relation
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.plan import Plan, quoted, saved, saved_state
from memgit.retractions import RETRACTED, restates
from memgit.secrets import hide_secrets
from memgit.snapshot import Snapshot

_DEFAULT_SECTION = "Notes"
_CONTROL = lazy_pattern(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def clean_text(text: str, what: str = "text") -> str:
    """Return what a user typed with LF endings and no space around it, or raise `UsageError`."""
    text = "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", text)).strip().lstrip("\ufeff")
    if not text:
        raise UsageError("empty", f"the {what} is empty; nothing changed", "give some text")
    if bad := _CONTROL.search(text):
        message = f"the {what} holds the control character or invalid byte {bad[0]!a}; nothing changed"
        raise UsageError("bad-text", message, "pass plain UTF-8 text")
    return text


def plan_add(
    plan: Plan,
    text: str,
    sources: Sequence[str],
    *,
    file: str | None = None,
    section: str | None = None,
    category: str | None = None,
) -> Entry:
    """Add an entry and return it. If the store has that very text, return that entry and add nothing."""
    document = plan.snapshot.document(target_file(plan.snapshot, file))
    kind = kind_for(document, text)
    text = stamp_text(plan, document, _without_marker(text, kind), category)
    near = _entries_near(plan.snapshot, text)
    if twin := find_twin(document.entries if file else near, text):
        plan.report("duplicate", f"already stored as {twin.id}", level="note", path=twin.path, line=twin.line)
        return twin
    if section and document.dialect is not Dialect.MARKDOWN:
        raise UsageError("no-sections", f"{document.path} has no sections; nothing changed", "leave out --section")
    if not section and plan.snapshot.role(document.path) is Role.HOT and any(b.level > 1 for b in document.blocks):
        section = _DEFAULT_SECTION
    changed = add_entry(document, text, kind, sources, section=section and " ".join(section.split()))
    entry = added_entry(document, changed)
    _report_relatives(plan, text, near)
    writes = saved(changed)
    if plan.snapshot.read(document.path) is None:
        writes |= register_topics(plan.snapshot, {document.path: ""})
    plan.add("add", f"add {quoted(read_stamp(text).body)}", writes, entries=[entry.id], sources=sources)
    return entry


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


def _entries_near(snapshot: Snapshot, text: str) -> list[Entry]:
    """Parsing is most of what `add` costs, so skip each topic file where no entry has most of the words."""
    words = {word[:5] for word in re.findall(r"[a-z]{4,}", read_stamp(text).body.lower())}

    def may_hold(path: str) -> bool:
        content = snapshot.text(path).lower()
        parts = [content] if "\n" in text else re.split(r"\n(?=[-*+] |[|\n])", content)
        return any(sum(map(part.__contains__, words)) * 2 >= len(words) + bool(words) for part in parts)

    paths = [*snapshot.paths(Role.HOT), *filter(may_hold, snapshot.paths(Role.TOPIC))]
    return [entry for path in paths for entry in snapshot.document(path).entries]


def _report_relatives(plan: Plan, text: str, near: Sequence[Entry]) -> None:
    """Likeness only names other entries here. It never merges or overwrites one."""
    for other, found in related_to(text, near)[:3]:
        verb = {Relation.CONFLICT: "may contradict", Relation.REFINES: "adds to"}.get(found.relation, "may repeat")
        fix = "`memgit resolve` weighs the evidence" if found.relation is Relation.CONFLICT else None
        message = f"this {verb} {other.id} {quoted(other.text, 80)}"
        plan.report("related", message, level="note", path=other.path, line=other.line, fix=fix)


def _report_copies(plan: Plan, claim: str) -> list[Entry]:
    entries = plan.snapshot.entries(*ENTRY_ROLES, Role.READ_ONLY, Role.RECALL, Role.OBSERVATIONS)
    copies = [
        entry for entry in entries if any(restates(line, claim) for line in {entry.text, *entry.text.split("\n")})
    ]
    for copy in copies:
        message = f"{copy.id} still says this: {quoted(copy.text, 80)}"
        plan.report(
            "retracted-copy", message, path=copy.path, line=copy.line, fix=f"`memgit forget {copy.id}` removes it"
        )
    return copies


def target_file(snapshot: Snapshot, file: str | None) -> str:
    """Return the hot or topic file that `file` means, which need not exist yet, or the main one."""
    if file is None:
        hot = snapshot.paths(Role.HOT)
        if path := snapshot.path_of(Role.HOT):
            return path
        raise UsageError("which-file", listing("this store has no main memory file", hot), "choose with --file")
    name = posixpath.normpath(file)
    is_from_root = snapshot.rule(name) is not None or snapshot.read(name.lstrip("./")) is not None
    choices = [name] if is_from_root else [find_path(snapshot, name), snapshot.layout.folder + name]
    path = next((path for path in choices if path and snapshot.role(path) in (*ENTRY_ROLES, Role.READ_ONLY)), None)
    if path is None:
        globs = [rule.glob for rule in snapshot.layout.rules if rule.role in ENTRY_ROLES]
        message = f"{file} is not a file for entries in the {snapshot.layout.name} layout; nothing changed"
        raise RefusedError("outside-layout", message, f"use one of {', '.join(globs)}")
    _require_writable(snapshot, path)
    return path


def kind_for(document: Document, text: str) -> Kind:
    if document.dialect is Dialect.DELIMITED:
        return Kind.DELIMITED
    return Kind.ROW if re.fullmatch(r"\|.*\|", text) else Kind.BULLET


def stamp_text(plan: Plan, document: Document, text: str, category: str | None = None) -> str:
    """Date and categorise `text` if that was asked for, or if it is the custom in a `§` file."""
    stamp = read_stamp(text)
    if category is not None:
        if not re.fullmatch(r"[^\[\]\n]{1,200}", category):
            raise UsageError("bad-category", f"{category!r} is not a category", "try fact, env, pref or proj:PATH")
        return str(Stamp(stamp.day or plan.today, category, stamp.body))
    dated = sum(read_stamp(entry.text).day is not None for entry in document.entries)
    if document.dialect is Dialect.DELIMITED and dated * 2 >= max(len(document.entries), 1) and not stamp.day:
        return str(Stamp(plan.today, stamp.category or "fact", stamp.body))
    return text


def find_twin(entries: Sequence[Entry], text: str) -> Entry | None:
    """Return an entry with exactly this text, whatever its stamp, tags and spacing."""
    wanted = entry_id(read_stamp(text).body)
    stamped = (e for e in entries if e.text[:1] == "[" and entry_id(read_stamp(e.text).body) == wanted)
    return next((entry for entry in entries if entry.id == wanted), None) or next(stamped, None)


def added_entry(before: Document, after: Document) -> Entry:
    """Return the one entry that `after` has more."""
    pairs = zip(before.entries, after.entries, strict=False)
    return next((new for old, new in pairs if old.id != new.id), after.entries[-1])


def _without_marker(text: str, kind: Kind) -> str:
    match = MARKER.match(text)
    if kind is Kind.BULLET and match and match["marker"] in "-*+":
        return clean_text(text[match.end() :])
    return text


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
    text = _without_marker(text, kind)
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


def _require_writable(snapshot: Snapshot, path: str) -> None:
    if snapshot.role(path) is Role.READ_ONLY:
        message = f"{path} is read-only in the {snapshot.layout.name} layout; nothing changed"
        raise RefusedError("read-only", message, "put the change in another memory file, with --file")


def _require_editable(snapshot: Snapshot, entry: Entry, protected: bool) -> None:
    _require_writable(snapshot, entry.path)
    if snapshot.role(entry.path) is Role.LOG:
        message = f"{entry.where} is in a log, and logs only grow; nothing changed"
        raise RefusedError("log-rewritten", message, "add a correction with `memgit note`")
    if is_protected(entry) and not protected:
        message = f"{entry.id} is a [{read_stamp(entry.text).category}] entry, which is protected; nothing changed"
        raise RefusedError("protected", message, "pass --protected to change it all the same")
