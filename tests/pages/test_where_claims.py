"""What "Where it sits" claims, checked from small repositories and made-up maps."""

from dataclasses import replace

import pytest

from reviewd.changemap import CodeIndex
from reviewd.contracts import ContractIndex, find_contracts, map_with_contracts
from reviewd.pages.diagrams.before_after import before_and_after
from reviewd.pages.diagrams.building import of_change
from reviewd.pages.diagrams.flow import Lane
from reviewd.pages.diagrams.graph import MapGraph, shown_entry
from reviewd.pages.diagrams.lanes import split_into_flows
from reviewd.pages.diagrams.layout import lay_out
from reviewd.pages.diagrams.places import PlaceList
from reviewd.pages.diagrams.remainders import remainder_nodes
from reviewd.pages.diagrams.where import where_it_sits
from reviewd.records.changemap import EdgeKind, Mark, NodeKind
from reviewd.records.contract import Contract, ContractChange, ContractKind, LeftBehind
from reviewd.records.review import FileSummary
from tests.pages.samples import a_review, edge, file_node, node, review_of
from tests.pages.test_where import MORE_CALLERS, arrows, boxes, draw, long_function, rows, undrawn


@pytest.fixture
def review(repo, home):
    def of_change(before, after):
        code = CodeIndex(repo.imported(before, after), home.cache)
        return a_review(code.workspace.files, map=map_with_contracts(ContractIndex(code, home.cache)))

    return of_change


BRANCHES = [
    'if (req.method === "POST") {\n  save()\n} else if (req.method === "GET") {\n  load()\n}',
    'if (req.method === "GET") {\n  return load()\n}\nsave()',
    'if (req.method === "GET") {\n  load()\n} else {\n  save()\n}',
    'if (req.method !== "POST") {\n  return load()\n}\nsave()',
    'switch (req.method) {\n  case "POST":\n  case "PUT":\n    return save()\n  case "GET":\n    return load()\n}',
]


@pytest.mark.parametrize("body", BRANCHES)
def test_the_client_is_the_one_whose_method_runs_the_changed_code(review, body):
    indented = "".join(f"  {line}\n" for line in body.splitlines())
    store = "export function load() {}\nexport function save() { return 1 }\n"
    before = {
        "package.json": '{"dependencies": {"next": "14"}}',
        "lib/store.ts": store,
        "pages/api/users.ts": 'import { load, save } from "../../lib/store"\n'
        f"export default function users(req, res) {{\n{indented}}}\n",
        "hooks/users.ts": 'export function list() { return fetch("/api/users") }\n'
        'export function add() { return fetch("/api/users", { method: "POST" }) }\n',
    }
    diagram = where_it_sits(review(before, {"lib/store.ts": store.replace("1", "2")}))
    assert set(boxes(diagram)) == {"add", "users", "save"}


def test_a_changed_client_is_not_joined_to_code_that_its_method_skips():
    request = edge("List>users", kind=EdgeKind.HTTP, skipped_lines=(7,))
    diagram = draw(["~List", node("users", entry="ANY /users"), "~save"], [request, edge("users>save", line=7)])
    assert len(arrows(diagram)) == 1


def folders(*names):
    return [node(f"~{name}{n}", f"{name}/m{n}.py", added=20 - n) for name in names for n in range(12)]


def test_a_stacked_box_names_the_files_of_its_arrows():
    diagram = draw(folders("api", "store"), ["api9>store8"])
    assert [rows(box)[0] for box in diagram.flows[0].boxes] == ["~ m9.py", "~ m8.py"]


def test_a_chain_does_not_pass_between_two_members_though_its_ends_are_joined():
    diagram = draw(folders("api", "shared", "store"), ["api1>shared1", "shared2>store1", "api3>store3"])
    drawn = arrows(diagram).values()
    assert len(drawn) == 2
    assert {arrow.source for arrow in drawn}.isdisjoint(arrow.target for arrow in drawn)


def test_a_call_back_between_other_members_is_listed():
    diagram = draw(folders("pages", "parts"), ["pages1>parts1", "pages2>parts2", "parts3>pages3"])
    assert {name: arrow.label for name, arrow in arrows(diagram).items()} == {"pages1>parts1": ""}
    assert len(undrawn(diagram)["some calls between these boxes"]) == 1


def test_a_query_is_not_new_if_the_old_text_named_its_model(review):
    models = "from django.db import models\nclass Sleep(models.Model):\n    nap = models.BooleanField()\n"
    cards = "from core.models import Sleep\ndef naps():\n    return %s\ndef total():\n    return %s\n"
    before = {"core/models.py": models, "core/cards.py": cards % ("Sleep.naps.all()", "0")}
    after = {"core/cards.py": cards % ("Sleep.objects.filter(nap=True)", "Sleep.objects.count()")}
    queries = [edge for edge in review(before, after).map.edges if edge.kind is EdgeKind.DATA]
    assert {edge.source: edge.change for edge in queries} == {
        "core/cards.py::naps": Mark.UNCHANGED,
        "core/cards.py::total": Mark.ADDED,
    }


def test_a_call_is_not_new_because_a_type_annotation_reveals_it(review):
    store = "class Store:\n    def save(self): ...\n    def flush(self): ...\n"
    before = {"app.py": store + "def run(store):\n    store.save()\n"}
    after = {"app.py": store + "def run(store: Store):\n    store.save()\n    store.flush()\n"}
    calls = [edge for edge in review(before, after).map.edges if edge.kind is EdgeKind.CALL]
    assert {edge.target: edge.change for edge in calls} == {
        "app.py::Store.save": Mark.UNCHANGED,
        "app.py::Store.flush": Mark.ADDED,
    }


def test_a_long_way_is_not_new_if_another_led_there_before():
    diagram = draw(["~run", "-old", "other", "~save"], ["-run>old", "-old>save", "+run>other", "other>save"])
    assert all(arrow.mark is not Mark.ADDED for arrow in arrows(diagram).values() if arrow.target == "save")


def steps(name, *numbers):
    return f"def {name}(user):\n" + "".join(f"    user.step{number}()\n" for number in numbers)


def loose(diagram):
    return {box.label: (box.mark, box.details) for box in diagram.loose_boxes}


def test_a_function_that_is_renamed_and_edited_in_place_is_one_box(review):
    before = {"app.py": steps("delete", 1, 2, 3, 4, 5), "b.py": steps("other", 1)}
    after = {"app.py": steps("deactivate", 1, 2, 3, 6, 7, 8), "b.py": steps("other", 2)}
    drawn = loose(where_it_sits(review(before, after)))
    assert list(drawn) == ["deactivate", "other"]
    assert drawn["deactivate"] == (Mark.CHANGED, ["was delete", "in app.py"])


def test_a_function_that_is_split_off_another_has_no_size(review):
    before = {"app.py": steps("save", 1, 2, 3, 4, 5)}
    diagram = where_it_sits(review(before, {"app.py": steps("save", 1) + steps("store", 2, 3, 4, 5)}))
    assert loose(diagram)["store"] == (Mark.ADDED, ["mostly existing lines", "in app.py"])


def test_functions_that_share_a_line_by_chance_are_not_paired_and_have_no_size(review):
    diagram = where_it_sits(review({"app.py": steps("old", 1, 2, 3)}, {"app.py": steps("new", 4, 5, 3)}))
    assert loose(diagram) == {"old": (Mark.REMOVED, ["in app.py"]), "new": (Mark.ADDED, ["in app.py"])}


def beside(namesake):
    """Returns a change that adds the method `Env.name`, and edits another file."""
    method = "  public String name() {\n    return label; }\n"
    return [{"Env.java": f"class Env {{\n{namesake}{text}}}\n", "b.py": steps("f", len(text))} for text in ("", method)]


@pytest.mark.parametrize(("step", "mark"), [(1, Mark.ADDED), (-1, Mark.REMOVED)])
def test_an_overload_comes_or_goes_whole(review, step, mark):
    diagram = where_it_sits(review(*beside("  String name(int n) {\n    return null;\n  }\n")[::step]))
    assert loose(diagram)["Env.name"] == (mark, ["another of this name stays", "in Env.java"])


@pytest.mark.parametrize(("step", "sign"), [(1, "+"), (-1, "−")])
def test_a_method_comes_or_goes_whole_beside_a_field_of_its_name(review, step, sign):
    diagram = where_it_sits(review(*beside("  private String name;\n")[::step]))
    assert [rows(box) for box in diagram.loose_boxes if box.label == "Env"] == [[f"{sign} name() (one definition)"]]


def test_a_name_that_is_now_imported_is_not_removed(review):
    before = {"app.py": "def dumps(x):\n    return 1\ndef gone():\n    return 2\n"}
    diagram = where_it_sits(review(before, {"app.py": "from json import dumps\n"}))
    marks = {box.label: (box.mark, box.details[0]) for box in diagram.loose_boxes}
    assert marks == {"dumps": (Mark.CHANGED, "now imported"), "gone": (Mark.REMOVED, "in app.py")}


def test_a_callback_is_not_drawn_as_a_call():
    diagram = draw(["~ready", "+on_save"], [edge("+ready>on_save", kind=EdgeKind.REFERENCE)])
    assert arrows(diagram)["ready>on_save"].label == "uses"


@pytest.mark.parametrize(
    ("path", "old", "new", "is_cosmetic"),
    [
        ("a.py", "def f():\n    '''Old.'''\n    g('a')\n", 'def f():\n    g(  # Why.\n        "a",\n    )\n', True),
        ("a.py", "import os\ndef f(): ...\n", "import re\ndef f(): ...\n", True),
        ("a.go", "package a\nfunc f() {\n\t// Old.\n\tg()\n}\n", "package a\nfunc f() {\n\tg()\n}\n", True),
        (
            "a.py",
            "def f():\n    if a:\n        g()\n    h()\n",
            "def f():\n    if a:\n        g()\n        h()\n",
            False,
        ),
        ("a.py", "def f():\n    return 'a b'\n", "def f():\n    return 'a  b'\n", False),
        ("a.py", "def f():\n    return (a,)\n", "def f():\n    return (a)\n", False),
        ("a.ts", "function f() { const [, b] = g() }\n", "function f() { const [b] = g() }\n", False),
        ("a.ts", "function f() { return `a ${b}` }\n", "function f() { return `a  ${b}` }\n", False),
        ("a.rb", "def f\n  '#{a}'\nend\n", 'def f\n  "#{a}"\nend\n', False),
        ("a.vue", "<p>a</p>\n<script>\nf()\n</script>\n", "<p>b</p>\n<script>\nf()\n</script>\n", False),
    ],
)
def test_only_comments_imports_and_formatting_are_called_so(review, path, old, new, is_cosmetic):
    caption = where_it_sits(review({path: old}, {path: new})).caption
    assert caption.endswith("are only to comments, imports or formatting.") == is_cosmetic


def test_a_file_that_is_renamed_is_not_said_to_change_only_in_comments(review):
    source = "def pay():\n    return 1\n"
    assert "comments" not in where_it_sits(review({"old.py": source}, {"old.py": None, "new.py": source})).caption


def test_an_edit_of_comments_is_listed_and_not_drawn():
    diagram = draw(["~pay", "~bill", node("~essay", added=90, is_cosmetic=True)], ["pay>bill"])
    assert diagram.caption == (
        "Most of the change is only to comments, imports or formatting. "
        "The rest, which may be so too, includes edits to `pay` (`core.py`) and `bill` (`core.py`)."
    )
    assert undrawn(diagram) == {"edits to comments, imports or formatting": ["essay"]}


def test_every_new_direct_call_has_an_arrow_and_an_old_callee_has_no_box():
    names = [f"step{n}" for n in range(5)]
    calls = [*(f"step0>{name}" for name in names[1:]), *(f"+{name}>check" for name in names), "step1>old"]
    diagram = draw([*(f"~{name}" for name in names), "+check", long_function("old")], calls)
    assert {f"{name}>check" for name in names} <= arrows(diagram).keys()
    assert "old" not in boxes(diagram)


def test_an_annotated_method_is_not_said_to_be_untested_or_uncalled(review):
    source = 'class A {\n  /**\n   * Loads.\n   */\n  @ModelAttribute("a")\n  public int load() { return %d; }\n}\n'
    before = {"src/A.java": source % 1, "src/BTest.java": "class BTest {}\n"}
    diagram = where_it_sits(review(before, {"src/A.java": source % 2}))
    assert diagram.notes == []
    assert "Nothing else" not in diagram.caption


def test_tests_are_missed_only_where_there_are_some_and_a_run_is_told_from_a_search():
    review = review_of(
        [node("~pay", tested=False, added=5), node("~main", entry="main", tested=False, added=5)], ["main>pay"]
    )
    assert where_it_sits(review).notes == ["**No call from a test was found** for `pay`.", MORE_CALLERS]
    assert where_it_sits(review.but(map=review.map.but(has_tests=False))).notes == [MORE_CALLERS]
    assert draw([node("~pay", tested=False, is_measured=True)]).notes == [
        "**The tests that were run did not reach** `pay`."
    ]


def test_a_migration_is_not_said_to_have_no_caller():
    migration = node("+Migration", "migrations/0002.py", kind=NodeKind.TYPE)
    assert draw([migration]).caption == "The change is to `Migration` in `migrations/0002.py`."


@pytest.mark.parametrize("path", ["CHANGES.rst", ".gitignore", "db/0090_snapshot.json", "static/icons.dist.js"])
def test_the_caption_names_code_and_not_prose_or_data(path):
    assert draw(["~pay", file_node(f"~{path}", added=90)]).caption == "The change is to `pay` (`core.py`) and more."


def test_files_at_the_root_are_said_to_be_there():
    files = [file_node(f"~{path}") for path in ("a.md", "b.md", "docs/c.md", "docs/d.md")]
    assert draw(files).caption.startswith("In 4 files, at the root and in `docs/`.")


def test_a_route_whose_prefix_is_unknown_does_not_look_whole(review):
    source = (
        'from flask import Blueprint\nbp = Blueprint("a", __name__)\n'
        '@bp.route("/items")\ndef items():\n    return save()\ndef save():\n    return %d\n'
    )
    diagram = where_it_sits(review({"app.py": source % 1}, {"app.py": source % 2}))
    assert boxes(diagram)["items"].entry == "GET …/items"


def test_the_lines_of_a_moved_symbol_are_not_counted_again_in_its_old_file():
    nodes = [node("~Assets", "page.rs", old_id="main.rs::Assets", added=7, removed=6), node("~start", "main.rs")]
    files = [
        FileSummary(path="main.rs", status="modified", added=2, removed=7),
        FileSummary(path="page.rs", status="modified", added=7, removed=2),
    ]
    remainders = remainder_nodes(review_of(nodes).but(files=files))
    assert {one.path: one.removed for one in remainders} == {"main.rs": 1, "page.rs": 2}


def test_a_call_of_an_interface_in_a_stacked_box_leads_on_to_the_implementation():
    dispatch = edge("ports1>store1", kind=EdgeKind.DISPATCH)
    diagram = draw(folders("main", "api", "ports", "store"), ["+main1>ports2", "+api1>ports1", dispatch])
    assert arrows(diagram)["api1>store1"].label == "may reach, via interface"


def test_a_formatters_run_over_code_and_tests_is_not_called_a_change_to_tests(review):
    before = {"a.py": "def pay():\n    return (1)\n", "test_a.py": "def test_pay():\n    assert (pay() == 'a')\n"}
    after = {"a.py": "def pay():\n    return 1\n", "test_a.py": 'def test_pay():\n    assert pay() == "a"\n'}
    assert where_it_sits(review(before, after)).caption.endswith("are only to comments, imports or formatting.")


def test_a_call_through_super_does_not_lead_to_a_sibling_override():
    edges = [edge("Post.hide>Base.hide", is_through_super=True), edge("Base.hide>Topic.hide", kind=EdgeKind.DISPATCH)]
    diagram = draw(["~Post.hide", "Base.hide", "~Topic.hide"], edges)
    assert len(arrows(diagram)) <= 1
    assert not any("Post" in str(arrow) and "Topic" in str(arrow) for arrow in arrows(diagram))


def test_a_handler_of_several_paths_is_not_shown_with_just_one():
    diagram = draw([node("show", entry="GET /c", has_other_paths=True), "~load"], [edge("show>load")])
    assert [box.entry for box in diagram.flows[0].boxes if box.entry] == ["several routes, such as GET /c"]


def test_a_command_that_may_not_be_new_says_so():
    assert shown_entry(node("+db", entry="command db", may_have_old_entry=True)) == "command db (may not be new)"


def marks(diagram):
    return {box.label: box.mark for box in (*boxes(diagram).values(), *diagram.loose_boxes)}


def test_a_new_function_in_a_file_that_does_not_parse_is_added(review):
    before = {"lib.py": "def pay():\n    return 1\n", "app.py": "from lib import pay\n"}
    after = {
        "lib.py": "def pay():\n    return 2\n",
        "app.py": "from lib import pay\n\ndef bill():\n    return pay()\n\nx = = 1\n",
    }
    assert marks(where_it_sits(review(before, after)))["bill"] is Mark.ADDED


@pytest.mark.parametrize(("old_name", "row"), [("Job.run", "~ start() (was run)"), ("Task.start", "~ start() (moved)")])
def test_a_member_of_a_stacked_box_says_that_it_is_renamed_or_moved(old_name, row):
    members = [node("~Job", kind=NodeKind.TYPE), node("~Job.start", old_id=f"app/core.py::{old_name}")]
    (box,) = draw(members).loose_boxes
    assert row in rows(box)


def test_a_function_that_is_renamed_and_newly_exported_is_one_box():
    added = Contract(kind=ContractKind.API, name="new", change=ContractChange.ADDED, path="a.py", line=1, node="new")
    diagram = draw([node("-old", successor="new"), "+new", "~main"], ["+main>new"], contracts=[added])
    assert marks(diagram) == {"main": Mark.CHANGED, "new": Mark.CHANGED}


def test_a_list_of_what_is_left_behind_is_open_if_some_has_no_box():
    users = [node(name, f"app/{name}.py") for name in "abcde"]
    uses = [LeftBehind(name="pay", path=user.path, line=2, node=user.id, owner_node="pay") for user in users]
    assert draw(["-pay", *users], left_behind=uses).caption.endswith("`a`, `b`, `c` and more are left behind.")


def test_a_change_to_a_template_and_its_test_is_not_only_to_tests():
    diagram = draw([node("+test_a", "tests/test_a.py", test=True, added=9), file_node("~app/page.erb")])
    assert diagram.caption == "The change is to `app/page.erb`, and to tests."


def test_a_file_does_not_use_a_function_by_defining_it(review):
    source = "var App = {}\n"
    after = source + "App.save = function () {\n  return 1\n}\n"
    assert not arrows(where_it_sits(review({"app.js": source}, {"app.js": after})))


def test_a_call_in_an_unedited_overload_has_no_arrow(review):
    source = "class A {\n  int set(int a) { return 1; }\n  int set() { return B.make(); }\n}\n"
    before = {"A.java": source, "B.java": "class B {\n  static int make() { return 1; }\n}\n"}
    diagram = where_it_sits(review(before, {path: text.replace("1", "2") for path, text in before.items()}))
    assert (set(marks(diagram)), arrows(diagram)) == ({"A.set", "B.make"}, {})


@pytest.mark.parametrize(("body", "callers"), [("return 0;", {"B.two"}), ("return get(a, a);", {"B.one", "B.two"})])
def test_an_overload_with_only_an_edited_comment_counts_as_unedited(review, body, callers):
    source = "class A {\n  static int get(int a, int b) {\n    a++;\n    return a;\n  }\n"
    source += f"  /** Old. */\n  static int get(int a) {{ {body} }}\n}}\n"
    user = "class B {\n  int one() { return A.get(1); }\n  int two() { return A.get(1, 2); }\n}\n"
    after = source.replace("Old", "New").replace("    a++;\n", "")
    found = review({"A.java": source, "B.java": user}, {"A.java": after})
    graph = MapGraph(found.map)
    [get] = graph.changed
    assert (get.line, get.added, get.removed) == (2, 0, 1)
    assert {graph.nodes[use.source].name for use in graph.uses_of(get)} == callers


def test_a_script_whose_call_of_changed_code_is_edited_has_a_box():
    diagram = draw([file_node("~app/run.py"), "~pay"], [edge("app/run.py>pay", meets_edit=True)])
    assert list(arrows(diagram)) == ["app/run.py>pay"]


def test_a_table_stands_for_its_model_and_a_flow_without_a_change_is_left_out():
    table = node("~users", "app/models.py", kind=NodeKind.TABLE)
    model = node("~User", "app/models.py", kind=NodeKind.TYPE)
    nodes = [table, model, node("delete", entry="DELETE /users"), "remove", node("click", "web/a.ts")]
    edges = [edge("click>delete", kind=EdgeKind.HTTP), "delete>remove", edge("remove>users", kind=EdgeKind.DATA)]
    diagram = draw(nodes, edges)
    assert (diagram.flows, list(undrawn(diagram))) == ([], ["at least 1 more entry point"])


def test_an_edited_top_level_without_a_box_is_counted():
    diagram = draw([file_node("~app/core.py"), "~pay", "~bill"], ["pay>bill"])
    assert undrawn(diagram) == {"other edits": ["core.py"]}


def test_only_a_box_of_one_exported_function_is_titled_exported():
    nodes = [node("+api", entry="public API"), node("~store")]
    (flow,) = draw(nodes, ["+api>store"]).flows
    assert flow.lane_titles[Lane.ENTRY] == "Exported"
    stacked = [replace(box, target=PlaceList("several", ())) for box in flow.boxes]
    (flow,) = split_into_flows(stacked, flow.arrows, {one.id: one for one in nodes})
    assert list(flow.lane_titles) == [Lane.CODE]


def test_arrows_are_shortened_before_a_flow_runs_downward():
    (flow,) = draw(["~a", "~b", "~c", "~d"], ["a>b", "b>c", "c>d"]).flows
    pairs = (lay_out(flow, room).boxes[:2] for room in range(300, 700, 20))
    first, second = next((first, second) for first, second in pairs if first.corner.y == second.corner.y)
    assert second.corner.x - first.corner.x - first.size.x < 30


def test_a_file_that_is_only_renamed_is_no_edit():
    files = [FileSummary(path="new/a.cs", old_path="old/a.cs", status="renamed")]
    review = review_of(["~load", file_node("~new/a.cs", added=0)]).but(files=files)
    assert undrawn(where_it_sits(review)) == {"files that are renamed or moved": ["a.cs"]}


def test_a_fixture_is_only_counted():
    files = [FileSummary(path="fixtures/a.toml", status="added", added=90)]
    diagram = where_it_sits(review_of(["~load", "~save", file_node("+fixtures/a.toml", added=90)]).but(files=files))
    assert {box.label for box in diagram.loose_boxes} == {"load", "save"}
    assert list(undrawn(diagram)) == ["other edits"]


@pytest.mark.parametrize(
    ("added", "opening"), [(40, "The change is to `load`"), (400, "Most of the change is to tests.")]
)
def test_the_caption_starts_with_tests_that_are_nearly_all_of_a_large_change(added, opening):
    assert draw(["~load", node("+test_load", "tests/a.py", test=True, added=added)]).caption.startswith(opening)


def test_a_function_that_is_reworked_in_a_new_file_is_drawn_once_and_has_that_files_sign():
    nodes = [node("-read", "app/old.py", id="app/old.py::read"), node("+read", "app/new.py")]
    nodes += [node(f"+part{n}", "app/new.py", added=1) for n in range(12)]
    files = [FileSummary(path="app/new.py", status="added", added=14)]
    contracts = [Contract(kind="api", name="read", change="changed", path="app/new.py", line=1, node="read")]
    (box,) = where_it_sits(review_of(nodes, contracts=contracts).but(files=files)).loose_boxes
    assert rows(box)[0] == "+ read (moved)"


def test_an_event_that_ends_the_name_of_its_handler_is_not_repeated():
    diagram = draw([node("listen.event save", entry="event save"), "~save"], ["listen.event save>save"])
    assert boxes(diagram)["listen.event save"].entry == ""


def test_a_file_that_is_named_after_the_owner_of_the_rows_is_not_named_again():
    members = [node(f"~Pets.m{n}", "app/Pets.java", entry=f"GET /pets/{n}") for n in range(12)]
    diagram = draw([*members, node("~Pets.load", "app/Pets.java", added=90)], ["Pets.m0>Pets.load"])
    assert ["of Pets"] in [list(box.details) for box in (*boxes(diagram).values(), *diagram.loose_boxes)]


def test_a_removed_symbol_whose_lines_remain_says_so():
    diagram = draw([node("-store", keeps_most_lines=True), "~main"], [])
    assert loose(diagram)["store"] == (Mark.REMOVED, ["most of its lines remain", "in core.py"])


@pytest.mark.parametrize(
    ("base_body", "parameter", "is_drawn"),
    [
        ("return write()", "store: Users", False),
        ("return write()", "store: Store", False),
        ("return write()", "store: Store, default=Books", True),
        ("raise NotImplementedError()", "store: Store", True),
        ("pass", "store: Store", True),
    ],
)
def test_the_caller_of_a_base_method_reaches_an_override_only_with_evidence(review, base_body, parameter, is_drawn):
    books = "from base import Store\nclass Books(Store):\n    def save(self):\n        return %d\n"
    before = {
        "base.py": f"class Store:\n    def save(self):\n        {base_body}\nclass Users(Store): ...\n",
        "books.py": books % 1,
        "api.py": f"from base import Store, Users\nfrom books import Books\ndef put({parameter}):\n    store.save()\n",
    }
    diagram = where_it_sits(review(before, {"books.py": books % 2}))
    assert ("put" in boxes(diagram)) is is_drawn


def test_every_box_with_the_same_new_use_gets_its_arrow():
    pages = [node(f"~page{n}", f"app/page{n}.py") for n in range(5)]
    uses = [edge(f"+page{n}>Masonry", kind=EdgeKind.REFERENCE) for n in range(5)]
    calls = [edge(f"page{n}>menu", meets_edit=True) for n in range(5)]
    diagram = draw([*pages, node("+Masonry", "app/masonry.py"), node("~menu", "app/menu.py")], uses + calls)
    assert {f"page{n}>Masonry" for n in range(5)} <= arrows(diagram).keys()


def test_a_wrapped_function_gets_its_arrow_to_a_service(review):
    text = 'import redis from "redis"\nexport const useAuth = middleware(async (req) => {\n  redis.get(%d)\n})\n'
    diagram = where_it_sits(review({"auth.ts": text % 1}, {"auth.ts": text % 2}))
    assert list(arrows(diagram)) == ["auth.ts::useAuth>service:Redis"]


def test_the_locals_of_a_handler_are_a_part_of_it(review):
    text = 'import { Hono } from "hono"\nconst app = new Hono()\napp.get("/", (c) => {\n%s  return c.json(1)\n})\n'
    inner = "  type Poll = { id: string }\n  function load() {\n    return 1\n  }\n  load()\n"
    diagrams = of_change(review({"api.ts": text % inner}, {"api.ts": text % ""}))
    assert [(node.name, node.removed) for node in diagrams.before_after.edits] == [("GET /", 5)]
    assert "`GET /`" in diagrams.where.caption
    assert diagrams.where.is_one_line


@pytest.mark.parametrize(("method", "is_query"), [("update", False), ("other", True)])
def test_the_call_of_a_models_own_method_is_no_query(review, method, is_query):
    model = 'class Setting(db.Model):\n    __tablename__ = "settings"\n    key = db.Column(db.String)\n'
    view = "from models import Setting\ndef post():\n    Setting.update(%d)\n"
    before = {"models.py": f"{model}    @classmethod\n    def {method}(cls, to): ...\n", "views.py": view % 1}
    edges = review(before, {"views.py": view % 2}).map.edges
    assert any(edge.kind is EdgeKind.DATA for edge in edges) is is_query


@pytest.mark.parametrize(("own_call", "label"), [("", "in an anonymous class"), ("show();", "")])
def test_a_call_by_an_anonymous_class_is_labelled(review, own_call, label):
    made = f"  Object make() {{ {own_call}\n    return new Object() {{ String name() {{ return show(); }} }};\n  }}\n"
    text = "class Types {\n" + made + '  static String show() { return "%d"; }\n}\n'
    diagram = where_it_sits(review({"Types.java": text % 1}, {"Types.java": text % 2}))
    assert [arrow.label for arrow in arrows(diagram).values()] == [label]


def test_the_base_method_of_a_new_override_gets_no_box_as_its_callee():
    diagram = draw(
        ["+Books.save", "Store.save", "~put"],
        ["+put>Books.save", edge("+Books.save>Store.save", is_through_super=True)],
    )
    assert set(boxes(diagram)) == {"put", "Books.save"}


def test_an_unchanged_callee_does_not_displace_an_edited_arrow(review):
    base = "class Store:\n    def fetch_row(self):\n" + "        print(1)\n" * 9
    books = "from base import Store\nclass Books(Store):\n    def save(self):\n        self.fetch_row()\n"
    after = {"books.py": books, "factory.py": "from books import Books\ndef make():\n    return Books()\n"}
    diagram = where_it_sits(review({"base.py": base, "factory.py": "def make():\n    return 1\n"}, after))
    assert [arrow.source for arrow in arrows(diagram).values()] == ["factory.py::make"]


def test_a_template_is_not_said_to_have_no_changed_function(review):
    page = "<script>\nfunction save() { return %d }\n</script>\n"
    caption = where_it_sits(review({"page.tmpl": page % 1}, {"page.tmpl": page % 2})).caption
    assert caption.endswith("Code in templates and HTML is not read.")


def test_tests_that_reach_a_new_function_through_a_field_are_said_to():
    nodes = [node("~Router.match", kind="value"), node("+match", "app/matcher.py", added=9)]
    nodes.append(node("test_match", "tests/test_router.py", test=True))
    edges = [edge("+Router.match>match", kind="reference"), edge("test_match>Router.match")]
    assert "Tests call `Router.match`, which now uses the new `match`." in draw(nodes, edges).notes
    assert not any("Tests call" in note for note in draw(nodes, edges[:1]).notes)


def test_a_live_call_does_not_point_at_a_removed_definition(review):
    kept = "  def fetch(url)\n    url\n  end\n"
    before = f"class Sponge\n  def self.fetch(a, b)\n    puts a\n  end\n{kept}end\n"
    after = f"class Sponge\n{kept}  def attempt\n    fetch(1)\n  end\nend\n"
    box = boxes(where_it_sits(review({"sponge.rb": before}, {"sponge.rb": after})))["Sponge.fetch"]
    assert (box.mark, box.details[0]) == (Mark.CHANGED, "loses a definition of this name")


@pytest.mark.parametrize(("value", "mark"), [("Loader(info)", Mark.ADDED), ("wrap(lambda: info)", Mark.CHANGED)])
def test_a_new_inner_function_is_paired_only_with_a_local_that_held_one(review, value, mark):
    before = f"def run(info):\n    app = {value}\n    serve(app)\n"
    after = "def run(info):\n    def app():\n        raise info\n    serve(app)\n"
    nodes = review({"cli.py": before}, {"cli.py": after}).map.nodes
    assert {one.name: one.change for one in nodes}["run.app"] is mark


@pytest.mark.parametrize(("path", "lane"), [("app/core.py", Lane.CODE), ("app/other.py", Lane.ENTRY)])
def test_a_method_with_a_caller_in_its_own_file_is_no_entry_point(path, lane):
    edited = [long_function("~Agent.ask", entry="public API", added=20), long_function("~send", added=20)]
    nodes = [node("main", entry="main"), *edited, node("retry", path)]
    [flow] = draw(nodes, ["main>send", "Agent.ask>send", "retry>Agent.ask"]).flows
    assert {box.id: box.lane for box in flow.boxes}["Agent.ask"] is lane


@pytest.mark.parametrize(("path", "entry"), [("key", "GET|POST /key"), ("set", "several routes, such as GET /key")])
def test_a_box_of_overloads_has_the_routes_of_them_all(review, path, entry):
    text = (
        "class AController {\n"
        '[HttpGet("key")]\npublic void Key() {\nLoad(1);\n}\n'
        f'[HttpPost("{path}")]\npublic void Key(int a) {{\nLoad(1);\n}}\n'
        "void Load(int a) {\nvar b = (1);\n}\n}\n"
    )
    diagram = where_it_sits(review({"A.cs": text}, {"A.cs": text.replace("(1)", "(2)")}))
    assert boxes(diagram)["AController.Key"].entry == entry


@pytest.mark.parametrize(("added", "removed", "has_size"), [(1, 10, True), (3, 6, False)])
def test_a_size_agrees_with_the_change_in_length(added, removed, has_size):
    shortened = node("~convert", old_lines=(1, 12), added=added, removed=removed)
    box = boxes(draw([shortened, "~save"], ["save>convert"]))["convert"]
    assert (f"+{added} −{removed}" in box.details) is has_size


PINS = "django==%s\nasgiref==%s\n"
PIPFILE = '[packages]\ndjango = "*"\n'
REACT = '{\n"dependencies": {\n"react": "19"%s\n}\n}\n'
READS = 'import os\nos.getenv("SHOP_HOST")\nos.getenv("SHOP_PORT")\n'


@pytest.mark.parametrize(
    ("before", "after", "note"),
    [
        ({"requirements.txt": PINS % (4, 1)}, {"requirements.txt": PINS % (5, 2)}, ""),
        (
            {"Pipfile": PIPFILE, "requirements.txt": PINS % (4, 1)},
            {"requirements.txt": PINS % (5, 2)},
            "This list may omit indirect requirements.",
        ),
        (
            {"web/package.json": REACT % ""},
            {"mail/package.json": REACT % ',\n"mjml": "4"'},
            "This list may omit packages that another manifest has too.",
        ),
        (
            {"config.py": READS, "compose.yml": "SHOP_PORT: 1\n"},
            {"config.py": "import os\n"},
            "Not listed, since some file still has the name: SHOP_PORT.",
        ),
    ],
)
def test_a_list_says_what_it_leaves_out(repo, home, before, after, note):
    index = ContractIndex(CodeIndex(repo.imported(before, after), home.cache), home.cache)
    contracts = find_contracts(index)
    groups = before_and_after(
        a_review(index.workspace.files, map=map_with_contracts(index), contracts=contracts)
    ).groups
    assert [group.note for group in groups if group.label in ("package", "setting")] == [note]


def test_a_base_method_that_only_its_overrides_call_does_not_dispatch_to_them():
    edges = [edge("Mixin.get>View.get", kind="dispatch"), edge("View.get>Mixin.get", is_through_super=True)]
    [flow] = draw(["~Mixin.get", node("~View.get", "app/views.py")], edges).flows
    assert [(arrow.source, arrow.target) for arrow in flow.arrows] == [("View.get", "Mixin.get")]
