"""Limits, counted and cut as each host does."""

import json

import pytest

SETTINGS = ".memgit/config.toml"


def start(box, layout, files, budget=""):
    box.write(files)
    box.ok("init", "--layout", layout)
    box.append(SETTINGS, f"[budget]\n{budget}\n")


def budget_of(box, path, unit):
    return next(row for row in box.json("status")["budgets"] if (row["path"], row["unit"]) == (path, unit))


def numbered(count, filler):
    return "".join(f"- {number:03} {filler}\n" for number in range(count))


def test_claude_code_counts_characters_and_not_bytes(box):
    index = numbered(140, "窯" * 70)
    start(box, "claude-code", {"MEMORY.md": index})
    assert budget_of(box, "MEMORY.md", "characters")["used"] == len(index)
    box.ok("flush")
    assert box.read("MEMORY.md") == index


def test_an_emoji_counts_twice_in_what_loads_and_in_what_a_flush_frees(box):
    start(box, "claude-code", {"MEMORY.md": numbered(130, "🏺" * 96 + "x")})
    budget = budget_of(box, "MEMORY.md", "characters")
    assert (budget["used"], len(budget["not_loaded"])) == (26_000, 5)
    box.ok("flush")
    assert 24_000 < budget_of(box, "MEMORY.md", "characters")["used"] <= 25_000


@pytest.mark.parametrize(("max_bytes", "cut"), [(1000, 290), (40_000, 0)])
def test_a_limit_in_bytes_replaces_the_one_in_characters(box, max_bytes, cut):
    start(box, "claude-code", {"MEMORY.md": numbered(300, "x" * 93)}, f"max_bytes = {max_bytes}\nmax_lines = 400")
    assert [row["unit"] for row in box.json("status")["budgets"]] == ["lines", "bytes"]
    assert len(budget_of(box, "MEMORY.md", "bytes")["not_loaded"]) == cut


def test_openclaw_cuts_the_middle_out_of_the_file_about_the_user(box):
    # Of these 5,999 characters OpenClaw keeps the first 2,922 and the last 974.
    start(box, "openclaw", {"USER.md": numbered(60, "x" * 93)})
    ids = [entry["id"] for entry in box.json("list")["entries"] if entry["path"] == "USER.md"]
    assert budget_of(box, "USER.md", "characters")["not_loaded"] == ids[29:51]
    (finding,) = [finding for finding in box.json("status")["findings"] if finding["code"] == "over-budget"]
    assert finding["line"] == 30


@pytest.mark.parametrize(("setting", "limits"), [(30_000, [30_000, 4000]), (3000, [3000, 3000])])
def test_a_setting_can_only_lower_the_limit_on_the_user(box, setting, limits):
    start(box, "openclaw", {"MEMORY.md": "- One\n", "USER.md": "- Two\n"}, f"max_chars = {setting}")
    assert [row["limit"] for row in box.json("status")["budgets"]] == limits


def test_only_what_a_judge_releases_leaves_the_file_about_the_user(box, tmp_path):
    spare = "- Once borrowed a ladder" + ", and returned it" * 20 + "\n"
    user = "# Ana\n\n- Answers in Portuguese\n" + spare + "- Works nights\n"
    start(box, "openclaw", {"USER.md": user}, "max_chars = 300")
    box.run("flush")
    box.run("gc")
    assert box.read("USER.md") == user

    asked, given = tmp_path / "questions.json", tmp_path / "answers.json"
    box.run("gc", "--questions", asked)
    answers = []
    for question in json.loads(asked.read_text())["questions"]:
        choice = "move" if "ladder" in question["evidence"]["text"] else "keep"
        answers.append({"id": question["id"], "choice": choice, "items": []})
    given.write_text(json.dumps({"answers": answers}))
    box.ok("gc", "--answers", given)
    assert "ladder" not in box.read("USER.md")
    assert {"Answers in Portuguese", "Works nights", spare[2:-1]} <= set(box.texts())
    assert "Works nights" in box.read("USER.md")


def test_an_index_that_outgrows_its_limit_again_wakes_the_flush(box):
    start(box, "claude-code", {"MEMORY.md": numbered(210, "tile")})
    box.ok("flush")
    assert "`memgit flush --dry-run`" in box.ok("add", "Sieve the slip twice", "--file", "slip").err
    assert not box.json("flush")["idle"]
    assert budget_of(box, "MEMORY.md", "lines")["used"] <= 200
    assert box.read("MEMORY.md").endswith("Sieve the slip twice\n\n*More entries are in `notes-more.md`.*\n")
    assert box.json("flush")["idle"]


def test_a_file_that_cannot_be_shortened_wakes_no_flush(box):
    rules = "".join(f"- [2026-01-02][rule] Never fire shelf {number} wet\n" for number in range(5))
    start(box, "claude-code", {"MEMORY.md": rules}, "max_lines = 3")
    box.ok("flush")
    assert box.json("flush")["idle"]
