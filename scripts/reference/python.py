"""The page of the Python API, from the signatures, fields and docstrings of `memgit.__all__`."""

import dataclasses
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from enum import Enum

import memgit
from memgit.recall.api import Recall
from memgit.reflect.api import Reflect
from memgit.reflect.options import Options
from memgit.skills.api import Skills
from scripts.reference.markdown import table

_INTRO = """\
# Python

```python
import memgit

store = memgit.Store("agent")
store.init()
ref = store.note("deploy", "Staging listens on port 8443").ref
entry = store.add("Staging uses port 8443", sources=[ref]).entry

assert store.blame(entry.id).entries[0].origins[0].ref == ref
assert memgit.compare(entry.text, "Staging uses port 9443") == "conflict"
```

What `memgit.__all__` lists is public and stable, and so are the fields of the results. A later release may add to
them. The modules below `memgit` are private.

A `Store` has a method for each [command](commands.md), which takes the command's options as keywords. Results are
frozen, and are there to be read, not built. The library never prints. It returns text as it is, so hide secrets
yourself before you show it.
"""
_GROUPS = {"skills": Skills, "recall": Recall, "reflect": Reflect}
_MODULE_PREFIX = re.compile(r"\b(?:[a-z_]+\.)+(?=\w)")


def render() -> str:
    public = [getattr(memgit, name) for name in memgit.__all__]
    classes = [value for value in public if inspect.isclass(value)]
    errors = [kind for kind in classes if issubclass(kind, Exception)]
    values = [kind for kind in classes if dataclasses.is_dataclass(kind) or issubclass(kind, Enum)]

    parts = [_INTRO, "## Store\n", _describe_call("Store", memgit.Store), *_describe_methods(memgit.Store)]
    for attribute, group in _GROUPS.items():
        parts += [f"## Store.{attribute}\n", f"{_docstring(group)}\n", *_describe_methods(group)]
    options = ", ".join(f"`{name}`" for name in Options.__annotations__)
    parts.append(f"The `Options` are {options}.\n")

    parts.append("## Functions\n")
    parts += [_describe_call(value.__name__, value) for value in public if inspect.isfunction(value)]
    parts += ["## Errors\n", table(("Error", "Meaning"), [(f"`{kind.__name__}`", _docstring(kind)) for kind in errors])]
    parts += ["## Results and values\n", _table_of_types(values)]
    parts.append("## Parts of results\n\nThe fields of these are stable, but their names cannot be imported.\n")
    parts.append(_table_of_types(_parts_of(values)))
    return "\n".join(parts)


def _describe_methods(owner: type) -> Iterator[str]:
    for name, member in vars(owner).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            yield _describe_call(name, member)


def _describe_call(name: str, function: Callable[..., object]) -> str:
    signature = inspect.signature(function)
    parameters = []
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parameters:
            parameters.append("*")
        if parameter.name != "self":
            stars = "**" if parameter.kind is parameter.VAR_KEYWORD else ""
            default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
            parameters.append(f"{stars}{parameter.name}: {_spell(parameter.annotation)}{default}")
    returns = "" if inspect.isclass(function) else f" -> {_spell(signature.return_annotation)}"
    return f"`{name}({', '.join(parameters)}){returns}`\\\n{_docstring(function)}\n"


def _table_of_types(kinds: list[type]) -> str:
    rows = []
    for kind in sorted(kinds, key=lambda kind: kind.__name__):
        rows.append((f"`{kind.__name__}`", _describe_fields(kind), _docstring(kind)))
    return table(("Type", "Has", "Notes"), rows)


def _describe_fields(kind: type) -> str:
    if issubclass(kind, Enum):
        return "one of " + ", ".join(f"`{member.value}`" for member in kind)
    bases = _bases(kind)
    inherited = {name for base in bases for name in _fields(base)}
    own = [f"`{name}: {spelled}`" for name, spelled in _fields(kind).items() if name not in inherited]
    return ", ".join([*(f"all of `{base.__name__}`" for base in bases), *own])


def _bases(kind: type) -> list[type]:
    return [base for base in kind.__bases__ if dataclasses.is_dataclass(base)]


def _fields(kind: type) -> dict[str, str]:
    """Return the public fields with their types. A class that is no record has none."""
    if dataclasses.is_dataclass(kind):
        return {field.name: _spell(field.type) for field in dataclasses.fields(kind) if field.repr}
    return {name: _spell(kind.__annotations__[name]) for name in getattr(kind, "_fields", ())}


def _parts_of(kinds: list[type]) -> list[type]:
    """Return the other types that the fields of `kinds` lead to."""
    found = list(kinds)
    for kind in found:
        scope = vars(sys.modules[kind.__module__])
        names = re.findall(r"\w+", " ".join(_fields(kind).values()))
        for part in (*_bases(kind), *map(scope.get, names)):
            is_ours = inspect.isclass(part) and part.__module__.startswith("memgit.")
            if is_ours and part not in found:
                found.append(part)
    return found[len(kinds) :]


def _spell(annotation: object) -> str:
    if isinstance(annotation, str):
        return _MODULE_PREFIX.sub("", annotation)
    # A NamedTuple wraps an annotation that is a string.
    spelled = getattr(annotation, "__forward_arg__", None) or inspect.formatannotation(annotation)
    return _MODULE_PREFIX.sub("", spelled)


def _docstring(value: object) -> str:
    """Return "" in place of one that is inherited, or that Python made up for a record."""
    text = " ".join((value.__doc__ or "").split())
    return "" if text.startswith(f"{value.__name__}(") else text
