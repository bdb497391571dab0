"""`recall save`, `find` and `reindex`: a test for each rule about notes, names and the index."""

import json
from datetime import UTC, datetime

import pytest

from memgit import Judging, Store
from memgit.api import open_workspace
from memgit.recall.consistency import find_disagreements
from tests.recall.conftest import RULES
from tests.support import TOKEN

INDEX = "memories/MEMORY-INDEX.md"
NOTES = "memories/recall"


def words(name, day="2026-01-10", summary=None, *more):
    times = ("--start", f"{day}T09:00", "--end", f"{day}T09:40")
    return ("recall", "save", name, "--title", "Talk", *times, "--summary", summary or f"{name} on {day}.", *more)


def save(box, name, day="2026-01-10", *more):
    """Save a conversation on its own day."""
    box.today = day
    return box.json(*words(name, day, *more))


def notes(box):
    return sorted(file.name for file in (box.root / NOTES).iterdir())


def disagreements(box):
    return [(f.code, f.path, f.line) for f in find_disagreements(open_workspace(Store(box.root)).snapshot())]


def choosing(choice):
    def judge(request):
        return {"answers": [{"id": q["id"], "choice": choice, "items": []} for q in request["questions"]]}

    return Judging(judge)


def test_a_note_has_title_times_summary_decisions_outcome_pitfalls_and_skill_links(store):
    store.commit({"skills/garden/small-engines/SKILL.md": "---\nname: small-engines\n---\n"})
    more = ("--decision", "- Replace the plug", "--decision", "Keep the mower", "--outcome", "It runs.")
    more += ("--pitfall", "Old fuel misled us", "--skill", "small-engines", "--skill", "deleted-one")
    save(store, "Fix-Mower", "2026-01-10", "The plug was fouled.", *more, "--conversation", "c1")
    assert store.read(f"{NOTES}/Fix-Mower-1.md") == (
        "# Talk\n\n- Start: 2026-01-10 09:00\n- End: 2026-01-10 09:40\n- Conversation: c1\n\n"
        "## Summary\n\nThe plug was fouled.\n\n## Key decisions\n\n- Replace the plug\n- Keep the mower\n\n"
        "## Outcome\n\nIt runs.\n\n## Pitfalls and failures\n\n- Old fuel misled us\n\n## Skills\n\n"
        "- [small-engines](../../skills/garden/small-engines/SKILL.md)\n"
        "- [deleted-one](../../skills/deleted-one/SKILL.md) (not in this store)\n"
    )


def test_the_note_and_the_index_are_markdown_files_in_one_commit_that_can_be_cited(store):
    save(store, "Fix-Mower")
    assert store.git("show", "--format=", "--name-only").split() == [INDEX, f"{NOTES}/Fix-Mower-1.md"]
    assert (store.ops(), store.is_clean) == (["init", "recall"], True)
    assert "Fix-Mower on 2026-01-10." in store.ok("source", store.trailers("Memory-Source")[0]).out


def test_memory_md_is_never_modified_and_user_md_may_be(store):
    save(store, "Fix-Mower")
    store.refused("add", "A fact", "--file", "memories/MEMORY.md")
    store.refused("edit", "how memory works", "Something else")
    store.refused("forget", "how memory works")
    store.ok("add", "Has a lawn", "--file", "memories/USER.md")
    assert (store.read("memories/MEMORY.md"), "Has a lawn" in store.read("memories/USER.md")) == (RULES, True)


@pytest.mark.parametrize(
    ("typed", "file"),
    [
        ("Install-Porch Camera-Alerts", "Install-Porch_Camera-Alerts-1.md"),
        ("Mower - Fix", "Mower-Fix-1.md"),
        ("Fix-Mower-7.md", "Fix-Mower-1.md"),
        ("Plan-Budget-2027", "Plan-Budget-2027-1.md"),
        ("Réparer-Tondeuse", "Réparer-Tondeuse-1.md"),
    ],
)
def test_a_name_has_its_parts_in_any_order_with_underscores_for_spaces(store, typed, file):
    save(store, typed)
    assert (notes(store), disagreements(store)) == ([file], [])


@pytest.mark.parametrize(
    "name",
    ["Mower", "Fix the mower", "Mower-1", "../Fix-Mower", "/tmp/a-b", "a-b\\c", ".a-b", "a-b\nc", "a-" + "b" * 300],
)
def test_a_name_needs_two_parts_and_never_leaves_the_folder(store, name):
    assert "the name" in store.refused(*words(name), status=2)


@pytest.mark.parametrize("start", ["2026-01-10", "09:00", "2026-01-10T25:00", "2026-01-11T09:00"])
def test_start_and_end_need_a_date_and_a_time_in_order(store, start):
    assert "start" in store.refused(*words("Fix-Mower"), "--start", start, status=2)


def test_the_index_keeps_series_together_sorted_by_first_date_with_a_blank_line_between(store):
    for name, day in [("Fix-Mower", "2026-01-07"), ("Bake-Bread", "2026-01-09"), ("fix-mower", "2026-01-19")]:
        save(store, name, day)
    save(store, "Plan-Trip", "2025-12-30")
    save(store, "Paint-Shed", "2026-01-08")
    assert store.read(INDEX) == (
        "Plan-Trip-1.md\n12/30/25\n\nFix-Mower-1.md\n1/7/26\nFix-Mower-2.md\n1/19/26\n\n"
        "Paint-Shed-1.md\n1/8/26\n\nBake-Bread-1.md\n1/9/26\n"
    )
    assert store.json("recall", "reindex")["changes"] == []


def test_new_information_is_a_new_note_and_the_old_one_stays_as_it_was(store):
    save(store, "Fix-Mower")
    first = store.read(f"{NOTES}/Fix-Mower-1.md")
    assert save(store, "Fix-Mower-2", "2026-01-12", "The blade was bent.")["path"] == f"{NOTES}/Fix-Mower-2.md"
    assert store.read(f"{NOTES}/Fix-Mower-1.md") == first


def test_a_follow_up_with_nothing_new_creates_no_note(store):
    save(store, "Fix-Mower", "2026-01-10", "The plug was fouled. It runs now.")
    before = store.state()
    ran = store.ok(*words("Fix-Mower", "2026-01-12", "it runs  now"))
    assert (ran.out, store.state()) == (f"nothing new: {NOTES}/Fix-Mower-1.md says it already\n", before)


def test_a_return_to_an_earlier_state_news(store):
    for day, summary in [("10", "It is broken."), ("11", "It runs."), ("12", "It is broken.")]:
        assert save(store, "Fix-Mower", f"2026-01-{day}", summary)["new"]


@pytest.mark.parametrize(("choice", "count"), [("nothing-new", 1), ("keep", 2)])
def test_a_judge_decides_whether_other_words_say_anything_new(store, choice, count):
    save(store, "Fix-Mower", "2026-01-10", "We replaced the fouled spark plug of the mower.")
    when = datetime(2026, 1, 12, 9, tzinfo=UTC)
    summary = "The mower's fouled spark plug was replaced."
    Store(store.root).recall.save(
        "Fix-Mower", title="Talk", start=when, end=when, summary=summary, judging=choosing(choice)
    )
    assert len(notes(store)) == count


def test_a_resumed_conversation_always_joins_its_series(store):
    save(store, "Fix-Mower", "2026-01-10", None, "--conversation", "c1")
    save(store, "Bake-Bread", "2026-01-11")
    result = save(store, "Bake-Bread", "2026-01-15", "Now the wheel is loose.", "--conversation", "c1")
    assert (result["path"], result["questions"]) == (f"{NOTES}/Fix-Mower-2.md", [])
    found = store.json("recall", "find", "bread", "--conversation", "c1")["matches"]
    assert [(m["series"], m["certain"]) for m in found] == [("Fix-Mower", True), ("Bake-Bread", False)]


def test_a_summary_cannot_claim_another_conversation(store):
    save(store, "Fix-Mower", "2026-01-10", "Quoted text:\n- Conversation: c9")
    assert store.json("recall", "find", "--conversation", "c9")["matches"] == []


def test_an_unsure_match_is_a_question_that_shows_the_matching_note_and_loses_nothing(store):
    save(store, "Fix-Lawn_Mower", "2026-01-10", "The plug was fouled.")
    [question] = save(store, "Repair-Lawnmower", "2026-01-12", "The blade was bent.")["questions"]
    assert "The plug was fouled." in question["evidence"]["candidates"][0]["latest_notes"][0]
    assert notes(store) == ["Fix-Lawn_Mower-1.md", "Repair-Lawnmower-1.md"]


@pytest.mark.parametrize("is_saved_first", [False, True])
def test_different_conversations_on_one_subject_share_a_series(store, tmp_path, is_saved_first):
    save(store, "Fix-Lawn_Mower", "2026-01-10", "The plug was fouled.", "--conversation", "c1")
    again = words("Repair-Lawnmower", "2026-01-12", "The blade was bent.", "--conversation", "c2")
    store.today = "2026-01-12"
    if is_saved_first:
        store.ok(*again)
    [question] = store.json(*again, "--questions", tmp_path / "q.json")["questions"]
    (tmp_path / "a.json").write_text(json.dumps({"answers": [{"id": question["id"], "choice": "first", "items": []}]}))
    store.ok(*again, "--answers", tmp_path / "a.json")
    assert store.read(INDEX) == "Fix-Lawn_Mower-1.md\n1/10/26\nFix-Lawn_Mower-2.md\n1/12/26\n"
    assert (disagreements(store), store.trailers("Memory-Judge")) == ([], ["answers"])


def test_without_a_match_a_new_series_starts_and_a_shared_verb_is_no_match(store):
    save(store, "Fix-Mower", "2026-01-10", "The plug was fouled.")
    result = save(store, "Fix-Sink", "2026-01-11", "A washer had split.")
    assert (result["path"], result["questions"]) == (f"{NOTES}/Fix-Sink-1.md", [])


def test_find_ranks_by_name_and_by_content(store):
    save(store, "Plan-Garden", "2026-01-09", "Borrow a lawnmower, and sow beans.")
    save(store, "Fix-Lawnmower", "2026-01-10", "The carburettor was clogged.")
    save(store, "Bake-Bread", "2026-01-11", "Rye needs more water.")

    def found(query):
        return [match["series"] for match in store.json("recall", "find", query)["matches"]]

    assert found("mower") == ["Fix-Lawnmower"]
    assert found("lawn mower") == ["Fix-Lawnmower", "Plan-Garden"]
    assert (found("clogged carburettors"), found("summary")) == (["Fix-Lawnmower"], [])
    assert store.ok("recall", "find", "bake-bread").out == "Bake-Bread  (1 note, since 2026-01-11, same name)  Talk\n"


def test_the_fields_may_come_as_json(store):
    fields = {"name": "Fix-Mower", "title": "T", "start": "1/10/26 2:30 PM", "end": "2026-01-10T15:00:00Z"}
    stdin = json.dumps({**fields, "summary": "S", "decisions": ["a", "b"], "pitfall": "p"})
    assert "month first, as 2026-01-10" in store.ok("recall", "save", stdin=stdin).err
    note = store.read(f"{NOTES}/Fix-Mower-1.md")
    assert "- Start: 2026-01-10 14:30\n- End: 2026-01-10 15:00+00:00" in note
    assert "- a\n- b\n" in note
    assert "- p\n" in note


@pytest.mark.parametrize(
    ("stdin", "cause"),
    [("", "--title"), ("{", "not JSON"), ("[]", "object"), ('{"sumary": ""}', "sumary"), ('{"title": 1}', "string")],
)
def test_bad_json_is_refused_with_its_cause(store, stdin, cause):
    assert cause in store.refused("recall", "save", "Fix-Mower", stdin=stdin, status=2)


def test_a_secret_is_refused_and_a_dry_run_changes_nothing(store):
    assert TOKEN not in store.refused(*words("Fix-Mower", "2026-01-10", f"Use {TOKEN}"))
    assert TOKEN not in store.refused(*words(f"Use-{TOKEN}", "2026-01-10", "x"))
    before = store.state()
    assert store.ok(*words("Fix-Mower"), "--dry-run").out == 'would recall Fix-Mower-1: "Talk"\n'
    assert store.state() == before


@pytest.mark.parametrize("settings", [{}, {".memgit/config.toml": "format = 1\n[recall]\nidle_minutes = 5\n"}])
def test_a_first_note_does_not_turn_a_hermes_home_into_the_recall_layout(box, settings):
    box.git("init", "-q")
    box.commit({"memories/MEMORY.md": "One\n§\nTwo", **settings})
    save(box, "Fix-Mower")
    box.ok("add", "Three")
    assert box.texts() == ["One", "Two", "Three"]


def test_a_layout_without_recall_says_so(aeon):
    assert "--layout recall" in aeon.refused(*words("Fix-Mower"))


BY_HAND = (
    "# Index\r\n\r\nFix-Mower-1.md\\\r\n1/9/26\\\r\nBake-Rye\\_Bread-1.md\\\r\nJanuary 3, 2026\\\r\n"
    "Fix-Mower-2.md\\\r\n2026-01-12 <-- resumed\r\nFix-Mower-2.md\\\r\n1/13/26\r\n\r\nGone-Away-1.md\\\r\n1/14/26\r\n"
)


@pytest.fixture
def by_hand(box):
    box.git("init", "-q")
    files = {
        f"{NOTES}/{name}.md": "Text.\n" for name in ("Fix-Mower-1", "Fix-Mower-2", "Bake-Rye_Bread-1", "Tidy-Loft-1")
    }
    box.commit({"memories/MEMORY-INDEX.MD": BY_HAND, **files}, day="2026-01-16")
    box.commit({f"{NOTES}/Plan-Trip-1.md": "# Trip\n\n**Start:** 1/5/26 8:00 AM\n"})
    return box


def test_duplicate_numbers_orphans_and_missing_files_are_found(by_hand):
    by_hand.write({f"{NOTES}/Fix-Mower-01.md": "Twin.\n"})
    assert disagreements(by_hand) == [
        ("recall-duplicate", "memories/MEMORY-INDEX.MD", 9),
        ("recall-missing", "memories/MEMORY-INDEX.MD", 12),
        ("recall-orphan", f"{NOTES}/Fix-Mower-01.md", None),
        ("recall-duplicate", f"{NOTES}/Fix-Mower-1.md", None),
        ("recall-orphan", f"{NOTES}/Plan-Trip-1.md", None),
        ("recall-orphan", f"{NOTES}/Tidy-Loft-1.md", None),
    ]


def test_save_adds_only_its_own_lines_to_a_hand_written_index(by_hand):
    save(by_hand, "Gone-Away", "2026-01-18")
    assert by_hand.read("memories/MEMORY-INDEX.MD") == BY_HAND + "Gone-Away-2.md\\\r\n1/18/26\\\r\n"


def test_reindex_rebuilds_the_index_without_losing_dates_or_remarks(by_hand):
    assert "Gone-Away-1.md (1/14/26) has no file" in by_hand.ok("recall", "reindex").err
    assert by_hand.read("memories/MEMORY-INDEX.MD").replace("\\\r\n", "\r\n").split("\r\n") == [
        *("# Index", "", "Bake-Rye_Bread-1.md", "1/3/26", "", "Plan-Trip-1.md", "1/5/26", ""),
        *("Fix-Mower-1.md", "1/9/26", "Fix-Mower-2.md", "1/12/26 <-- resumed (also listed as 1/13/26)", ""),
        *("Tidy-Loft-1.md", "1/16/26", ""),
    ]
    assert (disagreements(by_hand), by_hand.json("recall", "reindex")["changes"]) == ([], [])


def test_a_deleted_index_comes_back_from_the_notes(store):
    save(store, "Fix-Mower", "2026-01-07")
    save(store, "Bake-Bread", "2026-01-03")
    index = store.read(INDEX)
    store.write({INDEX: None})
    store.ok("recall", "reindex")
    assert store.read(INDEX) == index


def test_undoing_a_save_takes_out_the_note_and_its_lines_and_leaves_later_ones(store):
    save(store, "Fix-Mower", "2026-01-07")
    commit = save(store, "Bake-Bread", "2026-01-08")["changes"][0]["commit"]
    save(store, "Fix-Mower", "2026-01-09")
    store.ok("undo", commit)
    assert (store.read(INDEX), disagreements(store)) == ("Fix-Mower-1.md\n1/7/26\nFix-Mower-2.md\n1/9/26\n", [])


def test_saves_at_the_same_time_get_different_numbers(store):
    running = [store.spawn(*words("Fix-Mower", "2026-01-10", f"Finding {n}.")) for n in range(3)]
    assert [(process.communicate()[1], process.returncode) for process in running] == [("", 0)] * 3
    assert (notes(store), disagreements(store)) == ([f"Fix-Mower-{n}.md" for n in (1, 2, 3)], [])


def test_the_index_gives_the_day_a_note_was_created_and_reindex_finds_it_again(store):
    store.ok(*words("Fix-Mower", "2026-01-03"))
    assert store.read(INDEX) == "Fix-Mower-1.md\n1/20/26\n"
    store.today = "2026-02-01"
    store.write({INDEX: None})
    store.ok("recall", "reindex")
    assert store.read(INDEX) == "Fix-Mower-1.md\n1/20/26\n"


@pytest.mark.parametrize("how", ["undone", "deleted", "deleted and committed"])
def test_a_number_is_never_used_twice_so_an_old_ref_keeps_its_note(store, how):
    save(store, "Fix-Mower")
    index = store.read(INDEX)
    save(store, "Fix-Mower", "2026-01-11", "The blade was bent.")
    if how == "undone":
        store.ok("undo", "HEAD")
    else:
        (store.write if how == "deleted" else store.commit)({INDEX: index, f"{NOTES}/Fix-Mower-2.md": None})
    assert save(store, "fix-mower-3", "2026-01-12", "The wheel was loose.")["path"] == f"{NOTES}/Fix-Mower-3.md"
    assert "The blade was bent." in store.ok("source", "recall/Fix-Mower-2.md").out
    assert disagreements(store) == []


def test_a_skill_is_linked_by_the_name_in_its_front_matter(store):
    store.commit({"skills/garden/engines/SKILL.md": "---\nname: small-engines\n---\n"})
    path = save(store, "Fix-Mower", "2026-01-10", None, "--skill", "small-engines")["path"]
    assert store.read(path).endswith("- [small-engines](../../skills/garden/engines/SKILL.md)\n")


def test_a_name_that_could_never_be_committed_is_refused_as_a_name(store):
    assert "is like that of a key" in store.refused(*words("id_rsa-Rotate"), status=2)


def test_a_missing_note_is_answered_with_a_search_that_finds_its_series(hermes):
    hermes.write({"memories/recall/Fix-Mower-1.md": "# Mower trouble\n"})
    assert "`memgit recall find -- Fix-Mower-2`" in hermes.refused("source", "recall/Fix-Mower-2.md")
    assert "Fix-Mower" in hermes.ok("recall", "find", "--", "Fix-Mower-2").out


def test_a_store_without_notes_is_not_told_to_replace_its_layout(aeon):
    assert "`memgit -C FOLDER init --layout recall`" in aeon.refused("recall", "find", "mower")
