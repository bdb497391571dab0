import pytest

from tests.agents.provider import serving
from tests.hosts.claude_code import ClaudeCode
from tests.hosts.codex import Codex, CodexWithPlainTools
from tests.hosts.hermes import Hermes
from tests.hosts.host import ScriptedModel, require_isolation


@pytest.fixture(params=[ClaudeCode, Codex, CodexWithPlainTools, Hermes])
def host(request, home):
    require_isolation()
    with serving(ScriptedModel()) as model:
        yield request.param(home.resolve(), model)
