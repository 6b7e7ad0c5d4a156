"""What models are shown and may look up, and the passes beside the lead."""

import re

import pytest

from reviewd import agents
from reviewd.forges.clone import Clone
from reviewd.records.change import Call as Recommended
from reviewd.records.changemap import EdgeOrigin
from reviewd.records.review import Depth, ReviewStatus
from reviewd.rounds import targets
from tests.shop import REFUNDS, finding, quote
from tests.standins.models import BAD_REQUEST, Call
from tests.support import Repository

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"
BIG = "".join(f"value_{number} = compute({number})\n" for number in range(800))


def look_up(shop, *calls):
    """The review, and what the tools answered."""
    shop.answer(lambda request: None if request.results else list(calls))
    return shop.review(), shop.requests()[-1].results


def test_the_tools_read_the_change_and_nothing_outside_it(shop):
    review, results = look_up(
        shop,
        Call("read", path=REFUNDS, start=10, count=1, side="old"),
        Call("list", folder="shop"),
        Call("search", pattern="entries\\.app", glob="*.py"),
        Call("history", path="shop/ledger.py"),
        Call("definition", name="record"),
        Call("callers", name="record"),
        Call("diff", path=""),
        Call("read", path="../../../../etc/passwd"),
        Call("search", pattern="(unclosed"),
        Call("history", path="a\0b"),
        Call("read", path=REFUNDS, repo="other"),
    )
    expected = [
        "10       check(order, amount)",
        "__init__.py\nledger.py\nrefunds.py",
        "shop/ledger.py:2: order.entries.append(amount)",
        "alice: Start the shop",
        "1   def record(order, amount):",
        "shop/refunds.py::refund (line 11): record(order, amount)",
        "notes.txt (added; +40 -0)",
        "There is no text file",
        "git grep failed",
        "NUL",
        "no related repository other",
    ]
    assert [part for part, result in zip(expected, results, strict=True) if part not in result] == []
    assert review.passes[0].read == ["shop/ledger.py", REFUNDS]


def test_the_prompt_gives_the_date_the_direction_and_a_rename_as_such(shop):
    shop.home.guidance.mkdir()
    (shop.home.guidance / "direction.md").write_text("Billing must never wait for a job.")
    shop.repo.git("mv", "shop/ledger.py", "shop/books.py")
    shop.repo.commit({})
    shop.review()
    (request,) = shop.requests()
    assert "Billing must never wait for a job." in request.system
    assert "Today is 2026-03-02" in request.prompt
    assert "shop/books.py (renamed from shop/ledger.py; text unchanged)" in request.prompt
    assert "order.entries" not in request.prompt


def test_no_secret_reaches_a_model_or_a_stored_file(shop):
    shop.repo.commit({"deploy.py": f'token = "{TOKEN}"\n'}, f"Use {TOKEN}")
    review, _ = look_up(shop, Call("read", path="deploy.py"), Call("history", path="deploy.py"))
    stored = [path.read_text() for path in shop.change_store.folder.rglob("*") if path.is_file()]
    assert not any(TOKEN in text for text in (*stored, *(request.text for request in shop.server.requests)))
    assert review.recommendation is Recommended.COMMENT


def test_what_does_not_fit_is_listed_and_the_review_is_partial(shop):
    shop.models = {"context_tokens": 16_000}
    shop.repo.commit({"big.py": BIG, "a.zip": b"PK\0"})
    review = shop.review()
    assert {file.path: file.skipped for file in review.files if file.skipped}.keys() == {"big.py", "a.zip"}
    assert [file.path for file in review.files if file.missed] == ["big.py"]
    assert (review.status, review.recommendation) == (ReviewStatus.PARTIAL, Recommended.COMMENT)
    assert "- big.py (added; +800 -0)" in shop.requests()[0].prompt


def test_a_file_counts_as_reviewed_once_every_page_has_been_fetched(shop):
    def turn_pages(request):
        more = re.search(r"start=(\d+)", request.results[-1]) if request.results else (None, 1)
        return more and Call("diff", path="next.txt", start=int(more[1]))

    shop.models = {"context_tokens": 60_000}
    shop.repo.commit({"first.txt": BIG * 2, "next.txt": BIG + BIG[:9000]})
    shop.answer(turn_pages)
    review = shop.review()
    assert len(shop.requests()) == 3
    assert (review.status, [file.path for file in review.files if file.skipped]) == (ReviewStatus.COMPLETE, [])


def test_a_whole_repository_is_shared_out_among_readers(shop):
    shop.models = {"context_tokens": 30_000}
    shop.repo.commit({"one.py": BIG, "two.py": BIG})
    target, rounds = targets.everything(Clone.at(shop.repo.path), "HEAD"), shop.rounds
    review = rounds.review(target.change, target, agents.team(rounds.settings), depth=Depth.QUICK)
    assert [each.role for each in review.passes] == ["reviewer", "reviewer 2", "critic"]
    assert (review.status, len(review.files)) == (ReviewStatus.COMPLETE, 6)


def test_a_hidden_step_is_drawn_only_if_both_its_quotes_are_there(shop):
    sender = quote(10, "order.send_later(amount)")
    real = {"sender": sender, "receiver": quote(4, "def verify(order):"), "label": "via job queue"}
    invented = real | {"receiver": quote(1, "def worker():")}
    shop.answer({"findings": [], "hidden_steps": [real, invented], "flow": [f"{REFUNDS}::refund", "nowhere"]})
    shop.push("def check(", "def verify(order):\n    pass\n\n\ndef check(")
    review = shop.review()
    steps = [(edge.target, edge.line, edge.label) for edge in review.map.edges if edge.origin is EdgeOrigin.MODEL]
    assert (steps, review.flow) == ([(f"{REFUNDS}::verify", 14, "via job queue")], [f"{REFUNDS}::refund"])


@pytest.mark.parametrize(
    ("depth", "roles"),
    [
        (Depth.QUICK, set()),
        (Depth.STANDARD, {"notes"}),
        (Depth.DEEP, {"notes", "correctness", "security", "performance"}),
    ],
)
def test_depth_chooses_the_specialists(shop, depth, roles):
    (shop.home.guidance / "rules").mkdir(parents=True)
    (shop.home.guidance / "rules/notes.md").write_text(
        "---\npaths: ['*.txt']\nspecialist: true\n---\n## Numbering\nFrom one."
    )
    for name in ("correctness", "security", "performance") if depth is Depth.STANDARD else ():
        (shop.home.guidance / f"rules/{name}.md").write_text("---\npaths: ['nothing']\nspecialist: true\n---\n## A\nB.")
    review = shop.review(depth=depth)
    assert {each.role for each in review.passes} == roles | {"reviewer", "critic"}
    if depth is Depth.STANDARD:
        (request,) = [each for each in shop.requests() if "the notes specialist" in each.system]
        assert ("note 7" in request.text, "send_later" in request.text, "Failure paths" in request.text) == (
            True,
            False,
            False,
        )


def test_specialists_are_merged_and_one_that_fails_makes_the_review_partial(shop):
    def specialist(request):
        return BAD_REQUEST if "the security specialist" in request.system else {"findings": [finding()]}

    shop.answer({"findings": [finding(severity="warning")]}, other=specialist)
    review = shop.review(depth=Depth.DEEP)
    assert [each.severity for each in review.findings] == ["blocking"]
    assert (review.status, review.gaps[0][:25]) == (ReviewStatus.PARTIAL, "The security pass failed.")


@pytest.mark.parametrize(("stated", "justified"), [("Drop the unused column", True), ("Approved by the board", False)])
def test_a_risky_signal_is_justified_only_by_the_authors_words_and_the_diff(shop, stated, justified):
    path = "migrations/0002_drop.py"
    shop.repo.commit({path: "drop_column('legacy')\n"}, "Drop the unused column")
    answer = {"id": "S1", "justified": True, "stated": stated, "evidence": [quote(1, "drop_column('legacy')", path)]}
    shop.answer(other={"findings": [], "justifications": [answer]})
    review = shop.review(depth=Depth.QUICK)
    assert [each.justification.justified for each in review.signals] == [justified]
    assert review.recommendation is (Recommended.APPROVE if justified else Recommended.COMMENT)


def test_users_in_a_related_repository_are_drawn_and_can_be_quoted(shop, tmp_path):
    web = Repository(tmp_path / "web")
    web.commit({"views.py": "from shop.refunds import refund\n\ndef view(order):\n    return refund(order, 1)\n"})
    shop.settings = {"related": [{"name": "web", "url": str(web.path)}, {"name": "gone", "url": str(tmp_path / "no")}]}
    shop.push("def refund(order, amount):", "def refund(order, amount, why):")
    found = finding(evidence=[quote(4, "return refund(order, 1)", "views.py", repo="web")])
    shop.answer(
        lambda request: {"findings": [found]} if request.results else Call("search", pattern="refund\\(", repo="web")
    )
    review = shop.review()
    assert shop.requests()[-1].results == ["views.py:4: return refund(order, 1)"]
    assert [each.repo for each in review.findings[0].evidence] == ["web"]
    assert [node.name for node in review.map.nodes if node.repo == "web"] == ["view"]
    assert review.notes[0].startswith("The related repository gone could not be refreshed.")
