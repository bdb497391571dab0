"""The tools for recall and skills."""

from memgit import Store
from memgit.mcp.offered import offered_tools
from memgit.mcp.tools import TOOLS
from tests.mcp.client import call
from tests.status.test_waiting import skill, waiting
from tests.support import TOKEN

NOTE = {"name": "Name-Cat", "title": "The cat", "summary": "It is called Miso."}


def extra_tools(box):
    return [tool.name for tool in offered_tools(Store(box.root, env=box.env())) if tool not in TOOLS]


def test_a_hermes_home_has_both_sets_until_its_settings_cannot_be_read(hermes):
    expected = "recall_find recall_save skills_catalog skills_record skills_restore skills_claims"
    assert extra_tools(hermes) == expected.split()
    hermes.write({".memgit/config.toml": "layout = ["})
    assert "not valid TOML" in call(hermes, "search", query="cat", fails=True)["error"]["message"]


def test_another_store_has_the_tools_for_skills_once_it_has_skills(aeon):
    assert extra_tools(aeon) == []
    assert "is not a tool" in call(aeon, "recall_save", **NOTE, fails=True)["error"]["message"]
    aeon.commit(skill("deploy"))
    assert {name.partition("_")[0] for name in extra_tools(aeon)} == {"skills"}


def test_the_agent_answers_a_request_with_a_note_and_finds_it_again(hermes, monkeypatch):
    monkeypatch.setenv("MEMGIT_JUDGE", "cmd:false")
    hermes.ok("recall", "event", "c1", "--prompt", "remember my cat is Miso", "--at", "2026-01-18T09:00")
    saved = call(hermes, "recall_save", **NOTE, conversation="c1", decisions=["Feed it twice a day"])
    assert "- Start: 2026-01-18 09:00" in hermes.read(saved["path"]) and waiting(hermes) == {}
    assert call(hermes, "recall_find", query="Miso")["matches"][0]["notes"] == [saved["path"]]
    assert "twice a day" in call(hermes, "source", ref="recall/Name-Cat-1.md")["sections"][0]["text"]
    alike = call(hermes, "recall_save", name="Change-Cat_Name", title="New name", summary="It is Udon now.")
    assert ([finding["code"] for finding in alike["findings"]], alike["questions"]) == (["similar-series"], [])


def test_a_note_with_a_secret_or_a_bad_time_is_refused(hermes):
    assert TOKEN not in str(call(hermes, "recall_save", **NOTE, outcome=f"The key is {TOKEN}", fails=True))
    assert call(hermes, "recall_save", **NOTE, start="yesterday", fails=True)["error"]["code"] == "bad-time"


def test_the_agent_brings_back_an_archived_skill_by_the_hint(hermes):
    hermes.commit(skill("deploy") | skill("browse"))
    hermes.ok("skills", "archive", "deploy")
    assert call(hermes, "skills_catalog") == {"text": "- browse: How to browse", "archived": ["deploy"]}
    [finding] = call(hermes, "skills_record", name="deploy", event="view")["findings"]
    assert finding["fix"] == 'bring it back with `skills_restore` with {"name": "deploy"}'
    call(hermes, "skills_restore", name="deploy")
    assert call(hermes, "skills_catalog")["archived"] == []


def test_the_agent_retires_an_expired_claim(hermes):
    hermes.write(skill("browse", "Open the page. The browser tool does not work."))
    hermes.ok("commit")
    hermes.today = "2026-03-01"
    listed = call(hermes, "skills_claims")
    [claim] = listed["claims"]
    assert (claim["expired"], listed["questions"], listed["changes"]) == (True, [], [])
    assert call(hermes, "skills_claims", retire=[claim["id"]])["claims"] == []
    assert hermes.read("skills/browse/SKILL.md").endswith("Open the page.\n")
