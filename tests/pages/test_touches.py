from itertools import permutations

import pytest

from reviewd.pages.diagrams.touches import TouchesDiagram, what_it_touches
from reviewd.pages.system_map import MapArrow, Tone, draw_map
from reviewd.records.changemap import ChangeMap, Edge, PartlyRead
from reviewd.records.contract import LeftBehind
from reviewd.records.system import MapCell, MapGroup, SystemMap
from tests.pages.samples import MAP, component, dependency, edge, file_node, node

CODE = [file_node("~a/x.py")]


def group(row, names):
    cells = [MapCell(name=name, label=name, index=index) for index, name in enumerate(names)]
    return MapGroup(label=f"group {row}", row=row, column=0, width=5, cells=cells)


def change(components, dependencies=(), others=(), **fields):
    shown = [component(name) for name in components]
    system = SystemMap(groups=[group(0, [part.name for part in shown]), group(1, others)])
    return ChangeMap(components=shown, dependencies=list(map(dependency, dependencies)), system=system, **fields)


def arrows(diagram):
    return {f"{arrow.source}>{arrow.target}": arrow.tone for arrow in diagram.map.arrows}


def tones(diagram):
    cells = (cell for row in diagram.map.rows for drawn in row for cells in drawn.rows for cell in cells)
    return {shown.cell.name: shown.highlight.tone for shown in cells}


def test_a_new_component_is_not_said_to_import_nothing():
    system = SystemMap(groups=[])
    for name, is_said in (("~tool", True), ("+tool", False)):
        caption = what_it_touches(ChangeMap(components=[component(name)], nodes=CODE, system=system)).caption
        assert ("no new import" in caption) == is_said


def test_the_whole_system_is_drawn_with_the_changed_components_lit():
    diagram = what_it_touches(change(["~a", "b"], ["a>b"], others=["c"], nodes=CODE))
    assert tones(diagram) == {"a": "changed", "b": "quiet-part", "c": "quiet-part"}
    assert diagram.caption == "1 of 3 components, and no new import between components."


def test_in_a_large_system_only_the_groups_with_something_lit_are_open():
    diagram = what_it_touches(change(["~a"], others=[f"n{number}" for number in range(30)]))
    assert [drawn.is_open for row in diagram.map.rows for drawn in row] == [True, False]


def test_a_round_that_was_stored_without_the_system_shows_its_own_components():
    diagram = what_it_touches(MAP)
    assert arrows(diagram)["billing>jobs"] == "cycle"
    assert (
        "`billing` now imports `jobs`; some components now depend on each other: `billing` → `jobs` → `billing`."
        in diagram.caption
    )
    assert " of " not in diagram.caption


def test_dependencies_that_do_not_fit_are_counted():
    targets = [f"n{number}" for number in range(12)]
    diagram = what_it_touches(change(["~a", "old", *targets], [*(f"+a>{name}" for name in targets), "-a>old"]))
    assert "`a` now imports `n0`, `n1` and more; `a` no longer imports `old`." in diagram.caption
    assert diagram.notes == ["Not drawn: at least 3 more dependencies that the change adds or removes."]


def test_nothing_is_claimed_about_the_imports_of_a_file_that_was_not_parsed():
    diagram = what_it_touches(change(["~a"], partly_read=[PartlyRead(path="a/x.ex", coverage="unparsed")]))
    assert diagram.caption == "1 of 1 component."
    assert diagram.notes == ["The imports of `x.ex` were not examined."]


def test_a_new_import_between_two_folders_of_one_component_is_shown():
    inner = dependency("+app/task>app/task/indexdoc")
    diagram = what_it_touches(change(["~app"], folder_dependencies=[inner]))
    assert diagram.caption == "1 of 1 component. `app/task` now imports `task/indexdoc`."
    assert [(found.source, found.target) for found in diagram.folder_imports] == [("app/task", "task/indexdoc")]


def test_a_request_is_drawn_from_the_client_that_makes_it_for_changed_code():
    page = file_node("~pages/a.ts").but(component="pages")
    client = file_node("services/a.ts").but(component="services")
    handler = file_node("~api/a.py").but(component="api")
    steps = [(page, client, "call"), (client, handler, "http")]
    edges = [Edge(source=a.id, target=b.id, kind=kind, change="unchanged", path=a.path, line=1) for a, b, kind in steps]
    diagram = what_it_touches(change(["~pages", "~api", "services"], nodes=[page, client, handler], edges=edges))
    assert arrows(diagram) == {"services>api": "http"}


def test_a_component_that_is_left_behind_is_red_and_points_at_the_owner_of_the_name():
    owner = file_node("~db/models.py").but(component="db")
    reader = file_node("channels/boot.py").but(component="channels")
    place = LeftBehind(name="dialog_id", path=reader.path, line=3, node=reader.id, owner_node=owner.id)
    diagram = what_it_touches(change(["~db"], others=["channels"], nodes=[owner, reader]), [place])
    assert tones(diagram) == {"db": "changed", "channels": "alarm"}
    assert arrows(diagram) == {"channels>db": "alarm"}


def test_no_new_import_is_not_claimed_beside_a_new_call_by_a_full_path():
    fields = {"nodes": [node("~start", "a/x.rs"), node("+render", "b/y.rs")], "edges": [edge("+start>render")]}
    assert "no new import" not in what_it_touches(change(["~a", "~b"], **fields)).caption
    assert "no new import" in what_it_touches(change(["~a", "~b"], ["a>b"], **fields)).caption


def test_the_number_of_dependencies_is_a_minimum():
    diagram = what_it_touches(change(["~a", "~b", "~c", "d"], ["+a>d", "+b>d", "+c>d"]))
    assert "At least 3 dependencies between components are new" in diagram.caption


def test_what_remains_of_a_folder_is_not_called_by_the_folders_name_alone():
    whole = group(0, ["a", "web"])
    system = SystemMap(groups=[whole.but(cells=[whole.cells[0], whole.cells[1].but(is_rest=True)])])
    diagram = what_it_touches(change(["~a", "web"], ["+a>web"]).but(system=system))
    assert diagram.caption.endswith("`a` now imports the rest of `web`.")


@pytest.mark.parametrize(
    ("path", "coverage", "is_said"),
    [
        ("a/x.vue", "scripts_only", True),
        ("a/x.rb", "outlined", False),
        ("a/x.py", "syntax_errors", False),
        ("a/x.erb", None, False),
        ("a/x.toml", None, False),
    ],
)
def test_no_new_import_is_said_only_of_code_whose_imports_are_all_known(path, coverage, is_said):
    partly_read = [PartlyRead(path=path, coverage=coverage)] if coverage else []
    diagram = what_it_touches(change(["~a"], nodes=[file_node(f"~{path}")], partly_read=partly_read))
    assert ("no new import" in diagram.caption) == is_said


def test_an_unresolved_import_is_named_and_not_denied():
    diagram = what_it_touches(change(["~a"], nodes=CODE, unresolved_imports=["@app/rows"]))
    assert diagram.caption == "1 of 1 component."
    assert diagram.notes[0].startswith("Not examined: the code behind `@app/rows`")


def test_a_new_import_in_tests_is_not_denied():
    changed = change(["~a", "~tests"], ["+tests>a"], nodes=CODE)
    changed = changed.but(components=[part.but(test=part.name == "tests") for part in changed.components])
    assert what_it_touches(changed).caption.endswith("no new import between components outside tests.")


def test_each_importing_component_has_a_clause_of_its_own():
    diagram = what_it_touches(change(["~a", "~b", "c", "d"], ["+a>c", "+a>d", "+b>c"]))
    assert diagram.caption.endswith("`a` now imports `c` and `d`; `b` now imports `c`.")


@pytest.mark.parametrize(
    ("lit", "drawn", "notes"),
    [("ab", 2, []), ("abc", 0, ["Not drawn: unchanged dependencies between the changed components."])],
)
def test_unchanged_imports_are_all_drawn_or_none_is(lit, drawn, notes):
    diagram = what_it_touches(change([f"~{name}" for name in lit], map(">".join, permutations(lit, 2))))
    assert (len(diagram.map.arrows), diagram.notes) == (drawn, notes)


def test_groups_that_would_float_diagonally_share_a_row_and_keep_their_columns():
    groups = [group(0, "a").but(column=3, width=2), group(1, "b").but(width=2), group(2, "c")]
    rows = draw_map(groups, {}, [], open_up_to=20).rows
    assert [[drawn.group for drawn in row] for row in rows] == [[groups[1], groups[0]], [groups[2]]]


def test_a_new_cycle_is_named_and_its_way_back_is_drawn():
    changed = change(["~a", "b", "c"], ["+a>b", "b>c", "c>a"])
    diagram = what_it_touches(changed.but(dependencies=[link.but(new_cycle=True) for link in changed.dependencies]))
    assert diagram.caption.endswith("now depend on each other: `a` → `b` → `c` → `a`.")
    assert arrows(diagram) == {"a>b": "cycle", "b>c": "unchanged", "c>a": "unchanged"}


def test_a_folder_is_named_with_its_parent_and_is_green_if_new():
    inner = dependency("+app/user>app/auth/dto")
    changed = change(["~app"], folder_dependencies=[inner], folder_changes={"app/auth/dto": "added"})
    [found] = what_it_touches(changed).folder_imports
    assert (found.source, found.target, found.target_tone) == ("app/user", "auth/dto", "added")


def test_a_tall_group_shows_its_lit_rows_and_counts_the_rest():
    [drawn], _ = what_it_touches(change(["~a", *(f"n{number}" for number in range(29))])).map.rows
    assert (len(drawn.rows), len(drawn.left_out)) == (1, 25)


def test_gaps_that_would_fill_a_row_are_closed():
    sparse = group(0, "ab")
    sparse = sparse.but(cells=[sparse.cells[0], sparse.cells[1].but(index=13)])
    [[drawn]] = what_it_touches(change(["~a"]).but(system=SystemMap(groups=[sparse]))).map.rows
    assert [[shown.column for shown in row] for row in drawn.rows] == [[1, 2]]


def test_a_cycle_and_a_request_are_explained():
    def legend(indexes, tone):
        cells = [MapCell(name=f"c{index}", label="c", index=index) for index in indexes]
        group = MapGroup(label="All", row=0, column=0, width=5, cells=cells)
        drawn = draw_map([group], {}, [MapArrow("c0", "c1", tone, "")], 20)
        return " ".join(TouchesDiagram("", "", map=drawn).legend())

    assert legend([0, 1], Tone.ADDED) == ""
    assert "HTTP request" in legend([0, 1], Tone.HTTP)
    assert "import cycle was not examined" in legend([0, 1], Tone.CYCLE)
    assert legend([0, 1, 3], Tone.ADDED) == ""


@pytest.mark.parametrize(
    ("name", "moved_files", "shown"),
    [
        ("-a", 3, (Tone.MOVED, "moved away")),
        ("-a", 2, (Tone.REMOVED, "2 files moved, the rest removed")),
        ("-a", 0, (Tone.REMOVED, "removed")),
        ("+a", 3, (Tone.CHANGED, "3 files moved here")),
        ("+a", 2, (Tone.ADDED, "new, 3 files")),
    ],
)
def test_a_component_whose_files_only_move_is_neither_removed_nor_new(name, moved_files, shown):
    moved = component(name).but(files=3, moved_files=moved_files)
    [highlight] = what_it_touches(change([name]).but(components=[moved])).map.highlights
    assert (highlight.tone, highlight.detail) == shown


def test_any_edit_to_tests_limits_the_claim_to_the_product():
    changed = change(["~a"], nodes=[*CODE, file_node("~a/test_x.py", test=True)])
    assert what_it_touches(changed).caption.endswith("no new import between components outside tests.")


def test_a_dependency_that_moves_with_its_code_is_neither_new_nor_denied():
    changed = change(["~a", "~b", "~c"], ["+a>c", "-b>c"], nodes=CODE)
    diagram = what_it_touches(changed.but(dependencies=[link.but(is_carried=True) for link in changed.dependencies]))
    assert diagram.caption == "3 of 3 components. Some imports move with their code."
    assert arrows(diagram) == {"a>c": "unchanged"}
