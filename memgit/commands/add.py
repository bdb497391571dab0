"""`add`: choosing the file, form and stamp of a new entry, and naming those that are like it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from memgit.commands.memories.adding import NOTE_TYPES, list_note, new_note
from memgit.commands.topics import open_described, register_topics
from memgit.engine.arguments import resolve_sources
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError, UsageError
from memgit.formats.blocks import Dialect
from memgit.formats.comments import is_superseded
from memgit.formats.document import Document
from memgit.formats.entries import Stamp, identifying_words, read_stamp
from memgit.formats.placement import add_entry, find_heading
from memgit.formats.refs import split_tags
from memgit.gate.rules.host_front_matter import is_marked_read_only
from memgit.history.index.postings import Pool
from memgit.messages import listing, quoted
from memgit.model import Entry, Kind, Result
from memgit.remedies import Option, Remedy
from memgit.store.identity import Place, find_same_words, place_of, words_in_place
from memgit.store.layouts import ENTRY_ROLES, LISTED_ROLES, LOADED_ROLES, Role
from memgit.store.memories import Memories
from memgit.store.pairs import related_to
from memgit.store.selection import find_path
from memgit.store.snapshot import Snapshot, saved
from memgit.text.cleaning import clean_text, without_marker
from memgit.text.ranking import Scores
from memgit.text.relations import Relation
from memgit.text.search_terms import search_terms

_DEFAULT_SECTION = "Notes"
_MAX_COMPARED = 8
_MAX_RELATIVES = 3
_RELATION_VERBS = {Relation.CONFLICT: "may contradict", Relation.REFINES: "adds to"}


@dataclass(frozen=True)
class EntryResult(Result):
    """`entry` is the entry as it now stands. After a skipped duplicate it is the one that was there."""

    entry: Entry


def add(
    workspace: Workspace,
    text: str,
    sources: Sequence[str],
    file: str | None,
    section: str | None,
    category: str | None,
    dry_run: bool,
) -> EntryResult:
    title = None if section is None else clean_text(section.lstrip("# "), "section")

    def job(plan: Plan) -> Entry:
        bare, refs = read_text_and_sources(workspace, plan.snapshot, text, sources)
        near = _entries_near(workspace, plan.snapshot, bare)
        if file:
            plan.named.add(target_file(plan.snapshot, file))
        return plan_add(plan, bare, refs, near, file=file, section=title, category=category)

    outcome = run_job(workspace, job, dry_run=dry_run, cites_caller=True)
    return outcome.extended(EntryResult, entry=outcome.value)


def read_text_and_sources(
    workspace: Workspace, snapshot: Snapshot, text: str, sources: Sequence[str]
) -> tuple[str, list[str]]:
    """Check what a user gave for an entry. A tag typed into the text counts as a source."""
    bare, tags = split_tags(clean_text(text))
    return clean_text(bare), resolve_sources(workspace, snapshot, [*tags, *sources])


def plan_add(
    plan: Plan,
    text: str,
    sources: Sequence[str],
    near: Sequence[Entry],
    *,
    file: str | None = None,
    section: str | None = None,
    category: str | None = None,
) -> Entry:
    """Add an entry and return it. If its words are there already, return that entry and add nothing.

    `near` has at least the entries that may say something like `text`.
    """
    document = open_described(plan.snapshot, target_file(plan.snapshot, file))
    kind = kind_for(document, text)
    text = without_marker(text, kind)
    is_note = Memories(plan.snapshot).is_note(document.path)
    if is_note and not document.text.strip():
        document = new_note(plan.snapshot, document.path, text, category, plan.now)
        # The front matter has it now.
        category = None if category and category.lower() in NOTE_TYPES else category
    text = stamp_text(plan, document, text, category)
    if twin := _find_duplicate(document, near, text, file=file, section=section):
        plan.report("duplicate", f"already stored as {twin.id}", level="note", path=twin.path, line=twin.line)
        return twin
    if section and not document.dialect.is_markdown:
        hint = Remedy("leave out ", Option("--section"))
        raise UsageError("no-sections", f"{document.path} has no sections; nothing changed", hint)

    elsewhere = find_same_words(near, text) if section else None
    heading = " ".join(section.split()) if section else _default_section(plan.snapshot, document)
    changed = add_entry(document, text, kind, sources, section=heading)
    entry = added_entry(document, changed)
    _report_relatives(plan, text, near, elsewhere)

    writes = saved(changed)
    if is_note:
        writes |= list_note(plan.snapshot.with_files(writes), document.path, text)
    elif plan.snapshot.read(document.path) is None:
        writes |= register_topics(plan.snapshot, {document.path: ""})
    subject = f"add {quoted(read_stamp(text).body)}"
    plan.add("add", subject, writes, entries=[entry.id], sources=sources, written=[entry])
    return entry


def target_file(snapshot: Snapshot, file: str | None) -> str:
    """Return the file of entries that `file` means, which need not exist yet, or the main one."""
    if file is None:
        if main := snapshot.path_of(Role.HOT):
            return main
        message = listing("this store has no main memory file", snapshot.paths(Role.HOT))
        raise UsageError("which-file", message, Remedy("choose with ", Option("--file")))
    for path in _possible_paths(snapshot, snapshot.real_name(posixpath.normpath(file))):
        if path and snapshot.role(path) in (*LISTED_ROLES, Role.READ_ONLY):
            require_writable(snapshot, path, Remedy("choose another memory file with ", Option("--file")))
            return _in_existing_case(snapshot, path)
    globs = [rule.glob for rule in snapshot.layout.rules if rule.role in ENTRY_ROLES]
    message = f"{file} is not a file for entries in the {snapshot.layout.name} layout; nothing changed"
    raise RefusedError("outside-layout", message, f"use one of {', '.join(globs)}")


def _in_existing_case(snapshot: Snapshot, path: str) -> str:
    """The host would not load a `memory.md` beside its `MEMORY.md`, and a clone on macOS could not hold both."""
    if snapshot.read(path) is not None:
        return path
    role = snapshot.role(path)
    others = snapshot.paths(role) if role else []
    return next((other for other in others if other.casefold() == path.casefold()), path)


def _possible_paths(snapshot: Snapshot, name: str) -> list[str | None]:
    """A name that fits from the store's root means that. Any other may be short for a file in the memory folder."""
    if snapshot.rule(name) is not None or snapshot.read(name.lstrip("./")) is not None:
        return [name]
    if snapshot.layout.topics_are_memories and "." not in name:
        return _possible_paths(snapshot, f"{name}.md")
    return [find_path(snapshot, name), snapshot.layout.folder + name]


def _default_section(snapshot: Snapshot, document: Document) -> str | None:
    """At the end of a hot file with sections, an entry would seem to belong to whichever comes last."""
    has_sections = any(block.level > 1 for block in document.blocks)
    if has_sections and snapshot.role(document.path) in LOADED_ROLES:
        return _DEFAULT_SECTION
    return None


def require_writable(snapshot: Snapshot, path: str, hint: str) -> None:
    if snapshot.role(path) is Role.READ_ONLY:
        message = f"{path} is read-only in the {snapshot.layout.name} layout; nothing changed"
    elif is_marked_read_only(snapshot, path):
        message = f"{path} has {snapshot.layout.read_only_key}: true in its front matter; nothing changed"
    else:
        return
    raise RefusedError("read-only", message, hint)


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
    return with_customary_date(plan, document, text, default_category="fact")


def with_customary_date(plan: Plan, document: Document, text: str, default_category: str | None = None) -> str:
    """Date `text` if that is the custom in a `§` file. A job gives no default, since a category lets an entry decay."""
    stamp = read_stamp(text)
    if document.dialect is Dialect.DELIMITED and not stamp.day and _is_half_dated(document):
        return str(Stamp(plan.today, stamp.category or default_category, stamp.body))
    return text


def _is_half_dated(document: Document) -> bool:
    dated = [entry for entry in document.entries if read_stamp(entry.text).day]
    return bool(dated) and len(dated) * 2 >= len(document.entries)


def _find_duplicate(
    document: Document, near: Sequence[Entry], text: str, *, file: str | None, section: str | None
) -> Entry | None:
    """Look for these words in the place that was named, or in the whole store if none was."""
    superseded = {entry for entry in document.entries if is_superseded(document.comments_on(entry))}
    current = [entry for entry in document.entries if entry not in superseded]
    if not section or not document.dialect.is_markdown:
        return find_same_words(current if file else [entry for entry in near if entry not in superseded], text)
    heading = find_heading(document, section)
    if heading is None:
        return None
    wanted = Place(document.path, heading.title)
    return find_same_words([entry for entry in current if place_of(entry) == wanted], text)


def added_entry(before: Document, after: Document) -> Entry:
    """Return the one entry that `after` has more."""
    for old, new in zip(before.entries, after.entries, strict=False):
        if words_in_place(old) != words_in_place(new):
            return new
    return after.entries[-1]


def _entries_near(workspace: Workspace, snapshot: Snapshot, text: str) -> list[Entry]:
    """Return the entries that match `text` best, and all that have every term of it."""
    wanted = set(search_terms(read_stamp(identifying_words(text)).body))
    if not wanted:
        return snapshot.entries()

    def choose(scores: Scores) -> set[int]:
        complete = [passage for passage, matched in scores.matched.items() if matched == len(wanted)]
        return {*complete, *scores.best(_MAX_COMPARED)}

    library = workspace.library(snapshot)
    matches = library.rank(Pool(library.live(*ENTRY_ROLES)), wanted, choose).matches
    hot_paths = snapshot.paths(Role.HOT)
    spots = []
    for match in matches:
        # Parsing is most of what `add` costs, so a topic is read only for an entry that has most of the terms.
        has_most = 2 * match.matched > len(wanted)
        spots += [spot for spot in match.spots if has_most or spot.file.path in hot_paths]
    spots.sort(key=lambda spot: (spot.file.path not in hot_paths, spot))
    return [library.entries(spot.file)[spot.position] for spot in spots]


def _report_relatives(plan: Plan, text: str, near: Sequence[Entry], elsewhere: Entry | None) -> None:
    """Similarity only names other entries here. It never merges or overwrites one.

    `elsewhere` has the same words in another place, and is named first.
    """
    relatives = []
    for other, found in related_to(text, near):
        if other != elsewhere and not plan.start.is_superseded(other):
            relatives.append((other, found.relation))
    if elsewhere:
        relatives.insert(0, (elsewhere, Relation.DUPLICATE))
    for other, relation in relatives[:_MAX_RELATIVES]:
        verb = _RELATION_VERBS.get(relation, "may repeat")
        fix = "`memgit resolve` weighs the evidence" if relation is Relation.CONFLICT else None
        message = f"this {verb} {other.id} {quoted(other.text, 80)}"
        plan.report("related", message, level="note", path=other.path, line=other.line, fix=fix)
