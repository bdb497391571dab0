"""Acting on a host's event: committing the agent's edits, counting skills, and noting the conversation.

Edits that are found at a prompt were made between turns, and cite no conversation. Those found after a tool call, or
as a turn or a conversation ends, cite it. Reading a SKILL.md is a view of that skill, loading it is a use, finishing
that turn is a success, and writing in its folder is a patch.
"""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from memgit.api import Store, called_by, open_workspace
from memgit.commands.adoption import needs_adopting
from memgit.conversations.callers import Caller
from memgit.engine.transaction.system import waiting_at_most
from memgit.errors import MemgitError, NotFoundError
from memgit.git.repo import create_repo
from memgit.hooks.events import TURN_FOLDER, HostEvent, Moment, Work, skill_folders, turn_name
from memgit.hooks.homes import is_hosts_memory
from memgit.hooks.host_settings import launcher
from memgit.hooks.remarks import Reply, describe_failure
from memgit.messages import place
from memgit.model import Finding
from memgit.remedies import Command, Remedy, for_folder
from memgit.store.claude.home import ProjectChoice
from memgit.store.layouts import CONFIG_PATH

LOCK_WAIT_SECONDS = 2.0
"""The agent waits for its hook. An edit that finds the store busy for longer is left to the next event."""


def record(event: HostEvent, work: Work, env: Mapping[str, str]) -> Reply:
    """Return what the user and the agent should know. One store's failure does not keep the others from their turn."""
    recorder = _Recorder(event, env)
    with waiting_at_most(LOCK_WAIT_SECONDS):
        # The commit comes first, since any other writer would capture the edits without their source.
        recorder.for_each(work.edited, recorder.commit)
        recorder.for_each(work.skilled, recorder.count_skills)
        recorder.for_each(work.recalling, recorder.note_activity)
    if work.uncommitted:
        recorder.remarks.append(_describe_uncommitted(work.uncommitted))
    return Reply(list(dict.fromkeys(recorder.remarks)), recorder.context)


class _Recorder:
    """What one event asks of the stores, and the remarks that come of it."""

    def __init__(self, event: HostEvent, env: Mapping[str, str]) -> None:
        self._event = event
        self._env = env
        self.remarks: list[str] = []
        self.context: list[str] = []

    def for_each(self, roots: Sequence[str], act: Callable[[Store], Sequence[Finding] | None]) -> None:
        actor = self._env.get("MEMGIT_ACTOR") or self._event.host
        for root in roots:
            try:
                findings = act(Store(root, actor=actor, env=self._env)) or ()
                self.remarks += [_describe(root, finding) for finding in findings if finding.level != "note"]
            except (MemgitError, OSError) as error:
                self.remarks.append(f"{root}: {describe_failure(error)}")

    def commit(self, store: Store) -> Sequence[Finding]:
        event = self._event
        root = str(store.root)
        if event.host == "hermes" and root not in event.roots and needs_adopting(store.root, self._env):
            hint = "run `memgit hook install hermes` for it"
            raise NotFoundError("no-store", "this home is not a memgit store", hint)
        adopts = is_hosts_memory(event.host, root, self._env) and needs_adopting(store.root, self._env)
        if adopts and open_workspace(store).repo is None:
            create_repo(store.root, self._env)
        # What changed between two turns is somebody else's work, and must not cite this conversation.
        caller = Caller(event.host, event.conversation, event.call, event.transcript)
        findings = called_by(store, [] if event.moment is Moment.PROMPT else [caller]).commit().findings
        # Only after the commit, or `init` would capture the edits without their source.
        if adopts:
            store.init(layout=event.host)
        return findings

    def count_skills(self, store: Store) -> None:
        if self._event.moment is Moment.READ:
            self._count_files(store, "view")
        elif self._event.moment is Moment.WRITE:
            self._count_files(store, "patch")
        elif self._event.moment is Moment.SKILL:
            self._note_loaded_skill(store)
        else:
            self._close_turn(store)

    def note_activity(self, store: Store) -> None:
        from memgit.recall.event import read_hook

        if not self._event.conversation:
            return
        if reminder := store.recall.event(**read_hook(self._event.payload)).reminder:
            # Hermes' shell is a login shell, which forgets a virtual environment.
            self.context.append(f"{reminder} If your shell has no memgit, start it as: {shlex.join(launcher())}")

    def _count_files(self, store: Store, what: str) -> None:
        if self._event.has_failed:
            return
        for folder in skill_folders(self._event.files, str(store.root)):
            _count(store, str(Path(folder).relative_to(store.root)), what)

    def _note_loaded_skill(self, store: Store) -> None:
        turn = self._turn_file(store)
        name = " ".join(self._event.skill.removeprefix("/").split())
        if not name or self._event.has_failed:
            return
        # Hermes counts what its own skill tools do.
        is_counted = self._event.host == "hermes" or _count(store, name, "use")
        if is_counted:
            turn.parent.mkdir(parents=True, exist_ok=True)
            with turn.open("a", encoding="utf-8", errors="replace") as stream:
                stream.write(f"{name}\n")

    def _close_turn(self, store: Store) -> None:
        """A skill that was loaded in a turn which then ran to its end has been used successfully."""
        turn = self._turn_file(store)
        if not turn.exists():
            return
        names = turn.read_text("utf-8").splitlines()
        turn.unlink(missing_ok=True)
        if self._event.moment is Moment.TURN_END and not self._event.has_failed:
            for name in dict.fromkeys(names):
                _count(store, name, "confirm")

    def _turn_file(self, store: Store) -> Path:
        repo = open_workspace(store).require_repo()
        return repo.private_dir / TURN_FOLDER / turn_name(self._event.conversation)


def _count(store: Store, name: str, what: str) -> bool:
    """Return False for a skill from elsewhere, such as a plugin."""
    try:
        store.skills.record(name, event=what)
    except NotFoundError:
        return False
    return True


def _describe_uncommitted(choice: ProjectChoice) -> str:
    """This reaches the agent too, and a clone may have named the folder. So the advice is to the user."""
    problem = f"{choice.memory}: this memory is not committed, since only {choice.settings_file} names it"
    if Path(choice.memory, CONFIG_PATH).is_file():
        advice = "copy autoMemoryDirectory to a .claude/settings.local.json that git does not track"
    else:
        advice = Remedy("run ", Command("memgit", "-C", choice.memory, "init", "--layout", "claude-code"))
    return f"{problem} (if the user wants it committed, they can {advice})"


def _describe(root: str, finding: Finding) -> str:
    """The agent works in some other folder, where a bare command would act on the wrong repository."""
    file = Path(root, finding.path or "")
    fix = f" ({for_folder(finding.fix, root)})" if finding.fix else ""
    return f"{place(str(file), finding.line)}: {finding.message}{fix}"
