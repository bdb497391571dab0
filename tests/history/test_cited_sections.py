"""OpenClaw's citations of lines in a log count as recorded sources."""

import pytest

LOG = "memory/2026-01-05.md"
KILN = "## 10:30 CET — Kiln\n- The kiln peaks at 1240 degrees\n- Cones are kept in the shed\n"
GLAZE = "## Glaze\n- Celadon needs two coats\n"
TEXT = f"# 2026-01-05\n\n{KILN}\n{GLAZE}"
DREAM = "## Light Sleep\n<!-- openclaw:dreaming:light:start -->\n- Candidate: The kiln peaks at 1240 degrees\n\n"
FACT = "The kiln peaks at 1240 degrees"


def scored(place):
    return f"[score=0.912 signals=2 recalls=4 avg=0.655 source={place}]"


PROMOTED = f"- {FACT} {scored(f'{LOG}:4-4')} <!-- importance: 6 -->\n"


def adopt(box, entry=PROMOTED, files=None):
    box.write({"MEMORY.md": f"# Memory\n\n- Answers should be brief\n{entry}", **(files or {LOG: TEXT})})
    box.ok("init", "--layout", "openclaw")
    return box


def origins_of(box, words="kiln peaks"):
    (entry,) = box.json("blame", words)["entries"]
    return [(origin["ref"], origin["basis"], origin["supported"]) for origin in entry["origins"]]


def assert_leads_to_the_kiln(box):
    assert origins_of(box) == [("logs/2026-01-05#kiln", "recorded", True)]
    (section,) = box.json("source", "kiln peaks")["sections"]
    assert (section["text"], section["basis"]) == (KILN.rstrip(), "recorded")


@pytest.mark.parametrize(
    "entry",
    [
        PROMOTED,
        f"- {FACT} [score=0.912 recalls=0 avg=0.655 source={LOG}:4]\n",
        f"- {FACT} {scored('memory' + chr(92) + '2026-01-05.md:4-4')}\n",
        f"- {FACT} Source: {LOG}#L4-L4 <!-- trigger: firing, 2nd shelf --> <!-- importance: 3 -->\n",
        f"- 10:30 CET — Kiln: {FACT}; Cones are kept in the shed {scored(f'{LOG}:4-5')}\n",
    ],
)
def test_each_spelling_is_a_recorded_source(box, entry):
    assert_leads_to_the_kiln(adopt(box, entry))
    assert box.json("verify", "kiln peaks")["entries"][0]["verdict"] == "supported"


@pytest.mark.parametrize(
    "later",
    [f"{TEXT}\n## Recap\n- {FACT}\n", f"# 2026-01-05\n\n{GLAZE}\n## Recap\n- {FACT}\n\n{KILN}", DREAM + TEXT, None],
    ids=["grown", "shifted", "dreamed", "deleted"],
)
def test_the_section_is_found_after_the_log_changed(box, later):
    adopt(box).commit({LOG: later})
    assert_leads_to_the_kiln(box)


def test_the_deletion_of_a_cited_log_breaks_nothing(box):
    adopt(box, f"{PROMOTED}- Celadon needs two coats Source: {LOG}#L8-L8\n").commit({LOG: None})
    assert [entry["verdict"] for entry in box.json("verify", "MEMORY.md")["entries"][1:]] == ["supported"] * 2
    assert "dead-pointer" not in box.ok("--json", "check").out


def test_lines_that_shifted_before_the_first_commit_are_found_by_their_words(box):
    assert_leads_to_the_kiln(adopt(box, files={LOG: f"\n{DREAM}{TEXT}"}))


def test_the_section_is_found_in_an_archive_without_git(box):
    archive = f"<!-- 2026-01-04.md -->\n## Clay\n- Wedge it\n\n<!-- 2026-01-05.md -->\n{TEXT}\n## Recap\n- {FACT}\n"
    box.write({"memory/MEMORY.md": PROMOTED.replace(LOG, "memory/logs/2026-01-05.md")})
    box.write({"memory/logs/archive/2026-01.md": archive, "memory/logs/2026-02-01.md": "## Clay\n- Dry it\n"})
    assert_leads_to_the_kiln(box)


def test_the_lines_are_those_of_the_named_file(box):
    other = "memory/2026-01-05-studio.md"
    adopt(box, PROMOTED.replace(LOG, other), {LOG: f"\n\n## Recap\n- {FACT}\n", other: TEXT})
    assert origins_of(box) == [("logs/2026-01-05-studio#kiln", "recorded", True)]


def test_an_entry_that_misquotes_its_lines_is_shown_up(box):
    adopt(box, PROMOTED.replace("1240", "1100"))
    assert origins_of(box)[0] == ("logs/2026-01-05#kiln", "recorded", False)


def test_a_log_that_was_never_here_is_recorded_but_missing(box):
    adopt(box, files={"memory/2026-01-06.md": GLAZE})
    assert origins_of(box) == [("logs/2026-01-05#L4-L4", "recorded", False)]
    assert "is not in the store" in box.refused("source", "kiln peaks")


@pytest.mark.parametrize("files", [{".gitignore": "memory/\n"}, {LOG: "# 2026-01-05\n"}], ids=["ignored", "behind"])
def test_a_citation_that_cannot_be_read_here_is_no_fault(box, files):
    (entry,) = adopt(box, files=files).json("verify", "kiln peaks", "--strict")["entries"]
    assert entry["verdict"] == "unknown" and "cannot be read from here" in entry["reason"]


@pytest.mark.parametrize(
    "entry",
    [f"- {FACT} {scored('memory/.dreams/session-corpus/2026-01-05.txt:4-4')}\n", f"- {FACT} `Source: {LOG}#L8-L8`\n"],
    ids=["no log", "quoted"],
)
def test_what_cites_no_log_is_left_to_inference(box, entry):
    assert [origin[:2] for origin in origins_of(adopt(box, entry))] == [("logs/2026-01-05#kiln", "inferred")]


def test_the_source_outlives_a_rewording_that_drops_the_citation(box):
    adopt(box).ok("edit", "kiln peaks", f"{FACT}.")
    assert_leads_to_the_kiln(box)


def test_a_pasted_citation_prints_its_section(box):
    assert GLAZE in adopt(box).ok("source", f"{LOG}#L8-L8").out
    assert "is not in the store" in box.refused("source", f"{LOG}#L80-L90")


def test_what_a_section_gave_is_listed_and_taken_back(box):
    adopt(box, "")
    before = box.read("MEMORY.md")
    box.append("MEMORY.md", f"<!-- openclaw-memory-promotion:memory:{LOG}:4:4 -->\n{PROMOTED}- Tea, not coffee\n")
    box.ok("commit")
    (entry,) = box.json("source", "logs/2026-01-05#kiln", "--entries")["entries"]
    assert entry["basis"] == "recorded"
    box.ok("undo", "--source", "logs/2026-01-05#kiln")
    assert box.read("MEMORY.md") == f"{before}- Tea, not coffee\n"
