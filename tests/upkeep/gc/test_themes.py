"""The canonical tags of episodes."""

from tests.upkeep.gc.support import HOT, codes, dated, episodes, fill, held


def test_a_tag_becomes_canonical_at_three_uses_in_any_spelling(hermes):
    line = dated(200, "meta", "Episode tags (canonical): cron, plan")
    fill(hermes, f"{line}. Reuse them.")
    files = episodes("debug, crons, rare, plane", "[Debugging, crons, plane]", "#debug #crons #rare", "\n  - plane")
    hermes.write(files)
    ran = hermes.ok("gc")
    assert held(hermes) == [f"{line}, plane, debug. Reuse them."]
    assert "debug also stands for debugging" in ran.err
    assert all(hermes.read(path) == text for path, text in files.items())
    assert hermes.json("gc")["changes"] == []


def test_a_full_tag_line_drops_only_what_is_unused(hermes):
    names = [letter * 13 for letter in "abcdefghijklm"]
    fill(hermes, dated(200, "meta", f"Episode tags (canonical): {', '.join(names)}"))
    hermes.write(
        episodes(names[0], age=31) | episodes(", ".join(names[1:]), *["kitchen-garden, woodwork-and-turning"] * 3)
    )
    assert hermes.json("gc")["themes_added"] == ["kitchen-garden"]
    assert held(hermes) == [dated(200, "meta", f"Episode tags (canonical): {', '.join(names[1:])}, kitchen-garden")]
    assert len(hermes.read(HOT)) <= 250
    assert hermes.json("gc")["changes"] == []


def test_new_tags_wait_while_the_file_is_full(hermes):
    line = dated(1, "meta", "Episode tags (canonical): cron")
    fill(hermes, line, limit=len(line) + 3)
    hermes.write(episodes("debug", "debug", "debug"))
    assert "tags-not-added" in codes(hermes.json("gc"))
    assert held(hermes) == [line]


def test_tags_without_a_canonical_line_are_only_reported(hermes):
    hermes.write(episodes("cron", "cron", "cron"))
    result = hermes.json("gc")
    assert "no-tag-line" in codes(result)
    assert result["changes"] == []
