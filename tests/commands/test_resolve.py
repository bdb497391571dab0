import pytest

from tests.support import MEMORY

OLD, NEW = "Staging uses port 8443", "Staging uses port 9443"


def claim(store, day, text, logged=None, *options):
    """On a day, log something and add an entry that cites it. With nothing logged, it has no source."""
    store.today = day
    source = ["--source", store.ok("note", "deploy", logged).out.strip()] if logged else []
    return store.json("add", text, *source, *options)["entry"]["id"]


def ports(store):
    return [text for text in store.texts() if "port" in text]


def test_a_supported_older_entry_beats_an_unsupported_newer_one_also_after_rotation(aeon):
    claim(aeon, "2026-01-05", OLD, "Staging listens on 8443")
    loser = claim(aeon, "2026-01-06", NEW, "Staging was deployed, and 9443 letters went out")
    aeon.today = "2026-03-01"
    aeon.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 0\n"})
    aeon.ok("rotate")
    out = aeon.ok("resolve").out
    assert ports(aeon) == [OLD]
    assert "logs/2026-01-05#deploy (recorded) says so\n    | - Staging listens on 8443" in out
    assert "logs/2026-01-06#deploy (recorded) does not say so" in out
    assert aeon.trailers("Memory-Replaces") == [loser]
    assert aeon.trailers("Memory-Source") == ["logs/2026-01-05#deploy", "logs/2026-01-06#deploy"]


@pytest.mark.parametrize("layout", ["aeon", "hermes"])
def test_a_value_that_really_changed_says_what_it_was(box, layout):
    box.ok("init", "--layout", layout)
    claim(box, "2026-01-05", "editor: vim", "Ana edits in vim")
    claim(box, "2026-01-09", "editor: zed", "Ana switched from vim to zed")
    (conflict,) = box.json("resolve")["conflicts"]
    assert (conflict["rule"], conflict["settled"]) == ("newer", True)
    assert [(e["text"], e["sources"]) for e in box.json("list")["entries"]] == [
        ("editor: zed (was vim)", ["logs/2026-01-09#deploy"])
    ]
    assert box.ok("resolve").out == "no conflicts found\n"
    box.ok("undo", "HEAD")
    assert box.texts() == ["editor: vim", "editor: zed"]


def test_a_section_that_only_mentions_the_old_value_does_not_support_it(aeon):
    claim(aeon, "2026-01-05", NEW, "Moved staging from port 8443 to 9443")
    aeon.ok("add", OLD, "--source", "logs/2026-01-05#deploy")
    aeon.ok("resolve")
    assert ports(aeon) == [NEW]


def test_a_sourced_entry_beats_a_newer_untagged_one_in_another_file(aeon):
    claim(aeon, "2026-01-05", OLD, "Staging is on port 8443")
    claim(aeon, "2026-01-06", NEW, None, "--file", "topics/hosts.md")
    assert aeon.json("resolve")["conflicts"][0]["rule"] == "sourced"
    assert ports(aeon) == [OLD]


def test_inferred_evidence_only_recommends_and_keep_decides(aeon):
    aeon.ok("note", "deploy", "Staging uses port 8443 from now on")
    older, newer = claim(aeon, "2026-01-20", OLD), claim(aeon, "2026-01-21", NEW)
    result = aeon.json("resolve")
    assert result["changes"] == []
    assert (result["conflicts"][0]["winner"], len(result["questions"])) == (older, 1)
    aeon.refused("resolve", "--strict", status=3)
    aeon.ok("resolve", "--keep", newer)
    assert [text.partition(" (")[0] for text in ports(aeon)] == [NEW]


def test_a_named_pair_is_weighed_even_if_it_does_not_look_alike(aeon):
    claim(aeon, "2026-01-05", "We ship every Monday", "We ship every Monday now")
    claim(aeon, "2026-01-06", "Releases are frozen")
    assert "possible conflict" in aeon.ok("resolve", "every Monday", "frozen").out
    assert "not a side" in aeon.refused("resolve", "every Monday", "frozen", "--keep", "Digests")
    aeon.ok("resolve", "every Monday", "frozen", "--keep", "Monday")
    assert "frozen" not in aeon.read()


def test_three_values_end_as_the_last(aeon):
    for day, port in ((5, 1111), (6, 2222), (7, 3333)):
        claim(aeon, f"2026-01-0{day}", f"Staging uses port {port}", f"Staging is on port {port}")
    aeon.ok("resolve")
    assert ports(aeon) == ["Staging uses port 3333 (was 2222)"]


def test_a_protected_entry_never_loses_unasked(hermes):
    claim(hermes, "2026-01-05", OLD, None, "--category", "rule")
    claim(hermes, "2026-01-06", NEW, "Staging is on port 9443")
    assert hermes.json("resolve")["changes"] == []
    assert "protected" in hermes.refused("resolve", "--keep", "9443")


def test_one_setting_under_two_headings_is_not_settled_unasked(aeon):
    claim(aeon, "2026-01-05", "port: 80", "The web port is 80", "--section", "Web")
    claim(aeon, "2026-01-06", "port: 25", "The mail port is 25", "--section", "Mail")
    assert aeon.json("resolve")["changes"] == []


def test_add_names_a_related_entry_and_stores_both(aeon):
    older = claim(aeon, "2026-01-05", OLD)
    assert f"may contradict {older}" in aeon.ok("add", NEW).err
    assert ports(aeon) == [OLD, NEW]


def flush_lesson(store, day, text):
    store.today = day
    store.ok("note", "deploy", f"Lesson: {text}")
    return store.json("flush")


def test_flush_edits_an_entry_on_the_same_subject_in_place(aeon):
    flush_lesson(aeon, "2026-01-20", OLD)
    flush_lesson(aeon, "2026-01-21", NEW)
    assert f"- {NEW} (was 8443) [source: logs/2026-01-21#deploy]\n" in aeon.read()
    flush_lesson(aeon, "2026-01-22", "Digests stay under 4000 characters, links included")
    assert aeon.texts()[0] == "Digests stay under 4000 characters, links included"
    assert len(aeon.texts()) == 4


def test_flush_does_not_let_an_old_log_overrule_a_newer_entry(aeon):
    claim(aeon, "2026-01-20", NEW, "Staging is on port 9443")
    aeon.commit({"memory/logs/2026-01-02.md": f"### deploy\n- Lesson: {OLD}\n"})
    aeon.ok("flush", "--since", "2026-01-01")
    assert ports(aeon) == [NEW]


def test_flush_keeps_both_and_asks_when_it_is_unsure(aeon):
    flush_lesson(aeon, "2026-01-20", "The queue uses Redis")
    result = flush_lesson(aeon, "2026-01-21", "The queue uses RabbitMQ")
    assert [question["kind"] for question in result["questions"]] == ["conflict"]
    assert aeon.read().count("The queue uses") == 2


def test_a_retraction_lists_the_copies_and_no_flush_brings_the_claim_back(aeon):
    aeon.ok("add", OLD)
    aeon.write({"memory/topics/hosts.md": f"- {OLD}\n- Port 8443 is used by staging\n- {NEW}\n"})
    result = aeon.json("forget", OLD, "--retract")
    assert [(copy["path"], copy["line"]) for copy in result["copies"]] == [
        ("memory/topics/hosts.md", n) for n in (1, 2)
    ]
    aeon.write({"memory/topics/hosts.md": None})
    flush_lesson(aeon, "2026-01-21", "The port that staging uses is 8443")
    assert "8443" not in aeon.read(MEMORY)
    aeon.ok("undo", result["run"])
    assert OLD in aeon.read()
    assert not (aeon.root / ".memgit/retracted.json").exists()


@pytest.mark.parametrize(
    "logged",
    [
        "Production uses port 9443; staging was deployed",
        "Should staging use port 9443? Not decided",
        "Tried port 9443 on staging, and reverted",
        "Plan: move staging to port 9443",
        "Staging is on port 8443 and the admin panel is on port 9443",
    ],
)
def test_a_log_that_has_the_words_and_not_the_claim_overwrites_nothing(aeon, logged):
    claim(aeon, "2026-01-05", OLD, OLD)
    claim(aeon, "2026-01-06", NEW, logged)
    assert "does not clearly say so" in aeon.ok("resolve").out
    assert ports(aeon) == [OLD, NEW]


def test_a_denial_in_other_words_does_not_lose_unasked(aeon):
    claim(aeon, "2026-01-05", "The relay supports TLS", "The relay supports TLS")
    claim(aeon, "2026-01-06", "The relay does not support TLS", "Every TLS handshake with the relay fails")
    assert aeon.json("resolve")["changes"] == []


def test_the_same_words_about_two_projects_are_not_settled_unasked(aeon):
    for day, project, port in ((5, "shop", 3000), (6, "blog", 4000)):
        text = f"The dev server uses port {port}"
        claim(aeon, f"2026-01-0{day}", text, text, "--file", f"topics/{project}.md")
    assert aeon.json("resolve")["changes"] == []


def test_flush_leaves_an_entry_whose_heading_says_what_it_is_about(aeon):
    claim(aeon, "2026-01-20", "The dev server uses port 3000", None, "--section", "Shop")
    flush_lesson(aeon, "2026-01-21", "The dev server uses port 4000")
    assert sorted(ports(aeon)) == ["The dev server uses port 3000", "The dev server uses port 4000"]


def test_a_retraction_finds_a_copy_that_is_turned_round(aeon):
    aeon.ok("add", "The gateway drops uploads over 10 MB")
    copies = "- Uploads larger than 10 MB get dropped by the gateway\n- The proxy drops uploads over 10 MB\n"
    aeon.write({"memory/topics/mail.md": copies})
    assert [copy["line"] for copy in aeon.json("forget", "gateway drops", "--retract")["copies"]] == [1]


def test_names_in_a_list_and_fields_of_different_records_are_no_conflicts(aeon):
    records = "## Anvil\n- Last checked: 2026-01-02\n## Forge\n- Last checked: 2026-01-09\n"
    records += "## Off\n- mail-eu\n- mail-us\n"
    aeon.commit({"memory/topics/hosts.md": f"{records}## 2026-01-02\n- editor: vim\n## 2026-01-09\n- editor: zed\n"})
    (conflict,) = aeon.json("resolve")["conflicts"]
    assert [side["entry"]["text"] for side in conflict["sides"]] == ["editor: vim", "editor: zed"]


def log(store, day, text, slug="ops"):
    store.today = day
    return store.ok("note", slug, text).out.strip()


def two_ports(store):
    """Each port was true on its day."""
    return claim(store, "2026-01-05", OLD, OLD), claim(store, "2026-01-06", NEW, "Staging moved to port 9443")


@pytest.mark.parametrize(
    "logged",
    ["Staging moved back to port 8443", "Reverted staging to port 8443", "Staging is back on 8443 because of the VPN"],
)
def test_a_later_log_that_neither_cites_decides(aeon, logged):
    older, _ = two_ports(aeon)
    ref = log(aeon, "2026-01-07", logged)
    out = aeon.ok("resolve").out
    assert f"{ref} (later) says so\n    | - {logged}\n" in out
    assert f"keep {older}: a later log says so: {ref}" in out
    assert f"- {OLD} (was 9443) [source: logs/2026-01-05#deploy" in aeon.read()
    assert ref in aeon.json("list")["entries"][-1]["sources"]
    assert ref in aeon.trailers("Memory-Source")


@pytest.mark.parametrize("job", ["resolve", "flush"])
@pytest.mark.parametrize(
    "logged",
    [
        "Staging uses port 8443",
        "Rolled back the change of the staging port",
        "Reverted the move of staging to port 9443",
        "Staging no longer uses port 9443",
        "If the test fails, staging goes back to port 8443",
        "Port 8443 on staging is now free",
        "Staging used port 8443 back in December",
        "The staging proxy now uses port 8443",
        "A tweet claims staging moved back to port 8443",
        "Staging moved back to port 8443, but only for an hour",
    ],
)
def test_a_later_log_that_casts_doubt_stops_the_deletion_and_is_shown(aeon, job, logged):
    two_ports(aeon)
    ref = log(aeon, "2026-01-07", logged)
    done = aeon.ok(job)
    assert ports(aeon) == [OLD, NEW]
    assert f"{ref} (later)" in done.out + done.err


@pytest.mark.parametrize(
    "logged",
    ["Staging uses port 9443", "Production moved back to port 8443", "Sent 8443 letters", "Deployed to staging again"],
)
def test_a_later_log_that_agrees_or_is_about_something_else_changes_nothing(aeon, logged):
    two_ports(aeon)
    log(aeon, "2026-01-07", logged)
    assert aeon.json("resolve")["conflicts"][0]["rule"] == "newer"
    assert ports(aeon) == [f"{NEW} (was 8443)"]


def test_a_later_log_is_not_firm_once_a_still_later_one_gives_a_third_value(aeon):
    two_ports(aeon)
    log(aeon, "2026-01-07", "Staging moved back to port 8443")
    log(aeon, "2026-01-08", "Staging moved to port 7000")
    assert aeon.json("resolve")["changes"] == []


def test_a_later_log_about_the_server_is_not_firm_where_a_file_says_which(aeon):
    for day, port in ((5, 3000), (6, 4000)):
        text = f"The dev server uses port {port}"
        claim(aeon, f"2026-01-0{day}", text, text, "--file", "topics/shop.md")
    log(aeon, "2026-01-07", "The dev server moved back to port 3000", slug="blog")
    assert aeon.json("resolve")["changes"] == []


def test_a_later_log_does_not_remove_what_was_written_after_it(aeon):
    claim(aeon, "2026-01-05", OLD)
    log(aeon, "2026-01-07", "Staging moved back to port 8443")
    claim(aeon, "2026-01-09", NEW)
    assert aeon.json("resolve")["changes"] == []


def test_a_source_does_not_recommend_an_entry_that_a_later_log_overtook(aeon):
    claim(aeon, "2026-01-05", OLD, OLD)
    log(aeon, "2026-01-07", NEW)
    newer = claim(aeon, "2026-01-08", NEW)
    (conflict,) = aeon.json("resolve")["conflicts"]
    assert (conflict["winner"], conflict["settled"]) == (newer, False)


def test_flush_follows_a_value_there_and_back(aeon):
    flush_lesson(aeon, "2026-01-20", OLD)
    log(aeon, "2026-01-21", f"Lesson: {NEW}")
    flush_lesson(aeon, "2026-01-22", OLD)
    assert [text.partition(" (")[0] for text in ports(aeon)] == [OLD]


@pytest.mark.parametrize("save", ["commit", "write"])
@pytest.mark.parametrize("stamp", ["", "[2026-01-02] "])
def test_two_lines_of_one_commit_are_not_newer_and_older(aeon, save, stamp):
    getattr(aeon, save)({MEMORY: f"- {stamp}{OLD}\n- {NEW}\n"})
    (conflict,) = aeon.json("resolve", "--dry-run")["conflicts"]
    assert (conflict["certain"], conflict["rule"], conflict["recommended"]) == (True, "undecided", False)
    assert "--keep" not in aeon.ok("resolve", "--dry-run").out


@pytest.mark.parametrize(
    "lines",
    [
        f"- [2026-01-09] {NEW}\n- [2026-01-02] {OLD}\n",
        "- Readers: 450 as of Jan 9\n- Readers: 410 as of Dec 28\n",
        "## 2026-01-09\n- editor: zed\n## 2026-01-02\n- editor: vim\n",
    ],
)
def test_their_own_dates_order_two_lines_of_one_commit(aeon, lines):
    aeon.commit({MEMORY: lines}, day="2026-01-15")
    (conflict,) = aeon.json("resolve")["conflicts"]
    assert (conflict["rule"], conflict["winner"]) == ("newer", conflict["sides"][0]["entry"]["id"])


def two_queues(store):
    first = claim(store, "2026-01-05", "The queue uses Redis", "The queue uses Redis")
    return first, claim(store, "2026-01-06", "The queue uses RabbitMQ")


@pytest.mark.parametrize("job", ["resolve", "flush"])
def test_an_uncertain_pair_is_shown_with_its_evidence_and_no_recommendation(aeon, job):
    two_queues(aeon)
    done = aeon.ok(job)
    shown = done.out + done.err
    for expected in ("uses Redis", "uses RabbitMQ", "logs/2026-01-05#deploy (recorded) says so"):
        assert expected in shown
    assert "recommended" not in shown
    assert "--keep" not in shown


def test_a_pair_can_be_marked_as_compatible_and_that_can_be_undone(aeon):
    first, second = two_queues(aeon)
    assert f"if both hold: memgit resolve {first} {second} --compatible\n" in aeon.ok("resolve").out
    before = aeon.read()
    aeon.ok("resolve", first, second, "--compatible", "--dry-run")
    assert aeon.json("resolve")["conflicts"] != []

    aeon.ok("resolve", first, second, "--compatible")
    assert aeon.ok("resolve", second, first, "--compatible").out == "these are marked as compatible already\n"
    assert aeon.ok("resolve").out == "no conflicts found\n"
    assert aeon.read() == before
    aeon.ok("undo", "HEAD")
    assert aeon.json("resolve")["conflicts"] != []


def test_a_compatible_pair_is_not_settled_by_firm_evidence(aeon):
    aeon.ok("resolve", *two_ports(aeon), "--compatible")
    aeon.ok("flush")
    assert ports(aeon) == [OLD, NEW]


def test_compatible_needs_two_entries_and_no_choice(aeon):
    first, second = two_queues(aeon)
    assert "needs the two entries" in aeon.refused("resolve", "--compatible", status=2)
    assert "give one of them" in aeon.refused("resolve", first, second, "--compatible", "--keep", first, status=2)


def test_a_note_of_a_journal_never_loses_unasked(aeon):
    claim(aeon, "2026-01-05", OLD, OLD, "--section", "2026-01-05")
    claim(aeon, "2026-01-06", NEW, NEW, "--section", "2026-01-05")
    flush_lesson(aeon, "2026-01-21", "Staging uses port 7000")
    assert aeon.json("resolve")["changes"] == []
    assert {OLD, NEW} <= set(ports(aeon))


def test_a_long_series_of_records_raises_no_questions(aeon):
    aeon.commit({MEMORY: "".join(f"- item number {n} about thing{n}\n" for n in range(40))})
    assert aeon.json("resolve")["questions"] == []


def cite_two_logs(store, second_section, memory="- {old}\n- {new}\n"):
    old, new = f"{OLD} [source: logs/2026-01-05#a]", f"{NEW} [source: logs/2026-01-06#b]"
    logs = {"memory/logs/2026-01-05.md": f"### a\n- {OLD}\n", "memory/logs/2026-01-06.md": f"### b\n{second_section}\n"}
    store.commit({**logs, MEMORY: memory.format(old=old, new=new)}, day="2026-01-06")
    store.today = "2026-01-10"


@pytest.mark.parametrize(
    "section",
    [
        "- Moved staging to port 9443\n- Moved staging back to port 8443",
        "- Moved staging to port 9443\n- That broke the proxy, so reverted it",
        "Plan:\n- Staging gets port 9443",
        "- Move staging to port 9443",
        "- [ ] Staging on port 9443",
        "- Staging used to use port 9443",
        "- The wiki wrongly says staging uses port 9443",
        "- Bob thinks staging uses port 9443",
        "- Moving staging to port 9443 tomorrow",
        "- Connection refused on staging port 9443",
        "- Decided against moving staging to port 9443",
        "- Staging also uses port 9443",
        "- Staging uses port 9443 for admin traffic",
    ],
)
def test_a_source_that_does_not_replace_the_old_value_removes_nothing_true(aeon, section):
    cite_two_logs(aeon, section)
    aeon.ok("resolve")
    assert any(text.startswith(OLD) for text in aeon.texts())


@pytest.mark.parametrize(
    "section",
    [
        "### next-steps\n- Staging moves back to port 8443",
        "### c\n- Plan for next week:\n  - Staging moves back to port 8443",
        "### c\n- Staging moved back to port 8443\n- Undid that an hour later",
        "### c\n- Staging moved from port 8443",
        "### c\n- Replaced staging port 8443",
        "### c\n- ~~Staging moved back to port 8443~~",
        "### c\n- Move staging back to port 8443",
        '### c\n- "Staging moved back to port 8443"',
    ],
)
def test_a_later_plan_quotation_or_mere_mention_does_not_bring_the_old_value_back(aeon, section):
    cite_two_logs(aeon, f"- {NEW}")
    aeon.commit({"memory/logs/2026-01-08.md": f"{section}\n"}, day="2026-01-08")
    (conflict,) = aeon.json("resolve")["conflicts"]
    assert not conflict["recommended"]
    assert ports(aeon) == [OLD, NEW]


@pytest.mark.parametrize(
    "memory",
    [
        "## Acme\n### Infra\n- {old}\n## Globex\n### Infra\n- {new}\n",
        "# Memory\n## Acme\n### Infra\n- {old}\n## Globex\n### Infra\n- {new}\n",
        "Acme:\n- {old}\n\nGlobex:\n- {new}\n",
        "**Acme**\n- {old}\n\n**Globex**\n- {new}\n",
        "- Batch the mail\n- **Why:** {old}\n- Cache the search\n- **Why:** {new}\n",
    ],
)
def test_what_stands_above_two_entries_can_make_them_two_subjects(aeon, memory):
    cite_two_logs(aeon, f"- {NEW}", memory)
    aeon.ok("resolve")
    aeon.ok("flush")
    assert len(ports(aeon)) == 2


def test_two_values_that_one_section_lists_and_one_commit_adds_have_no_order(aeon):
    memory = "".join(f"- {text} [source: logs/2026-01-05#a]\n" for text in (OLD, NEW))
    aeon.commit({"memory/logs/2026-01-05.md": f"### a\n- {OLD}\n- {NEW}\n", MEMORY: memory}, day="2026-01-05")
    (conflict,) = aeon.json("resolve")["conflicts"]
    assert (conflict["rule"], conflict["recommended"]) == ("undecided", False)


@pytest.mark.parametrize(("actor", "is_settled"), [("Ana", True), ("User", True), ("Bob", False)])
def test_a_setting_goes_back_unasked_only_if_its_owner_changed_it(aeon, actor, is_settled):
    claim(aeon, "2026-01-05", "editor: vim", "Ana edits in vim")
    claim(aeon, "2026-01-06", "editor: zed", "Ana switched from vim to zed")
    aeon.today = "2026-01-08"
    aeon.ok("note", "chat", f"{actor} switched the editor back to vim")
    (conflict,) = aeon.json("resolve")["conflicts"]
    assert conflict["settled"] is is_settled
