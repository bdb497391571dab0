"""Asking `gh` about pull requests. It is always told the repository, since in a fork it would choose `upstream`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from memgit.agents.causes import Quoter, keys_in, parse_json
from memgit.agents.process import Stop, child_environment, run_process
from memgit.engine.workspace import Workspace
from memgit.upkeep.flush.pull_names import GITHUB, Pull, Remotes, Repository, hosts_of, parse_remote_url

# gh lists 30 unless told otherwise, and fetches 100 at a time.
_MAX_OPEN = 1000
_MAX_RECENT = 200
_MAX_CALLS = 60
_TIMEOUT_SECONDS = 60
_STATES = ("OPEN", "CLOSED", "MERGED")
_GH_VARIABLES = (
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_HOST",
    "GH_CONFIG_DIR",
    "GH_TELEMETRY",
    "GH_NO_UPDATE_NOTIFIER",
    "DBUS_SESSION_BUS_ADDRESS",
)


class GitHub:
    """The lookups of one flush. None of them raises: `problem` says why the first that failed did."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._env = child_environment(workspace.env, _GH_VARIABLES)
        self._calls_left = _MAX_CALLS
        self.remotes = _read_remotes(workspace)
        self.problem = ""

    def count_open(self) -> int | None:
        """Return how many are open in the home repository, or None unless the list is known to be whole."""
        if self.remotes.home is None:
            return None
        rows = self._list(self.remotes.home, "open", _MAX_OPEN)
        return len(rows) if rows is not None and len(rows) < _MAX_OPEN else None

    def find_states(self, pulls: Iterable[Pull]) -> dict[Pull, str]:
        """Return the state of each pull request for which GitHub gave one."""
        # gh would send an enterprise's token to any host, and an entry is anyone's text.
        trusted_hosts = {*hosts_of(self.remotes), self._env.get("GH_HOST", "").lower()}
        numbers = defaultdict(set)
        for repository, number in pulls:
            if repository is None:
                self._note("it is not clear which repository is meant")
            elif repository.host not in trusted_hosts:
                self._note(f"no remote is on {repository.host}, so it was not asked")
            else:
                numbers[repository].add(number)

        states = {}
        for repository in sorted(numbers, key=lambda repository: (repository != self.remotes.home, repository)):
            for number, state in self._find_states_in(repository, numbers[repository]).items():
                states[Pull(repository, number)] = state
        return states

    def _find_states_in(self, repository: Repository, numbers: set[int]) -> dict[int, str]:
        """One list holds the recent ones. Each that it lacks is asked for by its number."""
        recent = self._list(repository, "all", _MAX_RECENT)
        if recent is None:
            return {}
        rows = {row["number"]: row for row in recent}
        states = {}
        for number in sorted(numbers):
            row = rows.get(number) or self._ask(repository, "view", str(number))
            if isinstance(row, dict) and row.get("state") in _STATES:
                states[number] = row["state"]
            else:
                self._note(f"gh gave no state for {repository}#{number}")
        return states

    def _list(self, repository: Repository, state: str, limit: int) -> list[dict[str, Any]] | None:
        rows = self._ask(repository, "list", "--state", state, "--limit", str(limit))
        if isinstance(rows, list) and all(isinstance(row, dict) and isinstance(row.get("number"), int) for row in rows):
            return rows
        self._note("gh is missing or failed (it printed no list)")
        return None

    def _ask(self, repository: Repository, *arguments: str) -> Any:
        if not self._calls_left:
            self._note(f"one flush runs gh at most {_MAX_CALLS} times")
            return None
        self._calls_left -= 1
        argv = ["gh", "pr", *arguments, "--repo", str(repository), "--json", "number,state"]
        done = run_process(argv, env=self._env, cwd=self._workspace.root, timeout_seconds=_TIMEOUT_SECONDS)
        if not done.problem:
            return parse_json(done.stdout)
        if done.stop is Stop.DEADLINE:
            # The next call would wait as long.
            self._calls_left = 0
        cause = Quoter(keys_in(self._env)).quote_ending(done.stderr) or f"it {done.problem}"
        self._note(f"gh is missing or failed ({cause})")
        return None

    def _note(self, problem: str) -> None:
        self.problem = self.problem or problem


def _read_remotes(workspace: Workspace) -> Remotes:
    """The home repository is the one in GH_REPO, else `origin`, else the only remote."""
    config = workspace.repo.config if workspace.repo else {}
    urls = {key[len("remote.") : -len(".url")]: url for key, url in config.items() if _is_remote_url(key)}
    by_name = {}
    for name, url in urls.items():
        if repository := _find_repository(workspace, name, url):
            by_name[name.lower()] = repository

    if workspace.env.get("GH_REPO"):
        return Remotes(_parse_gh_repo(workspace.env), by_name)
    home_name = next(iter(urls)).lower() if len(urls) == 1 else "origin"
    return Remotes(by_name.get(home_name), by_name)


def _is_remote_url(key: str) -> bool:
    return key.startswith("remote.") and key.endswith(".url")


def _find_repository(workspace: Workspace, remote: str, written_url: str) -> Repository | None:
    """See through `insteadOf` and the aliases of SSH, as gh does when it reads the remotes itself."""
    url = workspace.require_repo().text("ls-remote", "--get-url", "--", remote).strip()
    repository = parse_remote_url(url)
    if repository is None:
        return parse_remote_url(written_url)
    if repository.host == GITHUB or url.startswith(("http://", "https://")):
        return repository
    env = child_environment(workspace.env)
    # -G prints the settings for a host, and connects to nothing.
    settings = run_process(["ssh", "-G", repository.host], env=env, timeout_seconds=_TIMEOUT_SECONDS).stdout
    for line in settings.decode("utf-8", "replace").splitlines():
        if line.startswith("hostname "):
            return parse_remote_url(f"{line.removeprefix('hostname ')}:{repository.name}")
    return repository


def _parse_gh_repo(env: Mapping[str, str]) -> Repository | None:
    """It is a URL, `HOST/OWNER/NAME` or `OWNER/NAME`."""
    value = env["GH_REPO"]
    if ":" in value:
        return parse_remote_url(value)
    if value.count("/") == 1:
        value = f"{env.get('GH_HOST') or GITHUB}/{value}"
    return parse_remote_url(f"https://{value}")
