"""Which evidence an origin is looked for in, and what a commit says about when an entry was learned."""

import pytest

from tests.history.test_inference import FACT, REPORT, busy, section
from tests.support import MEMORY

ENTRY = {MEMORY: f"# Memory\n- {FACT}\n"}
OLD_REPORT = {"memory/logs/2025-09-01.md": section("report", "Signed invoices bounce off the relay over 7 MB")}
BUSY_WEEKS = {f"memory/logs/2026-01-{day:02}.md": busy(0) for day in range(1, 20)}
WEAK_MATCH = {"memory/logs/2026-01-20.md": section("billing", "Relay sent 7 signed invoices")}


@pytest.fixture
def store(box):
    box.git("init", "-q")
    return box


def headings(box, *options):
    (entry,) = box.json("blame", MEMORY, *options)["entries"]
    return [origin["heading"] for origin in entry["origins"]]


@pytest.mark.parametrize(
    "commits",
    [
        [OLD_REPORT | BUSY_WEEKS | WEAK_MATCH | ENTRY],
        [{"README.md": "x\n"}, OLD_REPORT | BUSY_WEEKS | WEAK_MATCH | ENTRY],
        [OLD_REPORT | BUSY_WEEKS | WEAK_MATCH, ENTRY],
        [ENTRY, OLD_REPORT | BUSY_WEEKS | WEAK_MATCH],
    ],
    ids=["at once", "into a repository", "logs first", "memory first"],
)
def test_an_import_says_nothing_of_when_an_entry_was_learned(store, commits):
    for files in commits:
        store.commit(files, day="2026-01-21")
    assert headings(store)[0] == "report"


def test_a_folder_that_is_not_under_git_has_origins(box):
    box.write(OLD_REPORT | BUSY_WEEKS | WEAK_MATCH | ENTRY)
    assert headings(box)[0] == "report"


@pytest.mark.parametrize("ignored", ["memory/logs/", "memory/"])
def test_files_that_git_ignores_count(store, ignored):
    store.commit({".gitignore": ignored} | OLD_REPORT | ENTRY)
    assert headings(store) == ["report"]


def test_an_edit_that_is_not_committed_is_traced_to_a_log_that_is_not_either(aeon):
    aeon.write(ENTRY)
    assert headings(aeon) == []
    aeon.write({"memory/logs/2026-01-20.md": REPORT})
    assert headings(aeon) == ["report"]


def test_a_later_log_is_no_origin(store):
    store.commit(WEAK_MATCH | {MEMORY: "# Memory\n"})
    store.commit({MEMORY: "# Memory\n- Backups are kept offsite\n"})
    store.commit({"memory/logs/2026-01-02.md": section("late", "Backups are kept offsite")})
    assert headings(store) == []


def test_a_section_that_was_overwritten_is_still_evidence(store):
    store.commit({"memory/logs/2026-01-20.md": REPORT, MEMORY: "# Memory\n"})
    store.commit({"memory/logs/2026-01-20.md": busy(0)})
    store.commit(ENTRY)
    assert headings(store) == ["report"]
    assert "any signed customer invoices" in store.ok("source", FACT).out
    assert [hit["kind"] for hit in store.json("search", "customer", "--history")["results"]] == ["deleted-log"]


@pytest.mark.parametrize(
    ("logged", "remembered"),
    [
        ("Set the session TTL to 60 minutes", "Session TTL: 1 hour"),
        ("Merged #12-15 after review", "#14 is merged"),
        ("The upload cap went to 1,500 MB", "Upload cap: 1.5 GB"),
        ("Deployments were frozen on March 5th", "Deployment freeze since 2026-03-05"),
    ],
)
def test_a_value_is_found_in_another_spelling(store, logged, remembered):
    store.commit({"memory/logs/2026-01-20.md": section("run", logged), MEMORY: f"- {remembered}\n"})
    assert headings(store) == ["run"]


@pytest.mark.parametrize(
    ("earlier", "origin"),
    [
        ("Production uses port 8443", "later"),
        ("Staging uses port 9443", "later"),
        ("Moved staging to 8443 after the outage", "earlier"),
    ],
)
def test_an_exact_line_gives_way_only_to_a_report_of_the_same_thing(store, earlier, origin):
    fact = "Staging uses port 8443"
    logs = {
        "memory/logs/2026-01-02.md": section("earlier", earlier),
        "memory/logs/2026-01-09.md": section("later", fact),
    }
    store.commit(logs | {MEMORY: f"- {fact}\n"})
    assert headings(store)[0] == origin


@pytest.mark.parametrize("name", ["morning-brief", "heartbeat", "recap", "standup", "daily-summary"])
def test_a_summary_in_the_commit_of_the_entry_gives_way_to_the_report(store, name):
    store.commit({"memory/logs/2026-01-19.md": REPORT, MEMORY: "# Memory\n"})
    store.commit({"memory/logs/2026-01-20.md": section(name, FACT)} | ENTRY)
    assert headings(store) == ["report", name]


@pytest.mark.parametrize(
    ("logged", "remembered"),
    [("Dana said she is vegetarian", "Vegetarian"), ("Switched from yarn to pnpm", "Uses pnpm")],
)
def test_an_entry_of_one_telling_word_has_an_origin(store, logged, remembered):
    store.commit({"memory/logs/2026-01-20.md": section("chat", logged), MEMORY: f"- {remembered}\n"})
    assert headings(store) == ["chat"]
