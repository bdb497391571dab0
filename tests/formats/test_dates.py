import re
from datetime import date, datetime, timedelta, timezone

import pytest

from memgit.formats import dates

JAN_5 = date(2026, 1, 5)
MAY_10 = date(2026, 5, 10)
OCT_5 = date(2026, 10, 5)


@pytest.mark.parametrize(
    ("text", "looks_like_day", "day"),
    [
        ("2026-01-05", True, JAN_5),
        ("2026/1/5", True, JAN_5),
        ("2026.01-5", True, JAN_5),
        ("1900-01-05", True, date(1900, 1, 5)),
        ("2026-02-30", True, None),
        ("0000-01-05", True, None),
        ("2026-01-05x", False, None),
        (" 2026-01-05", False, None),
        ("20260105", False, None),
        ("HEAD~1", False, None),
    ],
)
def test_loose_day(text, looks_like_day, day):
    assert dates.looks_like_day(text) is looks_like_day
    assert dates.read_loose_day(text) == day


@pytest.mark.parametrize(
    ("text", "day"), [("2026-01-05", JAN_5), ("20260105", JAN_5), ("2026-1-5", None), ("2026-02-30", None), ("", None)]
)
def test_iso_day(text, day):
    assert dates.read_iso_day(text) == day


@pytest.mark.parametrize(("year", "is_plausible"), [(1970, False), (1971, True), (2099, True), (2100, False)])
def test_plausible_years(year, is_plausible):
    assert dates.is_plausible(date(year, 1, 1)) is is_plausible


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("2026/1/5", JAN_5),
        ("January 5, 2026", JAN_5),
        ("5-Jan-2026", JAN_5),
        ("1/5/2026", None),
        ("2026-01-05 (by hand)", None),
    ],
)
def test_unambiguous_day(text, day):
    assert dates.read_unambiguous_day(text) == day


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("2026-01-05T09:00", ("2026", 1, 5)),
        ("2026年1月5日", ("2026", 1, 5)),
        ("January 5th, 2026", ("2026", 1, 5)),
        ("5 Jan 2026", ("2026", 1, 5)),
        ("Sept. 5", ("", 9, 5)),
        ("01-05", ("", 1, 5)),
        ("1月5日", ("", 1, 5)),
        ("Feb 30", ("", 2, 30)),
        ("auguſt 5", ("", 0, 5)),
        ("2026.1.5.2", None),
        ("5/10/26", None),
    ],
)
def test_a_mention_needs_no_year_and_is_never_a_version(text, mention):
    match = re.match(dates.DAY_MENTION, text, re.IGNORECASE | re.VERBOSE)
    assert (match and dates.read_mention(match)) == mention


@pytest.mark.parametrize(
    ("text", "month_first", "day_first"),
    [
        ("2026-05-10", MAY_10, MAY_10),
        ("2026年 5月 10日", MAY_10, MAY_10),
        ("Sunday, May 10th, 2026", MAY_10, MAY_10),
        ("10-May-26", MAY_10, MAY_10),
        ("5/10/26", MAY_10, OCT_5),
        ("5.10.2026", OCT_5, OCT_5),
        ("25/10/26", None, date(2026, 10, 25)),
    ],
)
def test_a_written_date_is_found_with_each_reading(text, month_first, day_first):
    written = dates.find_date(f"on {text} or so")
    assert written == (3, 3 + len(text), month_first, day_first)
    assert written.day() == (month_first or day_first)
    assert written.day(prefers_day_first=True) == day_first


@pytest.mark.parametrize("text", ["May 10", "10 May 14:30", "2026-02-30", "1970-01-01", "ſep 5, 2026", ""])
def test_what_names_no_plausible_day_is_not_a_written_date(text):
    assert dates.find_date(text) is None


def test_an_unreal_date_does_not_hide_a_later_one():
    assert dates.find_date("2026-02-30, then 2026-01-05").day() == JAN_5


def test_days_before_stops_at_the_start_of_the_calendar():
    assert dates.days_before(JAN_5, 5) == date(2025, 12, 31)
    assert dates.days_before(JAN_5, 10**12) == date.min


def test_timestamps_are_in_utc():
    moment = datetime(2026, 1, 5, 1, 2, 3, 456, timezone(timedelta(hours=2)))
    assert dates.utc_timestamp(moment) == "2026-01-04T23:02:03Z"
    assert dates.compact_utc_timestamp(moment) == "20260104T230203Z"
    assert dates.utc_digits(moment) == "20260104230203"
