"""A month of the daemon under a fast clock, with random faults and kills; then what it costs when idle.

    python -m benchmarks.soak [--days 30] [--repos 50] [--pulls 2000] [--thin 0] [--idle 600]

This process plays GitHub and the models on loopback, over real git repositories. The daemon runs in a child process,
with its own threads, slots, SDK and git. Its clock is moved on an hour whenever it has nothing left to do, and by a
night after ten. Pull requests open, get pushes and comments, merge and close at random. Each changes a function, its
test, a route, a setting and a table. The last repository's tests run in the sandbox, which needs bubblewrap. Each
morning this process decides on three reviews and posts them. Faults start at random and last a few hours. The child is
killed at random moments of its work, but not in the middle half of the run, over which its memory and file handles are
compared. After two calm days the forge is compared with the queue, the artifacts and the atlas.

In `--thin` of the repositories, rounds probe the models and are filed, but use no git, parser or call to a model;
discovery, the queue, the atlas and health treat them like any other.

Idle is the real `reviewd up` with its inbox, on the home that the month has left and with the default schedule: its CPU
time over a quiet spell, git's included, plus that of one discovery and checkup for each half hour. Linux only.
"""

import argparse
import os
import random
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import psutil
import tomlkit

from benchmarks.soak_audit import audit, audit_contents
from benchmarks.soak_world import CALM_DAYS, HOURS_AWAKE, World
from reviewd.config.started import settings_of
from reviewd.errors import Failure
from reviewd.home import Home
from reviewd.posting import Poster
from reviewd.queue import QueueDamaged
from reviewd.records.change import Call
from reviewd.rounds.deciding import DecisionRecorder
from reviewd.stages.context import StageContext
from tests.acceptance.harness import RealDaemon
from tests.standins import github, models
from tests.standins.forge_server import READ_TOKEN, WRITE_TOKEN
from tests.standins.workstation import configure

PATIENCE = 600
FAULT_CHANCE = 0.15
KILL_CHANCE = 0.4
POSTS_A_DAY = 3


class Sample(NamedTuple):
    mib: int
    thousand_objects: int
    handles: int


class Child:
    def __init__(self, world):
        self._world = world
        self.start()

    def start(self):
        command = [sys.executable, "-m", "benchmarks.soak_daemon"]
        self.process = psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.work()

    def work(self, kill_after=None):
        """False if it was killed before it had finished."""
        print(self._world.offset.total_seconds(), file=self.process.stdin, flush=True)
        if select.select([self.process.stdout], [], [], kill_after or PATIENCE)[0]:
            answer = self.process.stdout.readline()
            assert answer, "The daemon has died."
            self.objects = int(answer)
            return True
        self.process.kill()
        self.process.communicate()
        assert kill_after, "The daemon hangs, or never comes to rest."
        return False


def faults(world, home, child):
    """By name, a context within which the fault holds."""
    forge, server, queue = world.forge, world.models, home.queue / "queue.json"

    @contextmanager
    def fault(begin, end=lambda: None):
        begin()
        yield
        end()

    def answering(model, error):
        return fault(lambda: server.faults.update({model: error}), server.faults.clear)

    def room(size):
        child.process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    def set_clock(hours):
        world.offset += timedelta(hours=hours)

    good = home.settings.read_text()
    return {
        "critic retired": lambda: fault(lambda: server.retire(server.critic), lambda: server.restore(server.critic)),
        "no credit": lambda: answering(server.reviewer, models.NO_CREDIT),
        "bad key": lambda: answering(server.critic, models.BAD_KEY),
        "overloaded": lambda: answering(server.critic, models.OVERLOADED),
        "requests refused": lambda: answering(server.reviewer, models.BAD_REQUEST),
        "forge down": lambda: fault(lambda: forge.fail("POST", "", 503, times=10**6), forge.faults.clear),
        "token revoked": lambda: fault(forge.tokens.clear, lambda: forge.tokens.update([READ_TOKEN, WRITE_TOKEN])),
        "queue emptied": lambda: fault(lambda: queue.write_text("")),
        "queue cut short": lambda: fault(lambda: queue.write_bytes(queue.read_bytes()[:300])),
        "queue's folder deleted": lambda: fault(lambda: shutil.rmtree(home.queue)),
        "disk full": lambda: fault(lambda: room(0), lambda: room(psutil.RLIM_INFINITY)),
        "settings broken": lambda: fault(lambda: home.settings.write_text("["), lambda: home.settings.write_text(good)),
        "clock set back": lambda: fault(lambda: set_clock(-72), lambda: set_clock(72)),
    }


class Month:
    def __init__(self, world, home, days):
        self.world, self.days, self.chance = world, days, world.chance
        self.context = StageContext(home, settings_of(home), world.clock)
        self.child = Child(world)
        self.faults = faults(world, home, self.child)
        self.happened = Counter()
        self.posts = Counter()
        self.samples = []
        self._holding = ExitStack()
        self._fault, self._hours_left = None, 0

    def run(self):
        self.child.work()
        for day in range(self.days + CALM_DAYS):
            self.world.offset += timedelta(hours=24 - HOURS_AWAKE)
            with suppress(QueueDamaged):
                self._retry_the_parked()
                self._post_reviews()
            for hour in range(HOURS_AWAKE):
                self._hour(day, hour)
            process = self.child.process
            sample = Sample(process.memory_info().rss >> 20, self.child.objects // 1000, process.num_fds())
            self.samples.append(sample)
            print(f"day {day + 1}: {self.world.drafts} drafts, {sample}", flush=True)

    def unkilled(self, day):
        return self.days // 4 <= day < self.days - self.days // 4

    def _hour(self, day, hour):
        self.world.offset += timedelta(hours=1)
        self._hours_left -= 1
        if self._hours_left == 0:
            self._holding.close()
            self._fault = None
        if day >= self.days:
            self.child.work()
            return
        self.world.live((self.days - day) * HOURS_AWAKE - hour)
        if not self._fault and self.chance.random() < FAULT_CHANCE:
            self._begin_a_fault()
        # A daemon does not start with broken settings, and a new process would not have the full disk.
        may_kill = not self.unkilled(day) and self._fault not in ("settings broken", "disk full")
        kill = may_kill and self.chance.random() < KILL_CHANCE
        if not self.child.work(kill_after=self.chance.uniform(0.05, 4) if kill else None):
            self.happened["kills"] += 1
            self.child.start()
            self.child.work()

    def _begin_a_fault(self):
        """The rarest so far, so that each has its turn."""
        self._fault = min(self.faults, key=lambda name: (self.happened[name], self.chance.random()))
        self._hours_left = self.chance.randint(1, 5)
        self.happened[self._fault] += 1
        self._holding.enter_context(self.faults[self._fault]())

    def _retry_the_parked(self):
        """As health tells the person to."""
        for item in self.context.queue.items():
            if item.state == "parked":
                self.happened["parked and retried"] += 1
                self.context.queue.retry(item.key)

    def _post_reviews(self):
        ready = [item.key for item in self.context.queue.items() if item.state == "ready"]
        unposted = [key for key in ready if key not in self.posts and "thin" not in key]
        for key in unposted[:POSTS_A_DAY]:
            try:
                self._post(key)
            except Failure as failure:
                self.happened[f"posts refused ({failure.message[:40]})"] += 1

    def _post(self, key):
        context = self.context
        person = DecisionRecorder(context.home, context.artifacts[key], clock=context.clock)
        person.read()
        for finding in person.state.standing:
            person.keep(finding.id)
        person.call(Call.COMMENT, "Please explain the fee.")
        poster = Poster(context.home, context.settings.sources, context.clock)
        poster.post(key, poster.preview(key).digest)
        self.posts[key] += 1
        self.happened["posts"] += 1


def idle(home, seconds):
    def cpu():
        return sum(process.cpu_times()[:4])

    def rest():
        before = -1
        while cpu() - before > 0.05:
            before = cpu()
            time.sleep(5)

    with RealDaemon(home) as daemon:
        process = psutil.Process(daemon.process.pid)
        rest()
        start = cpu()
        daemon.discover()
        rest()
        one_pass, start = cpu() - start, cpu()
        time.sleep(seconds)
        quiet, memory = (cpu() - start) / seconds, process.memory_info().rss / 2**20
    print(f"idle: {quiet:.2%} of a core over {seconds} s, and {one_pass:.2f} s for a discovery and its checkup")
    print(f"idle: {quiet + one_pass / 1800:.2%} in all, and {memory:.0f} MiB")


def soak(folder, options, server):
    home = Home.locate().create()
    world = World(folder, options, server, random.Random(options.seed))
    source = {"forge": "github", "url": world.forge.url, "repos": world.names}
    source |= {"token_env": "SHOP_READ_TOKEN", "write_token_env": "SHOP_WRITE_TOKEN"}
    sandbox = {"repo": world.sandboxed, "test": f"{sys.executable} -m pytest", "read": [sys.prefix, sys.base_prefix]}
    tables = server.toml(), tomlkit.dumps({"sources": [source], "sandbox": [sandbox]})
    configure(home, *tables, every="50m")
    month = Month(world, home, options.days)
    month.run()
    wrong = audit(world, month.context) | audit_contents(world, month.context, month.posts)
    month.child.process.communicate("")
    print(", ".join(f"{name}: {count}" for name, count in sorted(month.happened.items())))
    for kind, found in wrong.items():
        print(f"{kind}: {len(found)}", *found[:5])
    samples = [sample for day, sample in enumerate(month.samples) if month.unkilled(day)]
    memory, objects, handles = zip(*samples, strict=True)
    print(f"one process for {len(memory)} days, MiB each day:", *memory)
    print("thousands of Python objects each day:", *objects)
    print(f"handles: {min(handles)} to {max(handles)}; CPU of the soak: {sum(os.times()[:4]) / 60:.1f} min")
    if options.idle:
        configure(home, *tables)
        idle(home, options.idle)
    return not any(wrong.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {"days": 30, "repos": 50, "pulls": 2000, "thin": 0, "idle": 600, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the home and the forge")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, models.ModelServer() as server:
        folder, path = options.keep or Path(scratch), os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=scratch, REVIEWD_HOME=str(folder / "home"))
        os.environ.update(SHOP_READ_TOKEN=READ_TOKEN, SHOP_WRITE_TOKEN=WRITE_TOKEN)
        github.SCHEMA = folder / "no-schema"  # Validating every query would take longer than the daemon's work.
        sys.exit(not soak(folder, options, server))


if __name__ == "__main__":
    main()
