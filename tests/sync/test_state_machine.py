"""Random walks over three clones. `make walks` runs many more than the suite does."""

import os

import pytest

from tests.sync.walks import walk

WALKS = int(os.environ.get("MEMGIT_TEST_WALKS", 3))


@pytest.mark.parametrize("seed", range(WALKS))
def test_three_clones_lose_double_and_revive_nothing(aeon, tmp_path, seed):
    print(f"left open by the oracle: {dict(+walk(tmp_path, aeon, seed, 80))}")
