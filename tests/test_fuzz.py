"""Our own parsers take any input without a crash, and keep their promises on it.

MEMGIT_TEST_FUZZ sets the number of examples. Each `@example` is something that a longer run once found.
"""

import os
from contextlib import suppress
from datetime import date

from hypothesis import example, given, settings
from hypothesis import strategies as st

import memgit
from memgit.formats.archives import archive_logs, split_archive
from memgit.formats.blocks import Dialect
from memgit.formats.document import parse_document
from memgit.formats.entries import ENTRY_ID, entry_id, read_stamp
from memgit.formats.logs import Log, find_sections, log_day, split_sections
from memgit.formats.pointers import find_pointers
from memgit.formats.refs import format_tags, parse_ref, split_tags
from memgit.formats.trailers import read_trailers
from memgit.formats.watermark import fingerprint, read_date_line, read_watermark
from memgit.recall.consistency import find_disagreements
from memgit.secrets import find_secrets, hide_secrets
from memgit.store.layouts import LAYOUTS
from memgit.store.settings import FlushSettings, read_settings
from memgit.store.snapshot import Snapshot
from memgit.upkeep.flush.marks import find_facts
from tests.formats.test_formats import PIECES
from tests.support import TOKEN

SCRAPS = [
    *PIECES,
    *(
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\x00",
        "\x85",
        "\xa0",
        "İ",
        "ſep 5",
        "٣",
        "²",
        "½",
        "_",
        "`",
        "**",
        "|",
        "\\|",
        "[",
        "]",
    ),
    *(
        "2026-01-05",
        "2026-13-45",
        "0000-00-00",
        "5/10/26",
        "May 5",
        "1,500",
        "1e999",
        "9" * 30,
        "#12",
        ":",
        "：",
        "-1.md",
    ),
    *("logs/", "#", "[source: ", "sha256:", "recall/", "[2026-01-05]", "[rule]", "Lesson: ", "Title: ", "### article"),
    *("Memory-Op: ", '"', "{", '{"a": 1}', "password is ", TOKEN, "<!-- 2026-01-02.md -->", "not ", "(was ", "[flush]"),
]
texts = st.lists(st.sampled_from(SCRAPS) | st.text(max_size=3), max_size=12).map("".join)
fuzz = settings(max_examples=int(os.environ.get("MEMGIT_TEST_FUZZ", "100")))


@fuzz
@given(texts, st.sampled_from(list(Dialect)))
def test_entries_and_records(text, dialect):
    document = parse_document("f.md", text.encode(), dialect)
    assert document.render() == text.encode()
    for entry in document.entries:
        assert ENTRY_ID.fullmatch(entry.id)
        assert entry.id == entry_id(entry.text)
        assert read_stamp(entry.text).body in entry.text
        with suppress(memgit.RefusedError):
            assert len(document.without([entry]).entries) == len(document.entries) - 1


@fuzz
@given(texts, texts)
def test_logs(text, name):
    log = Log(date(2026, 1, 5), "2026-01-05.md", "p", text)
    for section in split_sections(log):
        if section.is_evidence:
            assert find_sections([log], parse_ref(str(section.ref)))
            assert all(fact.text for fact in find_facts(section, FlushSettings()))
    assert len(split_archive("a", archive_logs("a", None, [log]).decode())) == 1
    assert len(fingerprint(text)) in (0, 64)
    assert {type(log_day(name + ".md")), type(read_date_line(text))} <= {date, type(None)}
    assert read_watermark(text) is None


@fuzz
@given(st.sampled_from(["", "logs/2026-01-05#", "recall/", "kind:"]), texts)
def test_refs(prefix, text):
    if ref := parse_ref(prefix + text):
        assert parse_ref(str(ref)) == ref
        assert split_tags(f"fact {format_tags([str(ref)])}") == ("fact", (str(ref),))
    assert all(parse_ref(source) for source in split_tags(text)[1])
    assert all(find_pointers(text))


@fuzz
@given(texts)
def test_trailers(text):
    assert read_trailers(f"{text}x\n\nMemory-Op: add\n") == {"Memory-Op": ("add",)}
    assert all(isinstance(value, str) for values in read_trailers(text).values() for value in values)


class NoFiles:
    def list(self, folder, *, deep):
        return []

    def read(self, path):
        return None


@fuzz
@given(texts)
def test_the_recall_index(text):
    files = {"memories/MEMORY-INDEX.md": text.encode(), "memories/recall/Lone-Note-1.md": b"x"}
    snapshot = Snapshot(LAYOUTS["recall"], read_settings(None), NoFiles()).with_files(files)
    assert "recall-orphan" in {finding.code for finding in find_disagreements(snapshot)}


@fuzz
@given(texts)
def test_settings(text):
    with suppress(memgit.MemgitError):
        assert read_settings(text.encode()).flush.max_idle_days == 7


@fuzz
@given(texts, texts)
@example("", f"glued{TOKEN}")
def test_comparison_and_secrets(first, second):
    assert memgit.compare(first, second) in set(memgit.Relation)
    assert memgit.compare(first, first) == "duplicate"
    assert TOKEN not in hide_secrets(f"{first} {TOKEN} {second}")
    assert all(first[secret.start :].startswith(secret.value) for secret in find_secrets(first))
