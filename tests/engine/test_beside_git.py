"""What a writer says is what happened, beside a user who commits at the worst moment."""

import itertools
import json
import shutil
import subprocess

import pytest

from memgit.engine.transaction import index_lock, publish
from memgit.engine.transaction.worktree import WorkTree
from tests.engine.support import LOG, before_git, committed, everything, install_hook, run_until
from tests.support import AEON_MEMORY, MEMORY, Sandbox
from tests.sync.support import appended

NOTE = ("note", "kiln", "The cone bent early")


@pytest.fixture
def logged(aeon):
    aeon.commit({LOG: "### kiln\n- Loaded\n"})
    return aeon


@pytest.fixture
def killed(logged, tmp_path):
    """A store in which a note was killed just after it reached the log."""
    for step in itertools.count():
        store = logged.clone(tmp_path / f"kill-{step}")
        run_until(store, step, *NOTE)
        if "cone bent" in store.read(LOG):
            break
    return store


def commit_all(store):
    """Write to the log, and commit everything if git allows it."""
    with (store.root / LOG).open("a") as log:
        log.write("- The user was here\n")
    store.git("commit", "-qam", "everything", check=False)


def commit_past_the_lock(store):
    """Commit everything as a git does that was past the index's lock before memgit took it."""
    env = {**store.env(), "GIT_INDEX_FILE": str(store.root / ".git/other-index")}
    script = "git read-tree HEAD && git add -A && git commit -qm everything"
    subprocess.run(["sh", "-c", script], cwd=store.root, env=env, check=True)


def once(action):
    calls = itertools.count()
    return lambda: next(calls) or action()


def recoveries(ran):
    return [finding["message"].partition(" was ")[2] for finding in ran["findings"] if finding["code"] == "recovered"]


@pytest.mark.parametrize("command", ["commit-tree", "update-index", "update-ref"])
def test_a_note_lands_once_in_its_own_commit_though_the_user_commits_at_every_attempt(logged, monkeypatch, command):
    before_git(monkeypatch, command, lambda: commit_all(logged))
    (change,) = logged.json(*NOTE)["changes"]
    assert committed(logged).count("cone bent") == logged.read(LOG).count("cone bent") == 1
    assert logged.git("log", "--format=%H", "-Scone bent") == change["commit"]


@pytest.mark.parametrize("appends", [False, True])
def test_a_commit_that_takes_the_files_along_finishes_the_run(logged, monkeypatch, appends):
    def take():
        logged.append(LOG, "- Unloaded\n" if appends else "")
        commit_past_the_lock(logged)

    before_git(monkeypatch, "update-ref", once(take))
    logged.ok(*NOTE)
    assert committed(logged).count("cone bent") == 1
    assert ("Unloaded" in committed(logged)) == appends
    assert (logged.ops(), logged.is_clean) == (["note"], True)


def test_a_note_lands_once_beside_a_wrapper_that_commits_before_every_git_command(logged, monkeypatch, tmp_path):
    git, wrapper = shutil.which("git"), tmp_path / "bin/git"
    wrapper.parent.mkdir()
    commit = f"echo '- The user was here' >> {LOG}; {git} commit -qam everything </dev/null >/dev/null 2>&1"
    wrapper.write_text(f'#!/bin/sh\n{commit}\nexec {git} "$@"\n')
    wrapper.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(wrapper.parent), prepend=":")
        logged.ok(*NOTE)
    assert committed(logged).count("cone bent") == logged.read(LOG).count("cone bent") == 1


def test_a_hook_cannot_commit_half_a_sync_through_the_draft_of_the_index(pair):
    first, second = pair
    first.commit({**appended("- zsh\n"), "run.sh": "new\n"})
    first.git("push", "-q")
    install_hook(second, "post-index-change", '[ -n "$INSIDE" ] || INSIDE=1 git commit -qam everything')
    second.ok("sync")
    assert (second.head, second.is_clean) == (first.head, True)


def test_a_run_that_can_neither_land_nor_be_taken_back_names_the_files(logged, monkeypatch):
    def rewrite_and_jam():
        logged.write({LOG: "# Tuesday\n" + logged.read(LOG), ".git/refs/heads/main.lock": ""})

    monkeypatch.setattr("memgit.engine.transaction.locked_git._GIT_LOCK_WAIT_SECONDS", 0)
    before_git(monkeypatch, "update-ref", once(rewrite_and_jam))
    ran = logged.run(*NOTE)
    assert (ran.status, "nothing changed" in ran.err) == (1, False)
    assert f"keeps its changes in\n  {LOG}\n" in ran.err
    assert logged.read(LOG).count("cone bent") == 1


def test_a_run_is_not_planned_again_while_a_file_keeps_a_part_of_it(busy, monkeypatch):
    swap = WorkTree._swap

    def rewrite_all_after(files, one, **options):
        swap(files, one, **options)
        if one.path == LOG:
            busy.write({path: "# Rewritten\n" + busy.read(path) for path in (LOG, MEMORY)})

    monkeypatch.setattr(WorkTree, "_swap", rewrite_all_after)
    ran = busy.run("--json", "flush")
    assert (ran.status, ran.json["error"]["code"]) == (1, "unfinished-run")
    assert LOG in ran.json["error"]["message"]
    assert busy.read(LOG).count("### memory-flush") == 1


@pytest.mark.parametrize("meanwhile", ["nothing", "an append", "a rewrite"])
def test_recovery_tells_the_truth_after_a_kill_and_a_commit_of_everything(busy, tmp_path, meanwhile):
    endings = set()
    for step in itertools.count():
        store = busy.clone(tmp_path / f"kill-{step}")
        if run_until(store, step, "flush") == 0:
            break
        touched = store.git("status", "--porcelain", "-uall", "--no-renames", "*.md").splitlines()
        if meanwhile == "an append":
            store.append(MEMORY, "- Written after the kill\n")
        elif meanwhile == "a rewrite":
            store.write({MEMORY: store.read().replace("# Memory", "# Notes")})
        store.commit()
        assert ".tmp" not in store.git("ls-files"), step
        ending, _, kept = "".join(recoveries(store.json("commit"))).partition(":")
        endings.add(ending)
        assert store.is_clean, step
        if ending == "left unfinished":
            assert kept.partition("stay in ")[2].split(", ") == sorted(line[3:] for line in touched), step
            store.ok("flush")
            assert all(text in everything(store) for text in ("November", "- migrate first", "Digests stay")), step
        elif ending.startswith("complete") or (not ending and "stamp" in store.ops()):
            assert store.ops().count("stamp") == 1, step
            for text in ("November", "- migrate first", "Digests stay", "mail relay"):
                assert everything(store).count(text) == 1, (step, text)
        else:
            assert (touched, "stamp" in store.ops()) == ([], False), step
            assert store.git("diff", "--name-only", busy.head) in ("", MEMORY), step
        assert committed(store).count("after the kill") == (meanwhile == "an append"), step
    assert {"taken back", "completed", "complete"} <= endings
    assert ("left unfinished" in endings) == (meanwhile == "a rewrite")


def test_recovery_tells_the_truth_after_a_killed_sync_and_a_commit_of_everything(pair, tmp_path):
    first, second = pair
    first.commit({**appended("- zsh\n"), "run.sh": "new\n"})
    first.git("push", "-q")
    second.commit(appended("- vim\n"), "mine")
    endings = set()
    for step in itertools.count():
        store = Sandbox(shutil.copytree(second.root, tmp_path / f"kill-{step}"))
        if run_until(store, step, "sync", "--no-push") == 0:
            break
        store.git("commit", "-qam", "everything", check=False)
        said = "".join(recoveries(store.json("commit")))
        endings.add(said.partition(":")[0])
        arrived = store.git("diff", "--name-only", second.head).split()
        assert store.is_clean, step
        if said == "taken back":
            assert arrived == [], step
        elif said.startswith("complete"):
            assert arrived == [MEMORY, "run.sh"], step
        elif said:
            assert said.partition("stay in ")[2].split(", ") == arrived, step
        store.ok("sync", "--no-push", "--include-unrelated")
        assert (sorted(store.texts()[3:]), store.read("run.sh")) == (["vim", "zsh"], "new\n"), step
    assert {"taken back", "left unfinished", "complete"} <= endings


def test_recovery_on_another_branch_says_what_the_runs_own_branch_keeps(logged, tmp_path):
    endings = set()
    for step in itertools.count():
        store = logged.clone(tmp_path / f"kill-{step}")
        store.git("branch", "side")
        if run_until(store, step, *NOTE) == 0:
            break
        store.git("commit", "-qam", "everything", check=False)
        is_kept = "cone bent" in committed(store)
        store.git("switch", "-q", "side")
        for said in recoveries(store.json("commit")):
            endings.add(said.partition(":")[0])
            assert said.endswith(("on the branch main", f"main:{LOG}")) == is_kept, step
        assert "cone bent" not in everything(store), step
    assert endings == {"taken back", "left unfinished", "complete on the branch main"}


def test_a_sync_lands_though_the_user_commits_at_every_attempt(pair, monkeypatch):
    first, second = pair
    first.commit(appended("- zsh\n"))
    first.git("push", "-q")
    second.commit({LOG: "### kiln\n"})
    before_git(monkeypatch, "commit-tree", lambda: commit_all(second))
    second.ok("sync")
    first.git("pull", "-q")
    assert first.read() == AEON_MEMORY + "- zsh\n"


def test_a_refusal_mentions_the_recovery_that_came_before_it(killed):
    ran = killed.run("forget", "no such entry")
    assert (ran.status, killed.ops()) == (1, ["note"])
    assert "was completed" in ran.err


def test_a_lock_that_a_crash_left_is_cleared_only_if_it_is_memgits(aeon, monkeypatch):
    monkeypatch.setattr(index_lock, "WAIT_SECONDS", 0)
    aeon.write({".git/index.lock": "DIRC"})
    assert "another git process" in aeon.refused("add", "A fact")
    assert aeon.read(".git/index.lock") == "DIRC"
    aeon.write({".git/index.lock": "memgit\n", ".git/memgit/index": "half a draft"})
    aeon.ok("add", "A fact")
    assert aeon.is_clean and not (aeon.root / ".git/index.lock").exists()


def test_a_file_system_without_hard_links(busy, monkeypatch):
    def refuse(*args, **options):
        raise PermissionError

    monkeypatch.setattr("os.link", refuse)
    busy.ok("flush")
    assert busy.is_clean and "- migrate first" in busy.read()


@pytest.mark.parametrize("option", ["--split-index", "--index-version=4"])
def test_the_index_keeps_its_format(aeon, option):
    aeon.git("update-index", option)
    header = (aeon.root / ".git/index").read_bytes()[:8]
    aeon.ok("add", "A fact")
    assert aeon.is_clean and (aeon.root / ".git/index").read_bytes()[:8] == header
    assert bool(aeon.git("rev-parse", "--shared-index-path")) == (option == "--split-index")


def test_a_sweep_that_is_taken_back_leaves_no_folder_in_the_archive(hermes, monkeypatch):
    hermes.write({"skills/glaze/SKILL.md": "---\nname: glaze\n---\n", "skills/glaze/bin/mix": "true\n"})
    hermes.ok("commit")
    hermes.today = "2027-01-20"

    def fail(*args):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(WorkTree, "_swap", lambda *args, **options: fail())
        hermes.refused("skills", "sweep")
    assert not (hermes.root / "skills/.archive").exists()
    with monkeypatch.context() as patch:
        patch.setattr(publish.Transaction, "_land", fail)
        hermes.refused("skills", "sweep")
    assert not (hermes.root / "skills/.archive").exists()
    hermes.ok("skills", "sweep")
    assert (hermes.root / "skills/.archive/glaze/bin/mix").exists()


def test_the_journal_of_an_earlier_release_is_recovered(killed):
    journal = json.loads(killed.read(".git/memgit/journal.json"))
    del journal["records"]
    journal["swaps"] = [swap[:4] for swap in journal["swaps"]]
    killed.write({".git/memgit/journal.json": json.dumps(journal)})
    assert recoveries(killed.json("commit")) == ["completed"]
    assert (killed.ops(), killed.is_clean) == (["note"], True)
