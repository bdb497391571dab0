"""The real Hermes reads what memgit wrote, and writes beside it."""

import random
import shutil

import pytest

from tests.oracle import hermes_says, start_hermes
from tests.support import Sandbox
from tests.upkeep.gc.support import HOT, QUEUE, USER, dated, episodes, fill

STORE = """
from tools.memory_tool import load_on_disk_store
store = load_on_disk_store()
"""
# One process reads every saved home, since importing Hermes is the slow part.
READ_HOMES = """
import os
from tools.memory_tool import MemoryStore
seen = []
for home in {homes!r}:
    os.environ["HERMES_HOME"] = home
    store = MemoryStore()
    store.load_from_disk()
    seen.append({{
        target: [list(store._entries_for(target)), store._char_count(target), store._detect_external_drift(target)]
        for target in ("memory", "user")
    }})
print(json.dumps(seen))
"""


class Witness:
    """Saves the memory files after each write, with what memgit says is in them."""

    def __init__(self, box, folder):
        self.box, self.folder = box, folder
        self.homes, self.expected = [], []

    def after(self, *args):
        before = self.box.read(HOT), self.box.read(USER)
        self.box.ok(*args)
        assert (self.box.read(HOT), self.box.read(USER)) != before, args
        home = self.folder / f"{len(self.homes)}-{args[0]}"
        shutil.copytree(self.box.root / "memories", home / "memories")
        entries = self.box.json("list")["entries"]
        used = {budget["path"]: budget["used"] for budget in self.box.json("status")["budgets"]}
        self.homes.append(str(home))
        self.expected.append(
            {
                target: [[entry["text"] for entry in entries if entry["path"] == path], used[path], None]
                for target, path in (("memory", HOT), ("user", USER))
            }
        )

    def check(self):
        assert hermes_says(self.box, READ_HOMES.format(homes=self.homes)) == self.expected


@pytest.fixture
def witness(hermes, tmp_path):
    return Witness(hermes, tmp_path / "homes")


def test_hermes_reads_the_same_entries_after_every_kind_of_write(hermes, witness):
    witness.after("add", "Café 语 🌱 costs § 4\n\n- and has a second part", "--source", "chat:1")
    witness.after("add", "Lives in Porto", "--file", "USER.md", "--category", "fact")
    witness.after("edit", "anvil", "The build server is called forge")
    witness.after("forget", "Backups")
    hermes.ok("note", "deploy", "Lesson: the relay drops large attachments")
    witness.after("flush")
    witness.after("forget", "forge", "--retract")
    witness.after("undo", "HEAD")
    witness.after("add", "Staging uses port 8443")
    witness.after("add", "Staging uses port 9443")
    witness.after("resolve", "--keep", "port 9443")
    witness.after("forget", "short answers")
    witness.after("forget", "Porto")
    witness.check()


def test_hermes_reads_the_same_entries_after_every_step_of_gc(hermes, witness):
    rule = dated(1, "meta", "Episode tags (canonical): cron")
    for entries, files in [
        ([dated(9, "tmp", "Rain"), rule, dated(9, "tmp", "Snow")], {}),
        ([rule], {QUEUE: "memory\tTea is at four \r\nuser\tLives in Porto"}),
        ([dated(1, "fact", "Tea is at four."), rule, dated(2, "fact", "Tea is at four")], {}),
        ([rule, dated(25, "env", "Kernel", 2100)], {}),
        ([dated(1, "pref:shop", "Prices", 2100), rule], {}),
        ([rule], episodes("debug", "debug", "debug")),
        ([dated(9, "tmp", "The last entry")], {}),
    ]:
        fill(hermes, *entries)
        hermes.write(files)
        witness.after("gc")
    witness.check()


def test_a_write_to_an_oddly_spaced_file_leaves_no_drift(hermes, witness):
    for text in ("a\n§\nb\n", "a\r\n§\r\nb\r\n", "a\n\n§\n\nb", "a \n§\nb", "a\n§\nb\n§\n", "a\n§ \nb", "§\na"):
        hermes.write({HOT: text})
        witness.after("add", "Tea is at four")
    witness.check()


def test_memgit_captures_what_hermes_wrote_and_hermes_carries_on(hermes):
    hermes.ok("add", "Tea is at four")
    script = "print(json.dumps([store.replace('memory', 'Tea', 'Tea is at five'), store.remove('memory', 'anvil')]))"
    assert [reply["success"] for reply in hermes_says(hermes, STORE + script)] == [True, True]
    hermes.ok("commit")
    assert hermes.texts() == ["Backups run at night", "Tea is at five", "Prefers short answers"]
    assert hermes.is_clean
    assert not list((hermes.root / "memories").glob("*.bak.*"))


def test_hermes_and_memgit_agree_on_the_last_character_that_fits(hermes):
    hermes.write({HOT: "语" * 40, "config.yaml": "memory:\n  memory_char_limit: 50\n"})
    twin = Sandbox(shutil.copytree(hermes.root, hermes.root.with_name("twin")))
    script = "print(json.dumps([store.add('memory', 'x' * size)['success'] for size in (8, 7)]))"
    assert hermes_says(twin, STORE + script) == [False, True]
    assert [hermes.run("add", "x" * size).status for size in (8, 7)] == [1, 0]
    assert hermes.read(HOT) == twin.read(HOT)


def test_hermes_and_memgit_writing_at_once_lose_nothing(hermes, tmp_path):
    """Hermes adds and rewords entries without a pause, from before memgit's first write until after its last."""
    hermes.write({"config.yaml": "memory:\n  memory_char_limit: 1000000\n"})
    stop = tmp_path / "stop"
    script = f"""
import os, time
count = 0
while not os.path.exists({str(stop)!r}):
    assert store.add("memory", f"Draft {{count}}.")["success"]
    assert store.replace("memory", f"Draft {{count}}.", f"Ticket #{{count}}")["success"]
    count += 1
    print(count, flush=True)
    time.sleep(0.02)
"""
    writer = start_hermes(hermes, STORE + script)
    ours = []
    try:
        for tree, fish in zip(("oak", "elm", "ash", "fir"), ("cod", "eel", "ray", "gar"), strict=True):
            assert writer.stdout.readline(), writer.stderr.read()
            hermes.ok("add", tree)
            hermes.ok("add", dated(9, "tmp", "Rain"))
            hermes.write({QUEUE: f"memory\t{fish}\n"})
            hermes.ok("gc")
            ours += [tree, fish]
    finally:
        stop.touch()
        writer.wait()
    out, err = writer.stdout.read(), writer.stderr.read()
    writer.communicate()
    assert writer.returncode == 0, err
    hermes.ok("commit")
    theirs = [f"Ticket #{n}" for n in range(int(out.split()[-1]))]
    expected = ["The build server is called anvil", "Backups run at night", *ours, *theirs]
    assert sorted(hermes.git("show", f"HEAD:{HOT}").split("\n§\n")) == sorted(expected)
    assert hermes.ops().count("capture") > 1
    assert hermes.is_clean


def test_any_text_that_is_accepted_reads_back_and_leaves_room_for_the_next(hermes, witness):
    pieces = ["§", "\n§", "§\n", "\n", "\r", " ", "\xa0", "\x85", "\u2028", "\ufeff", "- ", "[source: a:b]", "x", "語"]
    chance = random.Random(7)
    texts = ["x\n§", "x\n§ \n", "§", "§\nx", "§\n§", "\ufeff \ufeffx"]
    texts += ["".join(chance.choices(pieces, k=chance.randint(1, 5))) for _ in range(24)]
    accepted = 0
    for text in texts:
        for command in (["add", "--"], ["edit", "--", "Tea"], ["edit", "--piece", "--", "four"]):
            hermes.write({HOT: chance.choice(["Tea at four", "Tea at four\n", "Clay\n§\nTea at four"])})
            ran = hermes.run("--json", *command, text)
            if ran.status == 0:
                accepted += 1
                witness.after("add", "The next one")
                assert {ran.json["entry"]["text"], "The next one"} <= set(hermes.texts()), (command, text)
    assert accepted > len(texts)
    witness.check()
