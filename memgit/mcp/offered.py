"""Which tools a store's server has. Each one costs the agent context, so none is offered that could only refuse."""

from memgit.api import Store, open_workspace
from memgit.errors import MemgitError
from memgit.mcp.recall_tools import RECALL_TOOLS
from memgit.mcp.skill_tools import SKILL_TOOLS
from memgit.mcp.tools import TOOLS, Tool
from memgit.recall.settings import has_recall


def offered_tools(store: Store) -> list[Tool]:
    tools = list(TOOLS)
    try:
        snapshot = open_workspace(store).snapshot()
    except MemgitError:
        # The server still starts, and each call then says what is wrong with the store.
        return tools
    if has_recall(snapshot):
        tools += RECALL_TOOLS
    if snapshot.layout.skills is not None:
        tools += SKILL_TOOLS
    return tools
