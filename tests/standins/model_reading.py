"""A script for the `ModelServer` that reads and thinks about as much as a strong model at high effort might.

The amounts are assumptions, not measurements. They give the estimates of cost in docs/measurements.md.
"""

import re
from dataclasses import dataclass

from tests.standins.model_replies import Call, Think


@dataclass(frozen=True)
class ReadingModel:
    turns: int = 8
    """Of reading, in each pass. The critic takes two more to check the draft."""
    thinking: int = 1_000
    """Tokens in a turn that reads."""
    submission: int = 6_000
    """Tokens of a submission, with the thinking before it."""

    def play_on(self, server):
        server.script = self
        server.billing.chars_per_token = 3.5

    def __call__(self, request):
        if request.submit is None:
            return None
        turn = len(request.results) // 2
        turns = 2 if request.submit == "submit_critique" else self.turns
        if turn >= turns or "no room to read" in request.prompt:
            return Think(self.submission)
        paths = re.findall(r"(?m)^=== (\S+)", request.prompts[0])
        path = paths[turn % len(paths)]
        return Think(self.thinking, [Call("read", path=path, count=200), Call("search", pattern=r"def \w+", glob=path)])


def write_change(repo, lines, with_auth=True):
    """Commits about this many lines of ordinary width, in files of 100 lines. By default the first is `auth.py`."""
    function = (
        "def handle_{name}(request, account, limit):\n"
        '    entries = account.entries.filter(kind="{name}", owner=request.user)\n'
        "    total = sum(entry.amount for entry in entries)\n"
        "    return min(total, limit)\n\n"
    )
    names = ["auth" if with_auth else "orders", *(f"part{number}" for number in range(1, lines // 100))]
    files = {name: "".join(function.format(name=f"{name}_{number}") for number in range(20)) for name in names}
    repo.commit({f"shop/{name}.py": text for name, text in files.items()})
