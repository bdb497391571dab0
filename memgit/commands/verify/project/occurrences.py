"""Whether a word occurs anywhere in a project's code as it is now, be it only in a comment or a setting."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from string import ascii_letters, digits

from memgit.commands.verify.project.file_kinds import is_prose, is_source
from memgit.commands.verify.project.work_tree import WorkTree
from memgit.git.objects import hash_blob

_WORD_BYTES = frozenset(f"{ascii_letters}{digits}_".encode())
_TO_WORDS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_SNIFFED_BYTES = 8000


class Occurrences:
    """Files are read only until the word turns up, and none is read twice."""

    def __init__(self, tree: WorkTree, is_memory: Callable[[str], bool]) -> None:
        self._tree = tree
        self._is_memory = is_memory
        self._words: set[bytes] = set()
        self._as_staged: set[str] = set()
        self._is_whole = bool(tree.tracked)

    def has(self, word: str) -> bool:
        """If some source cannot be read, it may have any word."""
        wanted = word.encode()
        while wanted not in self._words and (found := next(self._unread, None)) is not None:
            self._words |= found
        return wanted in self._words or not self._is_whole

    def list_edited_sources(self) -> list[str]:
        """Return the source files that are not as they were staged. It takes a word that turned up nowhere to know."""
        sources = filter(is_source, self._tree.tracked)
        return [path for path in sources if path not in self._as_staged]

    @cached_property
    def _unread(self) -> Iterator[set[bytes]]:
        object_format = self._tree.repo.object_format
        for path, content in self._tree.read(self._list_code()):
            if content is None:
                self._is_whole = self._is_whole and not is_source(path)
            elif b"\0" not in content[:_SNIFFED_BYTES] or is_source(path):
                if (file := self._tree.tracked.get(path)) and file.blob == hash_blob(object_format, content):
                    self._as_staged.add(path)
                # A module or a program is named by its file.
                yield set((content + b" " + os.fsencode(path)).translate(_TO_WORDS).split())

    def _list_code(self) -> Iterator[str]:
        yield from filter(is_source, self._tree.tracked)
        yield from filter(self._is_setting, self._tree.tracked)
        # What git does not track may be keys or data, of which only source is ours to read.
        yield from filter(is_source, self._tree.untracked)

    def _is_setting(self, path: str) -> bool:
        """Whether it is neither source nor prose, as a workflow, a template or a script with no suffix is."""
        return not (is_source(path) or is_prose(path) or self._is_memory(path))
