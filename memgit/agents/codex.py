"""Codex: a home of its own for each run, and reading its events.

Codex cannot be told to leave out `$CODEX_HOME/AGENTS.md`, and `--ignore-user-config` would drop the user's provider
and privacy settings along with their MCP servers and hooks. So a run gets a temporary home that holds only the
former, and a link to the login.
"""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from memgit.agents.causes import json_records, parse_json, stated_error
from memgit.agents.process import child_environment, settings_folder, unusable_settings
from memgit.errors import RefusedError

_VARIABLES = (
    "CODEX_API_KEY",
    "CODEX_ACCESS_TOKEN",
    "CODEX_CA_CERTIFICATE",
    "CODEX_OSS_*",
    "CODEX_REFRESH_TOKEN_URL_OVERRIDE",
    "OPENAI_*",
    "OTEL_*",
)
_KEPT_SETTINGS = (
    # Who is asked.
    "model",
    "model_provider",
    "model_providers",
    "model_catalog_json",
    "model_context_window",
    "oss_provider",
    "openai_base_url",
    "chatgpt_base_url",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    # What else is sent or kept.
    "disable_response_storage",
    "history",
    "otel",
    "responses_api_metadata",
    "shell_environment_policy",
    "web_search",
)
_PATH_SETTINGS = ("model_catalog_json", "cwd", "ca-certificate", "client-certificate", "client-private-key")
"""Codex reads these from the folder of `config.toml`."""
_NETWORK_FEATURES = ("respect_system_proxy",)
_LINKED_FILES = ("auth.json", ".env", "managed_config.toml")
"""Linked and not copied, since a refresh of the login spends the old token."""

# Each of these would call someone other than the provider, or bring in the user's files. They go in the file, where
# a release of Codex passes over what it does not know. On the command line, that is an error.
_OWN_SETTINGS = {
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "check_for_update_on_startup": False,
    "project_root_markers": [],
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
}
_UNUSED_FEATURES = "apps daemon_auto_start daemon_updates hooks memories plugins remote_plugin tool_suggest".split()
_JUDGE_SETTINGS = {"web_search": "disabled", "agents": {"enabled": False}, "include_environment_context": False}
_TOOL_FEATURES = (
    "browser_use computer_use goals image_generation js_repl multi_agent shell_snapshot unified_exec view_image"
).split()
# Without this `apply_patch` remains, whose errors tell whether a file holds a given line.
_NO_ENVIRONMENT = "include_local = false\n"


class Setup(NamedTuple):
    """How to start Codex. `keys` are those that its settings and login hold, which no message may show."""

    env: dict[str, str]
    flags: list[str]
    keys: list[str]


@contextmanager
def temporary_home(users_env: Mapping[str, str], prefix: str, *, is_judge: bool) -> Iterator[Setup]:
    """Raises `RefusedError` if the user's settings cannot be read, or their login cannot be used."""
    users_home = settings_folder(users_env, "CODEX_HOME", ".codex")
    if users_env.get("CODEX_HOME") and not users_home.is_dir():
        raise unusable_settings(users_home, "is not a folder, though CODEX_HOME names it")
    settings = _read_settings(users_home / "config.toml")
    provider = _table(_table(settings, "model_providers"), str(settings.get("model_provider")))
    key_names = _key_variables(provider)
    cloud_names = ["AWS_*"] if "bedrock" in str(settings.get("model_provider")) or "aws" in provider else []
    env = child_environment(users_env, [*_VARIABLES, *key_names, *cloud_names])
    keys = [env[name] for name in key_names if name in env] + _stored_keys(provider, users_home)

    if not _has_login(users_home, env):
        _refuse_keyring(settings)
        if env.get("OPENAI_API_KEY") and "openai_base_url" not in settings:
            # Codex reads only its own variable. This key is for OpenAI or OPENAI_BASE_URL, and for no other host.
            env["CODEX_API_KEY"] = env["OPENAI_API_KEY"]

    flags = []
    if env.get("OPENAI_BASE_URL") and "openai_base_url" not in settings:
        # Codex no longer reads the variable, and would go to OpenAI in its place.
        flags = ["-c", f"openai_base_url={_as_toml(env['OPENAI_BASE_URL'])}"]

    with _new_folder(users_home, prefix) as folder:
        home = Path(folder)
        _furnish(home, users_home, _run_settings(settings, users_home, is_judge=is_judge))
        if is_judge:
            (home / "environments.toml").write_text(_NO_ENVIRONMENT)
        yield Setup({**env, "CODEX_HOME": folder}, flags, keys)


def without_mentions(request: bytes) -> bytes:
    """Return the same JSON with no `$NAME` in it, for which Codex would send the user's skill of that name."""
    return re.sub(rb"\$(?=[\w:-]{0,64}?[A-Za-z])", rb"\\u0024", request)


def stated_cause(stdout: bytes) -> str:
    """Return the last error among the events of `--json`, or "". This is never the model's own text."""
    cause = ""
    for event in json_records(stdout):
        if event.get("type") == "turn.failed":
            cause = stated_error(event)
        elif event.get("type") == "error":
            cause = str(event.get("message", ""))
        elif event.get("type") == "turn.completed":
            cause = ""
    # Some of its messages are the provider's whole body.
    return stated_error(parse_json(cause)) or cause


def _read_settings(file: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(file.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise unusable_settings(file, f"cannot be read ({error.strerror})") from None
    except (ValueError, RecursionError):
        raise unusable_settings(file, "is not valid TOML") from None
    if "profile" not in settings:
        return settings
    profile = _table(settings, "profiles").get(str(settings["profile"]))
    if not isinstance(profile, dict):
        raise unusable_settings(file, "chooses a profile that it does not define")
    return {**settings, **profile}


def _has_login(users_home: Path, env: Mapping[str, str]) -> bool:
    return (users_home / "auth.json").exists() or bool(env.get("CODEX_API_KEY") or env.get("CODEX_ACCESS_TOKEN"))


def _refuse_keyring(settings: Mapping[str, Any]) -> None:
    """A keyring files a login under the path of Codex's home, so a run in another home cannot find it."""
    uses_keyring = settings.get("cli_auth_credentials_store") in ("keyring", "auto")
    if uses_keyring and settings.get("model_provider", "openai") == "openai":
        hint = 'set CODEX_API_KEY, or log in again with `cli_auth_credentials_store = "file"`'
        raise RefusedError("agent-failed", "Codex keeps its login in the keyring, which memgit cannot pass on", hint)


def _key_variables(provider: Mapping[str, Any]) -> list[str]:
    names = [provider.get("env_key"), *_table(provider, "env_http_headers").values()]
    return [name for name in names if isinstance(name, str)]


def _stored_keys(provider: Mapping[str, Any], users_home: Path) -> list[str]:
    login = next(json_records(_read_if_there(users_home / "auth.json")), {})
    values = [provider.get("experimental_bearer_token"), login.get("OPENAI_API_KEY")]
    values += _table(provider, "http_headers").values()
    values += _table(login, "tokens").values()
    for line in _read_if_there(users_home / ".env").decode("utf-8", "replace").splitlines():
        values.append(line.partition("=")[2].strip(" \"'"))
    return [value for value in values if isinstance(value, str)]


def _run_settings(settings: Mapping[str, Any], users_home: Path, *, is_judge: bool) -> dict[str, Any]:
    kept = _with_absolute_paths({name: settings[name] for name in _KEPT_SETTINGS if name in settings}, users_home)
    kept["otel"] = {"metrics_exporter": "none", **_table(kept, "otel")}
    # What the user switched off stays off. What they switched on is for their own conversations.
    features = {name: on for name, on in _table(settings, "features").items() if not on or name in _NETWORK_FEATURES}
    features |= dict.fromkeys(_UNUSED_FEATURES, False)
    if is_judge:
        kept |= _JUDGE_SETTINGS
        features |= dict.fromkeys(_TOOL_FEATURES, False)
    return {**kept, **_OWN_SETTINGS, "features": features}


def _with_absolute_paths(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    changed = dict(table)
    for name, value in table.items():
        if isinstance(value, dict):
            changed[name] = _with_absolute_paths(value, folder)
        elif name in _PATH_SETTINGS and isinstance(value, str) and not value.startswith("~"):
            changed[name] = str(folder / value)
    return changed


def _new_folder(users_home: Path, prefix: str) -> "TemporaryDirectory[str]":
    """Codex does not set up the helpers of its sandbox in a home under the system's temporary folder."""
    try:
        (users_home / "tmp").mkdir(mode=0o700, parents=True, exist_ok=True)
        return TemporaryDirectory(prefix=prefix, dir=users_home / "tmp", ignore_cleanup_errors=True)
    except OSError:
        return TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)


def _furnish(home: Path, users_home: Path, settings: Mapping[str, Any]) -> None:
    lines = [f"{name} = {_as_toml(value)}\n" for name, value in settings.items()]
    (home / "config.toml").write_text("".join(lines), "utf-8")
    for name in _LINKED_FILES:
        if (users_home / name).exists():
            (home / name).symlink_to(users_home / name)


def _as_toml(value: Any) -> str:
    """Write a value on one line. The standard library only reads TOML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_toml(name)} = {_as_toml(child)}" for name, child in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _table(parent: Mapping[str, Any], name: str) -> dict[str, Any]:
    child = parent.get(name)
    return child if isinstance(child, dict) else {}


def _read_if_there(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""
