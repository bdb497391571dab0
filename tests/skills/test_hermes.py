"""memgit and the real Hermes, sharing one skills folder."""

import json
import os
from pathlib import Path

import pytest

from memgit.skills.usage import undo_states
from tests.oracle import hermes_says, start_hermes
from tests.skills.support import DEPLOY, USAGE, later, skill, states, usage

IMPORT = "from tools.skill_usage import *\n"


@pytest.fixture
def store(hermes):
    hermes.write({f"{DEPLOY}/SKILL.md": skill("deploy"), f"{DEPLOY}/scripts/run.sh": "true\n"})
    hermes.write({"skills/cafe/SKILL.md": skill("café")})
    hermes.ok("commit")
    return hermes


def test_each_side_reads_the_others_sidecar(store):
    hermes_says(store, IMPORT + "bump_use('deploy'); bump_view('deploy'); set_pinned('deploy', True)")
    found = store.json("skills", "list")["skills"][1]
    assert (found["name"], found["pinned"], found["use_count"], found["view_count"]) == ("deploy", True, 1, 1)

    store.ok("skills", "record", "deploy", "--event", "success")
    store.ok("skills", "pin", "café")
    ours = store.read(USAGE)
    theirs = hermes_says(store, IMPORT + "save_usage(load_usage()); print(json.dumps(load_usage()))")
    assert store.read(USAGE) == ours
    assert (theirs["deploy"]["use_count"], theirs["deploy"]["success_count"], theirs["café"]["pinned"]) == (2, 1, True)
    assert theirs["café"].keys() == theirs["deploy"].keys() - {"success_count", "last_successful_apply_at"}


def test_hermes_restores_what_memgit_archived(store):
    store.write({"skills/.bundled_manifest": "deploy:0\n"})
    later(store, 90).ok("skills", "sweep")
    script = "print(json.dumps([[*read_suppressed_names()], [restore_skill(n)[0] for n in ('deploy', 'café')]]))"
    assert hermes_says(store, IMPORT + script) == [["deploy"], [True, True]]
    assert store.read("skills/deploy/scripts/run.sh") == "true\n"
    store.ok("skills", "sweep")
    assert states(store) == {"café": "active", "deploy": "active"}


@pytest.mark.parametrize("is_captured", [False, True])
def test_memgit_restores_what_hermes_archived_into_its_category(store, is_captured):
    store.write({"skills/.bundled_manifest": "deploy:0\n"})
    assert hermes_says(store, IMPORT + "print(json.dumps(archive_skill('deploy')[0]))")
    assert states(store)["deploy"] == "archived"
    if is_captured:
        store.ok("commit")
    store.ok("skills", "restore", "deploy")
    assert store.read(f"{DEPLOY}/scripts/run.sh") == "true\n"
    script = "print(json.dumps([list_agent_created_skill_names(), [*read_suppressed_names()], get_record('deploy')]))"
    managed, suppressed, record = hermes_says(store, IMPORT + script)
    assert (managed, suppressed, record["state"], record["archived_at"]) == (["deploy"], [], "active", None)
    assert store.is_clean


def test_no_count_is_lost_while_both_sides_write(store):
    script = "import os\nn = 0\nwhile not os.path.exists('stop'):\n    bump_use('deploy'); n += 1; print(n, flush=True)"
    process = start_hermes(store, IMPORT + script + "; __import__('time').sleep(0.02)")
    try:
        counts = process.stdout.readline()
        for _ in range(10):
            store.ok("skills", "record", "deploy")
    finally:
        Path(os.environ["HOME"], "stop").touch()
        counts += process.stdout.read()
        process.communicate()
    assert usage(store)["deploy"]["use_count"] == int(counts.split()[-1]) + 10


def test_undoing_a_state_keeps_the_uses():
    before = {"a": {"state": "stale", "use_count": 1}}
    after = {"a": {"state": "archived", "archived_from": "x/a", "use_count": 2}}
    current = {"a": after["a"] | {"use_count": 3}, "b": {"pinned": True}}
    undone = json.loads(undo_states(*(json.dumps(side).encode() for side in (current, before, after))))
    assert undone == {"a": {"state": "stale", "use_count": 3, "pinned": False, "archived_at": None}, "b": current["b"]}
