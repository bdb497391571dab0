"""The passages of a store's files, live or past, and finding those that have some words."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from functools import lru_cache

from memgit.errors import RefusedError
from memgit.formats.outline import ParseLimitError
from memgit.formats.text import plain_text
from memgit.git.commits import BlobReader
from memgit.git.objects import hash_blob
from memgit.history.evidence.kind import Passage
from memgit.history.evidence.registry import kinds_by_role
from memgit.history.index import Index
from memgit.history.index.memo import key_of
from memgit.history.index.postings import Choose, FileVersion, Match, Pool, Ranking, Spot
from memgit.model import Entry
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

_CACHED_FILES = 256


class Library:
    """The kinds of evidence cut their own files into passages. In any other file, each entry is one."""

    def __init__(self, snapshot: Snapshot, index: Index, blobs: BlobReader | None) -> None:
        self.index = index
        self.evidence_roles = tuple(kinds_by_role())
        self._snapshot = snapshot
        self._blobs = blobs
        self._live: set[FileVersion] = set()
        self.passages = lru_cache(maxsize=_CACHED_FILES)(self._split)

    def live(self, *roles: Role) -> frozenset[FileVersion]:
        """Return the snapshot's files that have one of `roles`. One that has not changed is not even read."""
        snapshot = self._snapshot
        paths = snapshot.paths(*roles)
        keys = {path: key_of("id", path, signature) for path in paths if (signature := snapshot.signature(path))}
        known = dict(zip(keys, self.index.recall(list(keys.values())), strict=True))
        worked_out = {path: self._id_of(path) for path in paths if not known.get(path)}
        self.index.remember({keys[path]: file_id for path, file_id in worked_out.items() if path in keys})

        files = frozenset(map(FileVersion._make, (known | worked_out).items()))
        self._live |= files
        return files

    def load(self, files: Collection[FileVersion]) -> None:
        """Index files that many queries will need. One large batch is quicker than many small ones."""
        self.index.use(lambda tables: tables.postings.load(files, self._split_all))

    def rank(self, pool: Pool, terms: Collection[str], choose: Choose) -> Ranking:
        return self.index.use(lambda tables: tables.postings.rank(pool, terms, choose, self._split_all))

    def having(self, pool: Pool, terms: Collection[str], least: int) -> list[Match]:
        return self.index.use(lambda tables: tables.postings.having(pool, terms, least, self._split_all))

    def count_passages(self, pool: Pool, terms: Collection[str]) -> dict[str, int]:
        return self.index.use(lambda tables: tables.postings.count_passages(pool, terms, self._split_all))

    def new_in(self, files: Collection[FileVersion], before: Collection[FileVersion]) -> dict[Spot, date | None]:
        """Return the passages of `files` that none of `before` has, with their days."""
        return self.index.use(lambda tables: tables.postings.new_in(files, before, self._split_all))

    def dated_before(self, files: Collection[FileVersion], day: date) -> frozenset[FileVersion]:
        """Return those of `files` that have a passage of an earlier day."""
        return self.index.use(lambda tables: tables.postings.dated_before(files, day, self._split_all))

    def passages_at(self, spots: Sequence[Spot]) -> list[Passage]:
        files = list(dict.fromkeys(spot.file for spot in spots))
        passages = dict(zip(files, self._split_all(files), strict=True))
        return [passages[spot.file][spot.position] for spot in spots]

    def entries(self, file: FileVersion) -> Sequence[Entry]:
        """Return the entries of a file that is no evidence, which are in the order of its passages."""
        version = self._snapshot.with_files({file.path: self._read(file)})
        return () if version.is_garbled_topic(file.path) else version.any_document(file.path).entries

    def text(self, file: FileVersion) -> str:
        return plain_text(self._read(file))

    def _split_all(self, files: Sequence[FileVersion]) -> Iterator[list[Passage]]:
        if self._blobs:
            self._blobs.read_ahead(file.id for file in files if file not in self._live)
        return map(self.passages, files)

    def _split(self, file: FileVersion) -> list[Passage]:
        role = self._snapshot.role(file.path)
        if role and (kind := kinds_by_role().get(role)):
            return kind.split(file.path, self.text(file), role)
        try:
            entries = self.entries(file)
        except ParseLimitError:
            # As one passage, the file stops only a query that matches it and then asks for its entries.
            return [Passage(file.path, "", file.path, 1, None, self.text(file))]
        return [Passage(one.id, one.section, one.path, one.line, None, one.text) for one in entries]

    def _read(self, file: FileVersion) -> bytes:
        if self._blobs and file not in self._live:
            return self._blobs.read(file.id)
        if self._id_of(file.path) != file.id:
            raise RefusedError("changed", f"{file.path} changed while it was being read; nothing changed", "try again")
        return self._snapshot.read(file.path) or b""

    def _id_of(self, path: str) -> str:
        """This is the id of the blob too, unless git filters the file, so history and the work tree share the work."""
        return hash_blob(self.index.object_format, self._snapshot.read(path) or b"")
