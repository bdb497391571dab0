"""Hiding what grants access, in all that is shown or kept of a conversation."""

import re
from collections.abc import Collection

from memgit.patterns import lazy_pattern
from memgit.secrets import HIDDEN, hide_secrets
from memgit.secrets.values import is_random

_MIN_RANDOM_CHARS = 16
_URL = lazy_pattern(rf"://(?:{re.escape(HIDDEN)}|\S)++")
_PARAMETER = lazy_pattern(r"(?<=[?&#;])(?P<name>[\w.-]{1,60})=(?P<value>[^&#;\"'`<>()\[\]]+)")
_CREDENTIAL_NAME = lazy_pattern(r"(?i)(?:token|key|secret|sig|signature|auth|password|session|jwt|credential)$")


def hide_credentials(text: str, allowed_secrets: Collection[str] = ()) -> str:
    """Hide secrets, and what may grant access in a URL. A false alarm stops no commit here, so it can be stricter."""
    hidden = hide_secrets(text, allowed_secrets)
    return _URL.sub(lambda url: _PARAMETER.sub(_hide_parameter, url[0]), hidden)


def _hide_parameter(parameter: re.Match[str]) -> str:
    name, value = parameter["name"], parameter["value"]
    # An id says which page it is.
    looks_secret = len(value) >= _MIN_RANDOM_CHARS and is_random(value) and not name.lower().endswith("id")
    return f"{name}={HIDDEN}" if looks_secret or _CREDENTIAL_NAME.search(name) else parameter[0]
