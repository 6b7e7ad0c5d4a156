"""The sandbox of one round: whether the change may be run, its dependencies, and what the models may ask of it."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from reviewd.config.sandbox import SandboxSettings
from reviewd.errors import Failure
from reviewd.forges import addresses
from reviewd.forges.clone import Clone
from reviewd.git.mirror import Mirror, Remote, private_ref
from reviewd.git.tree import Tree
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.records.change import Change, ForgeKind, Repo
from reviewd.records.changemap import ChangeMap
from reviewd.records.diff import Side
from reviewd.records.finding import Finding
from reviewd.records.runs import Proof, Runs
from reviewd.sandbox import dependencies, evidence
from reviewd.sandbox.folders import clone_path
from reviewd.sandbox.proofs import ProofChecker
from reviewd.sandbox.runners.registry import runner_for
from reviewd.sandbox.sandbox import RunResult, Sandbox, TimeAllowance
from reviewd.sandbox.suite import Suite
from reviewd.storage import write_atomically


def settings_for(repo: Repo, tables: Sequence[SandboxSettings]) -> SandboxSettings | None:
    """Returns the first `[[sandbox]]` table that names the repository."""
    return next((table for table in tables if _names(table, repo)), None)


def _names(table: SandboxSettings, repo: Repo) -> bool:
    path = clone_path(table)
    if path is None:
        written = table.repo.casefold().rpartition("://")[2].rstrip("/").removesuffix(".git")
        return repo.forge is not ForgeKind.LOCAL and written in (repo.name.casefold(), repo.key.casefold())
    try:
        clone = Clone.at(path)
    except Failure:
        return False
    if repo.forge is ForgeKind.LOCAL:
        return clone.repo.key == repo.key
    return remote_location(clone) == _location(repo.url)


def remote_location(clone: Clone) -> str:
    """Returns `host/owner/repo` for the remote that the clone's changes are sent to."""
    urls = [clone.setting(f"remote.{name}.url") for name in clone.remotes()[:1]]
    return _location(urls[0], clone.setting("core.sshCommand")) if urls else ""


def _location(url: str, ssh_command: str = "") -> str:
    return str(addresses.parse_remote(url, ssh_command) or url).rpartition("://")[2].casefold()


def is_from_fork(change: Change) -> bool:
    """A local branch counts as from a fork if it follows a pull request's ref or another person's remote."""
    if change.repo.forge is not ForgeKind.LOCAL or not change.branch or not Path(change.repo.url).is_absolute():
        return change.from_fork
    clone = Clone.at(change.repo.url)
    follows_pull = clone.setting(f"branch.{change.branch}.merge").startswith(("refs/pull/", "refs/merge-requests/"))
    return follows_pull or clone.setting(f"branch.{change.branch}.remote") not in ("", ".", "origin", "upstream")


def default_branch(mirror: Mirror, repo: Repo, remote: Remote) -> Tree:
    """Fetches the repository's default branch, which need not be the change's target."""
    theirs = "HEAD"
    if Path(remote.url).is_absolute():  # A clone's HEAD is whatever is checked out.
        branch = Clone.at(remote.url).default_branch()
        if not branch:
            raise Failure(f"{remote.url} has no default branch.")
        theirs = branch.ref
    ours = private_ref(repo.key, "sandbox-default")
    mirror.fetch(remote, {theirs: ours})
    return Tree(mirror, mirror.commit(ours) or ours)


class SandboxSession:
    """Everything that is run for one change. Making it tests the sandbox."""

    def __init__(
        self,
        home: Home,
        settings: SandboxSettings,
        workspace: Workspace,
        check: Callable[[], None] = lambda: None,
        saved_proofs: Path | None = None,
    ) -> None:
        """Proofs are kept in `saved_proofs`, so that a round which is resumed gets the same results."""
        self.sandbox = Sandbox(home, settings, check)
        self.settings = settings
        self.workspace = workspace
        self.runner = runner_for(settings.test, workspace.tree(), str(self.sandbox.copy)) if settings.test else None
        self._saved_proofs = saved_proofs
        self._for_evidence = self.sandbox.allowance()
        self._for_scripts = self.sandbox.allowance()
        self._for_proofs = self.sandbox.allowance()

    @property
    def digest(self) -> str:
        return _digest(self.settings.model_dump_json())

    def install(self, fetch_default_branch: Callable[[], Tree]) -> None:
        warm_up = self.runner.warm_up if self.runner else ""
        if self.settings.prepare or warm_up:
            dependencies.install(self.sandbox, fetch_default_branch(), warm_up, self._for_evidence)

    def gather(self, graph: ChangeMap) -> tuple[Runs, ChangeMap]:
        """Returns what the tests and the checks show, and the map with the tested functions as they were measured."""
        allowance = self._for_evidence
        runs, graph = evidence.gather(self.sandbox, self._suite(allowance), self.workspace, graph, allowance)
        seconds = round(self.settings.round_timeout.total_seconds() - allowance.left, 1)
        manifests = [file.path for file in self.workspace.files if dependencies.is_manifest(file.path)]
        return runs.but(old_dependencies=manifests, seconds=seconds, settings=self.digest), graph

    def run_script(self, script: str, side: Side) -> RunResult:
        try:
            return self.sandbox.run(self.workspace.tree(side), script, self._for_scripts)
        except OSError as error:
            raise Failure(f"The sandbox could not be started: {error}.") from None

    def read_installed(self, path: str, start: int, count: int) -> RunResult:
        """Lists a folder or numbers a file's lines. It is read in the sandbox, where a link leads nowhere else."""
        lines = f"awk 'NR >= {start} && NR < {start + count} {{ print NR \"  \" $0 }}'"
        script = f'path={shlex.quote(path)}; if [ -d "$path" ]; then ls -Ap -- "$path"; else {lines} <"$path"; fi'
        return self.run_script(script, Side.NEW)

    def prove(self, script: str, path: str, finding: Finding | None = None) -> Proof | None:
        """Runs a finding's proof, or without a finding, a model's trial of one. None if there is no `test` line."""
        suite = self._suite(self._for_proofs if finding else self._for_scripts)
        if not suite:
            return None
        place = (finding.path, finding.line) if finding else None
        name = _digest(repr((self.digest, self.workspace.base, self.workspace.head, script, path, place)))
        saved = self._saved_proofs / f"proof-{name}.json" if self._saved_proofs else None
        with suppress(OSError, ValueError):
            if saved:
                return Proof.model_validate_json(saved.read_bytes())
        proof = ProofChecker(suite, self.workspace).check(script, path, finding)
        if saved:
            write_atomically(saved, proof.model_dump_json())
        return proof

    def rerun(self, proof: Proof) -> Proof:
        suite = self._suite(self._for_proofs)
        return ProofChecker(suite, self.workspace).rerun(proof) if suite else proof

    def _suite(self, allowance: TimeAllowance) -> Suite | None:
        return Suite(self.sandbox, self.runner, allowance) if self.runner else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
