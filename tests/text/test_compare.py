import pytest

import memgit
from memgit.formats.document import parse_document
from memgit.store import pairs
from memgit.text.relations import assess

CERTAIN = True
CASES = [
    ("Staging uses port 8443", "Staging uses port 9443", "conflict", CERTAIN),
    ("editor: vim", "editor: zed", "conflict", CERTAIN),
    ("The API runs Python 3.11.7", "The API runs Python 3.12.1", "conflict", CERTAIN),
    ("The API runs Python 3.1", "The API runs Python 3.10", "conflict", CERTAIN),
    ("The launch is on 2026-03-01", "The launch is on April 2", "conflict", CERTAIN),
    ("PR #12 is open", "PR #12 is merged", "conflict", CERTAIN),
    ("Nightly backups are enabled", "Nightly backups are disabled", "conflict", CERTAIN),
    ("The relay supports TLS", "The relay does not support TLS", "conflict", CERTAIN),
    ("Request timeout is 30 seconds", "Request timeout is 2 minutes", "conflict", CERTAIN),
    ("测试环境使用端口8443", "测试环境使用端口9443", "conflict", CERTAIN),
    ("用户喜欢咖啡", "用户不喜欢咖啡", "conflict", CERTAIN),
    ("用户住在北京", "用户住在上海", "conflict", False),
    ("User prefers dark mode", "User prefers light mode", "conflict", False),
    ("The queue uses Redis", "The queue uses RabbitMQ", "conflict", False),
    ("Ana lives in Lisbon", "Ana lives in New York", "conflict", False),
    ("Prefers tabs over spaces", "Prefers spaces over tabs", "conflict", False),
    ("Staging uses port 8443", "Staging moved to port 9443", "conflict", False),
    ("Feature flag search is on", "Feature flag search is off", "conflict", False),
    ("Keep replies < 200 words", "Keep replies > 200 words", "conflict", False),
    ("Open PRs: #7 (search), #8 (export)", "Open PRs: #9 (webhooks)", "conflict", False),
    ("Staging uses port 8443", "- staging uses port 8443. [source: logs/2026-01-05#a]", "duplicate", CERTAIN),
    (
        "[2026-01-05][env] The repo has 1,500 stars",
        "[2026-02-01][fact] Repository has 1.5K stars",
        "duplicate",
        CERTAIN,
    ),
    ("Links expire after 2 hours", "Links expire after 120 minutes", "duplicate", CERTAIN),
    ("Lease: 1.5h", "Lease: 5400s", "duplicate", CERTAIN),
    ("The trial lasts a week", "The trial lasts 7 days", "duplicate", CERTAIN),
    ("Invoices are kept for 2 years", "Invoices are kept for 24 months", "duplicate", CERTAIN),
    ("The shop closes at 6pm", "The shop closes at 18:00", "duplicate", CERTAIN),
    ("Links expire after 1h30m", "Links expire after 90 minutes", "duplicate", CERTAIN),
    ("Links expire after half an hour", "Links expire after thirty minutes", "duplicate", CERTAIN),
    ("Links expire after 1 hour and 15 minutes", "Links expire after 1.25 hours", "duplicate", CERTAIN),
    ("Backups run daily", "Backups run every 24 hours", "duplicate", CERTAIN),
    ("The parcel limit is 2 kg", "The parcel limit is 2000 g", "duplicate", CERTAIN),
    ("The uplink is 1 Gbps", "The uplink is 1000 Mbps", "duplicate", CERTAIN),
    ("The fee is 5%", "The fee is 5 percent", "duplicate", CERTAIN),
    ("链接有效期是2小时", "链接有效期是120分钟", "duplicate", CERTAIN),
    ("链接有效期是2小时", "链接有效期是100分钟", "conflict", CERTAIN),
    ("Logs are kept for 1 year", "Logs are kept for 365 days", "duplicate", False),
    ("The quota is 2 gigabytes", "The quota is 2 GB", "duplicate", False),
    ("Posts must fit 500 chars", "Posts must fit 500 chars, or the relay cuts them", "refines", CERTAIN),
    ("Posts must fit 500 chars.", "The posts must fit 500 characters or else they bounce", "refines", CERTAIN),
    ("Posts must fit 500 chars", "Posts must fit 500 chars because the relay does not wrap", "refines", CERTAIN),
    ("Posts must fit 500 chars", "Posts must fit 500 chars to avoid a bounce", "refines", CERTAIN),
    ("Posts must fit 500 chars", "The relay is strict, so posts must fit 500 chars", "refines", CERTAIN),
    ("Posts must fit 500 chars", "Posts must fit 500 chars, or 900 on Sundays", "refines", False),
    ("Posts must fit 500 chars", "Posts must fit 500 chars, or split them", "refines", False),
    ("Posts must fit 500 chars", "Posts must fit 500 chars, or a thread if it gets long", "refines", False),
    ("Posts must fit 500 chars", "Posts must fit 500 chars, if they go by relay", "refines", False),
    ("Posts must fit 500 chars", "Posts must fit 500 chars, or it fails, but threads pass", "refines", False),
    ("The quota is 2 GB", "The quota is 2048 MB", "duplicate", False),
    ("The quota is 2 GB", "The quota is 2000 MB", "duplicate", False),
    ("The quota is 2 GiB", "The quota is 2100 MB", "conflict", CERTAIN),
    ("Links expire after 2 hours", "Links expire after 100 minutes", "conflict", CERTAIN),
    ("The launch is on 2026-03-01", "The launch is on 2027-03-01", "conflict", False),
    ("Tracing is disabled", "Tracing is not enabled", "duplicate", False),
    ("Ana dislikes long calls", "Ana does not like long calls", "duplicate", False),
    ("Always use uv, not pip", "Use uv instead of pip", "duplicate", False),
    ("Use uv, not pip", "Use pip instead of uv", "conflict", False),
    ("Posts must stay under 280 characters", "Posts must not exceed 280 characters", "duplicate", False),
    ("Ana lives in Porto", "Ana is based in Porto", "duplicate", False),
    ("Ana lives in Porto", "Ana teaches in Porto", "distinct", False),
    ("Cloud: GCP", "Cloud: Google Cloud Platform", "duplicate", False),
    ("The launch is on 2026-03-01", "Launch is on March 1", "duplicate", CERTAIN),
    ("Staging uses port 8443", "Port 8443 is used by staging", "duplicate", False),
    ("The mail relay drops large attachments", "Large attachments get dropped by the mail relay", "duplicate", False),
    ("Staging uses port 8443", "Staging uses port 8443 behind the office VPN", "refines", CERTAIN),
    ("Backups run at night", "Backups run at night, at 02:00 UTC", "refines", CERTAIN),
    ("部署需要审批", "部署需要审批，由运维团队负责", "refines", CERTAIN),
    ("Staging uses port 8443", "Production uses port 8443", "distinct", False),
    ("Staging uses port 8443", "Production uses port 443", "distinct", False),
    ("Staging uses Postgres", "Staging uses port 8443", "distinct", False),
    ("测试环境使用端口8443", "生产环境使用端口443", "distinct", False),
    ("PR #12 is merged", "PR #13 is merged", "distinct", False),
    ("Fixed the login bug in #12", "Fixed the login bug in #13", "distinct", False),
    ("Server 1 has 8 GB", "Server 2 has 16 GB", "distinct", False),
    ("User likes tea", "User likes hiking", "distinct", False),
    ("Root cause: the disk was full", "Root cause: the certificate expired", "distinct", False),
    ("Deploy failed on 2026-01-03", "Deploy failed on 2026-01-09", "distinct", False),
    ("Use pytest for tests", "Use pytest for benchmarks", "distinct", False),
    ("| 2026-01-05 | digest | 3 letters |", "| 2026-01-06 | digest | 3 letters |", "distinct", False),
    ("", "anything", "distinct", False),
    ("Staging runs on port 8443", "Staging now runs on port 9443", "conflict", CERTAIN),
    ("Keep digests under 4000 chars", "Keep digests under 3000 chars", "conflict", CERTAIN),
    ("The project uses Node 18", "The project uses Node 20", "conflict", CERTAIN),
    ("The repo has 120 stars", "The repo has 150 stars", "conflict", CERTAIN),
    ("Ana can deploy", "Ana can't deploy", "conflict", CERTAIN),
    ("Default model is GPT-4", "Default model is GPT-5", "conflict", CERTAIN),
    ("**Triage 15 stale forks** (see the list)", "**Triage 14 stale forks** (see the list)", "conflict", False),
    ("**OPS-012** (high) - seen twice, on 3 hosts", "**OPS-012** (low) - fix is out on 9 hosts", "conflict", False),
    ("OPS-007 waits for review", "ops-007 waits for review", "duplicate", CERTAIN),
    ("3rd import landed with 40 rows", "4th import landed with 55 rows", "distinct", False),
    ("[proj:~/a] The dev server uses port 3000", "[proj:~/b] The dev server uses port 4000", "distinct", False),
]
BOTH_CAN_HOLD = [
    ("Retry the upload on error 502", "Retry the upload on error 503"),
    ("Do not deploy on Friday", "Do not deploy on Monday"),
    ("The office is closed on Monday", "The office is closed on Friday"),
    ("User has a daughter aged 5", "User has a daughter aged 9"),
    ("Dentist appointment on 2026-03-01", "Dentist appointment on 2026-04-02"),
    ("CI runs on Python 3.11", "CI runs on Python 3.12"),
    ("Timeout is 30s on node 1", "Timeout is 30s on node 2"),
    ("The build is broken in version 1.2.3", "The build is broken in version 1.2.4"),
    ("Never use port 22", "Never use port 23"),
    ("Pay invoice 1041", "Pay invoice 1042"),
    ("Allergy: peanuts", "Allergy: shellfish"),
    ("Blocked host: 10.0.0.1", "Blocked host: 10.0.0.2"),
    ("Holiday: 2026-12-25", "Holiday: 2026-12-31"),
    ("The site was down on 2026-01-03", "The site was down on 2026-01-09"),
    ("My laptop has 16 GB", "Your laptop has 32 GB"),
    ("US price is 10", "Price is 12"),
    ("Price is $10", "Price is €9"),
    ("The plan has 5 GB", "The plan has 5 days"),
    ("The rate limit is 100 per minute", "The rate limit is 100 per hour"),
    ("Staging uses port 8443", "Staging also uses port 9443"),
    ("Staging uses port 8443", "Idea: staging uses port 9443"),
    ("Send mail to Ana", "Do not send mail from Ana"),
    ("| 2026-01-05 | digest | 3 letters |", "| 2026-01-05 | digest | 5 letters |"),
    ("User likes green tea", "User likes green tea ice cream"),
    ("Use tabs for indentation", "Use tabs for indentation in Makefiles"),
    ("Deploy from the main branch", "Deploy from the main branch is forbidden"),
    ("Ana trusts Ben", "Ana is trusted by Ben"),
    ("Server A is down", "Server is down"),
    ("The table is `user`", "The table is `users`"),
    ("Rating: A", "Rating: A+"),
    ("Staging uses port 8443", "Staging uses port 8443 (was agreed with Ana)"),
]


@pytest.mark.parametrize(("older", "newer"), BOTH_CAN_HOLD)
def test_look_alikes_that_can_both_hold_are_never_certain(older, newer):
    assert not assess(older, newer).is_certain


@pytest.mark.parametrize(("older", "newer", "relation", "is_certain"), CASES)
def test_relations_follow_subject_and_value(older, newer, relation, is_certain):
    assert (memgit.compare(older, newer), assess(older, newer).is_certain) == (relation, is_certain)


def test_finding_pairs_is_not_quadratic(monkeypatch):
    calls = []
    monkeypatch.setattr(pairs, "assess", lambda *texts: calls.append(texts) or assess(*texts))
    text = "".join(f"- Service s{n} uses port {9000 + n}\n" for n in range(400)) + "- Service s7 uses port 1\n"
    found = list(pairs.related_pairs(parse_document("f.md", text.encode()).entries))
    assert [(pair.first.line, pair.second.line) for pair in found] == [(8, 401)]
    assert len(calls) < 400 * 7
