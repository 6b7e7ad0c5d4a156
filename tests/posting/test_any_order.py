"""Pushes, edits, posts and crashes in a seeded random order, against each stand-in forge."""

import random
import re
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest

from reviewd.artifacts import ChangeStore
from reviewd.errors import Failure
from reviewd.forges.client import ForgeClient
from reviewd.records.change import Call
from reviewd.records.diff import Side
from reviewd.records.finding import EarlierFinding, Verdict
from reviewd.records.state import Delivery
from tests.posting.support import AFTER, finding

STEPS = 25
WORD = re.compile(r"word\d+x")


class Killed(BaseException):
    """Nothing in the product catches it, so the files are left as a killed process leaves them."""


class Day:
    """Each text is a word of its own, so that it can be counted on the forge."""

    def __init__(self, shop, person, monkeypatch, seed):
        self.shop, self.person, self.monkeypatch = shop, person, monkeypatch
        self.random = random.Random(seed)
        self.numbers = count(1)
        self.lines_above = 0
        self.words = {"F1": self.new_word()}
        """The latest wording of each comment."""
        self.summary = None
        self.replies = set()
        """Those that were not replaced by another wording while they were unsent."""
        self.is_resolved = False
        person.file(finding("F1", title=self.words["F1"]))
        shop.comment(person.number, "Why round here?", "refund.py", 5)
        person.read_threads()

    def new_word(self):
        return f"word{next(self.numbers)}x"

    def on_forge(self):
        comments = [comment for thread in self.person.forge.threads(self.person.change) for comment in thread.comments]
        return Counter(word for comment in comments for word in WORD.findall(comment.body))

    def push(self):
        previous = self.person.change_store.latest()
        self.lines_above += 1
        self.shop.push(self.person.number, {"refund.py": "# Note\n" * self.lines_above + AFTER["refund.py"]})
        moved = previous.standing[0].but(line=5 + self.lines_above)
        self.person.file(earlier=[EarlierFinding(id="F1", verdict=Verdict.OPEN, finding=moved, raised_in=1)])

    def rebase(self):
        previous = self.person.change_store.latest()
        self.shop.push(self.person.number, {"other.py": f"x = {next(self.numbers)}\n"})
        origin = previous.carried_from or previous.round
        self.person.file(*previous.findings, earlier=previous.earlier, carried_from=origin)

    def add(self):
        """In any round, as from a tab that was left open."""
        recorder = self.person.recorder(self.random.choice(self.person.change_store.rounds()))
        word = self.new_word()
        self.words[recorder.add("refund.py", recorder.finding("F1").line, Side.NEW, word).id] = word

    def edit(self):
        id = self.random.choice(sorted(self.words))
        self.words[id] = self.new_word()
        self.person.recorder().edit(id, title=self.words[id])

    def drop(self):
        self.person.recorder().drop(self.random.choice(sorted(self.words)))

    def reply(self):
        """In the colleague's thread or in the conversation, from any round."""
        recorder = self.person.recorder(self.random.choice(self.person.change_store.rounds()))
        name = self.random.choice([self.person.thread("Why round here?").name, "conversation"])
        self.replies.discard(recorder.thread(name).reply)
        word = self.new_word()
        self.replies.add(word)
        recorder.reply(name, word)

    def resolve(self):
        if self.person.state.attempt:
            self.preview()
        self.is_resolved = not self.is_resolved
        self.person.recorder().resolve(self.person.thread("Why round here?").name, resolved=self.is_resolved)

    def summarise(self):
        self.summary = self.new_word()
        self.person.recorder().call(self.random.choice(list(Call)), self.summary)

    def preview(self):
        recorder = self.person.recorder()
        if not recorder.state.due_in_threads:
            recorder.call(recorder.state.call or Call.COMMENT)
        return self.person.posting.preview(self.person.key)

    def post(self):
        preview = self.preview()
        if not preview.obstacle:
            self.person.post(preview)
            assert self.person.post(preview).repeated

    def crash_in_post(self):
        """Dies before or after one of the post's requests, or just before the post is logged."""
        preview, request = self.preview(), ForgeClient.request
        moments, fatal = count(), self.random.randrange(6)

        def dying_request(client, method, path, **options):
            is_write = method != "GET" and not (
                path.endswith("graphql") and options["body"]["query"].startswith("query")
            )
            if is_write and next(moments) == fatal:
                raise Killed
            response = request(client, method, path, **options)
            if is_write and next(moments) == fatal:
                raise Killed
            return response

        def die(*_):
            raise Killed

        with self.monkeypatch.context() as patch, suppress(Killed, Failure):
            patch.setattr(ForgeClient, "request", dying_request)
            patch.setattr(ChangeStore, "finish_attempt", die)
            self.person.post(preview)

    def crash_in_save(self):
        with self.person.change_store.decisions_path.open("a") as log:
            if log.tell() == 0 or self.person.change_store.decisions_path.read_bytes().endswith(b"\n"):
                log.write('{"format":1,"at":"2026-01-01T00:00:00Z","round":1,"action":"drop","answer":"","ur')

    def check(self):
        state, on_forge = self.person.state, self.on_forge()
        assert not state.damaged_lines
        assert max(on_forge.values(), default=1) == 1, "nothing is sent twice"
        assert {comment.id: comment.finding.title for comment in state.comments} == self.words, "no text is lost"
        assert not self.summary or self.summary == state.summary.text or self.summary in on_forge
        parts = [(comment.finding.title, comment.delivery) for comment in state.comments]
        for word, delivery in [*parts, (state.summary.text, state.summary.delivery)]:
            if delivery not in (Delivery.UNCONFIRMED, Delivery.WITHDRAWN):
                assert (delivery is Delivery.SENT) == (word in on_forge), f"{word} is {delivery}"
        assert {comment.finding.line for comment in state.comments} == {5 + self.lines_above}
        assert self.replies <= on_forge.keys() | {thread.reply for thread in state.threads}, "no reply is lost"
        assert not any(thread.reply in on_forge for thread in state.threads if not thread.is_unconfirmed)
        assert self.person.thread("Why round here?").line == 5 + self.lines_above


@pytest.mark.long
@pytest.mark.parametrize("kind", ["github", "gitlab", "azure"])
@pytest.mark.parametrize("seed", range(4))
def test_no_text_is_lost_nothing_is_sent_twice_and_sent_is_what_the_forge_has(shop, person, monkeypatch, kind, seed):
    day = Day(shop, person, monkeypatch, f"{kind} {seed}")
    steps = [day.push, day.rebase, day.add, day.edit, day.drop, day.summarise, day.post, day.crash_in_post]
    for step in day.random.choices(
        [*steps, day.crash_in_save, day.reply, day.resolve], [2, 1, 3, 3, 1, 2, 2, 6, 1, 5, 2], k=STEPS
    ):
        print(step.__name__)
        step()
        day.check()
    day.post()  # Without a call, this sends only the replies.
    day.post()
    day.check()
    assert person.state.due == []
    assert person.thread("Why round here?").thread.resolved == day.is_resolved
    assert {day.words[finding.id] for finding in person.state.findings} <= day.on_forge().keys()
