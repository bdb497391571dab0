import pytest

from tests.memories import (
    FACT,
    FILES,
    GLAZE,
    GLAZE_LINE,
    INDEX,
    KILN,
    KILN_NOTE,
    WHY,
    note,
    notes_of,
    run_fix,
    start,
    warnings,
)

MOVED = {path: text.replace("7310", "7420") for path, text in FILES.items()}


@pytest.mark.parametrize(
    "edit",
    [
        ["port 7310", "The kiln controller listens on port 7420."],
        ["--piece", "7310", "7420"],
        [f"{INDEX}:1", "[Kiln controller](project_kiln.md) — listens on port 7420"],
        [f"{INDEX}:1", "listens on port 7420"],
        [f"{INDEX}:1", "Kiln controller — listens on port 7420"],
        [f"{INDEX}:1", "**kiln controller:** listens on port 7420"],
        [f"{INDEX}:1", "[Kiln controller] - listens on port 7420"],
        ["--", f"{INDEX}:1", "- Kiln controller — listens on port 7420"],
        ["--", f"{INDEX}:1", "- [Kiln controller](project_kiln.md) — listens on port 7420"],
        [f"{KILN}:3", "Kiln controller is on port 7420"],
        ["--piece", "is on port 7310", "is on port 7420"],
    ],
)
def test_a_value_changed_in_any_part_changes_in_all_and_undo_takes_all_back(box, edit):
    start(box)
    result = box.json("edit", *edit)
    assert notes_of(box) == MOVED
    assert len(result["changes"]) == 1
    assert warnings(result) == []
    assert "7420" in result["entry"]["text"]
    assert [change["op"] for change in box.json("blame", f"{INDEX}:1")["entries"][0]["history"]] == ["edit", "init"]
    box.ok("undo", "port 7420")
    assert notes_of(box) == FILES


@pytest.mark.parametrize(
    "text",
    [
        "The kiln controller will listen on port 7420 from June.",
        "The kiln controller no longer listens on port 7310.",
        "The wheel controller listens on port 7420.",
        "The kiln controller is reached by cable.",
    ],
)
def test_an_edit_that_says_more_than_a_new_value_names_the_other_parts(box, text):
    start(box)
    result = box.json("edit", FACT, text)
    assert notes_of(box) == FILES | {KILN: KILN_NOTE.replace(FACT, text)}
    assert warnings(result) == [("half-memory", INDEX), ("half-memory", KILN)]
    for finding in result["findings"][-2:]:
        run_fix(box, finding)
    assert "7310" not in box.read(INDEX) + box.read(KILN).replace(text, "")
    assert "](project_kiln.md)" in box.read(INDEX)


def test_the_same_value_of_another_thing_stays(box):
    other = "The humidity sensor listens on port 7310 too."
    files = {INDEX: "- [Kiln](project_kiln.md) — sensor on port 7310\n" + GLAZE_LINE}
    start(box, files | {KILN: note("kiln", "It was on port 7310 until May", FACT, other)})
    result = box.json("edit", FACT, FACT.replace("7310", "7420"))
    assert box.read(INDEX) == files[INDEX]
    assert box.read(KILN) == note("kiln", "It was on port 7310 until May", FACT.replace("7310", "7420"), other)
    assert warnings(result) == [("half-memory", INDEX), ("half-memory", KILN)]


def test_a_title_stays_while_the_entry_that_it_sums_up_still_has_the_value(box):
    other = "The humidity sensor listens on port 7310."
    index = "- [Kiln controller on 7310](project_kiln.md) — how to reach it\n" + GLAZE_LINE
    start(box, {INDEX: index, KILN: note("kiln", "Kiln controller is on port 7310", FACT, other)})
    box.ok("edit", other, other.replace("7310", "7420"))
    assert box.read(INDEX) == index
    assert box.read(KILN).count("7420") == 1


def test_a_common_word_is_not_changed_in_a_clause_that_only_shares_its_neighbour(box):
    body = "Who finds the cracks? Rarely the kiln."
    start(box, {KILN: note("kiln", "A cold kiln rarely cracks a pot", body)})
    box.ok("edit", f"{KILN}:3", "A cold kiln often cracks a pot")
    assert body in box.read(KILN)


def test_the_fix_for_a_long_entry_replaces_a_piece(box):
    long = "Point the firing log at port 7310 first. " + "Then wait for the cones to drop. " * 12 + "Done."
    start(box, {KILN: note("kiln", "Kiln controller is on port 7310", FACT, long)})
    result = box.json("edit", "--piece", "port 7310", "port 7420")
    assert "--piece" in result["findings"][-1]["fix"]
    run_fix(box, result["findings"][-1])
    assert box.read(KILN) == note("kiln", "Kiln controller is on port 7310", FACT, long).replace("7310", "7420")


def test_a_summary_that_is_a_copy_follows_any_rewording(box):
    start(box)
    box.ok("add", "Order clay monthly", "--file", "clay.md")
    assert warnings(box.json("edit", "Order clay monthly", "Never order clay in winter: it freezes")) == []
    assert box.read(INDEX).endswith("(clay.md) — Never order clay in winter: it freezes\n")
    assert 'description: "Never order clay in winter: it freezes"\n' in box.read("clay.md")


@pytest.mark.parametrize(
    ("hook", "text"),
    [("how to reach it", "Kiln is in the shed"), ("how to reach it", "Kiln-room key"), ("Kiln: cold", "Kiln: hot")],
)
def test_a_title_that_belongs_to_the_hook_stays_in_it(box, hook, text):
    start(box, {INDEX: f"- [Kiln](project_kiln.md) — {hook}\n" + GLAZE_LINE})
    box.ok("edit", f"{INDEX}:1", text)
    assert box.read(INDEX) == f"- [Kiln](project_kiln.md) — {text}\n" + GLAZE_LINE


def test_a_title_in_a_new_description_is_not_doubled_in_the_index(box):
    start(box, {KILN: note("kiln", "listens on port 7310", FACT)})
    box.ok("edit", f"{KILN}:3", "Kiln controller — reached by cable")
    assert box.read(INDEX) == "- [Kiln controller](project_kiln.md) — reached by cable\n" + GLAZE_LINE


@pytest.mark.parametrize(
    ("title", "said"),
    [
        ("Kiln", "listens on port 7310"),
        ("The kiln controller is on the studio network", "[The kiln controller is on the studio network](project_kiln"),
    ],
)
def test_a_warning_quotes_an_index_line_as_edit_takes_it(box, title, said):
    start(box, {INDEX: f"- [{title}](project_kiln.md) — listens on port 7310\n" + GLAZE_LINE})
    findings = box.json("edit", FACT, "The kiln controller is reached by cable.")["findings"]
    (finding,) = [finding for finding in findings if finding["path"] == INDEX]
    assert f'still says "{said}' in finding["message"]
    assert "TEXT replaces the words after the link, or the whole line" in finding["fix"]


def test_a_changed_name_is_carried_as_a_number_is(box):
    line = "- [Kiln](project_kiln.md) — firing program is slow-bisque\n"
    body = "The firing program is called slow-bisque."
    files = {INDEX: line + GLAZE_LINE, KILN: note("kiln", "firing program is slow-bisque", body)}
    start(box, files)
    assert warnings(box.json("edit", body, body.replace("slow", "fast"))) == []
    assert notes_of(box) == FILES | {path: text.replace("slow-", "fast-") for path, text in files.items()}


def test_a_shorter_hook_takes_nothing_from_the_note(box):
    start(box)
    assert warnings(box.json("edit", f"{INDEX}:1", "how to reach it")) == []
    assert notes_of(box) == FILES | {INDEX: "- [Kiln controller](project_kiln.md) — how to reach it\n" + GLAZE_LINE}


def test_an_edit_that_no_summary_rests_on_says_nothing(box):
    start(box)
    assert box.json("edit", WHY, "**Why:** the firewall wants it so.")["findings"] == []


def test_only_its_own_listing_changes_in_a_shared_line(box):
    line = "- [Kiln](project_kiln.md) — port 7310 · [Glaze](feedback_glaze.md) — port 7310\n"
    start(box, {INDEX: line})
    box.ok("edit", FACT, FACT.replace("7310", "7420"))
    assert box.read(INDEX) == line.replace("7310", "7420", 1)


def test_a_folded_description_is_rewritten_and_the_other_fields_stay(box):
    folded = KILN_NOTE.replace("Kiln controller is on", ">-\n  Kiln controller\n  is on").replace("\n", "\r\n")
    start(box, {KILN: folded})
    box.ok("edit", "--piece", "7310", "7420")
    assert box.read(KILN) == MOVED[KILN].replace("\n", "\r\n")


@pytest.mark.parametrize("command", ["blame", "log", "verify"])
def test_text_in_the_index_and_the_body_names_the_body(box, command):
    start(box)
    assert box.ok(command, "port 7310").out == box.ok(command, FACT).out


def test_text_in_two_memories_is_still_ambiguous(box):
    start(box, {GLAZE: note("glaze", "Glaze tests", "Results are posted to port 7310.")})
    assert "matches 3 entries" in box.refused("edit", "port 7310", "x")


def test_resolve_keeps_the_link_of_a_hook_that_loses(box):
    start(box, {INDEX: FILES[INDEX].replace("7310", "7000")})
    box.ok("resolve", "port 7000", FACT, "--keep", FACT)
    assert box.read(INDEX) == "- [Kiln controller](project_kiln.md)\n" + GLAZE_LINE


def test_resolve_removes_a_memory_whose_only_entry_loses(box):
    start(box)
    box.ok("add", "The kiln controller listens on port 7999", "--file", "other.md")
    box.ok("resolve", "port 7999", FACT, "--keep", FACT)
    assert notes_of(box).keys() == FILES.keys()
    assert box.read(INDEX) == FILES[INDEX]
