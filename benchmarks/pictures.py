"""Screenshots of the three pictures for real commits, to be read before each commit's diff.

    python -m benchmarks.pictures FOLDER --draw CLONE... [--seed 1] [--without COMMIT...]
    python -m benchmarks.pictures FOLDER --commits CLONE:COMMIT... [--dark]

`--draw` takes three commits at random from each clone's last 400 on the first-parent line, without those of bots and
translations: one of any kind, and two that edit 2 to 40 source files. Each commit gets a page from
`reviewd review --map-only` and a screenshot without its title. The labels are the reader's to give: the pictures help
if what they led the reader to believe is the main part of the diff, and mislead if the diff contradicts it.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from reviewd.changemap.languages import is_code
from reviewd.changemap.paths import is_test
from reviewd.git.command import Git
from tests.standins.browser import browser, tab

LAST_COMMITS = 400
_BOT_OR_TRANSLATION = re.compile(r"(?i)\[bot\]|dependabot|renovate|github.actions|weblate|translat|i18n|locale")


class Commit(NamedTuple):
    clone: Path
    revision: str
    """A commit, which is compared with its first parent, or `BASE...HEAD`."""

    @property
    def name(self) -> str:
        folder = self.clone.parent if self.clone.name == "repo" else self.clone
        return f"{folder.name.rpartition('+')[2]}-{self.revision}"


def draw(clone: Path, seed: int, without: Sequence[str]) -> Iterator[Commit]:
    git = Git(clone)
    log = git.text("log", "--first-parent", "--min-parents=1", f"-{LAST_COMMITS}", "--format=%H %an %s").splitlines()
    hashes = [line[:9] for line in log if not _BOT_OR_TRANSLATION.search(line) and not line.startswith(tuple(without))]
    random.Random(seed).shuffle(hashes)
    wanted_sizes = [range(sys.maxsize), range(2, 41), range(2, 41)]
    for revision in hashes:
        paths = git.text("diff", "--name-only", f"{revision}^", revision).splitlines()
        if paths and sum(is_code(path) and not is_test(path) for path in paths) in wanted_sizes[0]:
            yield Commit(clone, revision)
            del wanted_sizes[0]
            if not wanted_sizes:
                return


def make_page(commit: Commit, folder: Path) -> Path:
    target = commit.revision if "..." in commit.revision else f"{commit.revision}^...{commit.revision}"
    output = folder / commit.name
    command = ["review", target, "--map-only", "--repo", str(commit.clone), "--output", str(output)]
    # A stored round would be shown again, whatever code made it.
    shutil.rmtree(folder / "home" / "artifacts", ignore_errors=True)
    environment = os.environ | {"REVIEWD_HOME": str(folder / "home")}
    subprocess.run([sys.executable, "-m", "reviewd", *command], env=environment, check=True, stdout=subprocess.DEVNULL)
    return output / "index.html"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draw", type=Path, nargs="*", default=[])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without", nargs="*", default=[], help="commits that have been seen before")
    parser.add_argument("--commits", nargs="*", default=[])
    parser.add_argument("--dark", action="store_true", help="take a dark screenshot too")
    options = parser.parse_args()
    folder = options.folder.resolve()
    commits = [Commit(Path(clone), revision) for clone, revision in (one.rsplit(":", 1) for one in options.commits)]
    commits += [commit for clone in options.draw for commit in draw(clone, options.seed, options.without)]
    with browser() as chromium, tab(chromium) as page:
        for commit in commits:
            page.goto(make_page(commit, folder).as_uri())
            for scheme in ("light", "dark") if options.dark else ("light",):
                page.emulate_media(color_scheme=scheme)
                page.locator("#diagrams").screenshot(path=folder / f"{commit.name}-{scheme}.png")
            print(f"{commit.clone}:{commit.revision}", flush=True)


if __name__ == "__main__":
    main()
