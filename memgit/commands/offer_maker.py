"""Turning a command into an `Offer`, unless it could not be pasted as it stands."""

from functools import cached_property
from itertools import chain

from memgit.commands.edit import require_editable
from memgit.commands.offers import Offer
from memgit.engine.capture import find_outside_edits
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError
from memgit.git.status import read_status
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.remedies import Command
from memgit.secrets import hide_secrets
from memgit.store.snapshot import Snapshot, Writes

INIT = Command("memgit", "init")

# A terminal acts on these when they are pasted, a tab too. A line feed between quotes is safe.
_CONTROL = lazy_pattern(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class OfferMaker:
    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._workspace = workspace
        self._allowed_secrets = snapshot.allowed_secrets()

    @cached_property
    def held(self) -> frozenset[str]:
        """The files that no command can change, since their edits cannot be committed."""
        repo = self._workspace.repo
        if repo is None:
            return frozenset()
        status = read_status(repo, self.snapshot.layout.globs)
        return frozenset(find_outside_edits(self._workspace, self.snapshot, status).held)

    def can_change(self, entry: Entry, name: str) -> bool:
        """Whether a plain `edit` or `forget` of `name` would be let through, and would still mean this entry."""
        try:
            require_editable(self.snapshot, entry, protected=False)
        except RefusedError:
            return False
        return is_lasting(name, entry) and entry.path not in self.held

    def to_read(self, command: Command, effect: str) -> Offer | None:
        return self._offer(command, effect, removes=False)

    def to_write(self, command: Command, effect: str, *, removes: bool) -> Offer | None:
        if self._workspace.repo is None:
            command = command if command.runs[0] == INIT.runs[0] else INIT.and_then(command)
            effect = f"Puts the store under git, then {effect[0].lower()}{effect[1:]}"
        return self._offer(command, effect, removes=removes)

    def can_show(self, text: str) -> bool:
        """A command with a secret or a control character is shown as another, which would do something else."""
        return hide_secrets(text, self._allowed_secrets) == text and not _CONTROL.search(text)

    def _offer(self, command: Command, effect: str, *, removes: bool) -> Offer | None:
        line = command.render()
        # Quoting can break up a secret, so that only the argument shows it.
        arguments = chain.from_iterable(command.runs)
        return Offer(line, effect, removes) if all(map(self.can_show, [line, *arguments])) else None


def is_lasting(name: str, entry: Entry) -> bool:
    """A bare `PATH:LINE` means another entry once the lines shift, so no offer that writes may use one."""
    return name != entry.where


def describe_removal(words: str, entry: Entry, writes: Writes) -> str:
    """Begin the effect of removing an entry, for which `words` stand. More goes if it is all that its memory says."""
    others = [path for path in writes if path != entry.path]
    rest = f", with the rest of its memory in {' and '.join(others)}" if others else ""
    return f"Removes {words} from {entry.path}{rest}"
