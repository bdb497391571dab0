"""A parsed file, and the splices that change one entry and leave every other byte alone."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from memgit.errors import RefusedError
from memgit.formats.blocks import DELIMITER, Block, Dialect, split_blocks
from memgit.formats.entries import read_entry
from memgit.formats.text import Encoding, decode
from memgit.model import ENTRY_KINDS, Entry, Kind


@dataclass(frozen=True)
class Document:
    """Every edit returns a new document, after checking that no other entry was disturbed."""

    path: str
    dialect: Dialect
    encoding: Encoding
    blocks: tuple[Block, ...]

    @cached_property
    def text(self) -> str:
        return "".join(block.source for block in self.blocks)

    def render(self) -> bytes:
        return self.encoding.encode(self.text, self.path)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        found, section = [], ""
        for block in self.blocks:
            if block.kind is Kind.HEADING:
                section = block.title
            elif block.kind in ENTRY_KINDS:
                raw = block.raw
                entry_id, text, sources = read_entry(raw, block.kind)
                found.append(Entry(entry_id, self.path, block.line, section, text, sources, block.kind, raw))
        return tuple(found)

    @cached_property
    def _index_by_line(self) -> dict[int, int]:
        return {block.line: index for index, block in enumerate(self.blocks)}

    def index_of(self, entry: Entry) -> int:
        """Return the position in `blocks` of one of this document's entries."""
        return self._index_by_line[entry.line]

    def find(self, entry: Entry) -> Entry | None:
        """Return the entry that stands for one read from an earlier version of this file."""
        same = [found for found in self.entries if found.id == entry.id]
        return min(same, key=lambda e: (e.section != entry.section, abs(e.line - entry.line)), default=None)

    @cached_property
    def headers(self) -> Mapping[int, str]:
        """The header of each row's table, by the row's line."""
        found, header = {}, None
        for block in self.blocks:
            if block.kind in (Kind.TABLE_HEADER, Kind.HEADING):
                header = block.raw if block.kind is Kind.TABLE_HEADER else None
            elif block.kind is Kind.ROW and header:
                found[block.line] = header
        return found

    def without(self, entries: Iterable[Entry]) -> "Document":
        return self.replaced(dict.fromkeys(entries))

    def replaced(self, edits: Mapping[Entry, str | None]) -> "Document":
        """Give each entry new lines, or remove it for None."""
        by_index = {self.index_of(entry): raw for entry, raw in edits.items()}
        expected = self._ids() - Counter(entry.id for entry in edits)
        expected.update(read_entry(raw, entry.kind)[0] for entry, raw in edits.items() if raw is not None)
        if self.dialect is Dialect.DELIMITED:
            kept = (by_index.get(self.index_of(entry), entry.raw) for entry in self.entries)
            return self._checked([self._delimited([raw for raw in kept if raw is not None])], expected)
        return self._checked((self._spliced(by_index, gap) for gap in ("", "\n")), expected)

    def inserted(self, index: int, raws: Sequence[str], kind: Kind, *, above: str = "") -> "Document":
        """Put entries before `blocks[index]`. `above` is structure, such as a heading, to go with them."""
        expected = self._ids()
        if kind in ENTRY_KINDS:
            expected.update(read_entry(raw, kind)[0] for raw in raws)
        if self.dialect is Dialect.DELIMITED:
            standing = [entry.raw for entry in self.entries]
            at = sum(block.kind in ENTRY_KINDS for block in self.blocks[:index])
            return self._checked([self._delimited([*standing[:at], *raws, *standing[at:]])], expected)
        raw = ("\n\n" if kind is Kind.PARAGRAPH else "\n").join(raws)
        head = "".join(block.source for block in self.blocks[:index])
        tail = "".join(block.source for block in self.blocks[index:])
        if head and not head.endswith("\n"):
            head += self.encoding.newline
        gaps = (("", ""), ("", "\n"), ("\n", ""), ("\n", "\n"))
        texts = (head + self._native(f"{a}{above}{raw}\n{b}") + tail for a, b in gaps)
        return self._checked(map(self._ended_alike, texts), expected)

    def restructured(self, edits: Mapping[int, str | None]) -> "Document":
        """Rewrite or drop blocks of structure by index. The entries stay as they are."""
        return self._checked((self._spliced(edits, gap) for gap in ("", "\n")), self._ids())

    def _ids(self) -> Counter[str]:
        return Counter(entry.id for entry in self.entries)

    def _native(self, text: str) -> str:
        return text.replace("\n", self.encoding.newline)

    def _ended_alike(self, text: str) -> str:
        """Keep a missing final newline missing, so that undoing an edit restores the bytes."""
        if self.text and not self.text.endswith("\n") and self.dialect is not Dialect.JSONL:
            return re.sub(r"\r?\n\Z", "", text)
        return text

    def _spliced(self, edits: Mapping[int, str | None], gap: str) -> str:
        parts: list[str] = []
        drops_blank = False
        for index, block in enumerate(self.blocks):
            if index not in edits:
                if not (drops_blank and block.kind is Kind.BLANK):
                    parts.append(block.source)
                drops_blank = False
            elif (raw := edits[index]) is not None:
                ending = "\r\n" if block.source.endswith("\r\n") else "\n"
                parts.append((raw + "\n").replace("\n", ending if "\n" in block.source else self._native("\n")))
                drops_blank = False
            elif gap:
                parts.append(self._native(gap))
            else:
                # A block that stood between two blank lines takes one of them along.
                drops_blank = self.dialect is Dialect.MARKDOWN and (not parts or not parts[-1].strip())
        if drops_blank and parts:
            parts.pop()
        return self._ended_alike("".join(parts))

    def _delimited(self, raws: Sequence[str]) -> str:
        """Join `§` entries exactly as Hermes would: any other spacing makes it refuse its next write."""
        joined = f"\n{DELIMITER}\n".join(raw.strip() for raw in raws)
        return self._native(joined + ("\n" if joined and self.text.endswith("\n") else ""))

    def _checked(self, texts: Iterable[str], expected: Counter[str]) -> "Document":
        """Return the first spelling that reads back as exactly the expected entries."""
        for text in texts:
            document = parse_document(self.path, self.encoding.encode(text, self.path), self.dialect)
            if document._ids() == expected:
                return document
        if self.dialect is Dialect.DELIMITED:
            cause = f"a line that is only {DELIMITER} separates entries"
            hint = f"take that {DELIMITER} out of the text, or a stray one out of the file"
        else:
            cause = "it would split, or run into its neighbours"
            hint = "check the text for blank lines and rules, and the file for an unclosed ``` or <!--"
        message = f"{self.path} would not read back with this as one entry: {cause}; nothing changed"
        raise RefusedError("not-one-entry", message, hint)


@lru_cache(maxsize=256)
def parse_document(path: str, data: bytes, dialect: Dialect = Dialect.MARKDOWN) -> Document:
    """Parse any bytes. `render()` on the result returns them unchanged."""
    text, encoding = decode(data)
    return Document(path, dialect, encoding, split_blocks(text, dialect, path))
