"""The colours and labels of the arrows of "Where it sits", and the ways in that it draws."""

import pytest

from reviewd.changemap import CodeIndex
from reviewd.changemap.paths import is_test
from reviewd.contracts import ContractIndex, map_with_contracts
from reviewd.pages.diagrams.where import where_it_sits
from reviewd.records.changemap import EdgeKind, Mark, NodeKind
from reviewd.records.review import FileSummary
from tests.pages.samples import a_review, edge, node, review_of
from tests.pages.test_where import arrows, boxes, draw, long_function, undrawn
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


@pytest.mark.parametrize(("old", "mark"), [("line_items.create!(n: 1)", Mark.UNCHANGED), ("touch", Mark.ADDED)])
def test_a_query_is_not_new_if_an_association_made_it(diagram_of, old, mark):
    order = "class Order < ApplicationRecord\n  def fill\n    {}\n  end\nend\n"
    before = {
        "db/schema.rb": 'create_table "line_items" do |t|\n  t.integer "n"\nend\n',
        "app/models/line_item.rb": "class LineItem < ApplicationRecord\nend\n",
        "app/models/order.rb": order.format(old),
    }
    diagram = diagram_of(before, {"app/models/order.rb": order.format("LineItem.create!(n: 1)")})
    assert said(diagram)["Order.fill>line_items"] == (mark, "")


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
        ("-api1>store1", (Mark.ADDED, "")),
        ("api1>store1", (Mark.UNCHANGED, "partly new")),
        ("-api1>store0", (Mark.UNCHANGED, "")),
    ],
)
def test_an_arrow_between_stacked_boxes_is_new_if_all_its_calls_are(other, expected):
    nodes = [*folders("api", "store"), node("+fresh", "api/m0.py")]
    (arrow,) = arrows(draw(nodes, ["+fresh>store0", other])).values()
    assert (arrow.mark, arrow.label) == expected


def test_a_path_to_a_new_implementation_is_new():
    calls = ["listen>Queue.poll", edge("+Queue.poll>Kafka.poll", kind=EdgeKind.DISPATCH)]
    diagram = draw(["listen", "Queue.poll", "+Kafka.poll"], calls)
    assert said(diagram) == {"listen>Kafka.poll": (Mark.ADDED, "may reach, via interface")}


def test_a_path_through_a_new_interface_to_an_old_method_is_not_new():
    calls = ["api0>ports0", edge("+ports0>store0", kind=EdgeKind.DISPATCH)]
    assert arrows(draw(folders("api", "ports", "store"), calls))["api0>store0"].mark is Mark.UNCHANGED


def test_a_path_out_of_a_new_interface_is_new():
    nodes = ["+Store.save", "Sql.save", node("users", kind=NodeKind.TABLE)]
    calls = [edge("+Store.save>Sql.save", kind=EdgeKind.DISPATCH), edge("Sql.save>users", kind=EdgeKind.DATA)]
    assert arrows(draw(nodes, calls))["Store.save>users"].mark is Mark.ADDED


def test_a_call_is_not_drawn_to_both_a_stacked_interface_and_its_implementation():
    calls = ["api0>ports0", edge("ports0>store0", kind=EdgeKind.DISPATCH)]
    assert list(arrows(draw(folders("api", "ports", "store"), calls))) == ["api0>store0"]


def test_only_functions_that_call_each_other_go_both_ways():
    assert [label for _, label in said(draw(["~a", "~b"], ["a>b", "b>a"])).values()] == ["both ways"]


def test_a_new_type_that_is_handed_to_a_framework_leads_on_to_what_its_methods_call():
    members = [node("+Guard", kind=NodeKind.TYPE), *(node(f"+Guard.m{n}") for n in range(8))]
    diagram = draw(
        [node("+install", added=30), *members, node("+allows", added=9)],
        [mention("+install>Guard"), "+Guard.m0>allows"],
    )
    assert set(said(diagram)) == {"install>Guard", "Guard>allows"}


def test_a_type_is_used_and_not_called():
    diagram = draw(["~load", node("~Duration", kind=NodeKind.TYPE)], ["load>Duration"])
    assert said(diagram) == {"load>Duration": (Mark.UNCHANGED, "uses")}


def test_a_repositorys_query_starts_at_its_method():
    method = long_function("Repository.find", "app/Repository.java", id="app/Repository.java::Repository.find")
    nodes = ["+show", method, node("owners", kind=NodeKind.TABLE)]
    diagram = draw(nodes, [f"+show>{method.id}", edge("+show>owners", kind=EdgeKind.DATA)])
    assert said(diagram) == {"show>Repository.find": (Mark.ADDED, ""), "Repository.find>owners": (Mark.UNCHANGED, "")}


def test_many_distant_routes_give_way_to_main():
    nodes = [*map(route, "abc"), node("main", entry="main"), "get", "start", "open", "~create"]
    diagram = draw(nodes, ["a>get", "b>get", "c>get", "main>get", "get>start", "start>open", "open>create"])
    assert set(boxes(diagram)) == {"main", "open", "create"}
    assert len(undrawn(diagram)["at least 3 more entry points"]) == 3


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


def test_new_constants_and_generated_code_leave_room_for_callers():
    nodes = ["store", "+new_id", node("+LENGTH", kind=NodeKind.VALUE), node("~Message", "app/m_pb2.py")]
    files = [FileSummary(path="app/m_pb2.py", status="modified", skipped="generated")]
    review = review_of(nodes, ["+store>new_id", mention("+new_id>LENGTH"), "+new_id>Message"]).but(files=files)
    diagram = where_it_sits(review)
    assert set(boxes(diagram)) == {"store", "new_id"}
    assert set(undrawn(diagram)["2 more edits"]) == {"LENGTH", "Message"}


def test_the_tables_of_a_pages_old_helpers_are_not_drawn():
    nodes = [node("~Page", "web/page.tsx"), "load", node("groups", kind=NodeKind.TABLE)]
    calls = [edge("Page>load", path="web/page.tsx"), edge("load>groups", kind=EdgeKind.DATA)]
    assert "groups" not in boxes(draw(nodes, calls))


def test_a_mock_in_a_folder_of_tests_is_a_test():
    assert is_test("client/actions/__test__/auth.js")
