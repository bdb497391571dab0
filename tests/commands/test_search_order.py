"""The order of `search`'s results."""

import pytest

from tests.support import MEMORY

LOG = "memory/logs/2026-01-19.md"


@pytest.mark.parametrize("query", ["kiln glaze", "laz"])
def test_the_same_words_come_first_in_the_hot_file_then_in_a_topic_then_in_a_log(aeon, query):
    line = "- The kiln melts glaze\n"
    aeon.commit({MEMORY: line, "memory/topics/pottery.md": line, LOG: line})
    assert [hit["kind"] for hit in aeon.json("search", query)["results"]] == ["entry", "topic", "log"]


@pytest.mark.parametrize("limit", [1, 10])
def test_the_very_phrase_comes_before_its_words_in_shorter_texts(aeon, limit):
    phrase = "Let the kiln cool overnight"
    aeon.commit({MEMORY: "".join(f"- Cool kiln {n}\n" for n in range(20)) + f"- {phrase}\n"})
    assert aeon.json("search", "kiln cool", "--limit", limit)["results"][0]["text"] == phrase
