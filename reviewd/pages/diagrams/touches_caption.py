"""The caption and the notes of "What it touches"."""

from collections.abc import Callable, Iterator, Sequence
from posixpath import basename

from reviewd.changemap.dependencies import first_new_cycle
from reviewd.changemap.languages import is_code
from reviewd.pages.diagrams.touches_arrows import VERBS, FolderImport, dependencies_by_ends
from reviewd.pages.words import code, count, names, sentence, series
from reviewd.records.changemap import ChangeMap, Component, Coverage, EdgeKind, Mark, Node
from reviewd.records.system import MapGroup


def touches_caption(
    change_map: ChangeMap,
    touched: Sequence[Component],
    groups: Sequence[MapGroup],
    stale: Sequence[str],
    folder_imports: Sequence[FolderImport],
) -> str:
    cells = [cell for group in groups for cell in group.cells]
    extent = count(len(touched), "component")
    if change_map.system:
        extent = f"{len(touched):,} of {count(len(cells), 'component')}"
    links = change_map.product_dependencies
    rests = {cell.name for cell in cells if cell.is_rest}
    longer_names = {cell.name: cell.label for cell in cells if cell.label.startswith(cell.name)}

    def shown(name: str) -> str:
        return f"the rest of {code(name)}" if name in rests else code(longer_names.get(name, name))

    clauses = []
    for mark in (Mark.ADDED, Mark.REMOVED):
        pairs = [(link.source, link.target) for link in links if link.change is mark]
        inner_pairs = [(found.source, found.target) for found in folder_imports if found.dependency.change is mark]
        clauses += _dependency_clauses(pairs, mark, "components", shown)
        clauses += _dependency_clauses(inner_pairs, mark, "folders of the same component", code)
    if any(link.new_cycle for link in links):
        cycle = " → ".join(map(shown, first_new_cycle(dependencies_by_ends(change_map))))
        clauses.append(f"some components now depend on each other{': ' * bool(cycle)}{cycle}")
    if not clauses and any(link.is_carried for link in change_map.dependencies):
        clauses.append("some imports move with their code")
    if not clauses and change_map.system and _knows_new_dependencies(change_map) and _edits_code(change_map):
        extent += f", and no new import between components{' outside tests' * _edits_tests(change_map)}"

    sentences = [
        sentence([extent]),
        sentence(clauses),
        f"Left behind: code in {names(stale)}." if stale else "",
    ]
    return " ".join(filter(None, sentences))


def _knows_new_dependencies(change_map: ChangeMap) -> bool:
    # A new component may use the others, or be used by them, by full paths and without an import, as Rust allows.
    has_new_component = any(component.change is Mark.ADDED for component in change_map.components)
    return _has_all_imports(change_map) and not (has_new_component or _has_new_use_without_import(change_map))


def _has_all_imports(change_map: ChangeMap) -> bool:
    """Whether the changed code was parsed whole, in languages whose imports are followed, and its new ones resolved.

    An outlined language can use another component without an import, as Ruby and C# do.
    """
    is_parsed = all(file.coverage is Coverage.SCRIPTS_ONLY for file in change_map.partly_read)
    return is_parsed and not change_map.unresolved_imports


def _edits_code(change_map: ChangeMap) -> bool:
    """Whether any changed file could have an import. Templates, styles and prose are not examined for any."""
    return any(is_code(node.path) for node in change_map.nodes if node.change is not Mark.UNCHANGED)


def _edits_tests(change_map: ChangeMap) -> bool:
    parts: list[Node | Component] = [*change_map.nodes, *change_map.components]
    return any(part.test and part.change is not Mark.UNCHANGED for part in parts)


def _has_new_use_without_import(change_map: ChangeMap) -> bool:
    """Whether a new call joins two components that no import joins, as a call by a full path may."""
    component_of = {node.id: node.component for node in change_map.nodes if not node.test}
    imported = {(link.source, link.target) for link in change_map.dependencies}
    calls = (edge for edge in change_map.edges if edge.change is Mark.ADDED and edge.kind is EdgeKind.CALL)
    pairs = {(component_of.get(edge.source), component_of.get(edge.target)) for edge in calls}
    return any(source and target and source != target for source, target in pairs - imported)


def _dependency_clauses(
    pairs: Sequence[tuple[str, str]], mark: Mark, between: str, shown: Callable[[str], str]
) -> list[str]:
    """A dependency that may have been there in another form is not among the pairs, so they are a lower bound."""
    targets: dict[str, list[str]] = {}
    for source, target in pairs:
        targets.setdefault(source, []).append(shown(target))
    if len(targets) > 2:
        return [
            f"at least {len(pairs):,} dependencies between {between} are {'new' if mark is Mark.ADDED else 'removed'}"
        ]
    lists = {source: [*found[:2], "more"] if len(found) > 3 else found for source, found in targets.items()}
    return [f"{shown(source)} {VERBS[mark]} {series(imported)}" for source, imported in lists.items()]


def touches_notes(change_map: ChangeMap, news_left_out: int, *, has_more_ties: bool) -> Iterator[str]:
    """The reviewer may replace the caption, so all that must not be lost is said here."""
    crossings = change_map.system.crossings if change_map.system else []
    broken = dict.fromkeys(f"{code(crossing.source)} never imports {code(crossing.target)}" for crossing in crossings)
    if broken:
        yield f"**It breaks a boundary:** {series(broken)}."
    news = f"at least {count(news_left_out, 'more dependency', 'more dependencies')} that the change adds or removes"
    ties = "unchanged dependencies between the changed components"
    if left_out := series([news if news_left_out else "", ties if has_more_ties else ""]):
        yield f"Not drawn: {left_out}."
    unread = [file.path for file in change_map.partly_read if file.coverage in (Coverage.OVER_LIMIT, Coverage.UNPARSED)]
    if unread:
        yield f"The imports of {names(map(basename, unread), 2, 'file')} were not examined."
    if unresolved := change_map.unresolved_imports:
        yield f"Not examined: the code behind {names(unresolved, 2)}, which could not be resolved to a file or package."
    for problem in change_map.system.problems if change_map.system else ():
        yield f"**System file:** {code(problem)}"
