"""Turns a change's contracts into rows of "Before and after"."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from posixpath import basename

from reviewd.changemap.languages import is_code
from reviewd.changemap.paths import is_example, is_product
from reviewd.pages.diagrams.box_names import telling_path
from reviewd.pages.diagrams.declarations import (
    altered,
    differs_beyond_style,
    limited,
    part_lines,
    shortened,
    signed_parts,
    told_apart,
)
from reviewd.pages.diagrams.facts import OPEN_FACTS, Fact, FactGroup, WholeTable
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.diagrams.spans import Line, Span, SpanTone, replaced, signed
from reviewd.pages.diagrams.table_boxes import CONTRACT_MARKS
from reviewd.records.changemap import Mark, Node
from reviewd.records.contract import Contract, ContractChange, ContractKind, ContractNote, JobAccess
from reviewd.records.diff import Side
from reviewd.records.left_behind import by_file
from reviewd.records.review import FileSummary, Review

KIND_NAMES = {
    ContractKind.TABLE: "table",
    ContractKind.COLUMN: "column",
    ContractKind.ROUTE: "route",
    ContractKind.SETTING: "setting",
    ContractKind.JOB: "CI job",
    ContractKind.API: "exported",
    ContractKind.PACKAGE: "package",
}

_LONGEST_PATH = 30

_SCRIPT = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)$")
_PARAMETER = re.compile(r"\{[^}]*\}")

# What may break other code comes first.
_CHANGE_ORDER = [ContractChange.REMOVED, ContractChange.RENAMED, ContractChange.CHANGED, ContractChange.ADDED]


def shown_contracts(review: Review) -> list[Contract]:
    """Leaves out reformatted symbols, and the routes and settings of examples if the product changes too.

    A setting that the head still names may still have an effect. It has a row only to list what was not updated.
    """
    not_updated = {use.owner for use in review.left_behind}
    # A type's own lines may be only reformatted while its members change.
    altered = [node for node in review.map.nodes if node.change is not Mark.UNCHANGED and not node.is_cosmetic]
    owners = {owner for node in altered for owner in (node.path, node.id.rpartition(".")[0])}
    reformatted = {node.id for node in review.map.nodes if node.is_cosmetic and node.id not in owners}
    edited = {node.path for node in review.map.nodes if node.change is not Mark.UNCHANGED}
    edits_product = any(is_code(path) and is_product(path) for path in edited)

    def is_shown(contract: Contract) -> bool:
        if contract.is_still_named and contract.name not in not_updated:
            return False
        if contract.kind in (ContractKind.ROUTE, ContractKind.SETTING):
            return not (edits_product and is_example(contract.path))
        is_altered_api = contract.kind is ContractKind.API and contract.change is ContractChange.CHANGED
        return not (is_altered_api and contract.node in reformatted)

    return without_doubles(list(filter(is_shown, review.contracts)))


def without_doubles(contracts: Sequence[Contract]) -> list[Contract]:
    """Leaves out what another row says.

    Those are the model classes of changed tables, the members that their type lists, and routes that another server
    has under a known prefix. If no CI job's access changes, the workflow's edit says more than its jobs' names.
    """
    model_paths = {
        contract.path for contract in contracts if contract.kind in (ContractKind.TABLE, ContractKind.COLUMN)
    }
    listed_members = {
        (contract.path, f"{contract.name}.{re.split(r'[?:( ]', part)[0]}")
        for contract in contracts
        if contract.change is ContractChange.CHANGED and contract.path not in model_paths
        for part in contract.parts_added
    }
    routes = [contract for contract in contracts if contract.kind is ContractKind.ROUTE]
    whole_routes = [route for route in routes if route.note is not ContractNote.UNKNOWN_PREFIX]
    jobs_keep_access = all(_keeps_access(contract) for contract in contracts if contract.kind is ContractKind.JOB)

    def is_double(contract: Contract) -> bool:
        if contract.kind is ContractKind.JOB:
            return jobs_keep_access
        if contract.note is ContractNote.UNKNOWN_PREFIX:
            return any(_is_end_of(contract, route) for route in whole_routes)
        if contract.change is ContractChange.ADDED and (contract.path, contract.name) in listed_members:
            return True
        return contract.kind is ContractKind.API and contract.path in model_paths and "." not in contract.name

    return [contract for contract in contracts if not is_double(contract)]


def _is_end_of(part: Contract, whole: Contract) -> bool:
    is_alike = part.change is whole.change and _method(part) == _method(whole)
    return is_alike and _PARAMETER.sub("", _url(whole)).endswith(_PARAMETER.sub("", _url(part)))


def whole_tables(contracts: Iterable[Contract]) -> list[WholeTable]:
    return [
        WholeTable(contract.name, _mark(contract), contract.columns, _place(contract), contract.note or "")
        for contract in contracts
        if _is_whole_table(contract)
    ]


def contract_groups(review: Review, notes: Mapping[ContractKind, str]) -> Iterator[FactGroup]:
    """Yields a group of rows for each kind of contract that changes."""
    listed = [contract for contract in review.contracts if not _is_whole_table(contract)]
    listed.sort(key=lambda contract: (not _has_warning(contract), _keeps_access(contract), _change_rank(contract)))
    for kind, label in KIND_NAMES.items():
        contracts = [contract for contract in listed if contract.kind is kind]
        paths = list(dict.fromkeys(contract.path for contract in contracts))
        row_key, make_fact = _ROW_MAKERS.get(kind, (id, _plain_fact))
        facts = []
        for same in _grouped(contracts, row_key):
            fact = make_fact(same)
            remark = [*_warnings(same), *(fact.remark or [Span(_file_name(same[0], paths))])]
            facts.append(replace(fact, remark=remark, details=[*fact.details, *_left_behind(review, same)]))
        if facts:
            yield FactGroup(label, facts, _room(kind, contracts), notes.get(kind, ""))


def _file_name(contract: Contract, paths: Sequence[str]) -> str:
    """A manifest's name alone would stand for the one at the root."""
    if contract.kind is not ContractKind.PACKAGE:
        return telling_path(contract.path, paths)
    if len(contract.path) <= _LONGEST_PATH or contract.path.count("/") < 2:
        return contract.path
    ending = "/".join(contract.path.split("/")[-2:])
    return f"…/{ending}" if len(ending) <= _LONGEST_PATH else f"…/{telling_path(contract.path, paths)}"


def _room(kind: ContractKind, contracts: Sequence[Contract]) -> int:
    """Returns how many rows are open. New public symbols follow from the rest of a change, so they get few."""
    if kind is not ContractKind.API:
        return 10
    existing = sum(contract.change is not ContractChange.ADDED for contract in contracts)
    return min(max(existing, 3), OPEN_FACTS)


def has_only_packages(file: Node, review: Review) -> bool:
    """Whether the rows of packages account for each line that a manifest gains or loses."""
    packages = [contract for contract in review.contracts if contract.kind is ContractKind.PACKAGE]
    if any(entry.path == file.path for entry in review.not_examined):
        return False
    if file.path.endswith("go.mod"):
        return bool(packages)  # Its other lines are mostly indirect requirements.
    return rows_cover_lines(file, packages)


def rows_cover_lines(file: Node | FileSummary, packages: Iterable[Contract]) -> bool:
    """Whether a manifest gains and loses no more lines than these packages explain."""
    changes = [package.change for package in packages if file.path in (package.path, *package.other_paths)]
    gained = sum(change is not ContractChange.REMOVED for change in changes)
    lost = sum(change is not ContractChange.ADDED for change in changes)
    return bool(changes) and file.added <= gained and file.removed <= lost


def signature_facts(nodes: Iterable[Node]) -> Iterator[Fact]:
    """Yields the old and the new signature of each function that has both, and that is no contract."""
    for node in nodes:
        old, new = node.old_signature, node.signature
        if old and new and not node.is_cosmetic and differs_beyond_style(old, new):
            name = Span(node.name, SpanTone.NAME, place_of(node))
            yield Fact([name], [Span(basename(node.path))], [altered(old, new)])


def _plain_fact(contracts: Sequence[Contract]) -> Fact:
    """Returns the row of a column or a renamed table."""
    contract = contracts[0]
    if contract.old_name:
        return Fact(replaced(contract.old_name, contract.name, _place(contract)), [Span("renamed")])
    return Fact([signed(_mark(contract), contract.name, _place(contract)), *_values(contract)])


def _setting_fact(contracts: Sequence[Contract]) -> Fact:
    """Says only what the repository's own files do with a setting. A framework may read it too."""
    setting = contracts[0]
    name = signed(_mark(setting), setting.name, _place(setting))
    if setting.change is ContractChange.REMOVED:
        words = "no longer in any file" if setting.is_in_one_commit else "no longer read in this file"
        return Fact([name, Span(words)])
    return Fact([name] if setting.is_in_one_commit else [name, Span("now read in this file")])


def _route_fact(contracts: Sequence[Contract]) -> Fact:
    """Returns one row for all the methods of a path."""
    first = contracts[0]
    methods = ", ".join(map(_method, contracts))
    prefix = "…" if first.note is ContractNote.UNKNOWN_PREFIX else ""
    return Fact([signed(_mark(first), f"{methods} {prefix}{_url(first)}".removeprefix("ANY "), _place(first))])


def _package_edit(package: Contract) -> Hashable:
    return package.name, package.before, package.after, tuple(package.parts_removed), tuple(package.parts_added)


def _package_fact(contracts: Sequence[Contract]) -> Fact:
    """Returns one row for all the manifests that have the same edit."""
    first = contracts[0]
    is_bump = first.change is ContractChange.CHANGED
    name = signed(Mark.UNCHANGED if is_bump else _mark(first), first.name, _place(first))
    has_others = len(contracts) > 1 or first.other_paths
    remark = [Span("in several manifests")] if has_others else []
    features = signed_parts(first.parts_removed, first.parts_added)
    names = replaced(first.old_name, first.name, _place(first)) if first.old_name else [name]
    return Fact([*names, *_values(first), *([Span("features"), *features] if features else [])], remark)


def _api_fact(contracts: Sequence[Contract]) -> Fact:
    """Returns the parts that come and go in one symbol, or else the symbols that come or go in one file."""
    first = contracts[0]
    if first.change in CONTRACT_MARKS:
        return Fact(limited([signed(_mark(one), _api_name(one), _place(one)) for one in contracts]))
    name, place = _api_name(first), _place(first)
    line = replaced(first.old_name, name, place) if first.old_name else [Span(name, SpanTone.NAME, place)]
    details = part_lines(first.parts_removed, first.parts_added, first.path)
    if not details and (values := _values(first)):
        details = [altered(first.before, first.after) if first.before and first.after else values]
    return Fact(line, details=details)


def _api_name(contract: Contract) -> str:
    """A default export without a name of its own is called after its file."""
    owner, _, member = contract.name.partition(".")
    if owner != "default" or not _SCRIPT.search(contract.path):
        return contract.name
    export = f"default export of {basename(contract.path)}"
    return f"{member} in the {export}" if member else export


def _job_fact(contracts: Sequence[Contract]) -> Fact:
    """Returns one row for all the jobs of a workflow whose access changes alike."""
    job = contracts[0]
    workflow = job.name.rpartition(": ")[0]
    before, after = (job.old_access or JobAccess()).model_dump(), (job.access or JobAccess()).model_dump()
    details: list[Line] = []
    for field in before if job.access else ():
        removed = [item for item in before[field] if item not in after[field]]
        added = [item for item in after[field] if item not in before[field]]
        if removed or added:
            details.append([Span(field), *signed_parts(removed, added)])
    line = limited([signed(_mark(one), one.name.rpartition(": ")[2], _place(one)) for one in contracts])
    if _keeps_access(job):
        line.append(Span("same permissions and secrets"))
    return Fact(line, [Span(workflow)], details)


_ROW_MAKERS: dict[ContractKind, tuple[Callable[[Contract], Hashable], Callable[[Sequence[Contract]], Fact]]] = {
    ContractKind.ROUTE: (lambda route: (route.change, route.path, _url(route)), _route_fact),
    ContractKind.PACKAGE: (_package_edit, _package_fact),
    ContractKind.SETTING: (id, _setting_fact),
    ContractKind.API: (lambda api: (api.change, api.path) if api.change in CONTRACT_MARKS else id(api), _api_fact),
    ContractKind.JOB: (lambda job: (job.change, job.path, job.before, job.after), _job_fact),
}
"""For each kind: the key that the contracts of one row share, and the function that makes that row."""


def _grouped(contracts: Iterable[Contract], key: Callable[[Contract], Hashable]) -> Iterable[list[Contract]]:
    groups = defaultdict(list)
    for contract in contracts:
        groups[key(contract)].append(contract)
    return groups.values()


def _values(contract: Contract) -> list[Span]:
    """Returns the type, version or default value, before and after."""
    if contract.before and contract.after:
        return replaced(*told_apart(contract.before, contract.after))
    value = contract.after or contract.before
    if value and contract.change is ContractChange.CHANGED:
        return signed_parts([], [value]) if contract.after else signed_parts([value], [])
    return [Span(shortened(value))] if value else []


def _warnings(contracts: Sequence[Contract]) -> list[Span]:
    notes = dict.fromkeys(contract.note for contract in contracts if _has_warning(contract))
    return [Span(note or "", SpanTone.WARNING) for note in notes]


def _change_rank(contract: Contract) -> int:
    """A new package matters more than a new version of an old one."""
    is_new_package = contract.kind is ContractKind.PACKAGE and contract.change is ContractChange.ADDED
    return 0 if is_new_package else _CHANGE_ORDER.index(contract.change)


def _keeps_access(contract: Contract) -> bool:
    return contract.kind is ContractKind.JOB and contract.access == contract.old_access


def _has_warning(contract: Contract) -> bool:
    return contract.note not in (None, ContractNote.UNKNOWN_PREFIX)


def _left_behind(review: Review, contracts: Sequence[Contract]) -> Iterator[Line]:
    old_names = {contract.old_name or contract.name for contract in contracts}
    for file in by_file(use for use in review.left_behind if use.owner in old_names)[:3]:
        first = file.first
        place = CodePlace(first.path, first.line, (first.node or "").partition("::")[2], repo=first.repo)
        yield [Span("Not updated", SpanTone.WARNING), Span(file.path, SpanTone.NAME, place), Span(file.line_numbers)]


def _is_whole_table(contract: Contract) -> bool:
    return contract.kind is ContractKind.TABLE and contract.change in CONTRACT_MARKS


def _method(route: Contract) -> str:
    return route.name.partition(" ")[0]


def _url(route: Contract) -> str:
    return route.name.partition(" ")[2]


def _mark(contract: Contract) -> Mark:
    return CONTRACT_MARKS.get(contract.change, Mark.CHANGED)


def _place(contract: Contract) -> CodePlace:
    side = Side.OLD if contract.change is ContractChange.REMOVED else Side.NEW
    return CodePlace(contract.path, contract.line, contract.name, side)
