"""Making one attempt: stage, invoke, verify. Nothing here touches the live files."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memgit.agents.trees import sha256
from memgit.errors import MemgitError, RefusedError
from memgit.formats.text import plain_text
from memgit.gate.rules.new_secrets import refuse_secret
from memgit.messages import counted
from memgit.reflect.agents import out_of_time
from memgit.reflect.attempts import Attempt, Phase
from memgit.reflect.brief import Brief
from memgit.reflect.coverage import SIDECAR, Sidecar, import_sidecar, require_examined
from memgit.reflect.options import Mode
from memgit.reflect.replies import read_reply, spell_out
from memgit.reflect.retention import check_retention, read_lines, read_records
from memgit.reflect.roster import CHARTER, TIERS, Memory
from memgit.reflect.schemas import worker_schema
from memgit.reflect.staging import StagingFolder, as_json, open_staging_folder, staging_failed
from memgit.reflect.supervisor import Supervisor


@dataclass(frozen=True)
class Correction:
    """What an agent needs to repair earlier attempts: the memory before the first, the audit, and their reports."""

    original: Memory
    audit: Mapping[str, Any]
    reports: list[dict[str, Any]]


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


class _Worker:
    def __init__(self, attempt: Attempt, brief: Brief, staging: StagingFolder, correction: Correction | None) -> None:
        self._attempt = attempt
        self._brief = brief
        self._staging = staging
        self._correction = correction
        self._inventory = brief.corpus.inventory if brief.corpus else None
        self._sidecar: Sidecar | None = None
        if self._inventory:
            self._sidecar = import_sidecar(attempt.nonce, attempt.commander.id, self._inventory)

    def run(self, supervisor: Supervisor) -> None:
        """Raise at the first check that fails. The attempt keeps the names of those before it."""
        request = self._stage_request()
        output = self._ask(request, supervisor)
        reply = self._read_reply(output, request)
        staged = self._read_staged_memory()
        self._check_digests(staged, reply)
        self._check_new_text(staged)
        self._check_retention(staged, reply)
        self._check_coverage(reply)
        self._attempt.staged = staged
        self._attempt.phase = Phase.VERIFIED

    def _stage_request(self) -> dict[str, Any]:
        attempt = self._attempt
        commander = attempt.commander
        staging = self._staging
        # The outputs come first, since the prompts and the rest of the request depend on them.
        memory = self._stage_memory()
        coverage = staging.add_output(SIDECAR, as_json(self._sidecar.blank)) if self._sidecar else None
        correction = self._stage_correction()
        role = "correction" if correction else "worker"
        reply_schema = worker_schema(
            self._brief.mode,
            commander.id,
            attempt.nonce,
            self._inventory,
            is_correction=bool(correction),
            extra=self._brief.extra_schema,
        )
        return {
            **self._brief.start_request(role, self._choose_prompts(), attempt.nonce, staging),
            "commander": {"id": commander.id, "name": commander.name},
            "charter": staging.add_evidence(CHARTER, commander.charter),
            "memory": memory,
            "l1_index": self._stage_l1_index(),
            "rule_roots": [str(root) for root in commander.rule_roots],
            "coverage": coverage,
            "correction": correction,
            "reply_schema": reply_schema,
        }

    def _stage_memory(self) -> dict[str, str]:
        paths = {}
        for tier, name in TIERS.items():
            data = self._attempt.before[tier]
            if tier in self._brief.mode.writable_tiers:
                paths[tier] = self._staging.add_output(name, data)
            else:
                paths[tier] = self._staging.add_evidence(name, data)
        return paths

    def _stage_l1_index(self) -> str:
        records = read_records(self._attempt.before["l1"])
        rows = [{"line": record.number, "tier": record.tier, "sha256": record.id} for record in records]
        return self._staging.add_evidence("l1-index.json", as_json(rows))

    def _stage_correction(self) -> dict[str, Any] | None:
        if self._correction is None:
            return None
        commander = self._attempt.commander
        return {
            "round": self._attempt.round,
            "original": self._staging.add_memory("original", self._correction.original),
            "live": {tier: str(self._brief.home / commander.path_of(tier)) for tier in TIERS},
            "audit": self._staging.add_evidence("audit.json", as_json(self._correction.audit)),
            "reports": self._staging.add_evidence("reports.json", as_json(self._correction.reports)),
        }

    def _choose_prompts(self) -> list[str]:
        prompts = ["worker", self._brief.mode.value]
        if self._staging.writable:
            prompts.append("editing")
        if self._correction:
            prompts.append("correction")
        return prompts

    def _ask(self, request: Mapping[str, Any], supervisor: Supervisor) -> bytes:
        try:
            output = self._brief.agent.ask(request, self._staging, supervisor)
        finally:
            self._record_progress()
        if output.strip():
            self._attempt.phase = Phase.REPLIED
        self._attempt.passed.append("process-status")
        return output

    def _record_progress(self) -> None:
        """Note how far the agent got, going by its sidecar alone, since it may have crashed."""
        attempt = self._attempt
        if self._sidecar is None:
            attempt.phase = Phase.NO_REPLY
            return
        try:
            attempt.coverage_rows = self._sidecar.count_filled(self._staging.read_output(SIDECAR))
        except (MemgitError, OSError):
            attempt.phase = Phase.COVERAGE_INVALID
            return
        is_complete = attempt.coverage_rows == self._sidecar.row_count
        attempt.phase = Phase.COVERAGE_SEALED if is_complete else Phase.COVERAGE_INCOMPLETE

    def _read_reply(self, output: bytes, request: Mapping[str, Any]) -> Mapping[str, Any]:
        reply = read_reply(output, request["reply_schema"], self._brief.allowed_secrets)
        self._attempt.reply = reply
        self._attempt.passed += ["reply-schema", "reply-secrets"]
        if reply["blockers"]:
            message = f"the agent reports {counted(len(reply['blockers']), 'blocker')}"
            raise RefusedError("blocked", message, "deal with what it reports, then run again")
        return reply

    def _read_staged_memory(self) -> Memory:
        self._staging.check()
        self._attempt.passed.append("allowed-paths")
        staged = dict(self._attempt.before)
        for tier in self._brief.mode.writable_tiers:
            staged[tier] = self._staging.read_output(TIERS[tier]) or b""
        return staged

    def _check_digests(self, staged: Memory, reply: Mapping[str, Any]) -> None:
        for tier in TIERS:
            if reply["staged_sha256"][tier] != sha256(staged[tier]):
                raise RefusedError("wrong-digest", f"the reply's staged_sha256.{tier} is not the staged file's digest")
        self._attempt.passed.append("staged-digests")

    def _check_new_text(self, staged: Memory) -> None:
        """Refuse a new secret, and a file that is no longer UTF-8."""
        for tier in self._brief.mode.writable_tiers:
            before = self._attempt.before[tier]
            after = staged[tier]
            if after == before:
                continue
            what = f"the agent's copy of {TIERS[tier]}"
            refuse_secret(_text_to_scan(tier, after), what, self._brief.allowed_secrets, _text_to_scan(tier, before))
            if _is_utf8(before) and not _is_utf8(after):
                raise RefusedError("encoding", f"{what} is no longer UTF-8 text")
        self._attempt.passed.append("staged-secrets")

    def _check_retention(self, staged: Memory, reply: Mapping[str, Any]) -> None:
        if self._brief.mode is not Mode.REFLECTOR:
            return
        actions = reply["l1_retention"]
        base = self._attempt.before
        # A correction may start again from the original, and so bring back records that were wrongly removed.
        if self._correction and actions["base"] == "original":
            base = self._correction.original
        check_retention(base["l1"], staged["l1"], actions, self._attempt.commander.rule_roots)
        self._attempt.passed.append("l1-retention")

    def _check_coverage(self, reply: Mapping[str, Any]) -> None:
        inventory = self._inventory
        if self._sidecar is None or inventory is None:
            return
        claimed = reply["coverage"]
        rows = self._sidecar.check(self._staging.read_output(SIDECAR), claimed["sidecar_sha256"])
        totals = {"files": inventory.file_count, "bytes": inventory.byte_count, "items": inventory.item_count}
        require_examined(claimed, totals)
        self._attempt.dispositions = rows
        self._attempt.passed.append("coverage")


def _text_to_scan(tier: str, data: bytes) -> str:
    """Return what to scan for secrets. JSON's escapes can hide one in L1, so its records are spelled out too."""
    texts = [plain_text(data)]
    if tier == "l1":
        texts += [spell_out(line.fields) for line in read_lines(data) if b"\\" in line.physical]
    return "\n".join(texts)


def _is_utf8(data: bytes) -> bool:
    # UTF-16 without a byte order mark decodes as UTF-8 too, but its NULs give it away.
    if b"\0" in data:
        return False
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return False
    return True
