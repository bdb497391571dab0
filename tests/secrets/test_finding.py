import hashlib

import pytest

from memgit.secrets import HIDDEN, find_secrets, hide_secrets
from tests.secrets.cases import fill
from tests.support import TOKEN


@pytest.mark.parametrize(
    "template",
    [
        '{"token": "«‹b62 32›»"}',
        "Fastly token: «‹url 32›»",
        "BACKUP_ENCRYPTION_KEY=«‹hex 64›»",
        "AccountName=files;AccountKey=«‹b64 86›==»;EndpointSuffix=files.test",
        "curl -u deploy:«‹b62 16›» https://ci.test",
        "old one was «ghp\\_‹b62 36›»\\_",
        "İstanbul wallet: «‹seed 24›».",
        "user=bob&password=«‹human-plain›»&next=home",
        "https://bob:«p@ss‹digits 4›x»@host.test/a",
        "x-amz-security-token: «‹b64 900›» was sent",
        "Private key (do not share):⏎⏎```⏎«‹hex 64›»⏎```",
        "define('DB_PASSWORD', '«‹human›»');",
        '"passphrase": "«‹word› mule lamp socks»"',
        "| Host | Password | Since |⏎|-|-|-|⏎| nas | «‹human›» | 2026Q1 |⏎⏎| Host | Rack |⏎|-|-|⏎| a | Rack22b |",
        "«‹dashes›BEGIN PRIVATE KEY‹dashes›\\n‹b64 64›\\n‹b64 64›» and so on",
        # The token's shape ends before the labelled value does.
        "secret: «ghp_‹b62 36›-‹b62 12›»",
    ],
)
def test_just_the_secret_is_hidden(template):
    case = fill(template)
    assert hide_secrets(case.text) == case.text.replace(case.secret, HIDDEN)


@pytest.mark.parametrize(
    "template",
    [
        "Their password manager is 1Password",
        "The change-password bug is SHOP-7310",
        "sk-‹x 20›",
        "The password is Auth0-managed",
        "First pass is gpt-4o-mini",
        "DB_PASSWORD=⏎DB_HOST=db1prod",
        "password:⏎  oauth2client:⏎    id: 7",
        "access_token = str(reply.get(name))",
        "sessionKey: agent:main:chat:dm:‹digits 9›",
        "originSessionId: ‹uuid›",
        "auth-optional, STARTTLS-failure",
        "test " * 11 + "junk",
        "‹seed 11›",
        "From ‹dashes›BEGIN PRIVATE KEY‹dashes› to ‹dashes›END PRIVATE KEY‹dashes›",
    ],
)
def test_a_look_alike_passes(template):
    assert find_secrets(fill(template).text) == []


@pytest.mark.parametrize(
    "template",
    [
        "Server=a;Password=«‹human-plain›;Database=hr»;",
        "https://a.test/?access_token=«‹b62 24›&fields=id»",
        "https://a.test/?key=«‹b62 24›»#top",
        "https://bob:«‹b62 12›»@x@host.test",
        "Bearer «‹b62 24›»!x",
        "token: «‹hex 32›»-old",
        "api_key: «‹b62 200›»‹b62 50›",
        "api_key: «ab\\_‹b62 24›»",
        "TOKEN=v2-«ghp_‹b62 36›»",
    ],
)
def test_a_value_stays_allowed_as_the_first_release_cut_it(template):
    case = fill(template)
    fingerprint = "s" + hashlib.pbkdf2_hmac("sha256", case.secret.encode(), b"memgit", 10_000).hex()[:10]
    assert find_secrets(case.text, {"s0000000000"})
    assert find_secrets(case.text, {fingerprint}) == []


def test_an_allowed_token_excuses_no_longer_value_around_it():
    (allowed,) = find_secrets(TOKEN)
    assert find_secrets(fill(f"secret: ‹b62 50›-{TOKEN}").text, {allowed.fingerprint})


@pytest.mark.parametrize(
    "unit",
    [
        *("key=", "password is ", "password for a ", "secret_", "x is the secret ", "password=a.a/", "password("),
        *("://a:", " -u a:", "mysql ", "sudo -s echo abcd|", "eyJ", "-r8_", "\\_", "\\", "| key ", "| key |\n|-|\n"),
        *("zoo ", "a", "aB", " ", "\n", "-" * 5 + "BEGIN PRIVATE KEY" + "-" * 5),
    ],
)
def test_a_long_repetitive_line_is_scanned_to_its_end(unit):
    """Nothing is timed: a scan that is not linear would run for minutes."""
    text = "password token= " + unit * (200_000 // len(unit)) + f" {TOKEN}"
    assert TOKEN not in hide_secrets(text)
