"""The three things that `check` looks at: the work tree, the index, and a range of commits."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from memgit.commands.check import ranges
from memgit.errors import MemgitError
from memgit.formats import trailers
from memgit.gate import audit
from memgit.gate.broken_links import Pointer, Tree, describe_dead, find_unanswered
from memgit.gate.clutter import TIDY_ROLES
from memgit.gate.levels import Levels, find_relaxations, read_levels
from memgit.gate.losses import LOSS_CODES
from memgit.gate.open_violations import ACCEPTED, Breach, find_standing, is_accepted, still_standing
from memgit.gate.review import Resolves, Review
from memgit.gate.versions import Versions
from memgit.git import changes
from memgit.git.commits import Commit, list_changes, list_commits
from memgit.git.status import read_status
from memgit.model import Finding
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import CONFIG_PATH, LAYOUTS, Layout, Role
from memgit.store.settings import Settings, read_settings
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class Baseline:
    """The rules in force: the work tree's, except that a change cannot relax its own search for secrets."""

    live: Snapshot
    base: Snapshot
    detected: Layout

    @cached_property
    def _settings(self) -> Settings:
        """Settings that were broken must not stand in the way of the change that mends them."""
        with suppress(MemgitError):
            settings = read_settings(self.base.read(CONFIG_PATH))
            read_levels(settings)
            return settings
        return Settings()

    @cached_property
    def levels(self) -> Levels:
        return read_levels(self.live.settings).guarded_by(read_levels(self._settings))

    @cached_property
    def layouts(self) -> list[Layout]:
        earlier = LAYOUTS[self._settings.layout] if self._settings.layout else self.detected
        return [self.live.layout, earlier] if earlier is not self.live.layout else [earlier]

    def relaxations(self) -> list[Finding]:
        allowed = self.live.allowed_secrets()
        with suppress(MemgitError):
            allowed -= self.base.allowed_secrets() if allowed else allowed
        return list(find_relaxations(self._settings, self.live.settings, allowed))

    def weigh(self, breaches: Iterable[Breach], *, are_new: bool = True) -> list[Breach]:
        return [b._replace(finding=f) for b in breaches for f in self.levels.apply([b.finding], are_new=are_new)]


def inspect_folder(root: Path, live: Snapshot, resolves: Resolves) -> list[Breach]:
    """With no repository, everything is what a first commit would bring."""
    paths = live.paths(*Role)
    review = Review(live.with_files(dict.fromkeys(paths)), live, paths, resolves)
    baseline = Baseline(live, live, live.layout)
    pointers = list(find_unanswered(live, paths, _disk_tree(root, "")))
    found = [*ranges.find_new_secrets([review], paths, live.allowed_secrets()), *audit.find_new_faults([review])]
    found += describe_dead(live, pointers, lambda name: False, lambda names: {})
    return baseline.weigh(Breach(finding, review) for finding in found)


class Inspector:
    """`versions.like` is the work tree. `resolver` gives the lookup of sources in the history of a revision."""

    def __init__(self, versions: Versions, detected: Layout, resolver: Callable[[str], Resolves]) -> None:
        self._versions = versions
        self._repo = versions.repo
        self._live = versions.like
        self._detected = detected
        self._resolver = resolver

    def work_tree(self) -> list[Breach]:
        """Uncommitted edits and standing violations can fail. The store's older faults are warnings."""
        live, resolves = self._live, self._resolver("HEAD")
        status = read_status(self._repo, live.layout.globs)
        head = self._versions.at(status.head)
        baseline = Baseline(live, head, self._detected)
        if len(baseline.layouts) > 1:
            status = read_status(self._repo, [glob for layout in baseline.layouts for glob in layout.globs])
        searched = [path for path in status.dirty if any(layout.rule_for(path) for layout in baseline.layouts)]
        skipped = audit.find_unreadable(live, searched)
        searched = [path for path in searched if path not in skipped]
        before = live.with_files({path: head.read(path) for path in searched})
        review = Review(before, live, [p for p in searched if live.role(p)], resolves, (status.head or "HEAD")[:12])
        tree = _disk_tree(self._repo.top, self._repo.prefix)
        found = self._uncommitted(baseline, status.head, review, searched)
        pointers = list(find_unanswered(live, live.paths(*TIDY_ROLES), tree))
        pointing = {pointer.entry.path for pointer in pointers}
        new = audit.find_new_pointers(review, sorted(pointing), self._tree(status.head), tree)
        dead = self._dead(live, pointers, status.head, self._tree(status.head))
        lines = {(pointer.entry.path, pointer.entry.line) for pointer in new}
        found += baseline.weigh(Breach(f, review) for f in dead if (f.path, f.line) in lines)
        found += find_standing(self._versions, live, resolves) if status.head else ()
        older = [*audit.find_all_faults(live, resolves), *dead]
        return _distinct([*found, *baseline.weigh((Breach(finding, review) for finding in older), are_new=False)])

    def staged(self) -> list[Breach]:
        """Read only the index and HEAD, and report only what the commit would bring."""
        head = self._repo.commit_id("HEAD")
        staged = changes.read_staged(self._repo, head)
        before, after = self._versions.before(head, staged.changes), self._versions.after(head, staged.changes)
        paths = [change.path for change in staged.changes if self._live.role(change.path)]
        review = Review(before, after, paths, self._resolver("HEAD"), (head or "HEAD")[:12])
        baseline = Baseline(self._live, before, self._detected)
        searched = [change.path for change in staged.changes if ranges.is_searched(change.path, baseline.layouts)]
        found = self._uncommitted(baseline, head, review, searched, staged.unmerged) if searched else []
        for path in filter(self._live.role, staged.unmerged):
            finding = Finding("conflict-marker", "error", path, 1, "this file is unmerged", "resolve it, then stage it")
            found += baseline.weigh([Breach(finding, review)])
        names = cache(lambda: changes.list_staged_names(self._repo))
        tree = Tree(self._repo.prefix, lambda name: name in names())
        reached = after.paths(*TIDY_ROLES) if staged.has_deletions else paths
        new = audit.find_new_pointers(review, reached, self._tree(head), tree)
        return found + baseline.weigh(Breach(f, review) for f in self._dead(after, new, head, self._tree(head)))

    def commits(self, older: str | None, tip: str) -> list[Breach]:
        """Judge the commits that `tip` has and `older` lacks.

        A secret fails wherever it is, since history keeps it. Anything else must still stand at the tip.
        """
        repo, versions, resolves = self._repo, self._versions, self._resolver(tip)
        commits = list_commits(repo, "--reverse", "--topo-order", tip, *([f"^{older}"] if older else []))
        if not commits:
            return []
        base = changes.merge_base(repo, older, tip) if older else None
        review = ranges.review_of(versions, base, tip, changes.diff_commits(repo, base, tip), resolves)
        baseline = Baseline(self._live, versions.at(older), self._detected)
        each = list(ranges.judge_commits(versions, commits, baseline.layouts, self._live.allowed_secrets(), resolves))
        losses = [breach for breach in each if breach.finding.code not in ("secret", "limit")]
        found = [_as_committed(breach) for breach in each if breach.finding.code in ("secret", "limit")]
        found += still_standing(versions, losses, review.after, tip)
        faults = [_as_warning(f) if self._is_exempt(f, review, commits) else f for f in audit.find_new_faults([review])]
        new = audit.find_new_pointers(review, review.after.paths(*TIDY_ROLES), self._tree(base), self._tree(tip))
        faults += self._dead(review.after, new, tip, self._tree(None))
        if repo.is_shallow and not all(commit.parents for commit in commits):
            message = "the range reaches past the history of this clone, so its first commit is judged as all new"
            faults.append(Finding("shallow", "warning", None, None, message, repo.deepen_hint))
        found += (Breach(finding, review) for finding in [*faults, *baseline.relaxations()])
        accepted = {**review.after.state(ACCEPTED), **self._live.state(ACCEPTED)}
        return [breach for breach in baseline.weigh(found) if not _is_excused(accepted, breach, commits)]

    def _uncommitted(
        self,
        baseline: Baseline,
        head: str | None,
        review: Review,
        searched: Collection[str],
        unmerged: Collection[str] = (),
    ) -> list[Breach]:
        sides = {head or "": review}
        for other in changes.merge_heads(self._repo) if head else ():
            differing = changes.diff_commits(self._repo, other, head or "")
            before = self._versions.before(other, differing)
            paths = sorted({*review.paths, *(c.path for c in differing if self._live.role(c.path))} - set(unmerged))
            sides[other] = Review(before, review.after, paths, review.resolves, other[:12])
        found = ranges.find_new_secrets([*sides.values()], searched, self._live.allowed_secrets())
        faults = audit.find_new_faults([*sides.values()])
        found += [_as_warning(f) if f.code == "over-budget" and len(sides) > 1 else f for f in faults]
        found += baseline.relaxations()
        return baseline.weigh([*(Breach(f, review) for f in found), *ranges.find_merged_losses(self._versions, sides)])

    def _is_exempt(self, finding: Finding, review: Review, commits: Sequence[Commit]) -> bool:
        """Taking a change back may bring back its faults, and a merge may pass a hard cap.

        A clone without the host's settings only guesses at that cap.
        """
        if finding.level != "error" or not finding.path:
            return False
        reversals = [commit for commit in commits if trailers.read_op(commit.message) in ("undo", "restore")]
        if finding.code != "over-budget":
            named = {entry for commit in reversals for entry in trailers.named_entries(commit.message)}
            entries = review.after.document(finding.path).entries if named else ()
            return any(entry.line == finding.line and entry.id in named for entry in entries)
        exempt = [*reversals, *(commit for commit in commits if len(commit.parents) > 1)]
        is_assumed = any(budget.is_assumed for budget in measure_budgets(review.after, finding.path))
        return is_assumed or any(list_changes(self._repo, exempt, self._repo.literal([finding.path])).values())

    def _tree(self, commit: str | None) -> Tree:
        names = cache(lambda: changes.list_names(self._repo, commit))
        return Tree(self._repo.prefix, lambda name: name in names())

    def _dead(self, snapshot: Snapshot, pointers: Sequence[Pointer], tip: str | None, last: Tree) -> list[Finding]:
        def deletions(names: Collection[str]) -> dict[str, str]:
            return changes.find_deletions(self._repo, tip, names) if tip else {}

        return list(describe_dead(snapshot, pointers, last.has, deletions))


def _disk_tree(top: Path, prefix: str) -> Tree:
    return Tree(prefix, lambda name: os.path.lexists(top / name))


def _is_excused(accepted: dict[str, object], breach: Breach, commits: Sequence[Commit]) -> bool:
    if not accepted or breach.finding.code == "secret" or breach.finding.level != "error":
        return False
    return any(
        is_accepted(accepted, commit, breach.label) for commit in ([breach.commit] if breach.commit else commits)
    )


def _as_warning(finding: Finding) -> Finding:
    return replace(finding, level="warning")


def _as_committed(breach: Breach) -> Breach:
    leak = breach.finding
    return breach._replace(finding=replace(leak, fix=audit.committed_secret_fix(leak))) if leak.fix else breach


def _distinct(breaches: Iterable[Breach]) -> list[Breach]:
    """Keep the first report of each fault, which is the gravest."""
    first: dict[object, Breach] = {}
    for breach in breaches:
        finding = breach.finding
        origin = breach.review.base if finding.code in LOSS_CODES else ""
        first.setdefault((finding.code, finding.path, finding.line, finding.message, origin), breach)
    return list(first.values())
