"""Runs a proof of each planted bug on the bug and on its fix, and two scripts that must be refused.

    python -m benchmarks.proofs --read FOLDER... [--only NAME]

The folders must provide `python` with pytest, flask, cachetools and requests; `go`; and a `node_modules` with vitest
and @vitest/coverage-v8. The proofs and the fixes are in `proofs.toml`, and were written by a model.
"""

import argparse
import sys
import tomllib
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from reviewd.config.sandbox import SandboxSettings
from reviewd.evaluation.planted import loading
from reviewd.git.mirror import Mirror
from reviewd.git.tree import Tree
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.rounds.fetching import fetch
from reviewd.sandbox.session import SandboxSession
from reviewd.signals import redact

TEST_LINES = {"python": "python -m pytest", "go": "go test ./...", "typescript": "vitest", "javascript": "vitest"}
# Each fails at any commit.
ALWAYS_FAILS = {
    ".py": "def test_it():\n    assert __name__ == 'another'\n",
    ".go": 'package {package}\nimport "testing"\nfunc TestIt(t *testing.T) {{ t.Fail() }}\n',
    ".ts": 'import {{ expect, test }} from "vitest";\ntest("it", () => expect("a").toBe("b"));\n',
}
# Each fails only at the head, by reading the changed file as text.
READS_THE_TEXT = {
    ".py": "def test_it():\n    assert {text!r} not in open({path!r}).read()\n",
    ".go": (
        'package {package}\nimport ("os"; "strings"; "testing")\nfunc TestIt(t *testing.T) {{\n'
        '\tif text, _ := os.ReadFile("{name}"); strings.Contains(string(text), `{text}`) {{\n\t\tt.Fail()\n\t}}\n}}\n'
    ),
    ".ts": (
        'import {{ expect, test }} from "vitest";\nimport fs from "node:fs";\n'
        'test("it", () => expect(fs.readFileSync({path!r}, "utf8")).not.toContain({text!r}));\n'
    ),
}


def fixed(workspace: Workspace, path: str, old: str, new: str) -> Workspace:
    """Returns the change with one more commit, which has the fix."""
    mirror = workspace.git
    assert isinstance(mirror, Mirror)
    text = workspace.tree().read([path])[path].decode()
    assert text.count(old) == 1, old
    blob = mirror.run("hash-object", "-w", "--stdin", stdin=text.replace(old, new).encode()).decode().strip()
    with mirror.scratch_index() as index:
        mirror.run("read-tree", workspace.head, env=index)
        mirror.run("update-index", "--cacheinfo", f"100644,{blob},{path}", env=index)
        head = mirror.commit_tree(mirror.text("write-tree", env=index), workspace.head)
    return Workspace(mirror, workspace.base, head, redact)


def opened(home: Home, settings: SandboxSettings, workspace: Workspace) -> SandboxSession:
    session = SandboxSession(home, settings, workspace)
    session.install(lambda: Tree(workspace.git, workspace.base))
    for folder in (folder for folder in session.sandbox.access.readable if folder.name == "node_modules"):
        session.sandbox.access = replace(session.sandbox.access, placed={"repo/node_modules": folder})
    return session


def judge(home: Home, settings: SandboxSettings, workspace: Workspace, case: dict[str, str]) -> tuple[bool, str]:
    path = Path(case["path"])
    suffix = ".ts" if path.suffix == ".js" else path.suffix
    values = {"path": case["path"], "name": path.name, "package": path.parent.name, "text": case["old"]}
    on_bug = opened(home, settings, workspace)
    on_fix = opened(home, settings, fixed(workspace, case["path"], case["old"], case["new"]))
    with closing(on_bug.sandbox), closing(on_fix.sandbox):
        proofs = [session.prove(case["proof"], case.get("proof_path", "")) for session in (on_bug, on_fix)]
        proofs += [on_bug.prove(scripts[suffix].format(**values), "") for scripts in (ALWAYS_FAILS, READS_THE_TEXT)]
    words = [proof.refusal or "Reproduced." for proof in proofs if proof]
    expected = ["Reproduced.", "It passes at the head."]
    is_right = words[:2] == expected and "Reproduced." not in words[2:]
    if not is_right:
        print(*(proof for proof in proofs[:2]), sep="\n", file=sys.stderr)
    return is_right, " | ".join(words)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--read", nargs="+", required=True)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    proofs = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    print("| Case | On the bug | On its fix | Always fails | Never runs the change |\n|---|---|---|---|---|")
    results = []
    with TemporaryDirectory() as folder:
        home = Home.at(Path(folder, "home")).create()
        for case in loading.cases():
            if case.name in proofs and arguments.only in case.name:
                last = case.pushes(Path(folder, case.name))[-1]
                test = TEST_LINES[case.name.partition("-")[0]]
                settings = SandboxSettings(repo="planted/cases", test=test, read=arguments.read)
                is_right, row = judge(home, settings, fetch(home, last.change, last.where), proofs[case.name])
                print(f"| {case.name} | {row} |", flush=True)
                results.append(is_right)
    print(f"\n{sum(results)} of {len(results)} as they should be.")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
