"""What `sync` and the driver learn from the commits between the tips, and where they only guess."""

import pytest

from tests.support import MEMORY
from tests.sync.support import HERMES, converge, share

BOTH_WAYS = pytest.mark.parametrize("side", [0, 1])
HISTORY = "memory/topics/lessons-learned-history.md"
DETAIL = "memory/topics/lessons.md"
OTHERS = ["Invoices go out on Mondays", "Backups are kept for a year"]
TAIL = ", since " + "the queue drains slowly and " * 11 + "nobody watches it"


def lesson(name):
    return f"The {name} importer sorts its rows by date"


def long_lesson(name):
    return f"The {name} importer: it sorts its rows by date{TAIL}"


def memory(*texts, more=""):
    bullets = "".join(f"- {text}\n" for text in texts)
    return {MEMORY: f"# Memory\n*Last consolidated: 2026-01-18*\n\n## Lessons Learned\n{bullets}{more}"}


def places(store, words):
    return [(e["path"], e["section"], e["text"]) for e in store.json("list")["entries"] if words in e["text"]]


def texts(store, words):
    return sorted(text for _, _, text in places(store, words))


def commit_by(how, store, files):
    """Commit as an agent's edits are: with plain git, or as a capture."""
    store.write(files)
    store.commit() if how == "git" else store.ok("commit")


def squash(clone, onto):
    """Merge a clone's commits into another's branch as a forge does, and publish that."""
    onto.git("fetch", "-q", clone.root)
    onto.git("merge", "-q", "--squash", "FETCH_HEAD")
    onto.git("commit", "-qm", "Update memory (#7)")
    onto.git("push", "-q")


@pytest.fixture
def full(aeon):
    """Three clones whose section is full. Its oldest lesson is on the ledger."""
    aeon.commit(memory(lesson("ledger"), *OTHERS) | {".memgit/config.toml": "[flush]\nmax_section_entries = 3\n"})
    return share(aeon, 3)


@pytest.fixture
def long(aeon):
    aeon.commit(memory(long_lesson("ledger"), *OTHERS))
    return share(aeon)


def test_look_alikes_that_two_flushes_promote_all_stay(full):
    for clone, name in zip(full, ("payroll", "stock"), strict=False):
        clone.ok("note", "import", f"Lesson: {lesson(name)}")
        clone.ok("flush")
    assert converge(*full[:2]).err == ""
    assert texts(full[0], "importer") == [lesson("ledger"), lesson("payroll"), lesson("stock")]
    assert places(full[0], "ledger importer")[0][0] == HISTORY


def test_a_forget_and_an_add_are_no_rewording(full):
    for clone, name in zip(full, ("payroll", "stock"), strict=False):
        clone.ok("forget", "ledger")
        clone.ok("add", lesson(name))
    assert converge(*full[:2]).err == ""
    assert texts(full[0], "importer") == [lesson("payroll"), lesson("stock")]


def test_an_edit_into_quite_other_words_is_still_that_entry(full):
    full[0].ok("edit", "ledger", "Sorting happens upstream now")
    full[1].ok("edit", "ledger", "Feed it rows in any order")
    full[0].ok("sync")
    assert "1 conflict" in full[1].refused("sync")


@pytest.mark.parametrize("how", ["git", "capture"])
@pytest.mark.parametrize("keep", [(), ("--keep", "remote"), ("--keep", "local")])
def test_a_guess_removes_nothing_and_says_so(full, how, keep):
    for clone, name in zip(full, ("payroll", "stock"), strict=False):
        commit_by(how, clone, memory(*OTHERS, lesson(name)))
    assert f'kept both "{lesson("payroll")}" and "{lesson("stock")}"' in converge(*full[:2], *keep).err
    assert texts(full[0], "importer") == [lesson("payroll"), lesson("stock")]


@BOTH_WAYS
def test_a_look_alike_outlives_the_entry_that_it_resembles(full, side):
    commit_by("capture", full[side], memory(*OTHERS, lesson("payroll")))
    full[1 - side].ok("forget", "ledger")
    assert "no commit says it rewords that" in converge(*full[:2]).err
    assert texts(full[0], "importer") == [lesson("payroll")]


def test_evidence_does_not_settle_a_guess(pair):
    ref = pair[0].json("note", "digest", "Digests stay under 3000 characters from now on")["ref"]
    commit_by(
        "capture", pair[0], {MEMORY: pair[0].read().replace("4000 characters", f"3000 characters [source: {ref}]")}
    )
    commit_by("capture", pair[1], {MEMORY: pair[1].read().replace("4000", "5000")})
    assert "memgit resolve m" in converge(*pair).err
    assert texts(pair[0], "Digests") == [f"Digests stay under {size} characters" for size in (3000, 5000)]


def test_a_third_clone_still_knows_each_of_two_that_were_kept(full):
    first, second, third = full
    first.ok("edit", "ledger", lesson("payroll"))
    first.ok("sync")
    third.ok("sync")
    second.ok("edit", "ledger", lesson("stock"))
    second.ok("sync", "--keep", "both")
    third.ok("forget", "payroll")
    assert third.ok("sync").err == ""
    assert texts(third, "importer") == [lesson("stock")]


@BOTH_WAYS
@pytest.mark.parametrize("how", ["edit", "git"])
def test_a_rewording_follows_an_entry_that_a_flush_moved(full, side, how):
    full[side].ok("add", "The fax line is gone", "--section", "Lessons Learned")
    full[side].ok("flush")
    words = "The ledger importer sorts its rows by account"
    full[1 - side].ok("edit", "ledger", words) if how == "edit" else full[1 - side].commit(memory(words, *OTHERS))
    converge(*full[:2])
    assert [(path, text) for path, _, text in places(full[0], "importer")] == [(HISTORY, words)]


@BOTH_WAYS
def test_a_new_look_alike_does_not_follow_the_entry_that_was_moved(full, side):
    full[side].ok("add", "The fax line is gone", "--section", "Lessons Learned")
    full[side].ok("flush")
    full[1 - side].commit(memory(*OTHERS, lesson("payroll")))
    converge(*full[:2])
    assert places(full[0], "importer") == [(MEMORY, "Lessons Learned", lesson("payroll"))]


@BOTH_WAYS
def test_a_short_line_follows_the_rewording_of_its_detail(long, side):
    long[side].ok("flush")
    long[1 - side].ok("edit", "ledger", long_lesson("payroll"))
    converge(*long)
    (line, detail) = places(long[0], "importer")
    assert (detail[0], detail[2]) == (DETAIL, long_lesson("payroll"))
    assert (line[0], line[2]) == (MEMORY, f"The payroll importer (see `{DETAIL}`)")


@BOTH_WAYS
def test_a_short_line_goes_if_the_new_words_of_its_detail_have_no_label(long, side):
    long[side].ok("flush")
    long[1 - side].ok("edit", "ledger", lesson("ledger") + TAIL)
    converge(*long)
    assert [(path, text) for path, _, text in places(long[0], "importer")] == [(DETAIL, lesson("ledger") + TAIL)]


@BOTH_WAYS
@pytest.mark.parametrize("options", [(), ("--retract",)])
@pytest.mark.parametrize("is_squashed", [False, True])
def test_a_withdrawal_takes_a_moved_entry_and_its_short_line(long, side, options, is_squashed):
    base = long[side].head
    long[side].ok("flush")
    if is_squashed:
        long[side].git("reset", "-q", "--soft", base)
        long[side].commit()
    long[1 - side].ok("forget", "ledger", *options)
    converge(*long)
    assert places(long[0], "importer") == []


@pytest.mark.parametrize(
    "homes",
    [
        [("--section", "Staging"), ("--section", "Production")],
        [("--file", "memory/topics/staging.md"), ("--file", "memory/topics/production.md")],
    ],
)
@pytest.mark.parametrize("words", ["Uses the bastion", "Every deploy here waits for the bastion host"])
def test_the_same_words_in_two_places_are_two_entries(pair, homes, words):
    for clone, home in zip(pair, homes, strict=True):
        clone.ok("add", words, *home)
    converge(*pair)
    assert len(set(places(pair[0], "bastion"))) == 2
    assert pair[0].ops().count("add") == 2


@BOTH_WAYS
def test_each_of_two_equal_entries_takes_its_own_change(aeon, side):
    aeon.commit(memory(more="\n## Staging\n- Uses the bastion\n\n## Production\n- Uses the bastion\n"))
    pair = share(aeon)
    staging, production = (f"{MEMORY}:{entry['line']}" for entry in aeon.json("list")["entries"])
    pair[side].ok("forget", staging)
    pair[1 - side].ok("edit", production, "Uses the new bastion")
    assert converge(*pair).err == ""
    assert places(pair[0], "bastion") == [(MEMORY, "Production", "Uses the new bastion")]


@BOTH_WAYS
@pytest.mark.parametrize("then", [("forget",), ("edit", "Sorting happens upstream now")])
def test_what_is_done_after_a_squash_merge_holds(pair, side, then):
    upstream, author = pair
    author.ok("add", lesson("payroll"))
    squash(author, upstream)
    pair[side].ok(then[0], "payroll", *then[1:])
    assert f'left out "{lesson("payroll")}"' in converge(*pair).err
    assert texts(author, "payroll") == []
    assert len(texts(author, "upstream")) == len(then) - 1


def test_a_squash_that_ends_in_its_last_commits_trailers_is_still_a_squash(pair):
    upstream, author = pair
    author.ok("add", lesson("payroll"))
    author.ok("edit", "Digests", "Mail must be brief")
    squash(author, upstream)
    upstream.git("commit", "-q", "--amend", "-m", "Update memory (#7)\n\n* " + author.git("log", "-1", "--format=%B"))
    upstream.git("push", "-qf")
    upstream.ok("forget", "payroll")
    upstream.ok("forget", "brief")
    converge(*pair)
    assert (
        author.texts() == upstream.texts() == ["The mail relay drops large attachments", "Write the spring newsletter"]
    )


def test_a_forget_that_was_squashed_can_be_undone(pair):
    upstream, author = pair
    author.ok("forget", "Digests")
    squash(author, upstream)
    upstream.ok("undo", "HEAD")
    converge(*pair)
    assert len(texts(author, "Digests")) == 1


def test_words_that_are_learned_after_the_other_side_let_them_go_stay(pair):
    first, second = pair
    first.commit({MEMORY: first.read() + "- Tea is at five\n"})
    first.ok("forget", "Tea")
    second.today = "2026-01-21"
    second.ok("add", "Tea is at five", "--section", "Next Priorities")
    converge(*pair)
    assert texts(first, "Tea") == ["Tea is at five"]


@BOTH_WAYS
def test_restoring_a_wiped_file_does_not_undo_the_other_sides_forget(pair, side):
    pair[side].commit({MEMORY: ""})
    pair[side].ok("undo", "HEAD")
    pair[1 - side].ok("forget", "Digests")
    converge(*pair)
    assert pair[0].texts() == ["The mail relay drops large attachments", "Write the spring newsletter"]


@BOTH_WAYS
def test_trailers_count_on_a_branch_that_was_merged(full, side):
    merger = full[side]
    merger.git("switch", "-qc", "topic")
    merger.ok("edit", "ledger", "Sorting happens upstream now")
    merger.git("switch", "-q", "main")
    merger.commit({"memory/topics/tea.md": "- Tea is at five\n"})
    merger.git("merge", "-q", "--no-edit", "topic")
    full[1 - side].ok("add", "The fax line is gone", "--section", "Lessons Learned")
    full[1 - side].ok("flush")
    converge(*full[:2])
    assert [path for path, _, _ in places(full[0], "upstream")] == [HISTORY]
    assert texts(full[0], "ledger") == []


def test_a_rewording_follows_an_entry_from_a_delimited_file_into_markdown(hermes):
    first, second = share(hermes)
    first.commit({HERMES: "Backups run at night", "memories/build.md": "- The build server is called anvil\n"})
    second.ok("edit", "anvil", "The build server is called forge")
    converge(first, second)
    assert first.read("memories/build.md") == "- The build server is called forge\n"
    assert first.read(HERMES) == "Backups run at night"


@pytest.mark.parametrize("verb", ["merge", "rebase"])
@pytest.mark.parametrize("is_recorded", [False, True])
def test_the_driver_keeps_look_alikes(aeon, verb, is_recorded):
    aeon.commit(memory(lesson("ledger"), *OTHERS))
    aeon.ok("hook", "install")
    aeon.git("branch", "side")
    for branch, name in (("side", "payroll"), ("main", "stock")):
        aeon.git("switch", "-q", branch)
        if is_recorded:
            aeon.ok("forget", "ledger")
            aeon.ok("add", lesson(name))
        else:
            aeon.commit(memory(*OTHERS, lesson(name)))
    aeon.git(verb, "side")
    assert texts(aeon, "importer") == [lesson("payroll"), lesson("stock")]


def test_the_driver_believes_an_edit_that_comes_with_a_pull(pair):
    first, second = pair
    second.ok("hook", "install")
    first.ok("edit", "Digests", "Mail must be brief")
    second.ok("edit", "Digests", "Send whatever there is")
    second.git("pull", "--no-rebase", "--no-edit", first.root, "main", check=False)
    assert "<<<<<<< ours\n- Send whatever there is\n=======\n- Mail must be brief\n" in second.read()


def test_a_value_under_another_heading_is_no_rewording(aeon):
    aeon.commit(memory(more="\n## Staging\n- Port is 80\n\n## Production\n"))
    first, second = share(aeon)
    first.commit(memory(more="\n## Staging\n\n## Production\n- Port is 443\n"))
    second.ok("edit", "Port is 80", "Port is 81")
    converge(first, second, "--keep", "local")
    assert [place[1:] for place in places(first, "Port")] == [("Staging", "Port is 81"), ("Production", "Port is 443")]


def test_words_added_by_hand_do_not_save_a_retracted_claim(full):
    full[0].ok("forget", "ledger", "--retract")
    full[0].ok("sync")
    full[1].commit(memory(lesson("ledger") + " first", *OTHERS))
    assert "remote  (deleted)" in full[1].refused("sync")


def test_the_note_on_a_guess_quotes_where_the_entries_differ(aeon):
    opening = "When the nightly export of the accounts runs late, tell "
    aeon.commit(memory(opening + "sales"))
    pair = share(aeon)
    for clone, team in zip(pair, ("support", "finance"), strict=True):
        clone.commit(memory(opening + team))
    assert '"...runs late, tell support" and "...runs late, tell finance"' in converge(*pair).err


@pytest.mark.parametrize("renamed", ["# Memory", "## Lessons Learned"])
def test_a_squash_is_known_under_a_heading_that_was_renamed(pair, renamed):
    upstream, author = pair
    upstream.commit({MEMORY: upstream.read().replace(renamed, f"{renamed} so far")})
    author.ok("add", lesson("payroll"), "--section", "Lessons Learned")
    squash(author, upstream)
    upstream.ok("forget", "payroll")
    converge(*pair)
    assert texts(author, "payroll") == []


def test_a_forget_holds_against_a_squash_that_lands_later(pair):
    upstream, author = pair
    author.ok("add", lesson("payroll"))
    upstream.today = "2026-01-22"
    squash(author, upstream)
    author.ok("forget", "payroll")
    converge(*pair)
    assert texts(author, "payroll") == []


def test_files_that_a_squash_copied_stay_as_they_were_left_since(pair):
    upstream, author = pair
    before = upstream.git("ls-files")
    author.ok("forget", "Digests", "--retract")
    author.ok("add", lesson("payroll"), "--file", "memory/topics/payroll.md")
    squash(author, upstream)
    upstream.ok("undo", "HEAD")
    converge(*pair)
    assert (author.git("ls-files"), len(texts(author, "Digests"))) == (before, 1)


def test_a_new_date_saves_an_entry_from_the_other_sides_expiry(hermes):
    hermes.commit({HERMES: "[2025-12-01][tmp] The queue is paused\n§\nBackups run at night"})
    first, second = share(hermes)
    first.ok("gc")
    assert "paused" not in first.read(HERMES)
    second.commit({HERMES: second.read(HERMES).replace("2025-12-01", "2026-01-20")})
    converge(first, second)
    assert texts(first, "paused") == ["[2026-01-20][tmp] The queue is paused"]


def test_the_driver_knows_the_revert_of_an_edit(aeon):
    aeon.ok("hook", "install")
    aeon.ok("edit", "Digests", "Mail must be brief")
    aeon.ok("edit", "brief", "Send whatever there is")
    aeon.git("revert", "--no-edit", "HEAD^", check=False)
    assert "<<<<<<< ours\n- Send whatever there is\n=======\n- Digests stay" in aeon.read()


def test_words_that_an_entry_had_on_one_side_do_not_revive_it_on_the_other(full):
    first, second, _ = full
    first.ok("forget", "ledger")
    first.ok("add", lesson("payroll"), "--section", "Lessons Learned")
    second.ok("edit", "ledger", lesson("payroll"))
    second.ok("undo", "HEAD")
    second.ok("add", "The fax line is gone", "--section", "Lessons Learned")
    second.ok("flush")
    converge(first, second)
    assert places(first, "importer") == [(MEMORY, "Lessons Learned", lesson("payroll"))]


def test_a_forget_does_not_follow_a_move_that_may_be_its_twins(aeon):
    text = "\n## Staging\n{}- In Oslo\n\n## Production\n{}- In Graz\n\n## Office\n{}- In Bern\n".format
    line = "- Uses the bastion\n"
    aeon.commit(memory(more=text(line, line, "")))
    first, second = share(aeon)
    first.commit(memory(more=text("", "", line)))
    second.ok("forget", f"{MEMORY}:{second.json('list')['entries'][0]['line']}")
    converge(first, second)
    assert places(first, "bastion") == [(MEMORY, "Office", "Uses the bastion")]


def test_words_that_both_sides_have_in_one_place_stay(aeon):
    topic = "memory/topics/hosts.md"
    aeon.commit(memory("Uses the bastion") | {topic: "- Uses the bastion\n- In Oslo\n"})
    first, second = share(aeon)
    first.ok("forget", f"{topic}:1")
    second.ok("forget", f"{MEMORY}:5")
    second.commit(memory("Uses the bastion") | {topic: "- In Oslo\n"})
    converge(first, second)
    assert places(first, "bastion") == [(MEMORY, "Lessons Learned", "Uses the bastion")]
