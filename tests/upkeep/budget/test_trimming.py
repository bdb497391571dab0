"""Fitting a Markdown hot file to its limits, with no judge."""

from collections import Counter
from datetime import date, timedelta
from string import ascii_lowercase

import pytest

from tests.support import AEON_MEMORY, MEMORY, TODAY

SETTINGS = ".memgit/config.toml"
STORY = "and the story of it goes on for a good while, " * 8 + "to the end"


def bullets(count, pattern):
    return "".join(f"- {pattern.format(number)}\n" for number in range(count))


def rows(first, last):
    return "".join(f"| 2025-12-{day:02} | Survey {day} |\n" for day in range(first, last + 1))


def limit(store, **limits):
    store.append(SETTINGS, "\n[budget]\n" + "".join(f"{name} = {value}\n" for name, value in limits.items()))


def fit(store):
    return store.json("flush", "--only", "overflow,budget")


def places(store):
    return Counter((e["path"], e["section"], e["text"]) for e in store.json("list")["entries"])


def codes(result):
    return [finding["code"] for finding in result["findings"]]


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("Dock", f"Drainage: run `dock --drain --all` {STORY}, but NEVER with a boat inside"),
        ("Active Targets", f"Regatta: 50 boats by May, {STORY} — **EXCEEDED, and May is over**"),
        ("Next Priorities", f"Regatta: find a sponsor, {STORY}"),
        ("Dock", f"The dock drains slowly, {STORY}"),
    ],
)
def test_a_long_entry_with_no_safe_short_line_stays_whole_and_is_reported(aeon, heading, text):
    aeon.commit({MEMORY: f"# Memory\n\n## {heading}\n- {text}\n"})
    result = fit(aeon)
    assert (result["changes"], aeon.texts()) == ([], [text])
    assert [found["line"] for found in result["findings"] if found["code"] == "kept-whole"] == [4]


@pytest.mark.parametrize("command", ["flush", "gc"])
def test_finished_tickets_leave_an_index_before_the_user_and_their_rules(box, command):
    first = "- [Ana](ana.md) — harbour master\n- [Releases](releases.md) — by pull request\n- [Tides](tides.md) — API\n"
    notes = {"ana": "user", "releases": "feedback", "tides": "reference"}
    box.write({f"{name}.md": f"---\ntype: {kind}\n---\nText\n" for name, kind in notes.items()})
    box.write({"MEMORY.md": first + bullets(200, "OPS-{} — fixed and merged")})
    box.ok("init", "--layout", "claude-code")
    box.ok(command)
    index = box.read("MEMORY.md")
    assert index.startswith(first) and index.count("\n") == 200
    assert box.read("notes-history.md").startswith("---\nname: notes-history\n")
    assert box.read("notes-history.md").endswith(bullets(5, "OPS-{} — fixed and merged"))
    assert [path.name for path in box.root.glob("[!.]*") if path.is_dir()] == []


def test_entries_leave_in_the_order_of_their_worth(aeon):
    order = ["Ticket 12: done", "2025-03-01: surveyed the pier", "The pier is oak", "PR #7 is open", "Never dive here"]
    texts = [f"{text} ({'x' * 200})" for text in order]
    aeon.commit({MEMORY: "## Pier\n" + "".join(f"- {text}\n" for text in ["The user is a pilot", *reversed(texts)])})
    for gone in range(1, len(texts) + 1):
        aeon.write({SETTINGS: f"[budget]\nmax_bytes = {len(aeon.read()) - 60}\n"})
        fit(aeon)
        assert [text for text in texts if text in aeon.read()] == texts[gone:]
    assert "The user is a pilot" in aeon.read()


def test_what_a_log_confirms_outlasts_what_nothing_has(aeon):
    facts = "- The crane lifts forty tonnes at the north quay\n" + bullets(15, "Locker {} holds spare rope")
    aeon.commit({MEMORY: f"## Yard\n{facts}"}, day="2025-06-01")
    aeon.commit({"memory/logs/2026-01-19.md": "### yard\n- The crane lifts forty tonnes at the north quay\n"})
    fit(aeon)
    assert aeon.read("memory/topics/yard-history.md") == "# Yard history\n\n- Locker 0 holds spare rope\n"


def test_a_section_may_hold_any_number_of_warnings_while_the_file_fits(aeon):
    aeon.commit({MEMORY: "## Yard\n" + bullets(20, "Never open locker {}") + "- The crane is blue\n"})
    assert fit(aeon)["changes"] == []


def test_headings_and_a_lead_in_go_along(aeon):
    hosts = "### Hosts\nBehind the VPN:\n" + bullets(16, "box{}")
    aeon.commit({MEMORY: f"# Memory\n\n## Staging\n{hosts}\n## Production\n{hosts}"})
    fit(aeon)
    for name in ("Staging", "Production"):
        expected = f"# {name} history\n\n## Hosts\n\n### Behind the VPN\n- box0\n"
        assert aeon.read(f"memory/topics/{name.lower()}-history.md") == expected


@pytest.mark.parametrize(
    "whole",
    [
        "To drain the dock:\n\n1. Shut the gate\n2. Start the pump\n3. Wait an hour\n",
        "Drain it with\n\n```\ndock --drain\n```\n\nBut only at low tide.\n",
        "These hold in winter only.\n\n- The gate is shut\n- The pump is off\n",
    ],
)
def test_what_belongs_together_moves_whole_or_not_at_all(aeon, whole):
    whole = whole.replace("gate", "gate" + " and the sluice" * 12).replace("--drain", "--drain" + " --pump" * 30)
    memory = f"# Memory\n*Last consolidated: 2026-01-18*\n\n## About\n- A harbour\n\n## Dock\n{whole}"
    aeon.commit({MEMORY: memory, SETTINGS: f"[budget]\nmax_bytes = {len(memory) - 1}\n"})
    fit(aeon)
    assert [line for line in whole.split("\n") if line and line in aeon.read()] == []
    assert whole in aeon.read("memory/topics/notes.md")
    aeon.ok("undo", "HEAD")
    assert aeon.read() == memory


@pytest.mark.parametrize(
    ("above", "listed", "below"),
    [
        ("All of the pumps below were scrapped.", bullets(16, "Pump {}"), ""),
        ("Run them only at low tide.", "| Pump |\n|---|\n" + "".join(f"| Pump {n} |\n" for n in range(16)), ""),
        ("", bullets(16, "Pump {}"), "None of the above is in use."),
    ],
)
def test_a_remark_on_a_long_list_stays_with_it_and_is_repeated_above_what_leaves(aeon, above, listed, below):
    memory = "## Dock\n" + "\n\n".join(filter(None, [above, listed.strip(), below])) + "\n"
    aeon.commit({MEMORY: memory})
    run = fit(aeon)["run"]
    assert (above or below) in aeon.read() and "Pump 0" not in aeon.read() and "Pump 2" in aeon.read()
    assert f"## {above or below}\n" in aeon.read("memory/topics/dock-history.md").partition("Pump 0")[0]
    assert fit(aeon)["changes"] == []
    aeon.ok("undo", run)
    assert aeon.read() == memory


def test_a_remark_above_an_index_does_not_take_all_of_it_along(box):
    top = "Read a note before you act on it.\n\n- The user is a pilot\n"
    box.write({"MEMORY.md": top + bullets(200, "OPS-{} — fixed and merged")})
    box.ok("init", "--layout", "claude-code")
    box.ok("gc")
    assert box.read("MEMORY.md").startswith(top) and box.read("MEMORY.md").count("\n") == 200


def test_a_protected_entry_does_not_hold_the_rest_of_its_list_in_a_full_file(aeon):
    listed = "- [rule] Shut the gate\n" + bullets(4, "Pump {} " + "x" * 200)
    aeon.commit({MEMORY: f"## Dock\nOnly in winter.\n\n{listed}", SETTINGS: "[budget]\nmax_bytes = 600\n"})
    fit(aeon)
    assert len(aeon.read()) <= 600 and "Only in winter.\n\n- [rule] Shut the gate\n" in aeon.read()


def test_a_slightly_long_row_shrinks_to_bare_identifiers_only_for_room(aeon):
    row = f"| Tide tables | 2026-01-05 | For #7, {STORY} |"
    aeon.commit({MEMORY: f"## Work\n| Work | Date | Notes |\n|---|---|---|\n{row}\n"})
    assert fit(aeon)["changes"] == []
    aeon.write({SETTINGS: "[budget]\nmax_bytes = 400\n"})
    fit(aeon)
    assert "| Tide tables | 2026-01-05 | #7 (see `memory/topics/work.md`) |" in aeon.read()


@pytest.mark.parametrize(("day", "staying"), [(3, [1, 2, 4]), (4, [])])
def test_a_huge_row_takes_the_older_ones_along_only_if_it_is_the_latest(aeon, day, staying):
    table = rows(1, 4).replace(f"Survey {day}", STORY * 30)
    aeon.commit({MEMORY: f"## Surveys\n| Date | What |\n|---|---|\n{table}"})
    fit(aeon)
    assert [number for number in range(1, 5) if f"2025-12-0{number}" in aeon.read()] == staying


def test_a_day_that_is_yet_to_come_is_no_old_record(aeon):
    aeon.commit({MEMORY: "## Yard\n- 2026-06-01: crane inspection\n" + bullets(15, "Locker {}")})
    fit(aeon)
    assert "crane inspection" in aeon.read() and "Locker 0" not in aeon.read()


def test_a_file_of_many_small_sections_and_paragraphs_fits_and_loses_nothing(aeon):
    sections = "".join(f"\n## Berth {number}\nA person wrote of berth {number}.\n" for number in range(400))
    aeon.commit({MEMORY: AEON_MEMORY + sections})
    before = places(aeon)
    fit(aeon)
    assert 7800 < len(aeon.read()) <= 8192
    kept = {(section, text) for _, section, text in places(aeon)}
    assert {(section, text) for _, section, text in before} <= kept
    assert aeon.read().count("entries are in") == 1


def test_pointers_that_alone_overfill_a_file_move_too(aeon):
    section = "\n## Berth {0}\n*Older entries are in `memory/topics/berth-{0}-history.md`.*\n"
    aeon.commit({MEMORY: AEON_MEMORY + "".join(map(section.format, range(150)))})
    fit(aeon)
    assert len(aeon.read()) <= 8192 and "Write the spring newsletter" in aeon.read()
    assert section.format(0) in aeon.read("memory/topics/notes.md").replace("\n\n*", "\n*")


@pytest.mark.parametrize("fact", ["Older invoices are in `topics/old.md`", "Never edit `topics/old-history.md`"])
def test_a_fact_about_a_file_is_no_pointer(aeon, fact):
    topics = {"memory/topics/old.md": "# Old\n", "memory/topics/old-history.md": "# Old\n"}
    aeon.commit({MEMORY: f"## Yard\n{bullets(15, 'Locker {}')}- {fact}\n"} | topics)
    fit(aeon)
    assert "Locker 0" in aeon.read("memory/topics/yard-history.md")


def test_a_file_that_its_rules_alone_overfill_is_not_emptied(aeon):
    aeon.append(MEMORY, f"- [rule] {'Be kind. ' * 1000}\n")
    assert "over-budget" in codes(fit(aeon))
    assert aeon.read().startswith(AEON_MEMORY)


@pytest.mark.parametrize(
    ("pointer", "corrected"),
    [
        ("*Older rows archived to `topics/old.md` (before 2025-12-01)*", ("12-01", "12-03")),
        ("*40 earlier rows are in [old](topics/old.md), through 2025-11-30.*", ("40", "42", "11-30", "12-02")),
        ("*Older rows archived to `topics/old.md` (none new since 2025-12-17)*", ()),
        ("*Older rows are in `topics/old.md`; keep the latest 15 rows here*", ()),
    ],
)
def test_the_files_own_pointer_is_used_and_stays_true(aeon, pointer, corrected):
    table = "| Date | What |\n|---|---|\n"
    aeon.commit({MEMORY: f"## Surveys\n{table}{rows(1, 17)}\n{pointer}\n", "memory/topics/old.md": "# Surveys\n"})
    before = places(aeon)
    run = fit(aeon)["run"]
    for old, new in zip(corrected[::2], corrected[1::2], strict=True):
        pointer = pointer.replace(old, new)
    assert aeon.read() == f"## Surveys\n{table}{rows(3, 17)}\n{pointer}\n"
    assert aeon.read("memory/topics/old.md") == f"# Surveys\n\n{table}{rows(1, 2)}"
    aeon.ok("undo", run)
    assert places(aeon) == before


@pytest.mark.parametrize(
    ("span", "name", "taker"),
    [
        (" (Oct–Nov)", "old", "surveys-history"),
        (" (PRs #1–#40)", "old", "surveys-history"),
        ("", "old-2024", "surveys-history"),
        (" (between 2025-10-01 and 2025-11-01)", "surveys-history", "surveys-more-history"),
    ],
)
def test_a_file_takes_no_more_if_its_pointer_could_not_be_kept_true(aeon, span, name, taker):
    pointer = f"*Older rows{span} are in `topics/{name}.md`.*"
    memory = f"## Surveys\n| Date | What |\n|---|---|\n{rows(1, 17)}\n{pointer}\n"
    aeon.commit({MEMORY: memory, f"memory/topics/{name}.md": "# Surveys\n"})
    fit(aeon)
    assert aeon.read(f"memory/topics/{name}.md") == "# Surveys\n"
    assert pointer in aeon.read() and f"`memory/topics/{taker}.md`" in aeon.read()
    assert rows(1, 2) in aeon.read(f"memory/topics/{taker}.md")


def test_a_pointer_loses_its_date_when_no_day_divides_what_went_from_what_stays(aeon):
    pointer = "*Older entries archived to `topics/old.md` (before 2025-12-01).*"
    aeon.commit({MEMORY: f"## Yard\n{bullets(16, 'Locker {}')}\n{pointer}\n", "memory/topics/old.md": "# Yard\n"})
    fit(aeon)
    assert aeon.read().endswith("\n*Older entries archived to `topics/old.md`.*\n")


def test_openclaw_gets_no_new_folder_and_a_comment_goes_with_its_entry(box):
    old = f"<!-- observed: 2025-05-10 | status: superseded -->\n- Answers are long, {STORY}\n"
    memory = f"# Memory\n\n## Style of answers\n- Answers are short\n{old}- Tables are fine\n"
    box.write({"MEMORY.md": memory})
    box.ok("init", "--layout", "openclaw")
    limit(box, max_chars=len(memory) - 1)
    box.ok("commit")
    run = box.json("gc")["run"]
    assert box.read("memory/style_of_answers-history.md") == f"# Style of answers history\n\n{old}"
    assert "superseded" not in box.read("MEMORY.md")
    assert not (box.root / "memory/topics").exists()
    box.ok("undo", run)
    assert box.read("MEMORY.md") == memory


def test_a_line_that_an_earlier_version_cut_is_valued_by_its_whole_and_reported(aeon):
    whole = f"Run `dock --drain` each night, {STORY}, but never with a boat inside"
    cut = "- Run `dock --drain` each night... (see `memory/topics/dock.md`)\n"
    aeon.commit({MEMORY: f"## Dock\n{cut}{bullets(15, 'Locker {}')}", "memory/topics/dock.md": f"# Dock\n- {whole}\n"})
    assert "cut-short" in codes(fit(aeon))
    assert cut in aeon.read()


def test_daily_flushes_do_not_churn_and_each_can_be_undone(aeon):
    limit(aeon, max_bytes=1500)
    aeon.append(MEMORY, "\n## Surveys\n| Date | What |\n|---|---|\n| 2026-01-01 | The first |\n")
    ever_left = set()
    for number in range(20):
        day = date.fromisoformat(TODAY) + timedelta(number)
        aeon.today = str(day)
        aeon.ok("add", f"| {day} | Pier {number}, {STORY}. PR #{number + 1} |", "--section", "Surveys")
        aeon.ok("add", f"Buoy {ascii_lowercase[number] * 3}: it drifts, {STORY}", "--section", "Lessons Learned")
        before = places(aeon)
        run = aeon.json("flush", "--force")["run"]
        hot = {text for path, _, text in places(aeon) if path == MEMORY}
        assert len(aeon.read().encode()) <= 1500 and not hot & ever_left
        assert max(places(aeon).values()) == 1 and aeon.read().count("entries are in") <= 3
        ever_left |= {text for path, _, text in before if path == MEMORY} - hot
        assert fit(aeon)["changes"] == []

        head = aeon.head
        aeon.ok("undo", run)
        assert places(aeon) == before
        aeon.git("reset", "-q", "--hard", head)
