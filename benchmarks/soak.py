"""A month of the daemon under a fast clock, with random faults and kills; then what it costs when idle.

    python -m benchmarks.soak [--days 30] [--repos 50] [--pulls 2000] [--thin 0] [--idle 600]

This process plays GitHub and the models on loopback, over real git repositories. The daemon runs in a child process,
with its own threads, slots, SDK and git. Its clock is moved on an hour whenever it has nothing left to do, and by a
night after ten. Pull requests open, are pushed to, merge and close at random. Faults start at random and last a few
hours. The child is killed at random moments of its work, but not in the middle half of the run, over which its memory
and file handles are compared. After two calm days the forge is compared with the board and the artifacts.

A whole round costs half a second of CPU. In `--thin` of the repositories, rounds probe the models and are filed, but
use no git, parser or call to a model; discovery, the queue and health treat them like any other.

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

import psutil
import tomlkit

from reviewd import healthcheck
from reviewd.artifacts.integrity import has_page
from reviewd.clock import now
from reviewd.config.started import settings_of
from reviewd.home import Home
from reviewd.queue import QueueDamaged
from reviewd.records.outcome import Stage
from reviewd.stages.context import StageContext
from tests.acceptance.harness import RealDaemon
from tests.standins import github, models
from tests.standins.forge_server import READ_TOKEN, Pull, git
from tests.standins.workstation import configure

PATIENCE = 600
HOURS_AWAKE = 10
CALM_DAYS = 2
FAULT_CHANCE, KILL_CHANCE, PUSH_CHANCE = 0.15, 0.4, 0.15


class World:
    """The forge, its pull requests' lives, and the models."""

    def __init__(self, folder, options, server, chance):
        self.forge, self.models, self.chance = github.GitHubServer(folder / "forge"), server, chance
        self.forge._http.handle_error = lambda *_: None  # A daemon that is killed leaves in the middle of an answer.
        self.offset = -timedelta(days=options.days + CALM_DAYS)
        self.names = [f"alice/{'thin' if n < options.thin else 'shop'}{n}" for n in range(options.repos)]
        each = -(-options.pulls // options.repos)
        self.heads = {name: self._repository(name, each) for name in self.names}
        self.unopened = chance.sample(self.names * each, options.pulls)
        self.open = []
        self.drafts = 0
        self._reading = random.Random(0)
        server.script = self._script

    def clock(self):
        return now() + self.offset

    def pulls(self):
        return [pull for name in self.names for pull in self.forge.repos[name].values()]

    def key(self, pull):
        return f"{self.forge.url.partition('://')[2]}/{pull.repo}#{pull.number}"

    def live(self, hours_left):
        """One hour. A pull request stays open for about a working day."""
        stamp = self.clock().isoformat()
        for pull in list(self.open):
            if self.chance.random() < 1 / HOURS_AWAKE:
                self.open.remove(pull)
                pull.closed_at = stamp
                pull.state, pull.landed_as = ("merged", pull.head) if self.chance.random() < 0.9 else ("closed", None)
            elif len(pull.pushes) == 1 and self.chance.random() < PUSH_CHANCE / HOURS_AWAKE:
                self._push(pull, stamp)
        for _ in range(round(len(self.unopened) / hours_left)):
            pulls = self.forge.repos[name := self.unopened.pop()]
            number = len(pulls) + 1
            pulls[number] = Pull(name, number, branch=f"topic-{number}", base=self.heads[name][0], created_at=stamp)
            self._push(pulls[number], stamp)
            self.open.append(pulls[number])
        self.forge.requests.clear()
        self.models.requests.clear()

    def _push(self, pull, stamp):
        pull.head = self.heads[pull.repo][2 * pull.number - 1 + len(pull.pushes)]
        pull.pushes.append((stamp, pull.head))
        ref = self.forge.bare(pull.repo) / f"refs/pull/{pull.number}/head"
        ref.parent.mkdir(parents=True, exist_ok=True)
        ref.write_text(f"{pull.head}\n")

    def _repository(self, name, pulls):
        """The ids of its first commit, and of two heads for each pull request."""
        self.forge.invent(name)
        (bare := self.forge.bare(name)).mkdir(parents=True)
        git(bare, "init", "-q", "--bare", "-b", "main", "--template=")
        stream = ""
        for index in range(2 * pulls + 1):
            code = f"def total(prices):\n    return sum(prices) + {index}\n"
            parent = f"from :{1 if index % 2 else index}\n" if index else ""
            stream += f"commit refs/{'unopened' if index else 'heads'}/main\nmark :{index + 1}\n"
            stream += f"committer alice <alice@example.invalid> 1700000000 +0000\ndata 4\nWork\n{parent}"
            stream += f"M 644 inline cart.py\ndata {len(code)}\n{code}\nget-mark :{index + 1}\n"
        command = ["git", "fast-import", "--quiet", "--force"]
        return subprocess.run(
            command, cwd=bare, input=stream, text=True, capture_output=True, check=True
        ).stdout.split()

    def _script(self, request):
        if request.submit == "submit_review" and not request.results and self._reading.random() < 0.7:
            return models.Call("read", path="cart.py")
        self.drafts += request.submit == "submit_review"
        return None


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
            assert self.process.stdout.readline(), "The daemon has died."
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
        "token revoked": lambda: fault(forge.tokens.clear, lambda: forge.tokens.add(READ_TOKEN)),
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
        self.samples = []
        self._holding = ExitStack()
        self._fault, self._hours_left = None, 0

    def run(self):
        self.child.work()
        for day in range(self.days + CALM_DAYS):
            self.world.offset += timedelta(hours=24 - HOURS_AWAKE)
            self._retry_the_parked()
            for hour in range(HOURS_AWAKE):
                self._hour(day, hour)
            self.samples.append(sample := (self.child.process.memory_info().rss / 2**20, self.child.process.num_fds()))
            print(f"day {day + 1}: {self.world.drafts} drafts, {sample[0]:.0f} MiB, {sample[1]} handles", flush=True)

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
        """The one thing that the person does, as health tells them to."""
        with suppress(QueueDamaged):
            for item in self.context.queue.items():
                if item.state == "parked":
                    self.happened["parked and retried"] += 1
                    self.context.queue.retry(item.key)


def audit(world, context):
    """What is wrong, by kind."""
    items = {item.key: item for item in context.queue.items()}
    wrong = {"lost": [], "doubled": [], "stuck": [key for key, item in items.items() if item.state != "ready"]}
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
    source = {"forge": "github", "url": world.forge.url, "repos": world.names, "token_env": "SHOP_READ_TOKEN"}
    tables = server.toml(), tomlkit.dumps({"sources": [source]})
    configure(home, *tables, every="50m")
    month = Month(world, home, options.days)
    month.run()
    wrong = audit(world, month.context)
    month.child.process.communicate("")
    print(", ".join(f"{name}: {count}" for name, count in sorted(month.happened.items())))
    for kind, found in wrong.items():
        print(f"{kind}: {len(found)}", *found[:5])
    memory, handles = zip(*(each for day, each in enumerate(month.samples) if month.unkilled(day)), strict=True)
    print(f"one process for {len(memory)} days, MiB each day:", *(f"{each:.0f}" for each in memory))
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
        os.environ.update(PATH=path, HOME=scratch, REVIEWD_HOME=str(folder / "home"), SHOP_READ_TOKEN=READ_TOKEN)
        github.SCHEMA = folder / "no-schema"  # Validating every query would take longer than the daemon's work.
        sys.exit(not soak(folder, options, server))


if __name__ == "__main__":
    main()
