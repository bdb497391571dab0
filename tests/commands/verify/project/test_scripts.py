import json

import pytest


def package(dependencies=(), **scripts):
    return json.dumps({"scripts": scripts, "devDependencies": dict.fromkeys(dependencies, "1")})


def test_a_lost_package_script_is_found_under_each_runner(judge, app):
    app.commit({"package.json": package(lint="eslint .", build="tsc")})
    lost = app.commit({"package.json": package(build="tsc")})
    for text in ("npm run lint", "`pnpm --filter web run lint`", "`yarn lint --fix`", "`cd web && bun run lint`"):
        assert judge(f"Check with {text}.").reason == f"the script lint was removed in {lost[:12]}"
    for text in ("`npm run build`", "`npm run other`", "`npm run lint:*`", "`lint`"):
        assert judge(f"Check with {text}") is None


def test_a_dependency_or_another_package_may_offer_the_command(judge, app):
    app.commit({"package.json": package(jest="jest", dev="vite", install="make")})
    app.commit({"package.json": package(["jest"]), "web/package.json": package(dev="vite")})
    assert judge("Use `yarn jest`, `npm run dev` and `pnpm install`") is None
    assert judge("Use `npm run jest`")


def test_a_script_is_renamed_if_another_takes_its_very_command(judge, app):
    app.commit({"package.json": package(lint="eslint .", old="a")})
    app.commit({"package.json": package(check="eslint .", new="b")})
    assert judge("Use `npm run lint -- --fix`").correction == "Use `npm run check -- --fix`"
    assert judge("Use `npm run old`").correction is None


def test_a_manifest_that_does_not_parse_is_unknown(judge, app):
    app.commit({"package.json": package(lint="eslint .")})
    app.commit({"package.json": "{<<<"})
    assert judge("Use `npm run lint`") is None


def test_a_lost_python_script_is_found(judge, app):
    app.commit({"pyproject.toml": '[project.scripts]\nshop-sync = "shop:sync"\nruff = "shop:lint"\n'})
    app.commit({"pyproject.toml": '[project]\ndependencies = ["ruff>=1"]\n'})
    assert judge("Use `uv run shop-sync`")
    assert judge("Use `shop-sync --all`")
    assert judge("Use `uv run ruff`") is None


def test_a_lost_make_target_is_found_and_plain_english_is_not(judge, app):
    app.commit({"Makefile": ".PHONY: sure\nsure:\n\techo 1\nall:\n\techo 2\n"})
    app.commit({"Makefile": ".PHONY: sure\nall:\n\techo 2\n"})
    for text in ("`make sure`", "`make -j4 V=1 all sure`", "run make sure"):
        assert judge(f"First {text}").reason.startswith("the make target sure was removed")
    assert judge("First make sure that it builds") is None
    assert judge('First `make all NOTE="be sure now"`') is None


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "test-%:\n\techo $*\n"},
        {"Makefile": "KINDS = unit slow\ntest-$(KINDS):\n\techo\n"},
        {"Makefile": "include rules.mk\n", "rules.mk": "all test-unit: x\n"},
        {"Makefile": "include $(SDK)/rules\n"},
    ],
)
def test_a_target_that_is_made_in_another_way_is_not_lost(judge, app, files):
    app.commit({"Makefile": "test-unit:\n\techo\n"})
    app.commit(files)
    assert judge("Use `make test-unit`") is None


def test_a_recipe_that_is_renamed_and_not_committed_is_corrected(judge, app):
    app.commit({"justfile": "fmt *args:\n    ruff format\n"})
    app.write({"justfile": "tidy *args:\n    ruff format\n"})
    found = judge("Use `just fmt`")
    assert (found.correction, found.evidence) == ("Use `just tidy`", ())


def test_a_new_name_with_a_space_is_not_written_into_a_command(judge, app):
    app.commit({"package.json": '{"scripts": {"lint": "eslint ."}}'})
    app.commit({"package.json": '{"scripts": {"lint all": "eslint ."}}'})
    found = judge("Run `npm run lint`")
    assert found.reason.endswith("is now lint all")
    assert found.correction is None
