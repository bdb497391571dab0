import pytest

LOG = """\
# 2026-01-05

## Repo Pulse — 2026-01-05
- 12 stars

### Method
- counted

### digest
- first run

### digest — under the hood
- 3 tool calls

### digest (2nd run)
- second run
"""
PATH = "memory/logs/2026-01-05.md"


@pytest.fixture
def logged(aeon):
    aeon.commit({PATH: LOG})
    return aeon


@pytest.mark.parametrize(
    "ref", ["logs/2026-01-05#digest", "memory/logs/2026-01-05.md#digest", "[source: logs/2026-01-05#digest（2）]"]
)
def test_source_prints_each_repeated_section_and_no_footer(logged, ref):
    assert logged.ok("source", ref).out == (
        f"# logs/2026-01-05#digest (from {PATH})\n### digest\n- first run\n\n### digest (2nd run)\n- second run\n"
    )


def test_a_prose_heading_is_found_with_its_subsections(logged):
    sections = logged.json("source", "logs/2026-01-05#repo-pulse")["sections"]
    assert [section["heading"] for section in sections] == ["Repo Pulse — 2026-01-05", "Method"]


def test_source_resolves_after_rotation(logged):
    logged.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 0\n"})
    logged.ok("rotate")
    assert "(from memory/logs/archive/2026-01.md)" in logged.ok("source", "logs/2026-01-05#digest").out


@pytest.mark.parametrize("content", [None, "### other\n- overwritten\n"])
def test_source_resolves_after_the_log_was_deleted_or_overwritten(logged, content):
    written = logged.head
    logged.commit({PATH: content})
    assert logged.json("source", "logs/2026-01-05#digest")["sections"][0]["commit"] == written


def test_a_log_that_lived_and_died_on_a_merged_branch_is_found(aeon):
    aeon.git("switch", "-qc", "side")
    aeon.commit({PATH: LOG})
    aeon.commit({PATH: None})
    aeon.git("switch", "-q", "main")
    aeon.git("merge", "-q", "--no-ff", "-m", "merge", "side")
    assert "first run" in aeon.ok("source", "logs/2026-01-05#digest").out


def test_an_oddly_named_log_without_headings_goes_by_its_suffix(aeon):
    aeon.commit({"memory/logs/2026-01-05-fetch-mail.md": "Three letters came.\n"})
    assert "Three letters" in aeon.ok("source", "logs/2026-01-05#fetch-mail").out


def test_a_miss_exits_1_with_the_nearest_sections_and_a_bad_ref_exits_2(logged):
    assert "nearest: logs/2026-01-05#digest" in logged.refused("source", "logs/2026-01-06#digests")
    logged.refused("source", "logs/2026-13-45#digest", status=2)
    logged.refused("source", "logs/2026-01-05", status=2)


def test_a_miss_in_a_shallow_clone_says_how_to_deepen(logged, tmp_path):
    logged.commit({PATH: None})
    clone = logged.clone(tmp_path / "clone", "--depth=1")
    assert "git fetch --unshallow" in clone.refused("source", "logs/2026-01-05#digest")
