"""The rates that docs/figures.md gives. `pytest -rP` prints them."""

import pytest

from memgit.secrets import find_secrets, hide_secrets
from tests.secrets.cases import read_cases
from tests.support import PROJECT

DRAWS = 10
MIN_FOUND = 0.9
MAX_FALSE_ALARMS = 0.05


def drawn(name):
    return [case for seed in range(DRAWS) for case in read_cases(name, seed)]


def is_found(case):
    """A secret counts as found only if none of it is left showing."""
    start = case.text.index(case.secret)
    end = start + len(case.secret)
    return any(found.start <= start and end <= found.start + len(found.value) for found in find_secrets(case.text))


@pytest.mark.parametrize(("half", "is_held_out"), [("Tuning half", False), ("Held-out half", True)])
def test_the_rates_meet_their_targets_and_are_those_in_the_manual(half, is_held_out):
    secrets = [case for case in drawn("secrets") if case.is_held_out == is_held_out]
    harmless = [case for case in drawn("harmless") if case.is_held_out == is_held_out]
    found = sum(map(is_found, secrets)) / len(secrets)
    false_alarms = sum(bool(find_secrets(case.text)) for case in harmless) / len(harmless)
    row = f"| {half} | {found:.1%} of {len(secrets) // DRAWS} | {false_alarms:.1%} of {len(harmless) // DRAWS} |"
    print(row)
    assert found >= MIN_FOUND
    assert false_alarms <= MAX_FALSE_ALARMS
    assert row in (PROJECT / "docs/figures.md").read_text()


def test_all_that_is_found_is_hidden_and_nothing_is_left_to_find():
    for case in read_cases("secrets"):
        hidden = hide_secrets(case.text)
        assert not any(secret.value in hidden for secret in find_secrets(case.text)), case.template
        assert find_secrets(hidden) == [], case.template


def test_each_secret_can_be_allowed_by_the_fingerprint_that_it_shows():
    for case in read_cases("secrets"):
        allowed = {secret.fingerprint for secret in find_secrets(case.text)}
        assert find_secrets(case.text, allowed) == [], case.template
