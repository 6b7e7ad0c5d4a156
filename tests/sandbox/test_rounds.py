"""Rounds of a repository that has a sandbox, with a real pytest in it."""

import json
import shutil

import pytest

from reviewd import healthcheck
from reviewd.config import Settings
from reviewd.posting.draft import OutgoingReview
from reviewd.records.review import ReviewStatus
from reviewd.rounds import RoundRunner
from reviewd.sandbox.bubblewrap import Bubblewrap
from tests.shop import REFUNDS, finding, graded, quote, verdict
from tests.standins.models import Call, Submit
from tests.support import reviewd

PRICES = """
def total(items):
    return sum(items)


def double(amount):
    return amount * 2
"""
NEW_PRICES = """
def total(items):
    if items is None:
        return 0
    if not items:
        raise ValueError("empty")
    return sum(items)


def double(amount):
    return amount * 3
"""
OLD_TESTS = """
import pytest
from shop.prices import double, total

def test_double():
    assert double(2) == 4

def test_always_failed():
    assert total([1]) == 2

def test_flaky():
    pass
"""
NEW_TESTS = """
class TestTotal:
    @pytest.mark.parametrize("items", [None])
    def test_bites(self, items):
        import shop.prices
        shop.prices.DIRTY = True
        assert total(items) == 0
        del shop.prices.DIRTY

def test_does_not_bite():
    import shop.prices
    assert not hasattr(shop.prices, "DIRTY")
"""
PROOF = """
from unittest.mock import Mock
from shop.refunds import refund

def test_a_refund_above_the_total_is_refused():
    order = Mock(total=5)
    try:
        refund(order, 9)
    except ValueError:
        pass
    assert not order.send_later.called
"""


def mapped(shop, table):
    rounds = RoundRunner(shop.home, Settings(sandbox=[table]), shop.clock)
    return rounds.map(shop.target.change, shop, "No model.", run=True)


def page_of(shop):
    return next(shop.change_store.folder.rglob("*.html")).read_text()


def change(shop, before, after):
    shop.rebase_over(before)
    shop.repo.commit(after)


@pytest.mark.long
def test_code_finds_what_fails_what_bites_and_what_never_ran(shop, table):
    change(
        shop,
        {"shop/prices.py": PRICES, "tests/test_prices.py": OLD_TESTS, "tests/test_other.py": "def test_x(): pass\n"},
        {"shop/prices.py": NEW_PRICES, "tests/test_prices.py": OLD_TESTS + NEW_TESTS},
    )
    review = mapped(shop, table(checks=["! grep -n 'return.*[sm3]' shop/prices.py", "true"]))
    runs = review.runs
    assert not runs.problems
    assert {test.id.partition("::")[2]: (test.base, test.head, test.new) for test in runs.tests} == {
        "test_double": ("passed", "failed", False),
        "test_always_failed": ("failed", "failed", False),
        "test_flaky": ("passed", "passed", False),
        "TestTotal::test_bites[None]": ("failed", "passed", True),
        "test_does_not_bite": ("passed", "passed", True),
    }
    assert [test.id for test in runs.broken] == ["tests/test_prices.py::test_double"]
    assert runs.not_run_ranges == {"shop/prices.py": [range(5, 6)], REFUNDS: [range(10, 12)]}
    assert [check.new for check in runs.checks] == [["10:    return amount * 3"], []]
    tested = {node.name: node.tested for node in review.map.nodes}
    assert (tested["total"], tested["refund"]) == (True, False)
    page = page_of(shop)
    assert "1 new test does not bite" in page
    assert "3 added lines were not run by these tests" in page
    assert page.count(' not-run"') == 3


@pytest.mark.long
def test_another_runner_writes_the_standard_reports(shop, table):
    runner = f"""
    grep -q send_later {REFUNDS} && failure='<failure message="no">&lt;b&gt;</failure>'
    echo "<testsuite><testcase classname='Shop' name='refunds'>$failure</testcase></testsuite>" >result.xml
    echo '<coverage><class filename="refunds.py"><lines><line number="11" hits="0"/></lines></class></coverage>' \\
        >$REVIEWD_REPORTS/coverage.xml
    """
    shop.rebase_over({"run.sh": runner})
    runs = mapped(shop, table(test="sh run.sh", reports=["*.xml"])).runs
    assert [(test.id, test.base, test.head) for test in runs.broken] == [("Shop::refunds", "passed", "failed")]
    assert runs.not_run_ranges == {REFUNDS: [range(11, 12)]}
    assert "&lt;b&gt;" in page_of(shop)


@pytest.mark.long
def test_a_test_that_hangs_neither_fails_the_review_nor_looks_like_a_pass(shop, table):
    shop.settings = {"sandbox": [table(test="sleep 90", timeout="0.3s")]}
    shop.answer()
    review = shop.review()
    assert review.status is ReviewStatus.COMPLETE
    assert not review.runs.tests
    assert "it ran out of time" in page_of(shop)


def test_nothing_is_run_for_another_repository_or_a_fork(shop, table, monkeypatch):
    monkeypatch.setattr(Bubblewrap, "command", lambda *_: pytest.fail("It was run."))
    assert mapped(shop, table(repo="acme/shop")).runs is None
    shop.repo.git("config", "branch.topic.merge", "refs/pull/7/head")
    review = mapped(shop, table())
    assert review.runs is None
    assert "comes from a fork" in review.notes[-1]


def test_without_bubblewrap_the_page_and_health_say_what_to_install(shop, table, monkeypatch):
    settings = Settings(sandbox=[table()])
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "bwrap" else which(name))
    assert mapped(shop, settings.sandbox[0]).runs is None
    assert "apt install bubblewrap" in page_of(shop)
    (check,) = [check for check in healthcheck.report(shop.home, settings).checks if check.name == "sandbox"]
    assert check.status == "degraded"
    assert "apt install bubblewrap" in check.fix


@pytest.mark.long
def test_prepare_runs_once_on_the_default_branch_until_its_manifests_change(shop, table):
    change(shop, {"requirements.txt": "old\n"}, {"requirements.txt": "new\n"})
    prepare = "mkdir deps && cp requirements.txt deps/ && date +%N >deps/at"
    settings = table(test=None, prepare=prepare, checks=["cmp -s requirements.txt deps/r* || cat deps/*"])
    first = mapped(shop, settings).runs
    assert first.checks[0].new[1] == "old"
    assert first.old_dependencies == ["requirements.txt"]
    shop.rebase_over({"README": "Hello\n"})
    assert mapped(shop, settings).runs.checks[0].new == first.checks[0].new
    shop.rebase_over({"go.mod": "module shop\n"})
    assert mapped(shop, settings).runs.checks[0].new != first.checks[0].new


@pytest.mark.long
def test_tests_of_an_installed_copy_are_not_taken_for_the_changes(shop, table, tmp_path):
    installed = tmp_path / "installed"
    shutil.copytree(shop.repo.path / "shop", installed / "shop")
    conftest = f"import sys\nsys.path.insert(0, {str(installed)!r})\nimport shop.refunds\n"
    shop.repo.commit({"tests/conftest.py": conftest, "tests/test_refunds.py": "def test_x(): pass\n"})
    runs = mapped(shop, table(read=[*table().read, str(installed)])).runs
    assert not runs.tests
    assert "loaded an installed copy" in runs.problems[0].message


@pytest.mark.long
def test_a_proof_is_reproduced_shown_to_the_critic_and_run_again_after_a_fix(shop, table):
    shop.settings = {"sandbox": [table()]}
    replies = iter([Call("run", script=f"grep -c send_later {REFUNDS}", side="old"), Call("dependency", path="shop")])
    claim = {**finding(), "proof": {"script": PROOF}}
    shop.answer(draft=lambda request: next(replies, Submit(findings=[claim])))
    proof = shop.review().findings[0].proof
    assert (proof.refusal, proof.head.outcome, proof.base.outcome) == ("", "failed", "passed")
    assert proof.reproduced
    sent = json.dumps(shop.requests()[-1].body)
    assert r"It ended with exit code 1.\n0" in sent
    assert r"ledger.py\nrefunds.py" in sent
    assert "The program reproduced it." in shop.requests("critic")[-1].prompt
    assert "which the sandbox reproduced" in page_of(shop)

    key = shop.change_store.latest().key
    assert "def test_a_refund" not in OutgoingReview(shop.change_store.state()).markdown()
    assert reviewd("decide", key, "attach", "F1").returncode == 0
    assert "def test_a_refund" in OutgoingReview(shop.change_store.state()).markdown()

    shop.push("    order.send_later", "    check(order, amount)\n    order.send_later")
    shop.answer(draft={"findings": [], "earlier": [verdict("F1", "fixed", quote(10, "check(order, amount)"))]})
    assert shop.review().earlier[0].finding.proof.rerun.outcome == "passed"
    assert "run again at this head, and now passes" in shop.requests()[0].prompt


@pytest.mark.long
def test_the_critic_can_reject_what_a_proof_asserts(shop, table):
    shop.settings = {"sandbox": [table()]}
    grade = graded("F1", "plausible", wrong_proof=True, reason="Refunds may exceed the total.")
    shop.answer(draft={"findings": [{**finding(), "proof": {"script": PROOF}}]}, critique={"grades": [grade]})
    proof = shop.review().findings[0].proof
    assert not proof.reproduced
    assert proof.refusal.endswith("Refunds may exceed the total.")


def test_sandbox_check_proposes_a_table_and_then_tries_it(repo, home, table):
    repo.commit({"go.mod": "module shop\n"})
    refused = reviewd("sandbox", "check", repo.path)
    assert refused.returncode == 2
    assert 'test = "go test ./..."' in refused.stderr

    repo.branch("topic")
    repo.commit({"only-on-topic": ""})
    home.settings.write_text(f'[[sandbox]]\nrepo = "{repo.path}"\nchecks = ["ls go.mod", "ls only-on-topic"]\n')
    checked = reviewd("sandbox", "check", cwd=repo.path)
    assert checked.returncode == 1
    assert "✓ ls go.mod" in checked.stdout
    assert "✕ ls only-on-topic" in checked.stdout
