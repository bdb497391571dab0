"""What a plain write loads and starts, which is nearly all that it costs."""

from unittest.mock import Mock

import pytest

from memgit import api
from memgit.git import repo

SLOW_MODULES = {"git", "jsonschema", "markdown_it", "mcp", "shutil", "tempfile", "tomllib", "unidiff", "yaml"}
UNUSED_MODULES = {"memgit.gate.open_violations", "memgit.git.exclusions", "memgit.merge", "memgit.upkeep"}
CONVERSATION_READERS = {
    "memgit.commands.verify.conversations",
    "memgit.conversations.database",
    "memgit.conversations.hosts.codex",
    "memgit.history.index.turns.tables",
}


def loaded_by(store, *args):
    process = store.spawn(*args, env={**store.env(), "PYTHONPROFILEIMPORTTIME": "1"})
    _, report = process.communicate()
    assert process.returncode == 0, report
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


@pytest.mark.parametrize("command", ["blame", "verify", "status"])
def test_a_store_without_conversations_does_not_load_what_reads_them(aeon, command):
    assert loaded_by(aeon, command) & CONVERSATION_READERS == set()


def test_add_loads_no_slow_library_and_no_other_feature(aeon):
    loaded = loaded_by(aeon, "add", "Staging uses port 8443")
    assert "memgit.commands.add" in loaded
    assert loaded & (SLOW_MODULES | UNUSED_MODULES) == set()


@pytest.fixture
def git_commands(monkeypatch):
    """The name of each git command that memgit runs."""
    commands = []
    run_git = repo.run_git

    def record(folder, env, args, **options):
        commands.append(args[0])
        return run_git(folder, env, args, **options)

    monkeypatch.setattr(repo, "run_git", record)
    return commands


def test_looking_for_other_stores_costs_an_agents_own_store_no_git_process(aeon, git_commands):
    aeon.ok("list")
    assert git_commands == []


@pytest.mark.parametrize("command", ["list", "blame", "log", "diff", "status"])
def test_a_reader_opens_its_store_once(aeon, monkeypatch, command):
    workspace = Mock(wraps=api.Workspace)
    monkeypatch.setattr(api, "Workspace", workspace)
    aeon.ok(command)
    assert workspace.call_count == 1


def test_list_does_not_load_what_reads_evidence(aeon):
    assert [name for name in loaded_by(aeon, "list") if name.startswith("memgit.history")] == []


def test_add_starts_thirteen_git_processes(aeon, git_commands):
    aeon.ok("add", "Staging uses port 8443")
    looking = ["rev-parse", "cat-file", "status"]
    building = ["ls-tree", "hash-object", "config", "mktree", "mktree", "commit-tree"]
    landing = ["cat-file", "update-index", "add", "update-ref"]
    assert git_commands == looking + building + landing
