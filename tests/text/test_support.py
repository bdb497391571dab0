"""What a log section says of a claim. The cases are invented and model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgit.text.support import Stance, sides_with, stance_of

DEPLOY = """### deploy
- Rolled out api 2.14.1 to staging at 09:40, 3 replicas
- Staging now listens on port 9443; production stays on 443
- Redis memory limit raised from 512 MB to 2 GB
- The nightly backup took 47 minutes and wrote 18.4 GB
- Tried enabling HTTP/3 on the edge, reverted after errors
- Should we move the queue to NATS?
- OPS-41 closed, OPS-44 still open
- Feature flag new_checkout is disabled in production
"""
PULSE = """### repo-pulse
- **acme/widgets**: stars=1,284, forks=97, open issues=14
- New stars (24h): 12
- PR #88 merged, PR #91 waiting for review
- Token price $0.0412 (+6.3% 24h), volume $95,594
- Notification sent: yes
"""
CHAT = """### chat
- Dana said she prefers short answers, with no emoji
- She switched from vim to Helix last month
- Her timezone is Europe/Lisbon
- She does not eat shellfish
- Plans to move to Porto next year
- Weekly review is on Thursday at 16:00
"""
INCIDENT = """### incident
- Checkout returned 502 for about 25 minutes
- Root cause: the connection pool was capped at 20 and the new worker opened 8 connections each
- Raised the pool to 100, and errors stopped
- The mail relay does not support TLS 1.3
- Access tokens expire after 60 minutes
- Postmortem is due on March 12
- Marek owns the billing service
"""
CHINESE = """### 部署
- 测试环境端口从 8443 改为 9443
- 数据库每天凌晨 3 点备份，保留 14 天
- 用户喜欢简短的回答
- 缓存功能已禁用
- 计划下周升级到 Python 3.13
"""
PORTUGUESE = """### reunião
- O servidor de testes usa a porta 9443
- O backup roda todo dia às 03:00 e guarda 14 dias
- A Ana prefere respostas curtas
- O cliente não aceita pagamento por boleto
- O orçamento mensal é de R$ 1.500,00
"""


@pytest.mark.parametrize(
    ("section", "claim"),
    [
        (DEPLOY, "Staging listens on port 9443"),
        (DEPLOY, "Staging port: 9443"),
        (DEPLOY, "Staging runs api 2.14.1"),
        (DEPLOY, "Redis memory limit is 2 GB"),
        (DEPLOY, "The nightly backup takes under an hour"),
        (DEPLOY, "The nightly backup wrote about 18 GB"),
        (DEPLOY, "OPS-41 is closed"),
        (DEPLOY, "OPS-44 is open"),
        (DEPLOY, "The new_checkout flag is disabled in production"),
        (PULSE, "acme/widgets has 1284 stars"),
        (PULSE, "acme/widgets has about 1.3K stars"),
        (PULSE, "acme/widgets has over 1,000 stars and 97 forks"),
        (PULSE, "Token volume was $95.6K"),
        (PULSE, "PR #88 is merged"),
        (CHAT, "Dana prefers short answers"),
        (CHAT, "Timezone: Europe/Lisbon"),
        (CHAT, "Dana doesn't eat shellfish"),
        (CHAT, "Dana plans to move to Porto"),
        (INCIDENT, "Access tokens expire after 1 hour"),
        (INCIDENT, "The mail relay does not support TLS 1.3"),
        (INCIDENT, "Postmortem due 2026-03-12"),
        (INCIDENT, "Marek owns the billing service"),
        (CHINESE, "测试环境端口是 9443"),
        (CHINESE, "用户喜欢简短的回答"),
        (PORTUGUESE, "O servidor de testes usa a porta 9443"),
        (PORTUGUESE, "Ana prefere respostas curtas"),
    ],
)
def test_a_section_supports_what_its_words_show(section, claim):
    assert stance_of(section, claim) is Stance.SUPPORTS


@pytest.mark.parametrize(
    ("section", "claim"),
    [
        (DEPLOY, "Staging listens on port 8443"),
        (DEPLOY, "Redis memory limit is 512 MB"),
        (DEPLOY, "The nightly backup took more than 2 hours"),
        (DEPLOY, "OPS-44 is closed"),
        (DEPLOY, "OPS-41 is open"),
        (PULSE, "acme/widgets has 1,420 stars"),
        (CHAT, "Weekly review is on Tuesday at 16:00"),
        (INCIDENT, "Access tokens expire after 2 hours"),
        (INCIDENT, "The mail relay supports TLS 1.3"),
        (INCIDENT, "Postmortem is due on March 19"),
        (PORTUGUESE, "O cliente aceita pagamento por boleto"),
    ],
)
def test_another_value_the_opposite_state_or_a_denial_contradicts(section, claim):
    assert stance_of(section, claim) is Stance.CONTRADICTS


@pytest.mark.parametrize(
    ("section", "claim"),
    [
        (DEPLOY, "Staging listens on port 443"),
        (DEPLOY, "Rolled out api 2.14.0 to staging"),
        (DEPLOY, "new_checkout is enabled in production"),
        (PULSE, "acme/widgets has 97 stars"),
        (PULSE, "Token volume is more than $96,000"),
        (CHAT, "Dana uses vim"),
        (CHAT, "Timezone: Europe/Berlin"),
        (CHAT, "Dana eats shellfish"),
        (CHAT, "Weekly review is on Thursday at 15:00"),
        (INCIDENT, "Ines owns the billing service"),
        (CHINESE, "测试环境端口是 8443"),
        (CHINESE, "缓存功能已启用"),
        (PORTUGUESE, "O servidor de testes usa a porta 8443"),
    ],
)
def test_a_refuted_claim_is_never_supported(section, claim):
    assert stance_of(section, claim) in (Stance.CONTRADICTS, Stance.UNCLEAR)


@pytest.mark.parametrize(
    ("section", "claim"),
    [
        (DEPLOY, "HTTP/3 is enabled on the edge"),
        (DEPLOY, "The queue moved to NATS"),
        (DEPLOY, "The nightly backup took 3 minutes to verify on the replica in Frankfurt"),
        (DEPLOY, "The dev server listens on port 3000"),
        (PULSE, "PR #91 is merged"),
        (PULSE, "PR #90 is merged"),
        (CHAT, "Dana moved to Porto"),
        (INCIDENT, "The mail relay supports TLS 1.2"),
        (INCIDENT, "Refresh tokens expire after 30 days"),
        (CHINESE, "已升级到 Python 3.13"),
    ],
)
def test_a_plan_or_a_line_about_a_neighbour_settles_nothing(section, claim):
    assert stance_of(section, claim) is Stance.UNCLEAR


@pytest.mark.parametrize(
    ("section", "claim"),
    [
        (DEPLOY, "Deploy day: api 2.14.1 on staging (port 9443), Redis at 2 GB, OPS-41 done"),
        (DEPLOY, "HTTP/3 does not work on the edge yet"),
        (PULSE, "| 2026-01-05 | Repo pulse | 1,284 stars, 97 forks; +12 in a day |"),
        (PULSE, "The token rose 6% to four cents"),
        (CHAT, "Keep replies to Dana brief and skip the emoji"),
        (CHAT, "Dana avoids shellfish"),
        (CHAT, "Weekly review: Thursdays, 4 pm"),
        (CHAT, "Dana no longer uses vim"),
        (INCIDENT, "The connection pool is capped at 100"),
        (INCIDENT, "A pool of 20 is not enough for the new worker: checkout went down"),
        (INCIDENT, "Never cap the connection pool at 20"),
        (INCIDENT, "Checkout was down for roughly half an hour"),
        (CHINESE, "数据库备份保留两周"),
        (CHINESE, "The user likes short answers"),
        (CHINESE, "Staging uses port 9443"),
        (CHINESE, "用户不喜欢冗长的回答"),
        (PORTUGUESE, "Orçamento mensal: R$ 1500"),
        (PORTUGUESE, "Backups are kept for two weeks"),
        (PORTUGUESE, "Ana não gosta de respostas longas"),
    ],
)
def test_a_paraphrase_a_summary_or_a_translation_is_never_false(section, claim):
    assert stance_of(section, claim).supported is not False


@pytest.mark.parametrize(
    ("section", "claim"),
    [
        (DEPLOY, "Dana prefers short answers"),
        (PULSE, "Backups are kept for 30 days"),
    ],
)
def test_a_section_on_another_subject_is_unrelated(section, claim):
    assert stance_of(section, claim) is Stance.UNRELATED


@pytest.mark.parametrize(
    ("logged", "claim"),
    [
        ("Timeout was 30 seconds, which was too short; doubled it", "Timeout is 60 seconds"),
        ("Added 2 replicas to the pool", "The pool has 5 replicas"),
        ("Added 2 replicas", "Replicas: 5"),
        ("Stars +12 today", "Stars: 1,284"),
        ("Raised the timeout by 10 seconds", "The timeout is 40 seconds"),
        ("Deleted 4 backups", "Backups: 10"),
        ("3 tests failed", "120 tests"),
        ("3 tests failed", "The suite has 120 tests"),
        ("Standup at 09:00 UTC", "Standup is at 10:00"),
        ("Standup at 09:00 UTC", "Standup is at 10:00 CET"),
        ("The plan costs $20 per month", "The plan costs $240 per year"),
        ("The plan costs €20", "The plan costs $22"),
        ("Room is 20 C", "Room is 68 F"),
        ("The build fails on Python 3.9", "The build needs Python 3.10"),
        ("Python 3.9 is too old", "Python 3.10+"),
        ("Port 8080 is taken", "Use port 8081"),
        ("Upload failed at 26 MB", "Uploads under 25 MB"),
        ("Summary of 400 words was too long", "Keep the summary under 200 words"),
        ("Summary had 400 words", "Keep the summary under 200 words"),
        ("Cron is disabled\n- Turned it back on", "Cron is enabled"),
        ("The build is broken\n- Pinned numpy, all good now", "The build is green"),
        ("Dana doesn't only like tea", "Dana likes tea"),
        ("Docker was not installed, so I installed it", "Docker is installed"),
        ("Docker not installed\n- ran apt install docker.io, done", "Docker is installed"),
        ("Server 2 is down", "Server 1 is up"),
        ("Worker 2 handles mail", "Worker 1 handles mail"),
        ("The relay supports TLS 1.2", "The relay supports TLS 1.3"),
        ("Meeting on March 5", "Meeting on March 12"),
        ("PR #5 merged", "PR #5 is closed"),
        ("Opened PR #5", "PR #5 is merged"),
        ("Price 1.500,00", "Price 1500"),
        ("A taxa é de 2,5%", "A taxa é de 2.5%"),
        ("The job takes 1h30m", "The job takes 90 minutes"),
        ("The job takes 1 hour 30 minutes", "The job takes 90 minutes"),
        ("The job takes 5-10 minutes", "The job takes 7 minutes"),
        ("The job takes 7 minutes", "The job takes 5-10 minutes"),
        ("The job takes half an hour", "The job takes 30 minutes"),
        ("The team has twenty five people", "The team has 25 people"),
        ("Success rate 0.88", "Success rate 88%"),
        ("Coverage is 87.6", "Coverage is 88"),
        ("Users: 1,284", "Users: 1,300"),
        ("Standup at 4", "Standup at 16:00"),
        ("Standup at 4:00", "Standup at 4 pm"),
        ("Deadline 05/03/2026", "Deadline March 5"),
        ("Volume 1.2m", "Volume 1,200,000"),
        ("Dana is 34", "Dana is 180 cm"),
        ("Dana has 2 cats", "Dana is 34"),
        ("Staging port is 8443 for admin traffic", "Staging port is 9443"),
        ("Lesson: staging port is 8443", "Staging port: 9443 (was 8443)"),
    ],
)
def test_what_can_hold_beside_the_claim_does_not_contradict_it(logged, claim):
    assert stance_of(f"- {logged}", claim) is not Stance.CONTRADICTS


@pytest.mark.parametrize(
    ("logged", "claim"),
    [
        ("Moved the production port to 9443", "Staging port is 9443"),
        ("Production port is 9443\n- Staging uses a port", "Staging uses port 9443"),
        ("Staging was deployed, and 9443 letters went out", "Staging uses port 9443"),
        ("Replicas 2, workers 4, queues 3, shards 8", "Replicas 2, workers 6, queues 3, shards 8"),
        ("Staging restarted\n- Redis upgraded", "Staging uses Redis"),
        ("Staging does not use port 9443", "Staging uses port 9443"),
        ("Staging no longer uses Redis", "Staging uses Redis"),
        ("Staging stopped using Redis", "Staging uses Redis"),
        ("Failed to enable caching on staging", "Caching is enabled on staging"),
        ("We should move staging to port 9443", "Staging is on port 9443"),
        ("Need to rotate the deploy key", "Rotated the deploy key"),
        ("Dana wants to learn Rust", "Dana knows Rust"),
        ("Does staging use port 9443?", "Staging uses port 9443"),
        ("TODO: Staging uses port 9443", "Staging uses port 9443"),
        ("Dana prefers spaces over tabs", "Dana prefers tabs over spaces"),
        ("Dana prefers spaces over tabs", "Dana prefers tabs"),
        ("Dana dislikes long answers", "Dana likes long answers"),
        ("The API key is invalid", "The API key is valid"),
        ("Timeout is 30 minutes", "Timeout is 30 seconds"),
        ("Disk has 30 GB", "Disk has 30 MB"),
        ("Change -5%", "Change 5%"),
        ("Python 3.10 is required", "Python 3.1 is required"),
        ("Deployed commit 3fa91c2 to staging", "Deployed commit 4bb81d3 to staging"),
        ("Host is 10.0.0.5", "Host is 10.0.0.6"),
        ("Config lives in /etc/app/main.toml", "Config lives in /etc/app/local.toml"),
        ("Nightly backups ran", "Nightly backups are encrypted"),
        ("用户不喜欢简短的回答", "用户喜欢简短的回答"),
        ("生产环境端口是 9443", "测试环境端口是 9443"),
        ("If PR #5 is merged, deploy", "PR #5 is merged"),
        ("Staging uses port 8443, not 9443", "Staging uses port 9443"),
        ("Use pnpm instead of npm", "Use npm"),
        ("Use pnpm, not npm", "Use npm, not pnpm"),
    ],
)
def test_the_words_without_the_claim_do_not_support_it(logged, claim):
    assert stance_of(f"- {logged}", claim) is not Stance.SUPPORTS


@pytest.mark.parametrize(
    ("logged", "claim"),
    [
        ("Fixed mail alerts", "Mail alerts never arrive"),
        ("The export runs each night", "The export crashes each night"),
        ("Cancelled the gym membership", "Still have to cancel the gym membership"),
        ("Renewed the lease", "TODO: renew the lease"),
        ("Booked the plumber", "[ ] Book the plumber"),
        ("Got the permit approval", "Waiting for the permit approval"),
        ("Ben reviews Ana's code", "Ana reviews Ben's code"),
        ("Photos sync from NAS to laptop", "Photos sync from laptop to NAS"),
        ("Dana's sister is allergic to nuts", "Dana is allergic to nuts"),
        ("Dana is allergic to nuts", "Dana's sister is allergic to nuts"),
        ("Dana wants a dog", "Dana has a dog"),
        ("Dana used to work at Acme", "Dana works at Acme"),
        ("Dropped Redis from the queue", "The queue uses Redis"),
        ("The lease is almost signed", "The lease is signed"),
        ("I doubt the parser is thread safe", "The parser is thread safe"),
        ("Next steps:\n- Staging gets port 9443", "Staging uses port 9443"),
        ("Moved staging to port 9443\n- The proxy broke\n- Reverted that", "Staging uses port 9443"),
    ],
)
def test_a_line_that_turns_the_claim_round_or_leaves_out_its_point_does_not_support_it(logged, claim):
    assert stance_of(f"- {logged}", claim) is not Stance.SUPPORTS


@pytest.mark.parametrize(
    ("logged", "claim"),
    [
        ("Next steps:\n  - Buy milk\n- Staging now uses port 9443", "Staging uses port 9443"),
        ("Still need to cancel the gym membership", "Still have to cancel the gym membership"),
        ("Dana owns billing", "Billing is owned by Dana"),
        ("Auth is required for the API", "Auth is required"),
        ("Removed Redis from the queue", "Redis was removed from the queue"),
    ],
)
def test_a_task_or_another_word_order_can_be_supported(logged, claim):
    assert stance_of(f"- {logged}", claim) is Stance.SUPPORTS


@pytest.mark.parametrize(
    ("logged", "claim"),
    [
        ("Priya owns the billing service", "Dana owns the billing service"),
        ("Dana said she lives in Munich", "Dana lives in Berlin"),
        ("The site is hosted on Vercel, as Ana confirmed", "The site is hosted on Netlify"),
        ("The on-call lead is Elena", "The on-call lead is Marco"),
        ("The default branch is develop", "The default branch is main"),
        ("Editor: emacs", "Editor: vim"),
        ("Logs are stored in /srv/logs", "Logs are stored in /var/log/app"),
        ("Checked the config: staging uses port 9443", "Staging uses port 8443"),
        ("The dentist appointment is on March 19", "The dentist appointment is on March 12"),
        ("The project requires Python 3.12", "The project requires Python 3.11"),
        ("The test suite takes 11 minutes", "The test suite takes 4 minutes"),
        ("The API key is optional", "The API key is required"),
        ("The beta flag is off", "The beta flag is on"),
        ("The backup job failed", "The backup job succeeded"),
        ("Status: closed", "Status: open"),
    ],
)
def test_the_same_sentence_with_another_name_or_value_contradicts(logged, claim):
    assert stance_of(f"- {logged}", claim) is Stance.CONTRADICTS


@pytest.mark.parametrize(
    ("logged", "claim"),
    [
        ("The server is in New York", "The server is in NYC"),
        ("The on-call lead is Michael", "The on-call lead is Mike"),
        ("The timezone is Europe/Berlin", "The timezone is CET"),
        ("Ana knows Rust", "Ana knows Python"),
        ("Dana is CTO", "Dana is German"),
        ("Priya is in Berlin", "Dana is in Berlin"),
        ("The default branch is protected", "The default branch is main"),
        ("Dana lives in Munich\n- Correction: Berlin", "Dana lives in Berlin"),
        ("Ideas:\n- Staging uses port 9443", "Staging uses port 8443"),
        ("The team has 4 people, and Jo joins today", "The team has 5 people"),
    ],
)
def test_a_short_form_or_one_of_many_is_no_other_name(logged, claim):
    assert stance_of(f"- {logged}", claim) is not Stance.CONTRADICTS


@pytest.mark.parametrize(
    ("logged", "claim", "is_supported"),
    [
        ("The office opened in 1987", "The office opened before 1988", True),
        ("The office opened in 1988", "The office opened before 1988", False),
        ("The lease ends on 5 December 2027", "The lease ends after July 2027", True),
        ("The lease ends on 5 December 2027", "The lease ends before July 2027", False),
        ("The cluster has fifteen nodes", "The cluster has at least 15 nodes", True),
        ("The cluster has fifteen nodes", "The cluster has >15 nodes", False),
        ("The index holds 2,400,000 rows", "The index holds 2.4 million rows", True),
        ("The cache holds 2048 MB", "The cache holds 2 GB", True),
        ("The runner has Python 3.12.4", "The runner has Python 3.12", True),
        ("The runner has Python 3.12.4", "The runner has Python 3.1", False),
        ("Standup is at 16:00", "Standup is at 4 pm", True),
        ("Queue depth 120 → 45", "Queue depth is 45", True),
        ("Queue depth 120 → 45", "Queue depth is 120", False),
    ],
)
def test_values_are_compared_by_what_they_mean(logged, claim, is_supported):
    assert stance_of(logged, claim).supported is is_supported


@pytest.mark.parametrize(
    ("logged", "verdict"),
    [
        ("The export takes 1 hour", True),
        ("The export takes 60 minutes", True),
        ("The export takes 1 minute", None),
        ("The export takes more than 1 hour", None),
        ("The export takes 2 hours", False),
    ],
)
def test_evidence_takes_a_side_by_the_same_comparison(logged, verdict):
    assert sides_with(logged, "The export takes 1 hour", "The export takes 2 hours") is verdict


@pytest.mark.parametrize(
    ("logged", "is_asserted"),
    [
        ("Raised the timeout to 30 seconds", True),
        ("Raised the timeout by 10 to 30 seconds", True),
        ("Changed the timeout to 30 seconds after the import failed", True),
        ("Raised the timeout by 30 seconds", False),
        ("Changed the timeout from 30 seconds", False),
        ("Changed the timeout to 45 seconds from 30 seconds", False),
    ],
)
def test_after_a_change_only_the_value_that_it_led_to_is_asserted(logged, is_asserted):
    assert bool(sides_with(logged, "The timeout is 30 seconds", "The timeout is 60 seconds")) is is_asserted


PIECES = """port 8443 0 1.5K v1.2 3.10 0x1f ٣ ² 99:99 2026-13-45 May March 1999 pm % ~ <= + - $ → -> from to not
    over than more at least an hour million was is #4 OPS-7 open merged , ; : . ? ( ) | tried 端口 不 是 万 1,000"""
TEXTS = st.lists(st.sampled_from([*PIECES.split(), "\n- ", "9" * 400]), max_size=14).map(" ".join)


@given(TEXTS, TEXTS)
def test_no_claim_is_contradicted_by_a_section_that_repeats_it(other, claim):
    assert stance_of(f"- {other}\n- {claim}", claim) is not Stance.CONTRADICTS
