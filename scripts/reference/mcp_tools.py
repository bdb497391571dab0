"""The page of MCP tools, from what the server tells an agent."""

from memgit.mcp.pages import MAX_REPLY_BYTES, Pager
from memgit.mcp.recall_tools import RECALL_TOOLS
from memgit.mcp.skill_tools import SKILL_TOOLS
from memgit.mcp.tools import TOOLS, Tool, paging_tool
from scripts.reference.markdown import table

_INTRO = f"""\
# MCP tools

These are the tools of [`memgit mcp`](../how-to/connect-over-mcp.md), in the words that the agent reads.

- A tool that writes also takes `dry_run`. An unknown argument is refused.
- A reply is JSON, with the fields of the command's `--json`. A refusal is a tool error, and has changed nothing.
- A reply of more than {MAX_REPLY_BYTES:,} bytes comes in pages, which `more` reads.
- In `flush` and `gc`, the agent that calls answers the questions. The server never starts a model.
"""
_SECTIONS = {
    "In every store": (*TOOLS, paging_tool(Pager())),
    "In a store with recall notes": RECALL_TOOLS,
    "In a store with skills": SKILL_TOOLS,
}


def render() -> str:
    parts = [_INTRO]
    for title, tools in _SECTIONS.items():
        parts.append(f"## {title}\n")
        parts += map(_describe, tools)
    return "\n".join(parts)


def _describe(tool: Tool) -> str:
    writes = " (writes)" if tool.writes else ""
    text = f"### {tool.name}{writes}\n\n{tool.description}\n"
    rows = []
    for name, schema in {**tool.required, **tool.optional}.items():
        kind = f"{schema['type']}, required" if name in tool.required else schema["type"]
        rows.append((f"`{name}`", kind, schema["description"]))
    if not rows:
        return text
    return f"{text}\n{table(('Argument', 'Type', 'Meaning'), rows)}"
