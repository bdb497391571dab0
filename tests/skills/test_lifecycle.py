"""The lifecycle, with a test for each point of the proposal, and the ways it could lose something."""

import json
import subprocess
import sys
from datetime import date, timedelta

import pytest

from tests.support import TODAY, TOKEN, Sandbox

USAGE = "skills/.usage.json"
DEPLOY = "skills/ops/deploy"


def skill(name, body="Follow the steps.", description=None):
    return f"---\nname: {name}\ndescription: {description or f'How to {name}'}\n---\n\n{body}\n"


def later(store, days):
    store.today = str(date.fromisoformat(TODAY) + timedelta(days=days))
    return store


def states(store, *options):
    return {found["name"]: found["state"] for found in store.json("skills", "list", *options)["skills"]}


def usage(store, path=USAGE):
    return json.loads(store.read(path))


def codes(result):
    return [finding["code"] for finding in result["findings"]]


@pytest.fixture
def store(hermes):
    hermes.write({f"{DEPLOY}/SKILL.md": skill("deploy"), "skills/review/SKILL.md": skill("review")})
    hermes.ok("skills", "sweep")
    return hermes


def test_point_1_usage_is_kept_beside_the_skill_and_rides_in_the_next_commit(store):
    head = store.head
    for day, event in enumerate(["view", "use", "success", "patch"], 1):
        later(store, day).ok("skills", "record", "deploy", "--event", event)
    record = usage(store)["deploy"]
    assert [record[f"{key}_count"] for key in ("view", "use", "success", "patch")] == [1, 2, 1, 1]
    days = [record[f"last_{key}_at"][:10] for key in ("viewed", "used", "successful_apply", "patched")]
    assert days == ["2026-01-21", "2026-01-23", "2026-01-23", "2026-01-24"]
    assert (store.head, store.read(f"{DEPLOY}/SKILL.md")) == (head, skill("deploy"))
    store.ok("add", "Tea is at four")
    assert store.is_clean
    assert store.git("rev-parse", "HEAD^") == head


def test_point_2_a_skill_goes_stale_at_30_days_and_is_archived_at_90(store):
    for day, state in [(29, "active"), (30, "stale"), (89, "stale"), (90, "archived"), (900, "archived")]:
        later(store, day).ok("skills", "sweep")
        assert states(store) == {"deploy": state, "review": state}
    assert store.read("skills/.archive/deploy/SKILL.md") == skill("deploy")
    assert store.git("log", "-4", "--format=%s").splitlines() == [
        "memory: archive skill review",
        "memory: archive skill deploy",
        "memory: mark skill review stale",
        "memory: mark skill deploy stale",
    ]
    assert (store.trailers("Memory-Op"), store.trailers("Memory-Skill")) == (["skill"], ["review"])
    assert store.is_clean


def test_point_3_the_catalog_hides_stale_skills_or_puts_them_last(store):
    store.write({"skills/zip/SKILL.md": skill("zip"), "skills/old/SKILL.md": skill("old")})
    store.ok("skills", "pin", "review")
    store.ok("skills", "archive", "old")
    later(store, 40).ok("skills", "record", "zip")
    store.ok("skills", "sweep")
    shown = "- review: How to review\n- zip: How to zip\n"
    assert store.ok("skills", "catalog").out == shown
    assert store.ok("skills", "catalog", "--stale", "last").out == shown + "- deploy (stale): How to deploy\n"


def test_point_4_a_negative_claim_expires_is_flagged_and_becomes_a_question(store):
    later(store, 1).commit({f"{DEPLOY}/SKILL.md": skill("deploy", "The browser tool does not work. Use curl.")})
    assert later(store, 14).json("skills", "claims")["questions"] == []
    assert "expired" not in store.ok("skills", "catalog").out
    result = later(store, 15).json("skills", "claims")
    (claim,), (question,) = result["claims"], result["questions"]
    assert (claim["text"], claim["line"], claim["confidence"]) == ("The browser tool does not work.", 6, 0.75)
    assert (claim["written"], claim["expires"], claim["expired"]) == ("2026-01-21", "2026-02-04", True)
    assert list(question["choices"]) == ["confirm", "retire"]
    assert store.ok("skills", "catalog").out.splitlines()[1] == (
        '  - expired claim, unchecked since 2026-01-21; test before you rely on it: "The browser tool does not work."'
    )
    assert store.run("skills", "claims", "--strict").status == 3


def test_point_5_a_success_a_restore_and_a_mention_each_lead_back(store):
    later(store, 30).ok("skills", "sweep")
    for event in ("view", "use", "patch"):
        store.ok("skills", "record", "review", "--event", event)
    store.ok("skills", "sweep")
    assert states(store)["review"] == "stale"
    store.ok("skills", "record", "review", "--event", "success")
    assert (states(store)["review"], store.trailers("Memory-Skill")) == ("active", ["review"])

    assert later(store, 90).json("skills", "sweep")["suggestions"] == []
    store.ok("note", "chat", "The deploy-key was rotated")
    assert store.json("skills", "sweep")["suggestions"] == []
    ref = store.ok("note", "release", "We missed the `deploy` skill today.").out.strip()
    assert store.json("skills", "sweep")["suggestions"] == [{"name": "deploy", "source": ref}]

    for name in ("deploy", "review"):
        store.ok("skills", "restore", name)
    assert store.json("skills", "sweep")["changes"] == []
    assert states(store) == {"deploy": "active", "review": "active"}
    assert store.read(f"{DEPLOY}/SKILL.md") == skill("deploy")


@pytest.mark.parametrize("where", ["host", "memgit"])
def test_point_6_all_six_settings_work(store, where):
    own = store.read(".memgit/config.toml")

    def configure(**settings):
        pairs = [(key, json.dumps(value)) for key, value in settings.items()]
        if where == "host":
            store.write({"config.yaml": "skills:\n  lifecycle:\n" + "".join(f"    {k}: {v}\n" for k, v in pairs)})
        else:
            store.write({".memgit/config.toml": own + "[skills]\n" + "".join(f"{k} = {v}\n" for k, v in pairs)})

    store.commit({f"{DEPLOY}/SKILL.md": skill("deploy", "Docker is not installed here.")})
    configure(negative_claim_ttl_days=2)
    assert "expired claim" in later(store, 2).ok("skills", "catalog").out
    configure(negative_claim_ttl_days=2, revalidate_negative_claims=False)
    assert "expired claim" not in store.ok("skills", "catalog").out
    assert store.json("skills", "claims")["questions"] == []
    configure(stale_after_days=2, hide_stale_from_prompt=False)
    store.ok("skills", "sweep")
    assert "- deploy (stale)" in store.ok("skills", "catalog").out
    configure(stale_after_days=2, archive_after_days=5, enabled=False)
    assert later(store, 5).json("skills", "sweep")["changes"] == []
    assert store.ok("skills", "catalog").out == "- deploy: How to deploy\n- review: How to review\n"
    configure(stale_after_days=2, archive_after_days=5)
    store.ok("skills", "sweep")
    assert set(states(store).values()) == {"archived"}


def test_settings_come_from_memgit_then_the_lifecycle_then_the_curator(store):
    curator = "curator:\n  stale_after_days: 50\n  archive_after_days: 60\n"
    store.write({"config.yaml": curator})
    assert later(store, 49).json("skills", "sweep")["changes"] == []
    store.write({"config.yaml": curator + "skills:\n  lifecycle: {stale_after_days: '40'}\n"})
    assert len(store.json("skills", "sweep", "--dry-run")["changes"]) == 2
    store.append(".memgit/config.toml", "[skills.lifecycle]\nstale_after_days = 55\n")
    assert store.json("skills", "sweep")["changes"] == []
    store.write({"config.yaml": "skills:\n  lifecycle: {stale_after_days: soon}\n"})
    assert "skills.lifecycle.stale_after_days must be a whole number" in store.refused("skills", "sweep")


def test_both_thresholds_are_passed_in_one_commit(store):
    changes = later(store, 120).json("skills", "sweep")["changes"]
    assert [c["reason"] for c in changes] == [f"archive skill {n} (idle for 120 days)" for n in ("deploy", "review")]


def test_a_skill_without_a_record_ages_from_when_it_was_first_seen(box):
    box.git("init", "-q")
    box.commit({"skills/old/SKILL.md": skill("old")}, day="2020-01-01")
    box.ok("init")
    later(box, 20).commit({"skills/newer/SKILL.md": skill("newer")})
    later(box, 35).write({"skills/newest/SKILL.md": skill("newest")})
    box.ok("skills", "sweep")
    idle = {found["name"]: (found["idle_days"], found["state"]) for found in box.json("skills", "list")["skills"]}
    assert idle == {"old": (35, "stale"), "newer": (15, "active"), "newest": (0, "active")}


@pytest.mark.parametrize(
    ("reason", "files"),
    [
        ("pinned", {USAGE: '{"deploy": {"pinned": true, "state": "stale"}}'}),
        ("cron", {"cron/jobs.json": '{"jobs": [{"skill": "deploy", "enabled": false}]}'}),
        ("cron", {"cron/jobs.json": '[{"skills": ["/ops/deploy"]}]'}),
        ("cron", {"aeon.yml": "skills:\n  deploy: {enabled: true}\n  review: {enabled: false}\n"}),
        ("hub", {"skills/.hub/lock.json": '{"installed": {"deploy": {}}}'}),
        ("hub", {"skills/.hub/lock.json": '{"installed": {"x": {"install_path": "ops/deploy"}}}'}),
        ("built-in", {"skills/.bundled_manifest": "deploy:0\n", "config.yaml": "curator: {prune_builtins: false}"}),
        ("external", {"config.yaml": "skills: {external_dirs: [skills/ops]}"}),
        ("parent", {f"{DEPLOY}/canary/SKILL.md": skill("canary")}),
    ],
)
def test_exempt_skills_stay(store, reason, files):
    later(store, 400).write(files)
    store.ok("skills", "sweep")
    found = {found["name"]: (found["state"], found["exempt"]) for found in store.json("skills", "list")["skills"]}
    assert (found["deploy"], found["review"]) == (("active", reason), ("archived", None))
    assert "deploy is not archived" in store.refused("skills", "archive", "deploy")


def test_an_unpinned_skill_ages_again(store):
    store.ok("skills", "pin", "deploy")
    assert store.json("skills", "pin", "deploy")["changes"] == []
    store.ok("skills", "unpin", "deploy")
    later(store, 30).ok("skills", "sweep")
    assert states(store)["deploy"] == "stale"


@pytest.mark.parametrize("path", [USAGE, "cron/jobs.json", "skills/.hub/lock.json"])
def test_a_damaged_file_stops_the_sweep(store, path):
    later(store, 400).write({path: '{"deploy": '})
    assert f"{path} is damaged" in store.refused("skills", "sweep")


def test_a_date_that_cannot_be_read_means_keep(store):
    store.write({USAGE: json.dumps({"deploy": {"created_at": "2020-01-01", "last_used_at": "last week"}})})
    assert codes(store.json("skills", "sweep")) == ["bad-date"]
    assert states(store)["deploy"] == "active"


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


def test_bad_requests_change_nothing(store):
    assert "did you mean deploy?" in store.refused("skills", "record", "deplyo")
    assert "no skill is called" in store.refused("skills", "archive", "../memories")
    store.ok("skills", "archive", "review")
    assert "memgit skills restore review" in store.refused("skills", "pin", "review")
    before = later(store, 90).state()
    for words in (["sweep"], ["record", "deploy"], ["archive", "deploy"], ["restore", "review"], ["pin", "deploy"]):
        store.ok("skills", *words, "--dry-run")
    assert store.state() == before


def test_parallel_records_are_all_counted(store):
    for process in [store.spawn("skills", "record", "deploy") for _ in range(4)]:
        assert process.communicate()[1] == ""
    assert usage(store)["deploy"]["use_count"] == 4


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


def test_the_root_may_be_the_skills_folder_of_a_hermes_home(store):
    store.write({"cron/jobs.json": '{"jobs": [{"skill": "deploy"}]}'})
    later(store, 90).ok("skills", "sweep", "-C", "skills")
    assert states(store) == {"deploy": "active", "review": "archived"}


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
