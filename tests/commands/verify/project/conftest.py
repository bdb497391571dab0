import os

import pytest

from memgit.commands.verify.project.finding import find_project
from memgit.commands.verify.project.losses import find_broken
from memgit.engine.workspace import Workspace
from tests.support import Sandbox


def conclude(store, folder=None):
    """Return the conclusion about each broken entry of a store, by the entry's text."""
    workspace = Workspace(store.root, dict(os.environ))
    snapshot = workspace.snapshot()
    index = workspace.index(snapshot.layout)
    project = find_project(workspace, snapshot, folder)
    broken = find_broken(project, snapshot, snapshot.entries(), index)
    index.close()
    return {entry.text: conclusion for entry, conclusion in broken.items()}


@pytest.fixture
def app(tmp_path):
    """A project with no commit yet."""
    project = Sandbox(tmp_path / "app")
    project.git("init", "-q")
    return project


@pytest.fixture
def judge(box, app):
    """Conclude about one entry, in a store that lies apart from the project. None if it is not broken."""
    box.git("init", "-q")

    def judge(text, folder=None):
        box.write({"MEMORY.md": f"# Memory\n\n{text}\n" if text.startswith(("#", "```")) else f"- {text}\n"})
        return next(iter(conclude(box, folder or app.root).values()), None)

    return judge
