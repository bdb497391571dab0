"""`add`: choosing the file, form and stamp of a new entry, and naming those that are like it."""

import posixpath
import re
from collections.abc import Sequence

from memgit.commands.topics import register_topics
from memgit.engine.plan import Plan
from memgit.errors import RefusedError, UsageError
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.formats.entries import Stamp, read_stamp
from memgit.formats.placement import add_entry, find_heading
from memgit.messages import listing, quoted
from memgit.model import Entry, Kind
from memgit.store.identity import Place, find_same_words, place_of, words_in_place
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.pairs import related_to
from memgit.store.selection import find_path
from memgit.store.snapshot import Snapshot, saved
from memgit.text.cleaning import without_marker
from memgit.text.relations import Relation

_DEFAULT_SECTION = "Notes"


def plan_add(
    plan: Plan,
    text: str,
    sources: Sequence[str],
    *,
    file: str | None = None,
    section: str | None = None,
    category: str | None = None,
) -> Entry:
    """Add an entry and return it. If its words are there already, return that entry and add nothing."""
    document = plan.snapshot.document(target_file(plan.snapshot, file))
    kind = kind_for(document, text)
    text = stamp_text(plan, document, without_marker(text, kind), category)
    near = _entries_near(plan.snapshot, text)
    if twin := _find_duplicate(document, near, text, file=file, section=section):
        plan.report("duplicate", f"already stored as {twin.id}", level="note", path=twin.path, line=twin.line)
        return twin
    if section and document.dialect is not Dialect.MARKDOWN:
        raise UsageError("no-sections", f"{document.path} has no sections; nothing changed", "leave out --section")
    elsewhere = find_same_words(near, text) if section else None
    if not section and plan.snapshot.role(document.path) is Role.HOT and any(b.level > 1 for b in document.blocks):
        section = _DEFAULT_SECTION
    changed = add_entry(document, text, kind, sources, section=section and " ".join(section.split()))
    entry = added_entry(document, changed)
    _report_relatives(plan, text, near, elsewhere)
    writes = saved(changed)
    if plan.snapshot.read(document.path) is None:
        writes |= register_topics(plan.snapshot, {document.path: ""})
    plan.add("add", f"add {quoted(read_stamp(text).body)}", writes, entries=[entry.id], sources=sources)
    return entry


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
    require_writable(snapshot, path)
    return path


def require_writable(snapshot: Snapshot, path: str) -> None:
    if snapshot.role(path) is Role.READ_ONLY:
        message = f"{path} is read-only in the {snapshot.layout.name} layout; nothing changed"
        raise RefusedError("read-only", message, "put the change in another memory file, with --file")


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


def _find_duplicate(
    document: Document, near: Sequence[Entry], text: str, *, file: str | None, section: str | None
) -> Entry | None:
    """Look for these words in the place that was named, or in the whole store if none was."""
    if not section or document.dialect is not Dialect.MARKDOWN:
        return find_same_words(document.entries if file else near, text)
    heading = find_heading(document, section)
    if heading is None:
        return None
    wanted = Place(document.path, heading.title)
    return find_same_words([entry for entry in document.entries if place_of(entry) == wanted], text)


def added_entry(before: Document, after: Document) -> Entry:
    """Return the one entry that `after` has more."""
    pairs = zip(before.entries, after.entries, strict=False)
    return next((new for old, new in pairs if words_in_place(old) != words_in_place(new)), after.entries[-1])


def _entries_near(snapshot: Snapshot, text: str) -> list[Entry]:
    """Parsing is most of what `add` costs, so skip each topic file where no entry has most of the words."""
    words = {word[:5] for word in re.findall(r"[a-z]{4,}", read_stamp(text).body.lower())}

    def may_hold(path: str) -> bool:
        content = snapshot.text(path).lower()
        parts = [content] if "\n" in text else re.split(r"\n(?=[-*+] |[|\n])", content)
        return any(sum(map(part.__contains__, words)) * 2 >= len(words) + bool(words) for part in parts)

    paths = [*snapshot.paths(Role.HOT), *filter(may_hold, snapshot.paths(Role.TOPIC))]
    return [entry for path in paths for entry in snapshot.document(path).entries]


def _report_relatives(plan: Plan, text: str, near: Sequence[Entry], elsewhere: Entry | None) -> None:
    """Similarity only names other entries here. It never merges or overwrites one.

    `elsewhere` has the same words in another place, and is named first.
    """
    relatives = [(other, found.relation) for other, found in related_to(text, near) if other != elsewhere]
    if elsewhere:
        relatives.insert(0, (elsewhere, Relation.DUPLICATE))
    for other, relation in relatives[:3]:
        verb = {Relation.CONFLICT: "may contradict", Relation.REFINES: "adds to"}.get(relation, "may repeat")
        fix = "`memgit resolve` weighs the evidence" if relation is Relation.CONFLICT else None
        message = f"this {verb} {other.id} {quoted(other.text, 80)}"
        plan.report("related", message, level="note", path=other.path, line=other.line, fix=fix)
