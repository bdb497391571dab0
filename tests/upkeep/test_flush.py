import re
from itertools import permutations
from pathlib import Path

import pytest

from memgit.formats import document
from memgit.upkeep.flush.steps import STEP_NAMES
from tests.support import AEON_MEMORY, MEMORY, TOKEN

LOG = "memory/logs/2026-01-19.md"
TAG = "[source: logs/2026-01-19#deploy]"


def flush_log(store, text, *args):
    store.append(LOG, text)
    return store.json("flush", *args)


def stored(store):
    return "\n".join(store.texts())


def test_a_flush_promotes_reports_and_stamps_and_a_second_does_nothing(aeon):
    result = flush_log(aeon, "### deploy\n- Lesson: migrate before restarting\n- all green\n")
    assert aeon.read() == AEON_MEMORY.replace("01-18", "01-20").replace(
        "ments\n", f"ments\n- migrate before restarting {TAG}\n"
    )
    assert aeon.ops() == ["capture", "promote", "note", "stamp"]
    assert aeon.trailers("Memory-Source", "HEAD~2") == ["logs/2026-01-19#deploy"]
    assert result["unread_sections"] == 1
    assert "MEMORY_FLUSH_OK" not in aeon.read("memory/logs/2026-01-20.md")
    head = aeon.head
    assert aeon.json("flush")["idle"]
    assert (aeon.head, aeon.is_clean) == (head, True)


@pytest.mark.parametrize(
    ("bullet", "section", "text"),
    [
        ("- **Lesson:** keep it short", "Lessons Learned", "keep it short"),
        ("* **Root cause**: the disk\n  was full", "Lessons Learned", "Root cause: the disk was full"),
        ("- step\n  - Workaround: retry twice", "Lessons Learned", "Workaround: retry twice"),
        ("1. ⚠️ note for future: renew in May", "Lessons Learned", "renew in May"),
        ("- Lessons:\n  - one thing", "Lessons Learned", "one thing"),
        ("Decision: we ship on Mondays", "Decisions", "we ship on Mondays"),
    ],
)
def test_marked_bullets_are_promoted_however_they_are_written(aeon, bullet, section, text):
    flush_log(aeon, f"## Deploy — 2026-01-19\n{bullet}\n")
    tagged = [e for e in aeon.json("list")["entries"] if e["sources"] == ["logs/2026-01-19#deploy"]]
    assert [(entry["section"], entry["text"]) for entry in tagged] == [(section, text)]


@pytest.mark.parametrize(
    "log",
    [
        "### deploy\n- Lesson: none\n- Note: unmarked\n```\n- Lesson: quoted\n```\n",
        "## Memory Flush — 2026-01-19\n- Lessons Learned: added one\n",
        "### deploy — under the hood\n- Lesson: a footer\n",
        "### deploy\n- Lesson: digests stay under 4000 characters.\n",
        f"### deploy\n- Remember: CI uses {TOKEN}\n",
    ],
)
def test_what_is_unmarked_stored_or_secret_is_not_promoted(aeon, log):
    aeon.commit({LOG: log})
    aeon.ok("flush")
    assert aeon.ops() == ["note", "stamp"]


def test_a_setting_maps_labels_to_sections_without_doubling_a_heading(aeon):
    aeon.write({".memgit/config.toml": '[flush.labels]\nUrgent = "next priorities"\nLesson = ""\n'})
    flush_log(aeon, "### deploy\n- Urgent: renew the domain\n- Lesson: switched off\n")
    assert aeon.read().endswith(f"newsletter\n- Urgent: renew the domain {TAG}\n")
    assert "switched off" not in aeon.read()


def test_a_forgotten_entry_does_not_return(aeon):
    flush_log(aeon, "### deploy\n- Lesson: migrate first\n- Lesson: Write the spring newsletter\n")
    aeon.ok("forget", "migrate first")
    aeon.ok("forget", "newsletter")
    aeon.ok("flush", "--since", "2026-01-01")
    assert "migrate" not in stored(aeon)
    assert "newsletter" not in stored(aeon)


def test_an_article_becomes_a_row_on_the_newest_side_of_its_table(aeon):
    rows = "| 2026-01-10 | B | b |\n| 2026-01-02 | A | a |\n"
    aeon.append(MEMORY, f"\n## Recent Articles\n| Date | Title | Topic |\n|--|--|--|\n{rows}")
    flush_log(aeon, '## Repo Article\n- **Title:** "Tea | Coffee"\n- **Angle:** habits\n## Article Ideas\n- none\n')
    assert aeon.read().endswith(
        f"| 2026-01-19 | Tea \\| Coffee | habits [source: logs/2026-01-19#repo-article] |\n{rows}"
    )


def test_a_topic_narrows_promotion_and_the_rest_waits_for_the_next_flush(aeon):
    flush_log(aeon, "### deploy\n- Lesson: databases need a backup\n- Lesson: mail is slow\n", "database")
    assert ("backup" in stored(aeon), "mail is slow" in stored(aeon)) == (True, False)
    assert aeon.json("flush", "database")["idle"]
    aeon.ok("flush")
    assert "mail is slow" in stored(aeon)


def test_the_clamp_names_the_skipped_days_and_since_reads_them(aeon):
    aeon.commit({LOG: "### deploy\n- Lesson: from long ago\n"})
    aeon.today = "2026-03-01"
    assert "skips 2026-01-19\nhint: read them with `memgit flush --since 2026-01-19`" in aeon.ok("flush").err
    assert "long ago" not in stored(aeon)
    aeon.ok("flush", "--since", "2026-01-19")
    assert "long ago" in stored(aeon)


def test_a_log_that_grows_after_its_flush_is_read_again(aeon):
    flush_log(aeon, "### deploy\n- fine\n")
    flush_log(aeon, "### deploy\n- Lesson: arrived late\n")
    assert "arrived late" in stored(aeon)


def test_a_held_log_is_read_once_its_secret_is_gone(aeon):
    flush_log(aeon, f"### deploy\n- used {TOKEN}\n- Lesson: rotate tokens\n")
    assert "rotate tokens" not in stored(aeon)
    aeon.write({LOG: "### deploy\n- Lesson: rotate tokens\n"})
    aeon.ok("flush")
    assert "rotate tokens" in stored(aeon)


def test_a_long_section_overflows_oldest_first_and_leaves_one_pointer(aeon):
    rows = [f"| tool {n} | 2025-12-{n:02} |" for n in (3, 1, 2, *range(4, 19))]
    aeon.append(MEMORY, "\n## Skills Built\nA note from a person.\n\n| Skill | Date |\n|---|---|\n" + "\n".join(rows))
    aeon.ok("flush")
    aeon.ok("add", "| tool 19 | 2025-12-19 |", "--section", "Skills Built")
    aeon.ok("flush", "--force")
    moved = "".join(f"| tool {n} | 2025-12-0{n} |\n" for n in (1, 2, 3, 4))
    history = aeon.read("memory/topics/skills-built-history.md")
    assert history == f"# Skills Built history\n\n| Skill | Date |\n|---|---|\n{moved}"
    assert aeon.read().count("skills-built-history.md") == 1
    assert "A note from a person." in aeon.read()
    assert aeon.read("memory/topics/index.md").count("(skills-built-history.md)") == 1


def test_a_long_line_moves_with_its_tag_and_leaves_a_short_one(aeon):
    detail = "Mail relay: it drops mail; " + "it retries `every hour` and gives up later, " * 8 + "so"
    flush_log(aeon, f"### deploy\n- Lesson: {detail}\n")
    assert aeon.read("memory/topics/lessons.md") == f"# Lessons Learned\n\n- {detail} {TAG}\n"
    assert f"\n- Mail relay (see `memory/topics/lessons.md`) {TAG}\n" in aeon.read()


def test_a_bloated_file_comes_under_budget_with_every_entry_kept(aeon):
    words = " ".join(f"word{n}" for n in range(150))
    for part in range(5):
        rows = "".join(f"| 2025-12-{n:02} | item {part}.{n} | {words} |\n" for n in range(1, 13))
        bullets = "".join(f"- Point {part}.{n}: {words}\n  wrapped\n" for n in range(6))
        aeon.append(MEMORY, f"\n## Part {part}\n| Date | Name | Notes |\n|-|-|-|\n{rows}\n{bullets}")
    before = set(aeon.texts())
    findings = aeon.json("flush")["findings"]
    assert len(aeon.read().encode()) <= 8192
    long_lines = [number for number, line in enumerate(aeon.read().split("\n"), 1) if len(line) > 300]
    assert long_lines == [found["line"] for found in findings if found["code"] == "kept-whole"]
    assert before <= set(aeon.texts())
    assert "move" not in [change["op"] for change in aeon.json("flush", "--force")["changes"]]


def test_a_store_that_stays_over_budget_says_so(aeon):
    aeon.append(MEMORY, f"- [rule] {'Always be kind. ' * 600}\n")
    assert "over budget" in aeon.ok("flush").err
    assert "OVER BUDGET" in aeon.read("memory/logs/2026-01-20.md")
    assert aeon.read().count("Always be kind.") == 600


def test_only_runs_the_named_steps(aeon):
    assert [change["op"] for change in flush_log(aeon, "### a\n- Lesson: x y\n", "--only", "promote")["changes"]] == [
        "promote"
    ]
    assert "not a step" in aeon.refused("flush", "--only", "polish", status=2)


def test_the_help_and_the_manual_list_the_steps_in_their_order(aeon):
    assert f"Any of {', '.join(STEP_NAMES)}." in " ".join(aeon.ok("flush", "--help").out.split())
    manual = (Path(__file__).parents[2] / "docs/how-to/keep-memory-small.md").read_text()
    steps = manual.partition("## What flush does")[2].partition("\n## ")[0]
    assert tuple(re.findall(r"^- `(\w+)` ", steps, re.MULTILINE)) == STEP_NAMES


@pytest.mark.parametrize("layout", ["hermes", "recall", "claude-code", "openclaw", "plain"])
def test_flush_works_in_every_layout_that_has_logs(box, layout):
    box.ok("init", "--layout", layout)
    ref = box.ok("note", "deploy", "Lesson: migrate first").out.strip()
    box.ok("flush")
    assert [(e["text"], e["sources"]) for e in box.json("list")["entries"]] == [("migrate first", [ref])]
    assert box.json("flush")["idle"]
    assert box.is_clean


@pytest.mark.parametrize("layout", ["aeon", "openclaw"])
def test_a_bullet_appended_below_a_report_is_promoted(box, layout):
    box.ok("init", "--layout", layout)
    (log,) = box.json("note", "deploy", "All green")["changes"][0]["paths"]
    box.ok("flush")
    box.append(log, "- Lesson: migrate first\n")
    box.ok("flush")
    assert box.texts() == ["migrate first"]
    assert "migrate first" in box.ok("source", "migrate first").out
    assert box.json("flush")["idle"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_many_marks_land_in_order_and_see_each_other(aeon, newline):
    aeon.commit({MEMORY: AEON_MEMORY.replace("\n", newline)})
    marks = [
        "Lesson: editor: vim",
        "Decision: tea",
        "Lesson: oak rots",
        "Decision: rye",
        "Lesson: # 1 | x",
        "Lesson: elm",
    ]
    log = "".join(f"- {mark}\n" for mark in [*marks, "Lesson: Oak rots."])
    flush_log(aeon, f"### deploy\n{log}### later\n- Lesson: editor: zed\n")
    kept = ["editor: zed (was vim)", "oak rots", "# 1 | x", "elm", "Write the spring newsletter", "tea", "rye"]
    assert aeon.texts()[2:] == kept
    assert aeon.read().count("\n") == aeon.read().count(newline)
    assert aeon.run("check", "--range", "HEAD~8..HEAD").status == 0


def test_more_marks_cost_no_more_parses(aeon, monkeypatch):
    parsed = []
    split = document.split_blocks
    monkeypatch.setattr(document, "split_blocks", lambda *args: parsed.append(args[2]) or split(*args))
    words = ["".join(letters) for letters in permutations("bokru")][:60]
    result = flush_log(aeon, "### a\n" + "".join(f"- Lesson: {word}\n" for word in words), "--only", "promote")
    assert len(result["changes"]) == 60
    assert parsed.count(MEMORY) < 10


def test_a_topic_leaves_rotation_pruning_the_index_and_the_stamp_global(aeon):
    days = [f"2025-{month}-{day:02}" for month in (10, 11) for day in range(1, 25)]
    aeon.append(MEMORY, "- [2026-01-01][tmp] The lift is broken\n")
    aeon.commit({f"memory/logs/{day}.md": "### a\n- fine\n" for day in days} | {"memory/topics/tea.md": "# Tea\n"})
    aeon.ok("flush", "billing")
    assert aeon.ops() == ["rotate", "rotate", "prune", "add", "note", "stamp"]
    assert "# Reference\n\n* [tea](tea.md)" in aeon.read("memory/topics/index.md")
    report = aeon.read("memory/logs/2026-01-20.md")
    assert report.startswith('### memory-flush\n- Window: 2026-01-18 to 2026-01-20, on "billing"\n- Archived')
    assert "- Pruned" in report


def test_a_fuller_fact_edits_its_entry_in_place_and_other_lines_get_no_tag(aeon):
    flush_log(aeon, "### deploy\n- Lesson: The mail relay drops large attachments over 7 MB\n")
    assert aeon.read() == AEON_MEMORY.replace("01-18", "01-20").replace("attachments", f"attachments over 7 MB {TAG}")


def test_a_mark_from_an_older_log_does_not_overrule_a_newer_sourced_entry(aeon):
    aeon.commit({"memory/logs/2026-01-20.md": "### setup\n- editor: zed\n"})
    aeon.ok("add", "editor: zed", "--source", "logs/2026-01-20#setup")
    result = flush_log(aeon, "### deploy\n- Lesson: editor: vim\n")
    assert "contradicts it and stays" in result["findings"][0]["message"]
    assert "vim" not in aeon.read()
