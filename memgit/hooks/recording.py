"""Acting on a host's event: committing the agent's edits, counting skills, and noting the conversation."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from memgit.api import Store, open_workspace
from memgit.engine.transaction.system import waiting_at_most
from memgit.errors import MemgitError, NotFoundError
from memgit.git.repo import create_repo
from memgit.hooks.adoption import needs_adopting
from memgit.hooks.events import TURN_FOLDER, Event, Moment, Work, skill_folder, turn_name
from memgit.hooks.homes import is_claude_memory
from memgit.hooks.remarks import describe_failure
from memgit.messages import place
from memgit.model import Finding
from memgit.remedies import for_folder
from memgit.secrets import find_secrets

LOCK_WAIT_SECONDS = 2.0


def record(event: Event, work: Work, env: Mapping[str, str]) -> list[str]:
    """Return what the user should know. One store's failure does not keep the others from their turn."""
    remarks: list[str] = []
    duties: list[tuple[list[str], Callable[[Store], Iterable[Finding] | None]]] = [
        # The commit comes first, since any other writer would capture the edits without their source.
        (work.edited, lambda store: _commit(store, event, env)),
        (work.skilled, lambda store: _count_skills(store, event)),
        (work.recalling, lambda store: _note_activity(store, event)),
    ]
    with waiting_at_most(LOCK_WAIT_SECONDS):
        for roots, duty in duties:
            for root in roots:
                try:
                    findings = duty(Store(root, actor=env.get("MEMGIT_ACTOR") or event.host, env=env)) or ()
                    remarks += [_describe(root, finding) for finding in findings if finding.level != "note"]
                except (MemgitError, OSError) as error:
                    remarks.append(f"{root}: {describe_failure(error)}")
    return list(dict.fromkeys(remarks))


def _commit(store: Store, event: Event, env: Mapping[str, str]) -> Iterable[Finding]:
    is_new = event.host == "claude-code" and is_claude_memory(str(store.root), env) and needs_adopting(store)
    if is_new and open_workspace(store).repo is None:
        create_repo(store.root, env)
    elif event.host == "hermes" and str(store.root) not in event.roots and needs_adopting(store):
        raise NotFoundError("no-store", "this home is not a memgit store", "run `memgit hook install hermes` for it")
    # What changed between two turns is somebody else's work, and must not cite this conversation.
    sources = [] if event.moment is Moment.PROMPT else _sources(event.conversation)
    findings = store.commit(sources=sources).findings
    if is_new:
        store.init(layout="claude-code")
    return findings


def _sources(conversation: str) -> list[str]:
    """An id that cannot be a ref costs the commit its source, and never the commit."""
    name = re.sub(r"[^\w.:@/=+-]+", "-", conversation)[:200]
    return [f"conversation:{name}"] if name and not find_secrets(f"conversation:{name}") else []


def _count_skills(store: Store, event: Event) -> None:
    """A skill that was loaded in a turn which then ran to its end has been used successfully."""
    if event.moment in (Moment.READ, Moment.WRITE):
        folders = dict.fromkeys(filter(None, (skill_folder(file, str(store.root)) for file in event.files)))
        for folder in () if event.has_failed else folders:
            _count(store, str(Path(folder).relative_to(store.root)), "view" if event.moment is Moment.READ else "patch")
        return
    turn = open_workspace(store).require_repo().private_dir / TURN_FOLDER / turn_name(event.conversation)
    if event.moment is Moment.SKILL:
        name = " ".join(event.skill.removeprefix("/").split())
        # Hermes counts what its own skill tools do.
        if name and not event.has_failed and (event.host == "hermes" or _count(store, name, "use")):
            turn.parent.mkdir(parents=True, exist_ok=True)
            with turn.open("a", encoding="utf-8", errors="replace") as stream:
                stream.write(f"{name}\n")
    elif turn.exists():
        names = turn.read_text("utf-8").splitlines()
        turn.unlink(missing_ok=True)
        for name in dict.fromkeys(names) if event.moment is Moment.TURN_END and not event.has_failed else ():
            _count(store, name, "confirm")


def _count(store: Store, name: str, what: str) -> bool:
    """Return False for a skill from elsewhere, such as a plugin."""
    with suppress(NotFoundError):
        store.skills.record(name, event=what)
        return True
    return False


def _note_activity(store: Store, event: Event) -> None:
    from memgit.recall.events import read_hook

    if event.conversation:
        store.recall.event(**read_hook(event.payload))


def _describe(root: str, finding: Finding) -> str:
    """The agent works in some other folder, where a bare command would act on the wrong repository."""
    file = Path(root, finding.path or "")
    fix = f" ({for_folder(finding.fix, root)})" if finding.fix else ""
    return f"{place(str(file), finding.line)}: {finding.message}{fix}"
