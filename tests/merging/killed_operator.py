"""An operator in a process of its own, which is killed at the first step at which none has been killed yet.

Whatever the operator does stands between two writes to its journal, so a kill on each side of every write is a kill
at every step.
"""

import multiprocessing
import os
import signal

from reviewd.config.started import settings_of
from reviewd.home import Home
from reviewd.merging import Operator
from reviewd.merging.journal import OperatorAction, OperatorJournal
from reviewd.storage import append_line, read_lines

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload([__name__, "reviewd.agents.api.chat", "reviewd.forges.gitea.controls"])


def cycle_despite_kills(log):
    """Start operators until one lives through a cycle. `log` keeps the steps at which the others died."""
    while True:
        process = FORKS.Process(target=_operate, args=(log, dict(os.environ)))
        process.start()
        process.join()
        if process.exitcode != -signal.SIGKILL:
            assert process.exitcode == 0
            return


def _operate(log, environment):
    def die_once(side, entry):
        # A deployment that was begun is not run again, so it takes two to be killed before one and after one.
        about = "" if entry.act is OperatorAction.DEPLOY else entry.number
        if (step := f"{side} {entry.act} {about} {entry.state} {entry.commented}").encode() not in read_lines(log):
            append_line(log, step)
            os.kill(os.getpid(), signal.SIGKILL)

    def write_with_kills(journal, entry):
        die_once("before", entry)
        write(journal, entry)
        die_once("after", entry)
        return entry

    os.environ.clear()
    os.environ.update(environment)
    write, OperatorJournal.write = OperatorJournal.write, write_with_kills
    home = Home.locate()
    outcome = Operator(home, lambda settings: None, print).run(settings_of(home))
    assert not outcome.fault, outcome.fault
