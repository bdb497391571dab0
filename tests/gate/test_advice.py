"""The next step that a refusal or a warning offers is one that helps in this store."""

import re
import shlex

import pytest

from memgit import RefusedError, Store
from memgit.api import open_workspace
from memgit.engine.pipeline import run_job
from tests.commands.check.test_work_tree import CONFIG, facts
from tests.support import AEON_MEMORY, MEMORY

LOG = "memory/logs/2026-01-05.md"


def budget_advice(store):
    (fix,) = {finding["fix"] for finding in store.json("status")["findings"] if finding["code"] == "over-budget"}
    return fix


def run_first_git_command(store, error):
    store.git(*shlex.split(re.search(r"hint: .*?`git ([^`]+)`", error)[1]))


@pytest.mark.parametrize("layout", ["custom", "memory-bank"])
def test_a_full_file_that_no_command_trims_is_offered_none(box, layout):
    box.git("init", "-q")
    settings = f'format = 1\nlayout = "{layout}"\n[[files]]\nglob = "NOTES.md"\nrole = "hot"\nmax_bytes = 50\n'
    box.commit({CONFIG: settings, "NOTES.md": facts(20)})
    assert budget_advice(box).startswith("shorten it, or remove what is out of date")


@pytest.mark.parametrize(("count", "named"), [(1, "line 2"), (2, "lines 2, 3"), (7, "lines 2, 3, 4, 5, 6 and 2 more")])
def test_long_lines_are_named_and_no_flush_is_advised(aeon, count, named):
    aeon.commit({MEMORY: "- A short one\n" + "".join(f"- Fact {n} is {'long ' * 70}\n" for n in range(count))})
    assert budget_advice(aeon) == f"shorten or split {named}"
    assert f"fix: shorten or split {named}\n" in aeon.ok("check").out


def test_a_full_file_is_offered_a_preview_of_the_flush_that_mends_it(aeon):
    aeon.commit({MEMORY: "## Notes\n" + "".join(f"- Shelf {n} holds {'crates ' * 30}\n" for n in range(50))})
    assert "`memgit flush --dry-run`" in budget_advice(aeon)
    assert "would move" in aeon.ok("flush", "--dry-run").out
    aeon.ok("flush")
    assert "over budget" not in aeon.ok("status").err


def test_a_file_full_of_rules_is_offered_no_flush(aeon):
    aeon.commit({MEMORY: "".join(f"- [rule] Shelf {n} holds {'crates ' * 30}\n" for n in range(50))})
    assert "flush" not in budget_advice(aeon)


@pytest.mark.parametrize(
    ("table", "keys"), [("[budget]", ""), ("[[files]]", f'glob = "{MEMORY}"\nrole = "hot"\n')], ids=["budget", "files"]
)
def test_flush_names_the_table_that_sets_the_limit(aeon, table, keys):
    settings = f'format = 1\nlayout = "aeon"\n{table}\n{keys}max_bytes = 20\n'
    aeon.commit({CONFIG: settings, LOG: "### deploy\n- It went well\n"})
    (fix,) = [finding["fix"] for finding in aeon.json("flush")["findings"] if finding["code"] == "over-budget"]
    assert fix.endswith(f"raise the limit under {table} in {CONFIG}")


def test_the_advice_for_a_commander_names_it(box):
    box.git("init", "-q")
    working_memory = "commanders/athena/agentcontext/memory/1-working-memory.md"
    box.commit({"commanders/athena/COMMANDER.md": "# Athena\n", working_memory: f"- {'word ' * 20_000}\n"})
    assert budget_advice(box) == "`memgit reflect run athena` has an agent trim it"


@pytest.mark.parametrize(
    ("code", "path", "old", "new"),
    [
        ("mass-loss", MEMORY, facts(20), b""),
        ("protected-removed", MEMORY, "- [rule] Ask before deploying\n", b""),
        ("log-rewritten", LOG, "### deploy\n- It went well\n", b"### deploy\n"),
        ("log-deleted", LOG, "### deploy\n- It went well\n", None),
    ],
)
def test_a_refused_loss_offers_no_restore_that_would_discard_uncommitted_edits(aeon, code, path, old, new):
    aeon.write({path: old})
    with pytest.raises(RefusedError) as refusal:
        run_job(open_workspace(Store(aeon.root, env=aeon.env())), lambda plan: plan.add("prune", "prune", {path: new}))
    (hint,) = refusal.value.hints
    assert refusal.value.code == code
    assert "restore" not in hint
    assert aeon.read(path) == old


def test_an_unfinished_am_is_not_taken_for_a_rebase(aeon, tmp_path):
    aeon.commit({"README.md": "Changed.\n"})
    patch = aeon.git("format-patch", "-1", "-o", str(tmp_path)).strip()
    aeon.commit({"README.md": "Changed again.\n"})
    aeon.git("am", patch, check=False)
    assert "`git am --abort`" in aeon.refused("add", "A fact")
    aeon.git("am", "--abort")
    aeon.ok("add", "A fact")


def test_the_command_for_a_sparse_checkout_brings_the_file(aeon):
    aeon.ok("init")
    aeon.git("sparse-checkout", "set", "--cone", ".memgit")
    run_first_git_command(aeon, aeon.refused("add", "A fact"))
    assert aeon.read(MEMORY) == AEON_MEMORY
    aeon.ok("add", "A fact")
