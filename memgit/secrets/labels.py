"""Reading a label: how much `DB_PASS`, "API key" or "cache key" says that the value beside it is a secret."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from memgit.patterns import lazy_pattern
from memgit.secrets.values import words_in


class Names(Enum):
    """What a label names."""

    PASSWORD = auto()
    PIN = auto()
    CREDENTIAL = auto()
    """Surely a secret, as "API key" is."""
    AMBIGUOUS = auto()
    """A bare "token" may be a coin, and a bare "key" may be a row's."""


class Label(NamedTuple):
    start: int
    end: int
    noun: str
    names: Names


_PASSWORDS = "password passwd passphrase passcode passwort kennwort wachtwoord contraseña senha пароль".split()
_PASSWORDS += ["mot de passe", "identified by", "密码", "密碼", "パスワード", "비밀번호"]
_SHORT_PASSWORDS = ["pass", "pwd", "psk", "pw"]
_CREDENTIALS = "secret credential creds authorization bearer sessionid phpsessid 密钥 秘钥 秘密鍵 apiキー".split()
_CREDENTIALS += ["clé api", "clé d'api", "clave api", "clave de api", "chave api", "chave de api", "api-schlüssel"]
_CREDENTIALS += ["api 키", "api-ключ", "ключ api"]
_CREDENTIALS += ["access code", "recovery code", "backup code"]
_AMBIGUOUS = "token key auth cookie salt pat sig pk 令牌 トークン 토큰 токен".split()
# A longer noun comes before the one that it begins with.
_NOUNS = (*_PASSWORDS, *_SHORT_PASSWORDS, "pin", *_CREDENTIALS, *_AMBIGUOUS)
_MIN_UNMISTAKABLE_CHARS = 6
"""A shorter noun may be the end of another word, as in "bypass" and "monkey"."""

_REST_OF_NAME = lazy_pattern(r"(?:[_-]?[A-Za-z0-9]){0,40}")
_QUALIFIERS = lazy_pattern(r"(?:[A-Za-z0-9]+[ _.-]?){1,3}+")
_MAX_QUALIFIER_CHARS = 30

# Before "key" or "token", these make it a credential.
_SURE = frozenset(
    """
    access account admin api app application auth bearer bot client consumer decryption deploy deployer encryption
    hmac jwt licence license master oauth personal preshared priv private recovery refresh root secret security service
    session shared signer signing subscription wallet webhook
    """.split()
)
# And these make it something that may be shown.
_PUBLIC = frozenset(
    """
    anon base cache cancellation continuation dedup dedupe design foreign gpg host idempotency issue lookup next object
    page pagination partition pgp pool primary project pub public publishable quote routing row site sort sync unique
    """.split()
)
# These make "pass" a password, as in "requirepass" and "wifi pass", and "pin" a PIN.
_OWNERS = frozenset("admin and card db door mail my mysql pass pg phone require root sim smtp ssh user wifi".split())
# After the noun, these name something about the secret, as `api_key_id` does.
_ATTRIBUTES = frozenset(
    """
    account addr address algorithm alias arn at balance ca commit contract count created date digest dir encryption
    endpoint env expires expiry field file fingerprint format hash header hint id ids in label len length max method min
    mint name out owner pair path policy pool prefix program provider pub public ref reset rotation sha source suffix
    symbol ttl tx type uri url user username uuid var version
    """.split()
)


def find_labels(text: str, lowered: str) -> Iterator[Label]:
    for start, noun in _find_nouns(lowered):
        noun_end = start + len(noun)
        if lowered.startswith("s", noun_end):
            noun_end += 1
        # "keyboard" and "author" are other words, but "keyProd" is not. "[secret hidden]" is our own.
        following = text[noun_end : noun_end + 1]
        if ("a" <= following <= "z" and noun.isascii()) or lowered.startswith("secret hidden]", start):
            continue
        rest = _REST_OF_NAME.match(text, noun_end) if noun.isascii() else None
        suffix = rest[0] if rest else ""
        if names := _read_label(text, start, noun, suffix):
            yield Label(start, noun_end + len(suffix), noun, names)


def names_something_public(name: str) -> bool:
    """Whether `name`, as "Client ID" does, says that its value is about a secret and is none itself."""
    words = words_in(name)
    return bool(words) and (words[-1] in _ATTRIBUTES or not _PUBLIC.isdisjoint(words))


def _find_nouns(lowered: str) -> list[tuple[int, str]]:
    """Return each noun with its offset, in order. A pattern of them all is slower to compile, and to run."""
    found: dict[int, str] = {}
    for noun in _NOUNS:
        if noun not in lowered:
            continue
        start = -1
        while (start := lowered.find(noun, start + 1)) >= 0:
            found.setdefault(start, noun)
    return sorted(found.items())


def _read_label(text: str, start: int, noun: str, suffix: str) -> Names | None:
    is_capitals = text[start : start + len(noun)].isupper()
    if suffix and (not _ATTRIBUTES.isdisjoint(words_in(suffix)) or (is_capitals and suffix[0].isalpha())):
        return None
    if noun in _PASSWORDS:
        # "password-protected" is an adjective, and `PASSWORD_PROD` a name.
        return Names.AMBIGUOUS if suffix.startswith("-") else Names.PASSWORD

    previous = text[start - 1 : start]
    qualifiers = _qualifiers_before(text, start)
    qualifier = qualifiers[-1] if qualifiers else ""
    starts_camel_word = previous.islower() and text[start].isupper()
    is_glued = previous.isascii() and previous.isalpha() and not starts_camel_word
    if is_glued and len(noun) < _MIN_UNMISTAKABLE_CHARS and qualifier not in _SURE | _OWNERS:
        return None
    if noun in _SHORT_PASSWORDS:
        # A "second pass" is another thing.
        is_prose = noun == "pass" and previous == " " and qualifier.isalpha() and qualifier not in _OWNERS
        return None if suffix or (is_prose and not is_capitals) else Names.PASSWORD
    if noun == "pin":
        # In lower case it is mostly what one does to a version.
        return Names.PIN if (is_capitals or qualifier in _OWNERS) and not suffix else None
    if noun == "sig" and previous not in ("?", "&"):
        return None
    # Claude Code stamps its notes with `originSessionId`, which names a conversation and is no cookie.
    if noun == "sessionid" and starts_camel_word:
        return None
    if noun in _CREDENTIALS:
        return Names.CREDENTIAL
    if qualifier in _PUBLIC or "public" in qualifiers:
        return None
    # Agent hosts call a conversation's name its "session key".
    if (qualifier, noun) == ("session", "key"):
        return Names.AMBIGUOUS
    is_variable = is_capitals and previous == "_"
    return Names.CREDENTIAL if qualifier in _SURE or is_variable else Names.AMBIGUOUS


def _qualifiers_before(text: str, start: int) -> list[str]:
    """Return the last few words before `start`, as far back as the nearest punctuation."""
    backwards = text[max(start - _MAX_QUALIFIER_CHARS, 0) : start][::-1]
    match = _QUALIFIERS.match(backwards, 1 if backwards.startswith((" ", "_", ".", "-")) else 0)
    return words_in(match[0][::-1]) if match else []
