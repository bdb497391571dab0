"""A Hermes home with two skills."""

import pytest

from tests.skills.support import DEPLOY, skill


@pytest.fixture
def store(hermes):
    hermes.write({f"{DEPLOY}/SKILL.md": skill("deploy"), "skills/review/SKILL.md": skill("review")})
    hermes.ok("skills", "sweep")
    return hermes
