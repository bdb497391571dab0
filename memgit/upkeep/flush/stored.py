"""What promotion needs of the store, without a pass over all of it for each fact."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from memgit.engine.plan import Plan
from memgit.formats.document import Document
from memgit.formats.entries import format_entry, marker_of, read_entry, read_stamp
from memgit.formats.text import decode
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.identity import is_exact_copy
from memgit.store.snapshot import Snapshot
from memgit.text.index import NeighbourIndex
from memgit.text.subjects import bare_text

_NEIGHBOURS = 12
_PLAIN_BULLET = lazy_pattern(r"[-*+] (?:[^\W\d]|\*\*\w|`\w|\d+ )[^\r\n]*")


class Stored:
    """The entries as promotion leaves them. Their line numbers go stale, so `locate` one to edit it."""

    def __init__(self, plan: Plan) -> None:
        self._start = plan.snapshot
        self._entries: list[Entry] = []
        self._gone: set[int] = set()
        self._by_words: dict[str, list[int]] = defaultdict(list)

    @cached_property
    def _index(self) -> NeighbourIndex:
        index = NeighbourIndex([])
        for entry in self._start.entries():
            self._put(index, entry)
        return index

    def near(self, text: str) -> list[Entry]:
        """Return the entries most like `text`, and every one that has the same words."""
        positions = {*self._index.neighbours(text, _NEIGHBOURS), *self._by_words.get(_index_key(text), ())}
        return [self._entries[n] for n in sorted(positions - self._gone)]

    def add(self, entry: Entry) -> None:
        self._put(self._index, entry)

    def replace(self, old: Entry, changed: Document, new_id: str) -> None:
        self.add(next(entry for entry in changed.entries if entry.id == new_id and entry.section == old.section))
        alike = (n for n in self._by_words[_index_key(old.text)] if n not in self._gone)
        self._gone.add(next(n for n in alike if is_exact_copy(self._entries[n], old)))

    def _put(self, index: NeighbourIndex, entry: Entry) -> None:
        index.add(entry.text)
        self._by_words[_index_key(entry.text)].append(len(self._entries))
        self._entries.append(entry)


def add_below(snapshot: Snapshot, last: Entry | None, text: str, source: str) -> tuple[Entry, bytes] | None:
    """Return a new bullet below `last`, and the file that has it, or None if that needs a parse to be safe.

    One plain line below another always reads back as one more entry, whatever else is in the file.
    """
    if last is None or last.kind is not Kind.BULLET:
        return None
    raw = format_entry(text, Kind.BULLET, [source], marker_of(last.raw))
    content, encoding = decode(snapshot.read(last.path) or b"")
    line = f"\n{last.raw}{encoding.newline}"
    if "|" in raw or not all(map(_PLAIN_BULLET.fullmatch, (last.raw, raw))) or content.count(line) != 1:
        return None
    entry_id, text, sources = read_entry(raw, Kind.BULLET)
    entry = replace(last, id=entry_id, line=last.line + 1, text=text, sources=sources, raw=raw)
    return entry, encoding.encode(content.replace(line, f"{line}{raw}{encoding.newline}"), last.path)


def _index_key(text: str) -> str:
    """Keep only letters and digits, so that texts which any test calls the same words share a key."""
    return " ".join(re.findall(r"[^\W_]+", bare_text(read_stamp(text).body).casefold()))
