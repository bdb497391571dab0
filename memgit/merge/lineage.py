"""Following every entry through one side's commits, so that a merge knows what became of it.

Two tips alone cannot tell an entry that was reworded from one that left while a look-alike came. The
commits between them can. So each entry gets a *life*, and each commit that changes it adds a *version*:

    Port 80 in MEMORY.md  --edit-->  Port 81 in MEMORY.md  --move-->  Port 81 in a topic  --forget-->  gone

Trailers are believed: `forget` and then `add` is never a rewording, and an `edit` is one however much it changed.
A plain commit has none, and those of a capture are memgit's own guess, so there a look-alike is only guessed to be
a rewording. An entry that one plain commit deletes and a later one writes elsewhere is not followed.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from memgit.formats import trailers
from memgit.formats.document import Document
from memgit.formats.short_lines import pointer_to
from memgit.git.commits import Commit
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.diff import NO_ACCOUNT, Account, Delta, pair_entries, read_account
from memgit.store.identity import Headings, address_of, words_at_address
from memgit.text.rewordings import is_clear_rewording
from memgit.text.similarity import could_stand_for, match_rewordings

# What git, GitHub and GitLab write: their own words, a pull request's number, or the messages of the commits.
_SQUASH = lazy_pattern(
    r"\ASquashed commit of|^See merge request "
    r"|\A(?!memory: ).*\([#!]\d+\)$"
    rf"|^[ \t]+{trailers.RUN}: |^{trailers.RUN}: .*\n\n\S",
    re.MULTILINE,
)


class Life:
    """Stands for one entry through all its versions."""


@dataclass(frozen=True, eq=False)
class Cause:
    """The commit that made a version. The defaults are for a change that no one commit is known to have made."""

    op: str | None = None
    run: str | None = None
    account: Account = NO_ACCOUNT
    named: frozenset[str] = frozenset()
    """All the ids in its trailers, also where those are a guess."""
    time: int | None = None
    is_root: bool = False
    is_squash: bool = False
    """Whether its message says that it copies other commits."""

    @classmethod
    def of(cls, commit: Commit) -> "Cause":
        message = commit.message
        op, account = trailers.read_op(message), read_account(message)
        if op == "move":
            # The short line that a move leaves is no rewording, even if the topic had the detail already.
            account = Account(named=account.named | account.replaced)
        return cls(
            op=op,
            run=next(iter(trailers.read_values(message, trailers.RUN)), None),
            account=account,
            named=trailers.named_entries(message),
            time=commit.time,
            is_root=not commit.parents,
            is_squash=bool(_SQUASH.search(message)),
        )


class Link(Enum):
    """Why a version is taken to follow the one before it."""

    KNOWN = auto()
    IN_PLACE = auto()
    """A guess: it looks alike, and stands just where the other stood."""
    IN_SECTION = auto()
    """A guess: it looks alike, and stands under the same heading."""
    ELSEWHERE = auto()
    """A guess: it looks alike, under another heading."""


@dataclass(frozen=True, eq=False)
class Version:
    """An entry as one commit left it. For a removal, `entry` is what was removed."""

    life: Life
    entry: Entry
    cause: Cause
    previous: "Version | None" = None
    link: Link = Link.KNOWN
    is_removal: bool = False
    detail: Life | None = None
    """For a short line, the entry that moved away and left it behind."""

    @property
    def is_recorded(self) -> bool:
        """Whether the commit names this change. A squash may end in the trailers of just one of its commits."""
        return self.cause.op is not None and self.entry.id in self.cause.named

    @property
    def first(self) -> "Version":
        *_, first = self.back_to()
        return first

    def back_to(self, older: "Version | None" = None) -> Iterator["Version"]:
        """Yield this version and those before it, down to `older` and without it."""
        version: Version | None = self
        while version and version is not older:
            yield version
            version = version.previous


class Standing(NamedTuple):
    """An entry as it is in its file now, on the line that it has now."""

    entry: Entry
    version: Version


@dataclass(frozen=True, eq=False)
class Lineage:
    """The files at one commit, with the life of each entry that is or was in them."""

    files: Mapping[str, Sequence[Standing]] = field(default_factory=dict)
    gone: Mapping[Life, Version] = field(default_factory=dict)
    _lives_by_words: dict[Hashable, list[Life]] = field(default_factory=lambda: defaultdict(list))
    """Which lives have ever had some words at some address. It only grows, so all later lineages share it."""

    @classmethod
    def begin(cls, documents: Iterable[Document]) -> "Lineage":
        return cls().after(Cause(), documents)

    def after(self, cause: Cause, documents: Iterable[Document], merged: Sequence["Lineage"] = ()) -> "Lineage":
        """Return what a commit makes of this. `documents` are the files it wrote, and `merged` its other parents."""
        return _Step(self, cause, list(documents), merged).take()

    @cached_property
    def standing(self) -> Mapping[Life, Standing]:
        return {found.version.life: found for in_file in self.files.values() for found in in_file}

    @cached_property
    def latest(self) -> Mapping[Life, Version]:
        """The last version of every life, which is a removal for those that are gone."""
        return {**self.gone, **{life: found.version for life, found in self.standing.items()}}

    def is_latest(self, version: Version) -> bool:
        return self.latest.get(version.life) is version

    def entry_of(self, life: Life | None) -> Entry | None:
        found = self.standing.get(life) if life else None
        return found.entry if found else None


class _Step:
    """Gives a version to each entry that one commit wrote, by the surest link that there is for it."""

    def __init__(self, before: Lineage, cause: Cause, documents: list[Document], merged: Sequence[Lineage]) -> None:
        self._before = before
        self._cause = cause
        self._documents = documents
        self._merged = merged
        self._lives_by_words = before._lives_by_words
        self._old = {entry: version for document in documents for entry, version in before.files.get(document.path, ())}
        self._new = [entry for document in documents for entry in document.entries]
        self._versions: dict[Entry, Version] = {}
        """Of the new entries."""
        self._leaving: dict[Life, Version] = {}
        """The old entries that changed, until a new one takes their life on."""
        self._gone: dict[Life, Version] = {}
        for parent in (*merged, before):
            self._gone.update(parent.gone)

    def take(self) -> Lineage:
        changes = self._keep_unchanged(pair_entries(list(self._old), self._new, self._cause.account))
        slots = self._find_slots(changes)
        if self._merged:
            self._adopt_from_merged()
        copies_leaving = Counter(change.old.id for change in changes if change.old)
        for change in changes:
            if not change.is_guess and not self._is_one_of_several(change, copies_leaving):
                self._continue(change, Link.KNOWN)
        for entry in self._open_entries():
            self._revive(entry)
        for guess in self._guesses(changes, slots):
            link = slots.link_of(guess)
            if link is not Link.ELSEWHERE or self._may_have_moved(guess):
                self._continue(guess, link)
        details = self._find_details(changes)
        for entry in self._open_entries():
            self._assign(entry, Version(Life(), entry, self._cause, detail=details.get(entry)))

        for life, last in self._leaving.items():
            # In a merge, the parent that removed it knows how.
            self._gone.setdefault(life, Version(life, last.entry, self._cause, last, is_removal=True))
        files = dict(self._before.files)
        for document in self._documents:
            files[document.path] = [Standing(entry, self._versions[entry]) for entry in document.entries]
        return Lineage(files, self._gone, self._lives_by_words)

    def _keep_unchanged(self, pairs: Iterable[Delta]) -> list[Delta]:
        """Return the pairs that are changes."""
        changes = []
        for pair in pairs:
            old, new = pair.old, pair.new
            if old and new and old.raw == new.raw and address_of(old) == address_of(new):
                self._versions[new] = self._old[old]
                continue
            changes.append(pair)
            if old:
                self._leaving[self._old[old].life] = self._old[old]
        return changes

    def _open_entries(self) -> list[Entry]:
        return [entry for entry in self._new if entry not in self._versions]

    def _assign(self, entry: Entry, version: Version) -> None:
        self._versions[entry] = version
        self._leaving.pop(version.life, None)
        self._gone.pop(version.life, None)
        self._lives_by_words[words_at_address(entry)].append(version.life)

    def _continue(self, change: Delta, link: Link) -> None:
        """Make the new entry the old one's next version, unless either has found a surer link."""
        if change.old is None or change.new is None or change.new in self._versions:
            return
        last = self._old[change.old]
        if last.life in self._leaving:
            self._assign(change.new, Version(last.life, change.new, self._cause, last, link))

    def _revive(self, entry: Entry) -> None:
        """Words that come back to a place where they once stood, as after an undo, are that entry again."""
        words = words_at_address(entry)
        for life in reversed(self._lives_by_words.get(words, ())):
            last = self._leaving.get(life) or self._gone.get(life)
            # It may have had these words only on another branch.
            if last and any(words_at_address(version.entry) == words for version in last.back_to()):
                self._assign(entry, Version(life, entry, self._cause, last))
                return

    def _adopt_from_merged(self) -> None:
        """What a merge took from another parent comes with its own history."""
        staying = self._before.standing.keys() - self._leaving.keys()
        for life in staying:
            self._gone.pop(life, None)
        offered: dict[Hashable, list[Version]] = defaultdict(list)
        for parent in self._merged:
            for entry, version in parent.standing.values():
                offered[address_of(entry), entry.raw].append(version)
        for entry in self._open_entries():
            free = [version for version in offered[address_of(entry), entry.raw] if version.life not in staying]
            if free:
                staying.add(free[0].life)
                self._assign(entry, free[0])

    def _find_slots(self, changes: Sequence[Delta]) -> "_Slots":
        changed_old = {change.old for change in changes}
        unchanged_old = {entry: version for entry, version in self._old.items() if entry not in changed_old}
        return _Slots(_slots_of(self._old, unchanged_old), _slots_of(self._new, self._versions))

    def _guesses(self, changes: Sequence[Delta], slots: "_Slots") -> Iterator[Delta]:
        """Yield the look-alikes, and then what is less alike but was put just where an entry went."""
        vacated: dict[Hashable, list[Entry]] = defaultdict(list)
        added = []
        for change in changes:
            is_accounted_for = any(
                entry and entry.id in self._cause.account.named for entry in (change.old, change.new)
            )
            if is_accounted_for or change.entry.kind is Kind.RECORD:
                continue
            if change.is_guess:
                yield change
            elif change.old is None:
                added.append(change.entry)
            elif change.new is None:
                vacated[slots.old[change.entry]].append(change.entry)
        for entry in added:
            waiting = vacated[slots.new[entry]]
            if waiting and could_stand_for(waiting[0].text, entry.text):
                yield Delta(waiting.pop(0), entry, is_guess=True)

    def _is_one_of_several(self, move: Delta, copies_leaving: Counter[str]) -> bool:
        """If the same words left two places, only trailers can say which of them arrived in a third."""
        old, new = move.old, move.new
        if not old or not new or old.id != new.id or copies_leaving[old.id] < 2:
            return False
        keeps_its_headings = old.headings == new.headings or self._headings.is_one_place(old, new)
        return not keeps_its_headings and old.id not in self._cause.account.named

    def _may_have_moved(self, guess: Delta) -> bool:
        """A look-alike under another heading is another entry, unless that heading is the old one renamed."""
        assert guess.old and guess.new
        return is_clear_rewording(guess.old.text, guess.new.text) or self._headings.is_one_place(guess.old, guess.new)

    @cached_property
    def _headings(self) -> Headings:
        return Headings(self._old, self._new)

    def _find_details(self, changes: Sequence[Delta]) -> dict[Entry, Life]:
        """Map each new short line to the entry that left it behind, and whose new file it names."""
        moves: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for change in changes:
            if change.old and change.new and change.old.path != change.new.path and change.new in self._versions:
                moves[change.old.path, change.new.path].append(change.new)

        details = {}
        added = self._open_entries()
        for (origin, topic), moved in moves.items():
            lines = [entry for entry in added if entry.path == origin and pointer_to(topic) in entry.text]
            if len(moved) == len(lines) == 1:
                positions = [(0, 0)]
            else:
                positions = match_rewordings([entry.text for entry in moved], [line.text for line in lines])
            for moved_at, line_at in positions:
                details[lines[line_at]] = self._versions[moved[moved_at]].life
        return details


class _Slots(NamedTuple):
    """Where each changed entry stands among the unchanged ones, before and after a commit."""

    old: Mapping[Entry, Hashable]
    new: Mapping[Entry, Hashable]

    def link_of(self, guess: Delta) -> Link:
        assert guess.old and guess.new
        if self.old[guess.old] == self.new[guess.new]:
            return Link.IN_PLACE
        return Link.IN_SECTION if address_of(guess.old) == address_of(guess.new) else Link.ELSEWHERE


def _slots_of(entries: Iterable[Entry], unchanged: Mapping[Entry, Version]) -> dict[Entry, Hashable]:
    slots: dict[Entry, Hashable] = {}
    last_unchanged: dict[Hashable, Life] = {}
    for entry in entries:
        address = address_of(entry)
        if entry in unchanged:
            last_unchanged[address] = unchanged[entry].life
        else:
            slots[entry] = address, last_unchanged.get(address)
    return slots
