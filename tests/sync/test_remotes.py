"""`sync` with remotes that race, refuse, were rewritten or began apart."""

import shutil

import pytest

from tests.support import AEON_MEMORY, MEMORY, Sandbox
from tests.sync.support import (
    HERMES,
    OLD_LOG,
    SECTION,
    appended,
    converge,
    remote_of,
    set_size,
    share,
    swapped,
    write_hook,
)


def test_a_lost_push_is_merged_and_tried_again(pair):
    first, second = pair
    first.ok("add", "The shell is zsh")
    second.ok("add", "The editor is vim")
    write_hook(second.root / ".git", "pre-push", f'rm "$0"; git -C "{first.root}" push -q')
    assert second.ok("sync").out == "origin/main: pulled 1 commit, pushed 1 commit\n"
    assert remote_of(first).git("show", f"HEAD:{MEMORY}").endswith("- The shell is zsh\n- The editor is vim")


def test_a_remote_that_refuses_or_is_gone_says_so(pair):
    first = pair[0]
    first.ok("add", "The shell is zsh")
    write_hook(remote_of(first).root, "pre-receive", "echo the branch is protected; exit 1")
    assert "the branch is protected" in first.refused("sync")
    shutil.rmtree(remote_of(first).root)
    assert "cannot fetch from origin" in first.refused("sync")


def test_commits_that_a_forced_push_removed_are_not_put_back(pair):
    first, second = pair
    first.ok("add", "Something to purge")
    converge(first, second)
    first.git("push", "-qf", "origin", "HEAD~1:main")
    second.ok("add", "The editor is vim", "--section", "Lessons Learned")
    hint = second.refused("sync").split("`")[1]
    second.git(*hint.split()[1:])
    second.ok("sync")
    assert "purge" not in remote_of(first).git("log", "-p") and "The editor is vim" in second.texts()


def test_commits_that_another_remote_has_are_merged_and_not_copied(pair, tmp_path):
    first, second = pair
    first.ok("add", "The shell is zsh")
    second.git("init", "-q", "--bare", tmp_path / "backup.git")
    second.git("remote", "add", "backup", tmp_path / "backup.git")
    second.ok("add", "The editor is vim")
    second.ok("sync", "backup", "--include-unrelated")
    published = second.head
    converge(first, second)
    assert second.git("rev-parse", "HEAD^1") == published
    assert second.read().endswith("- The shell is zsh\n- The editor is vim\n")


def test_two_stores_that_began_apart_join_through_an_empty_remote(hermes, tmp_path):
    other = Sandbox(tmp_path / "other")
    other.write({"memories/MEMORY.md": "Backups run at night\n§\nThe shell is zsh", ".env": "KEY=other\n"})
    other.ok("init")
    hermes.git("init", "-q", "--bare", tmp_path / "remote.git")
    for store in (hermes, other):
        store.git("remote", "add", "origin", tmp_path / "remote.git")
    converge(hermes, other)
    assert (
        other.read("memories/MEMORY.md")
        == "The build server is called anvil\n§\nBackups run at night\n§\nThe shell is zsh"
    )
    assert other.read(".env") == "KEY=other\n"


@pytest.mark.parametrize("order", [1, -1])
def test_a_copy_that_was_initialised_apart_brings_back_nothing(hermes, tmp_path, order):
    hermes.ok("add", "Tea is at five", "--file", HERMES)
    other = Sandbox(tmp_path / "other")
    other.write({HERMES: hermes.read(HERMES) + "\n§\nThe shell is zsh"})
    other.ok("init")
    hermes.ok("forget", "Tea is")
    hermes.write({HERMES: "The build server is called forge"})
    hermes.git("init", "-q", "--bare", tmp_path / "remote.git")
    for store in (hermes, other):
        store.git("remote", "add", "origin", tmp_path / "remote.git")
    assert 'left out "Tea is at five"' in converge(*(hermes, other)[::order]).err
    assert sorted(other.read(HERMES).split("\n§\n")) == ["The build server is called forge", "The shell is zsh"]


def test_a_home_with_another_default_branch_is_told_and_then_keeps_its_keys_out(hermes, tmp_path):
    share(hermes, 0)
    other = Sandbox(tmp_path / "other")
    other.write({".env": "KEY=other\n"})
    other.git("init", "-q", "-b", "master")
    other.git("remote", "add", "origin", tmp_path / "remote.git")
    other.git(*other.ok("sync").err.split("`")[1].split()[1:])
    other.ok("sync")
    assert other.head == hermes.head and other.is_clean


def test_a_store_in_a_folder_of_a_shallow_clone_with_autocrlf(box):
    box.git("init", "-q")
    box.commit({f"é x/{MEMORY}": AEON_MEMORY, f"é x/{OLD_LOG}": SECTION})
    box.commit()
    (first,) = share(box, 1)
    second = remote_of(first).clone(box.root.parent / "shallow", "--depth=1", "-c", "core.autocrlf=true")
    first.ok("-C", "é x", "add", "The shell is zsh")
    second.ok("-C", "é x", "add", "The editor is vim")
    for clone in (first, second, first):
        clone.ok("-C", "é x", "sync")
    assert first.read(f"é x/{MEMORY}") == AEON_MEMORY + "\n## Notes\n- The shell is zsh\n- The editor is vim\n"
    assert second.read(f"é x/{MEMORY}") == first.read(f"é x/{MEMORY}").replace("\n", "\r\n")
    assert second.is_clean


def test_a_dry_run_counts_outside_edits_and_changes_nothing(pair):
    first, second = pair
    set_size(first, 3000)
    first.ok("sync")
    second.write(appended("- vim\n"))
    before = second.state()
    assert second.ok("sync", "--dry-run").out == "origin/main: would pull 1 commit, would push 1 commit\n"
    assert (second.state(), remote_of(first).head) == (before, first.head)
    second.write(swapped(("4000", "5000")))
    assert "1 conflict" in second.refused("sync", "--dry-run")


def test_no_push_only_pulls(pair):
    first, second = pair
    first.ok("add", "The shell is zsh")
    first.ok("sync")
    second.ok("add", "The editor is vim")
    assert second.ok("sync", "--no-push").out == "origin/main: pulled 1 commit\n"
    assert second.git("rev-parse", "HEAD^") == remote_of(first).head


def test_sync_says_what_it_needs(aeon):
    assert "git remote add origin" in aeon.refused("sync")
    (clone,) = share(aeon, 1)
    assert "name one of origin" in clone.refused("sync", "elsewhere")
    assert "local, remote or both" in clone.refused("sync", "--keep", "mine", status=2)
    clone.git("switch", "-q", "--detach")
    assert "HEAD is detached" in clone.refused("sync")
