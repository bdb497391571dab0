"""A random walk over two clones, whose indexes are read at random moments and so are built in many orders."""

import random
import re
from datetime import date, timedelta

from tests.history.support import answer, assert_same_as_fresh
from tests.support import MEMORY
from tests.sync.support import share

TOPIC = "memory/topics/ops.md"
SUBJECTS = ("mail relay", "staging server", "backup job", "billing export", "search cluster")
CLAIMS = ("listens on port {}", "times out after {} seconds", "keeps {} old copies")
SLUGS = ("deploy", "review", "heartbeat")
BRANCHES = ("main", "side", "trial")
STEPS = {
    "add": 3, "edit": 2, "forget": 1, "note": 1, "undo": 1, "flush": 1, "rotate": 1, "sync": 3,
    "learn": 6, "reword": 4, "remove": 3, "move": 2, "retitle": 2, "bring_back": 1, "leave_uncommitted": 3,
    "append_log": 3, "overwrite_log": 1, "delete_log": 1, "import_logs": 1, "link": 2,
    "switch": 6, "merge": 5, "rebase": 2, "reset": 1, "amend": 1, "squash": 1, "prune": 1, "wait": 3,
}  # fmt: skip


class Walk:
    """A step may be refused, by memgit or by git. Only the answers afterwards are judged."""

    def __init__(self, origin, seed):
        self.random = random.Random(seed)
        origin.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 1\n", TOPIC: "# Ops\n"})
        self.clones = share(origin)
        for branch in BRANCHES[1:]:
            self.clones[0].git("branch", branch)
        self.store = self.clones[0]
        self.day = date.fromisoformat(origin.today)

    def run(self, steps):
        for name in self.random.choices(list(STEPS), list(STEPS.values()), k=steps):
            self.store = self.random.choices(self.clones, (4, 1))[0]
            self.store.today = str(self.day)
            print(self.store.root.name, name)
            getattr(self, name)()
            command = self.random.choice(self.readers())
            print("   ", command)
            if self.random.random() < 0.25:
                assert_same_as_fresh(self.store, [command])
            elif self.random.random() < 0.6:
                answer(self.store, command)
        self.store = self.clones[0]
        readers = self.readers()
        assert_same_as_fresh(self.store, self.random.sample(readers, len(readers)))

    def readers(self):
        subject = self.random.choice(SUBJECTS)
        earlier_day = self.day - timedelta(self.random.randrange(5))
        past = self.random.choice([*BRANCHES, "HEAD~1", "HEAD~3", "HEAD@{2}", "origin/main", str(earlier_day)])
        log = self.some_log() or MEMORY
        return [
            ("blame",),
            ("blame", self.random.choice([TOPIC, log])),
            ("blame", "--at", past),
            ("search", subject),
            ("search", "--history", subject),
            ("resolve", "--dry-run"),
            ("log",),
            ("log", self.some_entry()),
            ("report",),
            ("diff", past),
            ("add", "--dry-run", self.fact()),
            ("source", self.random.choice([self.some_entry(), self.some_ref()])),
            ("source", "--entries", self.some_ref()),
        ]

    # What the steps choose from. There are so few facts that they often repeat, return and conflict.

    def fact(self):
        claim = self.random.choice(CLAIMS).format(self.random.choice((25, 40, 90)))
        return f"The {self.random.choice(SUBJECTS)} {claim}"

    def section(self, fact=None):
        return f"### {self.random.choice(SLUGS)}\n- {fact or self.fact()}\n- status: ok\n"

    def bullets(self):
        paths = [path for path in (MEMORY, TOPIC) if (self.store.root / path).exists()]
        return [(path, line) for path in paths for line in self.store.read(path).splitlines(True) if line[0] == "-"]

    def some_bullet(self):
        return self.random.choice(self.bullets() or [(MEMORY, "- Nothing is left\n")])

    def some_entry(self):
        return self.some_bullet()[1][2:].partition(" [")[0].strip()

    def some_log(self):
        logs = sorted((self.store.root / "memory/logs").glob("*.md"))
        return f"memory/logs/{self.random.choice(logs).name}" if logs else None

    def some_ref(self):
        """Name a section that some commit had, and that may be gone by now."""
        headings = self.git("grep", "^### ", self.random.choice(("HEAD", "HEAD~2")), "--", "memory/logs")
        sections = re.findall(r"(logs/[-0-9]{10})\.md:### (\w+)", headings)
        return "#".join(self.random.choice(sections or [(f"logs/{self.day}", "deploy")]))

    def swap(self, path, old, new):
        self.store.write({path: self.store.read(path).replace(old, new, 1)})

    def commit(self, files=None):
        # An agent's clock may be behind, which puts a commit before its parent.
        day = self.day - timedelta(self.random.choice((0, 0, 0, 3)))
        self.store.commit(files, day=str(day))

    def git(self, *args):
        return self.store.git(*args, check=False)

    # memgit's writers.

    def add(self):
        self.store.run("add", self.fact(), "--file", self.random.choice((MEMORY, TOPIC)))

    def edit(self):
        self.store.run("edit", self.some_entry(), self.fact())

    def forget(self):
        self.store.run("forget", self.some_entry())

    def note(self):
        slug = self.random.choice(SLUGS)
        fact = self.fact()
        self.store.run("note", slug, f"Lesson: {fact}")
        self.store.run("add", fact, "--source", f"logs/{self.day}#{slug}")

    def undo(self):
        self.store.run("undo", "HEAD")

    def flush(self):
        self.store.run("flush")

    def rotate(self):
        self.day += timedelta(70)
        self.store.today = str(self.day)
        self.store.run("rotate")

    def sync(self):
        self.git("checkout", "-q", "main")
        self.store.run("sync", "--keep", "local")

    # An agent's own edits.

    def leave_uncommitted(self):
        fact = self.fact()
        self.store.append(self.random.choice((MEMORY, TOPIC)), f"- {fact}\n")
        if self.random.random() < 0.7:
            self.store.append(f"memory/logs/{self.day}.md", self.section(fact))

    def learn(self):
        for _ in range(self.random.choice((1, 1, 2, 6))):
            self.leave_uncommitted()
        self.commit()

    def reword(self):
        path, line = self.some_bullet()
        self.swap(path, line, self.random.choice([line.replace("25", "40"), f"{line[:-1]} at night\n"]))
        self.commit()

    def remove(self):
        for _ in range(self.random.choice((1, 1, 6))):
            self.swap(*self.some_bullet(), "")
        self.commit()

    def move(self):
        path, line = self.some_bullet()
        self.swap(path, line, "")
        self.store.append(TOPIC if path == MEMORY else MEMORY, line)
        self.commit()

    def retitle(self):
        path, line = self.some_bullet()
        day = self.day - timedelta(self.random.randrange(4))
        above = self.random.choice([f"## {day}\n", f"# {day}\n### Notes\n", "### Notes\n", "```\ncode\n```\n"])
        self.swap(path, line, above + line)
        self.commit()

    def link(self):
        """Write a file that an entry links to, or delete it, which `report` traces to its commit."""
        path = "memory/topics/plan.md"
        if (self.store.root / path).exists():
            self.commit({path: None})
        else:
            self.store.append(MEMORY, "- See [the plan](topics/plan.md)\n")
            self.commit({path: f"| Fact |\r\n|---|\r\n| {self.fact()} |\r\n"})

    def bring_back(self):
        self.git("checkout", "HEAD~3", "--", MEMORY)
        self.commit()

    def append_log(self):
        self.store.append(self.some_log() or f"memory/logs/{self.day}.md", self.section())
        self.commit()

    def overwrite_log(self):
        self.commit({self.some_log() or f"memory/logs/{self.day}.md": self.section()})

    def delete_log(self):
        if log := self.some_log():
            self.commit({log: None})

    def import_logs(self):
        for age in self.random.sample(range(1, 30), 4):
            self.store.append(f"memory/logs/{self.day - timedelta(age)}.md", self.section())
        self.commit()

    def wait(self):
        self.day += timedelta(self.random.choice((1, 1, 5)))

    # Plain git.

    def switch(self):
        branch = self.random.choice(BRANCHES)
        self.git("branch", branch, self.random.choice(("HEAD", "HEAD~2")))
        self.git("checkout", "-q", "-f", branch)

    def merge(self):
        unmerged = self.git("branch", "--all", "--no-merged", "HEAD", "--format=%(refname)").split()
        others = self.random.sample(unmerged, min(len(unmerged), self.random.choice((1, 1, 1, 2))))
        how = self.random.choice(("-Xours", "-Xtheirs", "-sours", "--no-ff", "--squash"))
        self.git("merge", "-q", "--no-commit", how, *others)
        # Conflicts are committed as they stand, markers and all.
        self.commit()

    def rebase(self):
        self.git("rebase", "-q", "-Xtheirs", self.random.choice(BRANCHES))
        self.git("rebase", "--abort")

    def reset(self):
        self.git("reset", "-q", self.random.choice(("--hard", "--mixed")), "HEAD~2")

    def amend(self):
        self.leave_uncommitted()
        self.git("commit", "-q", "-a", "--amend", "--no-edit")

    def squash(self):
        self.git("reset", "-q", "--soft", "HEAD~3")
        self.commit()

    def prune(self):
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("gc", "-q", "--prune=now")
