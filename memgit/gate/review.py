"""What a rule is given, and what it returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from memgit.diff import Delta, diff_snapshots
from memgit.formats.refs import Ref
from memgit.layouts import Role
from memgit.model import Finding
from memgit.snapshot import Snapshot


@dataclass(frozen=True)
class Review:
    """A change to judge. `paths` are the files that differ between `before` and `after`."""

    before: Snapshot
    after: Snapshot
    paths: Sequence[str]
    resolves: Callable[[Snapshot, Ref], bool | None]
    """Whether a ref names evidence; None if that cannot be known, as in a shallow clone."""
    base: str = "HEAD"
    """The revision that holds `before`, for the commands that restore what was lost."""
    moves: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def deltas(self) -> list[Delta]:
        return diff_snapshots(self.before, self.after, self.paths)

    def having(self, *roles: Role) -> Iterator[str]:
        return (path for path in self.paths if self.after.role(path) in roles)


Rule = Callable[[Review], Iterator[Finding]]
