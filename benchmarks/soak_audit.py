"""Compares what `benchmarks.soak` did on the forge with what reviewd has stored."""

from collections import Counter

from reviewd import healthcheck
from reviewd.artifacts.integrity import has_page
from reviewd.atlas.history import BranchHistory, fetched_repositories
from reviewd.atlas.summaries import Summaries
from reviewd.clock import now
from reviewd.records.outcome import Stage
from reviewd.stages.atlas import READ_AHEAD

DONE = ("ready", "decided")


def audit(world, context):
    """What is wrong, by kind."""
    items = {item.key: item for item in context.queue.items()}
    wrong = {"lost": [], "doubled": [], "stuck": [key for key, item in items.items() if item.state not in DONE]}
    reviewed = Counter()
    for pull in world.pulls():
        change_store = context.artifacts[key := world.key(pull)]
        rounds = [change_store.review(round) for round in change_store.rounds()]
        heads = [each.head for each in rounds if each.reviewed]
        reviewed["thin" if "thin" in pull.repo else "whole"] += len(heads)
        shown = bool(rounds) and rounds[-1].head == pull.head and has_page(change_store, rounds[-1].round)
        kept = {"open": key in items and shown and pull.head in heads, "merged": shown and change_store.closed()}
        wrong["lost"] += [] if kept.get(pull.state, True) else [key]
        wrong["doubled"] += [key] if len(set(heads)) < len(heads) else []
        wrong["stuck"] += [key] if pull.state != "open" and key in items else []
    faults = (outcome.fault for stage in Stage for outcome in context.outcomes.read(stage) if outcome.fault)
    wrong["unexpected errors"] = sorted({fault.message for fault in faults if "Unexpected" in fault.message})
    report = healthcheck.report(context.home, context.settings, context.clock)
    wrong["unhealthy"] = [str(check) for check in report.checks if check.status != "healthy"]
    print(f"{len(world.pulls())} pull requests, {len(items)} open; rounds: {dict(reviewed)}; drafts: {world.drafts}")
    return wrong


def audit_contents(world, context, posts):
    """What is missing from the rounds, the threads and the atlas, and which reviews the forge has too often."""
    wrong = {"without contracts": [], "without test runs": [], "threads missing": [], "posts lost or doubled": []}
    for pull in (pull for pull in world.pulls() if "thin" not in pull.repo):
        change_store = context.artifacts[key := world.key(pull)]
        rounds = [review for review in change_store.readable_reviews() if review.reviewed]
        stored = change_store.threads()
        if any(len({contract.kind for contract in review.contracts}) < 3 for review in rounds):
            wrong["without contracts"].append(key)
        if pull.repo == world.sandboxed and not all(review.runs and review.runs.tests for review in rounds):
            wrong["without test runs"].append(key)
        if pull.state == "open" and len(stored.threads if stored else []) < len(pull.discussions):
            wrong["threads missing"].append(key)
        if len(pull.reviews) != posts[key]:
            wrong["posts lost or doubled"].append(key)
    histories = {repo.name: BranchHistory(context.home, repo) for repo in fetched_repositories(context.home)}
    wrong["atlas behind"] = [name for name, tip in world.tips.items() if not is_up_to_date(histories.get(name), tip)]
    print(f"threads: {sum(len(pull.discussions) for pull in world.pulls())}")
    return wrong


def is_up_to_date(history, tip):
    if not history or history.state.tip != tip:
        return False
    return not Summaries(history).missing(history.since(now() - READ_AHEAD))
