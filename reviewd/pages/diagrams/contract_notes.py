"""Says what each list of contracts in "Before and after" leaves out."""

from collections.abc import Iterator
from posixpath import basename

from reviewd.changemap.words import join_some
from reviewd.pages.diagrams.contracts import rows_cover_lines, shown_contracts
from reviewd.pages.diagrams.remainders import file_mark
from reviewd.records.changemap import Mark
from reviewd.records.contract import ContractKind
from reviewd.records.review import Review

_WITH_INDIRECT_REQUIREMENTS = (".txt", "go.mod")


def list_notes(review: Review) -> dict[ContractKind, str]:
    """Takes a review that still has all its contracts."""
    packages = " and ".join(_omitted_packages(review))
    return {
        ContractKind.API: "This list may omit exported names, such as those that only their own file or tests use.",
        ContractKind.PACKAGE: f"This list may omit {packages}." if packages else "",
        ContractKind.SETTING: _settings_note(review),
    }


def _omitted_packages(review: Review) -> Iterator[str]:
    packages = [contract for contract in review.contracts if contract.kind is ContractKind.PACKAGE]
    names = {basename(path) for package in packages for path in (package.path, *package.other_paths)}
    manifests = [file for file in review.files if basename(file.path) in names and not rows_cover_lines(file, packages)]
    if any(file.path.endswith(_WITH_INDIRECT_REQUIREMENTS) for file in manifests):
        yield "indirect requirements"
    if any(file_mark(file) in (Mark.ADDED, Mark.REMOVED) for file in manifests):
        yield "packages that another manifest has too"


def _settings_note(review: Review) -> str:
    shown = {contract.name for contract in shown_contracts(review) if contract.kind is ContractKind.SETTING}
    settings = (contract for contract in review.contracts if contract.kind is ContractKind.SETTING)
    names = [setting.name for setting in settings if setting.is_still_named and setting.name not in shown]
    return f"Not listed, since some file still has the name: {join_some(names)}." if names else ""
