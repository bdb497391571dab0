import pytest

from memgit.commands.verify.project.definitions import defines
from tests.support import TOKEN

POST = "def post_entry(row):\n    return row\n"


@pytest.fixture
def lost(app):
    app.commit({"ledger.py": f"class Ledger:\n    pass\n{POST}"})
    return app.commit({"ledger.py": "class Ledger:\n    pass\n", "CHANGELOG.md": "Dropped post_entry\n"})


@pytest.mark.parametrize(
    "line",
    [
        "    async def the_name(self):",
        "class the_name(Base):",
        "the_name: int = 3",
        "        self.the_name = 3",
        "export default async function the_name() {",
        "export const the_name = () => 1",
        "export type the_name = string",
        "  async the_name(id: string): Promise<void> {",
        "func (s *Server) the_name(w Writer) {",
        "type the_name struct {",
        "pub(crate) const fn the_name() -> u8 {",
        "    pub the_name: usize,",
        "    public async Task<int> the_name(int id)",
        "public sealed record the_name(int Id);",
        "static int the_name(void *data)",
        "the_name() {",
    ],
)
def test_definitions_are_known_in_each_language(line):
    assert defines(line, "the_name")


def test_an_exported_go_field_is_a_definition():
    assert defines('\tMaxSize  []int `json:"max"`', "MaxSize")


@pytest.mark.parametrize(
    "line",
    ["import the_name", "    the_name(row)", "    the_name = 3", "# def the_name", "    return the_name(row)"],
)
def test_a_use_or_a_local_variable_is_no_definition(line):
    assert not defines(line, "the_name")


def test_a_removed_function_is_cited_with_its_line(judge, lost):
    for text in (
        "`post_entry`",
        "`Ledger.post_entry(row)`",
        "post_entry()",
        "**post_entry**",
        "`ledger.py::post_entry`",
    ):
        found = judge(f"Call {text} first")
        assert found.reason == f"post_entry was removed in {lost[:12]}"
    assert found.evidence[0].lines == ("ledger.py: -def post_entry(row):",)


def test_a_name_of_something_else_is_not_judged(judge, lost):
    for text in ("`pandas.post_entry`", "`post_entry_*`", "`<post_entry>`", "`never_defined`", "`post_entry.json`"):
        assert judge(f"Call {text} first") is None
    assert judge("```python\ndef post_entry():\n    pass\n```") is None


@pytest.mark.parametrize("path", ["other.py", "ci.yml", "bin/run"])
def test_a_name_that_occurs_in_the_code_is_not_lost(judge, app, lost, path):
    app.commit({path: "# post_entry\n"})
    assert judge("Call `post_entry`") is None


def test_untracked_and_unseen_code_counts(judge, app, lost):
    app.write({"new/draft.py": POST})
    assert judge("Call `post_entry`") is None
    app.commit()
    app.git("sparse-checkout", "set", "other")
    assert judge("Call `post_entry`") is None


def test_what_was_only_used_or_only_shown_was_never_the_projects(judge, app):
    files = {"a.py": "read_frame(1)\n", "docs/b.py": POST, "examples/c.py": "def ask_user():\n", "d.md": POST}
    app.commit(files)
    app.commit(dict.fromkeys(files, "\n"))
    assert judge("Call `read_frame`, `post_entry` and `ask_user`") is None


def test_renames_are_followed_where_only_the_name_changed(judge, app):
    app.commit({"a.py": POST})
    app.commit({"a.py": POST.replace("post_entry", "add_entry")})
    app.commit({"a.py": POST.replace("post_entry", "book_entry")})
    assert judge("Call `post_entry(row)`").correction == "Call `book_entry(row)`"


def test_another_function_in_the_same_place_is_no_rename(judge, app):
    app.commit({"a.py": POST})
    app.commit({"a.py": "def drop_entry(row):\n    del row\n"})
    assert "was removed" in judge("Call `post_entry`").reason


def test_an_environment_variable_is_lost_when_nothing_reads_it(judge, app):
    app.commit({"a.js": "start(process.env.SHOP_PORT)\n"})
    app.commit({"a.js": "start(80)\n"})
    assert judge("Set `SHOP_PORT=1`")
    assert judge("Set $SHOP_PORT")


def test_an_uncommitted_removal_blames_no_earlier_commit(judge, app):
    app.commit({"a.py": POST.replace("row)", "row, day)")})
    app.commit({"a.py": POST})
    app.write({"a.py": "\n"})
    reason = "post_entry was removed by a change that is not committed yet"
    assert judge("Call `post_entry`").reason == reason
    app.git("add", "a.py")
    assert judge("Call `post_entry`").reason == reason


def test_code_that_went_to_an_absent_submodule_is_unknown(judge, app):
    first = app.commit({"lib/a.py": POST, "b.py": "\n"})
    app.git("rm", "-rq", "lib")
    app.git("update-index", "--add", "--cacheinfo", f"160000,{first},lib")
    app.git("commit", "-qm", "submodule")
    assert judge("Call `post_entry`") is None


def test_a_secret_in_the_cited_line_is_hidden(judge, app):
    password = "k9" + "Xv2mQp7Lw"
    app.commit({"a.py": f'BOT_TOKEN = "{TOKEN}"\nDB_PASSWORD = "{password}"\n'})
    app.commit({"a.py": "\n"}, f"Drop {TOKEN}")
    shown = repr(judge("See `BOT_TOKEN` and `DB_PASSWORD`").evidence)
    assert "DB_PASSWORD" in shown
    assert TOKEN not in shown
    assert password not in shown


def test_a_component_is_named_by_its_tag_and_a_placeholder_is_not(judge, app):
    app.commit({"home.tsx": "export function HomePage() {}\n", "keep.ts": "let a = 1\n"})
    app.commit({"home.tsx": None})
    assert judge("The root renders `<HomePage wide />`").reason.startswith("HomePage was removed")
    assert judge("Pass `--page <HomePage>`") is None
