"""A project's checkout, with the stores that may be read from it."""

import os
import re

from memgit.store.claude.home import default_memory
from tests.support import Sandbox

RULES = "# Rules\n- Format the code before a commit\n- The linter runs on port 7000\n"
PRIVATE = "- Marta wants short reviews\n- Seed the database with `tools/seed.sh`\n- The tunnel uses port 2222\n"


def make_checkout(folder, files=None):
    """Return a repository that has lost `tools/seed.sh`."""
    app = Sandbox(folder)
    app.git("init", "-q")
    code = {"src/main.py": "print()\n", "tools/seed.sh": "echo seed\n"}
    app.commit(code | ({"AGENTS.md": RULES} if files is None else files), day="2026-01-02")
    app.commit({"tools/seed.sh": None}, "Drop the seed script", day="2026-01-09")
    return app


def remember(app, text=PRIVATE):
    """Return Claude Code's memory of `app`, which has no repository."""
    memory = Sandbox(default_memory(str(app.root), os.environ))
    memory.write({"MEMORY.md": text})
    return memory


def nest(app, folder="bot"):
    """Return an initialised store in a subfolder."""
    nested = Sandbox(app.root / folder)
    nested.write({"MEMORY.md": "- The bot listens on port 9100\n"})
    nested.ok("init")
    return nested


def from_home(store):
    """Return the folder of a store in the home, as a person is shown it."""
    return f"~/{store.root.relative_to(os.environ['HOME'])}"


def by_store(results, key="text"):
    found = {}
    for result in results:
        found.setdefault(result["store"], []).append(result[key])
    return found


def hinted(text):
    """Return the one command that is in backticks."""
    (command,) = re.findall("`(memgit .*?)`", text)
    return command
