"""`idle`: whether a flush has anything to do. It stands apart from `status`, which loads the whole gate."""

from memgit.engine.workspace import Workspace
from memgit.store.window import Idle, check_idle


def idle(workspace: Workspace) -> Idle:
    return check_idle(workspace.snapshot(), workspace.today)
