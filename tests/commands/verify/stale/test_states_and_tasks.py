import pytest

from tests.commands.verify.stale.outcomes import assert_corrected, assert_not_stale, assert_possibly_stale

TASK = "- [ ] Renew the shop certificate"


@pytest.mark.parametrize(
    ("memory", "log", "corrected"),
    [
        (TASK, "- Renewed the shop certificate", ""),
        ("## Next\n1. Write the onboarding guide", "- Wrote the onboarding guide", ""),
        ("- Need to book the dentist visit", "- Booked the dentist visit", ""),
        ("- The nightly backup is broken", "- Fixed the nightly backup", "The nightly backup is fixed (was broken)"),
        ("- The digest is disabled", "- Enabled the digest", "The digest is enabled (was disabled)"),
    ],
)
def test_the_same_words_in_the_past_are_certain(store, memory, log, corrected):
    assert_corrected(store(memory, d9=log), corrected)


@pytest.mark.parametrize(
    ("memory", "log"),
    [
        (f"{TASK}, then tell Ana", "- Renewed the shop certificate"),
        ("- [ ] Send the invoice to Acme", "- Acme sent the invoice"),
        ("- Ideas: dark mode, weekly mail export, tags", "- Built: weekly mail export"),
        ("- No landing page yet", "- The landing page is up at shop.test"),
        ("- Map search - needs an API key", "### Completed\n- Map API key added to the config"),
        ("## Forum\n- Status: registered, pending review", "## Forum\n- Status: approved"),
        ("- Phase 2 (maps) in progress", "- Phase 2 complete, maps are on the site"),
        ("## Known issues\n- Mail alerts never arrive", "- Fixed mail alerts"),
        ("- Auto-deploy is enabled", "- Turned off auto-deploy for the docs site"),
        ("- 封面脚本：开发中", "- 新的封面脚本完成"),
    ],
)
def test_looser_reports_are_uncertain(store, memory, log):
    assert_possibly_stale(store(memory, d9=log))


@pytest.mark.parametrize(
    ("memory", "log"),
    [
        (TASK, "- Renewed the blog certificate"),
        (TASK, "- Found the shop certificate"),
        (TASK, "- Have not renewed the shop certificate"),
        (TASK, "## Next\n- Shop certificate renewed"),
        ("- [ ] Translate all 12 chapters", "- Translated 3 of the 12 chapters"),
        ("- [ ] Import the 2024 and 2025 archives", "- Imported the 2024 archives"),
        ("## Next\n- Keep the shop certificate renewed", "- Renewed the shop certificate"),
        ("- [x] Renew the shop certificate", "- Renewed the shop certificate"),
        ("- Phase 2 in progress", "- Phase 1 complete"),
        ("- The nightly backup is broken", "- Working on a fix for the nightly backup"),
        ("- The nightly backup was broken, and is fixed", "- Fixed the nightly backup"),
        ("- Auto-deploy is enabled", "- Turned off auto-deploy for an hour"),
    ],
)
def test_these_finish_nothing(store, memory, log):
    assert_not_stale(store(memory, d9=log))
