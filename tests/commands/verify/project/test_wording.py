import pytest

from memgit.commands.verify.project.reading import find_mentions
from memgit.commands.verify.project.wording import Wording
from memgit.formats.blocks import Dialect
from memgit.formats.document import parse_document


def asserts(text):
    """Whether the entry says that old.py is there."""
    source = text if text.startswith(("#", "|")) else f"- {text}"
    entry = parse_document("MEMORY.md", f"{source}\n".encode(), Dialect.MARKDOWN).entries[-1]
    mentions = find_mentions(entry.text)
    [mention] = [mention for mention in mentions if mention.name == "old.py"]
    return Wording(entry, mentions, {"shop"}).asserts(mention, "new.py")


@pytest.mark.parametrize(
    "text",
    [
        "Prices are worked out in `old.py`",
        "Never edit `old.py` by hand",
        "Never run `scripts/release/deploy_to_production_from_main.sh` before `old.py`",
        "Not `scripts/release/deploy_to_production_from_main.sh` but `old.py` does it",
        "Don't forget to run `old.py`",
        "Expired rows are removed by `old.py`",
        "Run `old.py` to remove stale rows",
        "Run `old.py` once the branch is merged",
        "Use `old.py` instead of `other.py`",
        "Do not use curl; use `old.py`",
        "`other.py` was removed; use `old.py`",
        "The parser now lives in `old.py`",
        "The cache was removed. Prices come from `old.py`.",
        "`remove_legacy()` is in `old.py`",
        "[2026-03-01][env] Shared helpers: `old.py`",
        "2026-03-01: shared helpers live in `old.py`",
        "Deploy with `old.py` (checked 2026-03-01)",
        "Decided on 2026-03-01: every export goes through `old.py`",
        "In the shop repo, start at `old.py`",
        "In this repository, start at `old.py`",
        "Run `cd ~/code/shop/web && python old.py`",
        "Run `cd web && python old.py`",
        "On the main branch, start at `old.py`",
        "Run `old.py` on a feature branch",
        "Run `old.py` on every branch",
        "Run `old.py` on branch creation",
        "If you like the output, publish it with `old.py`",
        "| Job | File |\n|---|---|\n| Prices | `old.py` |",
    ],
)
def test_an_entry_that_relies_on_the_file_asserts_it(text):
    assert asserts(text)


@pytest.mark.parametrize(
    "text",
    [
        "`old.py` was removed in March",
        "`old.py` (deleted) held the prices",
        "Prices came from `old.py`. It is gone.",
        "`old.py` no longer exists",
        "We moved `old.py` to the billing service",
        "`old.py` is legacy",
        "There is no `old.py`",
        "Do not recreate `old.py`",
        "Never use `a.py` or `old.py`",
        "`old.py` must not be used",
        "Use `other.py`, not `old.py`",
        "Use `other.py` instead of `old.py`",
        "`old.py` → `other.py`",
        "`old.py` heisst jetzt `new.py`",
        "O `old.py` foi removido",
        "2026-03-01: fixed a bug in old.py",
        "2026-03-01: fixed a bug in old.py that is hard to see",
        "[2026-03-01] Fixed the rounding in `old.py`",
        "Commit `16e0577` clipped the end of `old.py`",
        "Export shipped in PR #12. New job `old.py`, with tests.",
        "Name modules plainly, e.g. `old.py`",
        "Read `old.py` if it exists",
        "The build generates `old.py`",
        "In the billing repo, start at `old.py`",
        "Upstream keeps this in `old.py`",
        "Run `cd ~/code/billing && python old.py`",
        "Run `make -C ../billing check FILE=old.py`",
        "On branch release-1 the parser is `old.py`",
        "The parser is `old.py` in the `stable` branch",
        "Removed in the rewrite:\n  - `old.py`",
        "## Changelog\n\n- Rounding in `old.py`",
        "## 2026-03-01\n\n- Tidied `old.py`",
        "| File | State |\n|---|---|\n| `old.py` | Done. Deleted since. |",
    ],
)
def test_an_entry_that_holds_without_the_file_does_not(text):
    assert not asserts(text)


def test_a_name_in_a_long_text_is_read_with_its_own_sentence():
    filler = "Prices are in cents. " * 500
    assert asserts(f"The cache was removed. {filler}Start at `old.py`. {filler}")
    assert not asserts(f"{filler}We deleted `old.py`. {filler}")
