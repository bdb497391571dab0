"""Pointing at an entry in a blob, to read it again without parsing its file and without keeping its text."""

from typing import Any

from memgit.formats.document import make_entry
from memgit.model import Entry, HeadedText, Kind

Quote = list[Any]
"""As JSON: an entry's kind, and the start and length of its lines, its table's header and each heading above it."""


def quote_entry(entry: Entry, blob: bytes) -> Quote | None:
    """Return None if the blob spells it otherwise, as with CRLF or in another encoding than UTF-8."""
    header = entry.text.header if entry.kind is Kind.ROW and isinstance(entry.text, HeadedText) else ""
    quote: Quote = [entry.kind.value]
    for text in (entry.raw, header, *entry.headings):
        # Any place that has these bytes will do.
        spelled = text.encode("utf-8", "surrogatepass")
        start = blob.find(spelled)
        if start < 0:
            return None
        quote.append([start, len(spelled)])
    return quote


def read_quote(quote: Quote, path: str, blob: bytes) -> Entry:
    """Return the entry, with no line number."""
    kind, *spans = quote
    raw, header, *headings = (blob[start : start + length].decode("utf-8", "surrogatepass") for start, length in spans)
    return make_entry(path, 0, Kind(kind), raw, tuple(headings), header)
