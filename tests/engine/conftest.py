import pytest


@pytest.fixture
def busy(aeon):
    """A store whose flush archives, promotes and moves."""
    aeon.commit(
        {
            ".memgit/config.toml": "[flush]\nmax_daily_logs = 1\nmax_section_entries = 2\n",
            "memory/logs/2025-11-01.md": "### old\n- November\n",
            "memory/logs/2026-01-19.md": "### deploy\n- Lesson: migrate first\n",
        }
    )
    return aeon
