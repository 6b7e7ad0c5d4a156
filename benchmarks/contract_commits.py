"""Chooses the commits of an application that are to be labelled for `benchmarks.contracts`.

    python -m benchmarks.contract_commits CLONES owner/name...

It looks at the last 600 commits that are no merges, are not by a bot, and edit at most 250 lines outside lock files
and generated files. It prints the latest ones whose edited lines look like routes (2), a schema (2), an environment
variable (1) or a dependency (1). Many of those only edit such a line, so it adds the latest others that change the
number of lines that look like routes (2) or dependencies (1). Tests are not searched. It uses none of reviewd's
readers.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

LATEST = 600
MOST_LINES = 250

_CODE = r"\.(?:py|[cm]?[jt]sx?|go|java|kt|rb|cs|rs|sql|prisma)$"
_MANIFEST = r"""(?x)
    (?: package\.json | go\.mod | Cargo\.toml | pom\.xml | \.gradle(?:\.kts)? | Gemfile | proj | \.props
      | pyproject\.toml | requirements.*\.txt )$
"""
_ROUTE = r"""(?x)
    \.(?i:get|post|put|patch|delete|route|use|group|handle|handlefunc|mount|nest|scope|resource)\(\s*["'`](?:[A-Z]+\ )?/
  | @(?:Get|Post|Put|Patch|Delete|Request)(?:Mapping\b|\() | \[(?:Http(?:Get|Post|Put|Patch|Delete)|Route)\b
  | \.Map(?:Get|Post|Put|Patch|Delete|Group)\( | \#\[(?:get|post|put|patch|delete)\( | \.service\( | \broutes=\[
  | ^\s*(?:re_)?path\( | \brouter\.register\( | @action\( | ^\s*(?:resources?|get|post|put|patch|delete)\ [:"']
  | ^export\ (?:async\ function|const)\ (?:GET|POST|PUT|PATCH|DELETE)\b
"""
_SCHEMA = r"""(?x)
    (?i:(?:create|alter|drop)\ table\b) | \b(?:add|remove|drop|rename|change)_column\b | \bcreate_table\b
  | migrations\.(?:\w+Field|\w+Model)\( | \bColumn\( | gorm:" | migrationBuilder\. | \b(?:pg|sqlite|mysql)Table\(
  | migrator\. | =\ (?:Char|Text|Integer|Boolean|DateTime|JSON|Float)Field\(
"""
_SETTING = r"""(?xi)
    process\.env\. | getenv\( | os\.environ | LookupEnv\( | \bENV(?:\[|\.fetch) | env::var | GetEnvironmentVariable
  | \benv(?:\.\w+)?\(["'] | \benv\s*[=:]\s*["']
"""
_PACKAGE = r"\d\.\d|\bgem |<artifactId>|PackageReference|mplementation"


class EditedLine(NamedTuple):
    path: str
    text: str
    is_added: bool


class Quota(NamedTuple):
    name: str
    commits: int
    paths: str
    lines: str
    must_change_count: bool = False

    def accepts(self, edited: list[EditedLine]) -> bool:
        matching = [line for line in edited if re.search(self.paths, line.path) and re.search(self.lines, line.text)]
        added = sum(line.is_added for line in matching)
        return added != len(matching) - added if self.must_change_count else bool(matching)


QUOTAS = (
    Quota("route", 2, _CODE, _ROUTE),
    Quota("schema", 2, _CODE, _SCHEMA),
    Quota("setting", 1, _CODE, _SETTING),
    Quota("package", 1, _MANIFEST, _PACKAGE),
    Quota("route-count", 2, rf"^(?!(?:.*/)?(?:web|frontend|client|ui)/).*{_CODE}", _ROUTE, must_change_count=True),
    Quota("package-count", 1, _MANIFEST, _PACKAGE, must_change_count=True),
)

_GENERATED = ("*.lock", "*-lock.*", "*go.sum", "*snapshot.json", "*.Designer.cs")
_TEST = re.compile(r"(?i)(?:^|[/._])(?:tests?|spec|e2e|__tests__)[/._]")


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True).stdout.decode(
        errors="replace"
    )


def small_commits(folder: Path) -> Iterator[tuple[str, list[EditedLine]]]:
    """Yields each small commit, latest first, with its edited lines."""
    for row in git(folder, "log", "--no-merges", "--min-parents=1", f"-{LATEST}", "--format=%H %an").splitlines():
        commit, _, author = row.partition(" ")
        if re.search(r"(?i)bot\b|renovate|weblate", author):
            continue
        excluded = [f":!{pattern}" for pattern in _GENERATED]
        try:
            diff = git(folder, "diff", "-U0", f"{commit}^", commit, "--", *excluded)
        except subprocess.CalledProcessError:
            continue  # The clone lacks one of its files.
        path, edited = "", []
        for line in diff.splitlines():
            if line.startswith("diff --git "):
                path = line.rpartition(" b/")[2]
            elif line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- ")):
                edited.append(EditedLine(path, line[1:], line.startswith("+")))
        if len(edited) <= MOST_LINES:
            yield commit, [line for line in edited if not _TEST.search(line.path)]


def choose(folder: Path) -> Iterator[tuple[str, str]]:
    """Yields each chosen commit with the name of the quota that it fills."""
    remaining = {quota: quota.commits for quota in QUOTAS}
    for commit, edited in small_commits(folder):
        if quota := next((quota for quota in QUOTAS if remaining[quota] and quota.accepts(edited)), None):
            remaining[quota] -= 1
            yield commit, quota.name
        if not any(remaining.values()):
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("repositories", nargs="+", metavar="owner/name")
    options = parser.parse_args()
    for repo in options.repositories:
        folder = options.clones / repo.replace("/", "+")
        for commit, name in choose(folder / "repo" if (folder / "repo").is_dir() else folder):
            print(repo, commit[:12], name, flush=True)


if __name__ == "__main__":
    main()
