"""What a release has stored opens whole. Each numbered folder here is a home, as `store.py` left it."""

import json
import shutil
import subprocess
from datetime import date
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from reviewd import config
from reviewd.artifacts import Artifacts, ChangeStore
from reviewd.forges.markers import Marker
from reviewd.gate import GateTestPass, Ruling
from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.guidance.editing import GuidanceEditor
from reviewd.guidance.proposals import Proposals
from reviewd.healthcheck import checkup
from reviewd.inbox.access import InboxSecret
from reviewd.merging.journal import JournalEntry
from reviewd.outcomes import Outcomes
from reviewd.outcomes.heartbeat import Heartbeat
from reviewd.outcomes.spend import Ledger
from reviewd.posting.on_forge import PostedComments
from reviewd.queue import Queue
from reviewd.records.change import Comment, Thread
from reviewd.records.outcome import Stage
from reviewd.records.review import FORMAT
from reviewd.rounds import RoundRunner
from reviewd.rounds.targets import AdHocChange
from reviewd.stages.reflection.evidence import seen_in
from reviewd.storage import read_lines
from tests.inbox.support import Served

HERE = Path(__file__).parent

READERS = {
    "artifacts/*/*/review.json": lambda home, path: ChangeStore(path.parents[1]).review(int(path.parent.name)),
    "artifacts/*/*/listing.json": lambda home, path: ChangeStore(path.parents[1]).stored_code(int(path.parent.name)),
    "artifacts/*/2/conversations/reviewer-*": lambda home, path: ChangeStore(path.parents[2]).conversation(
        2, "reviewer"
    ),
    "artifacts/*/decisions.jsonl": lambda home, path: ChangeStore(path.parent).decisions(),
    "artifacts/*/change.json": lambda home, path: {"change": ChangeStore(path.parent).closed()},
    "queue/queue.json": lambda home, path: Queue(home).items(),
    "proposals/*.json": lambda home, path: Proposals(home).get(path.stem),
    "reflection/seen.json": lambda home, path: {"cases": sorted(seen_in(path))},
    "runs/*.jsonl": lambda home, path: list(Outcomes(home).read(Stage(path.stem)))[::-1],
    "runs/review.json": lambda home, path: Outcomes(home).summary(Stage.REVIEW),
    "runs/checkup.json": lambda home, path: checkup.stored(home),
    "runs/daemon/heartbeat.json": lambda home, path: Heartbeat(home).last(),
    "gate/*/passed.json": lambda home, path: GateTestPass.model_validate_json(path.read_bytes()),
    "gate/*/ruling.json": lambda home, path: Ruling.model_validate_json(path.read_bytes()),
    "operator/*/journal.jsonl": lambda home, path: list(JournalEntry.from_log(read_lines(path))),
    "inbox.json": lambda home, path: InboxSecret.read(home),
}


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, home):
    shutil.copytree(HERE / str(request.param), home.data, dirs_exist_ok=True)
    with (home.data / "guidance.history").open() as history:
        for command in (["init", "-q", "-b", "main"], ["fast-import", "--quiet"], ["reset", "-q"]):
            subprocess.run(["git", *command], cwd=home.guidance, stdin=history, check=True)
    return home


def values(data, place=()):
    """Each value with its place. The format's number may rise, and the page moves with the home."""
    if isinstance(data, dict | list):
        for name, each in data.items() if isinstance(data, dict) else enumerate(data):
            if name not in ("format", "page"):
                yield from values(each, (*place, name))
    else:
        yield place, data


def on_disk(path):
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    data = json.loads(path.read_bytes())
    return list(data["items"].values()) if path.name == "queue.json" else data


@pytest.mark.parametrize("pattern", READERS)
def test_every_stored_value_is_read_back(stored, pattern):
    paths = list(stored.data.glob(pattern))
    assert paths
    for path in paths:
        written = set(values(on_disk(path)))
        assert written <= set(values(to_jsonable_python(READERS[pattern](stored, path), by_alias=True)))


def test_the_settings_the_guidance_and_the_spend_hold(stored):
    assert config.load(stored.settings).sources[0].repos == ["alice/shop"]
    library = GuidanceEditor(stored)
    assert "Refunds move to the ledger." in library.read("direction.md")
    assert [edit.files for edit in library.history()] == [["direction.md"]]
    (day,) = (stored.runs / "spend").glob("*.jsonl")
    assert len(Ledger(stored).charges(date.fromisoformat(day.stem))) == len({each["id"] for each in on_disk(day)})


def test_the_inbox_shows_each_round_with_what_was_decided(stored, clock):
    with Served(stored, clock).running() as served:
        for change_store in Artifacts(stored):
            for round in change_store.rounds():
                page = served.get(f"/reviews/{change_store.folder.name}/{round}")
                assert page.status_code == 200
                assert ("Who undoes this entry?" in page.text) == bool(change_store.decisions())
        assert "Do not ask for docstrings." in served.get("/guidance").text


def test_what_was_posted_is_known_and_nothing_is_reviewed_or_posted_again(stored, clock):
    merged, posted = sorted(
        (change_store for change_store in Artifacts(stored) if change_store.decisions()),
        key=lambda change_store: len(change_store.rounds()),
    )
    unposted = merged.state()
    assert (unposted.call, unposted.summary.text, unposted.unsent) == (
        "request_changes",
        "Nearly.",
        ("summary", "F1", "P1"),
    )
    first = posted.state(1)
    assert (first.is_call_posted, first.due, first.damaged_lines) == (True, [], ())
    assert [(text.id, text.kind) for text in posted.state().due if text.id == "F1"] == [("F1", "fixed")]
    assert posted.state().unsent == ()

    marked = Comment(id="1", author="bob", body=Marker(1, "finding", "F1").under("Who?"), at=clock(), by_person=True)
    thread = Thread(id="1", path="shop/refunds.py", line=11, comments=[marked])
    assert PostedComments([thread]).thread_of(posted.state().comment("F1")) == thread

    assert not any(item.claimable(clock()) for item in Queue(stored).items())
    latest = posted.latest()
    origin = AdHocChange(latest.change, ChangeRefs(Remote(latest.change.repo.url), latest.head, latest.base))
    assert RoundRunner(stored, config.Settings()).review(latest.change, origin, team=None) == latest
