"""The id of one question of each kind.

An id hashes the kind, the names of the choices and the evidence. A file of answers that somebody keeps applies
only for as long as the same store gives the same ids.
"""

import pytest

from tests.released.stores import QUEUE, dated, end_conversation, fill, saving, skill
from tests.support import AEON_MEMORY, MEMORY

LOG = "memory/logs/2026-01-19.md"


def ids(store, kind, *words):
    """Some questions are put only to a judge, and `--questions` stands in for one."""
    result = store.run("--json", *words, "--questions", store.root.parent / "questions.json").json
    return [question["id"] for question in result["questions"] if question["kind"] == kind]


@pytest.mark.parametrize(
    ("kind", "entries", "limit", "expected"),
    [
        ("review", [(20, "task", "Renew the shop domain")], 2200, "q3163f97a897c"),
        ("review", [(100, "rel:Ana", "Runs the choir")], 2200, "q22ed6ab3e617"),
        ("duplicate", [(1, "env", "Relay is slow"), (9, "fact", "The relay is slow")], 2200, "q4ad69b2040ec"),
        ("duplicate-of-protected-first", [(9, "rule", "Never push"), (1, "fact", "Never push")], 2200, "q290e131c297d"),
        (
            "duplicate-of-protected-second",
            [(9, "fact", "Never push"), (1, "rule", "Never push")],
            2200,
            "q088c5d0746cb",
        ),
        ("make-room", [(1, "fact", "The build server is called anvil")], 60, "q90fd519cd101"),
        ("preference", [(1, "pref", "Likes answers short and plain")], 60, "q3c99233cc6bb"),
        ("shorten-rule", [(1, "rule", "Never deploy unless the build is green")], 50, "q772c38bfcf25"),
    ],
)
def test_gc_asks_about_entries(hermes, kind, entries, limit, expected):
    fill(hermes, *(dated(*entry) for entry in entries), limit=limit)
    hermes.write({"episodes/2026-01-18.md": "- Renewed the shop domain for two years\n- Lunch with Ana\n"})
    assert ids(hermes, kind, "gc") == [expected]


def test_gc_asks_about_a_queued_line(hermes):
    fill(hermes, dated(9, "pref", "The user wants the weekly report as a PDF"), limit=100)
    hermes.write({QUEUE: "memory\t[pref] The user wants the weekly report as a PDF on Mondays\n"})
    assert ids(hermes, "queued", "gc") == ["qbdd6ecbc1e2d"]


def test_flush_asks_what_to_promote(aeon):
    aeon.commit({LOG: "### deploy\n- Staging answered only on port 8443\n"})
    assert ids(aeon, "promote", "flush") == ["q0cbd0b934341"]
    assert ids(aeon, "promote", "flush", "staging") == ["q7c27f03292ac"]


def test_flush_asks_what_to_prune(aeon):
    aeon.commit({LOG: "### news\n- Wrote the spring newsletter and sent it\n"})
    assert ids(aeon, "prune", "flush") == ["q95e383f7fead"]


def test_flush_asks_for_a_summary(aeon):
    steps = ", then ".join(f"check valve {n}" for n in range(20))
    aeon.commit({MEMORY: f"{AEON_MEMORY}\n## Boiler\n- To restart the boiler, {steps}\n"})
    assert ids(aeon, "summary", "flush") == ["q2e5a313168cd"]


def test_resolve_asks_about_a_conflict(aeon):
    aeon.commit({LOG: "### deploy\n- Staging uses port 9443\n"}, day="2026-01-19")
    aeon.commit({MEMORY: f"{AEON_MEMORY}- Staging uses port 8443\n"}, day="2026-01-19")
    aeon.commit({MEMORY: f"{AEON_MEMORY}- Staging uses port 8443\n- Staging uses port 9443\n"})
    assert ids(aeon, "conflict", "resolve") == ["q08a2ce695d70"]


def test_skills_asks_about_a_claim(hermes):
    hermes.commit(skill("browse", "The browser tool does not work. Use curl."))
    hermes.today = "2026-03-01"
    assert ids(hermes, "claim", "skills", "claims") == ["q02a9b1df043d"]


def test_recall_save_asks_for_the_series_and_whether_there_is_news(hermes):
    hermes.ok(*saving("Fix-Mower", "The plug was fouled."))
    similar = saving("Repair-Mower", "The plug was fouled again.", "2026-01-12")
    assert ids(hermes, "recall-series", *similar) == ["qe14c3e180829"]
    reworded = saving("Fix-Mower", "Fouled was the plug.", "2026-01-12")
    assert ids(hermes, "recall-news", *reworded) == ["qd8a4e07fde79"]


def test_recall_due_asks_for_a_note_or_a_follow_up(hermes):
    end_conversation(hermes)
    assert ids(hermes, "recall-note", "recall", "due") == ["q30becb86426b"]
    hermes.ok(*saving("Fix-Mower", "The plug was fouled."))
    assert ids(hermes, "recall-follow-up", "recall", "due") == ["q0969a54c24ff"]
