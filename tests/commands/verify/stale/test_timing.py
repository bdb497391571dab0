from tests.commands.verify.conftest import log, verified
from tests.commands.verify.stale.outcomes import assert_not_stale, assert_possibly_stale
from tests.support import MEMORY

PORT = "- Staging uses port 8443"
MOVED = "- Staging port changed from 8443 to 9443"


def test_a_log_of_an_earlier_day_overtakes_nothing(store):
    assert_not_stale(store(PORT, d3=MOVED))


def test_within_a_day_the_commits_tell_the_order(aeon):
    aeon.commit({MEMORY: ""})
    aeon.ok("add", "Staging uses port 8443")
    aeon.ok("note", "ops", "Staging uses port 9443")
    assert_possibly_stale(aeon)

    aeon.ok("edit", "Staging", "Staging uses port 7443")
    assert_not_stale(aeon)


def test_a_change_that_was_logged_just_before_the_entry_is_not_certain(store):
    assert_possibly_stale(store(PORT, d5=MOVED))


def test_a_rewording_does_not_make_an_old_value_new(store):
    box = store(PORT, d7=MOVED)
    box.commit({MEMORY: "- Staging still uses port 8443\n"}, day="2026-01-12")
    assert verified(box)["verdict"] == "stale"


def test_a_small_count_is_only_as_old_as_its_line(store):
    box = store("- Open drafts: 1, on the mail relay host", d7="- Open drafts: 0")
    box.commit({MEMORY: "- Open drafts: 1, on the mail relay port\n"}, day="2026-01-12")
    assert_not_stale(box)


def test_an_entry_s_own_date_counts_and_not_its_commit(store):
    assert_possibly_stale(store("- Shop has 1,284 stars as of Jan 2", d3="- Shop: 1,341 stars"))


def test_a_new_value_under_an_old_tag_dates_from_its_edit(store):
    box = store(f"{PORT} [source: logs/2026-01-03#work]", d3=PORT, d7="- Staging uses port 9443")
    box.commit({MEMORY: "- Staging uses port 7443 [source: logs/2026-01-03#work]\n"}, day="2026-01-12")
    assert_not_stale(box)


def test_in_one_backup_of_many_days_only_a_change_tells_the_order(aeon):
    aeon.commit({MEMORY: f"{PORT}\n", log(7): "### work\n- Staging uses port 9443\n"}, day="2026-01-12")
    assert_not_stale(aeon)

    aeon.write({log(7): f"### work\n{MOVED}\n"})
    aeon.git("commit", "-qa", "--amend", "--no-edit")
    assert verified(aeon)["certain"]


def test_so_does_a_log_that_had_the_entry_s_value_first(box):
    box.git("init", "-q")
    box.commit({MEMORY: f"{PORT}\n", log(3): f"### a\n{PORT}\n", log(7): "### a\n- Staging uses port 9443\n"})
    assert_possibly_stale(box)


def test_an_archived_log_counts_and_the_index_changes_no_answer(store):
    box = store(PORT, d7=MOVED)
    box.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 0\n"})
    box.today = "2026-03-20"
    before = verified(box)

    box.ok("rotate")

    assert not (box.root / log(7)).exists()
    assert verified(box) == before
    box.drop_index()
    assert verified(box) == before
    assert before["certain"]


def test_a_count_in_other_words_can_show_that_the_log_had_it_first(box):
    box.git("init", "-q")
    report = "### a\n- Task 8: Blog — 23 tests\n### b\n- Blog: 41 tests\n"
    box.commit({MEMORY: "- Suites: blog 23 tests\n", log(3): report})
    assert_possibly_stale(box)
