import pytest

from tests.conversations.support import Project
from tests.conversations.writers import Heard
from tests.support import Sandbox

FACT = "The till listens on 7011"
DIFF = "diff --git a/{0} b/{0}\nindex 1..2\n--- a/{0}\n+++ b/{0}\n@@ -0,0 +1 @@\n+port 7011"


@pytest.fixture
def project(home):
    return Project(home)


def evidence(project, store, tool, result=FACT, **arguments):
    """`{memory}` stands for the project's memory, and `{in_home}` for its path below the home."""
    places = {"memory": project.memory.root, "in_home": project.memory.root.relative_to(project.folder.parent)}
    filled = {key: value.format(**places) for key, value in arguments.items()}
    project.talk().tool(tool, result.format(**places), **filled)
    return [text for _, text in Heard(store).evidence]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "{memory}/till.md"}),
        ("Read", {"file_path": "{memory}/../c0.jsonl"}),
        ("Grep", {"pattern": "till", "path": "{memory}"}),
        ("Edit", {"file_path": "/srv/notes.txt", "new_string": FACT}),
        ("mcp__memgit__search", {"query": "till"}),
        ("mcp__plugin_tools_memgit__blame", {}),
        ("mcp__files__read", {"path": "~/{in_home}/MEMORY.md"}),
    ],
)
def test_a_tool_that_gives_back_memory_or_the_models_words_is_an_echo(project, tool, arguments):
    assert evidence(project, project.memory, tool, **arguments) == []


@pytest.mark.parametrize(
    "command",
    [
        "cat {memory}/MEMORY.md",
        "cat ~/{in_home}/*.md | head -5",
        'head -n 3 "$HOME/{in_home}/till.md"',
        "cd ~/{in_home} && cat till.md",
        "ls\ncat ../{in_home}/till.md",
        "grep -rh till {memory}/",
        "jq .message ~/.codex/sessions/2026/01/04/a.jsonl",
        "memgit blame",
        "NO_COLOR=1 /opt/bin/memgit -C . list",
        "uv run python3 -m memgit search till",
    ],
)
def test_a_command_that_reads_memory_is_an_echo(project, command):
    assert evidence(project, project.memory, "Bash", command=command) == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "/srv/shop/MEMORY.md"}),
        ("Read", {"file_path": "CLAUDE.md"}),
        ("Read", {"file_path": "{memory}/../c1/tool-results/page.txt"}),
        ("WebFetch", {"url": "https://a.example/projects/-a/memory/MEMORY.md"}),
        ("WebSearch", {"query": "{memory}/MEMORY.md"}),
        ("Bash", {"command": "cat docs/memgit AGENTS.md"}),
        ("Bash", {"command": "grep memgit README.md"}),
        ("Bash", {"command": "echo {memory}/MEMORY.md; cat till.ini"}),
        ("Bash", {"command": "curl https://a.example/ | tee -a {memory}/MEMORY.md"}),
        ("Bash", {"command": "sh <<END\nmemgit is a tool\nEND"}),
    ],
)
def test_an_ordinary_file_or_a_page_is_evidence(project, tool, arguments):
    assert evidence(project, project.memory, tool, **arguments) == [FACT]


@pytest.fixture
def checkout(project):
    store = Sandbox(project.folder)
    store.git("init", "-q")
    store.commit({"AGENTS.md": f"- {FACT}\n"})
    store.git("worktree", "add", "-q", "../fix")
    return store


@pytest.mark.parametrize(
    ("path", "is_echo"),
    [("AGENTS.md", True), ("./api/../AGENTS.md", True), ("../fix/AGENTS.md", True), ("../bank/AGENTS.md", False)],
)
def test_an_instruction_file_is_an_echo_in_its_own_store(project, checkout, path, is_echo):
    assert evidence(project, checkout, "Bash", command=f"sed -n 1,9p {path}") == ([] if is_echo else [FACT])


@pytest.mark.parametrize(
    ("tool", "arguments", "found", "left"),
    [
        ("Grep", {"pattern": "7011"}, f"AGENTS.md:1:- {FACT}\ntill.ini:2:port=7011", ["till.ini:2:port=7011"]),
        ("Bash", {"command": "grep -r 7011 ."}, f"./AGENTS.md:- {FACT}", []),
        ("Bash", {"command": "git diff"}, f"{DIFF.format('AGENTS.md')}\n{DIFF.format('a')}", [DIFF.format("a")]),
        ("Bash", {"command": "kafka topics"}, FACT, [FACT]),
        ("Bash", {"command": "git grep 7011"}, f"AGENTS.md:- {FACT}", []),
        ("Bash", {"command": "rg --heading 7011"}, f"AGENTS.md\n1:- {FACT}\n\na.ini\n2:7011", ["a.ini\n2:7011"]),
        ("Bash", {"command": "curl a.example | grep till"}, f"AGENTS.md: {FACT}", [f"AGENTS.md: {FACT}"]),
        ("WebFetch", {"url": "https://a.example/"}, f"AGENTS.md: {FACT}", [f"AGENTS.md: {FACT}"]),
    ],
)
def test_a_search_loses_its_hits_in_memory(project, checkout, tool, arguments, found, left):
    assert evidence(project, checkout, tool, found, **arguments) == left
