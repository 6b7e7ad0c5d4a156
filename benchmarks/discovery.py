"""What a discovery costs: requests to a forge, and CPU time for a clone with many stale branches.

    python -m benchmarks.discovery

The forges are the tests' stand-ins. Gitea is the real one, with fewer repositories, and only if it is installed.
"""

import os
import resource
import shutil
import statistics
import time
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import tomlkit

from reviewd.forges.connection import Connection
from reviewd.home import Home
from tests.standins.forge_server import stamp
from tests.standins.forges import STAND_INS, project
from tests.standins.workstation import CODE, Workstation, local
from tests.support import FakeClock, Repository

REPOS = 30
OPEN = 8
MERGED = 10
QUOTA = 200
GITEA_REPOS = 3


def station_for(folder: Path, toml: str) -> Workstation:
    return Workstation(Home.at(folder).create(), FakeClock(datetime.now(UTC)), toml)


def source_toml(shop, names: list[str]) -> str:
    return tomlkit.dumps({"sources": [shop.source(repos=names).model_dump(mode="json", exclude_defaults=True)]})


def requests_of_a_pass(station: Workstation) -> int:
    with patch.object(Connection, "send", autospec=True, side_effect=Connection.send) as send:
        outcome = station.discover()
    assert outcome.ok, outcome
    return send.call_count


def stand_in(kind: str, folder: Path) -> None:
    with project(kind, folder / "clone") as shop:
        os.environ.update(shop.environment)
        names = [f"acme/repo{number}" for number in range(REPOS)]
        for name in names:
            shop.server.invent(name, OPEN)
            shop.server.invent(name, MERGED, state="merged", closed_at=stamp(), landed_as="c" * 40)
        station = station_for(folder / "home", source_toml(shop, names))
        first, quiet = requests_of_a_pass(station), requests_of_a_pass(station)

        limited = station_for(folder / "limited", source_toml(shop, names))
        passes = 0
        while len(limited.context.queue.items()) < REPOS * OPEN:
            shop.server.quota = QUOTA
            limited.discover()
            passes += 1
    print(f"{kind}: {first} requests at first, {quiet} with no change; {passes} passes of at most {QUOTA} to read all")


def gitea(folder: Path) -> None:
    names = []
    for index in range(GITEA_REPOS):
        with project("gitea", folder / f"clone{index}") as shop:
            names.append(shop.name)
            for number in range(OPEN):
                shop.open({f"file{number}.py": CODE})
    os.environ.update(shop.environment)
    station = station_for(folder / "home", source_toml(shop, names))
    first, quiet = requests_of_a_pass(station), requests_of_a_pass(station)
    print(f"gitea, {GITEA_REPOS} repositories: {first} requests at first, {quiet} with no change")


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def quiet_local_pass(branches: int, folder: Path) -> float:
    """Returns the median CPU seconds, git's included, of a discovery in a running process."""
    repo = Repository(folder / "shop")
    repo.commit({"README.md": "# Shop\n"})
    for number in range(branches):
        repo.branch(f"stale-{number}", "main")
        repo.commit({f"file{number}.py": CODE})
    repo.checkout("main")
    station = station_for(folder / "home", local(repo))
    station.discover()
    seconds = []
    for _ in range(9):
        started = cpu_seconds()
        station.discover()
        seconds.append(cpu_seconds() - started)
    return statistics.median(seconds)


def main() -> None:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        print(f"{REPOS} repositories, each with {OPEN} open and {MERGED} merged changes")
        for kind in STAND_INS:
            stand_in(kind, folder / kind)
        if os.environ.get("GITEA") or shutil.which("gitea"):
            gitea(folder / "gitea")
        few, many = (quiet_local_pass(count, folder / str(count)) for count in (20, 200))
        print(f"local: {few * 1000:.0f} ms with 20 branches, {many * 1000:.0f} ms with 200: {many / few:.1f} times")


if __name__ == "__main__":
    main()
