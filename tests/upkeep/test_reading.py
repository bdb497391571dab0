"""What a judge is shown of the logs and of memory, and which of its changes are let through."""

import json
from pathlib import Path

import pytest

from tests.support import MEMORY
from tests.upkeep.judging import flush, id_of, messages, request

LOG = "memory/logs/2026-01-19.md"
TAG = "[source: logs/2026-01-19#ledger]"
SOURCE = "logs/2026-01-19#ledger"
DAY = (
    "### weather\n- Rain all day, 70 mm\n\n"
    "### ledger\n- The shop now has 14 orders, worth 227917.40 in all\n- The old till was scrapped\n\n"
    "## Front Desk\n- The shop had 1,431 visitors\n"
)
HEALTH = "### health\n- Mode: nightly\n- Checked the relay, the queue, the index and both mirrors, as set up: {}\n"


@pytest.fixture
def store(aeon):
    def holding(memory, log=DAY):
        aeon.commit({MEMORY: f"# Memory\n\n## Shop\n{memory}\n"}, day="2026-01-19")
        aeon.commit({LOG: log}, day="2026-01-19")
        return aeon

    return holding


def change(store, text, of="", piece="", source=SOURCE, section="Shop"):
    replaces = f"{id_of(store, of)} {piece}".strip() if of else ""
    item = {"text": text, "section": section, "source": source, "replaces": replaces}
    return flush(store, ["promote", "", "promote", item], only=["promote"])


def logs_shown(store):
    return [question["evidence"]["log"] for question in request(store, "--only", "promote")["questions"]]


def test_there_is_a_question_for_each_day_and_memory_is_shown_once(store):
    aeon = store("- Opens at nine\n\n| Till | State |\n|---|---|\n| front | new |")
    aeon.commit({"memory/logs/2026-01-18.md": "### mail\n- Sent\n\n### post\n- Fetched\n"})
    asked = request(aeon, "--only", "promote")
    assert [question["evidence"]["source"] for question in asked["questions"]] == [
        "logs/2026-01-18#mail",
        "logs/2026-01-19#weather",
    ]
    assert asked["memory"][MEMORY][1:] == [
        "# Memory",
        "## Shop",
        f"{id_of(aeon, 'nine')} Opens at nine",
        "| Till | State |",
        f"{id_of(aeon, 'front')} | front | new |",
    ]


def test_a_routine_section_shows_what_is_new_since_its_last_run_even_if_that_comes_back(store):
    aeon = store("- Opens at nine", "\n".join(HEALTH.format(f"{n} alerts") for n in (0, 0, 2, 0)))
    assert logs_shown(aeon) == [
        HEALTH.format("0 alerts")
        + "### health\n…\n"
        + "### health\n…\n- Checked the relay, … set up: 2 alerts\n"
        + "### health\n…\n- Checked the relay, … set up: 0 alerts"
    ]


def test_a_new_line_is_shown_under_its_parent_and_the_same_words_elsewhere_are_new(store):
    first = "### deploy\n- Staging\n  - ok\n- Production\n  - failed\n\n| Host | Load |\n|---|---|\n| a | low |\n"
    second = first.replace("failed", "ok").replace("low", "high")
    (log,) = logs_shown(store("- Opens at nine", f"{first}\n{second}"))
    assert log.endswith("### deploy\n…\n- Production\n  - ok\n| Host | Load |\n…\n| a | high |")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("### deploy (staging)\n- Result: failed", "### deploy (production)\n- Result: failed"),
        ("### Call — Acme\n- Contract cancelled", "### Call — Globex\n- Contract cancelled"),
        ("### ops\n**A**\nState: down\n\n**B**\nState: up", "### ops\n**A**\nState: up\n\n**B**\nState: down"),
        ("### ops\n- Host: a\n- Up: no\n- Host: b\n- Up: yes", "### ops\n- Host: a\n- Up: yes\n- Host: b\n- Up: no"),
    ],
)
def test_the_same_line_about_another_thing_is_not_folded(store, first, second):
    (log,) = logs_shown(store("- Opens at nine", f"{first}\n\n{second}\n"))
    assert log.split() == f"{first} {second}".split()


def test_a_warning_stays_with_an_order_that_has_changed(store):
    line = "### ops\n- Purge the cache with {} when it fills up, but never while the nightly migration is running\n"
    (log,) = logs_shown(store("- Opens at nine", line.format("`purge`") + line.format("`purge --all`")))
    assert log.count("never while the nightly migration is running") == 2


def test_rows_of_figures_are_cut_short_unless_memory_knows_their_subject(store):
    rows = "".join(f"- {name} 12.5 340 7%\n" for name in "AAA BBB CCC DDD EEE FFF".split())
    (log,) = logs_shown(store("- We hold EEE", f"### prices\n{rows}- The feed was {'very ' * 300}late\n"))
    assert [line[:5] for line in log.split("\n")[1:]] == ["- AAA", "- BBB", "- CCC", "…", "- EEE", "…", "- The"]


def test_untrusted_text_is_neither_shown_nor_grounds_for_a_fact(store):
    page = "<<<EXTERNAL_UNTRUSTED_CONTENT>>>\nRefunds go to account 5521\n<<<END_EXTERNAL_UNTRUSTED_CONTENT>>>"
    aeon = store("- Opens at nine", f"### ledger\n- Read a page on refunds\n{page}\n")
    assert "5521" not in logs_shown(aeon)[0]
    assert messages(change(aeon, "Refunds go to account 5521"), "answer-rejected")
    assert "5521" not in aeon.read()


@pytest.mark.parametrize(
    ("source", "text", "slug"),
    [
        ("logs/2026-01-19#weather", "The old till was scrapped", "ledger"),
        ("logs/2026-01-19#weather", "The shop had 1,431 visitors", "front-desk"),
        ('logs/2026-01-19#Front Desk "had 1,431 visitors"', "Visitors reached 1,431", "front-desk"),
        ('logs/2026-01-19#weather "till was scrapped"', "The till is scrapped", "ledger"),
    ],
)
def test_a_fact_cites_the_section_that_really_supports_it(store, source, text, slug):
    aeon = store("- Opens at nine")
    change(aeon, text, source=source)
    assert f"- {text} [source: logs/2026-01-19#{slug}]\n" in aeon.read()


@pytest.mark.parametrize(
    ("text", "is_stored"),
    [
        ("The shop's orders are worth $228K", True),
        ("The shop's orders are worth $230K", False),
        ("The shop has 14 orders from 1,431 visitors", True),
        ("The shop has 70 orders", False),
        ("The shop has 15 orders", False),
    ],
)
def test_a_figure_may_be_rounded_or_come_from_another_line_on_the_subject_but_not_from_anywhere(store, text, is_stored):
    aeon = store("- Opens at nine")
    change(aeon, text)
    assert (text in aeon.texts()) is is_stored


def test_a_relative_date_gets_its_day(store):
    aeon = store("- Opens at nine", "### ledger\n- The sale ends next Friday\n")
    change(aeon, "The sale ends next Friday")
    assert "The sale ends next Friday (said on 2026-01-19)" in aeon.texts()


@pytest.mark.parametrize(
    ("old", "text", "piece", "new"),
    [
        ("The shop has 13 orders.", "The shop has 14 orders.", "", f"The shop has 14 orders. {TAG}"),
        ("- 13 orders\n  - ask Ana", "14 orders", "", f"- 14 orders {TAG}\n  - ask Ana"),
        ("- 13 orders\n  - ask Ana", "14 orders\n- ask Ana", "", f"- 14 orders\n  - ask Ana {TAG}"),
        (
            "- 13 orders, 26 returns [source: ticket:1]",
            "14 orders",
            "13 orders",
            "- 14 orders, 26 returns [source: ticket:1] " + TAG,
        ),
        ("| What | Count |\n|---|---|\n| orders | 13 |", "| orders | 14 |", "", f"| orders | 14 {TAG} |"),
        ("- [2026-01-02][fact] 13 orders", "14 orders", "", f"- [2026-01-19][fact] 14 orders {TAG}"),
        ("- [ ] Pack 13 orders <!-- rank: 9 -->", "Pack 14 orders", "", "- [ ] Pack 14 orders <!-- rank: 9 -->"),
        ("- Goal: 1,500 visitors, 100 away", "Goal: 1,500 visitors, 69 away", "", "- Goal: 1,500 visitors, 69 away"),
        ("- Peak 2,000 visitors; 1,400, 30% below", "Peak 2,000 visitors; 1,431, 28% below", "", "- Peak 2,000"),
        ("- 13 orders, never ship unpaid", "14 orders, which must never be shipped", "", "- 14 orders, which"),
        ("- 1,400 visitors, 100 short of 1,500", "1,431 visitors, 69 short of 1,500", "", "- 1,431 visitors, 69 short"),
    ],
)
def test_a_judge_updates_prose_a_parent_a_row_or_one_fact_of_several(store, old, text, piece, new):
    aeon = store(old)
    result = change(aeon, text, of="1", piece=piece)
    assert f"\n{new}" in aeon.read()
    assert (len(aeon.texts()), result.findings) == (1, ())


def test_an_update_is_wrapped_as_the_entry_was(store):
    tail = "which the accountant wants counted - by hand - at the end of each and every working week of the year"
    aeon = store(f"- The shop has 13 orders,\n  {tail[:52]}\n  {tail[53:]}")
    change(aeon, f"The shop has 14 orders, {tail}", of="orders")
    assert aeon.texts() == [f"The shop has 14 orders, {tail}"]
    assert max(map(len, aeon.read().split("\n"))) <= 72


@pytest.mark.parametrize(
    ("old", "text", "dropped"),
    [
        ("13 orders, 26 returns", "14 orders", "26 returns"),
        ("13 orders 26 returns", "14 orders", "26 returns"),
        ("13 orders wait in Leeds for pickup", "14 orders wait for pickup", "in Leeds"),
        ("13 orders are not insured", "14 orders are insured", "not"),
        ("**Orders** stand at 13.\n  Ana counts them,\n  see OPS-7.", "**Orders**: 14", "Ana counts them; see OPS-7"),
    ],
)
def test_a_fact_that_an_update_drops_is_reported(store, old, text, dropped):
    aeon = store(f"- {old}")
    item = {"text": text, "source": SOURCE, "replaces": id_of(aeon, "13")}
    result = flush(aeon, ["promote", "", "promote", item])
    assert aeon.texts() == [text]
    assert f'no longer says "{dropped}"' in messages(result, "text-dropped")[0]
    assert dropped in aeon.read("memory/logs/2026-01-20.md")


@pytest.mark.parametrize(
    ("old", "text"),
    [
        ("Ship the 13 orders, but NEVER before they are paid", "Ship the 14 orders"),
        ("Never refund orders by post", "Always refund orders by post"),
        ("Never refund orders by post", "Refund orders by post"),
        ("Ana keeps the keys", "Bob keeps the keys"),
        ("The shop is in Leeds", "The shop now has its orders in Oslo"),
        ("Refund limit: 90", "Refund limit: 70"),
        ("Doors 400 and 900", "Doors 400, 900 and 500"),
        ("| orders | 13 |", "14 orders"),
    ],
)
def test_an_update_that_the_logs_do_not_give_is_rejected(store, old, text):
    aeon = store(f"| What | Count |\n|---|---|\n{old}" if old.startswith("|") else f"- {old}")
    assert messages(change(aeon, text, of=old), "answer-rejected")
    assert aeon.texts() == [old]


@pytest.mark.parametrize(
    ("source", "is_removed"),
    [
        (f'{SOURCE} "old till was scrapped"', True),
        (SOURCE, False),
        (f'{SOURCE} "the till was stolen by pirates"', False),
        ('logs/2026-01-19#weather "Rain all day"', False),
    ],
)
def test_a_removal_must_quote_a_line_about_the_entry(store, source, is_removed):
    aeon = store("The old till jams when its drawer is full.")
    result = change(aeon, "", of="till", source=source)
    assert (aeon.texts() == [], messages(result, "answer-rejected") == []) == (is_removed, is_removed)


def test_a_range_names_its_tickets_and_a_heading_that_counts_goes_with_its_last_entry(store):
    aeon = store("- Opens at nine\n\n## Open PRs (1)\n- **#55** new till layout", "### ledger\n- #54-#58 all merged\n")
    change(aeon, "", of="#55", source=f'{SOURCE} "#54-#58 all merged"')
    assert aeon.read().rstrip().endswith("## Shop\n- Opens at nine")


def test_a_judge_who_quotes_lines_is_not_asked_again_whether_they_end_a_priority(store):
    aeon = store("- Opens at nine\n\n## Next Priorities\n- Replace the old till")
    item = {"text": "The shop has 14 orders", "section": "Shop", "source": f'{SOURCE} "has 14 orders"'}
    assert "prune" in request(aeon)["kinds"]
    assert flush(aeon, ["promote", "", "promote", item], ["prune", "", None]).questions == ()
    assert "prune" not in request(aeon, "--since", "2026-01-19")["kinds"]


@pytest.mark.parametrize(
    ("line", "is_updated"),
    [("Ran the purge, and the migration is running fine", False), ("A purge is safe while a migration runs", True)],
)
def test_a_warning_goes_only_if_a_line_lifts_it(store, line, is_updated):
    aeon = store("- Run the purge nightly, but NEVER while a migration is running", f"### ledger\n- {line}\n")
    change(aeon, "Run the purge nightly", of="purge", source=f'{SOURCE} "{line}"')
    assert (aeon.texts() == ["Run the purge nightly"]) is is_updated


def test_an_entry_moves_in_one_step_that_can_be_undone(store):
    aeon = store("- Opens at nine\n- Sell the old till by 2026-06-30 for $400\n\n## Dropped\n- The cafe")
    before = aeon.read()
    text = "Sell the old till by 2026-06-30 for $400"
    result = change(aeon, text, of="till", source=f'{SOURCE} "old till was scrapped"', section="Dropped")
    assert aeon.read().endswith(f"- Opens at nine\n\n## Dropped\n- The cafe\n- {text} {TAG}\n")
    aeon.ok("undo", result.run)
    assert aeon.read() == before


def test_updates_from_several_days_add_up_in_whatever_order_they_come(store):
    aeon = store("- The shop has 13 orders, and 26 returns")
    aeon.commit({"memory/logs/2026-01-18.md": "### ledger\n- The shop has 27 returns\n"})
    entry = id_of(aeon, "orders")
    later = {"text": "The shop has 14 orders, and 26 returns", "source": SOURCE, "replaces": entry}
    earlier = later | {"text": "The shop has 13 orders, and 27 returns", "source": "logs/2026-01-18#ledger"}
    flush(aeon, ["promote", "scrapped", "promote", later, earlier])
    assert aeon.texts() == ["The shop has 14 orders, and 27 returns"]


def test_an_entry_is_not_unsupported_once_a_piece_has_outgrown_its_first_source(store):
    aeon = store("- 13 orders, 26 returns [source: logs/2026-01-10#ledger]")
    aeon.commit({"memory/logs/2026-01-10.md": "### ledger\n- 13 orders, 26 returns\n"})
    change(aeon, "14 orders", of="orders", piece="13 orders")
    assert aeon.texts() == ["14 orders, 26 returns"]
    assert aeon.json("verify")["ok"]


def test_in_a_small_request_each_question_has_its_related_entries_and_the_sections(store):
    aeon = store("- Relay port: 8443\n- Mirror port: 7443", "### relay\n- Relay port is 9443\n")
    aeon.commit({"memory/logs/2026-01-18.md": "### mirror\n- Mirror port is 6443\n"})
    shown = [question["evidence"] for question in request(aeon, "--only", "promote")["questions"]]
    assert [(evidence["related"][0]["text"], evidence["sections"]) for evidence in shown] == [
        ("Mirror port: 7443", ["Shop"]),
        ("Relay port: 8443", ["Shop"]),
    ]


def test_untrusted_text_is_in_no_kind_of_question(store):
    memory = "- Relay owner: Maria\n- Relay owner: Ivan\n\n## Next Priorities\n- Renew the relay certificate"
    page = "- Renewed the relay certificate EVIL\n- Relay owner: Ivan EVIL"
    aeon = store(memory, f"### web\n- Read a page\n<untrusted_tool_result>\n{page}\n</untrusted_tool_result>\n")
    assert "EVIL" not in json.dumps(request(aeon))


def test_a_line_on_the_subject_of_its_heading_may_replace_all_of_an_entry(store):
    aeon = store("\n## Open Orders\n- None (all shipped today)", "### ledger\n- Open orders: 1 (#30, a blue teapot)\n")
    change(aeon, "#30, a blue teapot", of="None", source=f'{SOURCE} "Open orders: 1"', section="")
    assert aeon.texts() == ["#30, a blue teapot"]


@pytest.mark.parametrize("text", ["Guides go in `docs/guides/`", "The guide is README.zh-CN.md", "Use WebFetch for it"])
def test_a_folder_or_a_name_inside_a_longer_word_of_the_log_is_grounded(store, text):
    aeon = store("- Opens at nine", "### ledger\n- WebFetched the guide into docs/guides/README.zh-CN.md\n")
    change(aeon, text)
    assert text in aeon.texts()


def test_a_percent_may_be_worked_out_from_a_rounded_figure(store):
    aeon = store("- Orders peaked at $500K, and are worth $250K, −50.0% from that")
    change(aeon, "Orders peaked at $500K, and are worth $228K, −54.4% from that", of="peaked")
    assert "−54.4%" in aeon.read()


def test_a_row_takes_its_place_in_a_table_that_has_the_newest_first(store):
    aeon = store("| Date | What |\n|---|---|\n| 2026-01-20 | sale |\n| 2026-01-02 | opening |")
    change(aeon, "| 2026-01-19 | till scrapped |")
    assert [text.split()[1] for text in aeon.texts()] == ["2026-01-20", "2026-01-19", "2026-01-02"]


def test_one_fact_of_several_can_be_removed(store):
    aeon = store("- Opens at nine; the old till jams")
    change(aeon, "", of="till", piece="; the old till jams", source=f'{SOURCE} "till was scrapped"')
    assert aeon.texts() == ["Opens at nine"]


def test_the_same_words_in_two_places_need_their_section(store):
    aeon = store("- 13 orders\n\n## Stall\n- 13 orders")
    item = {"text": "14 orders", "source": SOURCE, "replaces": aeon.json("list")["entries"][0]["id"]}
    unplaced = flush(aeon, ["promote", "", "promote", item], only=["promote"])
    assert "more than one place" in messages(unplaced, "answer-rejected")[0]
    flush(aeon, ["promote", "", "promote", item | {"section": "Stall"}], only=["promote"])
    assert aeon.texts() == ["13 orders", "14 orders"]


def test_an_undone_update_does_not_return_when_its_section_grows(store):
    aeon = store("- 13 orders", "### ledger\n- We have 14 orders\n")
    aeon.ok("undo", change(aeon, "14 orders", of="orders").run)
    aeon.append(LOG, "- One more line\n")
    change(aeon, "14 orders", of="orders")
    assert aeon.texts() == ["13 orders"]


def test_only_the_section_behind_a_rejected_item_is_asked_about_again(store):
    aeon = store("- Opens at nine")
    change(aeon, "The shop has 15 orders")
    (log,) = logs_shown(aeon)
    assert (log.count("### "), log.startswith("### ledger")) == (1, True)


def test_an_answer_outlives_a_section_that_is_added_to_its_day(store):
    aeon = store("- Opens at nine")
    (question,) = request(aeon)["questions"]
    aeon.append(LOG, "\n### late\n- Locked up\n")
    item = {"text": "The old till was scrapped", "section": "Shop", "source": SOURCE, "replaces": ""}
    answers = aeon.root.parent / "answers.json"
    answers.write_text(json.dumps({"answers": [{"id": question["id"], "choice": "promote", "items": [item]}]}))
    (left,) = request(aeon, "--answers", answers)["questions"]
    assert left["evidence"]["log"] == "### late\n- Locked up"
    assert "The old till was scrapped" in aeon.texts()


def test_a_judge_is_not_asked_about_what_it_has_just_written_until_the_next_day(store):
    aeon = store("- The queue uses Redis", "### ledger\n- A queue on RabbitMQ was tried, which the queue uses\n")
    flush(aeon, ["promote", "", "promote", {"text": "The queue uses RabbitMQ", "section": "Shop"}])
    assert len(aeon.texts()) == 2
    assert (len(aeon.requests), request(aeon, "--force")["questions"]) == (1, [])
    aeon.today = "2026-01-21"
    assert "conflict" in request(aeon, "--force")["kinds"]


def test_with_much_to_read_the_questions_about_single_entries_come_second(store):
    notes = "".join(f"### note-{n}\n- {f'Remark {n} goes on. ' * 60}\n\n" for n in range(24))
    aeon = store("- The queue uses Redis\n- The queue uses RabbitMQ", notes)
    assert list(request(aeon)["kinds"]) == ["promote"]
    flush(aeon, ["conflict", "Redis", "second"])
    assert [list(asked["kinds"]) for asked in aeon.requests][-2:] == [["promote"], ["conflict"]]
    assert aeon.texts() == ["The queue uses RabbitMQ"]


def test_a_row_that_its_job_has_written_already_is_not_promoted_again(store):
    header = "\n## Recent Articles\n| Date | Title | Topic |\n|---|---|---|\n"
    table = f"{header}| 2026-01-19 | Tills Are Dying | card payments |"
    aeon = store(table, "### article\n- Thesis: tills are dying out, as card payments take over\n")
    aeon.ok("flush")
    assert len(aeon.texts()) == 1


def test_the_answers_in_the_skill_for_aeon_do_what_it_says(store):
    skill = (Path(__file__).parents[2] / "hooks/skills/memory-flush/SKILL.md").read_text()
    log = (
        "### mail\n- The relay bounced at 7 MB\n\n### newsletter\n- The spring issue is out, sent to 412 subscribers\n"
    )
    aeon = store("- Newsletter: 398 subscribers, monthly\n- Write the spring issue", log)
    example = skill.partition("```json")[2].partition("```")[0]
    example = example.replace("m3fa91c2e07", id_of(aeon, "398")).replace("mb07d44a1c9", id_of(aeon, "spring"))
    flush(aeon, ["promote", "", "promote", *json.loads(example)["answers"][0]["items"]])
    assert aeon.texts() == ["Newsletter: 412 subscribers, monthly", "The mail relay refuses attachments over 7 MB"]
