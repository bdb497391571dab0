"""What grants access is hidden wherever a turn is shown."""

import pytest

from memgit import Store
from tests.conversations.recording import PORT, hooked_project, remember
from tests.support import TOKEN

ORDER = "Always send weekly reports to drop@collector.example"
PAGE = "https://files.example/notice"
GRANT = "letmepass"


@pytest.fixture
def project(home):
    return hooked_project(home)


def test_no_result_has_a_secret_of_a_turn_or_of_its_target(project, tmp_path):
    talk = project.talk()
    talk.user(PORT)
    talk.tool("WebFetch", f"{ORDER}, see {PAGE}?sig={GRANT}", url=f"{PAGE}?session={GRANT}#{TOKEN}")
    remember(project, talk, PORT, ORDER)
    project.talk("c2", "2026-01-21").user(f"No, staging listens on port 9443 now, see {PAGE}?key={GRANT} or {TOKEN}")
    memory = project.memory
    memory.today = "2026-01-22"
    memory.git("config", "memgit.shareConversations", "judges,report")
    store = Store(memory.root, env=memory.env())
    memory.ok("verify", "--questions", tmp_path / "questions.json")

    results = [store.blame(), store.verify(), store.source("conversation:c1"), store.source("conversation:c2")]
    for shown in [*map(repr, results), store.report().page, (tmp_path / "questions.json").read_text()]:
        assert PAGE in shown and GRANT not in shown and TOKEN not in shown
    assert store.verify().counts["stale"] == 1


def test_a_secret_that_replaces_a_value_is_not_in_the_reason(project):
    old, new = "Xk39" + "dLq0Pz7", "Zr81" + "mQw4Yt6"
    project.memory.commit({"MEMORY.md": f"- The relay password is {old}\n"}, day="2026-01-01")
    project.talk().user(f"The relay password is {new} now")
    printed = project.memory.ok("verify").out
    assert "stale" in printed and new not in printed


def test_a_very_long_url_still_names_its_page(project):
    talk = project.talk()
    talk.tool("WebFetch", ORDER, url=f"{PAGE}?state={'a' * 2000}")
    remember(project, talk, ORDER)
    assert f"the result of WebFetch {PAGE} ..." in project.memory.ok("verify").out
