"""What `reflect` imported from files outside the store, by the digests that name it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from posixpath import commonpath, dirname

from memgit.formats import trailers
from memgit.formats.imported import ImportedLines, read_imported
from memgit.formats.text import plain_text
from memgit.git.commits import Commit
from memgit.history.evidence.kind import Passage

_MAX_FILE_BYTES = 16 * 1024 * 1024


class Imports:
    """`commits` are those that imported anything. Each item is printed from its file, while that still has it."""

    def __init__(self, commits: Iterable[Commit]) -> None:
        self._read_file = cache(_read_file)
        self._items: dict[str, list[ImportedLines]] = {}
        self._inventories: dict[str, list[ImportedLines]] = {}
        for commit in commits:
            found = trailers.read_trailers(commit.message)
            imported = list(filter(None, map(read_imported, found.get(trailers.IMPORTED, ()))))
            for lines in imported:
                self._items.setdefault(f"sha256:{lines.id}", []).append(lines)
            # The last source of an import is its inventory.
            for ref in found.get(trailers.SOURCE, ())[-1:]:
                self._inventories.setdefault(ref, []).extend(imported)

    def find(self, ref: str) -> list[Passage]:
        """Return the pieces of an item, or for an inventory, one passage that lists all that was imported from it."""
        if ref in self._items:
            return self._to_passages(self._items[ref])
        parts = self._to_passages(self._inventories.get(ref, ()))
        if not parts:
            return []
        folder = commonpath([dirname(part.path) for part in parts])
        places = "\n".join(part.heading for part in parts)
        return [Passage(ref, folder, folder, 1, None, places, parts=parts)]

    def _to_passages(self, imported: Sequence[ImportedLines]) -> list[Passage]:
        # Several commanders may have imported the same lines, and by several ids.
        distinct = {(lines.path, lines.first, lines.digest): lines for lines in imported}
        return list(map(self._to_passage, distinct.values()))

    def _to_passage(self, lines: ImportedLines) -> Passage:
        if found := lines.find_in(self._read_file(lines.path)):
            first, data = found
            text = said = plain_text(data).rstrip()
        else:
            first = lines.first
            text = f"(imported from lines {first}-{lines.last} of this file, which has since changed or is not here)"
            said = ""
        return Passage(f"sha256:{lines.id}", f"{lines.path}:{first}", lines.path, first, None, text, said=said)


def _read_file(path: str) -> bytes:
    """A cloned history may name any path, so a pipe or a device is not opened. Only lines of a known digest show."""
    file = Path(path)
    with suppress(OSError, ValueError):
        if file.is_file() and 0 < file.stat().st_size <= _MAX_FILE_BYTES:
            return file.read_bytes()
    return b""
