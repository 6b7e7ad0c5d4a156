"""Runs the operator's cycles until the process is interrupted."""

import time
from collections.abc import Callable

from reviewd.config.started import settings_of
from reviewd.errors import Failure
from reviewd.merging.operator import Operator
from reviewd.records.outcome import Fault

POLL_SECONDS = 0.5


def keep_operating(operator: Operator, report: Callable[[Fault], None]) -> None:
    """Runs a cycle whenever one is due, and reports each fault once.

    The settings are read again each time. While they are broken no cycle runs, but the loop goes on.
    """
    fault: Fault | None = None
    while True:
        previous = fault
        try:
            settings = settings_of(operator.home)
            if not settings.operate or any(map(operator.is_due, settings.operate)):
                fault = operator.run(settings).fault
        except (Failure, OSError) as error:
            fault = Fault.of(error)
            if fault != previous:
                operator.record(fault)
        if fault and fault != previous:
            report(fault)
        time.sleep(POLL_SECONDS)
