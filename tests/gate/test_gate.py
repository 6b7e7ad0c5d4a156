import shlex
import sys

import pytest
from typer.testing import CliRunner

from reviewd.cli import app
from reviewd.errors import Failure, Misuse
from reviewd.signals.testruns import ran_no_tests
from tests.shop import REFUNDS, finding, quote, verdict
from tests.support import reviewd

pytestmark = pytest.mark.usefixtures("no_rendering")


def gate(shop, *args, test="echo 3 passed"):
    shop.home.settings.write_text(f"[gate]\ntest = '''{test}'''\n{shop.server.toml()}")
    return CliRunner().invoke(app, ["gate", *args, "--repo", str(shop.repo.path / "shop")], catch_exceptions=False)


@pytest.mark.long
def test_from_a_rejected_commit_through_its_fix_to_ok(shop):
    nothing = gate(shop, "check")
    assert (nothing.exit_code, "reviewd gate test" in nothing.stdout, "reviewd gate review" in nothing.stdout) == (
        1,
        True,
        True,
    )
    shop.answer({"findings": [finding()]})
    assert (gate(shop, "test").exit_code, gate(shop, "review").exit_code) == (0, 1)
    assert "F1 blocks, at shop/refunds.py:11" in gate(shop, "check").stdout

    fixed = shop.push("    record(order, amount)", "    order.on_sent(record)")
    assert "tests have not passed" in gate(shop, "check").stdout
    shop.answer({"findings": [], "earlier": [verdict("F1", "fixed", quote(text="order.on_sent(record)"))]})
    assert (gate(shop, "review").exit_code, gate(shop, "check").exit_code) == (0, 1)
    gate(shop, "test")
    ok = gate(shop, "check")
    assert (ok.exit_code, ok.stdout) == (0, f"OK {fixed}\n")
    assert "another command" in gate(shop, "check", test="true").stdout

    shop.repo.git("commit", "--amend", "-qm", "The same files")
    assert gate(shop, "check").stdout.count("Run: ") == 2


@pytest.mark.parametrize("command", ["test", "review", "check"])
def test_every_kind_of_dirty_tree_is_refused(shop, command):
    repo = shop.repo
    repo.git("config", "status.showUntrackedFiles", "no")
    repo.git("update-index", "--assume-unchanged", "notes.txt")
    repo.git("update-index", "--skip-worktree", "shop/ledger.py")
    repo.write({"staged.txt": "x", "stray.txt": "x", REFUNDS: "edited"})
    repo.git("add", "staged.txt")
    with pytest.raises(Failure) as refusal:
        gate(shop, command)
    assert refusal.value.message == (
        "The tree is dirty: shop/refunds.py (changed), staged.txt (changed), stray.txt (untracked),"
        " notes.txt (hidden by assume-unchanged), shop/ledger.py (hidden by skip-worktree)."
    )


@pytest.mark.parametrize(
    ("then", "message"),
    [
        ("exit 4", "failed with exit code 4"),
        ("echo no tests ran in 0.01s", "ran no tests"),
        ("touch litter", "changed the tree: litter"),
        ("git -c user.name=a -c user.email=a@b commit -q --allow-empty -m moved", "HEAD moved"),
    ],
)
def test_no_pass_is_recorded_and_an_earlier_one_is_withdrawn(shop, then, message):
    head, command = shop.repo.git("rev-parse", "HEAD"), f"if [ -e ../second ]; then {then}; fi; touch ../second"
    gate(shop, "test", test=command)
    with pytest.raises(Failure, match=message):
        gate(shop, "test", test=command.replace("; touch ../second", ""))
    assert not (shop.home.data / "gate" / head / "passed.json").exists()


def test_the_builders_family_does_not_lead_even_if_it_has_reviewed_already(shop):
    assert "Accepted by qwen" in gate(shop, "review", "--builder", "human").stdout
    shop.repo.commit({"more.txt": "x\n"}, "More\n\nCo-authored-by: Qwen3 Coder <bot@example.invalid>")
    shop.answer()
    assert "Accepted by llama" in gate(shop, "review").stdout
    first = shop.server.requests[0]
    assert (first.model, first.submit, "send_later" in first.prompt) == (shop.server.critic, "submit_review", True)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--builder", "qwen", "--builder", "Meta"], "no other family"),
        (["--builder", "cluade"], "no family"),
        ([], "credit Copilot"),
    ],
)
def test_a_builder_that_cannot_be_ruled_out_is_refused(shop, args, message):
    shop.repo.commit({}, "More\n\nCo-authored-by: Copilot <copilot@example.invalid>")
    with pytest.raises(Misuse, match=message):
        gate(shop, "review", *args)
    assert shop.server.requests == []


def test_a_partial_review_does_not_accept(shop):
    shop.answer({"findings": [finding(severity="suggestion")]}, {"grades": []})
    assert "Rejected. The review is partial." in gate(shop, "review").stdout


def stack_on_topic(shop):
    shop.repo.branch("part2")
    shop.repo.commit({"more.txt": "x\n"}, "More")
    shop.answer()
    gate(shop, "test")
    assert gate(shop, "review", "--base", "topic").exit_code == 0
    return gate(shop, "check")


def test_an_accepted_branch_does_not_bring_in_the_rejected_one_below_it(shop):
    shop.answer({"findings": [finding()]})
    assert gate(shop, "review").exit_code == 1
    check = stack_on_topic(shop)
    assert (check.exit_code, "between main and that commit was rejected" in check.stdout) == (1, True)
    assert gate(shop, "check", "--target", "topic").exit_code == 0


def test_accepted_rulings_add_up(shop):
    gate(shop, "review")
    assert stack_on_topic(shop).exit_code == 0


def test_an_unreviewed_branch_below_is_named_and_the_advice_works(shop):
    assert "has no accepting verdict. Run: reviewd gate review --base main" in stack_on_topic(shop).stdout
    gate(shop, "review", "--base", "main")
    assert gate(shop, "check").exit_code == 0


def test_a_narrower_review_does_not_replace_a_rejection(shop):
    shop.repo.commit({"more.txt": "x\n"}, "More")
    shop.answer({"findings": [finding()]})
    gate(shop, "test"), gate(shop, "review")
    shop.answer()
    assert gate(shop, "review", "--base", "HEAD~1").exit_code == 0
    assert "F1 blocks" in gate(shop, "check").stdout


def test_a_blocker_from_a_later_review_counts(shop):
    gate(shop, "test"), gate(shop, "review")
    shop.answer({"findings": [finding()]})
    reviewd("review", "--again", cwd=shop.repo.path)
    assert "F1 blocks" in gate(shop, "check").stdout


def test_a_rewritten_target_needs_and_gets_a_new_review(shop):
    repo = shop.repo
    repo.commit({"more.txt": "x\n"}, "More")
    repo.git("branch", "-f", "main", "HEAD~1")
    gate(shop, "test"), gate(shop, "review")
    repo.git("branch", "-f", "main", "HEAD~2")
    assert gate(shop, "check").exit_code == 1
    shop.answer()
    gate(shop, "review", "--base", "main")
    assert "send_later" in shop.requests()[0].prompt
    assert gate(shop, "check").exit_code == 0


def test_source_that_nothing_has_read_is_rejected(shop):
    shop.repo.commit({"huge.py": "x = 1\n" * 400_000})
    assert "Rejected. Nothing has read huge.py" in gate(shop, "review").stdout


@pytest.mark.long
def test_as_a_pre_push_hook_it_judges_what_is_pushed(shop, tmp_path):
    repo, hook = shop.repo, shop.repo.path / ".git/hooks/pre-push"
    gate(shop, "test"), gate(shop, "review")
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -m reviewd gate check --pre-push\n")
    hook.chmod(0o755)
    repo.git("init", "-q", "--bare", str(tmp_path / "remote"))
    for branch in ("topic", "main"):
        repo.git("push", "-q", str(tmp_path / "remote"), branch, check=False)
    assert repo.git("ls-remote", str(tmp_path / "remote")).split()[1:] == ["refs/heads/topic"]


@pytest.mark.parametrize(
    ("output", "none"),
    [
        ("collected 0 items\n\x1b[33m==== no tests ran in 0.00s ====", True),
        ("==== 3 skipped, 1 warning in 0.02s ====", True),
        ("==== 10 passed, 3 skipped in 0.02s ====", False),
        ("Ran 0 tests in 0.000s\n\nOK", True),
        ("Ran 20 tests in 0.100s", False),
        ("?   \tshop\t[no test files]", True),
        ("ok  \tshop\t0.002s [no tests to run]", True),
        ("?   \tshop\t[no test files]\nok  \tshop/cart\t(cached)", False),
        ("running 0 tests\ntest result: ok. 0 passed; 0 failed", True),
        ("test result: ok. 4 passed; 0 failed\nrunning 0 tests\ntest result: ok. 0 passed", False),
        ("No tests found, exiting with code 0", True),
        ("  0 passing (1ms)", True),
        ("# tests 0\n# pass 0", True),
        ("Tests run: 0, Failures: 0", True),
        ("Tests run: 0, Failures: 0\nTests run: 12, Failures: 0", False),
        ("0 examples, 0 failures", True),
        ("100% tests passed, 0 tests failed out of 7", False),
        ("all good", False),
    ],
)
def test_runners_that_report_zero_tests(output, none):
    assert ran_no_tests(output) is none


def test_results_are_stored_under_the_released_file_names(shop):
    shop.answer({"findings": []})
    gate(shop, "test")
    gate(shop, "review")
    assert sorted(path.name for path in shop.home.data.glob("gate/*/*")) == ["passed.json", "ruling.json"]
