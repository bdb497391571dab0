import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgit.text.search_terms import search_terms


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The deployments aren't running", "deploy run"),
        ("**skill-evals** in `a_b/c.md`", "skill eval b c md"),
        ("C++ and C#.", "c++ c#"),
        ("1.5K stars, 1,500 forks", "1500 star 1500 fork"),
        ("PR 12, (pull/13) and OPS-7", "pr #12 #13 #ops-7"),
        ("on Jan 5th, 5 January or 2026-01-05", "@01-05 @01-05 @01-05"),
        ("since March 5, 2026", "@03-05"),
        ("1 hour, 60min, 3600s", "1 hour 3600s 60 min 3600s 3600 3600s"),
        ("0.5 GB", "0.5 gb 500000kb"),
        ("#7-9", "#7 9 #8 #9"),
        ("OPS-008 to OPS-010", "#ops-008 #ops-010 #ops-009 #ops-010"),
        ("OPS-3/5", "#ops-3 5 #ops-5"),
        ("#1-9000", "#1 9000"),
        ("#7 to 9 people", "#7 9 peopl"),
        ("端口号", "端口 口号"),
    ],
)
def test_terms(text, terms):
    assert search_terms(text) == terms.split()


@given(st.text("0123456789.,-#/ hKsſİ²٣\0\nJanOPS"))
def test_any_text_has_terms_that_are_not_empty(text):
    assert all(search_terms(text))
