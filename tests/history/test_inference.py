"""Each constant of the ranking has a case here that comes out wrong without it."""

import re
from datetime import date, timedelta
from typing import NamedTuple

import pytest

from memgit.history import inference
from memgit.text import ranking
from tests.support import MEMORY

FACT = "Relay rejects signed invoices over 7 MB"
CHORES = "".join(f"- Watered fern {n} beside window {n + 40} early\n" for n in range(10, 22))


class Case(NamedTuple):
    """`logs` has sections by their day of January, each day in a commit. `entry` is committed on the last day."""

    logs: dict[int, str]
    origin: str | None
    entry: str = FACT
    is_with_last_log: bool = False


def section(name, *lines):
    return f"### {name}\n" + "".join(f"- {line}\n" for line in lines)


def busy(start):
    return "".join(section(f"job{n}", "Nothing happened") for n in range(start, start + 8))


PARAPHRASE = section("old", "Signed invoices bounce off the relay over 7 MB")
ECHOES = "".join(section(f"sweep{n}", FACT) for n in range(20))
REPORT = section("report", "Today the mail relay rejects any signed customer invoices that weigh over 7 MB")
IDLE = section("idle", "Nothing happened")

ASIDE = "as accounting discovered last quarter during audits, to general dismay and the lasting fury of big old clients"
PAUSE = ("Lunch", "Nap")
SCATTERED = "".join(
    section(f"list{n}", "Relay rejects", *PAUSE, "Signed invoices", *PAUSE, "Over 7 MB") for n in range(5)
)
BOUNCE = section("run", "Invoices bounce at 7", *PAUSE, "Relay")

# The value that takes each constant out of play, and the case that then fails.
PINS = {
    "_BEST_MATCHES": (1, Case({2: section("run", FACT, *PAUSE * 9) + SCATTERED}, "run")),
    "_EARLIEST_MATCHES": (0, Case({2: REPORT, 3: ECHOES}, "report")),
    "_GOOD_MATCH_SHARE": (1, Case({2: REPORT, 3: ECHOES}, "report")),
    "_BM25": (
        0,
        Case(
            {
                2: section(
                    "run", "Relay bounced 7", *PAUSE, "Signed", *PAUSE, "Invoices", *PAUSE, "Rejects", *PAUSE, "MB"
                )
            },
            "run",
        ),
    ),
    "_NEIGHBOURING_LINES": (0, Case({2: section("run", "Relay", "Invoices", "At 7 or over")}, "run")),
    "_SAME_PHRASES": (0, Case({2: section("run", "Relay rejects signed ones at 7"), 9: busy(0)}, "run")),
    "_SAME_COMMIT_FACTOR": (1, Case({2: IDLE, 3: BOUNCE}, "run", is_with_last_log=True)),
    "_NAMED_DAY": (0, Case({2: section("run", "Invoices: 7", *PAUSE, "Relay")}, "run", f"[2026-01-02] {FACT}")),
    "_AGE": (
        0,
        Case({2: section("old", "Invoices over 7 euros are posted"), 16: "".join(map(busy, range(0, 80, 8)))}, None),
    ),
    "_MAX_AGE_DAYS": (999, Case({-300: PARAPHRASE, 16: "".join(map(busy, range(0, 800, 8)))}, "old")),
    "_PASSAGES_IN_A_FULL_DAY": (
        0.01,
        Case({2: section("old", "Relay bounces invoices over 7 megabytes"), 20: IDLE}, "old"),
    ),
    "_MIN_SUPPORT": (0, Case({2: BOUNCE}, None)),
    "_MIN_MATCHED_TERMS": (
        2,
        Case({2: section("other", "Cleaned the infra repo")}, None, "Grafana dashboards live in the infra repo"),
    ),
    "_MAX_CHANCE_MATCHES": (999, Case({2: "".join(map(busy, range(0, 40, 8)))}, None, "Nothing happened")),
    "_SHORT_ENTRY_TERMS": (0, Case({2: section("old", "Staging uses port 8443")}, None, "Staging uses port 9443")),
    "_LENGTH": (
        0,
        Case(
            {
                2: section(
                    "report",
                    "The relay bounced two test invoices at 7 last night, sadly",
                    "Support could not explain why",
                    "Limit: 7 MB",
                )
                + f"### digest\n- Relay rejects invoices over 7 MB\n{CHORES}"
                + IDLE * 3
            },
            "report",
        ),
    ),
    "_SAID_BEFORE": (
        0,
        Case(
            {
                2: section("report", "Relay rejects signed", "invoices over 7 MB", "Lunch")
                + section("echo", "Relay rejects signed invoices", "over 7 MB")
            },
            "report",
        ),
    ),
    "_ECHO_SHARE": (2, Case({2: REPORT, 9: section("echo", "Signed invoices over 7 MB: relay rejects")}, "report")),
    "_QUOTE_ECHO_SHARE": (
        2,
        Case({2: section("report", "The relay bounced two invoices of 7 MB"), 9: section("echo", FACT)}, "report"),
    ),
    "_SUMMARY_NAME": (re.compile("^$"), Case({2: REPORT, 3: section("brief", FACT)}, "report", is_with_last_log=True)),
    "_CONSOLIDATION_NAME": (
        re.compile("^$"),
        Case({2: IDLE, 3: section("reflect", FACT)}, None, is_with_last_log=True),
    ),
    "_UNSEEN_TEXTS": (
        0,
        Case(
            {2: section("report", FACT)},
            "report",
            f"{FACT}, {ASIDE}",
        ),
    ),
}


def write(box, case):
    box.commit({MEMORY: "# Memory\n"}, day="2025-01-01")
    for number, log in case.logs.items():
        day = str(date(2026, 1, 1) + timedelta(number - 1))
        is_together = case.is_with_last_log and number == max(case.logs)
        entry = {MEMORY: f"# Memory\n- {case.entry}\n"}
        box.commit({f"memory/logs/{day}.md": log} | (entry if is_together else {}), day=day)
    if not case.is_with_last_log:
        box.commit(entry, day=day)


def first_origin(box):
    box.drop_index()
    (entry,) = box.json("blame", MEMORY)["entries"]
    return entry["origins"][0]["heading"] if entry["origins"] else None


@pytest.mark.parametrize("name", PINS)
def test_a_constant_decides_its_case(box, monkeypatch, name):
    neutral, case = PINS[name]
    box.git("init", "-q")
    write(box, case)
    assert first_origin(box) == case.origin
    monkeypatch.setattr(inference if hasattr(inference, name) else ranking, name, neutral)
    assert first_origin(box) != case.origin


def test_no_constant_goes_unpinned():
    constants = {name for name in vars(inference) if re.fullmatch(r"_[A-Z0-9_]+", name)}
    assert constants - PINS.keys() == {"_MAX_ORIGINS", "_CACHED_PASSAGES"}
