"""The public surface: its names, and the arguments that mean the same in every method."""

import inspect
import re
import subprocess
import sys
from datetime import date

import click
import pytest

import memgit
from memgit.recall.api import Recall
from memgit.reflect.api import Reflect
from memgit.skills.api import Skills
from scripts.reference.commands import commands

GROUPS = {"skills": Skills, "recall": Recall, "reflect": Reflect}
METHODS = [
    method
    for kind in (memgit.Store, *GROUPS.values())
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    if not name.startswith("_")
]


@pytest.fixture
def store(aeon):
    return memgit.Store(aeon.root, today=date.fromisoformat(aeon.today), env=aeon.env())


def test_every_type_that_a_method_returns_is_exported():
    returned = {name for method in METHODS for name in re.findall(r"\w+", str(method.__annotations__["return"]))}
    assert returned - set(memgit.__all__) <= {"Sequence", "class", "memgit", "api", "reflect", "summary", "inventory"}
    assert all(getattr(memgit, name).__name__ == name for name in memgit.__all__)


def test_importing_the_package_loads_nothing_else():
    script = "import sys, memgit; print([name for name in sys.modules if name.startswith('memgit.')])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_a_commands_options_are_keywords_of_its_method():
    positional = []
    for _, context in commands():
        *group, name = context.command_path.split()[1:]
        method = getattr(GROUPS.get("".join(group), memgit.Store), name, None)
        options = {param.name for param in context.command.params if isinstance(param, click.Option)}
        for param in inspect.signature(method).parameters.values() if method else ():
            if param.name in options and param.kind is not param.KEYWORD_ONLY:
                positional.append((name, param.name))
    # `reflect inventory` takes its roots as arguments too.
    assert positional == [("inventory", "source_roots")]


def test_a_limit_of_zero_means_all_and_a_negative_one_is_refused(store):
    store.add("Zebras graze at dawn")
    store.add("The zoo has two zebras")
    assert [len(store.search("zebras", limit=limit)) for limit in (1, 0)] == [1, 2]
    assert len(store.log(limit=0)) > len(store.log(limit=1)) == 1
    with pytest.raises(memgit.UsageError, match="negative"):
        store.log(limit=-1)


def test_a_lone_string_is_one_value(store):
    assert store.add("Zebras graze at dawn", sources="issue:7").entry.sources == ("issue:7",)
    assert [change.op for change in store.flush(only="stamp").changes] == ["stamp"]


@pytest.mark.parametrize("method", ["flush", "report"])
def test_a_future_day_is_the_same_error_everywhere(store, method):
    with pytest.raises(memgit.UsageError) as caught:
        getattr(store, method)(since=date(2099, 1, 1))
    assert caught.value.code == "bad-date"


def test_a_timeout_that_is_no_number_is_refused(aeon):
    assert "timeout must be above 0" in aeon.refused("gc", "--timeout", "nan", status=2)
