"""`sha256:DIGEST`: what `reflect` cites. That is an observation, a whole version of their file, or an import."""

from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple
from weakref import WeakKeyDictionary

from memgit.errors import NotFoundError
from memgit.formats import trailers
from memgit.formats.dates import read_iso_day
from memgit.formats.refs import KindValueRef, Ref
from memgit.formats.structured import load_json
from memgit.formats.text import plain_text
from memgit.history.evidence.imports import Imports
from memgit.history.evidence.kind import Passage, Places
from memgit.history.evidence.outside import OutsideEvidence
from memgit.history.past_files import FileBlob, PastFiles
from memgit.store.layouts import Role

_WHOLE_FILE = 0
_CACHED_FILES = 128


class ObservationRecords(OutsideEvidence):
    """Anybody may cite anything by its digest, so one that is not found is an outside ref, and no fault."""

    can_support = True

    def owns(self, ref: Ref) -> bool:
        return isinstance(ref, KindValueRef) and ref.kind == "sha256"

    def passages(self, ref: KindValueRef, places: Places) -> list[Passage]:
        if places.snapshot.layout.first(Role.OBSERVATIONS) is None:
            return []
        # Commanders that were copied from one another hold the same records, so the entry's own comes first.
        if places.near and (found := _find_below(f"{places.near}/", ref, places)):
            return found
        return _find_below("", ref, places)

    def day(self, ref: KindValueRef, places: Places) -> date | None:
        return next((passage.day for passage in self.passages(ref, places)), None)

    def explain_missing(self, ref: KindValueRef, places: Places) -> NotFoundError:
        error = super().explain_missing(ref, places)
        repo = places.past.repo
        hint = "no observation in the store or its history has that digest, and no import recorded it"
        return NotFoundError(error.code, error.message, hint, repo.deepen_hint if repo else "")


class _Version(NamedTuple):
    """A file of observations. `commit` is None for the live one."""

    commit: str | None
    path: str
    data: bytes

    def find(self, digest: str) -> list[Passage]:
        number = _number_by_digest(self.data).get(digest)
        if number is None:
            return []
        lines = _split_records(self.data)
        if number != _WHOLE_FILE:
            return [self._to_passage(number, lines[number - 1])]
        records = [self._to_passage(number, line) for number, line in enumerate(lines, 1) if line.strip()]
        text = plain_text(self.data).rstrip()
        return [Passage(f"sha256:{digest}", self.path, self.path, 1, self.commit, text, parts=records)]

    def _to_passage(self, number: int, line: bytes) -> Passage:
        fields = load_json(line)
        if not isinstance(fields, dict):
            fields = {}
        said = fields.get("text")
        return Passage(
            f"sha256:{sha256(line).hexdigest()}",
            f"{self.path}:{number}",
            self.path,
            number,
            self.commit,
            line.decode("utf-8", "replace"),
            day=read_iso_day(str(fields.get("ts"))[:10]),
            said=said if isinstance(said, str) else None,
        )


class _PastRecords:
    """The digests in the earlier versions of some files, which are read once, newest first, and only as needed."""

    def __init__(self, versions: Iterable[FileBlob]) -> None:
        self._unread = iter(versions)
        self._holders: dict[str, FileBlob] = {}
        self._seen_lines: set[bytes] = set()

    def find(self, digest: str, past: PastFiles) -> list[Passage]:
        while digest not in self._holders:
            version = next(self._unread, None)
            if version is None:
                return []
            self._take_in(version, past.read(version))
        holder = self._holders[digest]
        return _Version(holder.commit, holder.path, past.read(holder)).find(digest)

    def _take_in(self, version: FileBlob, data: bytes) -> None:
        # Most lines stand in most versions, and are hashed once.
        new_lines = set(_split_records(data)) - self._seen_lines
        self._seen_lines |= new_lines
        for content in (data, *new_lines):
            self._holders.setdefault(sha256(content).hexdigest(), version)


# One `blame` asks for many digests, and must not read a history again for each.
_IMPORTS: WeakKeyDictionary[PastFiles, Imports] = WeakKeyDictionary()
_PAST_RECORDS: WeakKeyDictionary[PastFiles, dict[str, _PastRecords]] = WeakKeyDictionary()


def _find_below(folder: str, ref: KindValueRef, places: Places) -> list[Passage]:
    """Look in a folder's live files, then among the imports, and last, which is slowest, in the folder's past."""
    snapshot = places.snapshot
    for path in snapshot.paths(Role.OBSERVATIONS):
        if path.startswith(folder) and (found := _Version(None, path, snapshot.read(path) or b"").find(ref.value)):
            return found

    past = places.past
    if past not in _IMPORTS:
        _IMPORTS[past] = Imports(past.commits_with(trailers.IMPORTED))
    if found := _IMPORTS[past].find(str(ref)):
        return found

    by_folder = _PAST_RECORDS.setdefault(past, {})
    if folder not in by_folder:
        by_folder[folder] = _PastRecords(past.blobs_of(Role.OBSERVATIONS, folder))
    return by_folder[folder].find(ref.value, past)


def _split_records(data: bytes) -> list[bytes]:
    """A record's digest is that of its bytes, without LF or CRLF."""
    return data.replace(b"\r\n", b"\n").split(b"\n")


@lru_cache(maxsize=_CACHED_FILES)
def _number_by_digest(data: bytes) -> dict[str, int]:
    """Map the digest of each record to its line, and that of the file to `_WHOLE_FILE`. A blank names nothing."""
    numbered = [*enumerate(_split_records(data), 1), (_WHOLE_FILE, data)]
    return {sha256(content).hexdigest(): number for number, content in reversed(numbered) if content.strip()}
