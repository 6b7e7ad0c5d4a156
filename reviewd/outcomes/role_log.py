"""The log of `reviewd review --log`. It names no file and quotes no code, so that it can be shared."""

import json
from pathlib import Path

from reviewd.errors import Cause
from reviewd.records.review import Review
from reviewd.storage import append_line


def append_roles(log: Path, review: Review, cause: Cause | None = None) -> None:
    """Appends one line for each role of the round. `cause` is why the round stopped early, if it did."""
    common = {"format": 1, "at": review.finished_at.isoformat(), "status": review.status, "cause": cause}
    for role_pass in review.passes:
        if role_pass.error:
            outcome = "failed"
        elif role_pass.cut_short:
            outcome = "cut_short"
        else:
            outcome = "stopped" if cause else "done"
        findings = sum(finding.by == role_pass.role for finding in review.findings)
        result = {"role": role_pass.role, "model": role_pass.model.name, "outcome": outcome, "findings": findings}
        cost = role_pass.usage.model_dump() | {"seconds": role_pass.seconds}
        append_line(log, json.dumps(common | result | cost))
    if not review.passes:
        append_line(log, json.dumps(common | {"role": None, "outcome": "stopped" if cause else "carried"}))
