import pytest

from reviewd.atlas.changes import recent_changes
from reviewd.atlas.overlaps import meetings
from reviewd.config import Settings
from reviewd.stages import discovery, mapping, review
from reviewd.stages.context import StageContext

FILES = {
    "shop/__init__.py": "",
    "shop/api.py": "from shop.billing import refund\n\ndef post(order):\n    return refund(order)\n",
    "shop/billing.py": "def refund(order):\n    return order\n\n\n\ndef charge(order):\n    return order\n",
    "shop/jobs.py": "from shop.billing import charge\n\ndef retry(order):\n    return charge(order)\n",
    "CHANGES.md": "# Changes\n",
}


def branch(repo, name, path, old, new, start="main"):
    repo.branch(name, start)
    repo.commit({path: (repo.path / path).read_text().replace(old, new), "CHANGES.md": f"# {name}\n"}, name)
    repo.checkout("main")


@pytest.fixture
def context(repo, home, models):
    repo.commit(FILES)
    sources = [{"forge": "local", "path": str(repo.path)}]
    return StageContext(home, Settings(sources=sources, models=models.settings(), review={"depth": "quick"}))


@pytest.mark.long
def test_a_review_and_its_reviewer_are_told_of_the_changes_that_it_meets(repo, context, models):
    branch(repo, "queued", "shop/billing.py", "def charge(", "from shop.jobs import retry\n\n\ndef charge(")
    repo.git("merge", "-q", "--no-ff", "queued")
    branch(repo, "reason", "shop/billing.py", "def refund(order)", "def refund(order, why)")
    branch(repo, "twice", "shop/api.py", "return refund(order)", "return refund(refund(order))")
    branch(repo, "rounding", "shop/billing.py", "refund(order):\n    return order", "refund(order):\n    return 1")
    discovery.run(context)
    mapping.run(context)
    review.run(context)
    found = context.artifacts.find("@reason").latest().overlaps
    assert sorted((other.title, other.merged, other.detail) for other in found) == [
        ("Merge branch 'queued'", True, "changed billing, and added a dependency of billing on jobs"),
        ("rounding", False, "also changes refund"),
        ("twice", False, "calls refund, which this change alters"),
    ]
    prompts = [request.prompt for request in models.requests]
    assert any("shop @ twice (open) calls refund, which this change alters" in prompt for prompt in prompts)


def test_the_branches_of_a_stack_do_not_meet_even_after_the_lower_one_has_moved_on(repo, context):
    branch(repo, "lower", "shop/billing.py", "def refund(order)", "def refund(order, why)")
    branch(repo, "upper", "shop/billing.py", "order, why", "order, why, when", start="lower")
    branch(repo, "other", "shop/billing.py", "def refund(order)", "def refund(item)")
    repo.checkout("lower")
    repo.commit({"CHANGES.md": "# More\n"})
    discovery.run(context)
    mapping.run(context)
    open_changes = recent_changes(context.home, context.queue.items()[0].change.repo.key)
    met = {
        frozenset((pair.one.change.branch, pair.other.change.branch)) for pair in meetings(context.home, open_changes)
    }
    assert met == {frozenset(("lower", "other")), frozenset(("upper", "other"))}
