"""Checks that each repository's sandbox passes its self-test, and that its dependencies could be installed."""

from collections.abc import Iterator

from reviewd.errors import Failure
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.records.health import HealthCheck, HealthStatus


def sandbox(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Reviews arrive without a sandbox, so its faults only degrade health."""
    for table in evidence.settings.sandbox:
        # Most people have no sandbox, and need not pay for these imports.
        from reviewd.sandbox.dependencies import require_last_install
        from reviewd.sandbox.sandbox import Sandbox

        try:
            tested = Sandbox(evidence.home, table)
            require_last_install(tested)
        except Failure as failure:
            detail = f"The changes of {table.repo} are not run. {failure.message}"
            yield HealthCheck(name="sandbox", status=HealthStatus.DEGRADED, detail=detail, fix=failure.fix)
        else:
            yield HealthCheck(name="sandbox", detail=f"{tested.confiner.name} passed its self-test for {table.repo}.")
