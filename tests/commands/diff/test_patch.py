"""`diff --patch`."""

import os

import pytest

import memgit
from tests.support import AEON_MEMORY, MEMORY, Sandbox

TOPIC = "memory/topics/mail.md"
RESIZED = """\
--- a/memory/MEMORY.md
+++ b/memory/MEMORY.md
@@ -2,7 +2,7 @@
 *Last consolidated: 2026-01-18*
\x20
 ## Lessons Learned
-- Digests stay under 4000 characters
+- Digests stay under 3000 characters
 - The mail relay drops large attachments
\x20
 ## Next Priorities
"""


def patch_of(box, *versions):
    return memgit.Store(box.root).diff(*versions, patch=True).patch


def test_lines_are_shown_whatever_git_is_set_to(aeon):
    settings = "diff.noprefix=true color.ui=always diff.external=false diff.context=0 diff.suppressBlankEmpty=true"
    for setting in [*settings.split(), "diff.odd.textconv=false", "diff.relative=true"]:
        aeon.git("config", *setting.split("="))
    aeon.commit({".gitattributes": "* diff=odd\n*.md -diff\n"})
    aeon.write({MEMORY: AEON_MEMORY.replace("4000", "3000")})
    assert aeon.ok("diff", "--patch").out == RESIZED
    aeon.commit()
    assert aeon.ok("diff", "-p", "HEAD~1..").out == aeon.json("diff", "-p", "HEAD~1")["patch"] == RESIZED


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_store_in_a_subfolder_shows_only_its_own_files(box, object_format):
    box.git("init", "-q", f"--object-format={object_format}")
    box.commit({f"agent/{MEMORY}": AEON_MEMORY, MEMORY: "- Outside\n"})
    box.write({f"agent/{MEMORY}": AEON_MEMORY.replace("4000", "3000"), MEMORY: "- Still outside\n"})
    store = Sandbox(box.root / "agent")
    assert patch_of(store) == RESIZED
    box.commit()
    assert patch_of(store, "HEAD~1", "HEAD") == RESIZED


def test_git_applies_the_patch_of_awkward_files(aeon, tmp_path):
    names = ["two words", 'say "hi"', "tab\there", "line\nbreak", "back\\slash", "日本語", "--- a"]
    versions = {f"memory/topics/{name}.md": ("- One\n", "- Two\n") for name in names}
    versions |= {
        "memory/topics/crlf.md": ("- One\r\n- Two\r\n", "- One\r\n- Three\r\n"),
        "memory/topics/to-crlf.md": ("- One\n", "- One\r\n"),
        "memory/topics/unended.md": ("- One\n- Two", "- One\n- Two\n- Three"),
        "memory/topics/marked.md": ("\ufeff- One\n", "\ufeff- Two\n"),
        "memory/topics/like-a-patch.md": ("-- a\n@@ -1 +1 @@\n", "++ b\n\\ No newline\n"),
        "memory/topics/deleted.md": ("- One\n", None),
        "memory/logs/2026-01-20.md": (None, "### mail\n- Sent\n"),
    }
    aeon.commit({path: old for path, (old, _) in versions.items() if old})
    clone = aeon.clone(tmp_path / "clone")
    aeon.write({path: new for path, (_, new) in versions.items()})
    with aeon.spawn("diff", "--patch", text=False) as process:
        (tmp_path / "patch").write_bytes(process.communicate()[0])
    clone.git("apply", tmp_path / "patch")
    aeon.commit()
    clone.commit()
    assert clone.git("rev-parse", "HEAD:") == aeon.git("rev-parse", "HEAD:")


def test_line_endings_that_git_converts_are_no_change(aeon):
    aeon.git("config", "core.autocrlf", "true")
    aeon.write({MEMORY: AEON_MEMORY.replace("4000", "3000").replace("\n", "\r\n")})
    assert patch_of(aeon) == RESIZED


def test_a_file_that_left_the_index_but_not_the_disk_is_no_change(aeon):
    aeon.git("rm", "-q", "--cached", MEMORY)
    assert patch_of(aeon) == ""


def test_other_encodings_are_read_and_files_without_lines_are_named(aeon):
    aeon.write({TOPIC: "- Café\n".encode("utf-16"), "memory/topics/empty.md": ""})
    aeon.write({"memory/topics/image.md": b"\x89PNG\0" + bytes(range(256))})
    assert patch_of(aeon) == (
        "Files /dev/null and b/memory/topics/empty.md differ, but in no line\n"
        "Binary files /dev/null and b/memory/topics/image.md differ\n"
        f"--- /dev/null\n+++ b/{TOPIC}\n@@ -0,0 +1,1 @@\n+- Café\n"
    )


@pytest.mark.skipif(os.uname().sysname == "Darwin", reason="its file systems take only UTF-8 names")
def test_a_name_that_is_not_utf8_is_quoted(aeon):
    aeon.write({os.fsdecode(b"memory/topics/caf\xe9.md"): "- One\n"})
    assert '+++ "b/memory/topics/caf\\351.md"\n' in aeon.ok("diff", "--patch").out


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_secret_is_hidden_though_what_shows_it_lies_outside_the_hunk(aeon, ending):
    rows = ["| Service | Password |", "|---|---|", *(f"| host{n} | Xk2{n}" + "fjq8Lw |" for n in range(9))]
    body = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" + str(n) * 32 for n in range(9)]
    key = ["-----BEGIN " + "PRIVATE KEY-----", *body, "-----END " + "PRIVATE KEY-----"]
    text = ending.join([*rows, "", *key, ""])
    aeon.commit({TOPIC: text})
    aeon.write({TOPIC: text.replace("host5", "mail").replace("4444", "abcd")})
    patch = patch_of(aeon)
    assert f"+| mail | [secret hidden] |{ending}" in patch
    assert f"-[secret hidden]{ending}+[secret hidden]{ending}" in patch
    assert "fjq8" not in patch and "MIIE" not in patch
