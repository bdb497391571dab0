import pytest

from tests.sync.walks import walk


@pytest.mark.parametrize("seed", range(3))
def test_three_clones_lose_double_and_revive_nothing(aeon, tmp_path, seed):
    walk(tmp_path, aeon, seed, 80)
