"""`rotate`, `window`, `stamp` and `idle`."""

import json
from datetime import date, timedelta

import pytest

from memgit.formats.watermark import fingerprint
from tests.support import AEON_MEMORY, MEMORY, Sandbox

STATE = "memory/memory-flush-state.json"


def daily_logs(count, last=date(2026, 1, 20)):
    days = (last - timedelta(n) for n in range(count))
    return {f"memory/logs/{day}.md": f"### digest\n- sent on {day}\n\n" for day in days}


def test_rotation_waits_for_more_than_45_logs(aeon):
    aeon.commit(daily_logs(45))
    assert aeon.ok("rotate").out == "nothing to rotate\n"


def test_each_month_past_the_floor_is_one_commit_in_aeons_form(aeon):
    aeon.commit(daily_logs(53))
    aeon.ok("rotate")
    assert aeon.ops() == ["rotate", "rotate"]
    assert aeon.read("memory/logs/archive/2025-11.md") == (
        "<!-- 2025-11-29.md -->\n### digest\n- sent on 2025-11-29\n\n"
        "<!-- 2025-11-30.md -->\n### digest\n- sent on 2025-11-30\n"
    )
    assert len(list((aeon.root / "memory/logs").glob("*.md"))) == 20
    assert aeon.is_clean


def test_late_odd_and_leftover_logs_lose_nothing_and_are_archived_once(aeon):
    aeon.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 1\n", **daily_logs(3, date(2025, 11, 3))})
    aeon.ok("rotate")
    aeon.write(
        {
            **daily_logs(1, date(2025, 11, 1)),
            "memory/logs/2025-11-02.md": "### late\r\n- a straggler\r\n",
            "memory/logs/2025-11-02-mail.md": "Café".encode("utf-16"),
            "memory/logs/.gitkeep": "",
        }
    )
    assert "sent on" in aeon.ok("source", "logs/2025-11-02#digest").out
    aeon.ok("rotate")
    archive = aeon.read("memory/logs/archive/2025-11.md")
    for text in ("sent on 2025-11-01", "<!-- 2025-11-02.md -->", "a straggler", "Café"):
        assert archive.count(text) == 1
    assert "straggler" in aeon.ok("source", "logs/2025-11-02#late").out


@pytest.mark.parametrize(
    ("state", "line", "start"),
    [
        ('{"last_consolidated": "2026-01-10"}', "2026-01-18", "2026-01-10"),
        ("not json", "2026-01-18", "2026-01-18"),
        (None, "never", "2026-01-17"),
        (None, "2026-01-10 (by hand)", "2026-01-17"),
        (None, "2025-12-01", "2026-01-06"),
    ],
)
def test_the_window_starts_at_the_state_the_date_line_or_three_days_back(aeon, state, line, start):
    aeon.write({MEMORY: AEON_MEMORY.replace("2026-01-18", line), **({STATE: state} if state else {})})
    assert aeon.json("window")["window"]["start"] == start


def test_window_prints_as_aeons_script_does_and_honours_its_variable(aeon, tmp_path):
    aeon.commit(daily_logs(5))
    lines = Sandbox(tmp_path / "elsewhere").ok("window", env={"AEON_REPO_ROOT": str(aeon.root)}).out.split("\n")
    assert lines[0] == "SCAN WINDOW for memory-flush"
    assert [line for line in lines if line.startswith("  ")] == [f"  memory/logs/2026-01-{n}.md" for n in (18, 19, 20)]


def test_stamp_writes_aeons_state_and_mirrors_the_date(aeon):
    aeon.commit({**daily_logs(20), MEMORY: "# Memory\n- A fact\n"})
    assert aeon.ok("stamp").out == "Stamped last_consolidated=2026-01-20\n"
    state = json.loads(aeon.read(STATE))
    assert aeon.read(STATE) == json.dumps(state, indent=2, sort_keys=True) + "\n"
    assert list(state) == ["last_consolidated", "seen_logs", "updated_at"]
    assert len(state["seen_logs"]) == 15
    assert state["seen_logs"]["2026-01-06.md"] == fingerprint(aeon.read("memory/logs/2026-01-06.md"))
    assert aeon.read() == "# Memory\n\n*Last consolidated: 2026-01-20*\n- A fact\n"
    assert aeon.json("stamp")["changes"] == []


def test_a_lost_date_line_does_not_move_the_window(aeon):
    aeon.ok("stamp")
    aeon.write({MEMORY: "# Memory\n"})
    aeon.today = "2026-01-26"
    assert aeon.json("window")["window"]["start"] == "2026-01-20"


def test_idle_until_a_log_gains_content_or_a_week_passes(aeon):
    assert aeon.run("idle").status == 1
    aeon.ok("stamp")
    aeon.append("memory/logs/2026-01-20.md", "### memory-flush\n- x\n### mail — under the hood\n- y\n")
    assert aeon.ok("idle").out.startswith("IDLE: ")
    assert [aeon.run("idle", "--today", day).status for day in ("2026-01-26", "2026-01-27")] == [0, 1]
    aeon.ok("note", "mail", "sent")
    assert aeon.run("idle").out.startswith("NOT IDLE: ")


@pytest.mark.parametrize("log", ["memory/logs/2026-01-17.md", "memory/logs/2026-01-06.md"])
def test_an_earlier_log_that_grows_or_arrives_is_not_idle_and_is_listed(aeon, log):
    aeon.commit(daily_logs(5))
    aeon.ok("stamp")
    aeon.write({log: "### digest\n- sent\n\n### deploy\n- came late\n"})
    assert not json.loads(aeon.run("idle", "--json").out)["idle"]
    assert aeon.json("window")["window"]["logs"] == [log, "memory/logs/2026-01-20.md"]
    aeon.ok("stamp")
    aeon.ok("idle")


def test_logs_that_no_stamp_records_leave_it_idle(aeon):
    aeon.commit(daily_logs(20))
    aeon.ok("stamp")
    aeon.append("memory/logs/2026-01-17.md", "### memory-flush\n- nothing\n")
    aeon.today = "2026-01-23"
    aeon.ok("idle")


def test_the_window_numbers_the_long_lines(aeon):
    assert "Lines over" not in aeon.ok("window").out
    aeon.write({MEMORY: f"# Memory\n- {'a' * 299}\n- {'é' * 298}\n- {'b' * 400}\n"})
    assert "Lines over 300 chars (line: chars), longest first: 4: 402, 2: 301\n" in aeon.ok("window").out
    assert aeon.json("window")["long_lines"][0] == {"path": MEMORY, "line": 4, "characters": 402}


def test_a_month_with_a_log_that_cannot_be_committed_stays_and_says_so(aeon):
    log = "memory/logs/2025-11-01.md"
    aeon.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 1\n", log: "- a\n"})
    aeon.ok("note", "deploy", "It went well")
    aeon.write({log: "- a\n- staged\n"})
    aeon.git("add", log)
    aeon.write({log: "- a\n- not staged\n"})
    assert "2025-11 was not archived, because this file has edits that cannot be committed" in aeon.ok("rotate").err
    assert aeon.read(log) == "- a\n- not staged\n"
