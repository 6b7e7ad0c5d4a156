"""The names, marks and sizes of the boxes of "Where it sits"."""

from reviewd.pages.diagrams.box_text import ROOMS, box_text
from reviewd.pages.diagrams.groups import by_folder, group_by
from reviewd.pages.diagrams.remainders import remainder_nodes
from reviewd.pages.diagrams.where import where_it_sits
from reviewd.records.changemap import EdgeKind, Mark, NodeKind
from reviewd.records.contract import Column
from reviewd.records.review import FileSummary
from tests.pages.samples import contracts_review, edge, file_node, node, review_of
from tests.pages.test_where import MORE_CALLERS, boxes, draw, rows, undrawn


def file(path, status="modified", added=0, removed=0, **fields):
    return FileSummary(path=path, status=status, added=added, removed=removed, **fields)


def all_boxes(nodes, edges=(), files=()):
    diagram = where_it_sits(review_of(nodes, edges).but(files=list(files)))
    return boxes(diagram) | {box.label: box for box in diagram.loose_boxes}


def test_a_box_of_files_has_their_totals_and_not_those_of_their_symbols():
    nodes = [node(f"~{name}{n}", f"{name}/{name}{n}.py", added=20 - n) for name in "ab" for n in range(12)]
    drawn = all_boxes(nodes, files=[file(one.path, added=30, removed=1) for one in nodes])
    assert drawn["a0.py and 11 more files"].details[-1] == "+360 −12 in all"


def test_a_new_file_is_added_though_symbols_moved_into_it():
    nodes = [node(f"~part{n}", "app/new.py", old_id=f"app/old.py::part{n}", added=9, removed=4) for n in range(12)]
    box = all_boxes(nodes, files=[file("app/new.py", "added", 140)])["new.py"]
    assert (box.mark, box.details[-1]) == (Mark.ADDED, "+140")


def test_the_rest_of_a_new_file_is_added():
    review = review_of(["+pay"]).but(files=[file("app/core.py", "added", 5)])
    assert [one.change for one in remainder_nodes(review)] == [Mark.ADDED]


def test_a_renamed_file_is_one_file():
    nodes = [
        node(f"{mark}{name}{n}", f"app/{name}.py") for mark, name in (("+", "new"), ("-", "old")) for n in (1, 2, 3)
    ]
    drawn = all_boxes(nodes, files=[file("app/new.py", "renamed", 6, 3, old_path="app/old.py")])
    assert [(box.label, box.details[0], box.details[-1]) for box in drawn.values()] == [
        ("new.py", "was old.py", "+6 −3")
    ]


def test_a_moved_symbol_says_so_and_has_no_size():
    moved = node("~pay", "app/new.py", id="app/new.py::pay", old_id="app/old.py::pay")
    assert all_boxes([moved, "~run"], ["run>app/new.py::pay"])["pay"].details == ["moved from old.py", "in new.py"]


def test_a_part_of_a_file_is_named_after_its_symbols():
    helpers = [node(f"~step{n}", added=30 - n) for n in range(20)]
    drawn = all_boxes([node("~show", entry="GET /a"), *helpers], ["show>step0"])
    assert list(drawn) == ["show", "step0 and 19 more"]


def test_a_short_new_file_is_one_box():
    drawn = all_boxes([f"+make{n}" for n in range(5)], ["+make0>make1"], [file("app/core.py", "added", 14)])
    assert [(box.label, box.details[-1]) for box in drawn.values()] == [("core.py", "+14")]


def test_a_class_does_not_stand_apart_from_its_methods():
    job = node("~Job", kind=NodeKind.TYPE)
    assert list(all_boxes([job, "~Job.run"])) == ["Job"]
    diagram = draw([job, "~Job.run", "~Job.load", "~Job.save"], ["Job.run>Job.load", "Job.run>Job.save"])
    assert (diagram.loose_boxes, undrawn(diagram)["other edits"]) == ([], ["Job"])


def test_a_default_export_is_told_from_the_class_that_it_wraps():
    export = node("default", "ui/List.tsx", id="ui/List.tsx::default")
    assert list(all_boxes([export, node("~List", "ui/List.tsx")], [f"{export.id}>List"])) == ["default export", "List"]


def test_a_tables_columns_are_not_counted():
    assert boxes(where_it_sits(contracts_review()))["channel"].details == ["table, changed column:"]
    table = node("feeds", kind=NodeKind.TABLE)
    assert all_boxes(["~load", table], [edge("+load>feeds", kind=EdgeKind.DATA)])["feeds"].details == ["table"]


def test_a_route_for_any_method_is_shown_without_one():
    diagram = draw([node("view", entry="ANY /users"), "~save"], ["view>save"])
    assert boxes(diagram)["view"].entry == "/users"


def test_the_caption_leads_with_the_bulk_wherever_it_stands():
    styles = [file_node(f"+theme/s{n}.css", added=100 - n) for n in range(9)]
    table = node("~orders", "app/models.py", kind=NodeKind.TABLE)
    caption = draw(["view", "~pay", table, *styles], ["view>pay"]).caption
    assert caption == "The change is to `s0.css`, `pay` (`core.py`) and more, and to the table `orders`."


def test_a_new_import_of_what_is_missing_is_not_left_behind():
    review = contracts_review()
    imports = [use.but(is_new_import=True) for use in review.left_behind]
    assert where_it_sits(review.but(left_behind=imports)).caption.endswith("`handle` imports what is missing.")


def test_tests_are_not_missed_for_a_tiny_edit_or_a_script():
    script = node("~load", "examples/load.py", added=9, tested=False)
    assert draw([node("~pay", added=1, tested=False), script], ["load>pay"]).notes == [MORE_CALLERS]


def drawn_text(box):
    return [" ".join(span.text for span in line.spans) for line in box_text(box, ROOMS[0]).lines]


def test_a_type_lists_its_members_with_their_own_signs_and_has_no_size():
    nodes = [node("~Job", kind=NodeKind.TYPE), node("+Job.run", added=9), "-Job.new"]
    assert drawn_text(all_boxes(nodes)["Job"]) == ["~ Job", "+ run()", "− new()", "in core.py"]


def test_a_types_members_do_not_seem_complete_without_those_that_are_only_formatted():
    nodes = [node("~Job", kind=NodeKind.TYPE), "~Job.run", node("~Job.load", is_cosmetic=True)]
    assert rows(all_boxes(nodes)["Job"]) == ["~ run()", "and more"]


def test_a_part_of_a_file_has_no_heading_whose_sign_could_be_taken_for_a_members():
    helpers = [node("+click", added=40), *(node(f"~step{n}", added=30 - n) for n in range(20))]
    box = all_boxes([node("~show", entry="GET /a"), *helpers], ["show>step5"])["step5 and 20 more"]
    assert drawn_text(box) == ["~ step5", "+ click", "and more", "in core.py"]


def test_a_route_stands_under_its_handler():
    box = all_boxes([node("upload", entry="POST /"), "~save"], ["upload>save"])["upload"]
    assert drawn_text(box) == ["upload", "POST /", "in core.py"]


def test_documentation_is_not_grouped_with_code():
    nodes = [file_node(f"~app/{name}") for name in ("README.md", "a.go", "b.go")]
    assert [group.paths for group in group_by(nodes, by_folder)] == [["app/README.md"], ["app/a.go", "app/b.go"]]


def test_a_renamed_test_file_is_counted_once():
    tests = [node("-test_a", "tests/old.py", test=True), node("+test_b", "tests/new.py", test=True, added=3)]
    review = review_of(["~pay", *tests]).but(files=[file("tests/new.py", "renamed", old_path="tests/old.py")])
    assert undrawn(where_it_sits(review)) == {"tests in 1 file": ["tests/new.py"]}


def test_a_caption_does_not_list_some_tables_as_all():
    tables = [node(f"+t{n}", "app/models.py", kind=NodeKind.TABLE) for n in range(9)]
    assert draw(["~pay", *tables]).caption.endswith("to tables such as `t0`, `t1` and `t2`.")


def test_the_caption_names_a_stacked_box_by_the_more_edited_of_its_first_rows():
    nodes = [node(f"~{name}{n}", f"{name}/m{n}.py", added=20 - n) for name in ("api", "store") for n in range(12)]
    assert draw(nodes, ["api9>store8"]).caption == "The change is to `api/m0.py`, `store/m0.py` and more."


def test_some_methods_of_a_type_name_it_once():
    methods = [node(f"~View.step{n}", added=30 - n) for n in range(20)]
    box = all_boxes([node("~View.show", entry="GET /a"), *methods], ["View.show>View.step0"])["View.step0 and 19 more"]
    assert drawn_text(box) == ["~ step0()", "~ step1()", "and more", "of View · in core.py"]


def test_a_new_table_shows_its_first_columns():
    table = node("+users", "app/models.py", kind=NodeKind.TABLE, columns=[Column(name=name) for name in "abcd"])
    box = all_boxes(["~pay", table])["users"]
    assert drawn_text(box) == ["+ users", "table, with columns such as:", "+ a", "+ b", "+ c"]


def test_a_caption_without_boxes_says_first_that_most_of_the_change_is_formatting():
    caption = draw([node("~pay", added=90, is_cosmetic=True), file_node("~ruff.toml")]).caption
    assert caption.startswith("Most of the change is only to comments, imports or formatting. The rest, which")
    assert "`ruff.toml`" in caption
