"""Deleting the index never changes an answer. `make walks` runs many more walks than the suite does."""

import os

import pytest

from memgit.history.index.database import StaleIndexError
from memgit.history.index.keeper import Keeper
from tests.history.walks import Walk

WALKS = int(os.environ.get("MEMGIT_TEST_WALKS", 3))


@pytest.mark.parametrize("seed", range(WALKS))
def test_any_walk_answers_as_a_fresh_index_does(aeon, monkeypatch, settled_files, seed):
    recover = Keeper._recover

    def recover_only_from_pruning(keeper, error):
        # Starting again gives the right answer too, and so would hide a fault.
        if not isinstance(error, StaleIndexError):
            raise error
        recover(keeper, error)

    monkeypatch.setattr(Keeper, "_recover", recover_only_from_pruning)
    Walk(aeon, seed).run(30)
