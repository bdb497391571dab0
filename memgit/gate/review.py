"""What a rule is given, and what it returns."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from memgit.formats.refs import Ref
from memgit.model import Finding
from memgit.store.diff import Delta, diff_snapshots
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

Resolves = Callable[[Snapshot, Ref], bool | None]


@dataclass(frozen=True)
class Review:
    """A change to judge. `paths` are the files that differ between `before` and `after`."""

    before: Snapshot
    after: Snapshot
    paths: Sequence[str]
    resolves: Resolves
    """Whether a ref names evidence; None if that cannot be known, as in a shallow clone."""
    base: str = "HEAD"
    """The revision that holds `before`, for the commands that restore what was lost."""
    moves: Mapping[str, str] = field(default_factory=dict)
    declared: Collection[str] = ()
    """The ids of entries whose removal the commit's trailers announce."""

    @cached_property
    def deltas(self) -> list[Delta]:
        return diff_snapshots(self.before, self.after, self.paths)

    @cached_property
    def gained_lines(self) -> dict[str, Counter[str]]:
        """The lines that each log or archive has more, if it has any."""
        sides = ((p, self.before.text(p), self.after.text(p)) for p in self.having(Role.LOG, Role.ARCHIVE))
        return {path: gained for path, old, new in sides if new and (gained := count_lines(new) - count_lines(old))}

    def having(self, *roles: Role) -> Iterator[str]:
        return (path for path in self.paths if self.after.role(path) in roles)


Rule = Callable[[Review], Iterator[Finding]]


class Fault(NamedTuple):
    """Something wrong with one snapshot. Its `key` stays the same when the lines around it move."""

    key: Hashable
    finding: Finding


def only_new(now: Iterable[Fault], earlier: Callable[[], Iterable[Fault]]) -> Iterator[Finding]:
    """Yield the faults that there are more of than `earlier`, which is called only if there are any."""
    faults = list(now)
    known = Counter(fault.key for fault in earlier()) if faults else Counter()
    for key, finding in faults:
        known[key] -= 1
        if known[key] < 0:
            yield finding


def count_lines(*texts: str) -> Counter[str]:
    """Count the lines that are not blank, without the space around them."""
    return Counter(filter(None, (line.strip() for text in texts for line in text.split("\n"))))
