"""What changed in the front matter of a file, which is in none of its entries."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from memgit.formats.front_matter import read_fields
from memgit.formats.text import plain_text
from memgit.git.commits import BlobReader, FileChange
from memgit.secrets import hide_secrets

# Hosts write these anew at each save.
_STAMPS = frozenset({"modified", "updated", "updated_at", "last_updated", "timestamp"})


@dataclass(frozen=True)
class FieldChange:
    """`was` and `text` are the field's two values, or None where it is absent or blank."""

    path: str
    field: str
    was: str | None
    text: str | None


def compare_fields(path: str, old: bytes | None, new: bytes | None) -> list[FieldChange]:
    """A file that is made or deleted has no such changes: its entries say enough."""
    if old is None or new is None:
        return []
    before, after = read_fields(plain_text(old)), read_fields(plain_text(new))
    keys = [key for key in before | after if key not in _STAMPS and before.get(key) != after.get(key)]
    return [FieldChange(path, key, _labelled(key, before), _labelled(key, after)) for key in keys]


def _labelled(key: str, fields: Mapping[str, str]) -> str | None:
    """The field's name may be all that shows its value to be a secret, so it is hidden while they are together."""
    if key not in fields:
        return None
    return hide_secrets(f"{key}: {fields[key]}").removeprefix(f"{key}: ")


def read_field_changes(blobs: BlobReader, changes: Iterable[FileChange]) -> list[FieldChange]:
    found = []
    for change in changes:
        if change.old and change.new:
            found += compare_fields(change.path, blobs.read(change.old), blobs.read(change.new))
    return found
