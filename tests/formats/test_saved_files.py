"""Files as people really save them give the same flush as clean ones."""

import re

import pytest

from tests.support import AEON_MEMORY, MEMORY

LOG = "### deploy\n- Lesson: the café closes\n  at nine\n- all green\n"
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "no final newline": lambda text: text.rstrip().encode(),
    "tabs": lambda text: text.replace("\n- ", "\n-\t").replace("\n  ", "\n\t").encode(),
    "stars": lambda text: text.replace("\n- ", "\n* ").encode(),
    "pluses": lambda text: text.replace("\n- ", "\n+ ").encode(),
    "numbers": lambda text: text.replace("\n- ", "\n1. ").replace("\n  ", "\n   ").encode(),
    "no-break spaces": lambda text: text.replace("\n- ", "\n-\xa0").encode(),
    "underlined": lambda text: re.sub(r"(?m)^##+ (.*)", r"\1\n-----", text).encode(),
    "upper case": lambda text: re.sub(r"(?m)^#.*|Lesson:|Last consolidated", lambda m: m[0].upper(), text).encode(),
    "other date": lambda text: text.replace("2026-01-18", "2026/1/18").encode(),
    "written date": lambda text: text.replace("2026-01-18", "January 18, 2026").encode(),
}
EXPECTED = [
    ("lessons learned", "Digests stay under 4000 characters", []),
    ("lessons learned", "The mail relay drops large attachments", []),
    ("lessons learned", "the café closes at nine", ["logs/2026-01-19#deploy"]),
    ("next priorities", "Write the spring newsletter", []),
]


def flushed(store):
    result = store.json("flush")
    assert result["window"]["start"] == "2026-01-18"
    assert store.is_clean
    return [(e["section"].lower(), e["text"], e["sources"]) for e in store.json("list")["entries"]]


@pytest.mark.parametrize("form", FORMS)
def test_any_way_of_saving(aeon, form):
    aeon.commit({MEMORY: FORMS[form](AEON_MEMORY), "memory/logs/2026-01-19.md": FORMS[form](LOG)})
    assert flushed(aeon) == EXPECTED
    assert "café" in aeon.ok("source", "café").out
    aeon.ok("undo", "café")
    assert len(aeon.texts()) == 3


@pytest.mark.parametrize("name", ["2026-1-19.md", "2026_01_19.MD", "20260119.md", "2026.01.19.md"])
def test_any_spelling_of_a_file_name(aeon, name):
    aeon.commit({MEMORY: None, "memory/Memory.MD": AEON_MEMORY, f"memory/logs/{name}": LOG})
    assert flushed(aeon) == EXPECTED


def test_paths_outside_ascii(box):
    box.git("init", "-q")
    box.commit({"mémoire 記憶/memory/MEMORY.md": AEON_MEMORY, "mémoire 記憶/memory/logs/2026-01-19.md": LOG})
    store = type(box)(box.root / "mémoire 記憶")
    assert flushed(store) == EXPECTED
    store.ok("add", "Tea at four", "--file", 'topics/thé "vert".md')
    assert len(store.json("blame", "Tea at")["entries"][0]["history"]) == 1


def test_text_that_an_encoding_cannot_hold_names_the_cause(aeon):
    aeon.commit({MEMORY: "- café\n".encode("cp1252")})
    assert "saved as cp1252" in aeon.refused("add", "日本")


def test_a_file_past_the_size_limit_is_refused(aeon):
    with (aeon.root / "memory/huge.md").open("wb") as file:
        file.truncate(33 << 20)
    assert "larger than 32 MiB" in aeon.run("list").err
