"""Secrets that are known by their form alone, because their issuer gives them a prefix."""

import re
from collections.abc import Iterator

from memgit.patterns import lazy_pattern
from memgit.secrets.spans import Span, holds_any
from memgit.secrets.values import is_placeholder, is_random

# The kind, the lower-case words of which one must occur, and a pattern, all of whose match is the secret.
# A fingerprint is made from that match, so a pattern that was released must go on matching just as much.
_SHAPES = (
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}"),
    ("GitHub token", ("github_pat_",), r"github_pat_\w{30,}"),
    ("GitLab token", ("glpat-",), r"glpat-[\w-]{20,}"),
    ("API key", ("sk-",), r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    ("API key", ("xai-", "gsk_", "pplx-", "hf_", "npm_"), r"(?:xai-|gsk_|pplx-|hf_|npm_)[A-Za-z0-9]{30,}"),
    ("AWS access key", ("akia", "asia"), r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Google credential", ("aiza", "ya29.", "gocspx-"), r"AIza[\w-]{35}|(?:ya29\.|GOCSPX-)[\w-]{24,}"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    ("Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/\w+/\w+/\w{16,}"),
    ("Discord webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    ("Discord bot token", ("discord",), r"(?<![\w-])[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,}"),
    ("Telegram bot token", (":aa",), r"(?:bot)?\d{8,10}:AA[\w-]{30,}"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("PyPI token", ("pypi-ag",), r"pypi-Ag[\w-]{40,}"),
    ("SendGrid key", ("sg.",), r"SG\.[\w-]{20,}\.[\w-]{30,}"),
    ("age key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    ("JSON web token", ("eyj",), r"eyJ[\w-]{10,2000}+\.eyJ[\w-]{10,20000}+\.[\w-]{10,}"),
    ("wallet key", ("xprv", "yprv", "zprv"), r"[xyz]prv[A-Za-z0-9]{100,}"),
)
# Not inside a word, unless what comes before is an escape such as the \n in a JSON string.
_AT_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_MIN_TELLING_PREFIX_CHARS = 4

# These issuers' formats vary or are unpublished, so all that is asked of the rest is that it is long and random.
_PREFIXES = tuple(
    """
    atatt dckr_pat_ doo_v1_ dop_v1_ dor_v1_ dp.pt. dp.st. figd_ fo1_ glc_ gldt- glptt- glrt- glsa_ hvb. hvs. lin_api_
    nfp_ nsec1 ntn_ nvapi- ops_eyj pcsk_ phx_ pmak- pscale_pw_ pscale_tkn_ r8_ rubygems_ sb_secret_ sbp_ shpat_ shpca_
    shppa_ shpss_ sntrys_ sntryu_ sq0atp- sq0csp- tskey- tvly- xkeysib-
    """.split()
)
_AFTER_PREFIX = lazy_pattern(r"[\w-]{24,}", re.ASCII)

_KEY_OPENING = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# A key with no END line, as in an excerpt, goes as far as its base64 does.
_PRIVATE_KEY = lazy_pattern(
    _KEY_OPENING + r"(?:(?P<body>(?s:.{0,8000}?))-----END [A-Z0-9 ]{0,40}-----"
    r"|(?P<excerpt>(?:(?:[\s>]|\\[nr])++[A-Za-z0-9+/=]{16,})*))"
)
# What tells a key from talk of its first and last lines: a long run of base64, or nothing else between them.
_KEY_MATERIAL = lazy_pattern(r"[A-Za-z0-9+/=]{16}|\A\s*\n[A-Za-z0-9+/=]+\s*\Z")


def find_shaped(text: str, lowered: str) -> Iterator[Span]:
    if "private key" in lowered and "-----BEGIN" in text:
        yield from _find_private_keys(text)
    for kind, words, pattern in _SHAPES:
        if holds_any(lowered, words):
            yield from _find_shape(text, kind, words, pattern)
    for prefix in _PREFIXES:
        if prefix in lowered:
            yield from _find_prefixed(text, lowered, prefix)


def _find_private_keys(text: str) -> Iterator[Span]:
    for match in _PRIVATE_KEY.finditer(text):
        if _KEY_MATERIAL.search(match["body"] or match["excerpt"] or ""):
            yield Span(*match.span(), "private key")


def _find_shape(text: str, kind: str, words: tuple[str, ...], pattern: str) -> Iterator[Span]:
    # "sk-" ends "task-" too, and "asia" is a word, but a longer prefix is a sign wherever it stands.
    has_common_prefix = any(len(word) < _MIN_TELLING_PREFIX_CHARS or word == "asia" for word in words)
    edge = _AT_WORD_START if has_common_prefix else ""
    for match in re.finditer(f"{edge}(?:{pattern})", text, re.ASCII):
        if not is_placeholder(match[0]):
            yield Span(*match.span(), kind)


def _find_prefixed(text: str, lowered: str, prefix: str) -> Iterator[Span]:
    end = 0
    while (start := lowered.find(prefix, end)) >= 0:
        end = start + len(prefix)
        is_in_word = text[start - 1 : start].isalnum() and text[start - 2 : start - 1] != "\\"
        if not is_in_word and (rest := _AFTER_PREFIX.match(text, end)):
            end = rest.end()
            if is_random(rest[0]) and not is_placeholder(rest[0]):
                yield Span(start, end, "API key")
