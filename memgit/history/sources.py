"""Resolving a ref: in the live log, then the monthly archive, then git history."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from hashlib import sha256
from itertools import chain

from memgit.errors import NotFoundError
from memgit.formats.archives import split_archive
from memgit.formats.logs import Log, Section, find_sections, log_day, split_sections
from memgit.formats.refs import LogRef, RecallRef, Ref
from memgit.formats.text import plain_text
from memgit.git.commits import list_changes, list_commits
from memgit.git.repo import Repo
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

_NEARBY_DAYS = 3
_MAX_WALKS = 2


@dataclass(frozen=True)
class Passage:
    """A piece of evidence. `commit` is set when it survives only in history, and names a version that has it."""

    ref: str
    heading: str
    path: str
    line: int
    commit: str | None
    text: str
    basis: str | None = None
    """When it was found by way of an entry: `recorded` or `inferred`."""


class Sources:
    """Looks up evidence. Without a repository it sees only the files."""

    def __init__(self, find_repo: Callable[[], Repo | None], revision: str = "HEAD") -> None:
        self._find_repo = find_repo
        self._revision = revision
        self._versions: dict[str, list[tuple[str, str, str]]] = {}
        self._walks: dict[str, dict[str, list[tuple[int, str, str]]]] = {}

    @property
    def _repo(self) -> Repo | None:
        """Looked up late: a live or archived log needs no git at all."""
        return self._find_repo()

    def find(self, snapshot: Snapshot, ref: Ref) -> list[Passage]:
        """Return what `ref` names; [] for a miss, or for evidence outside the store."""
        if isinstance(ref, RecallRef):
            return self._find_note(snapshot, ref)
        if not isinstance(ref, LogRef):
            return []
        if sections := find_sections(snapshot.logs(ref.day, ref.day), ref):
            return [to_passage(section, None) for section in sections]
        for commit, logs in self._past_logs(snapshot, ref.day):
            if sections := find_sections(logs, ref):
                return [to_passage(section, commit) for section in sections]
        return []

    def resolves(self, snapshot: Snapshot, ref: Ref) -> bool | None:
        """Return None when a shallow clone may be hiding the evidence."""
        if not isinstance(ref, LogRef | RecallRef) or self.find(snapshot, ref):
            return True
        has_log = isinstance(ref, LogRef) and snapshot.logs(ref.day, ref.day)
        return None if self._repo and self._repo.is_shallow and not has_log else False

    def require(self, snapshot: Snapshot, ref: Ref) -> list[Passage]:
        """Like `find`, but a miss raises `NotFoundError` with the nearest sections."""
        passages = self.find(snapshot, ref)
        if passages or not isinstance(ref, LogRef | RecallRef):
            return passages
        nearest = self._nearest(snapshot, ref) if isinstance(ref, LogRef) else []
        no_evidence = "`memgit note SLUG TEXT` writes evidence and prints its ref"
        raise NotFoundError(
            "source-missing",
            f"{ref} is not in the store, its archives or its history",
            f"nearest: {', '.join(nearest)}" if nearest else no_evidence,
            self._repo.deepen_hint if self._repo else "",
        )

    def _nearest(self, snapshot: Snapshot, ref: LogRef) -> list[str]:
        from difflib import SequenceMatcher

        span = timedelta(_NEARBY_DAYS)
        first, last = max(ref.day, date.min + span) - span, min(ref.day, date.max - span) + span
        logs = snapshot.logs(first, last) + [log for _, past in self._past_logs(snapshot, ref.day) for log in past]
        if not logs and (days := snapshot.log_days().values()):
            closest = min(days, key=lambda day: abs(day - ref.day))
            logs = snapshot.logs(closest, closest)

        def distance(other: LogRef) -> tuple[float, str]:
            likeness = SequenceMatcher(None, ref.slug.lower(), other.slug).ratio()
            return 0.15 * abs((other.day - ref.day).days) - likeness, str(other)

        refs = {s.ref for log in logs for s in split_sections(log) if s.body.strip() and not s.is_footer}
        return [str(other) for other in sorted(refs, key=distance)[:3]]

    def _find_note(self, snapshot: Snapshot, ref: RecallRef) -> list[Passage]:
        folder = snapshot.layout.folder_of(Role.RECALL)
        if folder is None:
            return []
        path = f"{folder}{ref.name}.md"
        live = next((found for found in snapshot.paths(Role.RECALL) if found.lower() == path.lower()), None)
        versions = [(None, live, snapshot.text(live))] if live else self._past_versions(path)
        return [Passage(str(ref), ref.name, at, 1, commit, text.rstrip()) for commit, at, text in versions[:1]]

    def find_record(self, snapshot: Snapshot, ref: Ref) -> list[Passage]:
        """An observation is cited by the digest of its line, and may have expired since."""
        paths = snapshot.paths(Role.OBSERVATIONS) if str(ref).startswith("sha256:") else []
        live = ((None, path, snapshot.text(path)) for path in paths)
        for commit, path, text in chain(live, chain.from_iterable(map(self._past_versions, paths))):
            for number, line in enumerate(text.split("\n"), 1):
                if str(ref) == f"sha256:{sha256(line.encode('utf-8', 'replace')).hexdigest()}":
                    return [Passage(str(ref), path, path, number, commit, line)]
        return []

    def _past_logs(self, snapshot: Snapshot, day: date) -> Iterator[tuple[str, list[Log]]]:
        """Yield each past version of a day's logs, and then of its archive, newest first."""
        logs, archives = (snapshot.layout.folder_of(role) for role in (Role.LOG, Role.ARCHIVE))
        for commit, path, text in self._past_versions(f"{logs}{day}*") if logs is not None else ():
            if log_day(file := path.rpartition("/")[2]) == day:
                yield commit, [Log(day, file, path, text)]
        for commit, path, text in self._past_versions(f"{archives}{day:%Y-%m}.md") if archives is not None else ():
            yield commit, [log for log in split_archive(path, text) if log.day == day]

    def _past_versions(self, glob: str) -> list[tuple[str, str, str]]:
        """Return the commit, path and text of every version of the matching files, newest first.

        `glob` is a path, or the start of one and `*`.
        """
        repo = self._repo
        if repo and glob not in self._versions:
            # Each walk costs the whole history, so after a few misses one walk serves the whole folder.
            scope = glob if len(self._walks) < _MAX_WALKS else glob[: glob.rfind("/") + 1] + "*"
            if scope not in self._walks:
                self._walks[scope] = self._walk(repo, scope)
            files = self._walks[scope]
            paths = [path for path in files if path.startswith(glob[:-1])] if glob.endswith("*") else [glob]
            found = sorted((*version, path) for path in paths for version in files.get(path, ()))
            texts = map(plain_text, repo.read_blobs([blob for _, _, blob, _ in found]))
            self._versions[glob] = [(c, path, text) for (_, c, _, path), text in zip(found, texts, strict=True)]
        return self._versions.get(glob, [])

    def _walk(self, repo: Repo, glob: str) -> dict[str, list[tuple[int, str, str]]]:
        """Map each path to its versions: their rank from the newest, the commit that first had each, and its blob."""
        pathspecs = [repo.glob_pathspec(glob)]
        # Without --full-history, a log that lived and died on a merged branch is missed.
        is_born = repo.commit_id(self._revision)
        commits = list_commits(repo, "--full-history", self._revision, pathspecs=pathspecs) if is_born else []
        changes = list_changes(repo, commits, pathspecs)
        found = {(c.path, c.new): commit.id for commit in commits for c in changes[commit.id] if c.new}
        files: dict[str, list[tuple[int, str, str]]] = {}
        for rank, ((path, blob), commit) in enumerate(found.items()):
            files.setdefault(path, []).append((rank, commit, blob))
        return files


def to_passage(section: Section, commit: str | None) -> Passage:
    return Passage(str(section.ref), section.heading, section.log.path, section.line, commit, section.text)
