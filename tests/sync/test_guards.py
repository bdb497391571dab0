"""What `sync` never overwrites or pushes: the user's other work, and secrets."""

import shutil

import pytest

from tests.support import AEON_MEMORY, MEMORY, TOKEN
from tests.sync.support import RELAY, TOPIC, appended, converge, remote_of, share, swapped


def test_outside_edits_are_captured_and_other_work_stays_as_it_is(pair):
    first, second = pair
    first.commit({**appended("- zsh\n"), "run.sh": None, "docs/new.md": "new\n"})
    (first.root / "link").symlink_to("README.md")
    first.commit()
    first.git("push", "-q")
    second.write({"README.md": "staged\n"})
    second.git("add", "README.md")
    second.write({"README.md": "unstaged\n", "scratch": "x", **appended("- vim\n")})
    result = second.json("sync")
    assert (result["captured"]["op"], result["pulled"], result["pushed"]) == ("capture", 2, 1)
    assert second.git("status", "--porcelain") == "MM README.md\n?? scratch"
    assert (second.git("show", ":README.md"), second.read("link"), second.read("docs/new.md")) == (
        "staged",
        "unstaged\n",
        "new\n",
    )
    assert second.read() == AEON_MEMORY + "- zsh\n- vim\n"


@pytest.mark.parametrize(
    ("theirs", "path"),
    [("README.md", "README.md"), ("ignored", "ignored"), ("ignored", "ignored/a/b"), ("ignored/a/b", "ignored")],
)
def test_uncommitted_work_is_never_overwritten(pair, theirs, path):
    first, second = pair
    first.commit({theirs: "theirs\n", **appended("- zsh\n")})
    first.git("push", "-q")
    second.write({path: "mine\n", ".git/info/exclude": "ignored\n"})
    assert f"uncommitted work here; nothing was merged\n  {path}\n" in second.refused("sync")


def test_unrelated_commits_are_neither_rebased_nor_pushed_unasked(pair):
    first, second = pair
    second.commit({"run.sh": "1\n\n\n\ntwo\n"}, "work in progress")
    second.ok("add", "The editor is vim")
    assert "work in progress  (run.sh)" in second.refused("sync")
    assert remote_of(first).head == first.head
    first.commit({"run.sh": "one\n\n\n\n2\n"})
    first.git("push", "-q")
    second.refused("sync", "--no-push")
    converge(first, second, "--include-unrelated")
    assert first.read("run.sh") == "1\n\n\n\n2\n"


def test_a_file_may_turn_into_a_folder_and_back(pair):
    first, second = pair
    first.commit({"run.sh": None, "run.sh/main": "one\n"})
    first.git("push", "-q")
    second.ok("sync")
    shutil.rmtree(first.root / "run.sh")
    first.commit({"run.sh": "two\n"})
    first.git("push", "-q")
    second.ok("sync")
    assert second.read("run.sh") == "two\n"


def test_an_empty_commit_of_the_users_is_unrelated_too(pair):
    pair[0].commit(message="release 2")
    assert "release 2  (no file)" in pair[0].refused("sync")


def test_a_side_branch_is_not_pushed_to_the_branch_it_started_from(pair):
    clone = pair[0]
    clone.git("switch", "-qc", "draft", "origin/main")
    clone.ok("add", "The editor is vim")
    assert "draft is a side branch of main" in clone.refused("sync")
    clone.ok("sync", "--no-push")
    clone.git("branch", "--unset-upstream")
    assert clone.ok("sync").out == "origin/draft: pushed 1 commit\n"
    assert remote_of(clone).head == pair[1].head


@pytest.mark.parametrize("files", [{f"memory/topics/{TOKEN}.md": "- a\n"}, {TOPIC: f"\0\n- The token is {TOKEN}\n"}])
def test_a_secret_in_a_files_name_or_behind_a_nul_is_not_pushed(pair, files):
    pair[0].commit(files)
    error = pair[0].refused("sync")
    assert "a secret would be pushed" in error and TOKEN not in error


def test_the_hosts_own_files_are_not_pushed_even_with_unrelated_commits(hermes):
    (clone,) = share(hermes, 1)
    clone.commit({"state.db": b"SQLite format 3\0"})
    assert "state.db: memgit never publishes" in clone.refused("sync", "--include-unrelated")


def test_a_secret_is_not_pushed_even_if_a_later_commit_removed_it(pair):
    first, second = pair
    second.commit(appended(f"- The token is {TOKEN}\n"))
    second.commit(appended())
    error = second.refused("sync")
    assert f"{MEMORY}:10: this looks like a secret" in error and TOKEN not in error
    assert remote_of(first).head == first.head


def test_a_held_file_stays_behind_and_stops_only_a_merge_into_it(pair):
    first, second = pair
    second.ok("note", "digest", "sent")
    second.write(appended(f"- The token is {TOKEN}\n"))
    assert "held back" in second.ok("sync").err
    assert TOKEN not in remote_of(first).git("log", "-p")
    first.ok("add", "The shell is zsh")
    first.ok("sync")
    assert "origin/main has changed this file" in second.refused("sync")


def test_a_held_file_that_only_the_merge_would_change_stops_it_too(pair):
    first, second = pair
    first.commit(swapped((RELAY, "")))
    first.git("push", "-q")
    second.commit(swapped((RELAY, "")) | {TOPIC: "# Mail\n" + RELAY})
    second.write({TOPIC: f"# Mail\n- The token is {TOKEN}\n{RELAY}"})
    assert "the merge must change this file" in second.refused("sync")
