"""The fault table. Each row does something to a real daemon's world, yields what health must then say, and cures it.

The row is sent the check, whose advice it follows. Where the advice is to wait, it ends the fault at its source.

Health is asked once, as soon as the stages have run once; and again once the fault has ended and they have run again.
The rows share one daemon, so each must leave it healthy.
"""

import json
import os
import re
import shutil
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from unittest import mock

import psutil
import pytest

from reviewd.clock import now
from reviewd.errors import Cause
from reviewd.queue import moves
from reviewd.records.health import HealthStatus
from reviewd.records.outcome import Stage
from tests.acceptance.site import Site, diligent
from tests.shop import finding
from tests.standins import github, models
from tests.standins.forge_server import READ_TOKEN
from tests.standins.workstation import local, no_room, open_branch
from tests.support import Repository, reviewd_process

pytestmark = pytest.mark.long


@dataclass
class Red:
    check: str
    """How its name starts."""
    cause: Cause | None
    words: str
    """In its evidence or its fix."""
    status: HealthStatus = HealthStatus.FAILING
    run: bool = True
    """False if the row has run the stages itself, or if health must see the fault without them."""


TABLE = {}


def row(fault):
    TABLE[fault.__name__.replace("_", " ")] = fault
    return fault


def rows(variants):
    def register(fault):
        for name, arguments in variants.items():
            TABLE[name] = lambda site, arguments=arguments: fault(site, *arguments)

    return register


def follow(check, **placeholders):
    """Runs the command that a check's advice names, and returns what it printed."""
    words = re.search(r"`reviewd ([^`]+)`", check.fix)[1].split()
    done = reviewd_process(*(placeholders.get(word, word) for word in words))
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with models.ModelServer() as server, github.GitHubProject(folder / "clone") as shop:
        site = Site(folder, shop, server)
        with pytest.MonkeyPatch.context() as patch:
            for name, value in site.environment.items():
                patch.setenv(name, value)
            with site.daemon:
                site.key = site.open()
                site.run()
                site.daemon.until(lambda: site.report().status is HealthStatus.HEALTHY)
                yield site


@pytest.fixture
def site(shared, monkeypatch):
    monkeypatch.setenv("REVIEWD_HOME", str(shared.home.data))
    return shared


# The models.


def replace_model(site, check, role):
    old = getattr(site.models, role)
    setattr(site.models, role, f"{old}-next")
    site.edit(lambda: follow(check, NAME=f"{old}-next"))
    site.run()
    assert site.report().troubles == []
    setattr(site.models, role, old)
    site.models.restore(old)
    site.configure()


@row
def the_critic_is_retired(site):
    site.models.retire(site.models.critic)
    key = site.open()
    check = yield Red("model critic", Cause.MODEL_RETIRED, "llama-critic (models.critic.model)")
    assert site.daemon[key].attempts == 0
    assert (done := reviewd_process("health")).returncode == 1
    assert "Set models.critic.model to a current model" in done.stdout
    replace_model(site, check, "critic")


@row
def the_reviewer_is_retired_while_there_is_no_work(site):
    site.models.retire(site.models.reviewer)
    check = yield Red("model reviewer", Cause.MODEL_RETIRED, "qwen-reviewer (models.reviewer.model)")
    replace_model(site, check, "reviewer")


@row
def a_model_is_to_be_retired_next_week(site):
    day = str((now() + timedelta(days=7)).date())
    site.models.catalogue[site.models.critic] = {"shutdown_date": day}
    check = yield Red("model critic", None, f"to be retired on {day}", HealthStatus.DEGRADED)
    replace_model(site, check, "critic")


@row
def the_key_is_revoked(site):
    site.models.key = "another-key"
    site.edit(lambda: site.home.keys.write_text("MODEL_KEY=revoked\n"))
    site.configure(models=site.models.toml(key_env="MODEL_KEY"))
    yield Red("model reviewer", Cause.BAD_KEY, f"It came from {site.home.keys}: put a new value for MODEL_KEY there")
    site.edit(lambda: site.home.keys.write_text("MODEL_KEY=another-key\n"))
    site.run()
    assert site.report().troubles == []
    site.models.key = None
    site.configure()


@rows(
    {
        "the account has no credit": (models.NO_CREDIT, Cause.NO_CREDIT, "Add credit"),
        "the provider is overloaded": (models.OVERLOADED, Cause.PROVIDER_DOWN, "overloaded or down"),
        "the provider limits the rate": (models.RATE_LIMITED, Cause.RATE_LIMITED, "review.slots"),
    }
)
def the_critic_answers_with(site, error, cause, words):
    site.models.faults[site.models.critic] = error
    key = site.open()
    yield Red("model critic", cause, words)
    assert site.daemon[key].attempts == 0
    site.models.faults.clear()


@row
def the_provider_cannot_be_reached(site):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        site.configure(models=site.models.toml(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"))
        yield Red("model reviewer", Cause.NETWORK, "cannot be reached")
    site.configure()


@row
def a_call_hangs(site):
    site.configure(models=site.models.toml(timeout="0.5s"))
    site.models.faults[site.models.reviewer] = hang = models.Hang()
    site.open()
    yield Red("review", Cause.TIMEOUT, "no answer in time")
    site.models.faults.clear()
    hang.release()
    site.configure()


@row
def the_days_cap_is_reached(site):
    site.configure(budget={"per_day": 0})
    site.open()
    yield Red("budget", Cause.DAY_CAP, "raise budget.per_day")
    site.configure(budget={"per_day": 50})


@row
def the_settings_name_no_critic(site):
    site.configure(models=site.models.toml(critic=None))
    yield Red("models", Cause.NO_MODEL, "[models.critic]")
    site.configure()


@row
def the_model_submits_nothing(site):
    site.models.faults[site.models.reviewer] = models.Prose("Looks fine to me.")
    key = site.open()
    yield Red("review", Cause.NO_ANSWER, "no valid answer")
    site.models.faults.clear()
    site.queue.retry(key)


@row
def a_change_is_parked_while_others_succeed(site):
    site.models.faults[site.models.reviewer] = models.BAD_REQUEST
    key = site.open()
    for _ in range(len(moves.BACK_OFF) + 1):
        site.queue.update(key, lambda item: item.but(retry=None))
        site.run()
    site.models.faults.clear()
    site.open()
    check = yield Red("parked", Cause.REQUEST_REFUSED, key)
    assert site.daemon.streak(Stage.REVIEW).fault is None
    follow(check)


@row
def no_finding_can_be_verified(site):
    def submitting(*findings):
        answer = models.Submit(purpose="Adds a file.", findings=list(findings))
        return lambda request: diligent(request) or (answer if request.submit == "submit_review" else None)

    invented = [finding(f"Is {n} right?", path=f"nowhere{n}.py", text=f"invented({n})") for n in range(8)]
    site.models.script = submitting(*invented)
    site.open()
    yield Red("verifying", None, "None of the last 8 findings", HealthStatus.DEGRADED)
    site.models.script = submitting(finding(path="real.txt", line=1, text="A real line."))
    site.shop.open({"real.txt": "A real line.\n"})
    site.run()
    site.models.script = diligent


# The forge.


@row
def the_token_is_revoked(site):
    site.shop.server.tokens.discard(READ_TOKEN)
    site.shop.server.tokens.add("a-new-token")
    site.edit(lambda: site.home.keys.write_text("SHOP_READ_TOKEN=a-new-token\n"))
    yield Red("source", Cause.BAD_TOKEN, "Run `unset SHOP_READ_TOKEN` in that shell, and start reviewd again")
    assert site.daemon.stop() == 0
    with mock.patch.dict(os.environ):
        del os.environ["SHOP_READ_TOKEN"]
        site.daemon.start()
    site.run()
    assert site.report().troubles == []
    site.shop.server.tokens.add(READ_TOKEN)


@rows(
    {
        "the forge is down": (503, {}, Cause.FORGE_DOWN),
        "the forge limits the rate": (429, {"Retry-After": "600"}, Cause.RATE_LIMITED),
    }
)
def the_forge_answers_with(site, status, headers, cause):
    site.shop.server.fail("POST", "/graphql", status, headers=headers, times=1000)
    yield Red("source", cause, "127.0.0.1")
    site.shop.server.faults.clear()


@row
def the_forge_cannot_be_reached(site):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        site.configure(site.shop.toml(write=False).replace(site.shop.url, f"http://{address}"))
        yield Red(f"source {address}", Cause.NETWORK, address)
    site.configure()


@row
def the_repository_is_deleted(site):
    pulls = site.shop.server.repos.pop(site.shop.name)
    yield Red("source", Cause.NOT_FOUND, site.shop.name)
    assert site.daemon[site.key]
    site.shop.server.repos[site.shop.name] = pulls


@row
def git_cannot_fetch(site):
    site.open()
    bare = site.shop.server.bare(site.shop.name)
    away = bare.rename(bare.with_name("away"))
    check = yield Red("review", Cause.GIT, "git fetch failed")
    away.rename(bare)
    follow(check)


@row
def the_forge_leaves_a_change_out_of_its_list(site):
    server, key = site.shop.server, site.open()
    honest = server._repository

    def leaving_out(owner, name):
        def listed(**arguments):
            page = repository["pullRequests"](**arguments)
            return page | {"nodes": [each for each in page.get("nodes", ()) if f"#{each['number']}" != ending]}

        repository, ending = honest(owner, name), key[key.index("#") :]
        return repository | {"pullRequests": listed}

    server._repository = leaving_out
    site.run()
    # The daemon asks for the second discovery itself.
    site.daemon.until(lambda: site.report().status is not HealthStatus.HEALTHY)
    yield Red("recount", None, "unlike the forge", run=False)
    server._repository = honest


def a_clone(site, name):
    clone = Repository(site.folder / name)
    clone.commit({"README.md": "# Other\n"})
    return clone


@row
def a_source_suddenly_returns_nothing(site):
    clone = a_clone(site, "emptied")
    heads = {name: open_branch(clone, name) for name in ("one", "two", "three")}
    site.configure(local(clone, trigger="manual"))
    site.run()
    clone.git("branch", "-D", *heads)
    yield Red("emptied", None, "It had 3 open changes", HealthStatus.DEGRADED)
    for name, head in heads.items():
        clone.git("branch", name, head)
    site.run()
    assert site.report().status is HealthStatus.HEALTHY
    site.configure()


@row
def a_watched_clone_is_moved_away(site):
    site.configure(local(clone := a_clone(site, "moved")))
    site.run()
    clone.path.rename(site.folder / "elsewhere")
    yield Red(f"source {clone.path}", Cause.NOT_FOUND, str(clone.path))
    site.configure()


# What is stored.


def without_an_item(text):
    tables = json.loads(text)
    tables["items"].popitem()
    return json.dumps(tables)


@rows(
    {
        "the queue is emptied": (lambda path: path.write_text(""), "is empty"),
        "the queue is cut short": (lambda path: path.write_text(path.read_text()[:200]), "is cut short"),
        "the queue is edited": (lambda path: path.write_text(without_an_item(path.read_text())), "was edited"),
        "the queue is deleted": (lambda path: path.unlink(), "is missing"),
        "the queue and its snapshots are deleted": (lambda path: path.parent.rename(f"{path.parent}.gone"), "rebuilt"),
    }
)
def the_queue_is_damaged(site, damage, words):
    keys, calls = {item.key for item in site.queue.items()}, len(site.models.requests)
    before = site.daemon.streak(Stage.QUEUE).last_run
    damage(site.queue.store.path)
    site.daemon.until(lambda: site.daemon.streak(Stage.QUEUE).last_run != before)
    site.daemon.until(site.queue.store.read)  # The repair is recorded before the queue is written.
    yield Red("queue", Cause.DAMAGED, words, run=False)
    site.run()
    site.run()
    assert ({item.key for item in site.queue.items()}, len(site.models.requests)) == (keys, calls)


@row
def the_snapshots_are_deleted(site):
    shutil.rmtree(site.home.queue / "snapshots")
    follow((yield Red("snapshot", Cause.DAMAGED, "queue restore", HealthStatus.DEGRADED, run=False)))


@rows(
    {
        "a page is deleted": ("index.html", lambda path: path.unlink(), "drawn again"),
        "a page is cut short": ("index.html", lambda path: path.write_text(path.read_text()[:999]), "drawn again"),
        "a record is mangled": ("review.json", lambda path: path.write_text("{}"), "made again"),
    }
)
def a_round_is_damaged(site, name, damage, remedy):
    damage(site.daemon.context.artifacts[site.key].page(1).with_name(name))
    check = yield Red("pages", Cause.DAMAGED, site.key)
    assert remedy in follow(check)
    site.daemon.reviewed(site.key)


# The machine, and the daemon itself.


@row
def the_settings_are_broken(site):
    site.edit(lambda: site.home.settings.write_text("[discovery]\nevry = '1m'\n"))
    yield Red("settings", Cause.SETTINGS, "Did you mean every?")
    assert site.daemon.streak(Stage.DISCOVERY).fault is None
    assert json.loads(reviewd_process("health", "--json").stdout)["status"] == "failing"
    site.configure()


@row
def the_guidance_is_broken(site):
    rules = site.home.guidance / "rules"
    rules.mkdir(parents=True, exist_ok=True)
    (rules / "money.md").write_text("---\npaths: [\n---\n## Rounding\n")
    site.open()
    yield Red("guidance", Cause.SETTINGS, "money.md")
    (rules / "money.md").write_text('---\npaths: ["*.py"]\n---\n## Rounding\n')


@row
def a_notification_has_nowhere_to_go(site):
    site.configure(notify={"urls_env": ["PHONE"]})
    yield Red("health", Cause.SETTINGS, "PHONE is not set", HealthStatus.DEGRADED)
    site.configure()


@row
def git_is_too_old(site):
    cases = f'*" version") echo git version 2.34.1;; *) exec {shutil.which("git")} "$@";;'
    (site.bin / "git").write_text(f'#!/bin/sh\ncase "$*" in {cases} esac\n')
    (site.bin / "git").chmod(0o755)
    yield Red("git", Cause.GIT, "2.38 or later", run=False)
    (site.bin / "git").unlink()


@row
def the_disk_is_full(site):
    if sys.platform != "linux":
        pytest.skip("only Linux can limit another process")
    daemon, key = psutil.Process(site.daemon.process.pid), site.open()
    limits, asked = daemon.rlimit(psutil.RLIMIT_FSIZE), len(site.shop.server.requests)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    site.queue.refresh()
    site.daemon.until(lambda: len(site.shop.server.requests) > asked)
    with no_room():
        yield Red("disk", Cause.DISK_FULL, "Free some disk space", run=False)
    daemon.rlimit(psutil.RLIMIT_FSIZE, limits)
    site.run()
    site.daemon.reviewed(key)


@row
def a_claim_is_stuck(site):
    site.models.faults[site.models.reviewer] = hang = models.Hang()
    key = site.open()
    site.daemon.discover()
    site.daemon.until(hang.reached.is_set)
    site.queue.update(key, lambda item: item.but(claimed_at=now() - timedelta(hours=4)))
    yield Red("claims", None, key, run=False)
    site.models.faults.clear()
    hang.release()


@row
def the_daemon_is_frozen(site):
    daemon = psutil.Process(site.daemon.process.pid)
    daemon.suspend()
    site.ahead = timedelta(minutes=6)
    yield Red("daemon", None, "no sign of life", run=False)
    site.ahead = timedelta(0)
    daemon.resume()


@row
def the_daemon_is_killed(site):
    site.daemon.kill()
    yield Red("daemon", None, "ended without being stopped", run=False)
    site.daemon.start()


@row
def the_daemon_is_stopped_and_forgotten(site):
    assert site.daemon.stop() == 0
    assert site.report().status is HealthStatus.HEALTHY
    site.ahead = timedelta(hours=2)
    yield Red("daemon", None, "`reviewd up`", run=False)
    site.ahead = timedelta(0)
    site.daemon.start()


@pytest.mark.parametrize("name", TABLE)
def test_a_fault_turns_health_red_with_its_cause_and_its_end_turns_it_green(site, name):
    fault = TABLE[name](site)
    red = next(fault)
    if red.run:
        site.run()
    report = site.report()
    met = [each for each in report.checks if each.name.startswith(red.check) and each.status is red.status]
    check = next((each for each in met if red.words in str(each)), None)
    with suppress(StopIteration):
        fault.send(check)
    site.queue.resume()  # As the end of a pause's wait would, a minute from now.
    site.run()

    assert check, report.troubles
    assert check.cause == red.cause
    assert check.fix, "Every trouble says what to do."
    assert report.status is red.status
    assert READ_TOKEN not in report.model_dump_json()
    assert [each for each in site.report().checks if each.status is not HealthStatus.HEALTHY] == []
