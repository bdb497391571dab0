"""Comparing facts about the public surface with a file in pins/, which has one fact a line."""

import os
from pathlib import Path

import pytest

PINS = Path(__file__).with_name("pins")
ADDING = "MEMGIT_TEST_ADD_PINS"


def read_pins(file):
    return set(file.read_text("utf-8").splitlines()) if file.exists() else set()


def assert_pinned(name, facts):
    """Fail if a pinned fact is lost, or if a fact is not pinned yet. With ADDING set, new facts are written down."""
    file = PINS / f"{name}.txt"
    pinned, facts = read_pins(file), set(facts)
    lost, new = pinned - facts, facts - pinned
    if lost:
        lines = [f"- {fact}" for fact in sorted(lost)] + [f"+ {fact}" for fact in sorted(new)]
        pytest.fail("\n".join([f"Users rely on these lines of {file.name}, which no longer hold:", *lines]), False)
    if new and os.environ.get(ADDING):
        file.write_text("".join(f"{fact}\n" for fact in sorted(facts)), "utf-8")
    elif new:
        lines = [f"+ {fact}" for fact in sorted(new)]
        advice = f"If they are meant to stay for ever, add them with `{ADDING}=1 pytest tests/released`."
        pytest.fail("\n".join([f"These are public, and not in {file.name}:", *lines, advice]), False)
