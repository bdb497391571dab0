"""Naming and rewording the parts of a memory that are not whole entries: a description, and a listing's hook."""

from memgit.commands.naming import select_to_change
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError
from memgit.formats.descriptions import find_description
from memgit.formats.entries import format_cell, format_entry
from memgit.formats.listings import Listing, is_beside_another
from memgit.formats.pointers import find_pointers, find_wiki_links
from memgit.model import Entry, Kind
from memgit.store.layouts import Role
from memgit.store.memories import Memories
from memgit.store.selection import Choice, Selection, ambiguity_error, find_path, fold_piece, match_entries, split_place
from memgit.store.snapshot import Snapshot


def select_part(workspace: Workspace, snapshot: Snapshot, query: str, *, prefers_hot: bool = False) -> Selection:
    """Find an entry, or else a description: by its line, or in a memory by a piece that no entry has."""
    try:
        return select_to_change(workspace, snapshot, query, prefers_hot=prefers_hot)
    except NotFoundError:
        descriptions = _find_descriptions(snapshot, query.strip())
        if not descriptions:
            raise
    if len(descriptions) > 1:
        raise ambiguity_error(query, [Choice(entry) for entry in descriptions], lambda entry: entry.where)
    return Selection(descriptions[0])


def _find_descriptions(snapshot: Snapshot, query: str) -> list[Entry]:
    place = split_place(query)
    path = find_path(snapshot, place[0]) if place else None
    if place and path:
        description = find_description(snapshot.document(path))
        return [description] if description and description.line == place[1] else []
    memories = Memories(snapshot)
    notes = [memories.at(path) for path in snapshot.paths(Role.TOPIC) if memories.is_note(path)]
    return match_entries([note.description for note in notes if note.description], query)


def with_new_hook(snapshot: Snapshot, selection: Selection, query: str, text: str, sources: list[str]) -> str | None:
    """Return an index line with `text` for its hook, since as a whole line that would leave the note unlisted.

    Return None if the entry is no such line, or if `text` names a file itself.
    """
    names_file = any(pointer.lower().endswith(".md") for pointer in find_pointers(text)) or find_wiki_links(text)
    listing = selected_listing(snapshot, selection, query)
    if listing is None or names_file or listing.target in text:
        return None
    entry = selection.entry
    is_row = entry.kind is Kind.ROW
    if is_row and text.startswith("|"):
        return None
    hook = listing.without_title(" ".join(text.split()))
    raw = listing.reworded(hook=format_cell(hook) if is_row else hook)
    new_sources = [source for source in sources if source not in entry.sources]
    return format_entry(raw, Kind.ROW if is_row else Kind.PARAGRAPH, new_sources) if new_sources else raw


def selected_listing(snapshot: Snapshot, selection: Selection, query: str) -> Listing | None:
    """Return the one listing in the selected lines, or of several the one that has the words of `query`."""
    entry = selection.entry
    listings = [listing for _, listing in Memories(snapshot).listed_by(entry)]
    if len(listings) > 1 or selection.part:
        with_piece = [one for one in listings if fold_piece(query) in fold_piece(one.read(one.span))]
        lines = selection.part or range(1)
        in_lines = [one for one in listings if entry.raw.count("\n", 0, one.span.start) in lines]
        listings = with_piece or [one for one in in_lines if not is_beside_another(one)]
    return listings[0] if len(listings) == 1 else None
