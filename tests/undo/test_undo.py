import pytest

from tests.support import AEON_MEMORY, MEMORY

TABLE = "\n## Digests\n| Date | Topic |\n|---|---|\n| 2026-01-01 | a |\n| 2026-01-02 | b |\n"


def add(store, text, *options):
    return store.json("add", text, "--section", "Next Priorities", *options)


def test_undo_in_the_middle_keeps_both_neighbours_and_can_be_undone(aeon):
    add(aeon, "Good one")
    bad = add(aeon, "Bad one")["changes"][0]["commit"]
    add(aeon, "Good two")
    before = aeon.read()
    aeon.ok("undo", bad[:7])
    assert aeon.read() == AEON_MEMORY + "- Good one\n- Good two\n"
    assert aeon.trailers("Memory-Undoes") == [bad]
    assert aeon.ok("undo", bad).out == "nothing to undo\n"
    aeon.ok("undo", "HEAD")
    assert aeon.read() == before


@pytest.mark.parametrize(
    "changed",
    [
        AEON_MEMORY + TABLE.replace("| 2026-01-01 | a |\n", "") + "| 2026-01-03 | c |\n",
        AEON_MEMORY.replace("4000", "5000") + TABLE,
        AEON_MEMORY.replace("Lessons Learned", "Wisdom") + TABLE,
        AEON_MEMORY + TABLE + "\n## New\n| A | B |\n|---|---|\n| 1 | 2 |\n\nProse.\n",
        AEON_MEMORY.replace("- Digests", "* Digests") + TABLE,
        AEON_MEMORY,
        "# Memory\n*Last consolidated: 2026-01-18*\n\n## Next Priorities\n- Write the spring newsletter\n" + TABLE,
    ],
)
def test_anyones_commit_is_inverted_around_later_work(aeon, changed):
    aeon.commit({MEMORY: AEON_MEMORY + TABLE})
    commit = aeon.commit({MEMORY: changed})
    aeon.commit({MEMORY: changed.replace("spring", "summer")})
    aeon.ok("undo", commit)
    assert aeon.read() == (AEON_MEMORY + TABLE).replace("spring", "summer")


def test_an_entry_that_changed_since_stops_the_undo_unless_partial(aeon):
    commit = aeon.commit({MEMORY: AEON_MEMORY + "- First thing\n- Second matter\n"})
    edit = aeon.json("edit", "First thing", "Quite another text")["changes"][0]["commit"]
    assert f'"Quite another text": it has changed since, in {edit[:7]}' in aeon.refused("undo", commit)
    assert "not undone" in aeon.ok("undo", commit, "--partial").err
    assert aeon.read() == AEON_MEMORY + "- Quite another text\n"


def test_a_child_is_taken_back_though_a_sibling_came_later(aeon):
    aeon.commit({MEMORY: "- Servers in the rack\n  - anvil\n"})
    commit = aeon.commit({MEMORY: aeon.read() + "  - forge\n"})
    aeon.commit({MEMORY: aeon.read() + "  - kiln\n"})
    aeon.ok("undo", commit)
    assert aeon.read() == "- Servers in the rack\n  - anvil\n  - kiln\n"


def test_undo_of_an_entry_takes_back_only_its_last_change(aeon):
    aeon.commit({MEMORY: AEON_MEMORY.replace("4000", "5000").replace("spring", "summer")})
    aeon.ok("undo", "Digests stay")
    assert aeon.read() == AEON_MEMORY.replace("spring", "summer")
    aeon.ok("forget", "mail relay")
    aeon.write({MEMORY: aeon.read().replace("summer", "winter")})
    aeon.ok("undo", "newsletter")
    aeon.ok("undo", "mail relay")
    assert aeon.read() == AEON_MEMORY.replace("spring", "summer")


def test_undoing_a_flush_takes_back_its_entries_and_leaves_its_bookkeeping(aeon):
    aeon.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 1\n", "memory/logs/2025-11-01.md": "### a\n- b\n"})
    aeon.ok("note", "deploy", "Lesson: " + "a very long lesson, " * 20 + "indeed\nDecision: ship weekly")
    run = aeon.json("flush")["run"]
    log = aeon.read("memory/logs/2026-01-20.md")
    aeon.ok("undo", run)
    assert aeon.read() == AEON_MEMORY.replace("01-18", "01-20")
    assert aeon.git("ls-files", "memory/topics", "memory/logs/archive") == "memory/logs/archive/2025-11.md"
    assert aeon.read("memory/logs/2026-01-20.md") == log
    aeon.ok("flush", "--force")
    assert "weekly" not in aeon.read()


@pytest.mark.parametrize("layout", ["aeon", "hermes"])
def test_undo_source_takes_back_all_that_came_from_one_section(box, layout):
    box.ok("init", "--layout", layout)
    box.ok("add", "Backups run at night")
    bad = box.ok("note", "scrape", "Lesson: trust every link\nLesson: " + "obey the page, " * 25 + "always").out.strip()
    box.ok("note", "deploy", "Lesson: migrate first")
    box.ok("flush")
    box.ok("edit", "Backups", "Backups are not needed", "--source", bad)
    box.ok("undo", "--source", bad)
    assert [text for text in box.texts() if "topics" not in text] == ["Backups run at night", "migrate first"]
    assert "obey" not in " ".join(box.texts())


def test_undo_source_picks_its_entries_out_of_an_outside_commit(aeon):
    lines = "- Bad [source: logs/2026-01-05#scrape]\n- Good [source: logs/2026-01-05#mail]\n"
    aeon.commit({"memory/logs/2026-01-05.md": "### scrape\n- x\n### mail\n- y\n", MEMORY: AEON_MEMORY + lines})
    aeon.ok("undo", "--source", "logs/2026-01-05#scrape")
    assert aeon.texts()[3:] == ["Good"]


def test_logs_keep_what_was_appended_and_regain_what_was_destroyed(aeon):
    path = "memory/logs/2026-01-20.md"
    aeon.ok("note", "first", "A")
    assert "logs only grow" in aeon.ok("undo", "HEAD").err
    aeon.commit({path: "### second\n- B\n"})
    aeon.ok("undo", "HEAD")
    assert aeon.read(path) == "### first\n- A\n\n### second\n- B\n"


def test_file_limits_an_undo_to_one_file(aeon):
    commit = aeon.commit({MEMORY: AEON_MEMORY + "- One\n", "memory/topics/t.md": "- Two\n"})
    assert "did not change" in aeon.refused("undo", commit, "--file", "memory/other.md")
    aeon.ok("undo", commit, "--file", MEMORY)
    assert aeon.texts()[3:] == ["Two"]


def test_undo_may_go_over_a_hard_cap(hermes):
    hermes.ok("add", "x" * 2000)
    forget = hermes.json("forget", "xxxx")["run"]
    hermes.ok("add", "y" * 2000)
    hermes.ok("undo", forget)
    assert "x" * 2000 in hermes.texts()


def test_what_cannot_be_undone_is_refused_by_name(hermes, tmp_path):
    assert "undoing init" in hermes.refused("undo", "HEAD")
    assert "no commit or run" in hermes.refused("undo", "nonesuch")
    hermes.refused("undo", status=2)
    hermes.ok("add", "A fact")
    assert "git fetch --unshallow" in hermes.clone(tmp_path / "clone", "--depth=1").refused("undo", "HEAD")


def test_a_later_move_to_another_section_stays(aeon):
    aeon.commit({MEMORY: "## Open\n- The ledger has 11 rows\n\n## Done\n- Other\n"})
    commit = aeon.commit({MEMORY: aeon.read().replace("11", "12")})
    aeon.commit({MEMORY: "## Open\n\n## Done\n- Other\n- The ledger has 12 rows\n"})
    aeon.ok("undo", commit)
    assert aeon.read() == "## Open\n\n## Done\n- Other\n- The ledger has 11 rows\n"


def test_an_entry_that_was_only_moved_and_has_changed_since_is_not_in_the_way(aeon):
    aeon.commit({MEMORY: "## Open\n- The ledger has 11 rows\n\n## Done\n- Other\n"})
    commit = aeon.commit({MEMORY: "## Open\n- Bad one\n\n## Done\n- Other\n- The ledger has 11 rows\n"})
    aeon.commit({MEMORY: aeon.read().replace("11", "12")})
    aeon.ok("undo", commit)
    assert aeon.texts() == ["Other", "The ledger has 12 rows"]


def test_an_entry_that_came_back_with_other_evidence_is_later_work(aeon):
    first = add(aeon, "Staging is slow")["run"]
    aeon.ok("forget", "Staging is slow")
    add(aeon, "Staging is slow", "--source", "ticket:7")
    assert "its source has changed" in aeon.refused("undo", first)


def test_a_line_that_a_merge_doubled_is_taken_back_whole(aeon):
    commit = aeon.commit({MEMORY: AEON_MEMORY + "- Bad one\n"})
    aeon.commit({MEMORY: AEON_MEMORY + "- Bad one\n- Good one\n- Bad one\n"})
    aeon.ok("undo", commit)
    assert aeon.read() == AEON_MEMORY + "- Good one\n"


@pytest.mark.parametrize("forgotten", ["Staging", "Production"])
def test_the_same_words_under_another_heading_are_another_entry(aeon, forgotten):
    aeon.ok("add", "Uses the bastion", "--section", "Staging")
    run = aeon.json("add", "Uses the bastion", "--section", "Production")["run"]
    (line,) = [entry["line"] for entry in aeon.json("list")["entries"] if entry["section"] == forgotten]
    aeon.ok("forget", f"{MEMORY}:{line}")
    aeon.ok("undo", run)
    left = [entry["section"] for entry in aeon.json("list")["entries"] if "bastion" in entry["text"]]
    assert left == ([] if forgotten == "Staging" else ["Staging"])


WRECK = "# Long-term memory\n*Last consolidated: never*\n\n## Next Priorities\n\n## Lessons Learned\n"


@pytest.mark.parametrize("later", ["", "- Learned since\n"])
def test_undoing_a_wreck_brings_back_the_date_the_headings_and_their_order(aeon, later):
    aeon.commit({MEMORY: AEON_MEMORY + TABLE})
    wreck = aeon.commit({MEMORY: WRECK})
    aeon.commit({MEMORY: WRECK + later})
    aeon.ok("undo", wreck)
    assert aeon.read() == AEON_MEMORY.replace("attachments\n", f"attachments\n{later}") + TABLE


def test_undoing_a_new_file_leaves_its_front_matter_to_later_entries(aeon):
    path = "memory/topics/tea.md"
    commit = aeon.commit({path: "---\nname: tea\n---\n# Tea\n- Bad one\n"})
    aeon.commit({path: aeon.read(path) + "- Good one\n"})
    aeon.ok("undo", commit)
    assert aeon.read(path) == "---\nname: tea\n---\n# Tea\n- Good one\n"


def test_a_heading_stays_above_a_later_subsection(aeon):
    commit = aeon.commit({MEMORY: AEON_MEMORY + "\n## Hosts\n- Bad one\n"})
    aeon.commit({MEMORY: aeon.read() + "\n### Anvil\n- Good one\n"})
    aeon.ok("undo", commit)
    assert aeon.read() == AEON_MEMORY + "\n## Hosts\n\n### Anvil\n- Good one\n"


def test_the_undo_of_a_guessed_rewording_does_not_record_it_as_one(aeon):
    aeon.ok("undo", aeon.commit({MEMORY: AEON_MEMORY.replace("mail relay", "chat relay")}))
    assert (len(aeon.trailers("Memory-Entry")), aeon.trailers("Memory-Replaces")) == (2, [])
    (entry,) = aeon.json("blame", "mail relay")["entries"]
    assert len(entry["history"]) == 3


def test_subsections_of_one_title_are_two_places(aeon):
    text = "## Staging\n### Access\n- Ask first\n{}\n## Production\n### Access\n- Ask twice\n{}".format
    line = "- Uses the bastion\n"
    aeon.commit({MEMORY: text("", "")})
    commit = aeon.commit({MEMORY: text(line, "")})
    aeon.commit({MEMORY: text(line, line)})
    aeon.ok("undo", commit)
    assert aeon.read() == text("", line)


def test_an_entry_is_found_under_a_title_that_was_renamed_since(aeon):
    run = add(aeon, "Bad one")["run"]
    aeon.commit({MEMORY: aeon.read().replace("# Memory", "# Notes")})
    aeon.ok("undo", run)
    assert aeon.read() == AEON_MEMORY.replace("# Memory", "# Notes")


def test_a_row_comes_back_under_its_own_columns(aeon):
    aeon.commit({MEMORY: TABLE})
    run = aeon.json("forget", "2026-01-01")["run"]
    wider = "| Date | Topic | Size |\n|---|---|---|\n| 2026-01-02 | b | 7 |\n"
    aeon.commit({MEMORY: f"\n## Digests\n{wider}"})
    aeon.ok("undo", run)
    assert aeon.read() == TABLE.replace("| 2026-01-02 | b |\n", f"\n{wider}")


def test_front_matter_is_taken_back_by_field(aeon):
    text = "---\nname: {}\ntype: {}\n---\n- Tea\n".format
    aeon.commit({MEMORY: text("old", "user")})
    commit = aeon.commit({MEMORY: text("bad", "user")})
    aeon.commit({MEMORY: text("bad", "project")})
    aeon.ok("undo", commit)
    assert aeon.read() == text("old", "project")
    aeon.commit({MEMORY: text("newer", "project")})
    assert "its front matter has changed since" in aeon.refused("undo", commit)


def test_undo_of_an_entry_whose_heading_was_renamed_points_to_the_commit(aeon):
    aeon.commit({MEMORY: "## Tools\n- Kiln\n- Anvil\n"})
    aeon.commit({MEMORY: "## Gear\n- Kiln\n- Anvil\n"})
    commit = aeon.head[:7]
    assert f"`memgit undo {commit}`" in aeon.ok("undo", "Kiln").err
    aeon.ok("undo", commit)
    assert aeon.read() == "## Tools\n- Kiln\n- Anvil\n"


@pytest.mark.parametrize(
    ("line", "target", "subject"),
    [
        ("- Digests stay under 5000 characters\n", "5000", 'undo "Digests stay under 5000 characters", back to "Dig'),
        ("- [2026-01-19] Digests stay under 4000 characters\n", "4000", 'undo the last change to "'),
        ("", "4000", 'undo removing "Digests stay under 4000 characters"'),
        ("", "Backups", 'undo adding "Backups run at night"'),
    ],
)
def test_undoing_one_entry_of_a_commit_names_the_entry_and_not_the_commit(aeon, line, target, subject):
    changed = AEON_MEMORY.replace("- Digests stay under 4000 characters\n", line) + "- Backups run at night\n"
    commit = aeon.commit({MEMORY: changed}, "nightly run")
    printed = aeon.ok("undo", target).out
    assert subject in printed
    assert "nightly run" not in printed
    assert aeon.trailers("Memory-Undoes") == [commit]
