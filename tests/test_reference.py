"""The pages that `make docs` writes say what the code does."""

import re
from pathlib import Path

import pytest

import memgit
from memgit.gate.registry import RULES
from scripts import reference


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_page_is_current(name):
    assert (reference.FOLDER / name).read_text() == reference.render(name), "run `make docs`"


def test_each_rule_reports_at_the_level_that_the_page_gives():
    levels = {fault.code: fault.level for rule in RULES for fault in rule.faults}
    source = "".join(path.read_text() for path in Path(memgit.__file__).parent.glob("gate/rules/*.py"))
    reported = re.findall(r'Finding\(\s*"([\w-]+)",\s*"(\w+)"', source)
    assert reported
    assert [(code, level) for code, level in reported if levels[code] != level] == []


def test_the_python_example_runs(box):
    (example,) = re.findall(r"^```python\n(.*?)^```", reference.render("python.md"), re.MULTILINE | re.DOTALL)
    exec(example.replace('"agent"', repr(str(box.root / "other"))), {})


def test_the_python_page_has_every_public_name():
    page = reference.render("python.md")
    assert [name for name in memgit.__all__ if not re.search(rf"^(\| )?`{name}[`(]", page, re.MULTILINE)] == []
