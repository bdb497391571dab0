import pytest

from tests.commands.verify.stale.outcomes import assert_not_stale, assert_possibly_stale

STARS = "- Shop has 1,284 stars as of Jan 4"


@pytest.mark.parametrize(
    ("memory", "log", "reason"),
    [
        (STARS, "- Shop: stars_count=1341, forks=9", "1,284 stars is now 1341"),
        (STARS, "- Stars: acme/shop 1,341 (+5) · acme/blog 977", "1,284 stars is now 1,341"),
        ("- Shop suite: 26 tests", "- Shop suite: 67 tests, all green", "26 tests is now 67"),
        ("- Nightly suites: shop 26 tests, blog 23 tests", "- Blog: 41 tests pass", "23 tests is now 41"),
        ("- Mail handles 40% of orders", "- Mail handles 55% of orders", "40% orders is now 55%"),
        ("- Reach 500 readers (currently 342)", "- Readers: 389", "currently 342 is now 389"),
        ("- Podcast followers: 214", "### podcast\n- Followers: 238", "Podcast followers: 214 is now 238"),
        ("| A | B |\n|-|-|\n| Followers | 320 |", "- Followers: 355", "Followers: 320 is now 355"),
    ],
)
def test_a_figure_reported_anew_is_possibly_stale(store, memory, log, reason):
    assert assert_possibly_stale(store(memory, d9=log))["reason"] == reason


@pytest.mark.parametrize(
    ("memory", "log"),
    [
        (STARS, "- Shop: 1284 stars"),
        (STARS, "- Shop got 1,300 new stars"),
        (STARS, "- Shop: +1,301 stars"),
        (STARS, "- Shop should reach 1,341 stars"),
        (STARS, "- Blog: 1,341 stars"),
        (STARS, "- Shop: 12 stars"),
        ("- Shop blog PRs: 1", "- Shop blog PRs merged: 3"),
        ("- Stars: 1.2k", "- Stars: 1,204"),
        ("- Goal: 1,000 stars by March", "- Stars: 1,341"),
        ("- Total downloads: 12,000", "- Downloads today: 140"),
        ("- The mail check is step 4", "- The mail check, step 5"),
        ("- Tier 2 customers get phone support", "- Tier 3 customers get a named contact"),
        ("- Replica 6 of orders lives in Frankfurt", "- Replica 7 of orders lives in Dublin"),
        ("## Newsletter\n- Readers: 691", "## Podcast\n- Readers: 80"),
        ("| Date | Stars |\n|-|-|\n| 2026-01-04 | 1,284 stars |", "- 1,341 stars"),
    ],
)
def test_steps_aims_records_and_other_things_are_not(store, memory, log):
    assert_not_stale(store(memory, d9=log))


def test_a_figure_with_no_label_is_followed_through_the_line_that_reported_it(store):
    memory = "- COIN: **$0.004218** as of 2026-01-04"
    report = "### market\n- STATE: price={} volume=10"
    box = store(memory, d4=report.format("0.00421839"), d7=report.format("0.0051"), d9=report.format("0.0092"))

    entry = assert_possibly_stale(box)

    assert (entry["reason"], entry["evidence"][0]["date"]) == ("COIN: $0.004218 is now 0.0092", "2026-01-09")


def test_a_line_that_is_repeated_for_several_things_is_not_followed(store):
    report = "### market\n- price={}\n- price=77.25"
    assert_not_stale(store("- COIN: $0.004218 as of 2026-01-04", d4=report.format("0.004218"), d9=report.format("0.9")))
