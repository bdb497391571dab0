"""What scripts and other programs call: the command line, the MCP tools, the pre-commit hooks and the action."""

import asyncio
from pathlib import Path

import click
import pytest
import yaml

from memgit.cli.app import cli
from tests.released.pinning import PINS, assert_pinned, read_pins
from tests.support import MEMGIT

CHECKOUT = Path(__file__).parents[2]


def walk_commands(command=cli, parent=None, name="memgit"):
    context = click.Context(command, parent, name, **command.context_settings)
    yield context
    if isinstance(command, click.Group):
        for child in sorted({*command.list_commands(context), *command.commands}):
            yield from walk_commands(command.get_command(context, child), context, child)


def describe_command(context):
    path = context.command_path
    yield f"{path}: command"
    parameters = context.command.get_params(context)
    arguments = [parameter for parameter in parameters if isinstance(parameter, click.Argument)]
    for position, argument in enumerate(arguments, 1):
        yield from describe_parameter(f"{path} <argument {position}>", argument)
    for option in parameters:
        if isinstance(option, click.Option):
            yield from describe_option(path, option)


def describe_option(path, option):
    name, *aliases = sorted(option.opts, key=len, reverse=True)
    yield from describe_parameter(f"{path} {name}", option)
    yield from (f"{path} {name}: also {alias}" for alias in aliases)
    yield from (f"{path} {name}: turned off by {opposite}" for opposite in option.secondary_opts)


def describe_parameter(path, parameter):
    info = parameter.to_info_dict()
    traits = ["flag" if info.get("is_flag") else name_value(parameter.type)]
    if parameter.required:
        traits.append("required")
    if parameter.multiple or parameter.nargs == -1:
        traits.append("repeats")
    if parameter.nargs > 1:
        traits.append(f"{parameter.nargs} at a time")
    # Versions of click differ in how they say that there is no default.
    if isinstance(parameter.default, str | int | float) and parameter.default is not False:
        traits.append(f"default {parameter.default}")
    yield f"{path}: {', '.join(traits)}"
    yield from (f"{path}: may be {choice}" for choice in info["type"].get("choices", ()))


def name_value(kind):
    if isinstance(kind, click.IntRange | click.FloatRange):
        lower = "" if kind.min is None else f" {'above' if kind.min_open else 'from'} {kind.min}"
        upper = "" if kind.max is None else f" {'below' if kind.max_open else 'to'} {kind.max}"
        return kind.name.removesuffix(" range") + lower + upper
    return kind.name if kind in (click.INT, click.FLOAT) else "value"


def describe_schema(path, schema):
    for key, value in schema.items():
        if key == "properties":
            for name, inner in value.items():
                yield from describe_schema(f"{path}.{name}", inner)
        elif key == "items":
            yield from describe_schema(f"{path}[]", value)
        elif key == "required":
            yield from (f"{path}.{name}: required" for name in value)
        elif key == "enum":
            yield from (f"{path}: may be {choice}" for choice in value)
        elif key != "description":
            yield f"{path}: {key} {value}"


def test_the_command_line_is_as_released():
    assert_pinned("commands", [fact for context in walk_commands() for fact in describe_command(context)])


def test_every_command_has_its_json_pinned():
    commands = {context.command_path for context in walk_commands() if not isinstance(context.command, click.Group)}
    pinned = {f"memgit {fact.partition(':')[0]}" for file in PINS.glob("json-*.txt") for fact in read_pins(file)}
    # These two speak the protocol of their caller.
    assert commands - pinned == {"memgit mcp", "memgit hook run"}


def test_the_mcp_tools_are_as_released(hermes):
    mcp = pytest.importorskip("mcp")

    async def list_tools():
        words = [*MEMGIT[1:], "--root", str(hermes.root), "mcp"]
        server = mcp.StdioServerParameters(command=MEMGIT[0], args=words, env=hermes.env())
        async with mcp.Client(mcp.stdio_client(server)) as client:
            return (await client.list_tools()).tools

    facts = []
    for tool in asyncio.run(list_tools()):
        facts.append(f"{tool.name}: {'only reads' if tool.annotations.read_only_hint else 'writes'}")
        facts += describe_schema(tool.name, tool.input_schema)
    assert_pinned("mcp", facts)


def test_the_pre_commit_hooks_and_the_action_are_as_released():
    facts = []
    for hook in yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text()):
        facts += [f"pre-commit hook {hook['id']}: runs at {stage}" for stage in hook["stages"]]
    action = yaml.safe_load((CHECKOUT / "action.yml").read_text())
    for name, spec in action["inputs"].items():
        facts.append(
            f"action input {name}: {'required' if spec.get('required') else 'default ' + repr(spec['default'])}"
        )
    facts += [f"action output {name}" for name in action["outputs"]]
    assert_pinned("ci", facts)
