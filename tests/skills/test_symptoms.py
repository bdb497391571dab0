"""A fault that a skill prepares for is no claim. The sentences and their labels are model-written."""

import pytest

from tests.skills.support import later, skill

FILE = "skills/web/SKILL.md"
TABLE = "| Problem | Fix |\n|---|---|\n"


def commit_section(store, section):
    store.commit({FILE: skill("web", f"# Troubleshooting the web\n\n## {section}")})


@pytest.mark.parametrize(
    "section",
    [
        "When to use\n- The proxy is not working in CI",
        f"Troubleshooting\n{TABLE}| Preview is not working | Clear the cache |",
        "Common problems\n- **The preview does not work.** Clear its cache.",
        "5. Troubleshooting\n### Exit code 127\nThe converter is not installed.",
        "Pitfalls\n- **Converter not installed**: skip the thumbnails",
    ],
)
def test_a_listed_fault_is_neither_a_claim_nor_counted_as_expired(hermes, section):
    commit_section(hermes, section)
    assert later(hermes, 20).json("skills", "claims")["claims"] == []
    assert "expired" not in hermes.ok("status").out


@pytest.mark.parametrize(
    "section",
    [
        "Troubleshooting\n- The preview does not work.",
        "Troubleshooting\n- **The preview does not work here.** Use the PDF.",
        "Troubleshooting\n- **Blank page.** The preview tool is broken, so use the PDF.",
        f"Troubleshooting\n{TABLE}| Preview is not working on this machine | Use the PDF |",
        f"Tools\n{TABLE}| Preview is not working | Use the PDF |",
        "Pitfalls\n- **The converter is not installed**, so skip the thumbnails",
        "Notes\n- **The preview does not work.** Use the PDF.",
    ],
)
def test_a_fault_that_is_stated_as_a_fact_is_a_claim_wherever_it_stands(hermes, section):
    commit_section(hermes, section)
    assert len(later(hermes, 20).json("skills", "claims")["claims"]) == 1
    assert "expired: 1 claim" in hermes.ok("status").out
