"""The atlas calls a dependency new or removed only if the page of the commit does."""

import json

import pytest

from reviewd.atlas import summaries
from reviewd.atlas.changes import Footprint
from reviewd.pages.diagrams import of_change
from reviewd.records.review import Review
from tests.support import reviewd

REFUND = "from store import rows\n\ndef refund(order):\n    rows.write(order)\n    return order.total\n"
FILES = {f"{name}/{file}.py": "" for name in ("web", "jobs", "shop", "store") for file in ("__init__", "rows")}
ADDS = {"shop/refunds.py": REFUND + "\nRATE = 1\n"}
MOVES_FUNCTION = {"shop/refunds.py": "RATE = 1\n", "web/refunding.py": REFUND}
MOVES_FILE = {"web/refunding.py": None, "jobs/refunding.py": REFUND}


def atlas(repo, *flags):
    return json.loads(reviewd("atlas", "--json", *flags, cwd=repo.path).stdout)


def dependencies(found):
    links = ((commit["title"], link) for commit in found["commits"] for link in commit["dependencies"])
    return {(title, link["from"], link["to"], link["change"]) for title, link in links}


@pytest.fixture
def landed(repo, home, monkeypatch):
    """Commits the first files before the atlas's period, and the others in it."""

    def land(old, **later):
        with monkeypatch.context() as past:
            past.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
            repo.commit(FILES | old)
        for title, edits in later.items():
            repo.commit(edits, title)
        return atlas(repo)

    return land


def test_an_import_that_moves_with_its_function_is_new_neither_here_nor_on_its_page(repo, landed):
    assert dependencies(landed(ADDS, move=MOVES_FUNCTION)) == {("move", "shop", "store", "removed")}
    review = Review.model_validate_json(reviewd("review", "HEAD^...HEAD", "--map-only", "--json", cwd=repo.path).stdout)
    assert [(link.source, link.change) for link in review.map.altered_dependencies] == [("shop", "removed")]
    assert Footprint.of(review).new_dependencies == ()


def test_an_old_dependency_that_moves_twice_is_not_new(landed):
    found = landed(ADDS, first=MOVES_FUNCTION, second=MOVES_FILE)
    assert dependencies(found) == {("first", "shop", "store", "removed")}


def test_a_new_dependency_is_still_new_after_its_code_has_moved(landed):
    found = landed({}, add=ADDS, first=MOVES_FUNCTION, second=MOVES_FILE)
    assert dependencies(found) == {("add", "jobs", "store", "added")}


def test_an_old_dependency_that_moves_away_is_new_when_it_is_added_again(landed):
    found = landed(ADDS, move=MOVES_FUNCTION, again={"shop/cart.py": "import store.rows\n"})
    assert dependencies(found) == {("again", "shop", "store", "added")}


def test_an_old_dependency_that_goes_and_comes_back_is_not_listed(landed):
    assert dependencies(landed(ADDS, remove={"shop/refunds.py": None}, restore=ADDS)) == set()


def script(*imported):
    return "".join(f"import '../{path}'\n" for path in imported) + "".join(f"draw({n})\n" for n in range(20))


def test_an_old_dependency_that_moves_together_with_a_new_one_is_not_new(landed):
    old = {"db/rows.js": "rows()\n", "mail/send.js": "send()\n", "ui/cart.js": script("db/rows")}
    move = dict.fromkeys(old) | {"data/rows.js": "rows()\n", "post/send.js": "send()\n"}
    move["ui/cart.js"] = script("data/rows", "post/send")
    found = landed(old, add={"ui/cart.js": script("db/rows", "mail/send")}, move=move)
    assert dependencies(found) == {("add", "ui", "post", "added")}


def test_a_new_dependency_is_still_new_after_both_its_ends_have_moved(landed):
    old = {"mail/send.js": "send()\n", "ui/cart.js": script()}
    move = dict.fromkeys(old) | {"post/send.js": "send()\n", "views/cart.js": script("post/send")}
    found = landed(old, add={"ui/cart.js": script("mail/send")}, move=move)
    assert dependencies(found) == {("add", "views", "post", "added")}


def test_a_new_dependency_whose_code_is_split_is_new_at_both_places(landed):
    old = {"mail/send.js": "send()\n"}
    added = {"ui/cart.js": script("mail/send"), "ui/pay.js": script("mail/send") + "pay()\n" * 30}
    split = dict.fromkeys(added) | {"cart/cart.js": added["ui/cart.js"], "pay/pay.js": added["ui/pay.js"]}
    found = landed(old, add=added, split=split)
    assert dependencies(found) == {("add", "cart", "mail", "added"), ("add", "pay", "mail", "added")}


def test_a_dependency_that_comes_and_goes_is_not_listed(landed):
    assert dependencies(landed({}, add=ADDS, remove={"shop/refunds.py": None})) == set()


def test_after_a_regrouping_the_atlas_is_incomplete_until_the_dependencies_are_read_again(
    repo, home, landed, monkeypatch
):
    assert dependencies(landed({}, add=ADDS)) == {("add", "shop", "store", "added")}
    own = home.guidance / "repos" / repo.path.name / "system.toml"
    own.parent.mkdir(parents=True)
    own.write_text('[components]\nfront = ["web/", "shop/"]\n')
    monkeypatch.setattr("reviewd.cli.atlas_report.READING_SECONDS", -1)
    assert not atlas(repo, "--no-wait")["complete"]
    assert dependencies(atlas(repo)) == {("add", "front", "store", "added")}


def test_a_regrouping_of_files_that_a_commit_leaves_alone_can_make_its_dependency_new(repo, home, landed):
    own = home.guidance / "repos" / repo.path.name / "system.toml"
    own.parent.mkdir(parents=True)
    own.write_text('[components]\nfront = ["shop/", "jobs/"]\n')
    found = landed({"jobs/retry.py": "import store.rows\n"}, add={"shop/cart.py": "import store.rows, web.rows\n"})
    assert dependencies(found) == {("add", "front", "web", "added")}
    own.write_text('[components]\nfront = ["shop/"]\n')
    assert dependencies(atlas(repo)) == {("add", "front", "web", "added"), ("add", "front", "store", "added")}


def test_a_new_import_of_tests_by_the_product_is_a_new_dependency(repo, landed):
    found = landed({"tests/__init__.py": "", "tests/fakes.py": ""}, add={"shop/cart.py": "from tests import fakes\n"})
    assert dependencies(found) == {("add", "shop", "tests", "added")}
    review = Review.model_validate_json(reviewd("review", "HEAD^...HEAD", "--map-only", "--json", cwd=repo.path).stdout)
    assert [link.target for link in Footprint.of(review).new_dependencies] == ["tests"]
    assert "`shop` now imports `tests`" in of_change(review).touches.caption


def test_a_fault_in_comparing_one_commit_is_reported(landed, monkeypatch):
    monkeypatch.setattr(summaries, "altered_dependencies", lambda index: 1 / 0)
    found = landed({}, add=ADDS)
    assert found["complete"]
    assert found["commits"][0]["not_examined"] == ["its dependencies (ZeroDivisionError)"]
