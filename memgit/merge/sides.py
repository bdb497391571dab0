"""The words of a three-way merge: the sides, a conflict between them, and the order of what both list."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

from memgit.formats.text import Encoding, decode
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
    def is_disputed(self) -> bool:
        return self.base != self.remote != self.local != self.base

    @property
    def changed(self) -> T:
        """The version that changed; the local one if both did."""
        return self.remote if self.local == self.base else self.local


class Keep(StrEnum):
    LOCAL = "local"
    REMOTE = "remote"
    BOTH = "both"


@dataclass(frozen=True)
class Conflict:
    """What both sides changed in ways that cannot both hold. A text is None where that side has none."""

    path: str
    texts: Three[str | None]
    entries: Three[Entry | None] | None = None
    can_keep_both: bool = True


Decide = Callable[[Conflict], Keep]


def decode_alike(versions: Three[bytes | None]) -> tuple[Three[str], Encoding]:
    """Return the texts with the line endings of the merged file, and how to save it."""
    decoded = versions.map(lambda data: decode(data or b""))
    base, remote, local = decoded.map(lambda pair: pair[1] if pair[0] else None)
    encoding = Three(base, remote or base, local or base).changed or Encoding()

    def alike(pair: tuple[str, Encoding]) -> str:
        text, own = pair
        return text if own.newline == encoding.newline else text.replace("\r\n", "\n").replace("\n", encoding.newline)

    return decoded.map(alike), encoding


def numbered(keys: Iterable[K]) -> list[tuple[K, int]]:
    """Tell equal keys apart by counting them."""
    seen: dict[K, int] = {}
    found = []
    for key in keys:
        seen[key] = seen.get(key, 0) + 1
        found.append((key, seen[key]))
    return found


def merge_order(
    orders: Three[Sequence[K]], members: Collection[K], follows: Callable[[K, K], bool] = lambda key, other: True
) -> list[K]:
    """Order `members` as one side does, and put each that it lacks after what precedes it on the other side.

    A local key also goes after the remote's additions at that place, for as long as it `follows` them:
    from `a z`, the sides `a r z` and `a l z` give `a r l z`.
    """
    base, remote, local = orders.map(lambda keys: [key for key in keys if key in members])
    shared = set(base) & set(remote) & set(local)
    was, theirs, ours = ([key for key in keys if key in shared] for keys in (base, remote, local))
    local_leads = theirs == was != ours
    merged, other = (local, remote) if local_leads else (remote, local)
    only_here, present = set(merged) - set(other), set(merged)
    at = -1
    for position, key in enumerate(other):
        if key not in present:
            # Within a run of new keys, `at` is the place of the one before.
            follows_old = position > 0 and other[position - 1] in present
            at = (merged.index(other[position - 1]) if follows_old else at) + 1
            while at < len(merged) and merged[at] in only_here and follows(key, merged[at]):
                at += 1
            merged.insert(at, key)
    return merged


def merge_sets(orders: Three[Sequence[K]]) -> list[K]:
    """Keep what both sides have and what either added, and drop what either removed."""
    base, remote, local = (set(keys) for keys in orders)
    return merge_order(orders, (remote & local) | ((remote | local) - base))
