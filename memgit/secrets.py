"""Finding secrets in text, and hiding them.

A secret shows either by its own shape, as a GitHub token does, or by a label beside it, as in "the password is X".
Each pattern lists lower-case words of which one must occur, so most text compiles no pattern at all.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from memgit.patterns import lazy_pattern

HIDDEN = "[secret hidden]"


class _Shape(NamedTuple):
    """A secret that is known by its form. All that `pattern` matches is the secret."""

    kind: str
    words: tuple[str, ...]
    pattern: str


class _Labelled(NamedTuple):
    """A secret that is known by what stands beside it. It is the group `value` of `pattern`."""

    kind: str
    words: tuple[str, ...]
    pattern: str
    min_chars: int
    must_look_random: bool = True


class _Match(NamedTuple):
    start: int
    value: str
    kind: str


_SHAPES = (
    # A key with no END line, as in an excerpt, goes as far as its base64 does.
    _Shape(
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?s:.{0,8000}?)-----END [A-Z0-9 ]{0,40}-----|(?:\s+[A-Za-z0-9+/=]{16,})*)",
    ),
    _Shape("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}"),
    _Shape("GitHub token", ("github_pat_",), r"github_pat_\w{30,}"),
    _Shape("GitLab token", ("glpat-",), r"glpat-[\w-]{20,}"),
    _Shape("API key", ("sk-",), r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    _Shape("API key", ("xai-", "gsk_", "pplx-", "hf_", "npm_"), r"(?:xai-|gsk_|pplx-|hf_|npm_)[A-Za-z0-9]{30,}"),
    _Shape("AWS access key", ("akia", "asia"), r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _Shape("Google credential", ("aiza", "ya29.", "gocspx-"), r"AIza[\w-]{35}|(?:ya29\.|GOCSPX-)[\w-]{24,}"),
    _Shape("Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    _Shape("Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/\w+/\w+/\w{16,}"),
    _Shape("Discord webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    _Shape("Telegram bot token", (":aa",), r"(?:bot)?\d{8,10}:AA[\w-]{30,}"),
    _Shape("Stripe key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _Shape("PyPI token", ("pypi-ag",), r"pypi-Ag[\w-]{40,}"),
    _Shape("SendGrid key", ("sg.",), r"SG\.[\w-]{20,}\.[\w-]{30,}"),
    _Shape("age key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    _Shape("JSON web token", ("eyj",), r"eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,}"),
)

# Not inside a word, unless what comes before is an escape such as the \n in a JSON string.
_AT_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_MIN_TELLING_PREFIX_CHARS = 4

# What joins a name to its value: "password is X", "password for the db: X", "password=X", "| password | X |".
_THEN_VALUE = (
    # The marks that close the name, and a remark, as in "**Password** (staging)".
    r"[*_`\"'\\]{0,3}(?:[ \t]?\([^()\n]{1,40}\))?"
    # Either a verb, within five words: " of the db is now".
    r"(?:(?:[ \t]+[\w.@/'-]{1,30}){0,5}?\s+(?:is|was|to)(?:\s+(?:now|currently|still|just))?\b:?"
    # Or a sign: " for the db:", "=", " |".
    r"|(?:[ \t]+(?:for|of|on|to)(?:[ \t]+[\w.@/'-]{1,30}){1,4})?(?:[ \t]*[:=：]>?|[ \t]+[-—–|→](?=[ \t]))"
    # Or "is" in Chinese or Japanese.
    r"|[ \t]*[是为は])"
    # The marks that open the value, and the value.
    r"[*_]{0,2}\s{0,8}[*`\"'“\\]{0,3}(?P<value>[^\s`\"'”，。]{6,200})"
)
_PASSWORD_NAME = r"(?:password|passwd|passphrase|passcode|(?<![a-z])pwd|(?<=_)pass\b|密码|パスワード)"
_CREDENTIAL_NAME = (
    r"(?:(?:api|access|secret|private|signing|auth|bot|admin|deploy|refresh|wallet)[ _-]?(?:key|token)|_token|secret)"
)
# "postgres://app:X@host"
_URL_PASSWORD = r"://[^\s/:@]{0,64}:(?P<value>[^\s/@]{4,200})@"
_LABELLED = (
    _Labelled(
        "password",
        ("passw", "passphrase", "passcode", "pwd", "_pass", "密码", "パスワード"),
        _PASSWORD_NAME + _THEN_VALUE,
        min_chars=7,
    ),
    # "password X", with nothing between, if X has a digit.
    _Labelled(
        "password", ("password",), r"password[ \t]+[`\"']?(?P<value>(?=\S{0,40}\d)[^\s`\"']{10,200})", min_chars=10
    ),
    # "X is the staging password"
    _Labelled(
        "password",
        ("password",),
        r"(?<![^\s`])(?P<value>[^\s`]{8,200})`? is (?:the|my|our)(?: \w+){0,3} password\b",
        min_chars=8,
    ),
    # A short word there is a placeholder, as in "user:password@host".
    _Labelled("password in a URL", ("://",), _URL_PASSWORD, min_chars=9, must_look_random=False),
    _Labelled("password in a URL", ("://",), _URL_PASSWORD, min_chars=6),
    _Labelled(
        "authorization header",
        ("bearer", "basic"),
        r"(?:bearer|authorization: basic)[ \t]+(?P<value>[\w.~+/=-]{16,400})",
        min_chars=16,
    ),
    _Labelled("credential", ("key", "token", "secret"), _CREDENTIAL_NAME + _THEN_VALUE, min_chars=16),
    # A bare "token" is often a coin, whose address is longer or starts with 0x. So it takes 32, 40 or 64 hex digits.
    _Labelled(
        "credential",
        ("token",),
        r"\btoken(?: is|:|=) ?[`\"']?(?P<value>[0-9a-f]{32}(?:[0-9a-f]{8}|[0-9a-f]{32})?)\b",
        min_chars=32,
    ),
    _Labelled(
        "credential in a URL",
        ("token=", "key="),
        r"[?&](?:token|key)=(?!0x)(?P<value>[\w.~+/=-]{20,400})",
        min_chars=20,
    ),
)
# What stands where a value would, and is none.
_NOT_A_VALUE = lazy_pattern(
    r"(?:\$[A-Za-z]+(?:_\w+)?|\$[A-Z0-9_]+"  # $db_pass
    r"|\$?[<{%(\[].*"  # <yours>, ${PASS}
    r"|[~.]{0,2}/[a-z0-9_.-]+(?:/[\w.-]*)*"  # ~/.ssh/id_rsa
    r"|\w+://.*"  # vault://db
    r"|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"  # OPENAI_API_KEY
    r"|\d{4}-\d\d-\d\d.*"  # 2026-01-05
    r"|v?\d+(?:\.\d+)+"  # v1.2.3
    r"|0x[0-9a-fA-F]{40}"  # a wallet's address
    r"|[\w.-]*/[\w/.-]+\.[a-z]{2,5}(?::\d+)?"  # config/app2.yaml:12
    r"|[a-z0-9_.-]+\.[a-z]{2,5}(?::\d+)?"  # db2.example.com:5432
    r"|[a-z_.]+[(\[].*"  # os.getenv(
    r"|\d{1,4}[-+][a-z-]+"  # 12-characters
    r"|(?i:(?:sha|aes|rsa|argon|pbkdf|base|utf|ed|oauth|bcrypt|scrypt|hmac|md5)[a-z-]{0,6}\d*[a-z-]*\d*))"  # argon2id
)

_MIN_DISTINCT_CHARS = 5
_MAX_NON_ASCII_SHARE = 0.25
_MIN_DIGITS = 8
_MIN_CASE_FLIPS = 3


@dataclass(frozen=True)
class Secret:
    """`line` counts from 1, and `start` is an offset into the text."""

    kind: str
    line: int
    start: int
    value: str = field(repr=False)

    @property
    def fingerprint(self) -> str:
        """A name for this value that is safe to print and to store."""
        return _fingerprint(self.value)


def find_secrets(text: str, allowed: Collection[str] = ()) -> list[Secret]:
    """Return the secrets in `text`, in order, except those whose fingerprint is `allowed`."""
    secrets = []
    line = 1
    previous_start = previous_end = 0
    # Where matches overlap, the first wins, and of two that start together the longer.
    for start, value, kind in sorted(_find_matches(text), key=lambda match: (match.start, -len(match.value))):
        if start < previous_end:
            continue
        line += text.count("\n", previous_start, start)
        previous_start = start
        previous_end = start + len(value)
        # A fingerprint is slow to make, so none is made while nothing is allowed.
        if not allowed or _fingerprint(value) not in allowed:
            secrets.append(Secret(kind, line, start, value))
    return secrets


def hide_secrets(text: str, allowed: Collection[str] = ()) -> str:
    """Return `text` with each secret replaced. Hide first, then shorten: a cut secret is not found."""
    pieces = []
    position = 0
    for secret in find_secrets(text, allowed):
        pieces.append(text[position : secret.start])
        position = secret.start + len(secret.value)
    pieces.append(text[position:])
    return HIDDEN.join(pieces)


def _find_matches(text: str) -> Iterator[_Match]:
    lowered = text.lower()
    for shape in _SHAPES:
        if _holds_any(lowered, shape.words):
            yield from _match_shape(shape, text)
    for labelled in _LABELLED:
        if _holds_any(lowered, labelled.words):
            yield from _match_labelled(labelled, text)


def _holds_any(text: str, words: tuple[str, ...]) -> bool:
    # Every string that memgit prints comes through here, and a loop is quicker than `any` with a generator.
    for word in words:  # noqa: SIM110
        if word in text:
            return True
    return False


def _match_shape(shape: _Shape, text: str) -> Iterator[_Match]:
    # "sk-" ends "task-" too, and "asia" is a word, but a longer prefix is a sign wherever it stands.
    has_common_prefix = any(len(word) < _MIN_TELLING_PREFIX_CHARS or word == "asia" for word in shape.words)
    edge = _AT_WORD_START if has_common_prefix else ""
    for match in re.finditer(f"{edge}(?:{shape.pattern})", text, re.ASCII):
        yield _Match(match.start(), match[0], shape.kind)


def _match_labelled(labelled: _Labelled, text: str) -> Iterator[_Match]:
    for match in re.finditer(labelled.pattern, text, re.IGNORECASE):
        # The punctuation of the sentence or table around it is no part of the value.
        value = match["value"].rstrip(".,;:)*|\\")
        if len(value) < labelled.min_chars or _NOT_A_VALUE.fullmatch(value):
            continue
        if not labelled.must_look_random or _looks_random(value):
            yield _Match(match.start("value"), value, labelled.kind)


def _looks_random(value: str) -> bool:
    non_ascii = [char for char in value if not char.isascii()]
    if len(set(value)) < _MIN_DISTINCT_CHARS or len(non_ascii) > len(value) * _MAX_NON_ASCII_SHARE:
        return False
    if value.isdigit():
        return len(value) >= _MIN_DIGITS
    if not any(char.isalpha() for char in value):
        return False
    if any(char.isdigit() for char in value):
        return True
    # Without digits, tell "xKqPzLmWvB" and "Tr#ub@dor" from "rotated" and "LastPass".
    case_flips = len(re.findall(r"[a-z][A-Z]", value))
    has_inner_symbol = re.search(r"\w[!@#$%^&*]\w", value) is not None
    return case_flips >= _MIN_CASE_FLIPS or has_inner_symbol


@lru_cache(maxsize=1024)
def _fingerprint(value: str) -> str:
    import hashlib

    # Fingerprints end up in CI logs, so guessing a weak password from one should be slow.
    digest = hashlib.pbkdf2_hmac("sha256", value.encode("utf-8", "surrogatepass"), b"memgit", 10_000)
    return "s" + digest.hex()[:10]
