"""A row of the registry is all that a rule needs, and a waiver reaches no further than it says."""

import re

import pytest

from memgit import Finding
from memgit.gate import registry
from memgit.gate.levels import CODES
from memgit.gate.registry import Fault, Rule, Stage
from memgit.gate.waivers import Waivers
from tests.commands.check.test_work_tree import found
from tests.support import MEMORY, PROJECT


def check_shouting(changeset):
    for delta in changeset.deltas:
        if delta.new and delta.new.text.isupper():
            entry = delta.new
            yield Finding("shouting", "error", entry.path, entry.line, "this is all capitals", key=(entry.id,))


@pytest.fixture
def register(monkeypatch):
    def add_rule(stages):
        shouting = Rule([Fault("shouting", "error", "An entry is all capitals.")], check_shouting, stages)
        monkeypatch.setattr(registry, "RULES", (*registry.RULES, shouting))

    return add_rule


def test_a_rule_for_jobs_refuses_them(aeon, register):
    register(Stage.JOB)
    assert "this is all capitals; nothing changed" in aeon.refused("add", "NO SOUP")


def test_a_rule_for_changes_fails_check_in_each_mode_and_only_warns_a_job(aeon, register):
    register(Stage.CHANGE)
    start = aeon.head
    assert "warning: memory/MEMORY.md:12: this is all capitals" in aeon.ok("add", "NO SOUP").err
    assert found(aeon, "--range", f"{start}..HEAD") == ["warning shouting"]

    start = aeon.head
    aeon.append(MEMORY, "- NO BREAD\n")
    assert found(aeon) == ["error shouting"]
    aeon.git("add", "-A")
    assert found(aeon, "--staged") == ["error shouting"]
    aeon.commit()
    assert found(aeon, "--range", f"{start}..HEAD") == ["error shouting"]
    assert found(aeon) == []


def test_a_rule_for_captures_stays_open_until_it_is_accepted(aeon, register):
    register(Stage.CAPTURE)
    aeon.append(MEMORY, "- NO BREAD\n")
    aeon.ok("commit")
    assert aeon.trailers("Memory-Violation") == [f"shouting:{MEMORY}"]
    assert found(aeon) == ["error shouting"]
    assert found(aeon, "--accept") == []


def test_a_rule_for_the_store_warns_of_what_is_old(aeon, register):
    register(Stage.STORE)
    aeon.append(MEMORY, "- NO BREAD\n")
    aeon.commit()
    assert found(aeon) == ["warning shouting"]


def test_the_manual_lists_every_code():
    documented = re.findall(r"`([a-z-]+)`", (PROJECT / "docs/reference/findings.md").read_text())
    assert set(CODES) - set(documented) == set()


def test_a_waiver_for_an_entry_covers_no_other_entry_and_no_other_rule():
    waivers = Waivers()
    waivers.allow_entries(["mass-loss"], ["m1"])
    assert waivers.covers_entry("mass-loss", MEMORY, "m1")
    assert not waivers.covers_entry("mass-loss", MEMORY, "m2")
    assert not waivers.covers_entry("protected-removed", MEMORY, "m1")
    assert not waivers.covers(Finding("mass-loss", "error", MEMORY, 1, "", entries=("m1", "m2")))
    assert not waivers.covers(Finding("mass-loss", "error", MEMORY, 1, ""))
