"""What is the same for every agent of a run, and the part of a request that says so."""

from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

from memgit.model import FORMAT
from memgit.reflect.agents import MAX_OUTPUT_BYTES, Agent
from memgit.reflect.inventory import Corpus
from memgit.reflect.replies import Mode, Schema
from memgit.reflect.roster import RULES_FOLDER, SHARED_FILES
from memgit.reflect.staging import StagingFolder
from memgit.store.files import MAX_FILE_BYTES
from memgit.store.settings import GateSettings

_GUIDES = (*SHARED_FILES, f"{RULES_FOLDER}/WORKSPACE.md", f"{RULES_FOLDER}/learnings/COMMANDER_GUIDE.md")


@dataclass(frozen=True)
class Brief:
    home: Path
    mode: Mode
    agent: Agent
    today: date
    since: date | None
    corpus: Corpus | None
    allowed_secrets: frozenset[str]
    loss_limit: GateSettings | None
    """None if L2 and L3 may lose any number of entries."""
    extra_schema: Schema | None
    """What the caller wants of each worker besides."""
    retracted: tuple[str, ...]

    def request(self, role: str, prompts: list[str], nonce: str, staging: StagingFolder) -> dict[str, Any]:
        """Return the fields that every role gets. The stage must have its outputs already."""
        loss = self.loss_limit and {
            "percent": self.loss_limit.mass_loss_percent,
            "entries": self.loss_limit.mass_loss_minimum,
        }
        return {
            "format": FORMAT,
            "role": role,
            "mode": self.mode.value,
            "instructions": _read_prompts([*prompts, "conduct"]),
            "nonce": nonce,
            "model": self.agent.model,
            "today": self.today.isoformat(),
            "since": self.since and self.since.isoformat(),
            "home": str(self.home),
            "guides": [str(self.home / path) for path in _GUIDES if (self.home / path).is_file()],
            "retracted": self.retracted,
            "writable": staging.writable,
            "sources": staging.add_corpus(self.corpus),
            "limits": {"output_bytes": MAX_OUTPUT_BYTES, "file_bytes": MAX_FILE_BYTES, "mass_loss": loss},
        }


def _read_prompts(names: list[str]) -> str:
    folder = files("memgit.reflect") / "prompts"
    return "\n".join((folder / f"{name}.md").read_text("utf-8") for name in names)
