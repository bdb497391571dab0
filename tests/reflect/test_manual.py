"""What an agent's author is told: the manual's example works, and the reference has every field of a request."""

import re

from memgit.reflect import schemas
from tests.reflect.herd import Herd
from tests.support import PROJECT

PAGE = (PROJECT / "docs/reference/reflect-agents.md").read_text()


def test_the_manuals_agent_observes(tmp_path):
    herd = Herd(tmp_path)
    agent = tmp_path / "manual.py"
    agent.write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    result = herd.json("reflect", "run", "athena", "--mode", "observer", "--agent", f"cmd:python {agent}")
    assert result["report"]["status"] == "success"


def test_the_reference_lists_exactly_the_fields_of_the_requests(tmp_path):
    herd = Herd(tmp_path, commanders=("athena",))
    herd.script()
    herd.ok(*herd.reflect("--all"))
    sent = {*herd.note("athena:0")["request"], *herd.note("audit:0")["request"]}
    rows = re.findall(r"(?m)^    (\w+(?:, \w+)*)  ", schemas.__doc__)
    assert {field for row in rows for field in row.split(", ")} == sent
