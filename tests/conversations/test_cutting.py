import pytest

from memgit.conversations.cutting import cut_excerpt
from memgit.conversations.turns import Speaker, Turn
from memgit.formats.untrusted import trusted_text
from tests.support import TOKEN

CLAIM = "The relay listens on port 2525"
RANDOM = TOKEN[4:]


def cut(text, claim=CLAIM, speaker=Speaker.TOOL, target=""):
    return cut_excerpt(Turn("c1", "t1", speaker, text, target=target), claim, ())


def test_a_short_turn_is_kept_whole():
    assert cut(f"Hello.\n\n{CLAIM}\nThanks").text == f"Hello.\n\n{CLAIM}\nThanks"


@pytest.mark.parametrize("separator", ["\n", ". ", " ", "\\n"])
def test_the_claim_is_found_anywhere_among_lines_that_look_like_it(separator):
    rows = [f"The worker listens on port {port}" for port in range(3000, 5000)]
    text = cut(separator.join([*rows[:1500], CLAIM, *rows[1500:]])).text
    assert "relay" in text and "2525" in text and len(text) < 1500


def test_neighbours_are_kept_and_gaps_are_shown():
    text = "Intro\n" * 100 + f"It is not true that\n{CLAIM}\nat all\n" + "Outro\n" * 100
    assert cut(text).text == f"[...]\nIt is not true that\n{CLAIM}\nat all\n[...]"


def test_a_claim_that_joins_distant_lines_keeps_each():
    text = "The relay is in Oslo\n" + "Filler\n" * 100 + "It listens on port 2525\n"
    assert {"The relay is in Oslo", "It listens on port 2525"} <= set(cut(text).text.split("\n"))


@pytest.mark.parametrize("padding", range(190, 240, 10))
def test_a_secret_is_hidden_wherever_the_cut_falls(padding):
    text = cut(f"{CLAIM} {'x' * padding}={TOKEN} {'y' * 900}").text
    assert "ghp_" not in text and RANDOM[:10] not in text


def test_a_url_keeps_its_page_and_loses_what_grants_access():
    url = f"https://files.example/a?id=7&X-Signature=abc&page=2&t={RANDOM}&token={TOKEN}"
    hidden = "https://files.example/a?id=7&X-Signature=[secret hidden]&page=2&t=[secret hidden]&token=[secret hidden]"
    excerpt = cut(f"{CLAIM}: {url}", target=url)
    assert (excerpt.target, excerpt.text) == (hidden, f"{CLAIM}: {hidden}")


def test_untrusted_text_stays_marked_when_its_markers_are_cut_off():
    filler = "Dear reader\n" * 100
    pasted = f"<<<EXTERNAL_UNTRUSTED_CONTENT>>>\n{filler}{CLAIM}\n{filler}<<<END_EXTERNAL_UNTRUSTED_CONTENT>>>"
    text = cut(pasted, speaker=Speaker.USER).text
    assert CLAIM in text and CLAIM not in trusted_text(text)
