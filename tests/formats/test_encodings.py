"""A file in a legacy encoding is refused by name, and is never mixed with UTF-8."""

import pytest

from memgit.formats.text import decode
from tests.commands.check.test_work_tree import found
from tests.support import MEMORY

HOT = "memories/MEMORY.md"
JAPANESE = "窯は月曜日に焚く"
LEGACY = [
    ("shift_jis", JAPANESE),
    ("shift_jis", "サーバ anvil"),
    ("euc_jp", JAPANESE),
    ("gbk", "窑炉每周一点火"),
    ("big5", "窯爐每週一點火"),
    ("euc_kr", "가마는 월요일에 땐다"),
    ("cp1251", "Печь топят по понедельникам"),
    ("koi8_r", "Печь топят по понедельникам"),
    ("cp1253", "Ο φούρνος ανάβει τη Δευτέρα"),
    ("cp1250", "Piec był gorący, może ostygnąć"),
]


@pytest.mark.parametrize(("codec", "text"), LEGACY)
def test_entries_in_a_legacy_encoding_are_refused_by_name(aeon, codec, text):
    data = f"- {text}\n- Tea at four\n".encode(codec)
    garbled, encoding = decode(data)
    assert encoding.encode(garbled, MEMORY) == data
    aeon.commit({MEMORY: data})
    for command in (["list"], ["add", "Café"], ["forget", "Tea"]):
        assert f"{MEMORY} is not UTF-8" in aeon.refused(*command)


@pytest.mark.parametrize("text", [JAPANESE, "Only ASCII"])
@pytest.mark.parametrize("codec", ["Shift_JIS", "EUC-JP"])
def test_a_section_sign_file_names_its_encoding_and_works_once_converted(hermes, codec, text):
    hermes.commit({HOT: f"{text}\n§\nTea at four".encode(codec)})
    assert f"`iconv -f {codec} -t utf-8`" in hermes.refused("add", "Clay")
    hermes.write({HOT: f"{text}\n§\nTea at four"})
    hermes.ok("add", "Clay")
    assert hermes.read(HOT) == f"{text}\n§\nTea at four\n§\nClay"
    hermes.ok("blame", HOT)


@pytest.mark.parametrize(
    "text",
    [
        "Grüße aus Köln, süß",
        "A informação não é pública",
        "« Déjà vu » à l\u2019été… ça coûte 5 €",
        "¿Qué pasó? ¡Mañana!",
        "Hyvää päivää, þýðing",
        "“Quoted” — 20 °C ± 2, ½ kg, £3\n§\nnext",
    ],
)
def test_western_text_is_still_read_as_cp1252(text):
    assert decode(text.encode("cp1252"))[0] == text


@pytest.mark.parametrize("data", [JAPANESE.encode() + b"\xff", b"cut off \xf0\x9f\x98", "é".encode() + b" \x92"])
def test_utf8_with_stray_bytes_stays_utf8(data):
    assert decode(data)[1].codec == "utf-8"


def test_utf32_is_read():
    assert decode(JAPANESE.encode("utf-32"))[0] == JAPANESE


def test_converting_a_file_loses_nothing(aeon):
    entries = "- [rule] 窯を守る\n" + "".join(f"- {JAPANESE[start:]}\n" for start in range(8))
    files = {MEMORY: entries, "memory/logs/2026-01-19.md": f"### kiln\n- {JAPANESE}\n"}
    aeon.commit({path: text.encode("shift_jis") for path, text in files.items()})
    aeon.write(files)
    assert found(aeon) == []
    aeon.commit()
    assert found(aeon) == []


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_garbled_topic_is_named_and_stops_nothing_else(aeon, is_committed):
    topic = "memory/topics/kiln.md"
    aeon.commit({topic: f"- {JAPANESE}\n- Glaze is blue\n".encode("shift_jis")})
    data = f"- {JAPANESE}\n- Glaze is green\n".encode("shift_jis")
    (aeon.commit if is_committed else aeon.write)({topic: data})
    for command in (["list"], ["search", "glaze"], ["status"], ["check"], ["check", "--fix"], ["flush"]):
        ran = aeon.ok(*command)
        assert topic in ran.out + ran.err
        assert "legacy encoding" in ran.out + ran.err
    aeon.ok("add", "Glaze dries overnight")
    aeon.ok("forget", "dries overnight")
    assert f"{topic} was not searched" in aeon.refused("forget", "is green")
    assert f"{topic} is not UTF-8" in aeon.refused("add", "Clay", "--file", topic)
    assert (aeon.root / topic).read_bytes() == data


def test_a_garbled_hot_file_does_not_stop_status_or_check(hermes):
    hermes.commit({HOT: f"{JAPANESE}\n§\nTea at four".encode("shift_jis")})
    for command in ("status", "check"):
        findings = hermes.json(command)["findings"]
        assert ("encoding", HOT) in [(finding["code"], finding["path"]) for finding in findings]


def test_a_log_waits_until_it_is_converted(aeon):
    log, text = "memory/logs/2026-01-19.md", f"### kiln\n- Lesson: {JAPANESE}\n"
    aeon.commit({log: text.encode("shift_jis")})
    before = aeon.texts()
    assert found(aeon) == ["warning encoding"]
    assert "this log was not read" in aeon.ok("flush").err
    assert aeon.texts() == before
    aeon.write({log: text})
    aeon.ok("flush")
    assert JAPANESE in aeon.texts()


def test_a_log_takes_only_ascii_and_is_not_archived(aeon):
    data = f"### kiln\n- {JAPANESE}\n".encode("shift_jis")
    logs = {"memory/logs/2025-10-01.md": data, "memory/logs/2026-01-20.md": data}
    aeon.commit({**logs, ".memgit/config.toml": "[flush]\nmax_daily_logs = 1\n"})
    assert "is not UTF-8" in aeon.refused("note", "kiln", "Café")
    aeon.ok("note", "kiln", "Cooled")
    assert "2025-10 was not archived" in aeon.ok("rotate").err
