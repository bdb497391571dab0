"""Mass loss in instruction files. Developers rewrite, rename and split these all the time, so only words count.

A file is *wiped* if most of its words are gone, and neither it nor another file that the change wrote has
anything in their place.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from posixpath import basename, dirname, join, normpath

from memgit.errors import RefusedError
from memgit.formats.blocks import Dialect
from memgit.formats.document import parse_document
from memgit.formats.pointers import find_imports, find_pointers
from memgit.gate.changeset import Changeset, Trees
from memgit.gate.restoring import restore_remedy
from memgit.gate.rules.losses import is_mass_loss, name_entries
from memgit.gate.rules.new_secrets import is_redaction
from memgit.messages import counted
from memgit.model import Entry, Finding
from memgit.store.instructions import governed_folder, targets_of
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.text.tokens import terms

_MAX_WIPED_PERCENT = 15
"""With no more than this left, a file is wiped however few entries it had."""
_MAX_POINTER_TERMS = 25
"""A file that names another in no more words than these only sends the reader there."""
_MIN_MOVED_SHARE = 2 / 3
"""An entry lives on in another that has this much of its terms."""
_PROSE_SUFFIXES = (".md", ".mdc", ".mdx", ".txt", ".rst")


def check_wipes(changeset: Changeset) -> Iterator[Finding]:
    change = _Change(changeset)
    for path in changeset.having(Role.INSTRUCTIONS):
        if lost := change.find_wiped(path):
            total = len(changeset.before.any_document(path).entries)
            share = counted(total, "entry") if len(lost) == total else f"{len(lost)} of {total} entries"
            ids = tuple(entry.id for entry in lost)
            fix = restore_remedy(changeset, [path])
            message = f"this file was {_fate_of(changeset.after, path)}, which loses {share}: {name_entries(lost)}"
            yield Finding("mass-loss", "error", path, 1, message, fix, entries=ids, key=ids)


def _fate_of(after: Snapshot, path: str) -> str:
    if after.read(path) is None:
        return "deleted"
    return "cut down" if after.any_document(path).entries else "emptied"


class _Change:
    def __init__(self, changeset: Changeset) -> None:
        self._changeset = changeset
        self._before = changeset.before
        self._after = changeset.after

    def find_wiped(self, path: str) -> list[Entry]:
        """Return the entries that a file lost, or none unless it was wiped."""
        old, new = self._before.text(path), self._after.text(path)
        # Most edits leave a file about as long as it was, and are not worth a parse.
        if len(new) >= len(old) and new.count("<!--") <= old.count("<!--"):
            return []
        entries = self._before.any_document(path).entries
        left = self._after.any_document(path).entries
        if not self._is_too_little(left, entries, entries) or self._is_meant(path):
            return []

        left_ids = {entry.id for entry in left}
        gone = [entry for entry in entries if entry.id not in left_ids]
        moved_ids = {entry.id for entry in _find_among(gone, self._written_beside(path))}
        # Nobody who means to drop a copy leaves an empty file in its place.
        if left or self._after.read(path) is None:
            moved_ids |= self._ids_that_hold_at(path)
        moved = [entry for entry in gone if entry.id in moved_ids]
        lost = [entry for entry in gone if entry.id not in moved_ids]
        # New files of as many words are a split, even if all was reworded on the way.
        kept = max([*left, *moved], [*left, *self._new_instructions], key=_size)
        return lost if self._is_too_little(kept, entries, lost) else []

    def _is_too_little(self, kept: Sequence[Entry], entries: Sequence[Entry], lost: Sequence[Entry]) -> bool:
        settings = self._after.settings.gate
        kept_percent = 100 * _size(kept) / max(_size(entries), 1)
        if not lost or 100 - kept_percent <= settings.mass_loss_percent:
            return False
        return kept_percent <= _MAX_WIPED_PERCENT or is_mass_loss(settings, len(lost), len(entries))

    def _is_meant(self, path: str) -> bool:
        changeset = self._changeset
        if changeset.converts(path) or is_redaction(self._before.text(path), self._after.text(path)):
            return True
        if _only_points_on(self._after, path) or _only_points_on(self._before, path):
            return True
        # An import takes the place of the text, whatever is said beside it.
        if _imported_by(self._after, path) - _imported_by(self._before, path):
            return True
        if self._after.read(path) is not None or changeset.trees is None:
            return False
        # What git still has by this name is a symlink, or a folder such as .clinerules.
        name = changeset.trees.prefix + path
        if changeset.trees.has(name):
            return not _is_dead_link(name, changeset.trees)
        return self._went_with_its_package(path, changeset.trees)

    def _went_with_its_package(self, path: str, trees: Trees) -> bool:
        folder = governed_folder(path)
        if not folder:
            return False
        inside = [other for other in self._changed if other.startswith(folder)]
        code = [other for other in inside if not self._after.is_instructions(other)]
        gone = [other for other in code if not trees.has(trees.prefix + other)]
        return len(gone) > len(self._after.files.find(f"{folder}**"))

    def _ids_that_hold_at(self, path: str) -> set[str]:
        """Return the ids of the other instructions for the package of `path`, and for those around it."""
        ids: set[str] = set()
        for other in self._after.paths(Role.INSTRUCTIONS):
            if other != path and governed_folder(path).startswith(governed_folder(other)):
                ids.update(entry.id for entry in self._after.any_document(other).entries)
        return ids

    def _written_beside(self, path: str) -> list[Entry]:
        """Return the entries that the change wrote into any other file of prose."""
        written: list[Entry] = []
        for other in self._changed:
            is_prose = self._after.is_instructions(other) or other.lower().endswith(_PROSE_SUFFIXES)
            if other == path or not is_prose:
                continue
            # A file past the parser's limits is not where a few instructions went.
            with suppress(RefusedError):
                # Of a file that is no memory, a check of the work tree has only the new version.
                old = self._before.any_document(other).entries if self._before.role(other) else ()
                old_ids = {entry.id for entry in old}
                new = parse_document(other, self._after.read(other) or b"", Dialect.MARKDOWN).entries
                written += [entry for entry in new if entry.id not in old_ids]
        return written

    @cached_property
    def _new_instructions(self) -> list[Entry]:
        entries: list[Entry] = []
        for path in self._changeset.having(Role.INSTRUCTIONS):
            if self._before.read(path) is None:
                entries += self._after.any_document(path).entries
        return entries

    @cached_property
    def _changed(self) -> Sequence[str]:
        trees = self._changeset.trees
        return list(dict.fromkeys([*self._changeset.paths, *(trees.list_changed() if trees else ())]))


def _is_dead_link(name: str, trees: Trees) -> bool:
    """Whether a symlink surely ends at no file. What lies outside the repository or in a submodule is unknown."""
    passed = set()
    while (target := trees.read_link(name)) is not None:
        passed.add(name)
        name = normpath(join(dirname(name), target))
        if name in passed:
            return True
        if name.startswith(("/", "../")):
            return False
        if not trees.has(name):
            return not _is_out_of_sight(name, trees)
    return False


def _is_out_of_sight(name: str, trees: Trees) -> bool:
    """Whether `name` is behind a submodule or a link to a folder, in which git lists nothing."""
    folder = dirname(name)
    while folder and not trees.has(folder):
        folder = dirname(folder)
    return bool(folder) and not any(other.startswith(f"{folder}/") for other in trees.list_names())


def _only_points_on(snapshot: Snapshot, path: str) -> bool:
    """Whether a file is little more than the import of another, or a link to other instructions."""
    entries = snapshot.any_document(path).entries
    text = "\n".join(entry.text for entry in entries)
    if not _is_short(text):
        return False
    named = [*find_pointers(text), *(word.rstrip(".,") for word in text.split())]
    targets = [target for name in named for target in targets_of(name, path) if snapshot.is_instructions(target)]
    return any(_can_stand_in(snapshot, target, path) for target in targets) or bool(_imported_by(snapshot, path))


def _imported_by(snapshot: Snapshot, path: str) -> set[str]:
    targets = {target for name in find_imports(snapshot.text(path)) for target in targets_of(name, path)}
    return {target for target in targets if _can_stand_in(snapshot, target, path)}


def _can_stand_in(snapshot: Snapshot, target: str, path: str) -> bool:
    """Whether `target` has any text, and does not only point back."""
    text = snapshot.text(target)
    points_back = basename(path) in text and not target.endswith(basename(path)) and _is_short(text)
    return target != path and bool(text.strip()) and not points_back


def _is_short(text: str) -> bool:
    return len(terms(text)) <= _MAX_POINTER_TERMS


def _find_among(entries: Sequence[Entry], others: Sequence[Entry]) -> list[Entry]:
    """Return the entries of which one of `others` has most terms."""
    having: dict[str, list[int]] = defaultdict(list)
    for number, other in enumerate(others):
        for term in terms(other.text):
            having[term].append(number)
    found = []
    for entry in entries:
        own = terms(entry.text)
        shared = Counter(number for term in own for number in having[term])
        if shared and max(shared.values()) >= len(own) * _MIN_MOVED_SHARE:
            found.append(entry)
    return found


def _size(entries: Sequence[Entry]) -> int:
    return sum(len(entry.text) for entry in entries)
