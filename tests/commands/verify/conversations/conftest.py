import pytest

from tests.conversations.support import Project


@pytest.fixture
def project(home):
    return Project(home)


def remember(project, *entries, day="2026-01-05"):
    """Commit memory with plain git, in a repository that is older."""
    if not project.memory.head:
        project.memory.git("init", "-q")
        project.memory.commit(day="2026-01-01")
    project.memory.commit({"MEMORY.md": "".join(f"- {entry}\n" for entry in entries)}, day=day)


def say(talk, *turns):
    """Return the ref of the last turn."""
    for turn in turns:
        if turn.startswith("model: "):
            ref = talk.model(turn.removeprefix("model: "))
        elif turn.startswith("tool: "):
            ref = talk.tool("WebFetch", turn.removeprefix("tool: "), url="https://wiki.example/ports")
        else:
            ref = talk.user(turn)
    return ref
