"""Tells from a test runner's output that it ran nothing, which most runners report as a success."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

_NO_TESTS = re.compile(
    r"""(?imx)
    \bno\ tests?\ (ran|found|to\ run|were\ (found|executed)|executed|files)\b   # pytest, jest, go, maven, ctest
    | \b(collected|ran|running)\ 0\ (items|tests)\b                             # pytest, unittest, cargo
    | (?<![\d.])0\ (passed|passing|examples|runs|tests)\b                       # cargo, mocha, rspec, minitest
    | \btests(\ run:|:)?\ +0\b                                                  # maven, node
    | ^[=\s]*(\d+\ (skipped|deselected|warnings?),?\ )+in\ [\d.]+s              # pytest, with nothing left to run
    """
)
_SOME_TESTS = re.compile(
    r"""(?imx)
    \b[1-9]\d*\ (passed|passing|examples?|runs|tests?\ (passed|completed))\b
    | \bran\ [1-9]\d*\ tests?\b
    | \btests(\ run:|:)?\ +[1-9]\d*\b(?!\ skipped)
    | ^ok\s+\S+\s+([\d.]+s|\(cached\))(?!.*no\ tests\ to\ run)                  # go
    | \btests\ passed,.*\ out\ of\ [1-9]                                        # ctest
    """
)


def ran_no_tests(output: str) -> bool:
    """Returns whether the output says that no test ran.

    One empty suite among several does not count, nor does output in an unknown format.
    """
    text = _COLOUR.sub("", output)
    return bool(_NO_TESTS.search(text)) and not _SOME_TESTS.search(text)


def ran_some_tests(output: str) -> bool:
    """Returns whether the output says, in a known format, that at least one test ran."""
    return bool(_SOME_TESTS.search(_COLOUR.sub("", output)))
