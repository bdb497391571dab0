"""Folding what many commits did to each entry into one change."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memgit.git.commits import Commit
from memgit.model import Entry
from memgit.store.diff import ELSEWHERE, IN_PLACE, Delta, only_changed, pair_entries, pair_same_words, unpaired
from memgit.store.identity import Place, place_of, words_in_place

Batch = tuple[Commit | None, Sequence[Delta]]
"""What one commit did to entries. None stands for the edits that are not committed yet."""


@dataclass(eq=False)
class FollowedEntry:
    """One entry through a run of commits."""

    first: Entry | None
    """As it was at the start, or None if it was not there."""
    last: Entry
    is_gone: bool = False
    last_commit: Commit | None = None
    last_batch: int = 0


def follow_entries(batches: Iterable[Batch]) -> list[FollowedEntry]:
    """Chain the deltas of each entry, oldest first. An entry that is gone may come back in any file."""
    everything = []
    living: dict[tuple[Place, str], list[FollowedEntry]] = defaultdict(list)
    gone: dict[str, list[FollowedEntry]] = defaultdict(list)
    for batch_number, (commit, deltas) in enumerate(batches):
        # Match all of a batch before filing any, or one delta's result would pass for another's starting point.
        matched = []
        for delta in deltas:
            known = living[words_in_place(delta.old)] if delta.old else gone[delta.entry.id]
            if known:
                followed = _take_nearest(known, delta.old or delta.entry)
            else:
                followed = FollowedEntry(first=delta.old, last=delta.entry)
                everything.append(followed)
            matched.append((followed, delta))

        for followed, delta in matched:
            followed.last = delta.entry
            followed.is_gone = delta.new is None
            followed.last_commit = commit
            followed.last_batch = batch_number
            if followed.is_gone:
                gone[delta.entry.id].append(followed)
            else:
                living[words_in_place(delta.entry)].append(followed)
    return everything


def _take_nearest(known: list[FollowedEntry], entry: Entry) -> FollowedEntry:
    """Remove and return the latest that last stood in the place of `entry`, or else the latest of all."""
    in_place = [followed for followed in known if place_of(followed.last) == place_of(entry)]
    nearest = (in_place or known)[-1]
    known.remove(nearest)
    return nearest


def diff_across(old: Sequence[Entry], new: Sequence[Entry], batches: Iterable[Batch]) -> list[Delta]:
    """Return what changed between two versions, given what the commits between them did.

    The versions decide what differs, and the batches only say which entry became which. So they may have gaps,
    as where a merge was settled by hand, and what they do not explain is paired by likeness.
    """
    pairs, old, new = pair_same_words(old, new, IN_PLACE)
    # Reading the batches is the slow part, and with one side used up there is nothing left to pair.
    followed = follow_entries(batches) if old and new else []

    succeeded = _pair_followed(old, new, followed)
    old, new = unpaired(old, new, succeeded)
    moved, old, new = pair_same_words(old, new, ELSEWHERE)

    ended = {words_in_place(one.first) for one in followed if one.first and one.is_gone}
    begun = {words_in_place(one.last) for one in followed if not one.first and not one.is_gone}
    removed = [Delta(entry, None) for entry in old if words_in_place(entry) in ended]
    added = [Delta(None, entry) for entry in new if words_in_place(entry) in begun]
    old, new = unpaired(old, new, removed + added)

    return only_changed(pairs + succeeded + moved + removed + added + pair_entries(old, new))


def _pair_followed(old: Sequence[Entry], new: Sequence[Entry], followed: Iterable[FollowedEntry]) -> list[Delta]:
    """Pair the two ends of each followed entry, if the versions really have them both."""
    old_by_key = _by_words_in_place(old)
    new_by_key = _by_words_in_place(new)
    pairs = []
    for one in followed:
        if one.first is None or one.is_gone:
            continue
        starts = old_by_key[words_in_place(one.first)]
        ends = new_by_key[words_in_place(one.last)]
        if starts and ends:
            pairs.append(Delta(_take_like(starts, one.first), _take_like(ends, one.last)))
    return pairs


def _by_words_in_place(entries: Iterable[Entry]) -> dict[tuple[Place, str], list[Entry]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[words_in_place(entry)].append(entry)
    return grouped


def _take_like(entries: list[Entry], wanted: Entry) -> Entry:
    """Two sections may have one title, and only the headings above them tell their entries apart."""
    entry = next((entry for entry in entries if entry.headings == wanted.headings), entries[0])
    entries.remove(entry)
    return entry
