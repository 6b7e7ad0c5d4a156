"""The colours and labels of the arrows of "Where it sits", and the ways in that it draws."""

import pytest

from reviewd.changemap import CodeIndex
from reviewd.changemap.paths import is_test
from reviewd.contracts import ContractIndex, map_with_contracts
from reviewd.pages.diagrams.arrow_text import ArrowText
from reviewd.pages.diagrams.graph import MapGraph
from reviewd.pages.diagrams.groups import alone
from reviewd.pages.diagrams.where import where_it_sits
from reviewd.records.changemap import EdgeKind, Mark, NodeKind
from reviewd.records.review import FileSummary
from tests.pages.samples import a_review, call_order, edge, node, review_of
from tests.pages.test_where import MORE_CALLERS, arrows, boxes, draw, long_function, undrawn
from tests.pages.test_where_claims import folders


@pytest.fixture
def diagram_of(repo, home):
    def of_change(before, after):
        code = CodeIndex(repo.imported(before, after), home.cache)
        change_map = map_with_contracts(ContractIndex(code, home.cache))
        return where_it_sits(a_review(code.workspace.files, map=change_map))

    return of_change


def said(diagram):
    """Returns the mark and the label of each arrow, by the labels of its boxes."""
    labels = {box.id: label for label, box in boxes(diagram).items()}
    return {f"{labels[a.source]}>{labels[a.target]}": (a.mark, a.label) for a in arrows(diagram).values()}


def route(name):
    return node(name, "api/routes.py", entry=f"GET /{name}")


def mention(pair):
    return edge(pair, kind=EdgeKind.REFERENCE)


@pytest.mark.parametrize("old", ["line_items.create!(n: 1)", "save"])
def test_a_query_is_not_new_if_an_association_may_have_made_it(diagram_of, old):
    order = "class Order < ApplicationRecord\n  def fill\n    {}\n  end\nend\n"
    before = {
        "db/schema.rb": 'create_table "line_items" do |t|\n  t.integer "n"\nend\n',
        "app/models/line_item.rb": "class LineItem < ApplicationRecord\nend\n",
        "app/models/order.rb": order.format(old),
    }
    diagram = diagram_of(before, {"app/models/order.rb": order.format("LineItem.create!(n: 1)")})
    assert said(diagram)["Order.fill>line_items"] == (Mark.UNCHANGED, "")


def test_a_call_is_not_new_if_only_its_interface_is(diagram_of):
    api = "package app;\n{}class Api {{\n  Store store;\n  int get() {{\n    return store.get(){};\n  }}\n}}\n"
    sql = "package app;\n{}class Sql implements Store {{\n  public int get() {{\n    return {};\n  }}\n}}\n"
    before = {
        "app/Api.java": api.format("import lib.Store;\n", ""),
        "app/Sql.java": sql.format("import lib.Store;\n", 1),
    }
    after = {"app/Api.java": api.format("", " + 1"), "app/Sql.java": sql.format("", 2)}
    after["app/Store.java"] = "package app;\ninterface Store {\n  int get();\n}\n"
    marks = [mark for name, (mark, _) in said(diagram_of(before, after)).items() if name.startswith("Api.get>")]
    assert set(marks) == {Mark.UNCHANGED}


def test_a_request_is_not_new_if_only_its_handler_is(diagram_of):
    server = 'from flask import Flask\napp = Flask("a")\n@app.get("/api/cart")\ndef {}():\n    return {}\n'
    client = 'export function load() {{\n  fetch("/api/cart")\n  return {}\n}}\n'
    before = {"app.py": server.format("old", 1), "web/cart.js": client.format(1)}
    diagram = diagram_of(before, {"app.py": server.format("cart", "[]"), "web/cart.js": client.format(2)})
    assert said(diagram)["load>cart"] == (Mark.UNCHANGED, "HTTP")


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("+fresh>store0", (Mark.ADDED, "")),
        ("-api1>store1", (Mark.UNCHANGED, "with a new call")),
        ("api1>store1", (Mark.UNCHANGED, "with a new call")),
        ("-api1>store0", (Mark.UNCHANGED, "")),
    ],
)
def test_an_arrow_between_stacked_boxes_is_new_if_all_its_calls_are(other, expected):
    nodes = [*folders("api", "store"), node("+fresh", "api/m0.py")]
    (arrow,) = arrows(draw(nodes, ["+fresh>store0", other])).values()
    assert (arrow.mark, arrow.label) == expected


@pytest.mark.parametrize(("sign", "mark"), [("", Mark.UNCHANGED), ("+", Mark.ADDED)])
def test_a_path_to_a_new_implementation_is_new_only_if_its_call_is(sign, mark):
    calls = [f"{sign}listen>Queue.poll", edge("+Queue.poll>Kafka.poll", kind=EdgeKind.DISPATCH)]
    diagram = draw([f"{sign}listen", "Queue.poll", "+Kafka.poll"], calls)
    assert said(diagram) == {"listen>Kafka.poll": (mark, "may reach, via interface")}


@pytest.mark.parametrize(
    ("first", "last", "mark"), [("+", "", Mark.UNCHANGED), ("", "+", Mark.ADDED), ("+", "+", Mark.ADDED)]
)
def test_a_longer_path_is_new_only_if_its_last_call_is(first, last, mark):
    graph = MapGraph(review_of(["~a", "~b", "~c"], [f"{first}a>b", f"{last}b>c"]).map)
    arrow = ArrowText(graph).arrow(alone(graph.nodes["a"]), alone(graph.nodes["c"]), [graph.edges])
    assert arrow.mark is mark


def test_an_old_call_of_a_name_that_gets_a_definition_is_not_new(diagram_of):
    user = "function build() {\n  return spawn(1)\n}\n"
    before = 'const spawn = require("child_process").spawn\n'
    diagram = diagram_of({"a.js": before + user}, {"a.js": "function spawn(x) {\n  return x\n}\n" + user})
    assert [mark for mark, _ in said(diagram).values()] == [Mark.UNCHANGED]


def test_a_call_whose_line_only_moves_is_neither_new_nor_gone(diagram_of):
    store = "def save(x):\n    return x\n"
    imports = "from store import save\n\n\n"
    before = {"store.py": store, "a.py": imports + "def old(x):\n    save(x)\n"}
    moved = "def fresh(x, y):\n    print(y, 1)\n    print(y, 2)\n    save(x)\n"
    diagram = diagram_of(
        before, {"store.py": store.replace("return x", "return 1"), "a.py": None, "b.py": imports + moved}
    )
    assert [mark for mark, _ in said(diagram).values()] == [Mark.UNCHANGED]


@pytest.mark.parametrize(
    ("middle", "kind", "is_joined"),
    [
        (node("make"), EdgeKind.CALL, True),
        (node("make"), EdgeKind.REFERENCE, False),
        (node("Tag.toString"), EdgeKind.CALL, False),
        (node("Memoized", kind=NodeKind.VALUE), EdgeKind.REFERENCE, True),
    ],
)
def test_a_longer_path_rests_on_plain_calls(middle, kind, is_joined):
    calls = [f"show>{middle.id}", edge(f"{middle.id}>load", kind=kind)]
    graph = MapGraph(review_of([route("show"), middle, "~load"], calls).map)
    assert ("load" in graph.paths_from(["show"])) is is_joined


def test_a_path_through_a_new_interface_to_an_old_method_is_not_new():
    calls = ["api0>ports0", edge("+ports0>store0", kind=EdgeKind.DISPATCH)]
    assert arrows(draw(folders("api", "ports", "store"), calls))["api0>store0"].mark is Mark.UNCHANGED


def test_a_call_is_not_drawn_to_both_a_stacked_interface_and_its_implementation():
    calls = ["api0>ports0", edge("ports0>store0", kind=EdgeKind.DISPATCH)]
    assert list(arrows(draw(folders("api", "ports", "store"), calls))) == ["api0>store0"]


def test_only_functions_that_call_each_other_go_both_ways():
    assert [label for _, label in said(draw(["~a", "~b"], ["a>b", "b>a"])).values()] == ["both ways"]


def test_the_mention_of_a_type_does_not_lead_on_to_what_its_methods_call():
    members = [node("+Guard", kind=NodeKind.TYPE), *(node(f"+Guard.m{n}") for n in range(8))]
    diagram = draw(
        [node("+install", added=30), *members, node("+allows", added=9)],
        [mention("+install>Guard"), "+Guard.m0>allows"],
    )
    assert set(said(diagram)) == {"Guard>allows"}


def test_no_red_arrow_leads_from_a_box_that_stays_to_files_that_stay():
    nodes = [*folders("api", "store"), node("-gone", "store/m0.py")]
    assert not arrows(draw(nodes, ["-api0>gone"]))


def test_a_type_is_used_and_not_called():
    diagram = draw(["~load", node("~Duration", kind=NodeKind.TYPE)], ["load>Duration"])
    assert said(diagram) == {"load>Duration": (Mark.UNCHANGED, "uses")}


def test_a_repositorys_query_starts_at_its_method():
    method = long_function("Repository.find", "app/Repository.java", id="app/Repository.java::Repository.find")
    nodes = ["+show", method, node("owners", kind=NodeKind.TABLE)]
    diagram = draw(nodes, [f"+show>{method.id}", edge("+show>owners", kind=EdgeKind.DATA)])
    assert said(diagram) == {"show>Repository.find": (Mark.ADDED, ""), "Repository.find>owners": (Mark.UNCHANGED, "")}


def test_many_distant_routes_are_only_counted():
    nodes = [*map(route, "abc"), node("main", entry="main"), "get", "start", "open", "~create"]
    diagram = draw(nodes, ["a>get", "b>get", "c>get", "main>get", "get>start", "start>open", "open>create"])
    assert set(boxes(diagram)) == {"open", "create"}
    assert len(undrawn(diagram)["at least 4 more entry points"]) == 4


def test_a_route_that_leads_only_to_a_mention_is_no_way_in():
    diagram = draw(
        [route("reset"), route("board"), "clear", "~rank"], ["reset>clear", mention("clear>rank"), "board>rank"]
    )
    assert set(said(diagram)) == {"board>rank", "clear>rank"}


def test_the_readers_of_the_settings_are_not_sampled():
    readers = [route(f"r{n}") for n in range(13)]
    nodes = [node("~env", kind=NodeKind.VALUE), "~connect", *readers]
    diagram = draw(nodes, [mention("+connect>env"), *(mention(f"{reader.id}>env") for reader in readers)])
    assert set(boxes(diagram)) == {"connect", "env"}


@pytest.mark.parametrize("generated", [{"skipped": "generated"}, {"has_generated_header": True}])
def test_new_constants_and_generated_code_leave_room_for_callers(generated):
    nodes = ["store", "+new_id", node("+LENGTH", kind=NodeKind.VALUE), node("~Message", "app/m_pb2.py")]
    files = [FileSummary(path="app/m_pb2.py", status="modified", **generated)]
    review = review_of(nodes, ["+store>new_id", mention("+new_id>LENGTH"), "+new_id>Message"]).but(files=files)
    diagram = where_it_sits(review)
    assert set(boxes(diagram)) == {"store", "new_id"}
    assert set(undrawn(diagram)["other edits"]) == {"LENGTH", "Message"}


def test_the_tables_of_a_pages_old_helpers_are_not_drawn():
    nodes = [node("~Page", "web/page.tsx"), "load", node("groups", kind=NodeKind.TABLE)]
    calls = [edge("Page>load", path="web/page.tsx"), edge("load>groups", kind=EdgeKind.DATA)]
    assert "groups" not in boxes(draw(nodes, calls))


def test_a_mock_in_a_folder_of_tests_is_a_test():
    assert is_test("client/actions/__test__/auth.js")


TABLES = {"schema.sql": "CREATE TABLE orders (id INT, total INT);\nCREATE TABLE users (id INT);\n"}
QUERYING = """def load():
    db.execute("SELECT id FROM users")
    first()
    second()
    third({})
    db.execute("SELECT {} FROM orders")
"""


@pytest.mark.parametrize(("edit", "drawn"), [((1, "total"), {"load>orders"}), ((2, "id"), set())])
def test_an_unchanged_table_is_drawn_only_if_its_query_is_edited(diagram_of, edit, drawn):
    before = TABLES | {"store.py": QUERYING.format(1, "id")}
    assert set(said(diagram_of(before, {"store.py": QUERYING.format(*edit)}))) == drawn


def test_of_a_changed_table_only_the_users_of_the_changed_column_are_drawn(diagram_of):
    store = 'def ids():\n    run("SELECT id FROM orders")\ndef totals():\n    run("SELECT total FROM orders")\n'
    after = {"schema.sql": TABLES["schema.sql"].replace("total INT", "total BIGINT")}
    assert set(said(diagram_of(TABLES | {"store.py": store}, after))) == {"totals>orders"}


def test_every_direct_call_on_an_edited_line_has_an_arrow(diagram_of):
    steps = "".join(f"def step{n}():\n    step{n + 1}()\n    record(OLD)\n" for n in range(6))
    source = steps + "def record(value):\n    return OLD\n"
    diagram = diagram_of({"app.py": source}, {"app.py": source.replace("OLD", "NEW")})
    assert {f"step{n}>record" for n in range(6)} <= set(said(diagram))


def test_drawn_callers_are_not_said_to_be_all_unless_that_is_certain():
    assert draw(["shim", "~send"], ["shim>send"]).notes == [MORE_CALLERS]
    assert draw([node("~show", entry="GET /a"), node("~send", callers_complete=True)], ["show>send"]).notes == []


def test_a_caller_that_nothing_calls_gives_way_to_one_that_is_called():
    diagram = draw(["shim", "notify", "signup", "~send"], ["shim>send", "notify>send", "signup>notify"])
    assert set(boxes(diagram)) == {"notify", "send"}
    assert undrawn(diagram)["at least 1 more caller of the changed code"] == ["shim"]


def test_main_gives_way_to_a_route():
    nodes = [node("main", entry="main"), "serve", route("show"), "~load"]
    assert "main" not in boxes(draw(nodes, ["main>serve", "serve>load", "show>load"]))


def test_a_call_of_super_does_not_reach_another_override():
    dispatches = [edge(f"Base.hide>{name}.hide", kind=EdgeKind.DISPATCH) for name in ("Post", "Topic")]
    diagram = draw(["~Post.hide", "~Topic.hide", "Base.hide"], ["Post.hide>Base.hide", *dispatches])
    assert "Post.hide>Topic.hide" not in arrows(diagram)


@pytest.mark.parametrize(("path", "expected"), [("app/search.py", True), ("README.md", False)])
def test_the_main_edit_goes_above_the_flow_of_an_incidental_one(path, expected):
    diagram = draw(["~receive", node("~decode", added=1), node("~search", path, added=30)], ["receive>decode"])
    assert diagram.is_mostly_loose is expected


def test_a_type_inside_a_function_gets_no_box():
    nodes = [long_function("~save", added=9), node("+row", kind=NodeKind.TYPE, line=5, end_line=12, added=8), "serve"]
    assert set(boxes(draw(nodes, ["serve>save", "+save>row"]))) == {"serve", "save"}


def test_a_rewritten_migration_has_a_box_beside_its_table(diagram_of):
    path = "db/migrate/20200101_users.rb"
    source = "class Users < ActiveRecord::Migration[7.0]\n  def change\n    add_column :users, :admin, {}\n  end\nend\n"
    diagram = diagram_of({path: source.format(":boolean")}, {path: source.format(":integer")})
    assert {"users", "Users.change"} <= {box.label for box in diagram.loose_boxes}


def test_an_edit_anywhere_in_an_sql_string_draws_its_table(diagram_of):
    store = 'def load():\n    run("""SELECT\n        {},\n        1\n    FROM orders""")\n'
    diagram = diagram_of(TABLES | {"store.py": store.format("id")}, {"store.py": store.format("total")})
    assert set(said(diagram)) == {"load>orders"}


@pytest.mark.parametrize(("meets_edit", "drawn"), [(True, True), (False, False)])
def test_an_old_route_leads_to_a_changed_table_only_through_the_changed_column(meets_edit, drawn):
    nodes = [route("show"), "~check", "load", node("~orders", kind=NodeKind.TABLE)]
    query = edge("load>orders", kind=EdgeKind.DATA, meets_edit=meets_edit)
    assert ("show>orders" in arrows(draw(nodes, ["show>check", "show>load", query]))) is drawn


def test_the_builder_of_the_router_gets_no_box():
    assert "build" not in boxes(draw([route("~show"), "build", "~load"], ["build>show", "show>load"]))


def test_a_package_that_only_declares_things_is_no_service():
    assert not draw(["~define"], orders=[call_order("define", after="pgTable@drizzle-orm/pg-core")]).flows


def test_the_call_of_a_service_is_never_new():
    order = call_order("load", after="Redis@redis")
    assert said(draw(["~load"], orders=[order]))["load>Redis"][0] is Mark.UNCHANGED


@pytest.mark.parametrize(("end_line", "is_drawn"), [(1, True), (30, False)])
def test_the_user_of_a_store_does_not_make_the_stores_requests(end_line, is_drawn):
    store = node("useStore", "web/store.ts", kind="value", end_line=end_line)
    nodes = [node("~Menu", "web/menu.tsx"), store, node("~save", "api/routes.py", entry="PUT /user")]
    graph = MapGraph(review_of(nodes, ["Menu>useStore", edge("useStore>save", kind=EdgeKind.HTTP)]).map)
    assert ("save" in graph.paths_from(["Menu"])) is is_drawn


def test_a_request_is_not_drawn_past_a_route_that_has_no_box():
    nodes = [node("~Menu", "web/menu.tsx"), node("handle", "api/routes.py"), node("~save", "api/store.py")]
    diagram = draw(nodes, [edge("Menu>handle", kind=EdgeKind.HTTP), "handle>save"])
    assert "Menu>save" not in said(diagram)
