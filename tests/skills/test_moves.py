"""Moving a skill to the archive and back, and the ways that could lose something."""

import json
import subprocess
import sys

import pytest

from tests.skills.support import DEPLOY, USAGE, codes, later, skill, states, usage
from tests.support import TOKEN, Sandbox


def tree(folder):
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def test_the_whole_folder_moves_and_what_git_must_not_see_stays_unseen(store):
    folder = store.root / DEPLOY
    names = ("scripts/run.sh", ".env", "scripts/.env", "node_modules/a/index.js", "vendor/lib.py")
    store.write({f"{DEPLOY}/{name}": "x\n" for name in names} | {f"{DEPLOY}/notes.md": TOKEN})
    store.write({f"{DEPLOY}/.gitignore": "*.log\n", f"{DEPLOY}/run.log": "x\n", f"{DEPLOY}/logo.png": b"\x89\0\xff"})
    store.git("init", "-q", folder / "vendor")
    (folder / "scripts/run.sh").chmod(0o755)
    (folder / "empty").mkdir()
    (folder / "link.md").symlink_to("SKILL.md")
    before = tree(folder)

    store.ok("skills", "archive", "deploy")
    assert tree(store.root / "skills/.archive/deploy") == before
    assert not (store.root / "skills/ops").exists()
    store.ok("skills", "restore", "deploy")
    assert tree(folder) == before
    assert not (store.root / "skills/.archive").exists()
    committed = store.git("log", "--name-only", "--no-renames", "--format=", "--", "skills/*deploy/*").split()
    assert {path.rpartition("/")[2] for path in committed} == {"SKILL.md", "run.sh", ".gitignore", "logo.png"}
    assert store.git("ls-tree", "HEAD", f"{DEPLOY}/scripts/run.sh").startswith("100755")


def test_undo_takes_back_one_archive_of_a_sweep_and_keeps_the_uses(store):
    store.write({f"{DEPLOY}/.env": "A=1", f"{DEPLOY}/run.sh": "true"})
    (store.root / DEPLOY / "run.sh").chmod(0o755)
    store.ok("skills", "record", "deploy")
    before = tree(store.root / DEPLOY)
    store.ok("undo", later(store, 90).json("skills", "sweep")["changes"][0]["commit"])
    assert tree(store.root / DEPLOY) == before
    assert states(store) == {"deploy": "active", "review": "archived"}
    assert (usage(store)["deploy"]["use_count"], usage(store)["deploy"]["state"]) == (1, "active")


def test_a_move_that_would_expose_an_ignored_file_is_refused(store):
    store.write({"skills/.gitignore": "/ops/deploy/private.txt\n", f"{DEPLOY}/private.txt": "mine"})
    assert "git ignores these files" in store.refused("skills", "archive", "deploy")
    assert "exposed" in codes(later(store, 90).json("skills", "sweep"))
    assert states(store) == {"deploy": "stale", "review": "archived"}


def test_nothing_is_overwritten_when_a_name_is_used_again(store):
    store.ok("skills", "archive", "deploy")
    store.write({"skills/web/deploy/SKILL.md": skill("deploy", "Second.")})
    assert "skills/web/deploy is now the skill called deploy" in store.refused("skills", "restore", "deploy")
    store.ok("skills", "archive", "deploy")
    store.ok("skills", "restore", "deploy")
    assert store.read("skills/web/deploy/SKILL.md") == skill("deploy", "Second.")
    store.ok("skills", "archive", "deploy")
    store.write({f"{DEPLOY}/SKILL.md": skill("other")})
    assert "would go where these are" in store.refused("skills", "restore", "skills/.archive/deploy")


def test_two_skills_of_one_name_are_left_to_a_person(store):
    later(store, 90).write({"skills/copy/SKILL.md": skill("deploy")})
    assert codes(store.json("skills", "sweep")) == ["same-name"]
    assert "matches 2 skills" in store.refused("skills", "archive", "deploy")
    store.ok("skills", "archive", "skills/copy")
    assert store.read(f"{DEPLOY}/SKILL.md") == skill("deploy")


@pytest.mark.parametrize("origin", ["../memories/x", "/tmp/x", ".hub/x", "", 7])
def test_a_restore_stays_in_the_skills_folder(store, origin):
    store.write({"skills/.archive/odd/SKILL.md": skill("odd"), USAGE: json.dumps({"odd": {"archived_from": origin}})})
    store.ok("skills", "restore", "odd")
    assert store.read("skills/odd/SKILL.md") == skill("odd")


def test_an_ignored_skill_moves_without_entering_history(box):
    box.git("init", "-q")
    box.commit({".gitignore": ".claude/\n", ".claude/skills/deploy/SKILL.md": skill("deploy")})
    box.ok("skills", "archive", "deploy")
    assert states(box) == {"deploy": "archived"}
    assert "SKILL.md" not in box.git("ls-files")


def test_a_linked_skill_is_listed_and_never_moved(store, tmp_path):
    Sandbox(tmp_path / "shared").write({"SKILL.md": skill("shared")})
    (store.root / "skills/shared").symlink_to(tmp_path / "shared")
    (store.root / "skills/loop").symlink_to(store.root / "skills")
    store.ok("skills", "record", "shared")
    later(store, 400).ok("skills", "sweep")
    assert states(store) == {"deploy": "archived", "review": "archived", "shared": "active"}


@pytest.fixture
def crowded(store):
    """On day 90, ten skills fall due for the archive with `deploy` and `review`, and ten go stale."""
    old, newer = ({f"skills/{kind}/{kind}-{n}/SKILL.md": skill(f"{kind}-{n}") for n in range(10)} for kind in "ab")
    store.write(old | {"skills/a/a-1/.env": "A=1", "skills/a/a-2/.env": "A=2", "skills/a/a-2/run.sh": "true"})
    store.write({"skills/.bundled_manifest": "a-1:0\na-2:0\n"})
    (store.root / "skills/a/a-2/run.sh").chmod(0o755)
    store.ok("skills", "sweep")
    later(store, 50).write(newer)
    store.ok("commit")
    return later(store, 90)


def test_a_large_sweep_shares_commits_that_name_every_skill(crowded):
    shown = crowded.ok("skills", "sweep", "--dry-run").out
    assert "archived  a-1 (idle for 90 days)\n" in shown
    assert "stale     b-1 (idle for 40 days)\n" in shown
    result = crowded.json("skills", "sweep")
    changes = {change["reason"]: change["commit"] for change in result["changes"][1:]}
    assert list(changes) == ["archive 12 skills (idle for 90 days)", "mark 10 skills stale (idle for 40 days)"]
    named = [name for commit in changes.values() for name in crowded.trailers("Memory-Skill", commit)]
    assert sorted(named) == sorted(states(crowded))
    assert {found["name"]: found["state"] for found in result["transitions"]} == states(crowded)
    assert crowded.read("skills/.curator_suppressed") == "a-1\na-2\n"
    assert crowded.is_clean
    crowded.ok("check", "--range", "HEAD~2..HEAD")


def test_restore_takes_back_one_skill_of_a_shared_commit_and_undo_the_rest(crowded, monkeypatch):
    monkeypatch.setattr("memgit.git.objects._BULK_FOLDERS", 2)
    before = tree(crowded.root / "skills/a")
    commit = crowded.json("skills", "sweep")["changes"][1]["commit"]
    crowded.ok("skills", "restore", "a-1")
    assert (crowded.read("skills/a/a-1/.env"), states(crowded)["a-2"]) == ("A=1", "archived")
    crowded.ok("undo", commit)
    assert tree(crowded.root / "skills/a") == before
    assert not (crowded.root / "skills/.archive").exists()
    assert crowded.is_clean


KILLED_MOVE = """
import os, sys
from memgit.cli import main
from memgit.engine.transaction import publish

def die(*_, **__):
    os.kill(os.getpid(), 9)

if sys.argv.pop(1) == "before the commit":
    publish.Transaction._land = die
else:
    publish.carry_folders = die
main()
"""


@pytest.mark.parametrize("when", ["before the commit", "after the commit"])
def test_the_next_writer_finishes_a_folder_move_that_was_killed(store, when):
    store.write({f"{DEPLOY}/.env": "A=1", f"{DEPLOY}/node_modules/a.js": "x"})
    before = tree(store.root / DEPLOY)
    command = [sys.executable, "-c", KILLED_MOVE, when, "skills", "archive", "deploy"]
    assert subprocess.run(command, cwd=store.root, env=store.env()).returncode == -9
    assert store.read(f"{DEPLOY}/.env") == "A=1"
    assert codes(store.json("skills", "pin", "review")) == ["recovered"]
    assert tree(store.root / "skills/.archive/deploy") == before
    assert not (store.root / "skills/ops").exists()
    assert (states(store)["deploy"], store.is_clean) == ("archived", True)


@pytest.mark.parametrize(
    ("path", "link"),
    [
        ("memories/recall/2026-01-05-pages.md", "[web](../../skills/web/SKILL.md)"),
        ("memories/MEMORY.md", "~/.hermes/skills/web/"),
        ("memories/tools.md", "`skills/web/SKILL.md`"),
        ("skills/mail/SKILL.md", "[web](../web/SKILL.md)"),
    ],
)
def test_archiving_names_the_links_that_it_breaks(hermes, path, link):
    others = "The web skill, skills/web-old/SKILL.md and https://example.com/skills/web"
    hermes.commit({"skills/web/SKILL.md": skill("web", "See skills/web/SKILL.md"), path: f"{others}\n\nSee {link}\n"})
    (finding,) = hermes.json("skills", "archive", "web")["findings"]
    assert (finding["code"], finding["path"], finding["line"]) == ("dead-pointer", path, 3)
    assert hermes.json("skills", "restore", "web")["findings"] == []


def test_archiving_names_each_broken_link_of_a_file(hermes):
    hermes.commit({"skills/web/SKILL.md": skill("web"), "memories/tools.md": "- See skills/web\n" * 2})
    assert [finding["line"] for finding in hermes.json("skills", "archive", "web")["findings"]] == [1, 2]


def test_check_finds_a_recall_notes_link_to_an_archived_skill(hermes):
    note = "memories/recall/2026-01-05-pages.md"
    files = {note: "- [web](../../skills/web/SKILL.md)\n- `old.txt`\n", "old.txt": "x\n"}
    hermes.commit({"skills/web/SKILL.md": skill("web"), **files})
    hermes.commit({"old.txt": None})
    hermes.ok("skills", "archive", "web")
    findings = json.loads(hermes.run("check", "--json").out)["findings"]
    assert [(found["path"], found["line"]) for found in findings if found["code"] == "dead-pointer"] == [(note, 1)]
