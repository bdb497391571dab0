"""A name with the same words in another order or form continues its series."""

import pytest

from memgit.recall.respellings import gist_of, has_same_words
from tests.recall.test_notes import NOTES, disagreements, notes, save


def are_one(name, other):
    return gist_of(name) == gist_of(other) and has_same_words(name, other)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Fix-Lawn_Mower", "Lawn_Mower-Fix"),
        ("Fix-Lawn_Mower", "Fixing-the_lawn-mowers"),
        ("Bake-Bread", "Bread-Baked"),
        ("Fix-Battery", "Batteries-Fixes"),
        ("Plan-Budget_2027", "2027_Budget-Planning"),
        ("Move-Redis_to_Valkey", "Redis_to_Valkey-Moving"),
        ("Pin-Node_18-Ruby_3", "Ruby_3-Node_18-Pin"),
        ("Réparer-Tondeuse", "Tondeuse-Réparer"),
    ],
)
def test_these_are_one_series(name, other):
    assert are_one(name, other) and are_one(other, name)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Fix-Pip", "Fix-Pipe"),
        ("Fix-Pip", "Fix-Pipes"),
        ("Fix-Mower", "Fix-Mower-Blade"),
        ("Plan-Budget_2027", "Plan-Budget_2028"),
        ("Move-Redis_to_Valkey", "Move-Valkey_to_Redis"),
        ("Pin-Node_18-Ruby_3", "Pin-Node_3-Ruby_18"),
    ],
)
def test_these_stay_apart(name, other):
    assert not are_one(name, other) and not are_one(other, name)


def test_a_respelled_name_continues_the_series_with_no_question(store):
    save(store, "Fix-Lawn_Mower", "2026-01-10", "The plug was fouled.")
    result = save(store, "Lawn_Mowers-Fixing", "2026-01-12", "The blade was bent.")
    assert (result["path"], result["questions"]) == (f"{NOTES}/Fix-Lawn_Mower-2.md", [])
    assert store.json("recall", "find", "mower lawn fixed")["matches"][0]["certain"]


def test_two_series_that_exist_under_such_names_both_go_on(store):
    store.commit({f"{NOTES}/Fix-Mower-1.md": "# Plug\n", f"{NOTES}/Mower-Fix-1.md": "# Blade\n"})
    store.ok("recall", "reindex")
    save(store, "Mower-Fix", "2026-01-12", "A wheel is loose.")
    assert (notes(store), disagreements(store)) == (["Fix-Mower-1.md", "Mower-Fix-1.md", "Mower-Fix-2.md"], [])
