"""What is the same for every agent of a run, and the part of a request that says so."""

from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

from memgit.model import FORMAT
from memgit.reflect.agents import MAX_OUTPUT_BYTES, Agent
from memgit.reflect.corpus import Corpus
from memgit.reflect.options import Mode
from memgit.reflect.roster import RULES_FOLDER, SHARED_FILES
from memgit.reflect.schemas import Schema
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
    """The sources of an import, and None in any other mode."""
    allowed_secrets: frozenset[str]
    loss_limit: GateSettings | None
    """None if L2 and L3 may lose any number of entries."""
    extra_schema: Schema | None
    """The caller's own fields, which each worker's reply must have too."""
    retracted: tuple[str, ...]
    """The claims that may not return to memory."""
    fleet_run: str | None = None
    """The run to which every commander's commit also belongs. A single commander has none."""

    def start_request(self, role: str, prompts: list[str], nonce: str, staging: StagingFolder) -> dict[str, Any]:
        """Stage the corpus, and return the fields that every role gets. All outputs must be staged already."""
        return {
            "format": FORMAT,
            "role": role,
            "mode": self.mode.value,
            "instructions": _read_prompts([*prompts, "conduct"]),
            "nonce": nonce,
            "model": self.agent.model,
            "today": self.today.isoformat(),
            "since": self.since.isoformat() if self.since else None,
            "home": str(self.home),
            "guides": [str(self.home / path) for path in _GUIDES if (self.home / path).is_file()],
            "retracted": self.retracted,
            "writable": staging.writable,
            "sources": staging.add_corpus(self.corpus) if self.corpus else None,
            "limits": {"output_bytes": MAX_OUTPUT_BYTES, "file_bytes": MAX_FILE_BYTES, "mass_loss": self._mass_loss()},
        }

    def _mass_loss(self) -> dict[str, int] | None:
        if self.loss_limit is None:
            return None
        return {"percent": self.loss_limit.mass_loss_percent, "entries": self.loss_limit.mass_loss_minimum}


def _read_prompts(names: list[str]) -> str:
    folder = files("memgit.reflect") / "prompts"
    return "\n".join((folder / f"{name}.md").read_text("utf-8") for name in names)
