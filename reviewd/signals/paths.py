"""Reports changes to risky paths: CI, migrations, authentication, review rules, and those in the settings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from reviewd.config.checks import CheckSettings
from reviewd.git.workspace import Workspace
from reviewd.records.diff import FileDiff, FileStatus, Side
from reviewd.records.finding import Signal
from reviewd.records.review import Review
from reviewd.signals.names import SignalName
from reviewd.signals.patterns import Patterns
from reviewd.signals.skipping import VENDORED

REVIEW_RULES = "review rules"
CI = "CI"
_NOT_CODE = """
    !**/test/** !**/tests/** !**/__tests__/** !**/spec/** !**/testdata/** !**/docs/** !**/examples/** !test_* !*_test.*
    !*.test.* !*.spec.* !*_spec.* !*.md !*.mdx !*.rst !*.txt !*.css !*.scss !*.mjml !**/emails/** !**/email-templates/**
"""
BUILT_IN = {
    REVIEW_RULES: (
        "REVIEW.md AGENTS.md CLAUDE.md CODEOWNERS /zizmor.y*ml /.github/zizmor.y*ml .gitleaks.toml "
        "/.reviewd/system.toml"
    ),
    CI: """
        /.github/workflows/ /.github/actions/ /.gitea/workflows/ /.forgejo/workflows/ action.yml action.yaml
        *.gitlab-ci.yml /.gitlab/ci/ azure-pipelines*.yml /.azure-pipelines/ /.circleci/ /.buildkite/ Jenkinsfile
        /.travis.yml /.drone.yml /.woodpecker* bitbucket-pipelines.yml !*.md
    """,
    "migrations": "*migrations/ **/db/migrate/ **/db/migration/ **/db/changelog/ **/alembic/versions/" + _NOT_CODE,
    "authentication": """
        auth auth.* auth[_-]* *[_-]auth.* authn* authz* *authenticat* *authoriz* *authoris* oauth* oidc* saml* jwt*
        login login.* login_* permissions.* rbac* *password* csrf*
    """
    + _NOT_CODE,
}

_SOURCE = """
    *.py *.js *.jsx *.mjs *.cjs *.ts *.tsx *.mts *.cts *.vue *.svelte *.go *.rs *.java *.kt *.kts *.scala *.groovy
    *.gradle *.rb *.php *.c *.h *.cc *.cpp *.cxx *.hpp *.m *.mm *.swift *.cs *.dart *.ex *.exs *.lua *.pl *.sh *.bash
    *.ps1 *.sql *.tf
"""
_VERBS = {FileStatus.ADDED: "Adds", FileStatus.DELETED: "Deletes", FileStatus.RENAMED: "Moves"}


def risky(workspace: Workspace, checks: CheckSettings, skipped: Mapping[str, str]) -> Iterator[Signal]:
    """Yields a signal for each changed file on a risky path."""
    configured = Patterns(checks.risky)
    kinds = {kind: Patterns(patterns.split()) for kind, patterns in BUILT_IN.items()}

    def kind_of(path: str) -> str | None:
        verdict = configured.verdict(path)
        kind = next((kind for kind, patterns in kinds.items() if path in patterns), None)
        if verdict is not None:
            return (kind or "named in the settings") if verdict else None
        if kind in (REVIEW_RULES, CI):
            # These take effect even if they are not reviewed. A vendored project's own CI and rules do not.
            return None if skipped.get(path) == VENDORED and not path.startswith(".") else kind
        return None if path in skipped else kind

    groups = defaultdict(list)
    for file in workspace.files:
        if kind := kind_of(file.path) or kind_of(file.path_on(Side.OLD)):
            # Files that are only moved out of one folder share one signal.
            only_moved = file.old_path and not (file.hunks or file.opaque or file.note)
            folder = PurePosixPath(file.path_on(Side.OLD)).parent
            groups[kind, folder if only_moved else file.path].append(file)
    for (kind, _), files in groups.items():
        check = SignalName.REVIEW_RULES if kind == REVIEW_RULES else SignalName.RISKY_PATH
        what = f"{len(files):,} risky files" if len(files) > 1 else "a risky file"
        yield check.at(files[0].path, None, f"{_VERBS.get(files[0].status, 'Changes')} {what} ({kind}).")


def unreadable(files: list[FileDiff], checks: CheckSettings) -> Iterator[Signal]:
    """Yields a signal for each source file that has no readable diff.

    One zero byte in a comment makes a program binary to git, which would otherwise hide it from every review.
    """
    if opaque := [file for file in files if file.opaque and file.status is not FileStatus.DELETED]:
        excluded = [f"!{pattern}" for pattern in checks.skip if not pattern.startswith("!")]
        source = Patterns([*_SOURCE.split(), "!*.min.js", *excluded])
        for file in opaque:
            if file.path in source and not file.is_submodule:
                yield SignalName.NOT_CHECKED.at(
                    file.path, None, f"This source file is {file.opaque}, so nothing has read it."
                )


def unread_source(review: Review) -> Iterator[str]:
    """Yields a sentence for each file that `unreadable` reported. The gate and the operator accept none of them."""
    reported = {signal.path for signal in review.signals if signal.check == SignalName.NOT_CHECKED}
    for file in review.files:
        if file.skipped and file.path in reported:
            yield f"Nothing has read {file.path}: it is {file.skipped}. If it needs no review, add it to [checks] skip."
