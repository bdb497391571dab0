"""The form of the short line that stays behind when an entry moves to a topic file."""

from memgit.formats.entries import format_entry, format_row, marker_of, read_stamp, split_cells
from memgit.model import Entry, HeadedText, Kind
from memgit.patterns import lazy_pattern

_POINTER = lazy_pattern(r" \(see `(?P<topic>[^`]+\.md)`\)(?: \|)?$")


def pointer_to(topic: str) -> str:
    """Return the words with which a short line names the file that has its detail."""
    return f"(see `{topic}`)"


def split_pointer(entry: Entry) -> tuple[str, str | None]:
    """Return the words of a short line and the file that it names, or the text of any other entry and None."""
    pointer = _POINTER.search(entry.text)
    return (entry.text[: pointer.start()], pointer["topic"]) if pointer else (entry.text, None)


def short_line(entry: Entry, words: str, topic: str) -> str:
    """Return one line with `words`, a pointer to `topic`, and the entry's marker, stamp and latest tag.

    In a row, the words take the place of the longest cell.
    """
    if entry.kind is Kind.ROW:
        cells = cells_of(entry)
        cells[cells.index(longest_cell(entry))] = words.replace("|", "/")
        cells[-1] = f"{cells[-1]} {pointer_to(topic)}".strip()
        text = format_row(cells)
    else:
        text = str(read_stamp(entry.text)._replace(body=f"{words} {pointer_to(topic)}"))
    return format_entry(text, entry.kind, entry.sources[-1:], marker_of(entry.raw))


def longest_cell(row: Entry) -> str:
    return max(cells_of(row), key=len)


def cells_of(row: Entry) -> list[str]:
    cells = split_cells(row.text)
    header = row.text.header if isinstance(row.text, HeadedText) else ""
    width = len(split_cells(header.partition("\n")[0]))
    if header and len(cells) > width:
        # An unescaped pipe in the detail reads as more cells than the table has.
        cells[width - 1 :] = ["\\|".join(cells[width - 1 :])]
    return cells
