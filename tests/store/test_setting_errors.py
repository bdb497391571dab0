import pytest

from memgit.errors import MemgitError
from memgit.store.settings import read_settings


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[budget]\nmax_size = 10", r"budget.max_size is not a setting; \[budget\] has .*max_lines"),
        ("[budget]\nmax_lines = 0", "budget.max_lines must be a positive number$"),
        ("[flush]\npull_request_section = 1", "flush.pull_request_section must be a string$"),
        ("[flsh]", "flsh is not a table of settings; the tables are .*flush"),
    ],
)
def test_a_bad_setting_is_told_what_would_be_right(text, problem):
    with pytest.raises(MemgitError, match=problem):
        read_settings(text.encode())
