"""Where the recall notes and their index disagree.

The gate's registry imports this module, so neither it nor what it imports may import the engine.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from memgit.gate.changeset import Changeset
from memgit.model import Finding
from memgit.recall.index import Index, parse_index
from memgit.recall.names import file_name, folded, split_name
from memgit.remedies import Command, Remedy
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

_REINDEX = Command("memgit", "recall", "reindex")


def note_paths(snapshot: Snapshot) -> dict[str, str]:
    """Map the file name of each note to its path."""
    paths = {}
    for path in snapshot.paths(Role.RECALL):
        file = file_name(path)
        if file.lower() != "readme.md" and not file.startswith("."):
            paths[file] = path
    return paths


def read_index(snapshot: Snapshot) -> Index:
    """Return the index, which is empty if there is none yet."""
    path = snapshot.path_of(Role.RECALL_INDEX) or ""
    data = snapshot.read(path) if path else None
    return parse_index(path, data, note_paths(snapshot))


def check_index(changeset: Changeset) -> Iterator[Finding]:
    """The gate's rule: report the disagreements that a change brought."""

    def find(snapshot: Snapshot) -> Iterator[Finding]:
        for finding in find_disagreements(snapshot):
            yield replace(finding, key=(finding.code, finding.message))

    return changeset.newly_found(find)


def find_disagreements(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield `recall-duplicate`, `recall-missing` and `recall-orphan`. No note is opened."""
    paths = note_paths(snapshot)
    index = read_index(snapshot)
    yield from _check_rows(index, paths)
    yield from _check_notes(index, paths)


def _check_rows(index: Index, files: Collection[str]) -> Iterator[Finding]:
    """Report each row that repeats another, or that has no note."""
    present = {folded(file) for file in files}
    listed: set[str] = set()
    for row in index.rows:
        file = folded(row.file)
        if file in listed:
            message = f"{row.file} is listed more than once, so its number is a duplicate"
            fix = Remedy("correct the number if it is another note, or merge the lines with ", _REINDEX)
            yield Finding("recall-duplicate", "error", index.path, row.line, message, fix)
        elif file not in present:
            message = f"{row.file} is in the index, but the file is missing"
            fix = Remedy("restore it from git, or take it out with ", _REINDEX)
            yield Finding("recall-missing", "error", index.path, row.line, message, fix)
        listed.add(file)


def _check_notes(index: Index, paths: Mapping[str, str]) -> Iterator[Finding]:
    """Report each note that has the number of another, or that has no row."""
    listed = {folded(row.file) for row in index.rows}
    owners: dict[tuple[str, int], str] = {}
    for file, path in paths.items():
        name = split_name(file)
        owner = owners.setdefault((name.key, name.number), file)
        if owner != file:
            message = f"{file} has the same number as {owner}, so one is a duplicate"
            fix = Remedy("rename one to the next free number of its series, then run ", _REINDEX)
            yield Finding("recall-duplicate", "error", path, None, message, fix)
        if folded(file) not in listed:
            message = f"{file} is an orphan: the index does not list it"
            yield Finding("recall-orphan", "error", path, None, message, Remedy("add it with ", _REINDEX))
