"""`source`."""

from memgit.api.workspace import Workspace
from memgit.errors import NotFoundError
from memgit.formats.refs import require_refs
from memgit.history.sources import Passage


def source(workspace: Workspace, query: str) -> list[Passage]:
    snapshot = workspace.snapshot()
    refs = require_refs([query])
    passages = [passage for ref in refs for passage in workspace.sources.require(snapshot, ref)]
    if not passages:
        message = f"{refs[0]} points outside the store, so there is nothing to print"
        raise NotFoundError("source-outside", message, "look it up in the system that it names")
    return passages
