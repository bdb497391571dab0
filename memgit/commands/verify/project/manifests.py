"""The commands that a project's own files offer: scripts of package.json and pyproject.toml, targets and recipes."""

import re
import tomllib
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from memgit.commands.verify.project.mentions import Sort
from memgit.formats.structured import load_json
from memgit.patterns import lazy_pattern

Commands = dict[str, str]
"""What each name runs."""

_PYTHON_TABLES = (
    "project.scripts",
    "project.gui-scripts",
    "tool.poetry.scripts",
    "tool.pdm.scripts",
    "tool.rye.scripts",
    "tool.poe.tasks",
    "tool.taskipy.tasks",
    "tool.hatch.envs.default.scripts",
)
_MAKEFILES = ("[Mm]akefile", "[Mm]akefile.*", "GNUmakefile", "*.mk", "*.mak", "*.make")
_JUSTFILES = ("[Jj]ustfile", ".justfile", "*.just")
# Settings hold no rules, and a file that is named as a makefile is read like any other.
_UNKNOWN_INCLUDE = lazy_pattern(r"(?m)^-?include (?!.*(?:env|\.d\b|\.mk|\.mak|akefile))")
_INDENTED = r"(?:\n+[ \t][^\n]*)*"
_MAKE_RULE = lazy_pattern(rf"(?m)^(?P<names>[^\s#:=][^#:=\n]*)::?(?![:=])(?P<body>[^\n]*{_INDENTED})")
_MAKE_VARIABLE = lazy_pattern(r"(?m)^[\w ]+[:+?]*=([^#\n]*)|\$\((?:foreach|call|eval) ([^\n]*)")
_JUST_RECIPE = lazy_pattern(
    rf"(?m)^(?:@|alias )?(?P<name>[\w-]++)(?P<body>[^\n:]*:(?!=)[^\n]*{_INDENTED}| *:= *[\w-]+$)"
)


class Manifest(NamedTuple):
    """One kind of file that offers commands."""

    noun: str
    globs: tuple[str, ...]
    read: Callable[[str], Commands | None]
    """None for a file that does not parse."""
    may_offer: Callable[[str, str], bool] | None = None
    """Whether a text could make a name work in some other way than `read` knows."""

    def is_at(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return any(fnmatchcase(name, glob) for glob in self.globs)


def _read_package(text: str) -> Commands | None:
    package = load_json(text)
    return _table_at(package, "scripts") if isinstance(package, dict) else None


def _may_be_package_program(text: str, name: str) -> bool:
    """`yarn jest` runs a dependency's program if there is no such script."""
    package = load_json(text)
    tables = [_table_at(package, key) for key in ("dependencies", "devDependencies", "bin")]
    return any(name == dependency.lstrip("@").partition("/")[0] for table in tables for dependency in table)


def _read_pyproject(text: str) -> Commands | None:
    try:
        settings = tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    commands: Commands = {}
    for table in _PYTHON_TABLES:
        commands |= _table_at(settings, table)
    return commands


def _may_be_python_program(text: str, name: str) -> bool:
    """`uv run ruff` runs a dependency's program, and a script may have moved to a table that we do not know."""
    word = re.escape(name)
    return bool(re.search(rf"(?m)(?:^[ \t]*|[\[,]\s*)[\"']{word}(?:[\"'\[=<>~;]| [=<>~@])|^[ \t]*{word} *=", text))


def _read_makefile(text: str) -> Commands:
    commands: Commands = {}
    for rule in _MAKE_RULE.finditer(text.replace("\\\n", " ")):
        for name in rule["names"].split():
            commands[name] = commands.get(name, "") + _without_comments(rule["body"])
    return commands


def _may_be_made(text: str, name: str) -> bool:
    """A pattern rule, a rule for the words of a variable or an included file makes targets that are not named."""
    if _UNKNOWN_INCLUDE.search(text):
        return True
    targets = _read_makefile(text)
    if any("%" in target and fnmatchcase(name, target.replace("%", "*")) for target in targets):
        return True
    values = " ".join(map(" ".join, _MAKE_VARIABLE.findall(text.replace("\\\n", " "))))
    words = set(re.findall(r"[\w./-]+", values))
    for target in filter(lambda target: "$" in target, targets):
        pattern = "(.+)".join(map(re.escape, re.split(r"\$[({]?\w+[^)}]*[)}]?", target)))
        if (found := re.fullmatch(pattern, name)) and words.issuperset(found.groups()):
            return True
    return False


def _read_justfile(text: str) -> Commands:
    return {recipe["name"]: _without_comments(recipe["body"]) for recipe in _JUST_RECIPE.finditer(text)}


def _may_be_just_module(text: str, name: str) -> bool:
    return bool(re.search(rf"(?m)^mod\?? {re.escape(name)}\b", text))


def _without_comments(body: str) -> str:
    return " ".join(re.sub(r"#[^\n]*", "", body).split())


def _table_at(data: Any, keys: str) -> Commands:
    for key in keys.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return {name: str(value) for name, value in data.items()} if isinstance(data, dict) else {}


MANIFESTS: Mapping[Sort, Manifest] = {
    Sort.PACKAGE_SCRIPT: Manifest("script", ("package.json",), _read_package),
    Sort.PACKAGE_COMMAND: Manifest("script", ("package.json",), _read_package, _may_be_package_program),
    Sort.PYTHON_SCRIPT: Manifest("script", ("pyproject.toml",), _read_pyproject, _may_be_python_program),
    Sort.MAKE_TARGET: Manifest("make target", _MAKEFILES, _read_makefile, _may_be_made),
    Sort.JUST_RECIPE: Manifest("just recipe", _JUSTFILES, _read_justfile, _may_be_just_module),
}
