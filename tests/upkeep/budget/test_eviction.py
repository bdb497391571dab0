"""What worth changes in gc's eviction from a file with a hard limit."""

import pytest

from tests.upkeep.gc.support import USER, dated, fill, held


@pytest.mark.parametrize("size", [1090, 1375])
def test_nothing_leaves_the_users_file_without_a_judge(hermes, size):
    entries = [dated(50, "fact", "Cannot eat shellfish", 500), dated(40, "env", "Laptop", size - 503)]
    fill(hermes, *entries, path=USER)
    result = hermes.run("--json", "gc").json
    assert (held(hermes, USER), result["removed"]) == (entries, 0)
    assert [question["kind"] for question in result["questions"]].count("make-room") == 2


def test_a_finished_task_goes_first_and_a_warning_or_the_user_is_passed_over(hermes):
    stays = [dated(50, "fact", "The user is allergic to bees"), dated(40, "env", "Never reboot the relay")]
    old = dated(40, "env", "Kernel", 60)
    fill(hermes, *stays, old, dated(1, "task", "Renew the domain: done"), limit=250)
    hermes.ok("gc")
    assert held(hermes) == [*stays, old]
    fill(hermes, *stays, old, limit=110)
    hermes.ok("gc")
    assert held(hermes) == stays


def test_at_the_limit_an_open_task_and_a_warning_go_after_a_fact(hermes):
    entries = [dated(9, "env", "Never reboot", 100), dated(9, "task", "Paint", 100), dated(1, "fact", "Rivers", 100)]
    for count, limit in [(2, 300), (1, 200)]:
        fill(hermes, *entries, limit=limit)
        hermes.ok("gc")
        assert held(hermes) == entries[:count]


@pytest.mark.parametrize(
    ("text", "is_moved"),
    [
        ("In Orchid, squash commits", True),
        ("Squash commits in the Orchid repo", True),
        ("In all projects, Orchid included, squash commits", False),
        ("Squash commits, not only in Orchid", False),
        ("Squash commits except in Orchid", False),
        ("Squash commits, as in Orchid", False),
        ("In Orchid and Fern, squash commits", False),
        ("Squash commits; losing Orchid history hurt", False),
    ],
)
def test_a_preference_moves_only_if_it_confines_itself_to_one_project(hermes, text, is_moved):
    hermes.write({"memories/orchid-design.md": "# Orchid\n", "memories/fern.md": "# Fern\n"})
    entry = dated(5, "pref", text)
    fill(hermes, entry, limit=len(entry) + 1)
    hermes.ok("gc")
    assert held(hermes) == ([] if is_moved else [entry])
