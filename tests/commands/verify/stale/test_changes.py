import pytest

from tests.commands.verify.stale.outcomes import assert_corrected, assert_not_stale, assert_possibly_stale

PORT = "- Staging uses port 8443"


@pytest.mark.parametrize(
    ("memory", "log", "corrected"),
    [
        (PORT, "- Moved staging from port 8443 to port 9443", "Staging uses port 9443 (was 8443)"),
        (PORT, "- Staging now uses port 9443", "Staging uses port 9443 (was 8443)"),
        (PORT, "- Staging port: 8443 → 9443", "Staging uses port 9443 (was 8443)"),
        (PORT, "- Staging moved from port 8443 to 9443", "Staging uses port 9443 (was 8443)"),
        (PORT, "- Correction: staging uses port 9443", "Staging uses port 9443 (was 8443)"),
        (
            "- Cache TTL: 5 minutes (was 1 minute)",
            "- Cache TTL raised to 2 hours",
            "Cache TTL: 2 hours (was 5 minutes)",
        ),
        ("- Editor: vim", "- Editor: vim → zed", "Editor: zed (was vim)"),
        ("- Standup is at 9:30am", "- Standup moved to 10am", "Standup is at 10am (was 9:30am)"),
        ("- On-call lead: Priya", "- On-call lead is now Marco", "On-call lead: Marco (was Priya)"),
        ("- The launch is on March 3", "- The launch moved to March 13", "The launch is on March 13 (was March 3)"),
        ("- 默认模型：glm-4", "- 默认模型已改为 kimi-2", "默认模型：kimi-2 (was glm-4)"),
    ],
)
def test_a_plain_change_of_the_same_label_is_certain(store, memory, log, corrected):
    assert_corrected(store(memory, d9=log), corrected)


@pytest.mark.parametrize(
    ("memory", "log"),
    [
        (PORT, "- Staging uses port 9443"),
        (PORT, "- Staging now also uses port 9443"),
        (PORT, "- Changed the staging port from 8443 to 9443 on my laptop"),
        ("- Database: MySQL 8.0, tuned in my.cnf", "- Database changed from MySQL to Postgres"),
        ("- The agent works on `acme/shop` for Ana", "- Checked acme/store (renamed from acme/shop)"),
        ("- Sessions are kept in Redis", "- Sessions no longer use Redis"),
        ("- Wiki: v2.0.3, on the small host", "- Installed wiki v2.1.0"),
        ("- The digest goes out at 07:00 by mail", "- Moved the digest cron job to 08:30"),
        ("- User lives in Berlin", "- User moved to Lisbon"),
        ("- On-call lead: Priya", "- On-call lead is now unreachable"),
    ],
)
def test_other_changes_are_uncertain(store, memory, log):
    assert_possibly_stale(store(memory, d9=log))


@pytest.mark.parametrize(
    ("memory", "log"),
    [
        (PORT, "- Moved production from port 8443 to port 9443"),
        (PORT, "- Staging Redis port changed to 6380"),
        (PORT, "- We should move staging to port 9443"),
        (PORT, "- Tried to get staging moved to port 9443"),
        (PORT, "- Temporarily moved staging to port 9443"),
        ("- Staging uses port 9443 (was 8443)", "- Moved staging from port 8443 to port 9443"),
        ("- Never give staging port 8443", "- Moved staging from port 8443 to port 9443"),
        ("- The site was hosted on Heroku", "- Migrated the site from Heroku to Fly"),
        ("- Aim: 1,000 stars for the shop", "- Shop stars 681→743"),
        ("- Ana uses vim", "- Ana moved to Lisbon"),
        ("- The sandbox blocks curl", "- Blocked by the sandbox → used the cache"),
        ("## Shop\n- Port: 8443", "## Blog\n- Port changed to 9443"),
        ("- The newsletter has over 600 readers", "- The newsletter has 7,300 readers"),
    ],
)
def test_these_change_nothing(store, memory, log):
    assert_not_stale(store(memory, d9=log))


@pytest.mark.parametrize("later", ["- Staging is back on port 8443", "- Reverted the staging port change"])
def test_a_change_that_was_taken_back_is_no_finding(store, later):
    assert_not_stale(store(PORT, d7="- Staging port changed from 8443 to 9443", d9=later))


@pytest.mark.parametrize("later", ["- Undid that", "- These days staging answers on 7443"])
def test_a_line_that_may_take_it_back_leaves_it_uncertain(store, later):
    assert_possibly_stale(store(PORT, d7="- Staging port changed from 8443 to 9443", d9=later))


def test_of_two_changes_the_second_gives_the_value(store):
    box = store(PORT, d7="- Staging port changed from 8443 to 9443", d9="- Staging port changed from 9443 to 7443")
    assert_corrected(box, "Staging uses port 7443 (was 8443)")


def test_a_subject_that_is_logged_daily_does_not_hide_its_change(store):
    routine = "".join(
        f"### check{n}\n- Staging uses port and staging is fine, says port check {n}\n" for n in range(40)
    )
    box = store(PORT, d7=routine, d8="- Tea, mail and the garden took all day.\n- Staging moved to port 9443")
    assert box.json("verify")["counts"]["stale"] == 1
