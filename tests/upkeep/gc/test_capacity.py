"""Bringing a full file under its limit, with no judge."""

from tests.support import TOKEN
from tests.upkeep.gc.support import HOT, LOG, QUEUE, USER, codes, dated, fill, held


def test_eviction_climbs_the_ladder_and_stops_at_the_target(hermes):
    order = [
        dated(22, "env", "Long old", 120),
        dated(29, "env", "Short", 100),
        dated(15, "proj:shop", "Basket", 130),
        dated(46, "fact", "Rivers", 140),
        dated(0, "env", "Printer queue jams", 100),
        dated(21, "env", "Kernel", 150),
        dated(14, "proj:blog", "Drafts", 160),
    ]
    stays = [dated(45, "fact", "Mountains", 100), dated(999, "pref", "Tea", 100), dated(999, "rule", "Ask", 100)]
    hermes.write({"skills/print/SKILL.md": f"# Printing\n\n{order[4][17:]}\n"})
    fill(hermes, *stays, *reversed(order), limit=1200)
    hermes.ok("gc")
    assert held(hermes) == [*stays, *reversed(order[4:])]
    hermes.write({"config.yaml": "memory: {memory_char_limit: 450}\n"})
    hermes.ok("gc")
    assert held(hermes) == stays
    evicted = [line.partition(f"{HOT}: ")[2] for line in hermes.read(LOG).splitlines() if " evicted " in line]
    assert evicted == order
    assert not (hermes.root / QUEUE).exists()


def test_each_file_has_its_own_limit_in_code_points(hermes):
    fill(hermes, dated(25, "env", "语" * 1500))
    fill(hermes, dated(25, "env", "Laptop", 1000), path=USER)
    over_target = [found["path"] for found in hermes.json("gc")["findings"] if found["code"] == "over-target"]
    assert (len(held(hermes)), over_target) == (1, [USER])


def test_a_project_preference_moves_to_its_file_and_a_general_one_stays(hermes):
    scoped = [dated(5, "pref", "In Bloom, keep pages static", 200), dated(5, "pref:shop", "Prices in cents", 200)]
    general = dated(5, "pref", "Code reviews stay short, like a bloom", 400)
    hermes.write(
        {"memories/bloom-architecture.md": "# Bloom\n\n- Runs on Deno\n", "memories/code-style.md": "- Tabs\n"}
    )
    fill(hermes, general, *scoped, limit=500)
    result = hermes.json("gc")
    assert held(hermes) == [general]
    assert hermes.read("memories/bloom-architecture.md") == f"# Bloom\n\n- Runs on Deno\n- {scoped[0]}\n"
    assert f"- {scoped[1]}\n" in hermes.read("memories/shop.md")
    assert scoped[0] in hermes.read(LOG)
    assert (result["removed"], result["relocated"]) == (0, 2)
    assert "over-target" in codes(result)


def test_other_dated_entries_go_only_to_get_under_the_limit(hermes):
    entries = [dated(1, "fact", "Rivers", 200), dated(9, "fact", "Mountains", 200), dated(30, "rel:Ana", "Sister", 200)]
    fill(hermes, *entries, limit=600)
    assert hermes.json("gc")["over_limit"] == []
    assert held(hermes) == [entries[0], entries[2]]


def test_a_protected_floor_over_the_target_is_flagged(hermes):
    rules = [dated(400, "rule", "Ask first", 400), dated(400, "meta", "Format", 400)]
    fill(hermes, *rules, dated(1, "env", "Kernel", 100), limit=1000)
    assert "the protected floor of 803 characters exceeds the target of 700" in hermes.ok("gc").err
    assert held(hermes) == rules


def test_a_file_left_at_its_limit_lands_and_fails(hermes):
    stays = [dated(400, "rule", "Ask first", 500)]
    fill(hermes, *stays, dated(9, "tmp", "Rain"), limit=500)
    ran = hermes.run("gc")
    assert (ran.status, held(hermes), hermes.is_clean) == (1, stays, True)
    assert "error: memories/MEMORY.md: at or over the limit: 500 of 500 characters (config.yaml)" in ran.err
    assert "routine" not in ran.out


def test_nothing_is_evicted_against_an_assumed_limit(hermes):
    entries = [dated(25, "env", "Kernel", 1000), dated(25, "env", "Printer", 1000)]
    fill(hermes, *entries)
    hermes.write({"config.yaml": None})
    assert "only assumed" in hermes.ok("gc").err
    assert held(hermes) == entries


def test_nothing_is_evicted_if_it_cannot_be_written_down(hermes):
    entry = dated(25, "env", "Kernel", 2000)
    fill(hermes, entry)
    hermes.write({LOG: f"{TOKEN}\n"})
    assert "over-target" in codes(hermes.json("gc"))
    assert held(hermes) == [entry]
