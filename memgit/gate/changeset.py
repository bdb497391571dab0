"""What a rule is given: one change, and the facts around it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from memgit.formats.blocks import Dialect
from memgit.formats.refs import Ref
from memgit.formats.text import count_lines, is_unreadable
from memgit.gate.waivers import Waivers
from memgit.git.commits import Commit
from memgit.model import Finding
from memgit.store.diff import Delta, diff_snapshots
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

Resolves = Callable[[Snapshot, Ref], bool | None]
"""Whether a ref names evidence; None if that cannot be known, as in a shallow clone."""


class Trees(NamedTuple):
    """The whole repository on each side of a change, since a link may lead out of the store.

    Names start at the top of the repository, and `prefix` leads from there to the store.
    """

    prefix: str
    had: Callable[[str], bool]
    has: Callable[[str], bool]
    find_deletions: Callable[[Collection[str]], Mapping[str, str]]
    """Maps names to the commits that deleted them."""
    list_changed: Callable[[], Collection[str]] = tuple
    """Every path of the store's folder that the change touches, memory or not."""
    is_uncommitted: bool = True
    may_have_deletions: bool = True
    """If not, only the files that changed can hold a link that is newly broken."""
    list_names: Callable[[], Iterable[str]] = tuple
    """Lists the files that git tracks after the change."""
    read_link: Callable[[str], str | None] = lambda name: None
    """Where a symlink leads after the change. None for any other name."""


def _cannot_tell(snapshot: Snapshot, ref: Ref) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Changeset:
    """A change to check. `paths` are the memory files that differ between `before` and `after`."""

    before: Snapshot
    after: Snapshot
    paths: Sequence[str]
    resolves: Resolves = _cannot_tell
    base: str = "HEAD"
    """The revision that holds `before`, for the commands that restore what was lost."""
    waivers: Waivers = field(default_factory=Waivers)
    other_paths: Sequence[str] = ()
    """Changed files that are no memory, but are searched for secrets."""
    allowed_secrets: Collection[str] | None = None
    """The fingerprints of false alarms, if not those that `after` lists."""
    trees: Trees | None = None
    """Without these, no link is followed."""
    is_committed: bool = False
    """History has `after` already, which changes the advice."""
    before_losses: Snapshot | None = None
    """In a run of several steps, the store just before the first that removes an entry without a waiver."""

    @cached_property
    def deltas(self) -> list[Delta]:
        return diff_snapshots(self.before, self.after, self.paths)

    @cached_property
    def gained_lines(self) -> dict[str, Counter[str]]:
        """The lines that each log or archive has more, if it has any."""
        gained = {}
        for path in self.having(Role.LOG, Role.ARCHIVE):
            text = self.after.text(path)
            if text and (lines := count_lines(text) - count_lines(self.before.text(path))):
                gained[path] = lines
        return gained

    def converts(self, path: str) -> bool:
        """Whether the change saves a file in a legacy encoding anew, so that its lines cannot be compared."""
        if not is_unreadable(self.before.read(path)) or is_unreadable(self.after.read(path)):
            return False
        return count_lines(self.after.text(path)).total() >= count_lines(self.before.text(path)).total()

    def having(self, *roles: Role) -> list[str]:
        """Return the changed files that have one of `roles`."""
        return [path for path in self.paths if self.after.role(path) in roles]

    def paths_read_as_memory(self) -> list[str]:
        """Return the changed files, less a skill's scripts and data."""
        paths = []
        for path in self.paths:
            rule = self.after.rule(path)
            if rule and not (rule.role is Role.SKILL and rule.dialect is Dialect.OPAQUE):
                paths.append(path)
        return paths

    def touches(self, *roles: Role) -> bool:
        return bool(self.having(*roles))

    def newly_found(self, find: Callable[[Snapshot], Iterable[Finding]]) -> Iterator[Finding]:
        """Yield what `find` sees after the change, and did not see before it."""
        return only_new(find(self.after), lambda: find(self.before))


class Violation(NamedTuple):
    """A rule's finding, with the change that it was found in and that change's commit, if it has one."""

    finding: Finding
    changeset: Changeset
    commit: Commit | None = None

    def with_finding(self, finding: Finding) -> "Violation":
        return Violation(finding, self.changeset, self.commit)


def only_new(now: Iterable[Finding], earlier: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """Yield the findings whose `key` is there more often than it was. `earlier` is called only if there are any."""
    findings = list(now)
    if not findings:
        return
    known = Counter(finding.key for finding in earlier())
    for finding in findings:
        if known[finding.key]:
            known[finding.key] -= 1
        else:
            yield finding


def short_revision(commit: str | None) -> str:
    """Return how messages and commands name a commit."""
    return (commit or "HEAD")[:12]
