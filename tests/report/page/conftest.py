import pytest

from tests.report.page.browser import CHROMIUM, Browser, page_of
from tests.support import AEON_MEMORY, MEMORY


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH or in MEMGIT_TEST_CHROMIUM")
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def page(aeon):
    """Two entries were added and contradict each other, one was reworded and one forgotten."""
    lines = "- Staging uses port 8443 [source: logs/2026-01-05#deploy]\n- Staging uses port 9443\n"
    log = "# 2026-01-05\n\n## deploy\n- Staging uses port 8443, said the Zürich team\n"
    aeon.commit({MEMORY: AEON_MEMORY + lines, "memory/logs/2026-01-05.md": log}, day="2026-01-05")
    later = aeon.read().replace("4000", "3500").replace("- Write the spring newsletter\n", "")
    aeon.commit({MEMORY: later}, day="2026-01-10")
    return page_of(aeon, "--since", "2026-01-02")


@pytest.fixture
def troubled(aeon):
    """A line is too long, an entry is surely stale and one may be, two contradict, and three links are dead."""
    lines = [
        "The newsletter has 691 subscribers as of 2026-01-02",
        "Staging uses port 8443 [source: logs/2026-01-02#deploy]",
        "Staging uses port 9443",
        "The kiln cools " + "very " * 70 + "slowly",
        *(f"Notes on {name} are in [{name}](topics/{name}.md)" for name in ("clay", "glaze", "slip")),
    ]
    issues = "\n## Open issues\n- OPS-7: the nightly backup times out\n"
    memory = AEON_MEMORY + "\n## Facts\n" + "".join(f"- {line}\n" for line in lines) + issues
    aeon.commit(
        {MEMORY: memory, "memory/logs/2026-01-02.md": "## deploy\n- Staging uses port 8443\n"}, day="2026-01-02"
    )
    log = "## backup\n- OPS-7 is resolved\n\n## newsletter\n- Subscribers: 733\n"
    aeon.commit({"memory/logs/2026-01-09.md": log}, day="2026-01-09")
    return page_of(aeon, "--since", "2026-01-02")
