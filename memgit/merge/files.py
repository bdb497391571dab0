"""Merging one file in the way that its role asks for.

entries, in any dialect                     by entry, and their front matter by field
logs                                        by section
archives                                    by day, each as a log
JSON state, and the skills' `.usage.json`   by key
the queue, and other state                  as a set of lines
settings, skills' scripts, all the rest     by line, as git does
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from memgit.errors import MemgitError
from memgit.formats.blocks import Dialect
from memgit.formats.document import parse_document
from memgit.formats.text import plain_text
from memgit.git.merging import merge_plainly
from memgit.merge.documents import Contents, merge_document
from memgit.merge.entries import EntryMerge
from memgit.merge.lines import merge_line_set
from memgit.merge.logs import merge_archive, merge_log
from memgit.merge.sides import Decide, Keep, MergeConflict, Three, decode_alike
from memgit.merge.state import merge_json
from memgit.model import Kind
from memgit.store.layouts import CONFIG_PATH, FileRule, Role
from memgit.store.settings import read_settings

# These are one text each, so deleting one is not the same as deleting each of its entries.
_WHOLE_TEXT_ROLES = (Role.LOG, Role.ARCHIVE, Role.RECALL, Role.SKILL, Role.READ_ONLY, Role.REPORT)


@dataclass(frozen=True)
class FileMerger:
    decide: Decide
    env: Mapping[str, str]
    """What git runs with, for the files that it merges by line."""

    def merge(
        self, path: str, rule: FileRule | None, versions: Three[bytes | None], contents: Contents | None = None
    ) -> bytes | None:
        """Return the merged file, or None if it is deleted. Conflicts go to `decide`.

        `contents` is for a file whose entries are merged already, with the help of their history.
        """
        if not _needs_merging(path, rule, versions) and _holds_just(contents, path, rule, versions):
            return versions.changed
        is_deleted = None in versions.sides
        if is_deleted and _is_one_text(path, rule):
            return self._choose_whole(path, versions)
        merged = self._merge_content(path, rule, versions, contents)
        if merged is None:
            return self._choose_whole(path, versions)
        if is_deleted and versions.base is not None and _is_empty(path, rule, merged):
            return None
        return merged

    def _merge_content(
        self, path: str, rule: FileRule | None, versions: Three[bytes | None], contents: Contents | None
    ) -> bytes | None:
        """Return None if the file cannot be merged in parts."""
        texts, encoding = decode_alike(versions)
        if rule is None or path == CONFIG_PATH:
            return self._merge_by_line(path, versions)
        is_skill_resource = rule.role is Role.SKILL and rule.dialect is Dialect.OPAQUE
        is_binary = any("\0" in text for text in texts)
        if is_skill_resource or is_binary or rule.role is Role.REPORT:
            return self._merge_by_line(path, versions)

        if rule.role is Role.STATE and path.lower().endswith(".json"):
            return merge_json(versions, adds_counts=_holds_counts(path, rule))
        if rule.role in (Role.STATE, Role.QUEUE):
            return encoding.encode(merge_line_set(texts, encoding.newline), path)
        if rule.role in (Role.LOG, Role.EVICTIONS):
            return encoding.encode(merge_log(path, texts, encoding.newline, self.decide), path)
        if rule.role is Role.ARCHIVE:
            return encoding.encode(merge_archive(path, texts, encoding.newline, self.decide), path)
        contents = contents or self._merge_entries(path, rule, versions)
        return merge_document(path, versions, rule.dialect, contents, self.decide)

    def _merge_entries(self, path: str, rule: FileRule, versions: Three[bytes | None]) -> Contents:
        def decide(conflict: MergeConflict) -> Keep:
            # Two versions of one paragraph, as of a skill's step, cannot both stand as two memories can.
            if _is_one_text(path, rule):
                conflict = replace(conflict, is_guess=False, may_be_two_entries=False)
            return self.decide(conflict)

        documents = versions.map(lambda data: parse_document(path, data or b"", rule.dialect))
        return EntryMerge.of_file(documents, decide).contents()[path]

    def _merge_by_line(self, path: str, versions: Three[bytes | None]) -> bytes | None:
        base, remote, local = versions.map(lambda data: data or b"")
        merged, is_clean = merge_plainly(self.env, base, remote, local)
        if not is_clean:
            return None
        if path == CONFIG_PATH and not _is_valid_config(merged):
            return None
        return merged

    def _choose_whole(self, path: str, versions: Three[bytes | None]) -> bytes | None:
        """Have one side's file chosen. Against a deletion, to keep both is to keep the file."""
        texts = versions.map(lambda data: None if data is None else plain_text(data))
        keep = self.decide(MergeConflict(path, texts, can_keep_both=None in versions.sides))
        if keep is Keep.REMOTE or (keep is Keep.BOTH and versions.local is None):
            return versions.remote
        return versions.local


def _needs_merging(path: str, rule: FileRule | None, versions: Three[bytes | None]) -> bool:
    if versions.is_disputed:
        return True
    # Two machines that each count one use write the same number.
    both_changed = all(versions) and versions.base not in versions.sides
    return both_changed and _holds_counts(path, rule)


def _holds_just(contents: Contents | None, path: str, rule: FileRule | None, versions: Three[bytes | None]) -> bool:
    """Whether the side that changed a file has the merged entries, each where the merge wants it."""
    if contents is None or rule is None:
        return True
    if any(kept.comments for kept in contents.kept.values()):
        return False
    keys = contents.keys.remote if versions.local == versions.base else contents.keys.local
    entries = parse_document(path, versions.changed or b"", rule.dialect).entries
    has = {key: (entry.headings, entry.raw) for key, entry in zip(keys, entries, strict=True)}
    return has == {key: (kept.entry.headings, kept.entry.raw) for key, kept in contents.kept.items()}


def _holds_counts(path: str, rule: FileRule | None) -> bool:
    """Whether this is the sidecar in which the uses of skills are counted."""
    return rule is not None and rule.rides and path.endswith(".json")


def _is_one_text(path: str, rule: FileRule | None) -> bool:
    return rule is None or rule.role in _WHOLE_TEXT_ROLES or path == CONFIG_PATH


def _is_empty(path: str, rule: FileRule | None, data: bytes) -> bool:
    """A file of entries is empty when it has none, and no front matter, whatever headings are left."""
    if rule is None or rule.dialect is Dialect.OPAQUE:
        return not data
    document = parse_document(path, data, rule.dialect)
    return not document.entries and not any(block.kind is Kind.FRONT_MATTER for block in document.blocks)


def _is_valid_config(data: bytes) -> bool:
    try:
        read_settings(data)
    except MemgitError:
        return False
    return True
