import pytest

from memgit.conversations.sharing import SETTING, Outlet, is_shared
from memgit.errors import MemgitError
from memgit.git.repo import find_repo


def shared_by(box):
    repo = find_repo(box.root, box.env())
    return [outlet for outlet in Outlet if is_shared(repo, outlet)]


@pytest.mark.parametrize(
    ("value", "outlets"),
    [
        ("", []),
        ("remote", ["remote"]),
        ("report,judges", ["judges", "report"]),
        (" Report, remote ", ["report", "remote"]),
    ],
)
def test_only_the_named_outlets_get_conversations(aeon, value, outlets):
    aeon.git("config", SETTING, value)

    assert shared_by(aeon) == outlets


def test_nothing_is_shared_without_the_setting_or_a_repository(box):
    assert shared_by(box) == []
    box.git("init", "-q")
    assert shared_by(box) == []


@pytest.mark.parametrize("value", ["true", "judges,reprot"])
def test_a_word_that_names_no_outlet_is_an_error(aeon, value):
    aeon.git("config", SETTING, value)

    with pytest.raises(MemgitError) as raised:
        shared_by(aeon)

    assert repr(value.split(",")[-1]) in raised.value.message
    assert "judges, report, annotations, remote" in raised.value.hints[0]
