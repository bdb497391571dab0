"""Carrying excerpts of conversations to a remote and back, where `git config` allows it."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime

from memgit.conversations.cutting import as_arrived
from memgit.conversations.excerpts import Kept, conversation_of, file_name, format_kept, parse_kept
from memgit.conversations.sharing import Outlet, is_shared
from memgit.engine.excerpts import ExcerptFiles
from memgit.engine.workspace import Workspace
from memgit.errors import GitError, MemgitError
from memgit.git.side_refs import SideRef
from memgit.messages import counted
from memgit.model import Finding
from memgit.remedies import Command, Remedy

REF = "refs/memgit/excerpts"

_MAX_FILE_BYTES = 4 * 2**20
_MAX_ATTEMPTS = 3


def share_excerpts(workspace: Workspace, remote: str, *, pushes: bool) -> list[Finding]:
    """The memory is in sync by now, so a failure is only a warning."""
    repo = workspace.require_repo()
    try:
        if not is_shared(repo, Outlet.REMOTE):
            return []
        snapshot = workspace.snapshot()
        files = ExcerptFiles(repo)
        takes_in = workspace.owner(snapshot).settings.excerpts
        with files.scratch() as scratch:
            exchange = _Exchange(files, SideRef(repo, remote, REF, scratch), snapshot.allowed_secrets())
            exchange.run(workspace.now, takes_in=takes_in, pushes=pushes)
    except (MemgitError, OSError) as error:
        message = f"excerpts were not shared with {remote}: {error}"
        return [Finding("excerpts-not-shared", "warning", None, None, message, "mend that, and sync again")]
    return [*files.problems, *exchange.describe(remote)]


class _Exchange:
    def __init__(self, files: ExcerptFiles, side_ref: SideRef, allowed_secrets: Collection[str]) -> None:
        self._files = files
        self._side_ref = side_ref
        self._allowed_secrets = allowed_secrets
        self._pulled: set[str] = set()
        self._pushed = 0
        self._unread = 0

    def run(self, now: datetime, *, takes_in: bool, pushes: bool) -> None:
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            theirs = self._fetch()
            if takes_in:
                self._take_in(theirs)
            outgoing = dict(self._find_outgoing(theirs)) if pushes else {}
            if not outgoing:
                return
            try:
                self._side_ref.push(outgoing, now)
            except GitError:
                if attempt == _MAX_ATTEMPTS:
                    raise
            else:
                self._pushed = len(outgoing)
                return

    def describe(self, remote: str) -> Iterator[Finding]:
        if self._pulled or self._pushed:
            message = f"excerpts: pulled those of {counted(len(self._pulled), 'conversation')}, pushed {self._pushed}"
            yield Finding("excerpts-shared", "note", None, None, message)
        if self._unread:
            message = f"{remote} has {counted(self._unread, 'file')} of excerpts that this memgit cannot read"
            delete = Command("git", "push", remote, f":{REF}")
            fix = Remedy("upgrade memgit, or delete all excerpts on that remote with ", delete)
            yield Finding("excerpts-unreadable", "warning", None, None, message, fix)

    def _fetch(self) -> dict[str, Kept | None]:
        """None stands for a file that cannot be read. It is left as it is, since a newer memgit may have written it."""
        theirs = {}
        for name, data in self._side_ref.fetch(_MAX_FILE_BYTES).items():
            if conversation := conversation_of(name):
                theirs[conversation] = parse_kept(conversation, data or b"")
        self._unread = list(theirs.values()).count(None)
        return theirs

    def _take_in(self, theirs: Mapping[str, Kept | None]) -> None:
        """What arrives can neither take an excerpt away, nor give a turn another speaker."""
        with self._files.locked():
            for arrived in filter(None, theirs.values()):
                ours = self._files.read(arrived.conversation)
                if ours is None:
                    continue
                speakers = {one.turn: one.speaker for one in ours.excerpts}
                agreeing = [one for one in arrived.excerpts if speakers.get(one.turn, one.speaker) is one.speaker]
                new = [as_arrived(one, self._allowed_secrets) for one in agreeing if one not in ours.excerpts]
                joined = ours.adding(new)
                if joined != ours:
                    self._files.write(joined)
                    self._pulled.add(joined.conversation)

    def _find_outgoing(self, theirs: Mapping[str, Kept | None]) -> Iterator[tuple[str, bytes]]:
        """A turn that any clone has purged is not sent again."""
        for conversation in self._files.conversations():
            ours = self._files.read(conversation)
            before = theirs.get(conversation, Kept(conversation))
            if ours and before and (after := before.purging(ours.purged).adding(ours.excerpts)) != before:
                yield file_name(conversation), format_kept(after)
