"""The `description` in a file's front matter, read as an entry and rewritten in place."""

from memgit.formats.document import Document
from memgit.formats.entries import entry_id
from memgit.formats.front_matter import find_field, read_front_matter, with_value
from memgit.model import Entry, Kind


def find_description(document: Document) -> Entry | None:
    """Return the description as an entry of the kind `FRONT_MATTER`. It is not among `document.entries`."""
    block = document.front_matter
    if block is None:
        return None
    field = find_field(block.raw, "description")
    if field is None:
        return None
    text = read_front_matter(block.raw).description
    value = " ".join(field["value"].split())
    if text and value.startswith(f"{text} #"):
        # To YAML the rest is a comment. Its writer meant it as text, as in "fixed by PR #12".
        text = value
    line = block.line + block.raw.count("\n", 0, field.start())
    return Entry(entry_id(text), document.path, line, "", text, (), Kind.FRONT_MATTER, text) if text else None


def is_description(entry: Entry) -> bool:
    return entry.kind is Kind.FRONT_MATTER


def with_description(document: Document, text: str) -> Document:
    """Replace the description that `document` has."""
    return document.restructured({0: with_value(document.blocks[0].raw, "description", text)})
