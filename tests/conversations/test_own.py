"""Which conversations of Claude Code and Codex are a store's own."""

import json
import shutil

import pytest

from memgit.conversations import places
from memgit.store.claude.names import encode
from tests.conversations.support import Talk
from tests.conversations.writers import CodexTalk, Heard
from tests.support import Sandbox

FACT = "The till listens on 7011"
NOTE = "---\nname: till\ntype: project\n---\nThe till is old\n"


def repository(folder):
    box = Sandbox(folder)
    box.git("init", "-q")
    box.commit({"AGENTS.md": f"- {FACT}\n"})
    return box


def records_of(home, folder):
    return home / ".claude/projects" / encode(str(folder))


def claude_talk(home, folder, name):
    records_of(home, folder).mkdir(parents=True, exist_ok=True)
    return Talk(records_of(home, folder) / f"{name}.jsonl", folder, "2026-01-04").user(FACT)


def codex_talk(home, folder, name):
    return CodexTalk(home / ".codex", folder, name).user(FACT)


@pytest.fixture
def shop(home):
    return repository(home / "shop")


def talk_everywhere(home, shop, talk):
    shop.git("worktree", "add", "-q", home / "fix")
    repository(shop.root / "vendor/lib")
    folders = {
        "top": "shop", "below": "shop/api", "worktree": "fix/api",
        "nested": "shop/vendor/lib", "look-alike": "shop-api", "other": "bank",
    }  # fmt: skip
    for name, folder in folders.items():
        (home / folder).mkdir(exist_ok=True)
        talk(home, home / folder, name)


def test_claude_codes_memory_has_those_of_its_repository(home, shop):
    talk_everywhere(home, shop, claude_talk)
    codex_talk(home, shop.root, "codex")
    assert Heard(Sandbox(records_of(home, shop.root) / "memory")).conversations == ["below", "top", "worktree"]


def test_the_memory_of_a_project_that_is_gone_keeps_those_of_its_subfolders(home, shop):
    talk_everywhere(home, shop, claude_talk)
    (records_of(home, shop.root / "vendor/lib") / "memory").mkdir()
    shutil.rmtree(shop.root)
    assert Heard(Sandbox(records_of(home, shop.root) / "memory")).conversations == ["below", "top"]


@pytest.mark.parametrize("talk", [claude_talk, codex_talk])
@pytest.mark.parametrize("root", ["shop", "fix", "shop/.claude/memory"])
def test_a_store_in_a_checkout_has_those_begun_there(home, shop, talk, root):
    talk_everywhere(home, shop, talk)
    shop.write({".claude/memory/MEMORY.md": "- A\n"} if ".claude" in root else {})
    assert Heard(Sandbox(home / root)).conversations == ["below", "top", "worktree"]


@pytest.mark.parametrize("talk", [claude_talk, codex_talk])
@pytest.mark.parametrize("is_home_in_git", [False, True])
def test_a_store_with_no_repository_of_its_own_has_those_begun_in_it(home, talk, is_home_in_git):
    if is_home_in_git:
        Sandbox(home).git("init", "-q")
    notes = Sandbox(home / "notes")
    notes.write({"MEMORY.md": "- A\n"})
    for name, folder in {"own": "notes/a", "look-alike": "notes-a", "above": ""}.items():
        talk(home, home / folder, name)
    assert Heard(notes).conversations == ["own"]


def moved_memory(home):
    memory = Sandbox(home / "moved")
    memory.write({"MEMORY.md": "- [Till](till.md)\n", "till.md": NOTE})
    return memory, json.dumps({"autoMemoryDirectory": str(memory.root)})


def test_a_memory_that_the_user_moved_has_those_of_the_projects_that_use_it(home, shop):
    memory, setting = moved_memory(home)
    claude_talk(home, shop.root, "shop")
    claude_talk(home, home / "bank", "bank")
    assert Heard(memory).conversations == []

    shop.write({".claude/settings.local.json": setting})
    assert Heard(memory).conversations == ["shop"]

    (home / ".claude/settings.json").write_text(setting)
    assert Heard(memory).conversations == ["bank", "shop"]


def test_a_memory_behind_a_link_has_those_of_its_project(home, shop):
    memory, _ = moved_memory(home)
    claude_talk(home, shop.root, "shop")
    claude_talk(home, home / "bank", "bank")
    (records_of(home, shop.root) / "memory").symlink_to(memory.root)
    assert Heard(memory).conversations == ["shop"]


def test_the_settings_of_a_clone_give_it_no_conversations_and_put_its_own_nowhere_else(home, shop):
    memory, setting = moved_memory(home)
    claude_talk(home, shop.root, "shop")
    claude_talk(home, home / "bank", "bank")
    shop.commit({".claude/settings.json": setting, ".memgit/config.toml": 'layout = "claude-code"\n'})

    assert Heard(memory).conversations == []
    assert Heard(shop).conversations == ["shop"]


def test_a_clone_cannot_link_to_the_users_rollouts(home, shop):
    codex_talk(home, home / "bank", "bank")
    (shop.root / "sessions").symlink_to(home / ".codex/sessions")
    shop.commit({".memgit/config.toml": 'layout = "codex"\n'})
    assert Heard(shop).conversations == []


def test_of_many_transcripts_each_is_opened_once_to_learn_whose_it_is(home, shop, monkeypatch):
    for number in range(60):
        codex_talk(home, home / "bank", f"bank{number}")
    ref = codex_talk(home, shop.root, "shop")
    shop.ok("source", ref)
    monkeypatch.setattr(places, "starting_folder", lambda path: pytest.fail(f"{path} was opened again"))

    assert FACT in shop.ok("source", ref).out
