"""Finding the entries that name something which their project has lost."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from memgit.commands.verify.project.finding import Project
from memgit.commands.verify.project.loss import Loss
from memgit.commands.verify.project.lost_files import LostFiles
from memgit.commands.verify.project.manifests import MANIFESTS
from memgit.commands.verify.project.mentions import Mention, Sort
from memgit.commands.verify.project.occurrences import Occurrences
from memgit.commands.verify.project.past import Past
from memgit.commands.verify.project.paths import Paths
from memgit.commands.verify.project.reading import find_mentions
from memgit.commands.verify.project.scripts import Scripts
from memgit.commands.verify.project.symbols import Symbols
from memgit.commands.verify.project.wording import Wording
from memgit.commands.verify.project.work_tree import WorkTree, is_on_disk
from memgit.commands.verify.verdicts import Citation, Conclusion, Verdict
from memgit.errors import GitError
from memgit.formats.pointers import pointer_targets
from memgit.gate.changeset import short_revision
from memgit.git.commits import Commit, read_commits
from memgit.git.repo import Repo
from memgit.history.index import Index
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.secrets import hide_secrets
from memgit.store.layouts import STATE_FOLDER
from memgit.store.snapshot import Snapshot

_MAX_NAMED_LOSSES = 3
_MAX_LINE_CHARS = 200
# A space could split a command's argument, a backtick end its code span, and a bar its table cell.
_RISKY_CHARACTER = lazy_pattern(r"[^\w./@+%:\[\]-]")


def find_broken(
    project: Project, snapshot: Snapshot, entries: Sequence[Entry], index: Index
) -> dict[Entry, Conclusion]:
    """Conclude `broken` for each entry that is. What git cannot read is unknown, and breaks none."""
    head = project.repo.commit_id("HEAD")
    if head is None:
        return {}
    search = _Search(project, snapshot, Past(project.repo, head, index))
    mentions = {entry: find_mentions(entry.text) for entry in entries}
    losses = {entry: search.find_losses(entry, mentions[entry]) for entry in entries}
    commits = search.read_commits({loss.commit for lost in losses.values() for loss in lost.values() if loss.commit})
    return {entry: _conclude(entry, lost, commits, snapshot) for entry, lost in losses.items() if lost}


class _Search:
    def __init__(self, project: Project, snapshot: Snapshot, past: Past) -> None:
        self._project = project
        self._snapshot = snapshot
        self._past = past
        self._tree = WorkTree(past.repo, past.head)
        self._files = LostFiles(past, self._tree)
        self._paths = Paths(self._files, snapshot, project.store_prefix)
        self._symbols = Symbols(past, self._tree, Occurrences(self._tree, self._is_memory))
        self._scripts = {sort: Scripts(manifest, past, self._tree) for sort, manifest in MANIFESTS.items()}
        self._unreadable: set[Sort] = set()
        self._find_loss_once = cache(self._find_loss)

    def find_losses(self, entry: Entry, mentions: Sequence[Mention]) -> dict[Mention, Loss]:
        losses = {}
        for mention in mentions:
            anywhere = mention._replace(start=0, end=0)
            try:
                if mention.sort not in self._unreadable and (loss := self._find_loss_once(anywhere, entry.path)):
                    losses[mention] = loss
            except GitError:
                self._unreadable.add(mention.sort)
        if not losses:
            return {}
        wording = Wording(entry, mentions, self._project_names)
        return {mention: loss for mention, loss in losses.items() if wording.asserts(mention, loss.replacement)}

    def read_commits(self, ids: set[str]) -> dict[str, Commit]:
        commits: dict[str, Commit] = {}
        for repo in filter(None, (self._project.repo, self._project.store_repo)):
            theirs = [commit for commit in sorted(ids - commits.keys()) if self._is_in(repo, commit)]
            commits |= {commit.id: commit for commit in read_commits(repo, theirs)}
        return commits

    def _is_in(self, repo: Repo, commit: str) -> bool:
        return self._project.store_repo is None or repo.commit_id(commit) is not None

    def _is_memory(self, path: str) -> bool:
        prefix = self._project.store_prefix
        if prefix is None or not path.startswith(prefix):
            return False
        in_store = path.removeprefix(prefix)
        return in_store.startswith(f"{STATE_FOLDER}/") or self._snapshot.role(in_store) is not None

    def _find_loss(self, mention: Mention, origin: str) -> Loss | None:
        if mention.sort is Sort.SYMBOL:
            return self._symbols.find_loss(mention.name) if self._files.had_source else None
        if mention.sort in self._scripts:
            return self._scripts[mention.sort].find_loss(mention.name)
        return self._find_lost_path(mention, origin)

    def _find_lost_path(self, mention: Mention, origin: str) -> Loss | None:
        loss = self._paths.find_loss(mention, origin)
        if loss:
            in_store = pointer_targets(mention.name, origin, self._snapshot.layout.folder)
            is_in_store = any(is_on_disk(self._project.store_root / path) for path in in_store)
            return None if is_in_store else loss
        # A link from one memory to another is for the store's repository to judge.
        if mention.sort is Sort.LINK and self._store_paths:
            loss = self._store_paths.find_loss(mention, origin)
        return None if loss is None or self._paths.has(mention, origin) else loss

    @cached_property
    def _store_paths(self) -> Paths | None:
        repo = self._project.store_repo
        head = repo.commit_id("HEAD") if repo else None
        if not repo or not head:
            return None
        return Paths(LostFiles(Past(repo, head, self._past.index), WorkTree(repo, head)), self._snapshot, repo.prefix)

    @cached_property
    def _project_names(self) -> set[str]:
        repo = self._project.repo
        branch = repo.text("symbolic-ref", "-q", "HEAD", ok=(0, 1))
        places = [str(repo.top), str(repo.root), repo.config.get("remote.origin.url", ""), branch]
        return {place.lower().rstrip("/").rpartition("/")[2].removesuffix(".git") for place in places if place}


def _conclude(
    entry: Entry, losses: Mapping[Mention, Loss], commits: Mapping[str, Commit], snapshot: Snapshot
) -> Conclusion:
    distinct = list({loss.thing: loss for loss in losses.values()}.values())
    reasons = list(map(_describe, distinct[:_MAX_NAMED_LOSSES]))
    if more := distinct[_MAX_NAMED_LOSSES:]:
        reasons.append(f"{len(more)} more of its names {'is' if len(more) == 1 else 'are'} gone")
    lines_by_commit: dict[str, list[str]] = {}
    for loss in distinct:
        if loss.commit:
            lines_by_commit.setdefault(loss.commit, []).extend(loss.lines)
    evidence = tuple(_cite(commits[commit], lines, snapshot) for commit, lines in lines_by_commit.items())
    # A file's name may hold a line break.
    reason = " ".join("; ".join(reasons).splitlines())
    about = tuple(loss.thing for loss in distinct)
    return Conclusion(Verdict.BROKEN, reason, evidence, _correct(entry.text, losses), about)


def _describe(loss: Loss) -> str:
    when = f"in {short_revision(loss.commit)}" if loss.commit else "by a change that is not committed yet"
    if loss.new_name:
        return f"{loss.thing} was renamed {when}, and is now {loss.new_name}"
    if loss.went_later:
        return f"{loss.thing} was renamed {when}, and has since been removed"
    return f"{loss.thing} was removed {when}"


def _cite(commit: Commit, lines: Sequence[str], snapshot: Snapshot) -> Citation:
    allowed = snapshot.allowed_secrets()
    subject = hide_secrets(commit.subject, allowed)
    cut = tuple(" ".join(hide_secrets(line, allowed).split())[:_MAX_LINE_CHARS] for line in dict.fromkeys(lines))
    return Citation(f"commit:{short_revision(commit.id)}", commit.day.isoformat(), subject, cut)


def _correct(text: str, losses: Mapping[Mention, Loss]) -> str | None:
    """Return the text with every new name, or None unless that mends all of it."""
    untouched = len(text)
    for mention in sorted(losses, key=lambda mention: mention.start, reverse=True):
        replacement = losses[mention].replacement
        if replacement is None or mention.end > untouched:
            return None
        if not set(_RISKY_CHARACTER.findall(replacement)) <= set(mention.name):
            return None
        text = text[: mention.start] + replacement + text[mention.end :]
        untouched = mention.start
    return text
