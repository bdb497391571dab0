"""Which passages have each term. A passage is known by a hash of what it says, and a term by a hash of its spelling.

So a log that grows by a section costs that section, and one that is rotated into an archive costs nothing new.
"""

import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from itertools import chain, compress
from typing import NamedTuple

from memgit.history.evidence.kind import Passage
from memgit.history.index.database import Database
from memgit.history.index.memo import Key, key_of
from memgit.progress import counting_pages
from memgit.text.ranking import Scores, score_texts
from memgit.text.search_terms import search_terms

_PAGE_FILES = 200
_CACHED_TERMS = 2048
_CACHED_POOLS = 2
_UNDATED = 0


class FileVersion(NamedTuple):
    """`id` is what git calls that content."""

    path: str
    id: str


class Spot(NamedTuple):
    """A passage, as the one at `position` among those of a file."""

    file: FileVersion
    position: int


class Pool(NamedTuple):
    """The passages among which to look: all of `files`, and those of `dated_files` from days before `before`."""

    files: frozenset[FileVersion]
    dated_files: frozenset[FileVersion] = frozenset()
    before: date = date.max

    @property
    def all_files(self) -> frozenset[FileVersion]:
        return self.files | self.dated_files


class Match(NamedTuple):
    """`spots` are all the places that hold this passage, in order. `matched` counts the query's terms that it has."""

    spots: list[Spot]
    day: date | None
    score: float
    matched: int


class Ranking(NamedTuple):
    matches: list[Match]
    """Best first."""
    rarities: Mapping[str, float]
    average_length: float
    days: Sequence[int]
    """The ordinal of each passage's day in the whole pool, in order."""


class Contents(NamedTuple):
    """The passages of a file, in order. They are the same in any version that has them."""

    numbers: Sequence[int]
    lengths: Sequence[int]
    days: Sequence[int]

    @classmethod
    def unpack(cls, packed: bytes, total: int) -> "Contents":
        values = unpack_numbers(packed, total)
        return cls(values[0::3], values[1::3], values[2::3])

    def before(self, day: date) -> "Contents":
        is_earlier = list(map(range(_UNDATED + 1, day.toordinal()).__contains__, self.days))
        return Contents(*(list(compress(values, is_earlier)) for values in self))


Split = Callable[[Sequence[FileVersion]], Iterable[Sequence[Passage]]]
"""Reads files, and yields the passages of each in turn."""
Choose = Callable[[Scores], Iterable[int]]
"""Picks the passages that are wanted. It takes all or none of those that tie, as their numbers are by chance."""


class Postings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._contents: dict[FileVersion, Contents] = {}
        self._counts_of = lru_cache(maxsize=_CACHED_TERMS)(self._read_counts)
        self._counted_to = 0
        self._measure = lru_cache(maxsize=_CACHED_POOLS)(self._measure_pool)

    def rank(self, pool: Pool, terms: Collection[str], choose: Choose, split: Split) -> Ranking:
        """Score the passages of `pool` by BM25. Files that are new to the index are read first."""
        self.load(pool.all_files, split)
        lengths, days = self._measure(pool)
        scores = score_texts({term: self._counts_of(term) for term in terms}, lengths)
        matches = []
        for number, spots in self._locate(pool, set(choose(scores))).items():
            matches.append(Match(spots, self._day_at(spots[0]), scores.by_text[number], scores.matched[number]))
        matches.sort(key=lambda match: (-match.score, match.spots))
        return Ranking(matches, scores.rarities, scores.average_length, days)

    def having(self, pool: Pool, terms: Collection[str], least: int, split: Split) -> list[Match]:
        """Return the passages with at least so many of `terms`, in order. It is quicker, as nothing is scored."""
        self.load(pool.all_files, split)
        rarest_first = sorted(map(self._counts_of, terms), key=len)
        # A passage with enough of the terms must have one of these.
        candidates = set().union(*rarest_first[: len(rarest_first) - least + 1])
        matched = Counter(chain.from_iterable(candidates & counts.keys() for counts in rarest_first))
        located = self._locate(pool, {number for number, count in matched.items() if count >= least})
        matches = [Match(spots, self._day_at(spots[0]), 0, matched[number]) for number, spots in located.items()]
        return sorted(matches, key=lambda match: match.spots)

    def count_passages(self, pool: Pool, terms: Collection[str], split: Split) -> dict[str, int]:
        """Return how many passages of `pool` have each term."""
        self.load(pool.all_files, split)
        lengths, _ = self._measure(pool)
        return {term: len(self._counts_of(term).keys() & lengths.keys()) for term in terms}

    def new_in(
        self, files: Collection[FileVersion], before: Collection[FileVersion], split: Split
    ) -> dict[Spot, date | None]:
        """Return the passages of `files` that none of `before` has, with their days."""
        self.load({*files, *before}, split)
        known = set(chain.from_iterable(self._contents[file].numbers for file in before))
        spots = []
        for file in files:
            numbers = self._contents[file].numbers
            spots += [Spot(file, position) for position, number in enumerate(numbers) if number not in known]
        return {spot: self._day_at(spot) for spot in spots}

    def dated_before(self, files: Collection[FileVersion], day: date, split: Split) -> frozenset[FileVersion]:
        self.load(files, split)
        return frozenset(file for file in files if self._contents[file].before(day).numbers)

    def _day_at(self, spot: Spot) -> date | None:
        day = self._contents[spot.file].days[spot.position]
        return None if day == _UNDATED else date.fromordinal(day)

    def _measure_pool(self, pool: Pool) -> tuple[dict[int, int], list[int]]:
        """Return the length of each passage, and all their days in order."""
        lengths: dict[int, int] = {}
        days: dict[int, int] = {}
        for file in pool.all_files:
            contents = self._contents[file] if file in pool.files else self._contents[file].before(pool.before)
            lengths.update(zip(contents.numbers, contents.lengths, strict=True))
            days.update(zip(contents.numbers, contents.days, strict=True))
        return lengths, sorted(days.values())

    def _locate(self, pool: Pool, numbers: set[int]) -> dict[int, list[Spot]]:
        holding = [file for file in pool.all_files if not numbers.isdisjoint(self._contents[file].numbers)]
        spots = defaultdict(list)
        for file in sorted(holding):
            for position, number in enumerate(self._contents[file].numbers):
                if number in numbers:
                    spots[number].append(Spot(file, position))
        return spots

    def _read_counts(self, term: str) -> Counter[int]:
        """A passage is listed once for each time that it has the term."""
        rows = self._database.run("SELECT passages, total FROM postings WHERE term = ?", hash_term(term))
        return Counter(unpack_numbers(*rows[0])) if rows else Counter()

    def load(self, files: Collection[FileVersion], split: Split) -> None:
        wanted = {key_of(*file): file for file in files if file not in self._contents}
        if not wanted:
            return
        query = "SELECT key, passages, total FROM files WHERE key IN"
        for key, packed, total in self._database.select_among(query, list(wanted)):
            self._contents[wanted.pop(key)] = Contents.unpack(packed, total)
        for page in counting_pages("indexing file", sorted(wanted.values()), _PAGE_FILES):
            self._add(dict(zip(page, split(page), strict=True)))
        # Postings that were read before a passage was added, here or by another process, lack it.
        if (last := self._last_number()) != self._counted_to:
            self._counted_to = last
            self._counts_of.cache_clear()

    def _last_number(self) -> int:
        ((last,),) = self._database.run("SELECT coalesce(max(number), 0) FROM passages")
        return int(last)

    def _add(self, files: Mapping[FileVersion, Sequence[Passage]]) -> None:
        digests = {file: list(map(_digest_of, passages)) for file, passages in files.items()}
        passages = dict(zip(chain(*digests.values()), chain(*files.values()), strict=True))
        known = self._find(passages)
        terms = {digest: search_terms(passage.text) for digest, passage in passages.items() if digest not in known}

        with self._database.writing():
            known = self._find(passages)
            known |= self._insert({digest: found for digest, found in terms.items() if digest not in known})
            rows = []
            for file, of_file in digests.items():
                packed = array("I")
                for digest in of_file:
                    day = passages[digest].day
                    packed.extend((*known[digest], day.toordinal() if day else _UNDATED))
                rows.append((key_of(*file), packed.tobytes(), sum(packed)))
            self._database.run_for_each("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", rows)
        self._contents.update((file, Contents.unpack(*row[1:])) for file, row in zip(digests, rows, strict=True))

    def _find(self, digests: Iterable[Key]) -> dict[Key, tuple[int, int]]:
        """Return the number and length of those passages that are stored."""
        rows = self._database.select_among("SELECT digest, number, length FROM passages WHERE digest IN", list(digests))
        return {digest: (number, length) for digest, number, length in rows}

    def _insert(self, terms: Mapping[Key, Sequence[str]]) -> dict[Key, tuple[int, int]]:
        added = {}
        postings: dict[str, list[int]] = defaultdict(list)
        for number, (digest, found) in enumerate(terms.items(), self._last_number() + 1):
            added[digest] = (number, len(found))
            for term in found:
                postings[term].append(number)
        rows = [(number, digest, length) for digest, (number, length) in added.items()]
        self._database.run_for_each("INSERT INTO passages VALUES (?, ?, ?)", rows)
        self._database.run_for_each(
            "INSERT INTO postings VALUES (?, ?, ?)"
            " ON CONFLICT (term) DO UPDATE"
            " SET passages = CAST(passages || excluded.passages AS BLOB), total = total + excluded.total",
            sorted(
                (hash_term(term), array("I", numbers).tobytes(), sum(numbers)) for term, numbers in postings.items()
            ),
        )
        return added


def unpack_numbers(packed: bytes, total: int, typecode: str = "I") -> Sequence[int]:
    """SQLite does not notice garbage inside a long value. A sum does, and can be kept up as the value grows."""
    values = array(typecode, packed)
    if sum(values) != total:
        raise ValueError("the index is damaged")
    return values


def _digest_of(passage: Passage) -> Key:
    return key_of(passage.ref, passage.text)


def hash_term(term: str) -> int:
    # Two terms may share a hash, which misleads a ranking only a little.
    return zlib.crc32(term.encode("utf-8", "replace"))
