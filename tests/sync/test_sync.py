"""What `sync` makes of two sides' changes to memory."""

import json

import pytest

from memgit.formats.entries import entry_id
from tests.oracle import hermes_says
from tests.support import AEON_MEMORY, MEMORY
from tests.sync.support import (
    ARCHIVE,
    DIGESTS,
    HERMES,
    LOG,
    OLD_LOG,
    RELAY,
    SECTION,
    TOPIC,
    appended,
    converge,
    logged,
    remote_of,
    set_size,
    share,
    swapped,
)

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


@pytest.mark.parametrize("logger", [0, 1])
def test_a_later_log_on_either_side_saves_the_version_that_is_true_again(pair, logger):
    for clone, day, size in zip(pair, ("2026-01-20", "2026-01-21"), (3000, 5000), strict=True):
        clone.today = day
        ref = clone.json("note", "digest", f"Digests stay under {size} characters")["ref"]
        set_size(clone, size, "--source", ref)
    for clone in pair:
        clone.today = "2026-01-22"
    pair[logger].ok("note", "mail", "Digests stay under 3000 characters again")
    assert "a later log says so: logs/2026-01-22#mail" in converge(*pair).err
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


def test_a_fact_that_each_side_put_in_another_file_stays_in_both(pair):
    pair[0].commit(appended("- The relay wants plain text\n"))
    pair[1].commit({TOPIC: "# Mail\n- The relay wants plain text [source: pr:7]\n- Bounces go to the list\n"})
    converge(*pair)
    assert [e["sources"] for e in pair[0].json("list")["entries"] if "plain text" in e["text"]] == [[], ["pr:7"]]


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
