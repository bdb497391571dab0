import shutil

import pytest

from memgit.history.index import location


@pytest.mark.parametrize("package", ["secrets", "store/claude", "history/index/turns"])
def test_a_change_to_code_whose_results_are_kept_is_noticed(tmp_path, monkeypatch, package):
    copy = shutil.copytree(location._PACKAGE, tmp_path / "memgit", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(location, "_PACKAGE", copy)
    describe = location._installed_code.__wrapped__
    before = describe()
    (copy / package / "__init__.py").write_text("# Another version.\n")
    assert describe() != before
