"""Which folders hold skills, and which of their files git may see."""

import pytest

from tests.skills.support import DEPLOY, codes, later, skill, states


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff---\r\nname: tidy\r\ndescription: Sort: by day\r\n---\r\nBody",
        "---\nname: 'tidy'\ndescription: >\n  Sort:\n  by day\nmetadata:\n  name: other\n---\n",
        "\n---\ndescription: 'Sort: by day'\n---\n",
    ],
)
def test_front_matter_is_read_as_people_save_it(box, text):
    box.write({"tidy/SKILL.md": text, "tidy/references/old/SKILL.md": skill("old")})
    assert box.ok("skills", "catalog").out == "- tidy: Sort: by day\n"


@pytest.mark.parametrize(
    ("folder", "root", "others"),
    [
        ("skills", ".", {}),
        ("skills", ".", {"memory/MEMORY.md": "# Memory\n"}),
        ("skills", "skills", {"memory/MEMORY.md": "# Memory\n"}),
        ("skills", "skills", {}),
        (".claude/skills", ".", {}),
        (".claude/skills", ".claude/skills", {}),
        ("tools", "tools", {}),
    ],
)
def test_any_folder_of_skills_ages_and_work_in_progress_is_left_alone(box, folder, root, others):
    box.git("init", "-q")
    box.commit(
        {f"{folder}/ops/deploy/SKILL.md": skill("deploy"), f"{folder}/review/SKILL.md": skill("review")} | others
    )
    layout = box.json("status", "-C", root)["layout"]
    box.write({f"{folder}/review/SKILL.md": skill("review", "Half done"), "main.py": "pass\n"})
    box.ok("skills", "sweep", "-C", root)
    box.ok("skills", "pin", "review", "-C", root)
    later(box, 90).ok("skills", "sweep", "-C", root)
    assert states(box, "-C", root) == {"deploy": "archived", "review": "active"}
    box.ok("skills", "restore", "deploy", "-C", root)
    assert box.read(f"{folder}/ops/deploy/SKILL.md") == skill("deploy")
    assert box.git("status", "--porcelain").splitlines() == [f" M {folder}/review/SKILL.md", "?? main.py"]
    assert box.json("status", "-C", root)["layout"] == layout


def test_init_adopts_a_folder_that_holds_only_skills(box):
    box.write({"deploy/SKILL.md": skill("deploy"), "deploy/.env": "A=1", "README.md": "Mine"})
    box.ok("init")
    box.write({"review/SKILL.md": skill("review")})
    box.ok("commit")
    assert box.git("ls-files").split() == [".memgit/config.toml", "deploy/SKILL.md", "review/SKILL.md"]


def test_init_leaves_a_package_called_skills_alone(box):
    box.write({"MEMORY.md": "- Tea\n", "skills/__init__.py": ""})
    box.ok("init")
    assert box.git("ls-files").split() == [".memgit/config.toml", "MEMORY.md"]


def test_the_root_may_be_the_skills_folder_of_a_hermes_home(store):
    store.write({"cron/jobs.json": '{"jobs": [{"skill": "deploy"}]}'})
    later(store, 90).ok("skills", "sweep", "-C", "skills")
    assert states(store) == {"deploy": "active", "review": "archived"}


def test_key_files_in_a_skill_are_never_committed(store):
    names = ("service-account-prod.json", "serviceAccountKey.json", "env.local", "prod.env.local", "env.md")
    store.write({f"{DEPLOY}/{name}": "x\n" for name in names})
    store.ok("commit")
    assert store.git("ls-files", DEPLOY).split() == [f"{DEPLOY}/SKILL.md", f"{DEPLOY}/env.md"]


@pytest.mark.parametrize(
    ("files", "layout"),
    [
        ({}, "plain"),
        ({"MEMORY.md": "- Tea\n", "config.yaml": "a: 1\n"}, "plain"),
        ({"memory/MEMORY.md": "# Memory\n"}, "aeon"),
        ({"memories/USER.md": "Tea"}, "hermes"),
        ({"config.yaml": "model: local\n"}, "hermes"),
    ],
)
def test_a_memories_folder_alone_is_no_hermes_home(box, files, layout):
    box.write({"memories/holiday.txt": "Sun", **files})
    assert box.json("status")["layout"] == layout
    assert box.json("status", env={"HERMES_HOME": str(box.root)})["layout"] == "hermes"


def test_a_huge_file_in_a_skill_stays_out_of_git_and_stops_nothing(store):
    with (store.root / DEPLOY / "model.bin").open("wb") as file:
        file.truncate(33 << 20)
    assert codes(store.json("add", "Tea is at four")) == ["limit"]
    store.ok("skills", "archive", "deploy")
    assert (store.root / "skills/.archive/deploy/model.bin").stat().st_size == 33 << 20
    assert "model.bin" not in store.git("log", "--name-only")
