"""Stores in which a command could easily hit the wrong entry."""

from tests import memories
from tests.support import MEMORY

SINCE = "2026-01-14"
OPS = "memory/topics/ops.md"
ODD = "memory/topics/it's $(touch pwned).md"
HOSTILE = 'Don\'t run `touch pwned`, "$(touch pwned)" or </script>'
NEWSLETTER = "Write the spring newsletter"

_OLD_MEMORY = f"""\
# Memory

## Staging
- Needs the VPN for every login
- Staging uses port 7443 [source: logs/2026-01-01#ports]
- Ask Noor before a restart

## Production
- Needs the VPN for every login
- The cache TTL is 30 minutes
- Backups run at night

## Work
- [rule] The retry limit is 3
- OPS-7 is open
- Do not deploy on a Friday
- Invoices go out by post
- [rule] Never share the door code
- See [ops](topics/ops.md)

## Next Priorities
- {NEWSLETTER}
"""


def _log(day, *lines):
    return {f"memory/logs/{day}.md": "### ports\n" + "".join(f"- {line}\n" for line in lines)}


def tangled(box):
    """Twins in two sections and in two files, three rivals, protected entries, hostile text and edits on disk."""

    def change(old, new):
        assert old in box.read()
        box.write({MEMORY: box.read().replace(old, new, 1)})

    def add_port(port, day):
        change("- Ask Noor", f"- Staging uses port {port} [source: logs/{day}#ports]\n- Ask Noor")
        box.commit(_log(day, f"Staging uses port {port}"), day=day)

    box.git("init", "-q")
    box.write({OPS: "## Production\n- Backups run at night\n- The cache TTL is 30 minutes\n"})
    box.write({ODD: f"## Next Priorities\n- {NEWSLETTER}\n", MEMORY: _OLD_MEMORY})
    box.commit(_log("2026-01-01", "Staging uses port 7443"), day="2026-01-01")
    add_port(8443, "2026-01-03")
    change("at night\n", "at night\n- The cache TTL is 45 minutes\n")
    change("limit is 3\n", "limit is 3\n- The retry limit is 5\n")
    add_port(9443, "2026-01-05")

    box.today = "2026-01-16"
    box.ok("forget", f"{OPS}:2")
    box.ok("forget", f"{MEMORY}:4")
    box.ok("edit", "on a Friday", "Do deploy on a Friday")
    box.ok("add", "Ask Noor before a restart", "--section", "Production")
    box.ok("add", "The lobby plant is thirsty", "--section", "Work")
    box.ok("forget", "lobby plant")
    change("- Invoices go out by post\n", "")
    box.append(OPS, "- Invoices go out by post\n")
    box.commit(_log("2026-01-16", "OPS-7 is resolved", "Wrote the spring newsletter"))

    box.today = "2026-01-20"
    change("## Staging\n", "## Staging\n- Lunch is at noon\n")
    change("- [rule] Never share the door code\n", "")
    box.append(OPS, f"- Lunch is at noon\n- {HOSTILE}\n")
    return box


def claude_code(box):
    """Each memory is a note and its line in the index. One is new, one reworded, one forgotten and one unlisted."""
    box.today = "2026-01-02"
    wheel = memories.note("wheel", "The wheel's pedal sticks", "The pedal of the wheel sticks.")
    memories.start(box, {"project_wheel.md": wheel})
    box.today = "2026-01-15"
    box.ok("edit", memories.FACT, memories.FACT.replace("7310", "7320"))
    box.ok("forget", memories.GLAZE)
    box.append(memories.INDEX, "- [Clay](project_clay.md) — order stoneware monthly\n")
    box.commit({"project_clay.md": memories.note("clay", "Where clay comes from", "Order stoneware from the mill.")})
    box.today = "2026-01-20"
    return box
