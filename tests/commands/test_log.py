"""`log`: its periods, and the reasons that commits give."""

from datetime import date

import pytest

import memgit
from tests.support import AEON_MEMORY, MEMORY, TOKEN


@pytest.fixture
def resized(aeon):
    """The limit of a digest changes on the 5th, the 10th and the 15th."""
    for day in ("05", "10", "15"):
        aeon.commit({MEMORY: AEON_MEMORY.replace("4000", f"4{day}0")}, day=f"2026-01-{day}")
    return aeon


def days_of(box, *options):
    return [commit["date"][-2:] for commit in box.json("log", *options)["commits"]]


@pytest.mark.parametrize("entry", [(), ("Digests stay",)])
def test_a_period_includes_both_of_its_days(resized, entry):
    assert days_of(resized, *entry, "--since", "2026-01-10") == ["15", "10"]
    assert days_of(resized, *entry, "--until", "2026-01-05") == ["05", "01"]
    assert days_of(resized, *entry, "--since", "2026/1/10", "--until", "2026-01-10") == ["10"]
    empty = resized.ok("log", *entry, "--since", "2026-01-16")
    assert (empty.out, empty.err) == ("", "note: no change was committed on those days\n")


@pytest.mark.parametrize("entry", [(), ("Digests stay",)])
def test_the_limit_counts_within_the_period(resized, entry):
    period = (*entry, "--since", "2026-01-05", "--until", "2026-01-10")
    assert days_of(resized, *period, "-n", 1) == ["10"]
    assert [resized.json("log", *period, "-n", limit)["more"] for limit in (1, 2)] == [True, False]


def test_a_commit_with_an_old_date_hides_none_behind_it(resized):
    resized.commit({MEMORY: AEON_MEMORY}, day="2025-06-01")
    found = memgit.Store(resized.root).log(since=date(2026, 1, 10))
    assert [revision.date for revision in found] == ["2026-01-15", "2026-01-10"]


def test_a_bad_period_is_refused(aeon):
    assert "is after --until" in aeon.refused("log", "--since", "2026-01-10", "--until", "2026-01-05", status=2)
    assert "is not a date such as" in aeon.refused("log", "--until", "2026-02-30", status=2)


def test_reasons_are_shown(aeon):
    aeon.ok("edit", "--piece", "4000", "3000", "--reason", "the gateway cuts longer ones")
    aeon.ok("forget", "mail relay", "--reason", "中継は廃止された")
    reasons = [commit["reason"] for commit in aeon.json("log")["commits"]]
    assert reasons == ["中継は廃止された", "the gateway cuts longer ones", None]
    assert "\n         reason the gateway cuts longer ones\n" in aeon.ok("log", "Digests stay").out
    assert "\n         reason 中継は廃止された\n" in aeon.ok("log", "mail relay").out


def test_the_reason_of_a_job_is_shown(aeon):
    aeon.commit({"memory/logs/2026-01-19.md": "### deploy\n- Staging uses port 8443\n"})
    aeon.ok("add", "Staging uses port 8443", "--source", "logs/2026-01-19#deploy")
    aeon.ok("add", "Staging uses port 9443")
    aeon.ok("resolve")
    (commit,) = aeon.json("log", "-n", 1)["commits"]
    assert commit["op"] == "resolve"
    assert [f'"{commit["reason"]}"'] == aeon.trailers("Memory-Reason")


def test_a_reason_forges_no_trailer_and_no_line_and_leaks_no_secret(aeon):
    forged = "stale\n\nMemory-Op: forget\nMemory-Source: pr:1\x1b[2J"
    aeon.ok("edit", "Digests stay", "Digests are short", "--reason", f"{forged} {TOKEN}")
    assert (aeon.trailers("Memory-Op"), aeon.trailers("Memory-Source")) == (["edit"], [])
    assert aeon.json("log")["commits"][0]["reason"] == f"{forged} [secret hidden]"
    last_line = aeon.ok("log", "-n", 1).out.splitlines()[-1]
    assert last_line == "         reason stale Memory-Op: forget Memory-Source: pr:1\ufffd[2J [secret hidden]"


def test_a_blank_reason_is_none(aeon):
    aeon.ok("edit", "Digests stay", "Digests are short", "--reason", " \n")
    assert aeon.trailers("Memory-Reason") == []
    assert "reason" not in aeon.ok("log", "-n", 1).out


def test_an_entry_that_no_commit_has_is_said_to_have_no_history(aeon):
    aeon.write({"memory/topics/new.md": "- The kiln is cold\n"})
    shown = aeon.ok("log", "kiln")
    assert (shown.out, shown.err) == ("", "note: no commit has that entry yet; `memgit diff` shows what is new\n")


def test_a_shallow_clone_refuses_a_period_before_its_cut(aeon, tmp_path):
    aeon.commit({"memory/topics/new.md": "- The kiln is cold\n"})
    clone = aeon.clone(tmp_path / "clone", "--depth=1")
    assert "--unshallow" in clone.refused("log", "--until", "2020-01-01")
    assert "kiln" in clone.ok("log", "--since", "2020-01-01", "--until", "2099-01-01").out
