"""Which log lines and entries a judge is shown beside an entry or a section."""

import pytest

from tests.released.stores import ago, dated, fill
from tests.support import AEON_MEMORY, MEMORY, TOKEN

LOG = "memory/logs/2026-01-19.md"
PRIORITY = "Look into adding a Route Planner (small effort)"
DECIDING = "- Shipped route-planner"


def questions(store, kind, *words):
    result = store.run("--json", *words, "--questions", store.root.parent / "questions.json").json
    return [question["evidence"] for question in result["questions"] if question["kind"] == kind]


def lines_for_pruning(store, entry, log):
    store.commit({MEMORY: f"# Memory\n\n## Next Priorities\n- {entry}\n", LOG: log})
    return [line["text"] for asked in questions(store, "prune", "flush") for line in asked["log_lines"]]


@pytest.mark.parametrize(
    "echo",
    [
        "- Idea {n}: a route (Small)",
        "- Idea {n}: look into adding a route, a small effort",
        "- Day {n}: the route planner is a small effort, to look into",
    ],
)
@pytest.mark.parametrize("detail", ["", ", which drivers could use to order their stops by distance and opening hours"])
def test_the_deciding_line_is_shown_among_many_that_share_more_words(aeon, echo, detail):
    echoes = "".join(f"### ideas-{n}\n{echo.format(n=n)}\n\n" for n in range(6))
    assert DECIDING in lines_for_pruning(aeon, PRIORITY + detail, f"### build\n{DECIDING}\n\n{echoes}")


def test_the_deciding_line_is_found_among_more_sections_than_are_read(aeon):
    others = [f"### van-{n}\n- Van {n} took a small detour from its route\n\n" for n in range(60)]
    others.insert(30, f"### build\n{DECIDING}\n\n")
    assert DECIDING in lines_for_pruning(aeon, PRIORITY, "".join(others))


@pytest.mark.parametrize(
    ("entry", "shown"),
    [("Paint the north barn door", ["- The barn is finished"]), ("Paint the big north barn door", [])],
)
def test_one_shared_word_is_enough_only_for_a_short_entry(aeon, entry, shown):
    assert lines_for_pruning(aeon, entry, "### barn\n- The barn is finished\n") == shown


def test_a_value_is_matched_in_another_unit(aeon):
    line = "- Set it to 60 minutes"
    assert lines_for_pruning(aeon, "Timeout: 1 hour", f"### cache\n{line}\n") == [line]


def test_a_line_that_was_appended_below_a_report_is_shown(aeon):
    aeon.commit({MEMORY: f"{AEON_MEMORY}- {PRIORITY}\n"})
    aeon.ok("flush", "--force")
    aeon.append("memory/logs/2026-01-20.md", f"{DECIDING}\n")
    (asked,) = questions(aeon, "prune", "flush", "--force")
    assert [line["text"] for line in asked["log_lines"]] == [DECIDING]


def test_a_review_shows_a_heading_and_no_secret(hermes):
    fill(hermes, dated(20, "task", "Renew the shop domain"))
    hermes.commit({f"episodes/{ago(2)}.md": f"## Shop domain renewed\n\n## Later\n- The shop domain key is {TOKEN}\n"})
    ((heading, line),) = [asked["mentions"] for asked in questions(hermes, "review", "gc")]
    assert heading == f"{ago(2)}.md: ## Shop domain renewed"
    assert "shop domain key" in line
    assert TOKEN not in line


def test_a_review_shows_the_entries_on_its_subject(hermes):
    related = dated(1, "fact", "Both shop domains were renewed")
    fill(hermes, dated(20, "task", "Renew the shop domain"), dated(1, "fact", "The shop opens at nine"), related)
    (asked,) = questions(hermes, "review", "gc")
    assert asked["related"] == [f"memories/MEMORY.md: {related}"]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("Marta Okafor", "- Marta called about the roof"),
        ("Marta J. Okafor", "- Mrs Okafor called about the roof"),
        ("marta-okafor", "- Marta called about the roof"),
        ("Will Okafor", "- Lunch with Will"),
        ("Dr. Marta Okafor (choir)", "- Marta's roof leaks"),
        ("José Núñez", "- Jose called"),
        ("李建國", "- 建國換工作了"),
        ("田中 太郎", "- 太郎さんと昼食"),
        ("Marta Okafor", "- 今天和Marta吃飯"),
    ],
)
def test_a_person_is_mentioned_by_a_part_of_the_name(hermes, name, line):
    fill(hermes, dated(100, f"rel:{name}", "Runs the choir"))
    hermes.write({f"episodes/{ago(2)}.md": f"{line}\n- Bought a smartalarm from J and J\n"})
    (asked,) = questions(hermes, "review", "gc")
    assert asked["mentions"] == [f"{ago(2)}.md: {line}"]


def test_a_whole_name_is_shown_before_later_namesakes(hermes):
    fill(hermes, dated(100, "rel:Marta Okafor", "Runs the choir"))
    namesakes = "".join(f"- Marta Ruiz sent parcel {n}\n" for n in range(5))
    hermes.write({f"episodes/{ago(9)}.md": "- Met Marta Okafor\n", f"episodes/{ago(2)}.md": namesakes})
    (asked,) = questions(hermes, "review", "gc")
    assert asked["mentions"][0] == f"{ago(9)}.md: - Met Marta Okafor"


def test_a_name_is_shown_before_the_common_word_of_its_spelling(hermes):
    fill(hermes, dated(100, "rel:Mark Okafor", "Runs the choir"))
    hermes.write({f"episodes/{ago(9)}.md": "- Mark called\n", f"episodes/{ago(2)}.md": "- mark it as read\n" * 4})
    (asked,) = questions(hermes, "review", "gc")
    assert asked["mentions"][0] == f"{ago(9)}.md: - Mark called"


def test_a_hot_entry_is_offered_though_a_topic_has_many_closer_ones(aeon):
    entry = "The mail relay drops large attachments"
    topic = "".join(f"- Mail relay {n} drops large attachments at the gateway\n" for n in range(40))
    aeon.commit({"memory/topics/mail.md": topic, LOG: "### mail\n- The gateway relay drops large attachments\n"})
    (asked,) = questions(aeon, "promote", "flush", "--only", "promote")
    assert [related["text"] for related in asked["related"]] == [entry]


def test_a_question_is_the_same_without_the_index(aeon):
    lines_for_pruning(aeon, PRIORITY, f"### build\n{DECIDING}\n")
    asked = questions(aeon, "prune", "flush")
    assert aeon.index_files()
    aeon.drop_index()
    assert questions(aeon, "prune", "flush") == asked
