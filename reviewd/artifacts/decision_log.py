"""Reads and appends to `decisions.jsonl`. Each line ends in a checksum, so that a changed byte is noticed."""

import hashlib
import json
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from reviewd.records.decision import Action, Decision
from reviewd.records.state import DamagedLine
from reviewd.storage import append_line

_WITH_CHECKSUM = re.compile(rb'(?P<fields>.*),"crc32":"(?P<checksum>[0-9a-f]{8})"}', re.DOTALL)


@dataclass(frozen=True)
class DecisionLog:
    decisions: list[Decision]
    damaged_lines: list[DamagedLine]
    """Without those that the person has acknowledged."""


def read_log(path: Path) -> DecisionLog:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        content = b""
    decisions, damaged_lines = [], []
    for number, line in enumerate(_without_torn_end(content).split(b"\n"), start=1):
        line = line.removesuffix(b"\r")
        if decision := _parse(line):
            decisions.append(decision)
        elif not _is_torn(line):
            digest = hashlib.sha256(line).hexdigest()[:16]
            damaged_lines.append(DamagedLine(number, line.decode(errors="replace"), digest))
    acknowledged = {decision.fingerprint for decision in decisions if decision.action is Action.ACKNOWLEDGE}
    return DecisionLog(decisions, [line for line in damaged_lines if line.digest not in acknowledged])


def append_decision(path: Path, decision: Decision) -> None:
    """Appends one line, after cutting off what a crash left of the last one. The caller holds the change's lock."""
    if path.exists():
        content = path.read_bytes()
        intact = _without_torn_end(content)
        if intact != content:
            with path.open("r+b") as log:
                log.truncate(len(intact))
    fields = decision.model_dump_json(exclude_none=True).removesuffix("}")
    append_line(path, f'{fields},"crc32":"{zlib.crc32(fields.encode()):08x}"}}')


def _parse(line: bytes) -> Decision | None:
    """Returns None for a line that is not exactly as it was written, as far as that can be told."""
    try:
        if match := _WITH_CHECKSUM.fullmatch(line):
            is_intact = zlib.crc32(match["fields"]) == int(match["checksum"], 16)
            return Decision.model_validate_json(line) if is_intact else None
        # The first release wrote no checksum. Its lines have only known fields, and name a finding consistently.
        decision = Decision.model_validate_json(line, extra="forbid")
    except ValidationError:
        return None
    versions = [version for version in (decision.before, decision.after) if version]
    return decision if all(version.id == decision.finding for version in versions) else None


def _without_torn_end(content: bytes) -> bytes:
    """Removes a last line that has no line break and no whole JSON object. The person was never told it was saved."""
    last_line = content.rpartition(b"\n")[2]
    try:
        json.JSONDecoder().raw_decode(last_line.decode(errors="replace"))
    except ValueError:
        return content.removesuffix(last_line)
    return content


def _is_torn(line: bytes) -> bool:
    """Returns whether a line is empty, or was cut short by a crash. The first release left such lines in the log.

    A whole line has an `answer` field near its end and a closing brace, and one changed byte cannot remove both.
    """
    return b'"answer":' not in line and not line.endswith(b"}")
