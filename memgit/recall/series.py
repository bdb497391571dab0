"""The store's notes as series, and which series a name, a query or a conversation belongs to."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from memgit.formats.text import plain_text
from memgit.recall.consistency import note_paths, read_index
from memgit.recall.index import Index
from memgit.recall.names import file_name, name_words, series_key, split_name
from memgit.recall.note import Note, parse_note
from memgit.recall.respellings import Gist, gist_of, has_same_words
from memgit.store.snapshot import Snapshot
from memgit.text.ranking import Ranker
from memgit.text.tokens import terms

_NAME_WEIGHT = 2.0
"""How much more a match in a series' name counts than one in its notes."""
_SHORTLIST_SIZE = 8
"""How many of the best-ranked series are tested for being similar."""
_MIN_SIMILAR_COVERAGE = 0.6
"""A series that has this share of a note's words is similar to it, whatever their names."""
_MIN_TELLING_TERMS = 4
"""Coverage is a share of at least this many words, since a few words prove nothing."""
_MAX_COMPOUND_WORDS = 12
"""How many words at the start of a name or a query are also tried in joined pairs."""
# The verbs that names begin with, which say nothing of their subject.
_VERBS = (
    "add analyze build change check compare configure create debug deploy design discuss draft explore find fix "
    "implement improve install investigate learn make migrate plan refactor remove repair research review set setup "
    "test troubleshoot up update upgrade write"
)


@dataclass(frozen=True)
class Series:
    """`paths` are its notes, in order of number."""

    name: str
    paths: tuple[str, ...]

    @property
    def key(self) -> str:
        return series_key(self.name)


class NoteLibrary:
    """The series of one snapshot. A note is opened only when its content is needed."""

    def __init__(self, snapshot: Snapshot, ignored_keys: Collection[str] = ()) -> None:
        self.snapshot = snapshot
        self.series = _group_notes(snapshot, ignored_keys)
        """Each series by its key."""

    @cached_property
    def index(self) -> Index:
        return read_index(self.snapshot)

    def without(self, keys: Collection[str]) -> "NoteLibrary":
        return NoteLibrary(self.snapshot, keys) if keys else self

    def note(self, path: str) -> Note:
        return _parse_once(self.snapshot.read(path))

    def named(self, name: str) -> Series | None:
        """Return the series of that very name, else the first whose name has its words in another order or form."""
        if exact := self.series.get(series_key(name.strip())):
            return exact
        for series in self._series_by_gist.get(gist_of(name), ()):
            if has_same_words(name, series.name):
                return series
        return None

    def next_number(self, name: str, past_names: Iterable[str] = ()) -> int:
        """Return the number for the next note of a series.

        A number that the index lists or a note once had is taken, or an old ref would name another note.
        """
        files = set(past_names)
        if series := self.named(name):
            name = series.name
            files.update(file_name(path) for path in series.paths)
        names = [split_name(file) for file in files]
        names += [row.name for row in self.index.rows]
        key = series_key(name)
        taken = [other.number for other in names if other.key == key]
        return max(taken, default=0) + 1

    def resumed_by(self, conversations: Iterable[str | None]) -> Series | None:
        """Return the series that holds a note of one of `conversations`, trying them in order."""
        for conversation in conversations:
            if conversation and conversation in self._series_by_conversation:
                return self._series_by_conversation[conversation]
        return None

    def rank(self, query: str) -> dict[Series, float]:
        """Score the series that match by name or content, best first."""
        query = _with_compounds(query)
        scores = dict(self._content_ranker.rank(query))
        for position, score in self._name_ranker.rank(query):
            scores[position] = scores.get(position, 0.0) + score * _NAME_WEIGHT
        best_first = sorted(scores, key=lambda position: (-scores[position], position))
        series = list(self.series.values())
        return {series[position]: scores[position] for position in best_first}

    def similar_to(self, name: str, text: str) -> list[Series]:
        """Return the series that a note of this name and text may belong to. Only a judge decides that it does."""
        ranked = list(self.rank(f"{name_words(name)}\n{text}"))
        return [
            series
            for series in ranked[:_SHORTLIST_SIZE]
            if _share_subject(name, series.name) or self.coverage(series, text) >= _MIN_SIMILAR_COVERAGE
        ]

    def coverage(self, series: Series, text: str) -> float:
        """Return the share of the words of `text` that the series has."""
        wanted = terms(text)
        shared = wanted & terms(self._content(series))
        return len(shared) / max(len(wanted), _MIN_TELLING_TERMS)

    def _content(self, series: Series) -> str:
        notes = map(self.note, series.paths)
        return "\n".join(f"{note.title}\n{note.body}" for note in notes)

    @cached_property
    def _name_ranker(self) -> Ranker:
        return Ranker([_with_compounds(name_words(series.name)) for series in self.series.values()])

    @cached_property
    def _content_ranker(self) -> Ranker:
        return Ranker([self._content(series) for series in self.series.values()])

    @cached_property
    def _series_by_gist(self) -> dict[Gist, list[Series]]:
        found: dict[Gist, list[Series]] = {}
        for series in self.series.values():
            found.setdefault(gist_of(series.name), []).append(series)
        return found

    @cached_property
    def _series_by_conversation(self) -> dict[str, Series]:
        found = {}
        for series in self.series.values():
            for path in series.paths:
                if conversation := self.note(path).conversation:
                    found[conversation] = series
        return found


def _group_notes(snapshot: Snapshot, ignored_keys: Collection[str]) -> dict[str, Series]:
    """Return each series by its key. It is spelled as its first note is."""
    notes_by_key: dict[str, list[tuple[int, str]]] = {}
    for file, path in note_paths(snapshot).items():
        name = split_name(file)
        key = name.key
        if key not in ignored_keys:
            notes_by_key.setdefault(key, []).append((name.number, path))
    series = {}
    for key, notes in notes_by_key.items():
        paths = tuple(path for _, path in sorted(notes))
        first_name = split_name(file_name(paths[0]))
        series[key] = Series(first_name.series, paths)
    return series


@lru_cache(maxsize=1 << 14)
def _parse_once(data: bytes | None) -> Note:
    return parse_note(plain_text(data))


def _with_compounds(text: str) -> str:
    """Add each pair of a name's or a short query's words as one, so that "lawn mower" meets "lawnmower"."""
    first_line = text.partition("\n")[0]
    words = first_line.split()[:_MAX_COMPOUND_WORDS]
    compounds = [left + right for left, right in pairwise(words) if left.isalpha() and right.isalpha()]
    return " ".join([text, *compounds])


def _share_subject(first: str, second: str) -> bool:
    """Fix-Mower and Repair-Mower do. Fix-Mower and Fix-Sink have only a verb in common."""
    return _is_subject_in(first, second) or _is_subject_in(second, first)


def _is_subject_in(name: str, other: str) -> bool:
    """Whether `other` has more than half of the words of `name`, verbs aside."""
    subject = terms(name_words(name)) - terms(_VERBS)
    shared = subject & terms(_with_compounds(name_words(other)))
    return len(shared) * 2 > len(subject)
