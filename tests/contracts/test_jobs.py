"""CI jobs, with their permissions, triggers and secrets."""

PATH = ".github/workflows/ci.yml"
WORKFLOW = """
on: [push, pull_request]
jobs:
  test:
    steps: [{run: make test}]
  publish:
    permissions: {contents: read, id-token: write}
    steps: [{run: "upload ${{ secrets.TOKEN }}"}]
"""


def test_a_job_that_narrows_shows_what_it_gives_up(contracts):
    narrowed = WORKFLOW.replace(", id-token: write", "").replace("${{ secrets.TOKEN }}", "")

    [job] = contracts({PATH: WORKFLOW}, {PATH: narrowed})

    assert (job.kind, job.change, job.name) == ("job", "changed", "ci.yml: publish")
    assert job.before == "permissions: contents: read, id-token: write; secrets: TOKEN"
    assert job.after == "permissions: contents: read; secrets: none"
    assert job.access.triggers == job.old_access.triggers == ["pull_request", "push"]


def test_a_trigger_changes_every_job(contracts):
    found = contracts({PATH: WORKFLOW}, {PATH: WORKFLOW.replace("[push, pull_request]", "{push: {branches: [main]}}")})

    assert [job.after for job in found] == ["triggers: push (branches main)"] * 2


def test_a_job_whose_steps_change_is_listed_with_the_same_access(contracts):
    [job] = contracts({PATH: WORKFLOW}, {PATH: WORKFLOW.replace("make test", "make check")})

    assert (job.name, job.change, job.before, job.after) == ("ci.yml: test", "changed", None, None)
    assert job.access == job.old_access


def test_comments_and_order_change_nothing(contracts):
    assert (
        contracts({PATH: WORKFLOW}, {PATH: "# CI" + WORKFLOW.replace("push, pull_request", "pull_request, push")}) == []
    )


def test_a_workflow_that_is_named_like_a_test_is_read(contracts):
    path = ".github/workflows/tests.yml"
    [job] = contracts({path: WORKFLOW}, {path: WORKFLOW.replace("make test", "make check")})

    assert job.name == "tests.yml: test"


def test_the_jobs_own_token_is_no_secret_that_comes_or_goes(contracts):
    before, after = (WORKFLOW.replace("secrets.TOKEN", name) for name in ("secrets.GITHUB_TOKEN", "github.token"))
    [job] = contracts({PATH: before}, {PATH: after})
    assert job.access == job.old_access
