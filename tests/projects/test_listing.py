import json
import os
import shutil

import pytest

from tests.projects.checkouts import from_home
from tests.projects.homes import claude_store, repository
from tests.support import TOKEN, Sandbox


def listed(box):
    return {store["root"]: store for store in box.json("projects")["projects"]}


def row(box, store):
    return listed(box)[str(store.root)]


def fixes(box, store):
    return [finding["fix"] for finding in row(box, store)["findings"] if finding["code"] == "stranded"]


def test_with_no_stores_it_says_where_it_looked(box, home):
    claude_store(home, "/work/new", {})
    assert box.ok("projects").out == f"Claude Code has no memory in {home}/.claude/projects\n"
    elsewhere = box.json("projects", env={"CLAUDE_CONFIG_DIR": str(box.root)})
    assert elsewhere == {"folder": f"{box.root}/projects", "projects": []}


def test_a_store_is_shown_against_its_limit_and_nothing_is_written(box, home, tmp_path):
    app = repository(tmp_path / "app")
    store = claude_store(home, app.root, {"MEMORY.md": "".join(f"- Fact {n}\n" for n in range(210))})
    os.utime(store.root / "MEMORY.md", (0, 1_767_614_400))
    before = sorted(home.rglob("*"))
    lines = [line.strip() for line in box.ok("projects").out.splitlines()]
    assert lines[:2] == [f"project  {app.root}", f"memory   {from_home(store)}"]
    assert lines[2].startswith("210 entries; 210 of 200 lines")
    assert lines[2].endswith("changed 2026-01-05; 1 finding from `check`")
    assert [finding["code"] for finding in row(box, store)["findings"]] == ["over-budget"]
    assert sorted(home.rglob("*")) == before


def test_the_last_change_is_the_last_commit_of_memory_and_not_the_time_of_a_copy(box, home):
    store = claude_store(home, "/work/app")
    store.git("init", "-q")
    store.commit(day="2025-11-03")
    store.ok("init")
    assert row(box, store)["changed"] == "2025-11-03"


def test_a_project_is_present_gone_or_unknown(box, home, tmp_path):
    for folder in ("shop/api", "shop-api", "here"):
        Sandbox(tmp_path / folder)
    expected = {
        claude_store(home, tmp_path / "here"): ("present", f"{tmp_path}/here"),
        claude_store(home, tmp_path / "old.app", has_transcript=True): ("gone", f"{tmp_path}/old.app"),
        claude_store(home, tmp_path / "older"): ("gone", None),
        claude_store(home, tmp_path / "shop/api"): ("unknown", None),
        claude_store(home, "/Volumes/stick/app"): ("unknown", None),
        claude_store(home, "C:\\code\\app"): ("unknown", None),
    }
    rows = listed(box)
    for store, whereabouts in expected.items():
        assert (rows[str(store.root)]["state"], rows[str(store.root)]["project"]) == whereabouts


@pytest.mark.parametrize("damage", [{".memgit/config.toml": "format = 99\n"}, {".git": "gitdir: nowhere\n"}])
def test_a_broken_store_does_not_stop_the_list(box, home, damage):
    broken, sound = claude_store(home, "/work/a"), claude_store(home, "/work/b")
    broken.write(damage)
    (home / ".claude/projects/loop").symlink_to("loop")
    (home / ".claude/projects/.DS_Store").touch()
    assert row(box, sound)["entries"] == 1
    assert row(box, broken)["entries"] is None
    assert [finding["level"] for finding in row(box, broken)["findings"]] == ["error"]


def test_a_secret_is_named_but_not_shown_and_its_fix_names_the_store(box, home):
    store = claude_store(home, "/work/a", {"MEMORY.md": f"- The token is {TOKEN}\n"})
    assert f"memgit -C {store.root} allow" in row(box, store)["findings"][0]["fix"]
    assert TOKEN not in box.ok("projects").out


def test_folders_that_the_settings_chose_are_listed(box, home, tmp_path):
    app = repository(tmp_path / "app")
    claude_store(home, app.root, {}, has_transcript=True)
    Sandbox(home).write({"all/MEMORY.md": "- One\n", "own/MEMORY.md": "- Two\n"})
    Sandbox(home).write({".claude/settings.json": json.dumps({"autoMemoryDirectory": "~/all"})})
    app.write({".claude/settings.local.json": json.dumps({"autoMemoryDirectory": "~/own"})})
    assert set(listed(box)) == {f"{home}/all", f"{home}/own"}


def test_a_merge_is_suggested_for_a_worktree_even_once_it_is_deleted(box, home, tmp_path):
    app = repository(tmp_path / "app")
    app.git("worktree", "add", "-q", tmp_path / "fix")
    main, stranded = claude_store(home, app.root), claude_store(home, tmp_path / "fix")
    pruned = claude_store(home, app.root / ".claude/worktrees/old")
    expected = [f"run `memgit projects merge {stranded.root} {main.root}`"]
    assert (fixes(box, stranded), fixes(box, main)) == (expected, [])
    shutil.rmtree(tmp_path / "fix")
    assert fixes(box, stranded) == expected
    assert fixes(box, pruned) == [f"run `memgit projects merge {pruned.root} {main.root}`"]


def test_a_merge_is_suggested_for_a_move_only_if_a_link_says_where_to(box, home, tmp_path):
    app = repository(tmp_path / "new/app")
    new, old = claude_store(home, app.root), claude_store(home, tmp_path / "app", has_transcript=True)
    assert fixes(box, old) == []
    (tmp_path / "app").symlink_to(app.root)
    assert fixes(box, old) == [f"run `memgit projects merge {old.root} {new.root}`"]
