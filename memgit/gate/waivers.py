"""Leave to break a rule. It names entries wherever it can, so that it excuses nothing else in their file."""

from collections.abc import Iterable
from itertools import product

from memgit.model import Finding


class Waivers:
    """The waivers of one change.

    `trusts_eviction_log` lets an entry go if its text was written down there, as an agent's own cleanup
    does. A job must name what it may remove instead, since it writes down what its judge removes too.
    """

    def __init__(self, *, trusts_eviction_log: bool = True) -> None:
        self.trusts_eviction_log = trusts_eviction_log
        self._entries: set[tuple[str, str]] = set()
        self._files: set[tuple[str, str]] = set()

    def allow_entries(self, codes: Iterable[str], entry_ids: Iterable[str]) -> None:
        self._entries.update(product(codes, entry_ids))

    def allow_files(self, codes: Iterable[str], paths: Iterable[str]) -> None:
        """Waive `codes` for the whole of each file, and so for every entry in it."""
        self._files.update(product(codes, paths))

    def covers_file(self, code: str, path: str) -> bool:
        return (code, path) in self._files

    def covers_entry(self, code: str, path: str, entry_id: str) -> bool:
        return (code, entry_id) in self._entries or self.covers_file(code, path)

    def covers(self, finding: Finding) -> bool:
        code, path = finding.code, finding.path or ""
        if finding.entries:
            return all(self.covers_entry(code, path, entry_id) for entry_id in finding.entries)
        return self.covers_file(code, path)
