import json

import pytest
from typer.testing import CliRunner

from reviewd.cli import app
from reviewd.errors import Misuse
from reviewd.evaluation import planted
from reviewd.git.command import Git
from reviewd.git.workspace import Workspace
from reviewd.records.decision import Action
from tests.shop import REFUNDS, finding, graded, quote
from tests.standins.models import Submit


def evaluate(shop, *args):
    shop.home.settings.write_text(f"[review]\ndepth = 'quick'\n{shop.server.toml()}")
    done = CliRunner().invoke(app, ["eval", *map(str, args), "--json"], catch_exceptions=False)
    return done.exit_code, json.loads(done.stdout or "null")


def precisions(scores):
    return {arm["arm"]: arm["by_place"]["precision"]["value"] for arm in scores["arms"]}


@pytest.mark.long
def test_every_planted_bug_is_on_a_line_that_its_last_push_changes(tmp_path):
    cases = planted.cases()
    assert (sum(len(case.labels) for case in cases), sum(not case.labels for case in cases)) == (17, 6)
    for case in (case for case in cases if case.labels):
        *before, last = case.pushes(tmp_path / case.name)
        base = before[-1].change.head if before else last.where.target
        workspace = Workspace(Git(tmp_path / case.name), base, last.change.head, lambda path, text: text)
        for place in case.labels[0].places:
            assert workspace.file(place.path).changed(place.side) & set(range(place.start, place.end + 1)), case.name
        assert case.name not in f"{last.change.repo.name} {last.change.label} {last.change.title}"


@pytest.mark.long
def test_a_run_stops_at_its_budget_and_resumes_without_paying_twice(shop):
    code, scores = evaluate(shop, "--limit", 2, "--budget", 0.0001)
    assert (code, scores["scored"], len(shop.server.requests)) == (1, 0, 1)
    code, scores = evaluate(shop, "--limit", 2)
    assert (code, scores["scored"], len(shop.server.requests)) == (0, 2, 6)
    assert (evaluate(shop, "--limit", 2)[1], len(shop.server.requests)) == (scores, 6)
    assert not shop.home.artifacts.exists()


@pytest.mark.long
def test_two_critics_judge_one_draft_of_a_past_decision(shop):
    drafted = [finding(), finding("Is note 30 right?", path="notes.txt", line=30, text="note 30")]
    shop.answer({"findings": drafted})
    shop.review()
    with pytest.raises(Misuse, match="no past review"):
        evaluate(shop, "decisions")
    shop.decide(Action.DROP, finding="F2")
    shop.decide(Action.CALL, call="request_changes")

    minor = {"severity": "suggestion", "not_worth_sending": True}

    def script(request):
        if request.submit == "submit_review":
            return Submit(findings=drafted)
        if request.model == shop.server.critic:
            return Submit(grades=[graded("F1", "confirmed", quote()), graded("F2", "plausible", **minor)])
        return Submit(grades=[graded("F1", "refuted", quote()), graded("F2", "confirmed", quote())])

    shop.answer()
    shop.server.script = script
    _, scores = evaluate(shop, "decisions", "--compare")
    assert precisions(scores) == {"draft alone": 0.5, "same-family critic": 0, "other-family critic": 1}
    assert [arm["folded"]["value"] for arm in scores["arms"]] == [0, 0, 0.5]
    critique = ["submit_own_view", "submit_critique"]
    assert [request.submit for request in shop.server.requests] == ["submit_review", *critique * 2]


def test_aacr_is_compared_from_the_merge_base(shop, tmp_path):
    head = shop.repo.git("rev-parse", "topic")
    shop.repo.checkout("main")
    source = shop.repo.commit({"upstream.txt": "x\n"})
    comment = {"note": "Nothing undoes this entry.", "path": REFUNDS, "side": "right", "from_line": 12, "to_line": 12}
    sample = {"source_commit": source, "target_commit": head, "comments": [comment]}
    samples = [
        sample | {"githubPrUrl": f"https://github.com/{tmp_path.name}/{name}/pull/7"} for name in ("shop", "absent")
    ]
    (tmp_path / "positive_samples.json").write_text(json.dumps(samples), encoding="utf-8-sig")
    shop.answer({"findings": [finding()]})
    _, scores = evaluate(shop, "aacr", "--path", tmp_path, "--clones", tmp_path.parent)
    assert (scores["cases"], precisions(scores)) == (1, {"draft alone": 1, "other-family critic": 1})
    assert "upstream.txt" not in shop.requests()[0].prompt


def test_reviewbench_gets_its_findings_at_the_heads_lines(shop, tmp_path, monkeypatch):
    base, head = shop.repo.git("rev-parse", "main", "topic").split()
    (tmp_path / "pr.json").write_text('{"title": "A title from the bench", "body": null}')
    variables = {"BASE": base, "HEAD": head, "NWO": "alice/shop", "PR_NUMBER": 7, "PR_JSON": tmp_path / "pr.json"}
    with pytest.raises(Misuse, match="RB_BASE, RB_HEAD"):
        evaluate(shop, "reviewbench", "--path", shop.repo.path)
    for name, value in (variables | {"OUT": tmp_path / "out/findings.json"}).items():
        monkeypatch.setenv(f"RB_{name}", str(value))
    shop.answer({"findings": [finding("Who checks now?", line=10, text="check(order, amount)", side="old")]})
    assert evaluate(shop, "reviewbench", "--path", shop.repo.path)[0] == 0
    assert json.loads((tmp_path / "out/findings.json").read_text()) == {
        "pr": {"repo": "https://github.com/alice/shop", "pr_number": 7, "base": base, "head": head},
        "agent": "reviewd",
        "findings": [
            {"file": REFUNDS, "start_line": 10, "end_line": 10, "message": "Who checks now?", "producer": "reviewd"}
        ],
    }
    assert "A title from the bench" in shop.requests()[0].prompt
