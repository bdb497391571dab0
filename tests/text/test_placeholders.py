"""Which lines read like a stand-in for text that was left out."""

import pytest

from memgit.text.placeholders import Likeness, placeholder_likeness

TITLES = ["# Memory", "## Next Priorities"]


@pytest.mark.parametrize(
    "line",
    [
        "<!-- the other entries are as they were -->",
        "<!-- ... existing content ... keep as is -->",
        "(rest of the file unchanged)",
        "- [previous items omitted for brevity]",
        "... everything else stays the same ...",
        "*Remaining priorities not shown*",
        "| ... | other rows unchanged | ... |",
        "Refer to the earlier version for all other lessons",
        "No changes below this line.",
        "// earlier notes go here",
        "(older lessons removed to save space)",
        "## (Other sections unchanged)",
        "(el resto sin cambios)",
        "<!-- übrige Einträge unverändert -->",
        "（其余内容保持不变）",
        "- 以下省略",
    ],
)
def test_a_line_that_names_other_text_and_leaves_it_out_is_clear(line):
    assert placeholder_likeness(line, TITLES) is Likeness.CLEAR


@pytest.mark.parametrize(
    "line",
    [
        "...",
        "- …",
        "<!-- [...] -->",
        "(snip)",
        "- ...and 14 more",
        "[unchanged]",
        "- etc.",
        "<!-- existing entries -->",
        "Same as before.",
        "(the other deploy and billing lessons still apply as before)",
    ],
)
def test_half_of_the_phrase_is_possible(line):
    assert placeholder_likeness(line, TITLES) is Likeness.POSSIBLE


@pytest.mark.parametrize(
    "line",
    [
        "",
        "---",
        "<!-- TODO: tidy this up... -->",
        "<!-- managed by the nightly job -->",
        "<!-- keep this list sorted by date -->",
        "- Waiting for the vendor...",
        "- Other ports are unchanged behind the firewall",
        "- The rest of the team stays in Lisbon",
        "- Prices unchanged",
        "*(Older rows archived to topics/history.md)*",
        "## Notes",
        "## Other notes",
        "- Keep the existing tests",
        "- None",
        "- 其他服务器的端口在迁移之后保持不变，只有数据库的端口改成了五四三三",
    ],
)
def test_a_line_with_something_to_say_is_none(line):
    assert placeholder_likeness(line, TITLES) is Likeness.NONE
