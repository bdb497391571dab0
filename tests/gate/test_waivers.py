"""A job's waiver covers the entries that its step names, and nothing else in their file."""

import pytest

from memgit import RefusedError, Store
from memgit.api import open_workspace
from memgit.engine.pipeline import run_job
from memgit.store.snapshot import saved
from tests.commands.check.test_work_tree import facts
from tests.support import MEMORY

NAMES = "apples bridges candles donkeys engines feathers gardens harbours islands jackets".split()


@pytest.fixture
def run(aeon):
    aeon.commit({MEMORY: facts(20)})
    return lambda job: run_job(open_workspace(Store(aeon.root, env=aeon.env())), job).result


def remove(plan, count, waives=()):
    document = plan.snapshot.document(MEMORY)
    entries = document.entries[:count]
    plan.add("prune", "prune", saved(document.without(entries)), entries=[e.id for e in entries], waives=waives)


def test_a_step_may_remove_all_that_it_has_a_waiver_for(aeon, run):
    run(lambda plan: remove(plan, 19, ["mass-loss"]))
    assert aeon.texts() == ["fact 19"]


def test_one_waiver_does_not_excuse_another_steps_loss_in_the_same_file(aeon, run):
    def job(plan):
        remove(plan, 10, ["mass-loss"])
        remove(plan, 8)

    with pytest.raises(RefusedError, match="8 of 10 entries were lost"):
        run(job)
    assert len(aeon.texts()) == 20


def add(plan, count):
    text = plan.snapshot.text(MEMORY) + "".join(f"- {NAMES[n % 10]} {n}\n" for n in range(count))
    plan.add("add", "add", {MEMORY: text.encode()})


def test_a_loss_is_measured_against_the_file_as_it_stood_then(aeon, run):
    def job(plan):
        add(plan, 20)
        remove(plan, 12)
        remove(plan, 20, ["mass-loss"])

    run(job)
    assert len(aeon.texts()) == 8


def test_entries_that_the_same_run_added_count_as_lost_too(aeon, run):
    def job(plan):
        remove(plan, 20, ["mass-loss"])
        add(plan, 12)
        remove(plan, 10)

    with pytest.raises(RefusedError, match="10 of 12 entries were lost"):
        run(job)


def test_a_waiver_covers_the_wording_that_its_entry_had_when_the_run_began(aeon, run):
    def job(plan):
        for number, name in enumerate(NAMES):
            document = plan.snapshot.document(MEMORY)
            old = document.entries[number]
            changed = document.replaced({old: f"- {name}"})
            plan.add("edit", "edit", saved(changed), entries=[changed.entries[number].id], replaces=[old.id])
        remove(plan, 19, ["mass-loss"])

    run(job)
    assert aeon.texts() == ["fact 19"]
