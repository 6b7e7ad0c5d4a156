from datetime import timedelta

import pytest

from reviewd.atlas.chart import chart
from reviewd.clock import now
from reviewd.config import Settings
from reviewd.inbox.atlas import picture
from reviewd.records.decision import Action, Decision
from reviewd.stages import discovery, mapping, review
from reviewd.stages.context import StageContext
from tests.standins.models import ModelServer

FILES = {
    "shop/__init__.py": "",
    "shop/api.py": "from shop.billing import refund\n\ndef post(order):\n    return refund(order)\n",
    "shop/billing.py": "def refund(order):\n    return order\n\n\n\ndef charge(order):\n    return order\n",
    "shop/jobs.py": "from shop.billing import charge\n\ndef retry(order):\n    return charge(order)\n",
    "CHANGES.md": "# Changes\n",
}


@pytest.fixture
def town(repo, home):
    """`queued` has merged, and made billing depend on jobs. Three more branches are open."""

    def branch(name, path, old, new):
        repo.branch(name, "main")
        repo.commit({path: (repo.path / path).read_text().replace(old, new), "CHANGES.md": f"# {name}\n"}, name)
        repo.checkout("main")

    repo.commit(FILES)
    branch("queued", "shop/billing.py", "def charge(", "from shop.jobs import retry\n\n\ndef charge(")
    repo.git("merge", "-q", "--no-ff", "queued")
    branch("reason", "shop/billing.py", "def refund(order)", "def refund(order, why)")
    branch("twice", "shop/api.py", "return refund(order)", "return refund(refund(order))")
    branch(
        "rounding",
        "shop/billing.py",
        "def refund(order):\n    return order",
        "def refund(order):\n    return round(order)",
    )
    with ModelServer() as server:
        sources = [{"forge": "local", "path": str(repo.path)}]
        context = StageContext(home, Settings(sources=sources, models=server.settings(), review={"depth": "quick"}))
        discovery.run(context)
        mapping.run(context)
        yield context, server


def charted(context, days=7):
    repo = context.queue.items()[0].change.repo
    return chart(context.home, repo, now() - timedelta(days=days))


def test_the_chart_shows_new_dependencies_unread_components_and_meetings(town):
    context, _ = town
    drawn = charted(context)
    assert [
        (each.dependency.source, each.dependency.target, each.dependency.new_cycle, each.merged) for each in drawn.new
    ] == [("billing", "jobs", True, True)]
    assert [(each.name, len(each.passages), each.unread) for each in drawn.regions] == [
        ("billing", 3, True),
        ("api", 1, False),
    ]
    met = {frozenset(p.entry.change.branch for p in (each.one, each.other)) for each in drawn.meetings}
    assert met == set(map(frozenset, [("reason", "twice"), ("reason", "rounding"), ("twice", "rounding")]))
    boxes = {box.id: (box.above, box.below) for box in picture(drawn).boxes}
    assert boxes == {"billing": ("not read", "1 merged · 2 open"), "api": ("", "1 open"), "jobs": ("", "")}

    (merged,) = drawn.regions[0].merged
    context.artifacts[merged.entry.change.key].decide(Decision(at=now(), round=1, action=Action.READ))
    assert not charted(context).regions[0].unread
    assert charted(context, days=-1).new == []


def test_a_review_and_its_reviewer_are_told_of_the_changes_that_it_meets(town):
    context, server = town
    review.run(context)
    found = context.artifacts.find("@reason").latest().overlaps
    assert sorted((each.title, each.merged, each.detail) for each in found) == [
        ("Merge branch 'queued'", True, "changed billing, and added a dependency of billing on jobs"),
        ("rounding", False, "also changes refund"),
        ("twice", False, "calls refund, which this change alters"),
    ]
    assert any("shop @ twice (open) calls refund, which this change alters" in each.prompt for each in server.requests)
