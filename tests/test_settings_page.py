"""The page of settings has every key, variable and git setting that the code reads, and no other."""

import ast
import inspect
import re
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

from memgit.commands.verify.examining import VerifySettings
from memgit.conversations.settings import ConversationSettings
from memgit.gate.levels import Levels
from memgit.recall.settings import RecallSettings
from memgit.reflect.options import ReflectSettings
from memgit.skills.settings import Lifecycle
from memgit.store import own_files, settings
from memgit.store.layouts import LAYOUTS
from memgit.upkeep.settings import GcSettings

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/reference/settings.md").read_text()
DEFAULTS = {
    "check": Levels(),
    "conversations": ConversationSettings(),
    "flush": settings.FlushSettings(),
    "gate": settings.GateSettings(),
    "gc": GcSettings(),
    "recall": RecallSettings(),
    "reflect": ReflectSettings(),
    "skills": Lifecycle(),
    "verify": VerifySettings(),
}
# These list what is passed on to Claude Code and Codex, which document it themselves.
PASSING_MODULES = {"agents/claude.py", "agents/codex.py"}
# What any program has, what git and gh read for themselves, and the names of git's files.
NOT_SETTINGS = re.compile(
    r"HOME|PATH|EMAIL|LC_ALL|DBUS_\w+|GIT_(?!PREFIX)\w+|GH_(?!REPO|HOST)\w+|GITHUB_\w*TOKEN|\w+_HEAD|BISECT_LOG"
)


def section(title):
    return PAGE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def toml_in(text):
    return tomllib.loads(re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1])


def modules():
    package = ROOT / "memgit"
    return {str(file.relative_to(package)): file.read_text() for file in package.rglob("*.py")}


def variables_in(source):
    """Return the names that a module looks up in an environment, and any other string there that looks like one."""
    if not re.search(r"\b_?env(?:iron)?\b", source):
        return set()
    names = set(re.findall(r'env(?:iron)?(?:\.get\(|\[)"([A-Z]\w*)"', source))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", str(node.value)):
            names.add(node.value)
    return names


def test_every_table_has_a_section():
    assert {*DEFAULTS, "budget"} == set(settings._TABLES)
    assert set(re.findall(r"^## \[(\w+)\]$", PAGE, re.MULTILINE)) == set(settings._TABLES)


def test_the_keys_outside_tables_are_shown():
    keys = set(re.findall(r'raw\.pop\("(\w+)"', inspect.getsource(settings.read_settings)))
    assert keys == toml_in(PAGE).keys() - {"budget"} | {"files"}


@pytest.mark.parametrize("name", DEFAULTS)
def test_a_table_shows_every_key_with_its_default(name):
    shown = toml_in(section(f"[{name}]"))[name]
    assert shown.keys() == set(DEFAULTS[name]._fields)
    if name == "flush":
        assert settings._read_flush(shown) == DEFAULTS[name]
    else:
        assert settings.read_table(DEFAULTS[name], shown, name) == DEFAULTS[name]


def test_every_budget_has_its_default_in_each_layout():
    limits = defaultdict(set)
    for name in LAYOUTS:
        for rule in LAYOUTS[name].rules:
            for limit in rule.limits:
                limits[limit.setting, name].add(limit.maximum)

    shown = {}
    for key, cell in re.findall(r"^\| `(\w+)` \| (.*) \|$", section("[budget]"), re.MULTILINE):
        for group in cell.split(";"):
            names, _, numbers = group.partition(":")
            for name in re.findall(r"`(.+?)`", names):
                shown[key, name] = set(map(int, re.findall(r"\d+", numbers)))
    assert shown == limits
    assert {key for key, _ in shown} == settings._budget_keys(LAYOUTS)


def test_own_files_have_every_key_and_role():
    text = section("[[files]]")
    assert set(re.findall(r"`(\w+)`", text)) == set(own_files._KEYS)
    assert [role for role in own_files._ROLES if role not in text] == []


def test_every_environment_variable_is_listed():
    read = {sign.variable for name in LAYOUTS for sign in LAYOUTS[name].signs if sign.variable}
    for path, source in modules().items():
        if path not in PASSING_MODULES:
            read |= variables_in(source)
    listed = set(re.findall(r"`([A-Z][A-Z_]+)`", section("Git config and environment")))
    assert listed == {name for name in read if not NOT_SETTINGS.fullmatch(name)}


def test_every_git_setting_is_listed():
    names = {name for source in modules().values() for name in re.findall(r'"memgit\.(\w+)"', source)}
    # Such a string may also name a package, to read its files.
    read = {name.lower() for name in names if not (ROOT / "memgit" / name).is_dir()}
    assert {name.lower() for name in re.findall(r"`memgit\.(\w+)`", PAGE)} == read
