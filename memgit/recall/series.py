"""The store's notes as series, and which series a name, a query or a conversation belongs to."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import pairwise

from memgit.formats.text import plain_text
from memgit.recall.consistency import note_paths, read_index
from memgit.recall.index import Index
from memgit.recall.names import name_words, series_key, split_name
from memgit.recall.note import Note, parse_note
from memgit.store.snapshot import Snapshot
from memgit.text.ranking import Ranker
from memgit.text.tokens import term_list, terms

_NAME_WEIGHT = 2.0
_SHORTLIST = 8
_MIN_PIECE_CHARS = 4
_MIN_TELLING_TERMS = 4
_SHARED_CONTENT = 0.6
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


@dataclass(frozen=True)
class SeriesMatch:
    """`basis` is `conversation`, `name` or `similar`. Only a similar one needs reading to be sure."""

    series: str
    basis: str
    certain: bool
    score: float
    title: str
    first_date: date | None
    notes: tuple[str, ...]


PastFiles = Callable[[], Iterable[str]]
"""Returns the file names of the notes that history has, or had."""


class Library:
    """The series of one snapshot. A note is opened only when its content is needed."""

    def __init__(self, snapshot: Snapshot, ignored: Collection[str] = ()) -> None:
        self.snapshot = snapshot
        grouped: dict[str, list[tuple[int, str, str]]] = {}
        for file, path in note_paths(snapshot).items():
            name = split_name(file)
            if (key := name.key) not in ignored:
                grouped.setdefault(key, []).append((name.number, path, name.series))
        self.series = {
            key: Series(min(notes)[2], tuple(path for _, path, _ in sorted(notes))) for key, notes in grouped.items()
        }

    @cached_property
    def index(self) -> Index:
        return read_index(self.snapshot)

    def without(self, keys: Collection[str]) -> "Library":
        return Library(self.snapshot, keys) if keys else self

    def note(self, path: str) -> Note:
        return _parsed(self.snapshot.read(path))

    def named(self, name: str) -> Series | None:
        return self.series.get(series_key(name.strip()))

    def next_number(self, name: str, past_files: Iterable[str] = ()) -> int:
        """A number that the index lists or a note once had is taken, or an old ref would name another note."""
        key, series = series_key(name), self.named(name)
        files = [path.rpartition("/")[2] for path in series.paths] if series else []
        names = [*map(split_name, {*files, *past_files}), *(row.name for row in self.index.rows)]
        return max((found.number for found in names if found.key == key), default=0) + 1

    def resumed_by(self, conversations: Iterable[str | None]) -> Series | None:
        """Return the series that has a note of the first of `conversations` that has one."""
        return next((self._conversations[c] for c in conversations if c and c in self._conversations), None)

    def rank(self, query: str) -> list[tuple[Series, float]]:
        """Rank by name and content, best first."""
        series, names, contents = self._rankers
        scores = dict(contents.rank(_with_compounds(query)))
        for position, score in names.rank(_with_compounds(query)):
            scores[position] = scores.get(position, 0.0) + score * _NAME_WEIGHT
        return [(series[n], score) for n, score in sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))]

    def similar_to(self, name: str, text: str) -> list[Series]:
        """Return the series that a note of this name and text may belong to. Likeness never decides that."""
        shortlist = [series for series, _ in self.rank(f"{name_words(name)}\n{text}")[:_SHORTLIST]]
        return [s for s in shortlist if _share_subject(name, s.name) or self.coverage(s, text) >= _SHARED_CONTENT]

    def coverage(self, series: Series, text: str) -> float:
        """Return the share of the words of `text` that the series has. A few words prove nothing."""
        wanted = terms(text)
        return len(wanted & terms(self._content(series))) / max(len(wanted), _MIN_TELLING_TERMS)

    def _content(self, series: Series) -> str:
        return "\n".join(f"{note.title}\n{note.body}" for note in map(self.note, series.paths))

    @cached_property
    def _rankers(self) -> tuple[list[Series], Ranker, Ranker]:
        series = list(self.series.values())
        names = Ranker([_with_compounds(name_words(one.name)) for one in series])
        return series, names, Ranker([self._content(one) for one in series], _split)

    @cached_property
    def _conversations(self) -> dict[str, Series]:
        notes = ((self.note(path), series) for series in self.series.values() for path in series.paths)
        return {note.conversation: series for note, series in notes if note.conversation}


def find_series(snapshot: Snapshot, query: str, conversation: str | None, limit: int | None) -> list[SeriesMatch]:
    """Put the conversation's own series first, then the one that `query` names, then the rest by score."""
    library = Library(snapshot)
    scores = dict(library.rank(name_words(query))) if query.strip() else {}
    # A piece of a word, such as "mower" in Fix-Lawnmower, ranks last.
    pieces = [word for word in series_key(query).split("-") if len(word) >= _MIN_PIECE_CHARS]
    partial = [series for key, series in library.series.items() if any(piece in key for piece in pieces)]
    named = library.named(query) or library.named(split_name(query.strip()).series)
    bases: dict[Series, str] = {}
    for series, basis in [(library.resumed_by([conversation]), "conversation"), (named, "name")]:
        if series:
            bases.setdefault(series, basis)
    days = {row.name.key: row.day for row in sorted(library.index.rows, key=lambda row: -row.name.number) if row.day}
    return [
        SeriesMatch(
            series.name,
            bases.get(series, "similar"),
            series in bases,
            round(scores.get(series, 0.0), 3),
            library.note(series.paths[-1]).title,
            days.get(series.key) or library.note(series.paths[0]).day,
            series.paths,
        )
        for series in list(dict.fromkeys([*bases, *scores, *partial]))[:limit]
    ]


@lru_cache(maxsize=1 << 14)
def _parsed(data: bytes | None) -> Note:
    return parse_note(plain_text(data))


def _split(text: str) -> list[str]:
    """Notes repeat their words, so tokenizing each word once is several times quicker than each text."""
    return [term for word in text.split() for term in _word_terms(word)]


_word_terms = lru_cache(maxsize=1 << 17)(term_list)


def _with_compounds(text: str) -> str:
    """Add each pair of a name's or a short query's words as one, so that "lawn mower" meets "lawnmower"."""
    words = text.partition("\n")[0].split()[:12]
    return " ".join([text, *(a + b for a, b in pairwise(words) if a.isalpha() and b.isalpha())])


def _share_subject(first: str, second: str) -> bool:
    """Fix-Mower and Repair-Mower do. Fix-Mower and Fix-Sink have only a verb in common."""
    one, other = (terms(name_words(name)) - terms(_VERBS) for name in (first, second))
    joined = [terms(_with_compounds(name_words(name))) for name in (first, second)]
    shares = [(len(one & joined[1]), len(one)), (len(other & joined[0]), len(other))]
    return any(shared * 2 > total for shared, total in shares)
