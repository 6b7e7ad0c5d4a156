"""Local branches that stand on each other."""

import pytest

from reviewd.forges.local import LocalForge
from tests.support import Repository


@pytest.fixture
def clone(tmp_path):
    clone = Repository(tmp_path / "shop")
    clone.commit({"README.md": "# Shop\n"}, "Start")
    for name, below in (("one", "main"), ("two", "one"), ("three", "two"), ("alone", "main")):
        clone.branch(name, below)
        clone.commit({f"{name}.py": "pass\n"}, f"Add {name}")
    return clone


def scan(clone, tracked=()):
    return {change.branch: change for change in LocalForge(str(clone.path)).scan(list(tracked)).changes}


def layers(clone, changes):
    """Returns each branch's target, and the files in its diff."""
    return {
        name: (change.target, clone.git("diff", "--name-only", change.fork_point, change.head))
        for name, change in changes.items()
    }


def test_each_layer_is_compared_with_the_one_below_also_after_that_is_amended(clone):
    expected = {
        "alone": ("main", "alone.py"),
        "one": ("main", "one.py"),
        "two": ("one", "two.py"),
        "three": ("two", "three.py"),
    }
    before = scan(clone)
    assert layers(clone, before) == expected
    assert before["three"].title == "Add three"

    clone.checkout("one")
    clone.git("commit", "--amend", "-m", "Add the first")
    after = scan(clone, before.values())
    assert layers(clone, after) == expected
    assert [LocalForge(str(clone.path)).refresh(change) for change in after.values()] == list(after.values())


def test_a_layer_targets_the_default_branch_once_the_one_below_has_landed(clone):
    before = scan(clone)
    clone.checkout("main")
    clone.git("merge", "--ff-only", "one")
    after = layers(clone, scan(clone, before.values()))
    assert (after["two"], after["three"]) == (("main", "two.py"), ("two", "three.py"))
