"""The Python API: names, parameters, fields, enum values and error classes.

A type that is not in `memgit.__all__` may be renamed or moved, so it is known only by the path that leads to it,
as in `Blame.entries[].origins[].ref`.
"""

import ast
import dataclasses
import inspect
import sys
from collections.abc import Mapping, Sequence, Set
from enum import Enum
from functools import cache
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import memgit
from tests.released.pinning import assert_pinned

PUBLIC = {name: getattr(memgit, name) for name in memgit.__all__}
PUBLIC_NAMES = {value: name for name, value in PUBLIC.items()}
GROUPS = ("skills", "recall", "reflect")


def test_the_python_api_is_as_released(box):
    facts = []
    for name, value in PUBLIC.items():
        facts.append(f"{name}: exported")
        facts += describe_class(name, value) if inspect.isclass(value) else describe_function(name, value)
    for name in ("Store", "Judging", "MemgitError"):
        facts += describe_parameters(name, PUBLIC[name])
    store = memgit.Store(box.root)
    facts += describe_members("Store", store)
    for group in GROUPS:
        facts += describe_members(f"Store.{group}", getattr(store, group))
    assert_pinned("python", facts)


def test_an_error_has_a_code_a_message_and_hints():
    error = memgit.RefusedError("secret", "nothing changed", "take it out")
    assert (error.code, error.message, error.hints) == ("secret", "nothing changed", ("take it out",))
    assert str(error) == "nothing changed"


def describe_class(name, cls):
    for base in cls.__mro__[1:]:
        if base in PUBLIC_NAMES or base in (Exception, str):
            yield f"{name}: subclass of {PUBLIC_NAMES.get(base, base.__name__)}"
    if issubclass(cls, Enum):
        yield from (f"{name}.{member.name}: {member.value!r}" for member in cls)
    if dataclasses.is_dataclass(cls):
        yield f"{name}: {'frozen ' if cls.__dataclass_params__.frozen else ''}dataclass"
        yield from describe_fields(name, cls)


def describe_fields(path, cls):
    """A field with `repr=False` is private."""
    hints = field_types(cls)
    for field in dataclasses.fields(cls):
        if field.repr:
            yield from describe_type(f"{path}.{field.name}", hints[field.name])


def describe_type(path, hint):
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        for argument in arguments:
            yield from describe_type(path, argument)
    elif hint is NoneType or hint is Any:
        yield f"{path}: {'Any' if hint is Any else 'None'}"
    elif hint in PUBLIC_NAMES:
        yield f"{path}: {PUBLIC_NAMES[hint]}"
    elif dataclasses.is_dataclass(origin):
        # A private type that adds fields to a public one is still that one to its users.
        yield from (f"{path}: {PUBLIC_NAMES[base]}" for base in origin.__bases__ if base in PUBLIC_NAMES)
        yield from describe_fields(path, origin)
    elif issubclass(origin, Enum):
        yield from (f"{path}: may be {member.value!r}" for member in origin)
    elif hasattr(origin, "_fields"):
        for position, (name, inner) in enumerate(field_types(origin).items()):
            yield f"{path}.{name}: position {position}"
            yield from describe_type(f"{path}.{name}", inner)
    elif origin is tuple and arguments and arguments[-1] is not ...:
        for position, inner in enumerate(arguments):
            yield from describe_type(f"{path}[{position}]", inner)
    elif arguments and issubclass(origin, Mapping):
        yield from describe_type(f"{path}[key]", arguments[1])
    elif arguments and issubclass(origin, Sequence | Set):
        yield from describe_type(f"{path}[]", arguments[0])
    else:
        yield f"{path}: {origin.__name__}"


def describe_members(path, instance):
    for name in dir(instance):
        if name.startswith("_"):
            continue
        member = getattr(instance, name)
        if callable(member):
            yield from describe_function(f"{path}.{name}", member)
        else:
            yield f"{path}.{name}: attribute"


def describe_function(path, function):
    yield from describe_parameters(path, function)
    yield from describe_type(f"{path}()", resolve(function, inspect.signature(function).return_annotation))


def describe_parameters(path, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        default = "required" if parameter.default is parameter.empty else f"default {parameter.default!r}"
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = get_args(resolve(function, parameter.annotation))
            yield from (f"{path}({name}): keyword, optional" for name in options.__optional_keys__)
            yield from (f"{path}({name}): keyword, required" for name in options.__required_keys__)
        elif parameter.kind is parameter.VAR_POSITIONAL:
            yield f"{path}(*{parameter.name}): from position {position}"
        elif parameter.kind is parameter.KEYWORD_ONLY:
            yield f"{path}({parameter.name}): keyword, {default}"
        elif parameter.kind is parameter.POSITIONAL_ONLY:
            yield f"{path}({parameter.name}): position {position}, {default}"
        else:
            yield f"{path}({parameter.name}): position {position} or keyword, {default}"


def field_types(cls):
    types = {}
    for owner in reversed(cls.__mro__):
        for name, annotation in inspect.get_annotations(owner).items():
            types[name] = resolve(owner, annotation)
    return types


def resolve(owner, annotation):
    holder = SimpleNamespace(__annotations__={"value": annotation})
    return get_type_hints(holder, names_in(owner.__module__))["value"]


@cache
def names_in(module_name):
    """Return a module's globals, with the names that it imports only for the type checker."""
    module = sys.modules[module_name]
    names = dict(vars(module))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            exec(ast.unparse(node.body), names)
    return names
