"""Finding why a program or an endpoint failed in what it printed, and quoting that without its keys."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memgit.messages import excerpt
from memgit.patterns import lazy_pattern
from memgit.secrets import HIDDEN, hide_secrets

_KEY_NAME = lazy_pattern("KEY|TOKEN(?!S)|SECRET|PASS|CREDENTIAL|HEADERS", re.IGNORECASE)
# What follows a header's name or scheme, as in "X-Team: abc", "x-team=abc" or "Bearer abc".
_BEFORE_VALUE = lazy_pattern(r"^[\w-]+\s*[:=]\s*(?:Bearer |Basic )?|^(?:Bearer|Basic) ")
_NAMES_A_CAUSE = lazy_pattern(
    r"error|fatal|fail|denied|refus|invalid|unauthori[sz]ed|exceed|quota|credit|limit|filter|not set|missing",
    re.IGNORECASE,
)
_COLOUR = lazy_pattern(r"\x1b\[[\d;?]*[A-Za-z]")
_CONTROL = lazy_pattern(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")
# A shorter value, such as the "1" of a switch, is no key, and hiding it would garble the message.
_MIN_KEY_CHARS = 4
_TAIL_BYTES = 16_000
_MAX_CAUSE_CHARS = 300


class Quoter:
    """Quotes a program's words on one line, without any secret, nor any of the `keys` that it was given."""

    def __init__(self, keys: Iterable[str] = ()) -> None:
        values: set[str] = set()
        for key in keys:
            for piece in (key, *re.split(r"[\n,]", key)):
                values.update((piece.strip(), _BEFORE_VALUE.sub("", piece.strip())))
        # The longest goes first, since one key may hold another.
        self._keys = sorted((value for value in values if len(value) >= _MIN_KEY_CHARS), key=len, reverse=True)

    def quote(self, text: str) -> str:
        return excerpt(self._hide(text), _MAX_CAUSE_CHARS)

    def quote_ending(self, output: bytes) -> str:
        """Return the last line, after the last that names a cause: a program may end with counters or advice."""
        tail = output[-_TAIL_BYTES:].decode("utf-8", "replace")
        if len(output) > _TAIL_BYTES:
            # The cut may have taken the prefix by which a token is known, so the first word goes too.
            tail = re.sub(r"\A\S*", "", tail)
        lines = self._hide(tail).strip().splitlines()
        causes = [line for line in lines if _NAMES_A_CAUSE.search(line)]
        chosen = dict.fromkeys([*causes[-1:], *lines[-1:]])
        return " ... ".join(excerpt(line, _MAX_CAUSE_CHARS) for line in chosen)

    def _hide(self, text: str) -> str:
        text = _CONTROL.sub("", _COLOUR.sub("", text))
        for key in self._keys:
            text = text.replace(key, HIDDEN)
        return hide_secrets(text)


def keys_in(env: Mapping[str, str]) -> list[str]:
    """Return the values of the variables that are named like keys."""
    return [value for name, value in env.items() if _KEY_NAME.search(name)]


def parse_json(data: str | bytes) -> Any:
    """Return None for what is not JSON."""
    try:
        return json.loads(data if isinstance(data, str) else data.decode("utf-8", "replace"))
    except (ValueError, RecursionError):
        return None


def json_records(output: bytes) -> Iterator[dict[str, Any]]:
    """Yield the objects of an output that is one object, a list of them, or one to a line among other lines."""
    whole = parse_json(output)
    if isinstance(whole, dict):
        whole = [whole]
    records = whole if isinstance(whole, list) else map(parse_json, output.splitlines())
    yield from (record for record in records if isinstance(record, dict))


def stated_error(body: Any) -> str:
    """Return the message of a body such as `{"error": {"message": ...}}`, with its code. It is "" if there is none."""
    if isinstance(body, list) and body:
        body = body[0]
    error = body.get("error") if isinstance(body, dict) else None
    if not isinstance(error, dict):
        return error if isinstance(error, str) else ""
    parts = (error.get("code") or error.get("type"), error.get("message"))
    return ": ".join(str(part) for part in parts if part)
