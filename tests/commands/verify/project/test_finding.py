import json
import os
import re

import pytest

from memgit.commands.verify.project.finding import find_project
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError
from tests.support import Sandbox


def project_of(store, folder=None):
    store.write({"MEMORY.md": "- A fact\n"})
    workspace = Workspace(store.root, dict(os.environ))
    project = find_project(workspace, workspace.snapshot(), folder)
    return project and project.repo.root


def repository(folder):
    box = Sandbox(folder)
    box.git("init", "-q")
    return box


def claude_store(home, project):
    return Sandbox(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project.root)) / "memory")


def test_a_named_project_must_be_a_folder_of_a_repository(box, app, tmp_path):
    with pytest.raises(NotFoundError, match="is not a folder"):
        project_of(box, tmp_path / "missing")
    with pytest.raises(NotFoundError, match="is not in a git repository"):
        project_of(box, tmp_path)
    web = Sandbox(app.root / "web")
    assert project_of(box, web.root) == web.root


def test_a_store_outside_any_repository_has_no_project(box):
    assert project_of(box) is None


def test_a_store_belongs_to_the_repository_around_it(app):
    assert project_of(Sandbox(app.root / ".claude/memory")) == app.root


def test_a_nested_repository_belongs_to_the_checkout_unless_it_has_code(app):
    store = repository(app.root / "notes")
    store.commit({"MEMORY.md": "- A fact\n", ".gitignore": ""})
    assert project_of(store) == app.root
    store.commit({"run.py": ""})
    assert project_of(store) == store.root


def test_a_home_that_is_a_repository_is_no_project(home):
    repository(home)
    store = repository(home / "notes")
    assert project_of(store) == store.root


def test_a_claude_folder_is_decoded_against_the_disk(home, tmp_path):
    project = repository(tmp_path / "my_apps/.shop v2")
    assert project_of(claude_store(home, project)) == project.root


def test_only_a_transcript_tells_two_folders_of_one_name_apart(home, tmp_path):
    project = repository(tmp_path / "shop/api")
    repository(tmp_path / "shop-api")
    store = claude_store(home, project)
    assert project_of(store) is None
    store.write({"../a.jsonl": "{broken\n[]\n" + json.dumps({"cwd": f"{project.root}/src"})})
    assert project_of(store) == project.root
