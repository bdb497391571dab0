"""The short line that stays behind when an entry's detail moves to a topic file."""

import re

from memgit.formats.entries import FENCE, format_entry, format_row, marker_of, split_cells
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern

SUMMARY_CHARS = 150
_MIN_SUMMARY_CHARS = 24
_SHRINK_BY_CHARS = 6
_KEY_CELL_CHARS = 90
_ELLIPSIS = "..."
_MIN_KEPT_SHARE = 0.55
# The end of a sentence, but not of "1."; a semicolon; a dash between spaces; an opening bracket; a comma.
_CLAUSE_END = lazy_pattern(r"(?<=[^\s\d][.!?])\s|[;。；]|\s[—–-]\s|\s\(|,\s")
_WORD_END = lazy_pattern(" ")
# `code`, **bold**, [a link](url) and (brackets).
_UNBREAKABLE = lazy_pattern(r"`[^`]*`|\*\*.+?\*\*|\[[^\]]*\]\([^)]*\)|\([^()]*\)")


def pointer_to(topic: str) -> str:
    """Return the words with which a short line names the file that has its detail."""
    return f"(see `{topic}`)"


def short_line(entry: Entry, header: str | None, topic: str, max_chars: int | None, summary: str | None = None) -> str:
    """Return the entry as one line, with a pointer to `topic` and its latest tag. `header` is that of its table.

    The text shrinks until the line is within `max_chars`, or until too little would be left of it.
    """
    pointer = pointer_to(topic)
    cells = _cells_of(entry, header)

    def render(text_chars: int) -> str:
        if entry.kind is Kind.ROW:
            text = _short_row(cells, text_chars, pointer, summary)
        else:
            text = f"{_shorten(summary or _opening_line(entry), text_chars)} {pointer}"
        return format_entry(text, entry.kind, entry.sources[-1:], marker_of(entry.raw))

    text_chars = SUMMARY_CHARS
    line = render(text_chars)
    while max_chars is not None and len(line) > max_chars and text_chars > _MIN_SUMMARY_CHARS:
        text_chars -= _SHRINK_BY_CHARS
        line = render(text_chars)
    return line


def _opening_line(entry: Entry) -> str:
    for line in entry.text.split("\n"):
        if line.strip() and not FENCE.match(line):
            return line
    return "Code"


def _cells_of(entry: Entry, header: str | None) -> list[str]:
    cells = split_cells(entry.text)
    if not header:
        return cells
    width = len(split_cells(header.partition("\n")[0]))
    if len(cells) > width:
        # An unescaped pipe in the detail reads as more cells than the table has.
        cells[width - 1 :] = ["\\|".join(cells[width - 1 :])]
    return cells


def _short_row(cells: list[str], max_chars: int, pointer: str, summary: str | None) -> str:
    """Keep the cells that name the row, and give the longest what room is left."""
    longest = cells.index(max(cells, key=len))
    short = [_shorten(cell, min(_KEY_CELL_CHARS, max_chars)) for cell in cells]
    used_chars = sum(len(cell) for cell in short[:longest])
    detail = summary.replace("|", "/") if summary else cells[longest]
    short[longest] = _shorten(detail, max(max_chars - used_chars, max_chars // 2))
    short[-1] += f" {pointer}"
    return format_row(short)


def _shorten(text: str, max_chars: int) -> str:
    """Cut at the last clause or word that fits, and never inside code, bold, brackets or a link."""
    text = " ".join(text.split())
    if len(text) <= max_chars:
        return text
    limit = max_chars - len(_ELLIPSIS)
    # A span that opens before the limit may close well after it.
    spans = [range(span.start() + 1, span.end()) for span in _UNBREAKABLE.finditer(text[: 2 * max_chars])]
    for boundary in (_CLAUSE_END, _WORD_END):
        cut = _last_cut(text[: limit + 1], boundary, spans)
        if cut >= limit * _MIN_KEPT_SHARE:
            return _cut_at(text, cut)

    # No good cut lies outside a span, so drop the marks that a cut would leave open.
    text = text.replace("`", "").replace("**", "")
    space = text.rfind(" ", limit // 2, limit + 1)
    return _cut_at(text, space if space > 0 else limit)


def _last_cut(text: str, boundary: re.Pattern[str], spans: list[range]) -> int:
    """Return where the last `boundary` outside all of `spans` starts, or 0."""
    cut = 0
    for match in boundary.finditer(text):
        if not any(match.start() in span for span in spans):
            cut = match.start()
    return cut


def _cut_at(text: str, cut: int) -> str:
    kept = text[:cut].rstrip(" ,;:—–-\\")
    return kept if kept.endswith((".", "!", "?")) else kept + _ELLIPSIS
