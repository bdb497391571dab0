"""The one way that a worker's or the auditor's reply is read."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from memgit.agents.protocol import describe_broken_rule
from memgit.errors import RefusedError
from memgit.gate.rules.new_secrets import refuse_secret
from memgit.messages import safe_excerpt
from memgit.reflect.schemas import Schema

_MAX_QUOTED_CHARS = 100


def read_reply(data: bytes, schema: Schema, allowed_secrets: Collection[str]) -> dict[str, Any]:
    """Parse a reply, hold it to `schema`, take the one permitted LF off each text, and scan for secrets.

    No error quotes the reply.
    """
    reply = _parse(data, schema)
    # The caller's fields may have any shape, so they are scanned whole and kept as they are.
    callers_fields = {}
    if "extra" in reply:
        callers_fields["extra"] = reply.pop("extra")
    refuse_secret(spell_out(callers_fields), "the reply, at $.extra,", allowed_secrets)
    our_fields = _normalise_and_scan(reply, "$", allowed_secrets)
    return {**our_fields, **callers_fields}


def spell_out(value: Any) -> str:
    """Return the keys and texts of a JSON value without their escapes, each on a `key: text` line.

    The key stays beside its text because a password is known as a secret only by its name.
    """
    lines = []
    pending = [("", value)]
    while pending:
        key, node = pending.pop()
        if isinstance(node, Mapping):
            lines.append(key)
            pending += node.items()
        elif isinstance(node, list):
            # The key of an empty list gets its line too.
            elements = node or [""]
            pending += [(key, element) for element in elements]
        else:
            lines.append(f"{key}: {node}")
    return "\n".join(lines)


def _parse(data: bytes, schema: Schema) -> Any:
    from jsonschema import Draft202012Validator

    try:
        reply = json.loads(data)
        # Python reads NaN and Infinity, which are not JSON.
        json.dumps(reply, allow_nan=False)
        error = next(Draft202012Validator(schema).iter_errors(reply), None)
    except (ValueError, RecursionError):
        problem = "not JSON" if data.strip() else "empty"
        raise RefusedError("bad-reply", f"the reply is {problem}") from None
    if error is None:
        return reply
    if list(error.path) == ["nonce"]:
        raise RefusedError("wrong-nonce", "the reply does not carry this run's nonce")
    rule = describe_broken_rule(error, _MAX_QUOTED_CHARS)
    # Among the caller's fields, the agent may choose the keys.
    json_path = safe_excerpt(error.json_path, _MAX_QUOTED_CHARS)
    raise RefusedError("bad-reply", f"the reply breaks its schema at {json_path} ({rule})")


def _normalise_and_scan(value: Any, json_path: str, allowed_secrets: Collection[str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _normalise_and_scan(child, f"{json_path}.{key}", allowed_secrets) for key, child in value.items()}
    if isinstance(value, list):
        return [
            _normalise_and_scan(child, f"{json_path}[{index}]", allowed_secrets) for index, child in enumerate(value)
        ]
    if isinstance(value, str):
        text = value.removesuffix("\n")
        refuse_secret(text, f"the reply, at {json_path},", allowed_secrets)
        return text
    if isinstance(value, float):
        # JSON Schema calls 2.0 an integer.
        return int(value)
    return value
