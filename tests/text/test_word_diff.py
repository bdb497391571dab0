"""Marking the words that differ between two wordings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgit.text.word_diff import diff_words

MARKS = {"": "{}", "removed": "[-{}-]", "added": "<+{}+>"}


@pytest.mark.parametrize(
    ("older", "newer", "marked"),
    [
        ("Do not deploy on Fridays", "Do deploy on Fridays", "Do [-not-] deploy on Fridays"),
        ("Never restart it", "restart it", "[-Never-] restart it"),
        ("Ship it, unless it rains.", "Ship it.", "Ship it[-, unless it rains-]."),
        ("Costs 1,500.25 a month.", "Costs 1,500.75 a month.", "Costs [-1,500.25-]<+1,500.75+> a month."),
        ("It can run", "It can't run", "It [-can-]<+can't+> run"),
        ("Keep (old, small) files", "Keep (small) files", "Keep ([-old,-] small) files"),
        ("The offset is -5", "The offset is 5", "The offset is [---]5"),
        ("Tea at four", "Tea  at\nfour", "Tea  at\nfour"),
        ("周五不可以部署", "周五可以部署", "周五[-不-]可以部署"),
        ("端口是8443。", "端口是9443。", "端口是[-8443-]<+9443+>。"),
        ("배포는 금요일 금지", "배포는 월요일 금지", "배포는 [-금요일-]<+월요일+> 금지"),
        ("ดีมาก", "ดูมาก", "[-ดี-]<+ดู+>มาก"),
        ("the cafe\u0301 opens", "the cafe opens", "the [-cafe\u0301-]<+cafe+> opens"),
        ("key [secret hidden]", "key [not hidden]", "key [-[secret hidden]-]<+[not hidden]+>"),
        (
            "Ask Ana Lima and Bo Chen",
            "Ask the desk and wait there",
            "Ask [-Ana Lima and Bo Chen-]<+the desk and wait there+>",
        ),
    ],
)
def test_changed_words_are_marked(older, newer, marked):
    assert "".join(MARKS[change].format(text) for text, change in diff_words(older, newer)) == marked


def test_one_dropped_word_is_found_in_a_very_long_text():
    half = "the same few words over again " * 5000
    pieces = diff_words(f"{half}not {half}", half + half)
    assert [piece for piece in pieces if piece.change] == [("not", "removed")]


@given(st.text("ab 1.,-\n不可\u0301"), st.text("ab 1.,-\n不可\u0301"))
def test_the_pieces_hold_both_wordings(older, newer):
    pieces = diff_words(older, newer)
    for wording, other_side in ((older, "added"), (newer, "removed")):
        kept = "".join(text for text, change in pieces if change != other_side)
        assert "".join(kept.split()) == "".join(wording.split())
