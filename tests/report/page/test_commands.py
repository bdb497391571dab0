"""The commands on the page are those of its data, and do what their rows show."""

from tests.report.page.browser import page_of
from tests.support import MEMORY, TOKEN, paste

SHOWN_OFFERS = """[...document.querySelectorAll("%s .offer")].map((offer) => ({
  command: offer.querySelector(".command code").textContent,
  effect: offer.querySelector(".effect").textContent,
  removes: offer.querySelector(".badge")?.textContent === "Removes text",
}))"""


def in_order(offers):
    return sorted(filter(None, offers), key=lambda offer: offer["command"])


def test_the_commands_shown_are_exactly_the_offers_of_the_data(browser, troubled, aeon):
    topic = "memory/topics/o'clock `hosts`.md"
    aeon.commit({topic: "## Staging\n- Uses  the bastion\n\n## Production\n- Uses  the bastion\n"})
    aeon.commit({MEMORY: aeon.read().replace("4000", "3500").replace("- Write the spring newsletter\n", "")})
    browser.open(page_of(aeon, "--since", "2026-01-02"))
    browser.open_every_row()
    data = browser.data
    changes = [change for part in ("added", "changed", "forgotten") for change in data["digest"][part]]
    offers_by_part = {
        "#changes": in_order(change["undo"] for change in changes),
        "#conflicts": in_order(offer for conflict in data["conflicts"] for offer in conflict["offers"]),
        "#findings": in_order(finding["offer"] for finding in data["findings"]),
        "#entries": in_order(entry["fix"] for entry in data["entries"]),
    }
    for part, offers in offers_by_part.items():
        assert offers, part
        assert in_order(browser.value(SHOWN_OFFERS % part)) == offers

    commands = [offer["command"] for offers in offers_by_part.values() for offer in offers]
    commands += [line["command"] for line in data["summary"] if line["command"]]
    assert sorted(browser.texts(".command code")) == sorted(commands)
    assert len(browser.texts(".command .copy")) == len(commands)
    assert browser.value("document.body.innerText").count("the store's root") == 1


def test_a_change_that_cannot_be_taken_back_says_why(browser, aeon):
    aeon.append(MEMORY, f"- The deploy token is {TOKEN}\n")
    browser.open(page_of(aeon))
    browser.open_every_row()
    (change,) = browser.data["digest"]["added"]
    (reason,) = browser.texts("#changes .no-offer")
    assert reason.lower() == change["no_undo"].replace("`", "").lower()
    assert browser.texts("#changes .command") == []


def test_the_copied_command_of_a_twin_brings_back_that_twin(browser, aeon):
    topic = "memory/topics/o'clock hosts.md"
    text = "## Staging\n- Tea\n- Uses the bastion\n\n## Production\n- Anvil\n- Uses the bastion\n"
    aeon.commit({topic: text}, day="2026-01-02")
    aeon.ok("forget", f"{topic}:7")
    browser.open(page_of(aeon))
    browser.tab_to("#changes summary")
    browser.press("Enter")
    browser.tab_to("#changes .command .copy")
    browser.press("Enter")
    command = browser.clipboard()

    aeon.commit({topic: "- Opening\n\n" + aeon.read(topic)})
    paste(aeon, command)
    assert aeon.read(topic) == "- Opening\n\n" + text


def test_without_a_clipboard_the_command_is_selected_for_copying(browser, page):
    browser.open(page)
    browser.value("Object.defineProperty(navigator, 'clipboard', {value: undefined}) && null")
    browser.click("#summary .copy")
    assert browser.value("getSelection().toString()") == browser.data["summary"][0]["command"]
    assert browser.complaints == []


def test_a_possible_conflict_shows_its_evidence_and_no_command_that_deletes(browser, aeon):
    aeon.commit({"memory/logs/2026-01-05.md": "### ops\n- The mail queue uses Redis\n"}, day="2026-01-05")
    aeon.commit({MEMORY: "- The mail queue uses Redis\n- The mail queue uses RabbitMQ\n"}, day="2026-01-05")
    aeon.commit({"memory/logs/2026-01-09.md": "### ops\n- Does the mail queue use RabbitMQ?\n"}, day="2026-01-09")
    browser.open(page_of(aeon))
    browser.open_every_row()
    (shown,) = browser.texts("#conflicts")
    assert "ecommended" not in shown
    assert "Removes" not in shown
    sources = browser.texts("#results h4 + .origin")
    assert "logs/2026-01-05#ops" in sources[0]
    assert sources[0] in browser.texts("#conflicts .origin")
    assert "Does the mail queue use RabbitMQ?" in shown
    commands = browser.texts("#conflicts .command code")
    assert [command.split()[-1] for command in commands] == ["--compatible", "--dry-run"]
    paste(aeon, commands[0])
    assert aeon.json("resolve")["conflicts"] == []
