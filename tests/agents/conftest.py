import tempfile

import pytest

from tests.agents.provider import serving
from tests.reflect.herd import Herd
from tests.support import Sandbox


@pytest.fixture
def store(aeon):
    aeon.commit({"memory/logs/2026-01-19.md": "### mail\n- Found that the relay accepts at most 7 MB\n"})
    return aeon


@pytest.fixture
def herd(tmp_path, monkeypatch):
    made = Herd(tmp_path, name="herd")
    monkeypatch.setattr(tempfile, "tempdir", str(made.temp))
    yield made
    made.assert_nothing_is_left()


@pytest.fixture
def user(home):
    """The user's home, to write settings in."""
    return Sandbox(home)


@pytest.fixture
def provider():
    with serving() as served:
        yield served
