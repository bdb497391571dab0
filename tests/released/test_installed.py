"""What release 0.1.0 wrote into users' repositories and settings. An upgrade rewrites none of it.

The hooks and the merge driver fall back quietly when the path that they probe is gone, so these tests take
`memgit` off PATH and look at what happens to a commit or a merge.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import memgit
from tests.support import AEON_MEMORY, MEMORY, TOKEN

PYTHON = shlex.quote(sys.executable)
MODULE = shlex.quote(str(Path(memgit.__file__).parent / "hooks" / "scripts.py"))
HOOKS = {
    "pre-commit": f"""\
#!/bin/sh
# memgit: begin. Checks the memory files that are staged.
memgit_python={PYTHON}
memgit_module={MODULE}
if [ -x "$memgit_python" ] && [ -f "$memgit_module" ]; then
    "$memgit_python" -P -m memgit hook run pre-commit || exit
elif command -v memgit >/dev/null 2>&1; then
    memgit hook run pre-commit || exit
else
    echo 'warning: memgit was not found, so its pre-commit hook did not run' >&2
fi
# memgit: end
""",
    "commit-msg": f"""\
#!/bin/sh
# memgit: begin. Adds the Memory-* trailers to a commit of memory.
memgit_python={PYTHON}
memgit_module={MODULE}
if [ -x "$memgit_python" ] && [ -f "$memgit_module" ]; then
    "$memgit_python" -P -m memgit hook run commit-msg "$1" || :
elif command -v memgit >/dev/null 2>&1; then
    memgit hook run commit-msg "$1" || :
else
    echo 'warning: memgit was not found, so its commit-msg hook did not run' >&2
fi
# memgit: end
""",
}
DRIVER = (
    f"if {PYTHON} -P -c 'import memgit.sync' 2>/dev/null; then {PYTHON} -P -m memgit merge-driver -- %O %A %B %P; "
    "else git merge-file -L ours -L base -L theirs %A %O %B; fi"
)
ATTRIBUTES = '# memgit: merge by entry in /\n"/memory/MEMORY.md" merge=memgit\n# memgit: end of /\n'


@pytest.fixture(autouse=True)
def no_memgit_on_path(home, monkeypatch):
    tools = home / "bin"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    others = [folder for folder in os.environ["PATH"].split(os.pathsep) if not Path(folder, "memgit").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tools), *others]))


def install_hooks(store):
    for name, script in HOOKS.items():
        store.write({f".git/hooks/{name}": script})
        (store.root / ".git/hooks" / name).chmod(0o755)


def install_driver(store):
    store.git("config", "merge.memgit.driver", DRIVER)
    store.write({".git/info/attributes": ATTRIBUTES})


def host_command(host, store):
    return f"{PYTHON} -P -m memgit hook run {host} --root {shlex.quote(str(store.root))}"


def fire(host, store, **event):
    payload = json.dumps({"session_id": "c1", "cwd": str(store.root), **event})
    options = {"cwd": store.root.parent, "env": store.env(), "capture_output": True, "text": True}
    done = subprocess.run(host_command(host, store), shell=True, input=payload, **options)
    assert done.returncode == 0, done.stderr


def test_the_git_hooks_tag_a_commit_and_stop_a_secret(aeon):
    install_hooks(aeon)
    tagged = aeon.commit({MEMORY: f"{AEON_MEMORY}- Staging uses port 8443\n"})
    assert aeon.trailers("Memory-Entry") == ["mdb50c37bbe"]
    with pytest.raises(AssertionError, match="memgit stopped this commit"):
        aeon.commit({MEMORY: f"{AEON_MEMORY}- Deploy with {TOKEN}\n"})
    assert aeon.head == tagged


def test_the_merge_driver_joins_entries_that_git_alone_cannot(aeon):
    install_driver(aeon)
    aeon.git("branch", "other")
    aeon.commit({MEMORY: f"{AEON_MEMORY}- Renew the domain\n"})
    aeon.git("switch", "-q", "other")
    aeon.commit({MEMORY: f"{AEON_MEMORY}- Paint the shed\n"})
    aeon.git("merge", "-q", "--no-edit", "main")
    assert aeon.read() == f"{AEON_MEMORY}- Paint the shed\n- Renew the domain\n"


def test_the_git_hooks_and_the_driver_can_be_uninstalled(aeon):
    install_hooks(aeon)
    install_driver(aeon)
    aeon.ok("hook", "uninstall")
    left = [".git/hooks/pre-commit", ".git/hooks/commit-msg", ".git/info/attributes"]
    assert [path for path in left if (aeon.root / path).exists()] == []
    assert aeon.git("config", "merge.memgit.driver", check=False) == ""


def test_the_claude_code_hook_commits_an_edit(aeon):
    aeon.ok("init")
    aeon.append(MEMORY, "- Staging uses port 8443\n")
    edit = {"file_path": str(aeon.root / MEMORY)}
    fire("claude-code", aeon, hook_event_name="PostToolUse", tool_name="Edit", tool_input=edit)
    assert (aeon.trailers("Memory-Entry"), aeon.trailers("Memory-Source")) == (["mdb50c37bbe"], ["conversation:c1"])


def test_the_hermes_hook_commits_a_write(hermes):
    hermes.append("memories/MEMORY.md", "\n§\nStaging uses port 8443")
    write = {"action": "add", "target": "memory", "content": "Staging uses port 8443"}
    fire("hermes", hermes, hook_event_name="post_tool_call", tool_name="memory", tool_input=write)
    assert (hermes.trailers("Memory-Entry"), hermes.trailers("Memory-Source")) == (["mdb50c37bbe"], ["conversation:c1"])


def test_a_host_hook_can_be_uninstalled(aeon, tmp_path):
    hook = {"type": "command", "command": host_command("claude-code", aeon)}
    settings = tmp_path / "settings.json"
    settings.write_text(json.dumps({"model": "local", "hooks": {"Stop": [{"hooks": [hook]}]}}))
    aeon.ok("hook", "uninstall", "claude-code", "--settings", settings)
    assert json.loads(settings.read_text()) == {"model": "local"}
