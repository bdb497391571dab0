"""Turning a command into an `Offer`, unless it could not be pasted as it stands."""

from functools import cached_property

from memgit.commands.offers import Offer
from memgit.engine.capture import find_outside_edits
from memgit.engine.workspace import Workspace
from memgit.git.status import read_status
from memgit.model import Entry
from memgit.remedies import Command
from memgit.secrets import hide_secrets
from memgit.store.snapshot import Snapshot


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

    def to_read(self, command: Command, effect: str) -> Offer | None:
        return self._offer(command, effect, removes=False)

    def to_write(self, command: Command, effect: str, *, removes: bool) -> Offer | None:
        if self._workspace.repo is None:
            command = Command("memgit", "init").and_then(command)
            effect = f"Puts the store under git, then {effect[0].lower()}{effect[1:]}"
        return self._offer(command, effect, removes=removes)

    def _offer(self, command: Command, effect: str, *, removes: bool) -> Offer | None:
        """A command with a secret or a control character is shown as another, which would do something else."""
        line = command.render()
        arguments = [argument for run in command.runs for argument in run]
        if any(hide_secrets(text, self._allowed_secrets) != text for text in (line, *arguments)):
            return None
        return Offer(line, effect, removes) if line.replace("\n", "").isprintable() else None


def is_lasting(name: str, entry: Entry) -> bool:
    """A bare `PATH:LINE` means another entry once the lines shift, so no offer that writes may use one."""
    return name != entry.where
