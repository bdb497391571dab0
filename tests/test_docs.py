"""The manual says what the program does."""

import re
import shlex
from pathlib import Path

import click
import pytest

from memgit.cli.app import cli
from memgit.formats import trailers
from memgit.store.settings import read_settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), *(ROOT / "hooks/skills").glob("*/SKILL.md")]


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_example_command_parses(page):
    text = "".join(blocks(page, "(?:sh|console|text)")).replace("\\\n", " ")
    for line in re.findall(r"^(?:\$ |    )?memgit (.*)", text, re.MULTILINE):
        lexer = shlex.shlex(line, posix=True, punctuation_chars="|<>&;")
        lexer.whitespace_split, lexer.commenters = True, ""
        words = list(lexer)
        words = words[: next((n for n, word in enumerate(words) if word[:1] in "|<>&;#"), len(words))]
        command, context = cli, None
        while isinstance(command, click.Group) and (words or not command.invoke_without_command):
            context = command.make_context(command.name, words, context)
            name, *words = [*context._protected_args, *context.args]
            command = command.get_command(context, name)
        command.make_context(name, words, context)
    assert text or page.name != "README.md"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere_and_settings_load(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose)):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings], anchor
    for settings in blocks(page, "toml"):
        read_settings(settings.encode())


def test_every_trailer_is_documented():
    page = (ROOT / "docs/reference/formats.md").read_text()
    keys = [value for value in vars(trailers).values() if isinstance(value, str) and value.startswith("Memory-")]
    assert [key for key in keys if f"`{key}`" not in page] == []
