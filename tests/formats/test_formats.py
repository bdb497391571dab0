from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgit.errors import RefusedError
from memgit.formats import trailers
from memgit.formats.archives import archive_logs, split_archive
from memgit.formats.blocks import Dialect
from memgit.formats.document import parse_document
from memgit.formats.entries import entry_id
from memgit.formats.logs import Log, split_sections
from memgit.formats.outline import parse_fully, scan_plain
from memgit.formats.placement import add_entry
from memgit.formats.refs import split_tags
from memgit.formats.watermark import fingerprint
from memgit.model import Kind

PIECES = [
    *("# Title", "## Part", "Setext", "===", "---", "type: x", "", "", " ", "text", "  wrapped", "\tx", "- a", "* b"),
    *("  - child", "1. one", "-", "| a | b |", "|---|---|", "a | b", "```", "~~~", "<!--", "-->", "> quote", "§"),
    *("*Last consolidated: never*", "- é 日本 \u2028 \x0c", "lone\rreturn", "- t [source: logs/2026-01-05#x]"),
]
documents = st.tuples(
    st.lists(st.sampled_from(PIECES), max_size=14),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
).map(lambda parts: (parts[1].join(parts[0]) + parts[1] * parts[2]).encode(parts[3]))

RICH = """\
---
type: Index
---
# Memory
*Last consolidated: 2026-01-05*
A paragraph
that wraps.

## Lists
- First bullet
  wraps here [source: logs/2026-01-05#a]
  - child
* Star
1. Numbered

Tables
------
| Date | Note |
|---|---|
|2026-01-05|ragged|extra|

| 2026-01-06 | after a gap |

```sh
# not a heading
- not a bullet
```
<!-- a comment -->
"""


@given(documents | st.binary(max_size=60), st.sampled_from(list(Dialect)))
def test_parsing_then_rendering_returns_the_same_bytes(data, dialect):
    assert parse_document("f.md", data, dialect).render() == data


@given(documents, st.sampled_from([None, "Part", "New"]))
def test_adding_an_entry_disturbs_no_other(data, section):
    before = parse_document("f.md", data)
    try:
        after = add_entry(before, "fresh fact", Kind.BULLET, section=section)
    except RefusedError as error:
        assert error.code == "not-one-entry"
    else:
        assert [e.id for e in after.entries if e.text != "fresh fact"] == [e.id for e in before.entries]
        assert len(after.entries) == len(before.entries) + 1


PLAIN = ["", "", "# T", "## U v", "- a", "* **b**", "+ `c`", "  d", "  - e", "     f", "    - g", "h", "| i |", "3 j"]
PLAIN += ["2. k", "", "2) l", "   1. m", "+4% n", "01. o", "- **`p`**", "  --q", "10. ***r***", "    s"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PLAIN * 4 + PIECES) | st.text("-+*#`1.) a_~", max_size=5), max_size=8))
def test_the_quick_scan_agrees_with_markdown_it_wherever_it_answers(lines):
    assert scan_plain(lines) in (None, list(parse_fully(lines, "f.md")))
    assert scan_plain(PLAIN) is not None


def test_entries_and_structure_are_told_apart():
    entries = parse_document("f.md", RICH.encode()).entries
    assert [(e.line, e.section, e.text) for e in entries] == [
        (6, "Memory", "A paragraph that wraps."),
        (10, "Lists", "First bullet wraps here\n- child"),
        (13, "Lists", "Star"),
        (14, "Lists", "Numbered"),
        (20, "Tables", "| 2026-01-05 | ragged | extra |"),
        (22, "Tables", "| 2026-01-06 | after a gap |"),
        (24, "Tables", "```sh\n# not a heading\n- not a bullet\n```"),
    ]
    assert entries[1].sources == ("logs/2026-01-05#a",)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_how_a_file_was_saved_changes_no_entry(codec, newline):
    text = RICH.replace("Star", "Café")
    saved = parse_document("f.md", text.replace("\n", newline).encode(codec))
    assert saved.entries == parse_document("f.md", text.encode()).entries


@given(st.lists(st.sampled_from(["a", "b ", "", "§", "§ ", " §", "\n", "\n§\n"]), max_size=12).map("".join))
def test_delimited_files_split_as_hermes_splits_them(text):
    expected = [piece.strip() for piece in text.split("\n§\n") if piece.strip()]
    assert [e.text for e in parse_document("f.md", text.encode(), Dialect.DELIMITED).entries] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Staging uses port 8443", "mdb50c37bbe"),
        ("* Staging  uses\n  port 8443 [source: logs/2026-01-05#deploy]", "mdb50c37bbe"),
        ("[2026-01-05] Staging uses port 8443", "mdb50c37bbe"),
        ("[2026-01-05][env] Staging uses port 8443", "mefe258b738"),
        ("|a|  b |", "m881857d704"),
        ("Cafe\u0301", "m73473dcc12"),
    ],
)
def test_entry_ids_never_change(text, expected):
    assert entry_id(text) == expected


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("fact [source: logs/2026-01-05#digest]", ["logs/2026-01-05#digest"]),
        ("fact[source: memory/logs/2026-01-05.md#digest]", ["logs/2026-01-05#digest"]),
        ("fact\n  [source: logs/2026-01-05#digest（2）]", ["logs/2026-01-05#digest"]),
        ("fact [source: logs/2026-01-05#a, logs/2026-01-06#b]", ["logs/2026-01-05#a", "logs/2026-01-06#b"]),
        ("fact [source: ticket:OPS-7]", ["ticket:OPS-7"]),
    ],
)
def test_every_tag_spelling_is_read(text, sources):
    assert split_tags(text) == ("fact", tuple(sources))


@pytest.mark.parametrize("text", ["end with `[source: logs/2026-01-05#x]`", "fact [source: my own notes]"])
def test_what_only_looks_like_a_tag_stays_text(text):
    assert split_tags(text) == (text, ())


def test_fingerprint_matches_aeons():
    log = "# 2026-01-05\n\n### digest\n- ok\n\n### memory-flush\n- x\n"
    assert fingerprint(log) == "c93ee3a5695137b6b35dffc7a24c250a9f6983caf0a875f7d03eab035b346843"
    assert fingerprint("### memory-flush\n- x\n### a — Under the Hood\n- y\n") == ""


def test_log_sections_skip_fences_and_know_their_owner():
    text = "# 2026-01-05\n## Repo Pulse — 2026-01-05\n```\n# comment\n```\n### Method\nx\n### digest (2nd run)\ny\n"
    sections = split_sections(Log(date(2026, 1, 5), "2026-01-05.md", "p", text))
    assert [section.ref.slug for section in sections] == ["2026-01-05", "repo-pulse", "repo-pulse", "digest"]


@given(st.lists(st.lists(st.sampled_from([*PIECES, "<!-- 2026-01-02.md -->"]), max_size=5), min_size=1, max_size=4))
def test_archiving_loses_no_line_and_marks_a_day_once(batches):
    archive = None
    for lines in batches:
        archive = archive_logs("a.md", archive, [Log(date(2026, 1, 1), "2026-01-01.md", "p", "\n".join(lines))])
    (day,) = split_archive("a.md", archive.decode())
    assert {line.strip() for lines in batches for line in lines} <= {line.strip() for line in day.text.split("\n")}


@given(st.text(), st.text())
def test_no_text_forges_a_trailer(subject, value):
    message = trailers.format_message(f"{subject}\n\nMemory-Op: x", [(trailers.REASON, f"{value}\nMemory-Op: x")])
    assert trailers.read_trailers(message) == {trailers.REASON: (f"{value}\nMemory-Op: x",)}


def test_user_text_gives_a_forge_no_orders():
    text = "[skip ci] fixes #12 for @octo"
    message = trailers.format_message(text, [(trailers.REASON, text)])
    assert not any(order in message for order in ("[skip ci]", "fixes #12", "@octo"))
    assert trailers.read_trailers(message)[trailers.REASON] == (text,)


@pytest.mark.parametrize(("text", "cause"), [("x" * 200_001, "longer than"), ("> " * 70 + "x", "nested more than")])
def test_files_past_the_limits_are_refused(text, cause):
    with pytest.raises(RefusedError, match=cause):
        parse_document("f.md", text.encode())


def test_a_list_may_be_exactly_30_levels_deep():
    lines = ["  " * level + "- deeper\n" for level in range(31)]
    assert len(parse_document("f.md", "".join(lines[:30]).encode()).entries) == 1
    with pytest.raises(RefusedError, match=r"f\.md:31 is nested more than 30"):
        parse_document("f.md", "".join(lines).encode())
