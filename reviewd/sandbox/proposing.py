"""Proposes a repository's `[[sandbox]]` table, from the files on its default branch."""

import re
import shutil
from pathlib import Path

from reviewd.config.sandbox import SandboxSettings
from reviewd.git.tree import Tree
from reviewd.sandbox.runners.registry import package_scripts

_NODE_INSTALLERS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "package.json": "npm install",
}
_SYSTEM_FOLDERS = ("/usr", "/bin", "/opt/homebrew")


def propose(repo: str, default_branch: Tree) -> SandboxSettings | None:
    """Returns None if the branch shows no test runner that reviewd knows. No command is copied from its files."""
    for proposer in (_for_go, _for_python, _for_node):
        if settings := proposer(repo, default_branch):
            return settings
    return None


def _for_go(repo: str, tree: Tree) -> SandboxSettings | None:
    if "go.mod" not in tree.entries:
        return None
    return SandboxSettings(
        repo=repo, test="go test ./...", checks=["go vet ./..."], prepare="go mod download", read=_folders_of("go")
    )


def _for_python(repo: str, tree: Tree) -> SandboxSettings | None:
    requirements = [path for path in tree.entries if re.fullmatch(r"requirements([-_/](dev|tests?))?\.txt", path)]
    is_project = "pyproject.toml" in tree.entries or "setup.py" in tree.entries
    has_tests = any(re.search(r"(^|/)test_[^/]*\.py$", path) for path in tree.entries)
    if not (has_tests and (is_project or requirements)):
        return None
    pyproject = tree.read(["pyproject.toml"]).get("pyproject.toml", b"")
    checks = ["ruff check ."] if b'"ruff' in pyproject and "uv.lock" in tree.entries else []
    if "uv.lock" in tree.entries:
        prepare, programs = "uv sync --frozen", ["uv", "python3"]
    else:
        extras = [name for name in ("test", "tests", "dev") if re.search(rb"(?m)^%s = \[" % name.encode(), pyproject)]
        project = f"-e '.[{','.join(extras)}]'" if extras else "-e ."
        wanted = [*([project] if is_project else []), *(f"-r {path}" for path in requirements)]
        prepare, programs = f"python3 -m venv .venv && .venv/bin/pip install pytest {' '.join(wanted)}", ["python3"]
    return SandboxSettings(
        repo=repo, test="python -m pytest", checks=checks, prepare=prepare, read=_folders_of(*programs)
    )


def _for_node(repo: str, tree: Tree) -> SandboxSettings | None:
    manifest = tree.read(["package.json"]).get("package.json", b"")
    runner = next((name for name in ("vitest", "jest") if f'"{name}"'.encode() in manifest), None)
    if not runner:
        return None
    prepare = next(command for name, command in _NODE_INSTALLERS.items() if name in tree.entries)
    scripts = package_scripts(tree)
    checks = [f"npm run {name}" for name in ("lint", "typecheck", "type-check") if name in scripts]
    folders = _folders_of("node", prepare.split()[0])
    return SandboxSettings(repo=repo, test=runner, checks=checks, prepare=prepare, read=folders)


def _folders_of(*programs: str) -> list[str]:
    """Returns where these programs are installed, unless that is with the system's."""
    home = Path.home()
    folders = []
    for found in filter(None, map(shutil.which, programs)):
        file = Path(found).resolve()
        if any(file.is_relative_to(folder) for folder in _SYSTEM_FOLDERS):
            continue
        # An installation has its libraries beside `bin`. These two also hold private files there.
        is_shared = file.parent.parent in (home, home / ".local", home / ".cargo")
        folder = file.parent.parent if file.parent.name in ("bin", "shims") and not is_shared else file.parent
        folders.append(f"~/{folder.relative_to(home)}" if folder.is_relative_to(home) else str(folder))
    return list(dict.fromkeys(folders))
