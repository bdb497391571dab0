"""One agent's attempt at one commander: stage, invoke, verify. Nothing here touches the live files."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from memgit.agents.trees import sha256
from memgit.errors import MemgitError, RefusedError
from memgit.formats.text import plain_text
from memgit.gate.rules.new_secrets import refuse_secret
from memgit.messages import counted
from memgit.reflect.agents import out_of_time
from memgit.reflect.brief import Brief
from memgit.reflect.coverage import SIDECAR, Sidecar, import_sidecar
from memgit.reflect.replies import Mode, read_reply, spell_out, worker_schema
from memgit.reflect.retention import check_retention, read_lines
from memgit.reflect.roster import CHARTER, TIERS, Commander, Memory
from memgit.reflect.staging import StagingFolder, as_json, new_nonce, open_staging_folder
from memgit.reflect.supervisor import Supervisor


class Phase(StrEnum):
    """How far an attempt got. The three about coverage are those of an import that gave no reply."""

    NOT_STARTED = "not-started"
    NO_REPLY = "no-reply"
    COVERAGE_INVALID = "coverage-invalid"
    COVERAGE_INCOMPLETE = "coverage-incomplete"
    COVERAGE_SEALED = "coverage-sealed"
    REPLIED = "replied"
    VERIFIED = "verified"
    PUBLISHED = "published"


@dataclass(frozen=True)
class Correction:
    """What an agent needs to repair an earlier attempt."""

    original: Memory
    audit: Mapping[str, Any]
    reports: list[dict[str, Any]]


@dataclass
class Attempt:
    """Filled in as the attempt goes on. `round` is 0 for the first, and counts corrections after that."""

    commander: Commander
    round: int
    before: Memory
    nonce: str = field(default_factory=new_nonce)
    phase: Phase = Phase.NOT_STARTED
    elapsed_seconds: float = 0.0
    reply: Mapping[str, Any] | None = None
    staged: Memory | None = None
    coverage_rows: int = 0
    dispositions: Sequence[Mapping[str, Any]] = ()
    passed: list[str] = field(default_factory=list)
    """The names of the checks that it has passed."""
    error: MemgitError | None = None
    run: str | None = None
    commit: str | None = None

    @property
    def after(self) -> Memory:
        return self.before if self.error or self.staged is None else self.staged

    @property
    def changed_tiers(self) -> list[str]:
        return [tier for tier in TIERS if self.after[tier] != self.before[tier]]


def run_worker(attempt: Attempt, brief: Brief, supervisor: Supervisor, correction: Correction | None) -> None:
    """Record in `attempt` either verified files or an error."""
    started = time.monotonic()
    try:
        if supervisor.seconds_left == 0:
            raise out_of_time("the deadline passed before this agent's turn")
        with open_staging_folder() as staging:
            _Worker(attempt, brief, staging, correction).run(supervisor)
    except MemgitError as error:
        attempt.error = error
    except OSError as error:
        attempt.error = staging_failed(error)
    attempt.elapsed_seconds = round(time.monotonic() - started, 1)


def staging_failed(error: OSError) -> MemgitError:
    message = f"{error.filename or 'the staging folder'}: {error.strerror or error}"
    return MemgitError("io", message, "check the permissions and free space there, then try again")


class _Worker:
    def __init__(self, attempt: Attempt, brief: Brief, staging: StagingFolder, correction: Correction | None) -> None:
        self._attempt = attempt
        self._brief = brief
        self._staging = staging
        self._correction = correction
        self._inventory = brief.corpus.inventory if brief.corpus else None
        self._sidecar: Sidecar | None = None
        if self._inventory:
            ids = [item.item_id for item in self._inventory.items]
            self._sidecar = import_sidecar(attempt.nonce, attempt.commander.id, self._inventory.aggregate_sha256, ids)

    def run(self, supervisor: Supervisor) -> None:
        attempt, brief = self._attempt, self._brief
        request = self._stage_request()
        try:
            output = brief.agent.ask(request, self._staging, supervisor)
        finally:
            attempt.phase, attempt.coverage_rows = self._progress()
        if output.strip():
            attempt.phase = Phase.REPLIED
        attempt.passed.append("process-status")
        attempt.reply = reply = read_reply(output, request["reply_schema"], brief.allowed_secrets)
        attempt.passed += ["reply-schema", "reply-secrets"]
        if reply["blockers"]:
            message = f"the agent reports {counted(len(reply['blockers']), 'blocker')}"
            raise RefusedError("blocked", message, "deal with what it reports, then run again")
        self._staging.check()
        attempt.passed.append("allowed-paths")
        outputs = {tier: self._staging.read_output(TIERS[tier]) or b"" for tier in brief.mode.writable_tiers}
        staged = {**attempt.before, **outputs}
        self._check_memory(staged, reply)
        self._check_coverage(reply)
        attempt.staged, attempt.phase = staged, Phase.VERIFIED

    def _stage_request(self) -> dict[str, Any]:
        attempt, brief, staging, commander = self._attempt, self._brief, self._staging, self._attempt.commander
        memory = {}
        for tier, name in TIERS.items():
            add = staging.add_output if tier in brief.mode.writable_tiers else staging.add_evidence
            memory[tier] = add(name, attempt.before[tier])
        coverage = self._sidecar and staging.add_output(SIDECAR, as_json(self._sidecar.blank))
        records = [{"line": r.number, "tier": r.tier, "sha256": r.id} for r in read_lines(attempt.before["l1"]) if r.id]
        correction = self._correction and {
            "round": attempt.round,
            "original": staging.add_memory("original", self._correction.original),
            "live": {tier: str(brief.home / commander.path_of(tier)) for tier in TIERS},
            "audit": staging.add_evidence("audit.json", as_json(self._correction.audit)),
            "reports": staging.add_evidence("reports.json", as_json(self._correction.reports)),
        }
        prompts = ["worker", brief.mode.value, *(["editing"] if staging.writable else [])]
        role, prompts = ("correction", [*prompts, "correction"]) if correction else ("worker", prompts)
        return {
            **brief.request(role, prompts, attempt.nonce, staging),
            "commander": {"id": commander.id, "name": commander.name},
            "charter": staging.add_evidence(CHARTER, commander.charter),
            "memory": memory,
            "l1_index": staging.add_evidence("l1-index.json", as_json(records)),
            "rule_roots": [str(root) for root in commander.rule_roots],
            "coverage": coverage,
            "correction": correction,
            "reply_schema": worker_schema(
                brief.mode,
                commander.id,
                attempt.nonce,
                self._inventory,
                is_correction=bool(correction),
                extra=brief.extra_schema,
            ),
        }

    def _progress(self) -> tuple[Phase, int]:
        if self._sidecar is None:
            return Phase.NO_REPLY, 0
        try:
            filled = self._sidecar.count_filled(self._staging.read_output(SIDECAR))
        except (MemgitError, OSError):
            return Phase.COVERAGE_INVALID, 0
        return Phase.COVERAGE_SEALED if filled == self._sidecar.row_count else Phase.COVERAGE_INCOMPLETE, filled

    def _check_memory(self, staged: Memory, reply: Mapping[str, Any]) -> None:
        attempt, brief = self._attempt, self._brief
        if wrong := [tier for tier in TIERS if reply["staged_sha256"][tier] != sha256(staged[tier])]:
            raise RefusedError("wrong-digest", f"the reply's staged_sha256.{wrong[0]} is not the staged file's digest")
        attempt.passed.append("staged-digests")
        for tier in brief.mode.writable_tiers:
            if staged[tier] != attempt.before[tier]:
                text, earlier = _readable(tier, staged[tier]), _readable(tier, attempt.before[tier])
                refuse_secret(text, f"the staged {TIERS[tier]}", brief.allowed_secrets, earlier)
                if _is_utf8(attempt.before[tier]) and not _is_utf8(staged[tier]):
                    raise RefusedError("encoding", f"the staged {TIERS[tier]} is no longer UTF-8 text")
        attempt.passed.append("staged-secrets")
        if brief.mode is Mode.REFLECTOR:
            actions, base = reply["l1_retention"], attempt.before
            if self._correction and actions["base"] == "original":
                base = self._correction.original
            check_retention(base["l1"], staged["l1"], actions, attempt.commander.rule_roots)
            attempt.passed.append("l1-retention")

    def _check_coverage(self, reply: Mapping[str, Any]) -> None:
        if self._sidecar is None or self._inventory is None:
            return
        claimed, inventory = reply["coverage"], self._inventory
        rows = self._sidecar.check(self._staging.read_output(SIDECAR), claimed["sidecar_sha256"])
        totals = {"files": inventory.file_count, "bytes": inventory.byte_count, "items": inventory.item_count}
        require_examined(claimed, totals)
        self._attempt.dispositions = rows
        self._attempt.passed.append("coverage")


def require_examined(claimed: Mapping[str, Any], totals: Mapping[str, int]) -> None:
    for unit, total in totals.items():
        if (examined := claimed[f"{unit}_examined"]) != total:
            raise RefusedError("coverage-incomplete", f"the agent examined {examined} of {total} {unit}")


def _readable(tier: str, data: bytes) -> str:
    """Return what to scan for secrets. JSON's escapes can hide one in L1, so its records are spelled out too."""
    records = [spell_out(line.fields) for line in read_lines(data) if b"\\" in line.physical] if tier == "l1" else []
    return "\n".join([plain_text(data), *records])


def _is_utf8(data: bytes) -> bool:
    """UTF-16 without a byte order mark decodes as UTF-8 too, but its NULs give it away."""
    return b"\0" not in data and data.decode("utf-8", "ignore").encode() == data
