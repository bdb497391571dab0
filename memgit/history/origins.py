"""Inferring the origins of entries from their histories: which change to ask about, and among which evidence."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache, cached_property
from itertools import chain, islice, starmap
from typing import Any

from memgit.formats.placement import entry_day
from memgit.git.commits import Commit
from memgit.history.backing import find_backings
from memgit.history.index.memo import Key, key_of
from memgit.history.index.postings import FileVersion, Pool, Spot
from memgit.history.inference import OriginQuery, Scene, infer_origins
from memgit.history.library import Library
from memgit.history.lineage import TracedChange
from memgit.history.past_evidence import PastEvidence
from memgit.history.provenance import Origin, defining_changes, inferred_origin
from memgit.model import Entry
from memgit.progress import counting
from memgit.store.diff import Delta
from memgit.text.search_terms import search_terms
from memgit.text.subjects import bare_text
from memgit.text.tokens import is_value

Traced = tuple[Entry, Sequence[TracedChange]]


class OriginFinder:
    """`past` is None before the first commit. With `is_live`, the work tree's evidence counts too."""

    def __init__(self, library: Library, past: PastEvidence | None, *, is_live: bool) -> None:
        self._library = library
        self._past = past
        self._is_live = is_live
        self._earlier_pool = cache(self._find_earlier_pool)
        self._earlier_key = cache(lambda day: key_of(*sorted(self._earlier_pool(day).dated_files)))

    def infer(self, traced: Sequence[Traced]) -> list[list[Origin]]:
        """Return each entry's likely origins, best first, or [] for "unknown"."""
        spots = self._find_spots(traced)
        passages = iter(self._library.passages_at(list(chain(*spots))))
        claims = []
        for (entry, _), found in zip(traced, spots, strict=True):
            claims += [(entry.text, [passage]) for passage in islice(passages, len(found))]
        origins = map(inferred_origin, find_backings(claims, self._library.index))
        return [list(islice(origins, len(found))) for found in spots]

    def _find_spots(self, traced: Sequence[Traced]) -> list[list[Spot]]:
        index = self._library.index
        keys = list(starmap(self._memo_key, traced))
        lasting = list(filter(None, keys))
        stored = dict(zip(lasting, index.recall(lasting), strict=True))
        spots = {}
        for position, key in enumerate(keys):
            if key and stored[key] is not None:
                spots[position] = _from_json(stored[key])
        unknown = [position for position in range(len(keys)) if position not in spots]
        if len(unknown) > 1:
            self._library.load(self._committed_files)
        for position in counting("tracing", unknown):
            spots[position] = self._search(*traced[position])
            if key := keys[position]:
                index.remember({key: spots[position]})
        return [spots[position] for position in range(len(keys))]

    def _memo_key(self, entry: Entry, history: Sequence[TracedChange]) -> Key | None:
        """A commit fixes the evidence that came before it, so later ones change no answer. An edit may."""
        parts: list[object] = ["origins", entry.text, entry.kind]
        for commit, delta, *_ in history:
            if commit is None:
                return None
            parts += [commit.id, delta.old and delta.old.text, delta.new and delta.new.text]
            if self._past and not self._past.last_change_by(commit.id):
                parts.append(self._earlier_key(commit.day))
        return key_of(*parts) if history else None

    def _search(self, entry: Entry, history: Sequence[TracedChange]) -> list[Spot]:
        # Git knows nothing of an entry in a file that it ignores.
        for change in defining_changes(entry, history or [TracedChange(None, Delta(None, entry))]):
            if change.is_cut:
                break
            new_values = _replacing_values(entry, change.delta)
            query = OriginQuery(bare_text(entry.text), self._scene_of(change.commit), entry_day(entry), new_values)
            if spots := infer_origins(query, self._library):
                return spots
            # Once a value has changed, the evidence for an earlier one is no evidence for this.
            if query.new_values and query.is_short:
                break
        return []

    def _scene_of(self, commit: Commit | None) -> Scene:
        """None stands for the work tree."""
        if commit is None or self._past is None:
            return self._uncommitted_scene
        last = self._past.last_change_by(commit.id)
        if last is None:
            return Scene(self._earlier_pool(commit.day))
        pool = Pool(self._past.files_by(commit.id))
        if not commit.parents:
            return Scene(pool)
        return _scene_after(pool, self._past.brought_by(last), is_same_change=last == commit.id)

    @cached_property
    def _uncommitted_scene(self) -> Scene:
        pool = Pool(self._all_files)
        brought = self._library.new_in(self._all_files - self._committed_files, self._committed_files)
        if not brought and self._past and (last := self._past.last_change_by(self._past.tip)):
            return _scene_after(pool, self._past.brought_by(last), is_same_change=False)
        return _scene_after(pool, brought, is_same_change=True)

    def _find_earlier_pool(self, day: date) -> Pool:
        """Logs may be put under git after the memory that they explain, or never. Then only their days tell."""
        return Pool(frozenset(), self._library.dated_before(self._all_files, day), day)

    @cached_property
    def _all_files(self) -> frozenset[FileVersion]:
        live = self._library.live(*self._library.evidence_roles) if self._is_live else frozenset()
        return self._committed_files | live

    @cached_property
    def _committed_files(self) -> frozenset[FileVersion]:
        return self._past.files_by(self._past.tip) if self._past else frozenset()


def _from_json(spots: Any) -> list[Spot]:
    return [Spot(FileVersion(*file), position) for file, position in spots]


def _scene_after(pool: Pool, brought: Mapping[Spot, date | None], *, is_same_change: bool) -> Scene:
    """`brought` is the latest evidence. If that came as an import of several days, no timing means anything."""
    days = sorted(filter(None, brought.values()))
    if days and (days[-1] - days[0]).days > 1:
        return Scene(pool)
    return Scene(pool, is_timed=True, written_with=brought.keys() if is_same_change else ())


def _replacing_values(entry: Entry, delta: Delta) -> frozenset[str]:
    """Return the entry's values, other than dates, that a change wrote in place of others, if that was its point."""
    before = _terms_of(delta.old)
    after = _terms_of(delta.new)
    added = after - before
    added_values = frozenset(filter(is_value, added))
    if not any(map(is_value, before - after)) or 2 * len(added_values) < len(added):
        return frozenset()
    return added_values & _terms_of(entry)


def _terms_of(entry: Entry | None) -> frozenset[str]:
    return frozenset(search_terms(bare_text(entry.text)) if entry else ())
