"""Whether a word occurs anywhere in a project's code as it is now, be it only in a comment or a setting."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from string import ascii_letters, digits

from memgit.commands.verify.project.file_kinds import is_prose, is_source
from memgit.commands.verify.project.work_tree import WorkTree
from memgit.git.objects import hash_blob

_WORD_BYTES = frozenset(f"{ascii_letters}{digits}_".encode())
_TO_WORDS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
# A larger file that is no source is data, such as a recorded reply. A project can have gigabytes of them.
_MAX_SETTING_BYTES = 200_000


class Occurrences:
    def __init__(self, tree: WorkTree, is_memory: Callable[[str], bool]) -> None:
        self._tree = tree
        self._is_memory = is_memory
        self._words: set[bytes] = set()
        self._as_staged: set[str] = set()
        self._is_whole = bool(tree.tracked)

    def has(self, word: str) -> bool:
        if self.has_in_source(word):
            return True
        wanted = word.encode()
        pattern = re.compile(rb"\b%s\b" % re.escape(wanted))
        return any(wanted in content and pattern.search(content) for content in self._settings)

    def has_in_source(self, word: str) -> bool:
        """Files are read only until the word turns up, and none twice. One that cannot be read may have any word."""
        wanted = word.encode()
        while wanted not in self._words and (found := next(self._unread, None)) is not None:
            self._words |= found
        return wanted in self._words or not self._is_whole

    def list_edited_sources(self) -> list[str]:
        """Return the source files that are not as they were staged."""
        self._words.update(*self._unread)
        return [path for path in self._tree.tracked if is_source(path) and path not in self._as_staged]

    @cached_property
    def _unread(self) -> Iterator[set[bytes]]:
        """The words of each source file, and of its path, which names a module."""
        for path, content in self._tree.read(self._list_sources()):
            if content is None:
                self._is_whole = False
                continue
            staged = self._tree.tracked.get(path)
            if staged and staged.blob == hash_blob(self._tree.repo.object_format, content):
                self._as_staged.add(path)
            yield set((content + b" " + os.fsencode(path)).translate(_TO_WORDS).split())

    def _list_sources(self) -> Iterator[str]:
        yield from filter(is_source, self._tree.tracked)
        yield from filter(is_source, self._tree.untracked)

    @cached_property
    def _settings(self) -> list[bytes]:
        """What is neither source nor prose: workflows, templates, scripts. An untracked one may hold keys."""
        paths = filter(self._is_setting, self._tree.tracked)
        return [content for _, content in self._tree.read(paths, _MAX_SETTING_BYTES) if content]

    def _is_setting(self, path: str) -> bool:
        return not (is_source(path) or is_prose(path) or self._is_memory(path))
