import fcntl
from concurrent.futures import ThreadPoolExecutor

import pytest

import memgit
from memgit.engine.transaction import index_lock, publish, system
from tests.engine.support import everything, install_hook, run_until
from tests.support import AEON_MEMORY, MEMORY, Sandbox


def test_outside_edits_become_a_commit_and_a_run_of_their_own(aeon):
    aeon.write({MEMORY: AEON_MEMORY.replace("4000 characters", "5000 characters [source: ticket:7]")})
    aeon.ok("add", "A fact")
    assert aeon.ops() == ["capture", "add"]
    assert aeon.trailers("Memory-Source", "HEAD~") == ["ticket:7"]
    assert len(aeon.trailers("Memory-Replaces", "HEAD~")) == 1
    assert aeon.trailers("Memory-Run", "HEAD~") != aeon.trailers("Memory-Run")


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        ({"memory/logs/2026-01-19.md": "### b\n- B\n"}, "log-rewritten"),
        ({"memory/logs/2026-01-19.md": None}, "log-deleted"),
        ({MEMORY: "".join(f"- fact {n}\n" for n in range(5))}, "mass-loss"),
    ],
)
def test_captured_damage_is_reported_until_it_is_restored(aeon, damage, code):
    aeon.commit({"memory/logs/2026-01-19.md": "### a\n- A\n", MEMORY: "".join(f"- fact {n}\n" for n in range(28))})
    aeon.write(damage)
    aeon.ok("commit")
    assert aeon.trailers("Memory-Violation") == [f"{code}:{next(iter(damage))}"]
    assert [finding["code"] for finding in aeon.json("status")["findings"]] == [code]
    aeon.git("restore", "--source=HEAD~", "--", *damage)
    aeon.append("memory/logs/2026-01-19.md", "### b\n- B\n")
    aeon.ok("commit")
    assert aeon.json("status")["findings"] == []


def test_the_users_other_work_stays_exactly_as_it_was(aeon):
    aeon.write({"README.md": "staged\n", "new.txt": "staged\n"})
    aeon.git("add", "-A")
    aeon.write({"README.md": "unstaged\n", "memory/cron-state.json": "{}"})
    before = aeon.git("status", "--porcelain"), aeon.git("diff", "--cached"), aeon.git("diff")
    aeon.ok("add", "A fact")
    assert (aeon.git("status", "--porcelain"), aeon.git("diff", "--cached"), aeon.git("diff")) == before


def test_a_version_that_is_only_in_the_index_is_never_discarded(aeon):
    aeon.append(MEMORY, "- staged\n")
    aeon.git("add", MEMORY)
    aeon.write({MEMORY: AEON_MEMORY + "- unstaged\n"})
    assert "staged version" in aeon.refused("add", "A fact")


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_a_file_that_only_grew_since_it_was_staged_is_committed_whole(aeon, autocrlf):
    aeon.git("config", "core.autocrlf", autocrlf)
    file, newline = aeon.root / MEMORY, "\r\n" if autocrlf == "true" else "\n"
    file.write_text(AEON_MEMORY + "- staged\n", newline=newline)
    aeon.git("add", MEMORY)
    file.write_text(AEON_MEMORY + "- staged\n- unstaged\n", newline=newline)
    aeon.ok("add", "A fact")
    assert {"staged", "unstaged", "A fact"} <= set(aeon.texts())
    assert aeon.is_clean


def test_a_removal_that_is_only_in_the_index_is_never_discarded(aeon):
    aeon.write({MEMORY: AEON_MEMORY.removesuffix("- Write the spring newsletter\n")})
    aeon.git("add", MEMORY)
    aeon.write({MEMORY: AEON_MEMORY + "- unstaged\n"})
    assert "staged version" in aeon.refused("add", "A fact")


def test_an_unborn_branch_sha256_and_no_identity(box, home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    box.git("init", "-q", "--object-format=sha256")
    box.ok("add", "A fact")
    box.ok("forget", "A fact")
    assert len(box.head) == 64
    assert box.git("log", "-1", "--format=%an") == "memgit"
    assert len(box.json("log")["commits"]) == 2
    assert box.git("fsck", "--strict") == ""


def test_a_linked_worktree_commits_to_its_own_branch(aeon, tmp_path):
    aeon.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    side = Sandbox(tmp_path / "side")
    side.ok("add", "A fact")
    assert side.is_clean
    assert aeon.git("rev-parse", "side~") == aeon.head


def test_autocrlf_keeps_crlf_on_disk_and_lf_in_git(aeon, tmp_path):
    clone = aeon.clone(tmp_path / "clone", "-c", "core.autocrlf=true")
    clone.write({f"memory/topics/t{n}.md": "- x\r\n" if n % 2 else "- y\n" for n in range(12)})
    clone.ok("add", "A fact")
    assert clone.read().endswith("- A fact\r\n")
    assert "\r" not in clone.git("log", "-p")
    assert clone.is_clean


def test_commits_are_signed_when_the_user_signs(aeon, tmp_path):
    # git runs a signing program as it runs gpg, so this one needs no key.
    signer = tmp_path / "sign"
    signer.write_text(
        "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n"
        "printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'\n"
    )
    signer.chmod(0o755)
    aeon.git("config", "commit.gpgsign", "true")
    aeon.git("config", "gpg.program", signer)
    aeon.ok("add", "A fact")
    assert "\ngpgsig " in aeon.git("cat-file", "commit", "HEAD")
    aeon.git("config", "gpg.program", "false")
    assert "commit-tree failed" in aeon.refused("add", "Another fact")


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_writers_refuse_during_a_merge_or_rebase(aeon, operation):
    aeon.git("switch", "-qc", "side")
    aeon.commit({"README.md": "side\n"})
    aeon.git("switch", "-q", "main")
    aeon.commit({"README.md": "main\n"})
    aeon.git(operation, "side", check=False)
    assert f"a {operation} is in progress" in aeon.refused("add", "A fact")


@pytest.mark.parametrize(("hook", "ops"), [("pre-commit", []), ("post-commit", ["add"])])
def test_a_writer_in_a_hook_never_breaks_the_users_commit(aeon, hook, ops):
    install_hook(aeon, hook, "memgit add 'From a hook'")
    aeon.commit({"README.md": "changed\n"})
    assert aeon.ops() == ops
    assert aeon.is_clean


@pytest.mark.parametrize("how", ["--ff", "--no-ff"])
@pytest.mark.parametrize(("hook", "ops"), [("pre-merge-commit", []), ("post-merge", ["add"])])
def test_a_writer_in_a_hook_never_breaks_the_users_merge(aeon, hook, ops, how):
    aeon.git("switch", "-qc", "side")
    aeon.commit({MEMORY: AEON_MEMORY + "- From the side\n"})
    aeon.git("switch", "-q", "main")
    install_hook(aeon, hook, "memgit add 'From a hook'")
    aeon.git("merge", how, "--no-edit", "side")
    assert (aeon.ops(), aeon.is_clean) == (ops, True)


def test_the_hint_for_a_post_commit_hook_beside_staged_work(aeon):
    aeon.commit({"README.md": "old\n"})
    install_hook(aeon, "post-commit", "memgit add One 2>.git/said; unset GIT_INDEX_FILE; memgit add Two")
    aeon.write({"README.md": "new\n", "staged.txt": "later\n"})
    aeon.git("add", "staged.txt")
    aeon.git("commit", "-qm", "only one file", "README.md")
    assert "`unset GIT_INDEX_FILE`" in aeon.read(".git/said")
    assert (aeon.ops(), aeon.git("status", "--porcelain")) == (["add"], "A  staged.txt")


def test_ignored_and_linked_files_are_refused_by_name(aeon, tmp_path):
    aeon.commit({".gitignore": "private.md\n"})
    aeon.write({"memory/private.md": "- Mine\n"})
    (tmp_path / "real.md").write_text("- Elsewhere\n")
    (aeon.root / "memory/linked.md").symlink_to(tmp_path / "real.md")
    assert "git ignores" in aeon.refused("add", "A fact", "--file", "memory/private.md")
    assert "symlink" in aeon.refused("edit", "Elsewhere", "Here")
    aeon.ok("add", "A fact")
    assert aeon.git("ls-files", "memory") == MEMORY


def test_the_hosts_lock_is_honoured_and_never_deleted(hermes, monkeypatch):
    monkeypatch.setattr(system, "LOCK_WAIT_SECONDS", 0.05)
    lock = hermes.root / "memories/MEMORY.md.lock"
    with lock.open("a+") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "MEMORY.md.lock" in hermes.refused("add", "A fact")
    (hermes.root / "memories/MEMORY.md").chmod(0o600)
    hermes.ok("add", "A fact")
    assert lock.exists()
    assert (hermes.root / "memories/MEMORY.md").stat().st_mode & 0o777 == 0o600


def test_a_busy_index_takes_the_whole_run_back(aeon, monkeypatch):
    monkeypatch.setattr(index_lock, "WAIT_SECONDS", 0)
    aeon.ok("note", "deploy", "Lesson: migrate first")
    aeon.write({".git/index.lock": ""})
    assert "index.lock" in aeon.refused("flush")


def interfere(monkeypatch, action, times=1):
    """Act between the plan and its publication."""
    write_journal, left = publish.write_journal, [*range(times)]

    def patched(*args):
        if left:
            action(left.pop())
        write_journal(*args)

    monkeypatch.setattr(publish, "write_journal", patched)


@pytest.mark.parametrize("times", [1, 50])
def test_appends_that_race_a_job_survive(aeon, monkeypatch, times):
    appended = []
    interfere(monkeypatch, lambda n: (appended.append(f"shell {n}"), aeon.append(MEMORY, f"- shell {n}\n")), times)
    aeon.ok("add", "A fact", "--section", "Lessons Learned")
    assert {"A fact", *appended} <= set(aeon.texts())


def test_an_append_that_races_the_removal_of_the_last_entry_doubles_nothing(aeon, monkeypatch):
    interfere(monkeypatch, lambda _: aeon.append(MEMORY, "- From the shell\n"))
    aeon.ok("forget", "newsletter")
    assert aeon.read() == AEON_MEMORY.replace("Write the spring newsletter", "From the shell")


def test_a_rebase_that_begins_after_the_plan_stops_the_run(aeon, monkeypatch):
    aeon.commit({"README.md": "to rework\n"})
    interfere(monkeypatch, lambda _: aeon.git("rebase", "--exec", "false", "HEAD~1", check=False))
    assert "a rebase is in progress" in aeon.refused("add", "A fact")


def test_a_commit_that_races_a_job_is_kept(aeon, monkeypatch):
    interfere(monkeypatch, lambda _: aeon.commit({"README.md": "raced\n"}))
    aeon.ok("add", "A fact")
    assert aeon.git("show", "HEAD:README.md") == "raced"
    assert aeon.ops() == ["add"]
    assert aeon.is_clean


def test_sixteen_parallel_writers_lose_nothing(aeon):
    def write(number):
        store = memgit.Store(aeon.root, env=aeon.env())
        store.add(f"Library fact {number}")
        return aeon.spawn("note", "writer", f"Process {number} was here").wait()

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(write, range(16))) == [0] * 16
    assert {f"Library fact {n}" for n in range(16)} <= set(aeon.texts())
    assert aeon.read("memory/logs/2026-01-20.md").count("was here") == 16
    assert len(aeon.ops()) == 32
    assert aeon.is_clean


@pytest.mark.parametrize("meanwhile", ["nothing", "agent edits", "user commits"])
def test_a_kill_at_each_step_recovers(busy, tmp_path, meanwhile):
    for step in range(40):
        store = busy.clone(tmp_path / f"kill-{step}")
        status = run_until(store, step, "flush")
        if status == 0:
            break
        assert status == -9
        if meanwhile == "agent edits":
            store.append(MEMORY, "- Written after the kill\n")
        elif meanwhile == "user commits":
            store.write({"README.md": "changed\n"})
            store.git("commit", "-qm", "unrelated", "README.md")
        store.ok("commit")
        ops = [op for op in store.ops() if op != "capture"]
        assert ops in ([], ["rotate", "promote", "move", "note", "stamp"]), step
        store.ok("flush")
        assert store.is_clean, step
        for text in ("November", "- migrate first", "Digests stay", "mail relay"):
            assert everything(store).count(text) == 1, (step, text)
        assert ("after the kill" in store.read()) == (meanwhile == "agent edits")
        assert not (store.root / ".git/memgit/journal.json").exists()
    assert 10 < step < 39
