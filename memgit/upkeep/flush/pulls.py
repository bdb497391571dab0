"""Asking `gh` which pull requests are open."""

import json

from memgit.agents.process import child_environment, run_process
from memgit.engine.workspace import Workspace
from memgit.patterns import lazy_pattern
from memgit.upkeep.flush.pruning import OpenPulls

# gh returns 30 unless told otherwise.
_LIMIT = 1000
_TIMEOUT_SECONDS = 60
_VARIABLES = (
    *("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_HOST", "GH_REPO"),
    *("GH_CONFIG_DIR", "DBUS_SESSION_BUS_ADDRESS"),
)
_REPOSITORY = lazy_pattern(r"(?:@[^/:]+:|://[^/]+/)([\w.-]+/[\w.-]+?)(?:\.git|/pull/\d+)?/?$")


def find_open_pulls(workspace: Workspace) -> OpenPulls | None:
    """Return None unless the list is known to be whole."""
    argv = ["gh", "pr", "list", "--state", "open", "--limit", str(_LIMIT), "--json", "number,title,url"]
    env = child_environment(workspace.env, _VARIABLES)
    done = run_process(argv, env=env, cwd=workspace.root, timeout_seconds=_TIMEOUT_SECONDS)
    try:
        pulls = json.loads(done.stdout)
        numbers = frozenset(int(pull["number"]) for pull in pulls)
        urls = [str(pull.get("url", "")) for pull in pulls[:1]]
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return None
    if done.problem or not isinstance(pulls, list) or len(pulls) >= _LIMIT:
        return None
    urls += [workspace.repo.config.get("remote.origin.url", "")] if workspace.repo else []
    return OpenPulls(numbers, next((match[1].lower() for url in urls if (match := _REPOSITORY.search(url))), None))
