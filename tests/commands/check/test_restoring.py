"""How `check --restore` puts a wiped file together with what was written since."""

import pytest

from tests.support import MEMORY

LESSONS = [f"The {name} importer sorts its rows by date" for name in "ash bay elm fir ivy oak rye tea yew".split()]
WHOLE = (
    "# Memory\nLast consolidated: 2026-01-18\n\n## Lessons\n### Imports\n"
    + "".join(f"- {lesson}\n" for lesson in LESSONS)
    + "\n## Plans\n- Write the spring newsletter\n"
)
WRECK = "# Memory\n*Last consolidated: never*\n\n## Plans\n<!-- add plans here -->\n"


@pytest.fixture
def wrecked(aeon):
    aeon.commit({MEMORY: WHOLE})
    aeon.ok("init")
    aeon.commit({MEMORY: WRECK})
    return aeon


def test_the_date_the_headings_and_their_order_come_back(wrecked):
    wrecked.commit({MEMORY: WRECK + "- Order paper\n"})
    wrecked.ok("check", "--restore")
    assert wrecked.read().startswith(WHOLE)
    assert wrecked.read().removeprefix(WHOLE).split() == "<!-- add plans here --> - Order paper".split()


def test_a_look_alike_does_not_stand_for_a_lost_entry(wrecked):
    wrecked.ok("add", "The payroll importer sorts its rows by date")
    wrecked.ok("check", "--restore")
    assert wrecked.texts()[: len(LESSONS)] == LESSONS


def test_a_claim_that_was_retracted_since_stays_out(wrecked):
    wrecked.ok("add", LESSONS[0])
    wrecked.ok("forget", LESSONS[0], "--retract")
    wrecked.ok("check", "--restore")
    assert wrecked.texts() == [*LESSONS[1:], "Write the spring newsletter"]


@pytest.mark.parametrize("command", [("check", "--restore"), ("undo", "HEAD^")])
def test_what_was_written_into_the_empty_file_goes_under_the_title(aeon, command):
    aeon.commit({MEMORY: WHOLE})
    aeon.ok("init")
    aeon.commit({MEMORY: ""})
    aeon.ok("add", "Order paper", "--section", "Plans")
    aeon.ok(*command)
    assert aeon.read() == WHOLE + "- Order paper\n"
