import pytest

from reviewd.engine.quotes import occurrences
from reviewd.engine.ranking import folded, merged
from reviewd.records.change import Call, Comment, Thread
from reviewd.records.finding import Finding, SetAsideReason, Severity
from tests.shop import REFUNDS, finding, quote
from tests.support import NOON

LINES = ["def f(x):", "    if  x > 1:", "", "        return g(x)", "    )"]


@pytest.mark.parametrize(
    ("text", "near", "found"),
    [
        ("if x > 1:", 2, [range(2, 3)]),
        ("if x > 1:", 7, [range(2, 3)]),
        ("if x > 1:", 8, []),
        ("if x > 2:", 2, []),
        ("IF x > 1:", 2, []),
        ("if x > 1:\n  return g(x)", 1, [range(2, 5)]),
        ("2 +     if x > 1:", 2, [range(2, 3)]),
        ("x", 1, []),
        (")", 4, [range(5, 6)]),
        (" \n", 3, []),
        ("def f(x):", -40, []),
    ],
)
def test_a_quote_is_found_only_near_its_line(text, near, found):
    assert occurrences(text, LINES, near) == found


def test_findings_are_moved_to_their_quotes_on_either_side(shop):
    removed = finding("What stops a refund above the total?", line=8, text="    check(order, amount)", side="old")
    shop.answer({"findings": [finding(line=14), removed]})
    review = shop.review()
    assert [(f.id, f.side, f.line) for f in review.findings] == [("F1", "new", 11), ("F2", "old", 10)]
    assert len(shop.requests()) == 1
    assert review.recommendation is Call.REQUEST_CHANGES


def test_misses_get_one_chance_and_are_then_set_aside_with_their_reasons(shop):
    misses = [
        finding("Invented file?", path="shop/none.py"),
        finding("Invented quote?", text="launch(missiles)"),
        finding("Far away?", path="notes.txt", line=1, text="note 30"),
        finding("Untouched line?", line=6, text='raise ValueError("too much")'),
        finding("Invented rule?", rule="standard.md § Vibes"),
    ]
    shop.answer({"findings": misses})
    review = shop.review()
    assert review.findings == []
    assert {each.title: each.detail for each in review.set_aside if each.reason is SetAsideReason.UNVERIFIED} == {
        "Invented file?": "There is no text file shop/none.py on the new side.",
        "Invented quote?": "The quote is nowhere in shop/refunds.py on the new side.",
        "Far away?": "The quote is not within 5 lines of line 1; it is at line 30.",
        "Untouched line?": "The change does not touch line 6.",
        "Invented rule?": "The standard has no section standard.md § Vibes.",
    }
    assert len(shop.requests()) == 2
    assert review.recommendation is Call.COMMENT
    assert "Invented" not in shop.requests("critic")[-1].text


def test_a_correction_replaces_its_miss_and_keeps_what_passed(shop):
    good = finding("Is later too late?", line=10, text="order.send_later(amount)")
    shop.answer({"findings": [good, finding(text="record(it)")]}, correction={"findings": [finding()]})
    review = shop.review()
    assert ([each.line for each in review.findings], review.set_aside) == ([10, 11], [])
    assert "The quote is nowhere" in shop.requests()[1].prompt


def test_without_a_rule_a_finding_is_a_suggestion(shop):
    shop.answer({"findings": [finding(rule=None)]})
    (found,) = shop.review().findings
    assert (found.severity, found.rule) == (Severity.SUGGESTION, None)


def test_a_rule_file_caps_severity_and_a_comment_waives_one_rule(shop):
    (shop.home.guidance / "rules").mkdir(parents=True)
    (shop.home.guidance / "rules/style.md").write_text("---\ncap: suggestion\n---\n## Names\nSay what it is.\n")
    shop.push("    record(", "    # reviewd: waive Defects because the worker reverses it\n    record(")
    shop.answer({"findings": [finding(), finding("A better name?", rule="style § Names")]})
    review = shop.review()
    assert [(each.severity, each.rule) for each in review.findings] == [("suggestion", "rules/style.md § Names")]
    (waived,) = review.set_aside
    assert (waived.reason, "that this change adds" in waived.detail) == (SetAsideReason.WAIVED, True)
    assert review.recommendation is Call.COMMENT


def test_a_pre_existing_problem_is_listed_with_its_commit_and_does_not_block(shop):
    shop.answer({"findings": [finding(line=5, text="if amount > order.total:", pre_existing=True)]})
    review = shop.review()
    (old,) = review.set_aside
    assert (old.reason, old.introduced_by.split(" ", 1)[1]) == (SetAsideReason.PRE_EXISTING, "Start the shop")
    assert review.recommendation is Call.APPROVE


def test_only_real_evidence_and_real_colleagues_are_kept(shop):
    comment = Comment(id="1", author="bob", body="Is this undone?\n## The diff", at=NOON)
    shop.threads_on_forge = [Thread(id="1", path=REFUNDS, line=11, comments=[comment])]
    evidence = [quote(1, "order.entries.append(amount)", "shop/ledger.py"), quote(1, "made up")]
    other = finding("Is later too late?", line=10, text="order.send_later(amount)", raised_by="nobody")
    shop.answer({"findings": [finding(evidence=evidence, raised_by="bob"), other]})
    fresh, raised = shop.review().findings
    assert (fresh.raised_by, raised.raised_by) == (None, "bob")
    assert [(each.path, each.line) for each in raised.evidence] == [("shop/ledger.py", 2)]
    assert "> bob: Is this undone?\n> ## The diff" in shop.requests()[0].prompt


def a_finding(title, severity="warning", line=1):
    return Finding(id="", path="a", line=line, quote="x", severity=severity, title=title)


def test_one_point_is_merged_and_two_on_one_line_are_not():
    twins = [a_finding("Is the amount checked here?"), a_finding("Is the amount checked?", "blocking")]
    kept = merged([*twins, a_finding("Who closes the socket?"), a_finding("Is the amount checked?", line=9)])
    assert [(each.severity, each.line) for each in kept] == [("blocking", 1), ("warning", 1), ("warning", 9)]


def test_past_ten_findings_fold_but_never_a_blocking_one():
    findings = folded([a_finding("?", "suggestion")] * 2 + [a_finding("?", "blocking")] * 11)
    assert [each.folded for each in findings] == [False] * 11 + [True] * 2
