"""`sync` between clones of a bare repository."""

import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from memgit import Store
from memgit.api import sync
from memgit.formats.entries import entry_id
from tests.oracle import hermes_says
from tests.support import AEON_MEMORY, MEMORY, TOKEN, Sandbox

LOG = "memory/logs/2026-01-20.md"
OLD_LOG = "memory/logs/2025-11-03.md"
ARCHIVE = "memory/logs/archive/2025-11.md"
HERMES = "memories/MEMORY.md"
TOPIC = "memory/topics/mail.md"
SECTION = "### digest\n- sent\n- status: ok\n"
DIGESTS = "- Digests stay under 4000 characters\n"
RELAY = "- The mail relay drops large attachments\n"


def share(store, count=2):
    """Publish a store in a bare repository, and return clones of that."""
    bare = store.clone(store.root.parent / "remote.git", "--bare")
    return [bare.clone(store.root.parent / f"clone{n}") for n in range(count)]


def remote_of(clone):
    return Sandbox(clone.root.parent / "remote.git")


def converge(first, second, *options):
    """Merge on the second side, and return what it printed. Plain git does the first's part, if it can."""
    is_plain = first.is_clean and first.git("config", "branch.main.remote", check=False)
    first.git("push", "-q") if is_plain else first.ok("sync")
    ran = second.ok("sync", *options)
    first.git("pull", "-q", "--ff-only") if is_plain else first.ok("sync")
    assert first.head == second.head == remote_of(first).head
    assert first.is_clean and second.is_clean
    return ran


def write_hook(folder, name, script):
    hook = folder / "hooks" / name
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)


def set_size(clone, size, *options):
    clone.ok("edit", "Digests stay", f"Digests stay under {size} characters", *options)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return tmp_path_factory.mktemp("template")


@pytest.fixture
def pair(template, tmp_path):
    """Two clones of a bare repository. They are made once, and copied for each test."""
    if not (template / "store").exists():
        store = Sandbox(template / "store")
        store.git("init", "-q")
        store.commit({MEMORY: AEON_MEMORY, "README.md": "An agent.\n"}, day="2026-01-01")
        store.commit({OLD_LOG: SECTION, "run.sh": "one\n\n\n\ntwo\n"})
        for clone in share(store):
            clone.git("remote", "set-url", "origin", "../remote.git")
    shutil.copytree(template, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("store", "*.sample"))
    return [Sandbox(tmp_path / f"clone{n}") for n in range(2)]


def appended(*texts):
    return {MEMORY: AEON_MEMORY + "".join(texts)}


def swapped(*pairs):
    text = AEON_MEMORY
    for old, new in pairs:
        text = text.replace(old, new)
    return {MEMORY: text}


def logged(name):
    return f"### {name}\n- ran {name}\n- status: ok\n"


SCENARIOS = {
    "append bullets": (appended("- zsh\n"), appended("- vim\n"), appended("- zsh\n- vim\n")),
    "sections ending alike in a new log": (
        {LOG: logged("a")},
        {LOG: logged("b")},
        {LOG: f"{logged('a')}\n{logged('b')}"},
    ),
    "sections ending alike in an old log": (
        {OLD_LOG: f"{SECTION}\n{logged('a')}"},
        {OLD_LOG: f"{SECTION}\n{logged('b')}"},
        {OLD_LOG: f"{SECTION}\n{logged('a')}\n{logged('b')}"},
    ),
    "append the same heading": ({LOG: "### a\n- 1\n"}, {LOG: "### a\n- 2\n"}, {LOG: "### a\n- 1\n\n### a\n- 2\n"}),
    "edit one fact differently": (swapped(("4000", "3000")), swapped(("4000", "5000")), None),
    "delete a fact and append beside it": (
        swapped((RELAY, "")),
        swapped((RELAY, RELAY + "- vim\n")),
        swapped((RELAY, "- vim\n")),
    ),
    "edit adjacent facts": (
        swapped(("4000", "3000")),
        swapped(("large", "huge")),
        swapped(("4000", "3000"), ("large", "huge")),
    ),
    "add the same fact": (appended("- zsh\n"), appended("- zsh\n"), appended("- zsh\n")),
    "delete a log and append to it": ({OLD_LOG: None}, {OLD_LOG: f"{SECTION}\n{logged('b')}"}, None),
}
for name in ("delete a fact and append beside it", "delete a log and append to it"):
    theirs, ours, expected = SCENARIOS[name]
    SCENARIOS[f"{name}, the other way round"] = ours, theirs, expected


@pytest.mark.parametrize("name", SCENARIOS)
def test_what_plain_git_cannot_merge(pair, name):
    (first, second), (theirs, ours, expected) = pair, SCENARIOS[name]
    first.commit(theirs, "first")
    second.commit(ours, "second")
    if expected is None:
        first.ok("sync")
        assert "1 conflict with origin/main" in second.refused("sync")
        assert remote_of(first).head == first.head
    else:
        converge(first, second)
        assert {path: first.read(path) for path in expected} == expected


def test_local_commits_are_replayed_with_their_authors_and_trailers(pair):
    first, second = pair
    first.ok("add", "The shell is zsh")
    second.ok("add", "The editor is vim", "--source", "pr:7", env={"GIT_AUTHOR_NAME": "Another"})
    second.today = "2026-01-22"
    described = second.git("log", "-1", "--format=%an %ae %aI %B")
    assert converge(first, second).out == "origin/main: pulled 1 commit, pushed 1 commit\n"
    assert first.git("log", "-1", "--format=%an %ae %aI %B") == described
    assert first.git("rev-list", "--merges", "HEAD") == ""
    assert second.ok("sync").out == "origin/main: up to date\n"


def test_blame_and_undo_work_on_commits_that_were_replayed(pair):
    first, second = pair
    first.ok("add", "The shell is zsh")
    second.ok("add", "The editor is vim", "--source", "logs/2025-11-03#digest")
    set_size(second, 5000)
    second.ok("undo", "HEAD")
    converge(first, second)
    (entry,) = first.json("blame", "editor is vim")["entries"]
    assert (entry["history"][0]["op"], entry["origins"][0]["ref"]) == ("add", "logs/2025-11-03#digest")
    assert first.trailers("Memory-Undoes") == [first.git("rev-parse", "HEAD^")]
    first.ok("undo", entry["history"][0]["commit"])
    assert first.texts()[-1] == "The shell is zsh"


def test_a_conflict_shows_both_sides_and_leaves_everything_usable(pair):
    first, second = pair
    set_size(first, 3000)
    set_size(second, 5000)
    first.ok("sync")
    was, local, remote = (entry_id(f"Digests stay under {size} characters") for size in (4000, 5000, 3000))
    assert second.refused("sync") == (
        "error: 1 conflict with origin/main; nothing was merged or pushed\n"
        f"  {MEMORY}:5\n"
        f"    was     {was}  Digests stay under 4000 characters\n"
        f"    local   {local}  Digests stay under 5000 characters  (no source)\n"
        f"    remote  {remote}  Digests stay under 3000 characters  (no source)\n"
        "hint: settle them all with `memgit sync --keep local`, `--keep remote` or `--keep both`\n"
    )
    second.ok("add", "The editor is vim")


@pytest.mark.parametrize(
    ("keep", "sizes"),
    [("local", [5000]), ("remote", [3000]), ("both", [3000, 5000]), (f"remote:{MEMORY}", [3000]), ("id", [3000])],
)
def test_keep_settles_a_conflict_and_the_loser_stays_in_history(pair, keep, sizes):
    first, second = pair
    set_size(first, 3000)
    set_size(second, 5000)
    converge(first, second, "--keep", first.trailers("Memory-Entry")[0] if keep == "id" else keep)
    assert [text for text in first.texts() if "Digests" in text] == [
        f"Digests stay under {n} characters" for n in sizes
    ]
    assert all(f"+- Digests stay under {size}" in first.git("log", "-p") for size in (3000, 5000))
    assert first.ops()[-1] == ("edit" if keep == "local" else "resolve")


def test_a_conflict_ends_once_the_local_edit_is_taken_back(pair):
    first, second = pair
    set_size(first, 3000)
    set_size(second, 5000)
    set_size(second, 4000)
    converge(first, second)
    assert "Digests stay under 3000 characters" in second.texts()


@pytest.mark.parametrize("winner", [0, 1])
def test_the_evidence_settles_a_conflict(pair, winner):
    pair[winner].ok("note", "digest", "Digests stay under 3000 characters from now on")
    set_size(pair[winner], 3000, "--source", "logs/2026-01-20#digest")
    set_size(pair[1 - winner], 5000)
    assert "it has a source, and the other has none" in converge(*pair).err
    assert [text for text in pair[0].texts() if "Digests" in text] == ["Digests stay under 3000 characters"]


def test_in_a_delimited_file_the_evidence_comes_from_the_trailers(hermes):
    first, second = share(hermes)
    ref = first.json("note", "ops", "The build server is called forge")["ref"]
    first.ok("edit", "anvil", "The build server is called forge", "--source", ref)
    second.ok("edit", "anvil", "The build server is called hammer")
    second.ok("add", "The shell is zsh", "--file", "memories/MEMORY.md")
    converge(first, second)
    assert (
        second.read("memories/MEMORY.md")
        == "The build server is called forge\n§\nBackups run at night\n§\nThe shell is zsh"
    )


def test_hermes_reads_and_goes_on_editing_a_file_that_was_synced(hermes):
    first, second = share(hermes)
    load = "from tools.memory_tool import load_on_disk_store\nstore = load_on_disk_store()\n"
    first.write({HERMES: "The build server is called anvil\n§\nCafé rules:\nsee § 4 first"})
    hermes_says(second, load + "store.add('memory', 'Tea is at five'); store.replace('memory', 'anvil', 'It is forge')")
    converge(first, second)
    script = "print(json.dumps([list(store.memory_entries), store.remove('memory', 'Tea is')['success']]))"
    entries, has_removed = hermes_says(second, load + script)
    assert (sorted(entries), has_removed) == (["Café rules:\nsee § 4 first", "It is forge", "Tea is at five"], True)
    converge(second, first)
    assert first.read(HERMES) == second.read(HERMES) and "Tea" not in first.read(HERMES)


def test_a_merge_past_the_hosts_limit_keeps_everything_and_warns(hermes):
    first, second = share(hermes)
    for clone, word in ((first, "north "), (second, "south ")):
        clone.ok("add", word * 200, "--file", "memories/MEMORY.md")
    assert "over budget" in converge(first, second).err
    assert len(second.texts()) == 5


def test_new_entries_that_contradict_are_both_kept_and_pointed_out(pair):
    for clone, editor in zip(pair, ("vim", "zed"), strict=True):
        clone.ok("add", f"editor: {editor}")
    assert "memgit resolve m" in converge(*pair).err
    assert {"editor: vim", "editor: zed"} <= set(pair[0].texts())


@pytest.mark.parametrize("rotates", [(0,), (1,), (0, 1)])
def test_a_rotation_absorbs_a_late_append(aeon, rotates):
    aeon.commit(
        {OLD_LOG: SECTION, "memory/logs/2025-11-04.md": SECTION, ".memgit/config.toml": "[flush]\nmax_daily_logs = 0\n"}
    )
    pair = share(aeon)
    for n, clone in enumerate(pair):
        clone.append(OLD_LOG, f"\n{logged(f'late{n}')}")
        if n in rotates:
            clone.ok("rotate")
    converge(*pair)
    assert pair[0].git("ls-files", "memory/logs") == ARCHIVE
    assert pair[0].read(ARCHIVE) == (
        f"<!-- 2025-11-03.md -->\n{SECTION}\n{logged('late0')}\n{logged('late1')}\n<!-- 2025-11-04.md -->\n{SECTION}"
    )


@pytest.fixture
def flushed(aeon):
    """Two clones that have each promoted the same bullet."""
    aeon.commit({LOG: "### digest\n- Lesson: The relay wants plain text\n"})
    pair = share(aeon)
    for clone in pair:
        clone.ok("flush")
    return pair


def test_a_bullet_that_both_sides_promoted_appears_once(flushed):
    converge(*flushed)
    assert flushed[0].read().count("plain text") == 1
    assert flushed[0].ops().count("promote") == 1
    assert flushed[0].json("flush")["idle"]


@pytest.mark.parametrize("side", [0, 1])
def test_the_other_sides_flush_does_not_bring_back_what_was_forgotten(flushed, side):
    flushed[side].ok("forget", "plain text")
    converge(*flushed)
    assert "plain text" not in flushed[0].read()


@pytest.mark.parametrize("side", [0, 1])
def test_a_bullet_that_both_promoted_stays_where_one_side_moved_it(flushed, side):
    line = "- The relay wants plain text [source: logs/2026-01-20#digest]\n"
    flushed[side].commit({MEMORY: flushed[side].read().replace(line, ""), TOPIC: line})
    converge(*flushed)
    assert [e["path"] for e in flushed[0].json("list")["entries"] if "plain text" in e["text"]] == [TOPIC]


def test_the_other_sides_drain_does_not_bring_back_what_was_forgotten(hermes):
    hermes.commit({"episodes/.pending.md": "memory\tThe relay wants plain text\n"})
    pair = share(hermes)
    for clone in pair:
        clone.ok("gc")
    pair[0].ok("forget", "plain text")
    converge(*pair)
    assert pair[0].read(HERMES) == hermes.read(HERMES)


@pytest.mark.parametrize("adds_again", [False, True])
def test_a_copy_of_a_commit_does_not_bring_back_what_was_forgotten(pair, adds_again):
    first, second = pair
    first.ok("add", "The relay is in Oslo")
    second.git("fetch", "-q", first.root)
    second.git("cherry-pick", "FETCH_HEAD", day="2026-01-21")
    first.ok("forget", "Oslo")
    if adds_again:
        second.ok("forget", "Oslo")
        second.ok("add", "The relay is in Oslo")
    converge(first, second)
    assert ("Oslo" in first.read()) == adds_again


def test_deletions_hold_after_each_side_merged_the_other(pair):
    first, second = pair
    heads = first.commit(appended("- zsh\n")), second.commit({TOPIC: "- vim\n"})
    first.git("fetch", "-q", second.root)
    second.git("fetch", "-q", first.root)
    for clone, head in zip(pair, heads[::-1], strict=True):
        clone.git("merge", "--no-edit", head)
    first.commit({**appended(), TOPIC: ""})
    converge(first, second)
    assert (first.read(), first.read(TOPIC)) == (AEON_MEMORY, "")


@pytest.mark.parametrize("archives", [0, 1])
def test_changes_to_a_skill_follow_it_into_the_archive(hermes, archives):
    skill = "---\nname: mail\ndescription: Send mail\n---\nWrite it.\n"
    hermes.commit({"skills/mail/SKILL.md": skill, "skills/mail/old.md": "old\n"})
    pair = share(hermes)
    pair[archives].ok("skills", "archive", "mail")
    pair[1 - archives].commit({"skills/mail/SKILL.md": skill + "\nSend it.\n", "skills/mail/new.md": "new\n"})
    assert "changes went with it" in converge(*pair).err
    pair[1].ok("skills", "restore", "mail")
    assert pair[1].git("ls-files", "skills/mail").split() == [f"skills/mail/{n}.md" for n in ("SKILL", "new", "old")]
    assert pair[1].read("skills/mail/SKILL.md") == skill + "\nSend it.\n"


def test_a_file_that_is_damaged_on_the_remote_is_named_as_the_remotes(pair):
    pair[0].commit({".memgit/retracted.json": "{"})
    pair[0].git("push", "-q")
    assert "on origin/main, .memgit/retracted.json" in pair[1].refused("sync")


def test_a_retracted_claim_does_not_come_back(pair):
    first, second = pair
    entry = second.json("add", "The relay is in Oslo")["changes"][0]["entries"][0]
    first.commit(
        {".memgit/retracted.json": json.dumps({entry: {"text": "The relay is in Oslo", "date": "2026-01-20"}})}
    )
    assert "retracted on the remote side" in converge(first, second).err
    assert "Oslo" not in first.read()


def test_a_log_that_arrives_behind_the_watermark_is_still_flushed(pair):
    first, second = pair
    first.ok("flush")
    second.commit({"memory/logs/2026-01-19.md": "### digest\n- Lesson: The relay wants plain text\n"})
    converge(first, second)
    first.ok("flush")
    assert "The relay wants plain text" in first.texts()


@pytest.mark.parametrize("mover", [0, 1])
def test_an_edit_and_a_deletion_follow_entries_into_another_file(pair, mover):
    pair[mover].commit(swapped((DIGESTS + RELAY, "")) | {TOPIC: "# Mail\n" + DIGESTS + RELAY})
    pair[1 - mover].commit(swapped((RELAY, ""), ("4000", "3000")))
    converge(*pair)
    assert pair[0].read(TOPIC) == "# Mail\n- Digests stay under 3000 characters\n"
    assert "Digests" not in pair[0].read()


def test_a_fact_that_each_side_put_in_another_file_appears_once(pair):
    pair[0].commit(appended("- The relay wants plain text\n"))
    pair[1].commit({TOPIC: "# Mail\n- The relay wants plain text [source: pr:7]\n- Bounces go to the list\n"})
    converge(*pair)
    assert [e["sources"] for e in pair[0].json("list")["entries"] if "plain text" in e["text"]] == [["pr:7"]]


@pytest.mark.parametrize("other", [MEMORY, TOPIC])
def test_a_fact_survives_when_each_side_drops_another_copy_of_it(aeon, other):
    once = {MEMORY: AEON_MEMORY, TOPIC: "# Mail\n"}
    twice = once | {other: once[other] + RELAY}
    aeon.commit(twice)
    first, second = share(aeon)
    first.commit(once)
    second.commit({MEMORY: twice[MEMORY].replace(RELAY, "", 1)})
    assert "each side dropped" in converge(first, second).err
    assert first.texts().count("The mail relay drops large attachments") == 1


def test_both_rivals_survive_when_the_sides_resolved_them_in_opposite_ways(aeon):
    aeon.commit(appended("- editor: vim\n", "- editor: zed\n"))
    pair = share(aeon)
    for clone, winner in zip(pair, ("vim", "zed"), strict=True):
        clone.ok("resolve", "editor: vim", "editor: zed", "--keep", f"editor: {winner}")
    assert "memgit resolve m" in converge(*pair).err
    assert sorted(pair[0].texts()) == sorted(aeon.texts())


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


INTERRUPTED = """
import os, signal, sys
from memgit import Store
from memgit.git.repo import Repo

run = Repo.run
def interrupted(self, *args, **options):
    if args[0] == sys.argv[1]:
        os.kill(os.getpid(), int(sys.argv[2]))
    return run(self, *args, **options)
Repo.run = interrupted
signal.signal(signal.SIGTERM, lambda *_: (setattr(Repo, "run", run), sys.exit(1)))
Store().sync()
"""


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("before", ["commit-tree", "update-index", "read-tree", "update-ref"])
def test_an_interrupted_sync_is_finished_or_taken_back(pair, before, how):
    first, second = pair
    first.commit({**appended("- zsh\n"), "run.sh": "new\n", LOG: SECTION})
    first.git("push", "-q")
    second.commit(appended("- vim\n"), "mine")
    state = second.state()
    assert subprocess.run([sys.executable, "-c", INTERRUPTED, before, str(how.value)], cwd=second.root).returncode
    assert second.read() in (AEON_MEMORY + "- vim\n", AEON_MEMORY + "- zsh\n- vim\n")
    assert how == signal.SIGKILL or second.state() == state
    converge(first, second)
    assert first.git("log", "-2", "--format=%s") == "mine\noutside commit"
    assert (second.read(), second.read("run.sh")) == (AEON_MEMORY + "- zsh\n- vim\n", "new\n")


def test_an_append_during_the_merge_survives(pair, monkeypatch):
    first, second = pair
    first.commit(appended("- zsh\n"))
    first.ok("sync")
    advance, lines = sync.advance, []

    def append_first(*args, **options):
        lines.append(f"- late line {'abcdef'[len(lines)] * 5}\n")
        second.append(MEMORY, lines[-1])
        advance(*args, **options)

    monkeypatch.setattr(sync, "advance", append_first)
    second.ok("sync")
    assert second.read() == AEON_MEMORY + "- zsh\n" + "".join(lines)


def test_four_clones_writing_and_syncing_at_once_end_equal(aeon):
    rounds = range(3)
    aeon.commit(appended(*(f"- doomed{n}x{r}\n" for n in range(4) for r in rounds)))
    clones = share(aeon, 4)

    def work(n):
        store = Store(clones[n].root, today=date(2026, 1, 20))
        for r in rounds:
            store.note(f"job{n}", f"- round {r}\n- status: ok")
            store.add(f"kept{n}x{r}", sources=[f"logs/2026-01-20#job{n}"])
            store.forget(f"doomed{n}x{r}")
            clones[n].append(TOPIC, f"- direct{n}x{r}\n")
            store.sync()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    for clone in clones:
        clone.ok("sync")
    assert {clone.head for clone in clones} == {remote_of(clones[0]).head}
    assert all(clone.is_clean for clone in clones)
    written = [f"{word}{n}x{r}" for word in ("kept", "direct") for n in range(4) for r in rounds]
    assert sorted(clones[0].texts()) == sorted([*aeon.texts()[:3], *written])
    sections = [section.strip() for section in clones[0].read(LOG).split("### ")[1:]]
    assert sorted(sections) == [f"job{n}\n- round {r}\n- status: ok" for n in range(4) for r in rounds]
    assert [clones[0].ops().count(op) for op in ("note", "add", "forget")] == [12, 12, 12]
