"""Repairing a stray `§`."""

import pytest

from tests.upkeep.gc.support import HOT, dated


@pytest.mark.parametrize(
    "text",
    [
        "{rule}\n§\n§\n{old}",
        "{rule}\n§\n§\n§\n{old}",
        "§\n{old}\n§\n{rule}",
        "§\n{rule}\n§\n{old}\n§",
        "{old}\n§\n§\n{rule}\n§",
        "{rule}\n§ \n{old}",
        "{old}\r\n§\r\n§\r\n\r\n{rule}",
    ],
)
def test_a_stray_separator_is_repaired_so_that_its_entry_ages(hermes, text):
    rule = dated(9, "rule", "Quote § 4 in full")
    hermes.commit({HOT: text.format(rule=rule, old=dated(30, "tmp", "The lift is stuck"))})
    start = hermes.head
    assert hermes.json("gc")["removed"] == 1
    assert hermes.read(HOT) == rule
    hermes.ok("check", "--range", f"{start}..HEAD")
    assert hermes.json("gc")["changes"] == []


@pytest.mark.parametrize(
    "text",
    [
        "{old} §\nAllergic to nuts",
        "{old}\n§Allergic to nuts",
        "{old}\n§§\nAllergic to nuts",
        "[2026-01-01][meta] Write entries so:\n  §\n  {old}",
        "[2026-01-01][meta] Write entries so:\n```\n§ \n{old}\n```",
    ],
)
def test_text_beside_a_doubtful_separator_is_kept(hermes, text):
    text = text.format(old=dated(30, "tmp", "The lift is stuck"))
    hermes.commit({HOT: text})
    assert hermes.json("gc")["changes"] == []
    assert hermes.read(HOT) == text


@pytest.mark.parametrize("separator", ["\n§§\n", "\n§ §\n", "\n§\n§ ", "\n§\n§"])
def test_a_separator_doubled_within_a_line_is_repaired(hermes, separator):
    hermes.commit({HOT: "§ 4 covers leave" + separator + dated(30, "tmp", "The lift is stuck")})
    assert hermes.json("gc")["removed"] == 1
    assert hermes.read(HOT) == "§ 4 covers leave"
