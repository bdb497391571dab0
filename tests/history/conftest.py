import pytest

from tests.conversations.support import Project
from tests.history.support import tell_story


@pytest.fixture
def story(aeon):
    return tell_story(aeon)


@pytest.fixture
def settled_files(monkeypatch):
    """Trust a file's size and times at once, as if each command came some seconds after the last write."""
    monkeypatch.setattr("memgit.store.files._CLOCK_TICK_SECONDS", 0)


@pytest.fixture
def project(home):
    """A Claude Code project whose memory is in a repository, and so has an index."""
    project = Project(home)
    project.memory.git("init", "-q")
    project.memory.commit({"MEMORY.md": "- The till listens on 7011\n"})
    return project
