"""Putting bundles in the order in which they leave."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from memgit.formats.placement import is_newest_first
from memgit.formats.refs import newest_day
from memgit.formats.short_lines import split_pointer
from memgit.formats.trails import Section
from memgit.model import Entry
from memgit.store.layouts import Role
from memgit.store.records import is_dated_record, own_day
from memgit.store.snapshot import Snapshot
from memgit.text.tokens import terms
from memgit.upkeep.budget.bundles import Bundle
from memgit.upkeep.budget.host_marks import read_host_marks
from memgit.upkeep.budget.pointers import day_of
from memgit.upkeep.budget.standing import LookUpStanding, Standing
from memgit.upkeep.budget.worth import Appraiser, Worth

_USUAL_IMPORTANCE = 5
# A judge's summary has some words of its own.
_MIN_SHARE_FROM_WHOLE = 0.6
_WORDS_LOOKED_FOR = 3


class Rank(NamedTuple):
    """The lowest leaves first. Each field counts only where those before it are equal."""

    worth: Worth
    importance: int
    is_sound: bool
    """False if `verify` has a finding on it, or if it is too long and no short line can replace it."""
    day: date
    """The day of a record, or the last on which anything else was written or confirmed."""
    cited: date
    position: int


class Ranker:
    def __init__(self, snapshot: Snapshot, path: str, look_up: LookUpStanding, today: date) -> None:
        self._snapshot = snapshot
        self._appraiser = Appraiser(snapshot, path, today)
        self._look_up = look_up
        self._today = today
        self._worths: dict[Bundle, Worth] = {}

    def worth(self, bundle: Bundle) -> Worth:
        """Return what its words and its host say, which is quick to find."""
        if bundle not in self._worths:
            worths = [self._appraiser.worth(entry, find_whole(self._snapshot, entry)) for entry in bundle.entries]
            self._worths[bundle] = max(worths)
        return self._worths[bundle]

    def rank(self, bundles: Sequence[Bundle]) -> dict[Bundle, Rank]:
        standings = self._look_up([entry for bundle in bundles for entry in bundle.entries])
        ranks = {}
        for siblings in by_section(bundles).values():
            direction = -1 if is_newest_first([bundle.first for bundle in siblings]) else 1
            for bundle in siblings:
                ranks[bundle] = self._rank(bundle, standings, direction)
        return ranks

    def _rank(self, bundle: Bundle, standings: Mapping[Entry, Standing], direction: int) -> Rank:
        worth = self.worth(bundle)
        is_doubted = all(standings[entry].is_doubted for entry in bundle.entries)
        # One figure that is out of date does not make a warning or a priority worthless.
        if is_doubted and worth is Worth.ORDINARY:
            worth = Worth.DOUBTFUL
        importance = read_host_marks(self._snapshot, bundle.first).importance
        return Rank(
            worth,
            importance=_USUAL_IMPORTANCE if importance is None else importance,
            is_sound=not is_doubted,
            day=max(self._last_day(entry, standings[entry]) for entry in bundle.entries),
            cited=newest_day(bundle.first.sources) or date.min,
            position=direction * bundle.first.line,
        )

    def _last_day(self, entry: Entry, standing: Standing) -> date:
        changed = min(standing.changed or self._today, self._today)
        written = day_of(entry) or own_day(entry, changed) or changed
        if is_dated_record(entry) or standing.confirmed is None:
            return written
        return max(written, standing.confirmed)


def by_section(bundles: Iterable[Bundle]) -> dict[Section, list[Bundle]]:
    sections = defaultdict(list)
    for bundle in bundles:
        sections[bundle.section].append(bundle)
    return sections


def find_whole(snapshot: Snapshot, line: Entry) -> Entry | None:
    """Return the entry that a short line stands for: the one in the topic that it names which has most of its words."""
    words, topic = split_pointer(line)
    if topic is None or snapshot.role(topic) is not Role.TOPIC or snapshot.is_garbled_topic(topic):
        return None
    wanted = terms(words)
    # Most of a topic has not one of the words, and need not be cut into terms.
    telling = sorted(re.findall(r"\w+", words), key=len)[-_WORDS_LOOKED_FOR:]
    entries = [entry for entry in snapshot.document(topic).entries if any(word in entry.text for word in telling)]
    whole = max(reversed(entries), key=lambda entry: len(wanted & terms(entry.text)), default=None)
    is_its_source = whole and len(wanted & terms(whole.text)) >= _MIN_SHARE_FROM_WHOLE * len(wanted)
    return whole if is_its_source else None
