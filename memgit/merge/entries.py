"""Which entries stay, in whose words, and in which file. `documents` then lays each file out.

An entry is its words and its place. Both sides' additions stay, and a deletion by either holds. The same words
that both added under one heading become one entry with the tags of both; in two places they are two.

    One side                          The other                   Result
    moved it                          reworded or forgot it       the new words in the new place, or nothing
    forgot it, and added it again     forgot or reworded it       the new one stays
    pruned or evicted it              gave it a date or source    it stays
    reworded it                       reworded or forgot it       a conflict
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memgit.formats.document import Document
from memgit.formats.entries import format_entry, marker_of, with_raw
from memgit.merge.alignment import Key
from memgit.merge.disputed_blocks import merge_entry
from memgit.merge.documents import Contents, Kept
from memgit.merge.lineage import Cause, Life, Lineage, Link, Version
from memgit.merge.matching import Match, match_lives
from memgit.merge.sides import Decide, Keep, MergeConflict, Three
from memgit.model import Entry
from memgit.store.identity import address_of
from memgit.text.rewordings import is_clear_rewording

Way = Sequence[tuple[Cause, Document]]
"""Commits, oldest first, each with the version of a file that it wrote."""

_NO_WAYS: Three[Way] = Three((), (), ())
# These bring an entry back as it was. After any other, words that come back were learned again.
_RESTORING_OPS = (None, "undo", "restore", "resolve", "sync")
# These remove what is old, so a new date or source counts against them.
_EXPIRING_OPS = ("prune", "evict")


class _Side(NamedTuple):
    """What one side has made of an entry since the version that both had."""

    name: Keep
    entry: Entry | None
    changes: Sequence[Version]

    @property
    def guesses(self) -> list[Link]:
        """The links by which it is only guessed to be that entry."""
        return [version.link for version in self.changes if self.entry and version.link is not Link.KNOWN]

    def may_be_other_than(self, base: Entry | None) -> bool:
        """Whether it may be a new entry that only looks like the old one."""
        if not self.entry or not self.guesses:
            return False
        return base is None or Link.ELSEWHERE in self.guesses or not is_clear_rewording(base.text, self.entry.text)

    @property
    def is_learned_again(self) -> bool:
        for version in self.changes:
            was_gone = version.previous is not None and version.previous.is_removal
            if was_gone and version.cause.op not in _RESTORING_OPS:
                return True
        return False


class EntryMerge:
    """Merges when it is made. `kept` may then be corrected, and `contents` hands it to the layout."""

    def __init__(self, lineages: Three[Lineage], matches: Sequence[Match], decide: Decide) -> None:
        self.lineages = lineages
        self.matches = matches
        self.kept: dict[Key, Kept] = {}
        """By match. Where both versions of one stay, the local one has a key of its own."""
        self._decide = decide
        self._remote_keys: dict[Life | None, Key] = {match.remote: match for match in matches}
        self._local_keys: dict[Life | None, Key] = {match.local: match for match in matches}
        for match in matches:
            self._merge(match)

    @classmethod
    def of_file(cls, documents: Three[Document], decide: Decide, ways: Three[Way] = _NO_WAYS) -> "EntryMerge":
        """Merge three versions of one file. `ways` has the commits that led to each side, as far as they are known."""
        base = Lineage.begin([documents.base])

        def trace(way: Way, tip: Document) -> Lineage:
            lineage = base
            for cause, document in [*way, (Cause(), tip)]:
                lineage = lineage.after(cause, [document])
            return lineage

        lineages = Three(base, trace(ways.remote, documents.remote), trace(ways.local, documents.local))
        return cls(lineages, match_lives(lineages), decide)

    def entries_of(self, match: Match) -> Three[Entry | None]:
        return Three(match.base, self.lineages.remote.entry_of(match.remote), self.lineages.local.entry_of(match.local))

    def key_of(self, side: Keep, life: Life) -> Key:
        return (self._remote_keys if side is Keep.REMOTE else self._local_keys)[life]

    def lineage_of(self, side: Keep) -> Lineage:
        return self.lineages.remote if side is Keep.REMOTE else self.lineages.local

    def sides(self) -> list[tuple[Keep, Lineage]]:
        return [(side, self.lineage_of(side)) for side in (Keep.REMOTE, Keep.LOCAL)]

    def latest_across(self, side: Keep, life: Life) -> Version | None:
        """Return the other side's last version of one side's life."""
        match = self.key_of(side, life)
        if not isinstance(match, Match):
            return None
        life_across = match.local if side is Keep.REMOTE else match.remote
        return self.lineage_of(side.other).latest.get(life_across) if life_across else None

    def entry_across(self, side: Keep, life: Life) -> Entry | None:
        latest = self.latest_across(side, life)
        return self.lineage_of(side.other).entry_of(latest.life if latest else None)

    def contents(self) -> dict[str, Contents]:
        """Return what the layout needs to know of each file."""
        kept_by_path: dict[str, dict[Key, Kept]] = defaultdict(dict)
        for key, kept in self.kept.items():
            kept_by_path[kept.entry.path][key] = kept
        return {path: Contents(self._keys_in(path), kept_by_path[path]) for path in self.lineages.base.files}

    def _keys_in(self, path: str) -> Three[Sequence[Key]]:
        def keys_on(side: Keep, lineage: Lineage) -> Sequence[Key]:
            return [self.key_of(side, version.life) for _, version in lineage.files[path]]

        base, remote, local = self.lineages
        return Three(keys_on(Keep.REMOTE, base), keys_on(Keep.REMOTE, remote), keys_on(Keep.LOCAL, local))

    def _merge(self, match: Match) -> None:
        remote = _read_side(Keep.REMOTE, self.lineages.remote, match.remote, match.remote_start)
        local = _read_side(Keep.LOCAL, self.lineages.local, match.local, match.local_start)
        base = match.base
        if match.local_start and not _has_reached(self.lineages.local, match.local_start):
            # A replay is at a commit that the remote has a copy of, with all that came before it.
            local = _Side(Keep.LOCAL, None, ())
            base = None
        if _outlives_removal(remote, local) or _outlives_removal(local, remote):
            base = None

        if _are_two_entries(base, remote, local):
            self._keep_both(match, remote, local)
            return
        entries = Three(base, remote.entry, local.entry)
        merged = merge_entry(entries)
        if merged is None:
            self._settle(match, entries, remote, local)
        elif merged:
            self._keep(match, merged[0], base, remote, local)

    def _settle(self, match: Match, entries: Three[Entry | None], remote: _Side, local: _Side) -> None:
        path = next(entry.path for entry in (local.entry, remote.entry) if entry)
        texts = entries.map(lambda entry: entry.raw if entry else None)
        conflict = MergeConflict(
            path,
            texts,
            entries,
            is_guess=bool(remote.guesses or local.guesses),
            may_be_two_entries=remote.may_be_other_than(entries.base) or local.may_be_other_than(entries.base),
            key=match,
        )
        keep = self._decide(conflict)

        if keep is Keep.BOTH and remote.entry and local.entry:
            self._keep_both(match, remote, local)
            return
        keeps_remote = keep is Keep.REMOTE or (keep is Keep.BOTH and not local.entry)
        if winner := remote.entry if keeps_remote else local.entry:
            self._keep(match, winner, entries.base, remote, local)

    def _keep_both(self, match: Match, remote: _Side, local: _Side) -> None:
        assert remote.entry and local.entry
        self._local_keys[match.local] = (match, Keep.LOCAL)
        self.kept[match] = Kept(remote.entry, Keep.REMOTE)
        self.kept[match, Keep.LOCAL] = Kept(local.entry, Keep.LOCAL)

    def _keep(self, match: Match, entry: Entry, base: Entry | None, remote: _Side, local: _Side) -> None:
        home, is_chosen = _choose_home(base, remote, local)
        assert home.entry
        if entry.path != home.entry.path:
            entry = _moved_to(entry, home.entry)
        elif entry.headings != home.entry.headings:
            entry = replace(entry, line=home.entry.line, section=home.entry.section, headings=home.entry.headings)
        self.kept[match] = Kept(entry, home.name if is_chosen else None)


def _read_side(name: Keep, lineage: Lineage, life: Life | None, start: Version | None) -> _Side:
    latest = lineage.latest.get(life) if life else None
    changes = list(latest.back_to(start)) if latest else []
    return _Side(name, lineage.entry_of(life), changes)


def _has_reached(lineage: Lineage, version: Version) -> bool:
    latest = lineage.latest.get(version.life)
    return latest is not None and version in latest.back_to()


def _outlives_removal(side: _Side, remover: _Side) -> bool:
    """Whether an entry that one side removed has had a reason to stay since, which that side did not know of."""
    if remover.entry or not side.entry:
        return False
    if side.is_learned_again:
        return True
    if not remover.changes:
        return False
    removal = remover.changes[0]
    has_expired = removal.cause.op in _EXPIRING_OPS
    is_renewed = side.entry.id == removal.entry.id and side.entry.raw != removal.entry.raw and bool(side.changes)
    return has_expired and is_renewed


def _are_two_entries(base: Entry | None, remote: _Side, local: _Side) -> bool:
    """Whether what the sides have is no dispute, and yet both have to stay."""
    if not (remote.entry and local.entry):
        return False
    if base is None:
        return remote.entry.id != local.entry.id or address_of(remote.entry) != address_of(local.entry)
    if remote.entry.id == local.entry.id:
        # Each may have dropped the old entry and written the same look-alike, in a place of its own.
        is_in_doubt = remote.may_be_other_than(base) or local.may_be_other_than(base)
        return is_in_doubt and remote.entry.id != base.id and address_of(remote.entry) != address_of(local.entry)
    # A rewording was of the old entry, and not of the one that the other side forgot and then learned anew.
    return any(side.is_learned_again and side.entry and side.entry.id == base.id for side in (remote, local))


def _choose_home(base: Entry | None, remote: _Side, local: _Side) -> tuple[_Side, bool]:
    """Return the side that says where an entry goes, and False if that only settles the file."""
    if not remote.entry or not local.entry:
        return (remote if remote.entry else local), True
    if base is None or address_of(remote.entry) == address_of(local.entry):
        return remote, True
    for side in (remote, local):
        # What was learned anew, or only looks like the old entry and never stood in its place, does not follow it.
        has_stood_elsewhere = any(link is not Link.IN_PLACE for link in side.guesses)
        if side.is_learned_again or (has_stood_elsewhere and side.may_be_other_than(base)):
            return side, True

    if address_of(local.entry) == address_of(base):
        return remote, True
    if address_of(remote.entry) == address_of(base):
        return local, True
    # Both moved it. A move to another file beats one to another section.
    if remote.entry.path == local.entry.path:
        return remote, False
    return (local if remote.entry.path == base.path else remote), True


def _moved_to(entry: Entry, home: Entry) -> Entry:
    """Return `entry` in the place of `home`, and as the kind of block that that is."""
    if entry.kind is home.kind:
        return with_raw(home, entry.raw)
    return with_raw(home, format_entry(entry.text, home.kind, entry.sources, marker_of(home.raw)))
