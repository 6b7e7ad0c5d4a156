"""An estimate of what a first review costs with the default models and settings.

    python -m benchmarks.review_cost

The real engine and SDKs talk to the stand-in server, which caches as the providers document and is billed at their list
prices. How much a model reads and thinks is assumed, in `tests.standins.model_reading`.
"""

import tempfile
from pathlib import Path

from reviewd import agents
from reviewd.config import Settings
from reviewd.forges.clone import Clone
from reviewd.home import Home
from reviewd.records.review import Review
from reviewd.rounds import RoundRunner, targets
from tests.standins.model_reading import ReadingModel, write_change
from tests.standins.models import ModelServer
from tests.support import Repository

CHANGES = {"small": (100, False), "medium": (300, True), "large": (4_000, True)}
"""The lines of each, and whether they include `auth.py`, which calls in a specialist and the second review."""
SUBMISSION_TOKENS = (6_000, 15_000)


def review(folder: Path, lines: int, with_auth: bool, model: ReadingModel) -> Review:
    repo = Repository(folder / "shop")
    repo.commit({"README.md": "A shop.\n"})
    repo.branch("topic")
    write_change(repo, lines, with_auth)
    target = targets.between(Clone.at(repo.path), "main", "topic")
    home = Home(folder / "data", folder / "config", folder / "cache").create()
    with ModelServer() as server:
        model.play_on(server)
        settings = Settings(models=server.settings(reviewer="anthropic", critic="openai", price=None))
        return RoundRunner(home, settings).review(target.change, target, agents.team(settings))


def main() -> None:
    for name, (lines, with_auth) in CHANGES.items():
        for submission in SUBMISSION_TOKENS:
            with tempfile.TemporaryDirectory() as folder:
                result = review(Path(folder), lines, with_auth, ReadingModel(submission=submission))
            passes = ", ".join(f"{record.role} ${record.usage.usd:.2f}" for record in result.passes)
            print(f"{name}, submissions of {submission:,} tokens: ${result.usage.usd:.2f}, {result.status} ({passes})")


if __name__ == "__main__":
    main()
