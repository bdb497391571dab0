"""`check --staged` and `check --range`, in the states that git can be in."""

import shlex

import pytest

from tests.commands.check.test_work_tree import CONFIG, CONFLICT, LOG, LOG_TEXT, RULE, facts, found
from tests.support import AEON_MEMORY, MEMGIT, MEMORY, TOKEN, Sandbox

LEAK = f"- Use {TOKEN}\n"


@pytest.fixture
def store(aeon):
    aeon.commit({LOG: LOG_TEXT, MEMORY: AEON_MEMORY + RULE})
    aeon.git("tag", "start")
    return aeon


def add_hook(box, name="pre-commit"):
    hook = box.root / ".git/hooks" / name
    hook.write_text(f"#!/bin/sh\nexec {shlex.join(MEMGIT)} check --staged\n")
    hook.chmod(0o755)


def test_staged_reads_the_index_and_leaves_the_work_tree_alone(store):
    clean = store.read()
    store.append(MEMORY, LEAK)
    assert found(store, "--staged") == []
    store.git("add", "-A")
    store.write({MEMORY: clean})
    store.refused("check", "--staged")
    assert store.git("stash", "list") == ""


@pytest.mark.parametrize("how", [("-a",), (MEMORY,)])
def test_staged_reads_the_index_that_git_gives_a_hook(store, how):
    add_hook(store)
    head = store.head
    store.append(MEMORY, LEAK)
    store.git("commit", "-m", "leak", *how, check=False)
    assert store.head == head
    store.git("add", "-A")
    store.write({"README.md": "New\n"})
    store.git("commit", "-m", "only this", "README.md")


def test_staged_ignores_the_index_of_another_repository(store, tmp_path):
    other = Sandbox(tmp_path / "other")
    other.git("init", "-q")
    other.commit({"a": "a"})
    assert found(store, "--staged", env={"GIT_INDEX_FILE": str(other.root / ".git/index")}) == []


def test_staged_works_before_the_first_commit(box):
    box.git("init", "-q")
    box.write({MEMORY: LEAK, "code.py": LEAK})
    box.git("add", "code.py")
    box.git("add", "-N", MEMORY)
    assert found(box, "--staged") == []
    box.git("add", "-A")
    assert found(box, "--staged") == found(box) == ["error secret"]


def test_a_key_file_among_the_skills_is_searched(hermes):
    hermes.write({"skills/mail/.env": f"KEY={TOKEN}\n"})
    hermes.git("add", "-f", "skills/mail/.env")
    assert found(hermes, "--staged") == ["error secret"]


def test_staging_the_deletion_of_a_cited_file_warns(store):
    store.commit({"scripts/a.sh": "true\n", MEMORY: store.read() + "- Run `scripts/a.sh`\n"})
    store.git("rm", "-q", "scripts/a.sh")
    assert found(store, "--staged") == found(store) == ["warning dead-pointer"]


@pytest.mark.parametrize("settings", ['[check]\noff = ["secret"]', '[check]\nwarn = ["secret"]', 'layout = "herd"'])
def test_a_change_cannot_switch_off_its_own_search_for_secrets(store, settings):
    store.commit({CONFIG: 'layout = "aeon"\n'})
    store.write({CONFIG: settings + "\n"})
    store.append(MEMORY, LEAK)
    store.git("add", "-A")
    expected = ["error secret", "warning check-relaxed"]
    assert found(store) == found(store, "--staged") == expected
    store.commit()
    assert found(store, "--range", "HEAD~..") == expected


def test_a_secret_allowed_within_the_range_is_pointed_out(store):
    store.append(MEMORY, LEAK)
    store.ok("allow", store.run("--json", "check").json["findings"][0]["fix"][-12:-1])
    assert found(store) == []
    store.commit()
    assert found(store, "--range", "start..") == ["warning check-relaxed"]


def diverge(box):
    """Both branches append to one log, and the other one has faults of its own."""
    box.git("switch", "-qc", "other")
    box.ok("forget", "Never push", "--protected")
    box.commit({LOG: LOG_TEXT + "- theirs\n", "memory/old.md": LEAK})
    box.git("switch", "-q", "main")
    box.commit({LOG: LOG_TEXT + "- ours\n"})
    box.git("merge", "other", check=False)


def test_a_merge_answers_only_for_what_it_did_itself(store):
    diverge(store)
    assert found(store, "--staged") == ["error conflict-marker"]
    store.git("add", "-A")
    assert found(store, "--staged") == ["error conflict-marker"]
    store.write({LOG: LOG_TEXT + "- ours\n- theirs\n"})
    store.git("add", "-A")
    assert found(store, "--staged") == []
    assert found(store) == ["warning secret"]
    store.commit()
    assert found(store, "--range", "start..") == ["error secret"]


def test_a_merge_that_drops_one_sides_log_lines_fails(store):
    diverge(store)
    store.git("checkout", "--ours", LOG)
    store.git("add", "-A")
    assert found(store, "--staged") == ["error log-rewritten"]
    store.commit()
    assert found(store, "--range", "other..") == ["error log-rewritten"]


def test_a_clean_merge_passes_the_hook_that_runs_before_it(store):
    store.git("switch", "-qc", "other")
    store.ok("forget", "Never push", "--protected")
    store.git("switch", "-q", "main")
    add_hook(store, "pre-merge-commit")
    store.git("merge", "--no-ff", "-m", "merge", "other")
    assert found(store, "--range", "start..") == []


def test_a_secret_fails_a_range_even_if_a_later_commit_removes_it(store):
    leak = store.commit({MEMORY: store.read() + LEAK + "\n" + CONFLICT})
    store.commit({MEMORY: AEON_MEMORY + RULE})
    ran = store.run("check", "--range", "start..HEAD")
    assert found(store, "--range", "start..HEAD", "--accept") == ["error secret"]
    assert leak[:12] in ran.out and "revoke" in ran.out and TOKEN not in ran.out


def test_a_log_that_was_written_and_overwritten_within_the_range_fails(store):
    store.commit({"memory/logs/2026-01-20.md": "### a\n- First\n"})
    store.commit({"memory/logs/2026-01-20.md": "### b\n- Second\n"})
    assert found(store, "--range", "start..HEAD") == found(store, "--range", "HEAD") == ["error log-rewritten"]
    assert found(store, "--range", "start..HEAD", "--accept") == []
    assert found(store, "--range", f"{'0' * 40}..HEAD") == []


def test_what_the_base_branch_gained_since_is_no_loss(store):
    store.git("branch", "topic")
    store.commit({"memory/logs/2026-01-20.md": "### a\n- First\n"})
    store.git("switch", "-q", "topic")
    store.commit({MEMORY: store.read() + "- More\n"})
    assert found(store, "--range", "main..topic") == found(store, "--range", "main...topic") == []


def test_memgits_own_removals_pass(store):
    store.commit(
        {f"memory/logs/2025-{month}-{day:02}.md": "### a\n- x\n" for month in (10, 11) for day in range(1, 26)}
    )
    store.ok("rotate")
    store.ok("forget", "Never push", "--protected")
    store.ok("add", "[meta] Keep it short")
    store.ok("undo", "HEAD")
    assert store.ops() == ["rotate", "rotate", "forget", "add", "undo"]
    assert found(store, "--range", "start..") == []


@pytest.mark.parametrize(
    ("op", "findings"), [("prune", []), ("capture", ["error log-deleted"]), ("add", ["error log-deleted"])]
)
def test_only_the_right_trailer_declares_a_deleted_log(store, op, findings):
    store.commit({LOG: None}, f"Drop a log\n\nMemory-Op: {op}")
    assert found(store, "--range", "start..") == findings


def test_a_forget_declares_only_the_entry_that_it_names(store):
    store.commit({MEMORY: store.read() + facts(20)})
    store.ok("forget", "fact 19")
    store.write({MEMORY: AEON_MEMORY})
    store.git("commit", "-qa", "--amend", "--no-edit")
    assert sorted(found(store, "--range", "start..")) == ["error mass-loss", "error protected-removed"]


def test_a_clone_does_not_fail_on_a_cap_that_it_only_assumes(hermes, tmp_path):
    hermes.commit({"memories/USER.md": "word " * 400})
    assert found(hermes, "--range", "HEAD~..") == ["error over-budget"]
    assert found(hermes.clone(tmp_path / "clone"), "--range", "HEAD~..") == ["warning over-budget"]


def test_a_shallow_clone_says_what_it_lacks(store, tmp_path):
    clone = store.clone(tmp_path / "clone", "--depth=1")
    assert "--unshallow" in clone.refused("check", "--range", "HEAD~..HEAD")
    assert found(clone, "--range", "HEAD") == ["warning shallow"]


@pytest.mark.parametrize("span", ["nowhere..HEAD", "--all"])
def test_a_bad_range_is_named(store, span):
    assert "is not a commit" in store.refused("check", f"--range={span}")


def test_an_undo_may_bring_back_an_entry_whose_source_is_missing(store):
    store.commit({MEMORY: store.read() + "- An old fact [source: logs/2020-01-01#gone]\n"})
    store.ok("forget", "An old fact")
    store.ok("undo", "HEAD")
    assert found(store, "--range", "HEAD~..") == ["warning source-missing"]


def test_retention_pruning_and_decay_pass(hermes):
    entries = [f"[2025-06-01][tmp] Scratch note {word}" for word in "abcdefghijkl"]
    episodes = {f"episodes/2025-01-{day:02}.md": f"## Episode\nDay {day}\n" for day in range(1, 11)}
    start = hermes.commit({"memories/MEMORY.md": "\n§\n".join(entries), **episodes})
    hermes.ok("gc")
    assert hermes.ops().count("prune") == 13
    assert found(hermes, "--range", f"{start}..") == found(hermes) == []


def test_restoring_a_range_leaves_later_commits_out_of_it(store):
    loss = store.commit({LOG: None})
    store.commit({MEMORY: AEON_MEMORY})
    assert found(store, "--restore", "--range", f"start..{loss}") == []
    assert (store.read(LOG), store.read()) == (LOG_TEXT, AEON_MEMORY)
