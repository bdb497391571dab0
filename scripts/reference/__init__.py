"""Writes the pages of the manual that come from the code. `make docs` runs it, and a test holds them current."""

from pathlib import Path

from scripts.reference import commands, findings, mcp_tools, python

FOLDER = Path(__file__).parents[2] / "docs/reference"
PAGES = {"commands.md": commands, "findings.md": findings, "mcp-tools.md": mcp_tools, "python.md": python}


def render(name: str) -> str:
    title, _, body = PAGES[name].render().partition("\n")
    return f"{title}\n\n<!-- `make docs` writes this page from the code. Do not edit it. -->\n{body}"
