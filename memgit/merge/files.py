"""Merging one file in the way that its role asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from memgit.errors import MemgitError
from memgit.formats.blocks import Dialect
from memgit.formats.document import parse_document
from memgit.formats.text import plain_text
from memgit.git.merging import merge_plainly
from memgit.merge.documents import merge_document
from memgit.merge.lines import merge_archive, merge_line_set, merge_log
from memgit.merge.sides import Conflict, Decide, Keep, Three, decode_alike
from memgit.merge.state import merge_json
from memgit.store.layouts import CONFIG_PATH, FileRule, Role
from memgit.store.settings import read_settings

# These are one text each, so deleting one is not the same as deleting each of its entries.
_WHOLE = (Role.LOG, Role.ARCHIVE, Role.RECALL, Role.SKILL, Role.READ_ONLY)


@dataclass(frozen=True)
class FileMerger:
    decide: Decide
    env: Mapping[str, str]
    """What git runs with, for the files that it merges by line."""
    replaces: Mapping[str, str] = field(default_factory=dict)
    """The id that each entry's id succeeded, where a commit says so."""

    def merge(self, path: str, rule: FileRule | None, versions: Three[bytes | None]) -> bytes | None:
        """Return the merged file, or None if it is deleted. Conflicts go to `decide`."""
        # Two machines that each count one use write the same number.
        adds_counts = bool(rule and rule.rides and path.endswith(".json"))
        if not versions.is_disputed and not (adds_counts and all(versions) and versions.base not in versions[1:]):
            return versions.changed
        is_deleted = None in versions[1:]
        if is_deleted and (rule is None or rule.role in _WHOLE or path == CONFIG_PATH):
            return self._choose(path, versions)
        merged = self._merge_text(path, rule, versions, adds_counts)
        if merged is None:
            return self._choose(path, versions)
        if is_deleted and rule and rule.dialect is not Dialect.OPAQUE:
            return merged if parse_document(path, merged, rule.dialect).entries else None
        return merged if merged or not is_deleted else None

    def _merge_text(
        self, path: str, rule: FileRule | None, versions: Three[bytes | None], adds_counts: bool
    ) -> bytes | None:
        texts, encoding = decode_alike(versions)
        is_plain = rule is None or path == CONFIG_PATH or (rule.role is Role.SKILL and rule.dialect is Dialect.OPAQUE)
        if rule is None or is_plain or any("\0" in text for text in texts):
            merged, is_clean = merge_plainly(self.env, *(data or b"" for data in versions))
            return merged if is_clean and (path != CONFIG_PATH or _is_valid_config(merged)) else None
        if rule.role is Role.STATE and path.lower().endswith(".json"):
            return merge_json(versions, adds_counts=adds_counts)
        if rule.role in (Role.STATE, Role.QUEUE):
            return encoding.encode(merge_line_set(texts, encoding.newline), path)
        if rule.role in (Role.LOG, Role.EVICTIONS, Role.ARCHIVE):
            merge = merge_archive if rule.role is Role.ARCHIVE else merge_log
            return encoding.encode(merge(path, texts, encoding.newline, self.decide), path)
        return merge_document(path, versions, rule.dialect, self.decide, self.replaces)

    def _choose(self, path: str, versions: Three[bytes | None]) -> bytes | None:
        texts = versions.map(lambda data: None if data is None else plain_text(data))
        keep = self.decide(Conflict(path, texts, can_keep_both=None in versions[1:]))
        if keep is Keep.BOTH:
            return versions.remote if versions.local is None else versions.local
        return versions.remote if keep is Keep.REMOTE else versions.local


def _is_valid_config(data: bytes | None) -> bool:
    try:
        read_settings(data)
    except MemgitError:
        return False
    return True
