import errno
import os

import pytest

from memgit.errors import io_failure


@pytest.mark.parametrize(("number", "advice"), [(errno.EROFS, "sandbox"), (errno.ENOSPC, "free space")])
def test_a_failed_write_gets_the_hint_for_its_cause(number, advice):
    failure = io_failure(OSError(number, os.strerror(number), ".git/memgit/lock"), "the store")
    assert failure.message == f".git/memgit/lock: {os.strerror(number)}"
    assert advice in failure.hints[0]
