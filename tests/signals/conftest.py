import pytest

from reviewd import signals
from reviewd.config.checks import CheckSettings
from tests.support import a_change


@pytest.fixture
def scan(repo):
    """The signals of a change from one set of files to another, but for those of the path alone."""

    def run(before, after, *, paths=False, checks=None, **change):
        workspace = repo.imported(before, after, signals.redact)
        raised = signals.scan(workspace, a_change(**change), checks or CheckSettings())
        return [signal for signal in raised if paths or signal.check != signals.SignalName.RISKY_PATH]

    return run
