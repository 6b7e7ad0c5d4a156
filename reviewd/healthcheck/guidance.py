"""Checks that every guidance file can be read, so that a broken one shows before a review waits for it."""

from collections.abc import Iterator

from reviewd.errors import Failure
from reviewd.guidance.folder import GuidanceFolder
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.healthcheck.words import counted
from reviewd.records.health import HealthCheck
from reviewd.records.outcome import Fault


def guidance(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    folder = GuidanceFolder(evidence.home.guidance)
    faults = []
    for name in folder.own:
        try:
            folder.load(name)
        except (Failure, OSError) as error:
            faults.append(Fault.of(error))
    yield from (HealthCheck.of("guidance", fault) for fault in faults)
    if folder.own and not faults:
        yield HealthCheck(name="guidance", detail=f"{counted(len(folder.own), 'file')} of your own can be read.")
