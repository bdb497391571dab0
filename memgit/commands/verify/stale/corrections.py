"""An entry's text with a new value in it."""

import re

from memgit.formats.entries import format_row, split_cells
from memgit.model import Entry, Kind
from memgit.text.subjects import FORMER_VALUE


def with_value_replaced(entry: Entry, was: str, now: str) -> str | None:
    """Put `now` for `was`, and keep that as "(was ...)". Return None unless the entry is one line that has it once."""
    is_row = entry.kind is Kind.ROW
    text = FORMER_VALUE.sub("", entry.text)
    places = list(re.finditer(rf"(?<![\w.,/-]){re.escape(was)}(?![\w/-]|[.,]\w)", text, re.ASCII))
    if len(places) != 1 or "\n" in text or re.search(r"[()|\[\]]", was + now):
        return None
    text = text[: places[0].start()] + now + text[places[0].end() :]
    if is_row:
        *cells, last = split_cells(text)
        return format_row([*cells, f"{last} (was {was})".strip()])
    return f"{text.removesuffix('.')} (was {was})"
