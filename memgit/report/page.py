"""Putting the page together. Memory enters it only as JSON, which the script shows as text."""

import json
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from memgit.patterns import lazy_pattern

DOCTYPE = "<!doctype html>"

# They share one scope: first the helpers, then the parts of the page, and last the one that runs them.
_SCRIPTS = (
    "wording.js",
    "elements.js",
    "diff.js",
    "offers.js",
    "links.js",
    "search.js",
    "evidence.js",
    "verdicts.js",
    "entry.js",
    "filters.js",
    "chart.js",
    "summary.js",
    "digest.js",
    "conflicts.js",
    "findings.js",
    "sizes.js",
    "entries.js",
    "main.js",
)
# What could end the element, and what a terminal or a CI runner would obey when the page is printed.
_UNSAFE = lazy_pattern(r"[<>&\x7f-\x9f\u2028\u2029\ud800-\udfff]|#(?=#\[)")


def render_page(data: Mapping[str, Any]) -> str:
    """Return the page for a report's JSON form, whose secrets are hidden already."""
    style = _read_asset("page.css")
    script = '"use strict";\n' + "\n".join(map(_read_asset, _SCRIPTS))
    # The browser then runs this script and style alone, and fetches nothing.
    policy = (
        f"default-src 'none'; style-src '{_csp_hash(style)}'; script-src '{_csp_hash(script)}'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )
    template = Template(_read_asset("page.html"))
    return template.substitute(policy=policy, style=style, script=script, data=_to_inert_json(data))


def _to_inert_json(data: Mapping[str, Any]) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _read_asset(name: str) -> str:
    return (files("memgit.report") / "assets" / name).read_text("utf-8")


def _csp_hash(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
