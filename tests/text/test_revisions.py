import pytest

from memgit.text.revisions import Revision


@pytest.mark.parametrize(
    ("old", "new", "summary", "expected"),
    [
        ("The shop runs Node 18", "The shop runs Node 22", "shop is on Node 18", "shop is on Node 22"),
        ("Install with npm", "Install with pnpm", "install with npm; ask first", "install with pnpm; ask first"),
        ("The db is at db.lan:5433", "The db is at db.lan:6000", "db on 5433", "db on 6000"),
        ("Cap is 250 MB", "Cap is 500 MB (was 250 MB)", "cap 250 MB", "cap 500 MB"),
        ("服务端口是7310", "服务端口是7420", "端口7310", "端口7420"),
        ("Use port 7310", "Use port 7420", "port 7310 [[7310]]", "port 7420 [[7310]]"),
        ("The mail host is called fern", "The mail host is called moss", "mail host is fern", "mail host is moss"),
        ("Mail host is fern", "Mail host is moss", "mail host is named fern", "mail host is named moss"),
        ("The mail host is called fern", "The mail host is called moss", "build host is called fern", None),
        ("The timeout is 300", "The timeout is 450", "call timeout is 300", None),
        # Another thing, another time, a longer value, a plan, a denial, and two values for one.
        ("Retry 3 times", "Retry 5 times", "3 replicas", None),
        ("Staging has port 7310", "Staging has port 7420", "production has port 7310", None),
        ("Staging has port 7310", "Staging has port 7420", "staging was on port 7310", None),
        ("Staging has port 7310", "Staging has port 7420", "staging port 73100", None),
        ("Staging has port 7310", "Staging may get port 7420", "staging port 7310", None),
        ("Staging has port 7310", "Staging has port 7420", "not staging port 7310", None),
        ("Web is on 7310. Mail is on 7310.", "Web is on 7420. Mail is on 7530.", "on 7310", None),
    ],
)
def test_a_change_applies_to_a_summary_only_where_that_is_certain(old, new, summary, expected):
    revision = Revision(old, new)
    is_certain = revision.surely_applies_to(summary, known="")
    assert (revision.applied_to(summary) if is_certain else None) == expected


@pytest.mark.parametrize(
    ("old", "new", "summary", "is_reversed"),
    [
        ("Squash commits on merge", "Do not squash commits on merge", "squash commits", True),
        ("Prefer tabs over spaces", "Prefer spaces over tabs", "prefer tabs over spaces", True),
        ("Squash commits on merge", "Squash commits on each merge", "squash commits", False),
        ("Squash commits on merge", "Do not squash commits on merge", "rules for review", False),
    ],
)
def test_a_summary_of_the_opposite_is_noticed(old, new, summary, is_reversed):
    assert Revision(old, new).reverses(summary) is is_reversed
