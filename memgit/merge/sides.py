"""The terms of a three-way merge: the sides, a conflict between them, and the order of what both list."""

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

from memgit.formats.text import Encoding, decode
from memgit.messages import quoted_apart
from memgit.model import Entry

T = TypeVar("T")
U = TypeVar("U")
K = TypeVar("K", bound=Hashable)


class Three(NamedTuple, Generic[T]):
    """One thing as it was, and as each side has it. Where both sides add, the remote's comes first."""

    base: T
    remote: T
    local: T

    def map(self, function: Callable[[T], U]) -> "Three[U]":
        return Three(function(self.base), function(self.remote), function(self.local))

    @property
    def sides(self) -> tuple[T, T]:
        """The remote and the local version."""
        return self.remote, self.local

    @property
    def is_disputed(self) -> bool:
        """Whether both sides changed it, each in its own way."""
        return self.base not in self.sides and self.remote != self.local

    @property
    def changed(self) -> T:
        """The version that changed; the local one if both did."""
        return self.remote if self.local == self.base else self.local


class Keep(StrEnum):
    """Whose version stays when a conflict is settled."""

    LOCAL = "local"
    REMOTE = "remote"
    BOTH = "both"

    @property
    def other(self) -> "Keep":
        """The opposite side."""
        return Keep.LOCAL if self is Keep.REMOTE else Keep.REMOTE


@dataclass(frozen=True)
class MergeConflict:
    """What both sides changed in ways that cannot both hold. A text is None where that side has none.

    `entries` is None if the conflict is over anything but an entry, such as a heading or a whole file.
    """

    path: str
    texts: Three[str | None]
    entries: Three[Entry | None] | None = None
    can_keep_both: bool = True
    is_guess: bool = False
    """Whether a side's entry is taken for a rewording only because it looks like the old one."""
    may_be_two_entries: bool = False
    """Whether that guess is in doubt, since the two are not certainly about one thing."""
    key: Hashable = None
    """The same for every conflict over one entry, as a replay meets them."""

    def describe_doubt(self) -> str:
        """Say what was kept, where the sides were taken to have written two entries."""
        assert self.entries
        quotes = quoted_apart([entry.text for entry in self.entries if entry])
        old = quotes.pop(0) if self.entries.base else "an entry"
        kept = " and ".join(quotes)
        if None in self.entries.sides:
            return f"kept {kept}: it looks like {old}, which the other side removed, but no commit says it rewords that"
        return f"kept both {kept}: they look like {old}, which is gone, but no commit says that both reword it"

    @property
    def remote_entry(self) -> Entry | None:
        return self.entries.remote if self.entries else None

    @property
    def local_entry(self) -> Entry | None:
        return self.entries.local if self.entries else None


Decide = Callable[[MergeConflict], Keep]


def decode_alike(versions: Three[bytes | None]) -> tuple[Three[str], Encoding]:
    """Return the texts with the line endings of the merged file, and how to save it."""
    decoded = versions.map(lambda data: decode(data or b""))
    encoding = _merge_encodings(decoded)

    def with_merged_endings(version: tuple[str, Encoding]) -> str:
        text, own = version
        if own.newline == encoding.newline:
            return text
        return text.replace("\r\n", "\n").replace("\n", encoding.newline)

    return decoded.map(with_merged_endings), encoding


def _merge_encodings(decoded: Three[tuple[str, Encoding]]) -> Encoding:
    """A side that changed the encoding has its way. One whose file is empty has no say."""
    base, remote, local = [encoding if text else None for text, encoding in decoded]
    return Three(base, remote or base, local or base).changed or Encoding()


def numbered(keys: Iterable[K]) -> list[tuple[K, int]]:
    """Tell equal keys apart by counting them: `a b a` gives `(a, 1) (b, 1) (a, 2)`."""
    counts: dict[K, int] = {}
    found = []
    for key in keys:
        counts[key] = counts.get(key, 0) + 1
        found.append((key, counts[key]))
    return found


def merge_order(
    orders: Three[Sequence[K]], members: Collection[K], follows: Callable[[K, K], bool] = lambda key, other: True
) -> list[K]:
    """Order `members` as one side does, and put each that it lacks after what precedes it on the other side.

    A local key also goes after the remote's additions at that place, for as long as it `follows` them:
    from `a z`, the sides `a r z` and `a l z` give `a r l z`.
    """
    lists = orders.map(lambda keys: [key for key in keys if key in members])
    if _is_reordered_only_locally(lists):
        leading, other = lists.local, lists.remote
    else:
        leading, other = lists.remote, lists.local

    # Both lists are cut after the keys that they share, and what each has there is woven together.
    shared = set(leading) & set(other)
    other_runs = dict(_runs_after(shared, other))
    merged: list[K] = []
    for anchor, run in _runs_after(shared, leading):
        merged += anchor
        waiting = deque(run)
        for key in other_runs[anchor]:
            while waiting and follows(key, waiting[0]):
                merged.append(waiting.popleft())
            merged.append(key)
        merged += waiting
    return merged


def _runs_after(shared: Collection[K], keys: Iterable[K]) -> list[tuple[tuple[K, ...], list[K]]]:
    """Group the keys that are not shared by the shared key before them, or by () at the start."""
    runs: list[tuple[tuple[K, ...], list[K]]] = [((), [])]
    for key in keys:
        if key in shared:
            runs.append(((key,), []))
        else:
            runs[-1][1].append(key)
    return runs


def _is_reordered_only_locally(lists: Three[list[K]]) -> bool:
    shared = set(lists.base) & set(lists.remote) & set(lists.local)
    orders = lists.map(lambda keys: [key for key in keys if key in shared])
    return orders.remote == orders.base and orders.local != orders.base


def merge_sets(orders: Three[Sequence[K]]) -> list[K]:
    """Keep what both sides have and what either added, and drop what either removed."""
    base, remote, local = orders.map(set)
    kept_by_both = remote & local
    added = (remote | local) - base
    return merge_order(orders, kept_by_both | added)
