"""A store as format 1 wrote it. Every later release must open it whole, so add to this file and never edit it."""

import json

import pytest

from tests.support import MEMORY

STATE = {
    "promoted": {"2026-01-19": ["m7b17564489"]},
    "flush": {"unread_since": "2025-12-01"},
    "retracted": {"mef14f4cdc2": {"date": "2026-01-10", "text": "Staging uses port 9443"}},
    "allowed-secrets": {"s3fa91c2e07": "2026-01-10"},
}
FILES = {
    ".memgit/config.toml": 'format = 1\nlayout = "aeon"\n',
    **{f".memgit/{name}.json": json.dumps({**state, "format": 1}) for name, state in STATE.items()},
    MEMORY: "# Memory\n*Last consolidated: 2026-01-19*\n",
    "memory/logs/archive/2025-12.md": "<!-- 2025-12-01.md -->\n### deploy\n- Staging uses port 8443\n",
    "memory/logs/2026-01-19.md": "### deploy\n- Lesson: migrate first\n- Lesson: Staging uses port 9443\n",
}
MESSAGE = """\
memory: add "Staging uses port 8443"

Memory-Op: add
Memory-Entry: mdb50c37bbe
Memory-Source: logs/2025-12-01#deploy
Memory-Reason: "it is so"
Memory-Run: 20260105T090000Z-7c1e
"""


@pytest.fixture
def stored(box):
    box.git("init", "-q")
    box.commit(FILES)
    box.commit({MEMORY: FILES[MEMORY] + "- Staging uses port 8443\n"}, MESSAGE)
    return box


def test_its_trailers_and_archive_are_read(stored):
    (origin,) = stored.json("blame", "mdb50c37bbe")["entries"][0]["origins"]
    assert (origin["ref"], origin["basis"], origin["supported"]) == ("logs/2025-12-01#deploy", "recorded", True)
    stored.ok("undo", "20260105T090000Z-7c1e")
    assert stored.texts() == []


def test_its_state_is_honoured(stored, tmp_path):
    assert stored.json("flush", "--questions", tmp_path / "q.json")["window"]["start"] == "2025-12-01"
    stored.ok("flush")
    assert stored.texts() == ["Staging uses port 8443"]


def test_a_newer_format_is_refused_by_name(stored):
    stored.write({".memgit/promoted.json": '{"format": 2}'})
    assert ".memgit/promoted.json has format 2" in stored.refused("flush")
