import pytest

from tests.history.support import tell_story


@pytest.fixture
def story(aeon):
    return tell_story(aeon)


@pytest.fixture
def settled_files(monkeypatch):
    """Trust a file's size and times at once, as if each command came some seconds after the last write."""
    monkeypatch.setattr("memgit.store.files._CLOCK_TICK_SECONDS", 0)
