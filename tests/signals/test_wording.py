import pytest

from reviewd.signals import SignalName, wording
from tests.support import a_change


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "WIP: round refunds"},
        {"title": "wip round refunds"},
        {"title": "Round refunds [DO NOT MERGE]"},
        {"title": "Draft: Round refunds"},
        {"description": "Rounds refunds.\r\n\r\nI'm still working on the tests."},
        {"description": "Please don’t merge yet"},
        {"description": "**Do not merge**"},
        {"description": "This is still a work in progress."},
        {"description": "Not ready for review"},
        {"labels": ["bug", "do-not-merge/hold"]},
    ],
)
def test_unfinished(fields):
    [signal] = wording.in_description(a_change(**fields))
    assert (signal.check, signal.path, signal.risky) == (SignalName.IN_PROGRESS, None, False)


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "Wipe drafts on logout"},
        {"title": "Draft releases from tags"},
        {"title": "Do not merge adjacent cells"},
        {"title": "Skip pull requests titled `[WIP]`"},
        {"description": "Checked that it is still working on the old runner."},
        {"description": "<!-- If this is a work in progress, say so -->\n- [ ] Do not merge"},
        {"description": "> Still working on it?\n\nNo, done."},
        {"description": "Bumps x.\n<details>\nWIP: new parser\n</details>"},
        {"title": "Remove WIP", "description": "* wip\n\n* [WIP] tests"},
        {"labels": ["drafting"]},
    ],
)
def test_finished(fields):
    assert list(wording.in_description(a_change(**fields))) == []


def test_only_a_new_comment_counts(scan):
    before = {"a.py": "# WIP: old\n"}
    after = {
        "a.py": "if a:\n    # WIP: old\n    b = 'wip'  # DO NOT MERGE\n# TODO: later\n",
        "node_modules/b.py": "# WIP\n",
    }
    assert [(each.check, each.line) for each in scan(before, after)] == [(SignalName.IN_PROGRESS, 3)]
