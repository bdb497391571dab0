"""Whether `flush` and `gc` have any entries to look after in a store."""

from memgit.commands.coverage import find_no_memory, memory_files
from memgit.engine.workspace import Workspace
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot


def explain_no_upkeep(workspace: Workspace, snapshot: Snapshot) -> Finding | None:
    """Say why there are no entries that a job may change, or return None if there may be some."""
    if no_memory := find_no_memory(workspace, snapshot):
        return no_memory[0]
    verify = Command("memgit", "verify")
    if _has_only_instructions(snapshot):
        message = "there are only instruction files here, and flush and gc never change those"
        fix = Remedy(verify, " says which of their entries are no longer true")
        return Finding("only-instructions", "note", None, None, message, fix)
    if snapshot.layout.skips_upkeep:
        message = f"flush and gc leave the files of the {snapshot.layout.name} layout as they are"
        fix = Remedy(verify, " and ", Command("memgit", "check"), " say what needs mending")
        return Finding("no-upkeep", "note", None, None, message, fix)
    return None


def _has_only_instructions(snapshot: Snapshot) -> bool:
    if snapshot.paths(Role.HOT):
        return False
    return all(snapshot.role(path) is Role.INSTRUCTIONS for path in memory_files(snapshot))
