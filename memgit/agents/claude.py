"""Claude Code: the environment that carries the user's provider and privacy settings, and reading its result."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memgit.agents.causes import json_records, parse_json
from memgit.agents.process import child_environment, settings_folder, unusable_settings

# Not all of CLAUDE_CODE_*: inside a conversation, many of those would tie the child to its parent.
_VARIABLES = (
    "ANTHROPIC_*",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
    "CLAUDE_CODE_OAUTH_SCOPES",
    "CLAUDE_CODE_CUSTOM_OAUTH_URL",
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CODE_SKIP_*_AUTH",
    "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    "CLAUDE_CODE_EXTRA_BODY",
    "AWS_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "CLOUD_ML_REGION",
    "VERTEX_REGION_*",
    # The way there.
    "CLAUDE_CODE_CLIENT_*",
    "CLAUDE_CODE_CERT_STORE",
    "CLAUDE_CODE_*PROXY*",
    "CLAUDE_CODE_MAX_RETRIES",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
    "API_TIMEOUT_MS",
    # Privacy, and the monitoring that an organisation sets up.
    "DISABLE_*",
    "CLAUDE_CODE_DISABLE_*",
    "CLAUDE_CODE_ATTRIBUTION_HEADER",
    "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB",
    "CLAUDE_CODE_ENABLE_TELEMETRY",
    "OTEL_*",
)
_CLOUD_VARIABLES = {
    "CLAUDE_CODE_USE_.*(BEDROCK|MANTLE|AWS)": ("AWS_*",),
    "CLAUDE_CODE_USE_.*(VERTEX|GOOGLE)": ("GOOGLE_*", "GCLOUD_*", "CLOUDSDK_*", "GCE_METADATA_*"),
    "CLAUDE_CODE_USE_FOUNDRY": ("AZURE_*", "IDENTITY_ENDPOINT", "IDENTITY_HEADER"),
}
"""A cloud's keys open more than its models, so they are passed only with the switch that chooses that cloud."""
_OFF = ("", "0", "false", "no", "off")

_ALWAYS = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
_FOR_A_JUDGE = {
    # Even with no tools, an `@PATH` in a log would have that file read and sent.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    # It would send the status and the last commits of any repository around the temporary folder.
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
}
# It prints nothing while it retries, so with its own ten retries a deadline would hide a bad key or a rate limit.
_JUDGE_DEFAULTS = {"CLAUDE_CODE_MAX_RETRIES": "3"}


def environment(users_env: Mapping[str, str], *, is_judge: bool) -> dict[str, str]:
    """Return what Claude Code is started with. Raises `RefusedError` if the user's settings cannot be read."""
    folder = settings_folder(users_env, "CLAUDE_CONFIG_DIR", ".claude")
    # With -p, one bad value has it ignore the whole file in silence, and the provider that the file names with it.
    chosen = {**users_env, **_read_settings_env(folder / "settings.json")}
    env = child_environment(chosen, [*_VARIABLES, *_cloud_variables(chosen)])
    if env.get("CLAUDE_CONFIG_DIR") and not Path(env["CLAUDE_CONFIG_DIR"]).is_absolute():
        # It starts in another folder.
        env["CLAUDE_CONFIG_DIR"] = str(folder)
    if is_judge:
        return {**_JUDGE_DEFAULTS, **env, **_ALWAYS, **_FOR_A_JUDGE}
    return {**env, **_ALWAYS}


def read_result(stdout: bytes) -> dict[str, Any]:
    """Return the record that ends a run, or an empty one. With the `verbose` setting, other records come before it."""
    records = list(json_records(stdout))
    results = [record for record in records if record.get("type", "result") == "result"]
    return results[-1] if results else {}


def stated_cause(result: Mapping[str, Any]) -> str:
    """Return why Claude Code says that it failed, or "". This is never the model's own text."""
    errors = result.get("errors")
    subtype = str(result.get("subtype", ""))
    if isinstance(errors, list) and errors:
        cause = "; ".join(map(str, errors))
    elif result.get("is_error") and result.get("result"):
        cause = str(result["result"])
    else:
        cause = subtype if subtype.startswith("error") else ""
    if result.get("stop_reason") == "refusal":
        return f"the model refused. {cause}".removesuffix(". ")
    if result.get("stop_reason") == "max_tokens":
        return cause or "the reply was cut off"
    return cause


def _cloud_variables(env: Mapping[str, str]) -> list[str]:
    switches = [name for name, value in env.items() if value.strip().lower() not in _OFF]
    variables: list[str] = []
    for pattern, names in _CLOUD_VARIABLES.items():
        if any(re.match(pattern, switch) for switch in switches):
            variables += names
    return variables


def _read_settings_env(file: Path) -> dict[str, str]:
    try:
        text = file.read_text("utf-8-sig", "replace")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise unusable_settings(file, f"cannot be read ({error.strerror})") from None
    settings = parse_json(text.strip() or "{}")
    if not isinstance(settings, dict) or not isinstance(settings.get("env", {}), dict):
        raise unusable_settings(file, "is not valid")
    return {name: str(value) for name, value in settings.get("env", {}).items() if value is not None}
