"""What "Where it sits" leaves out as incidental, and how it says that it draws only a part."""

import pytest

from reviewd.changemap import CodeIndex
from reviewd.contracts import ContractIndex, map_with_contracts
from reviewd.pages.diagrams.flow import Lane
from reviewd.pages.diagrams.lanes import with_partial_lanes
from reviewd.pages.diagrams.where import where_it_sits
from reviewd.records.changemap import EdgeKind, Mark, NodeKind
from reviewd.records.review import FileSummary
from tests.pages.samples import a_review, contract, edge, file_node, node, review_of
from tests.pages.test_where import MORE_CALLERS, arrows, boxes, draw, rows, undrawn


@pytest.fixture
def diagram_of(repo, home):
    def of_change(before, after):
        code = CodeIndex(repo.imported(before, after), home.cache)
        return where_it_sits(a_review(code.workspace.files, map=map_with_contracts(ContractIndex(code, home.cache))))

    return of_change


def tables(number):
    return [node(f"t{n}", kind=NodeKind.TABLE) for n in range(number)]


def query(text, **fields):
    return edge(text, kind=EdgeKind.DATA, **fields)


def test_a_table_that_no_edited_line_queries_is_only_listed():
    diagram = draw([node("show", entry="GET /a"), "~load", *tables(1)], ["show>load", query("load>t0")])
    assert set(boxes(diagram)) == {"show", "load"}
    assert undrawn(diagram) == {"tables that the changed code uses": ["t0"]}


@pytest.mark.parametrize(("total", "expected"), [(5, set()), (6, {"run", "orders"})])
def test_a_query_ends_at_its_semicolon(diagram_of, total, expected):
    source = "export function run() {{\n  prisma.orders.findMany({{ take: {} }});\n  print({});\n}}\n"
    before = {"schema.prisma": "model orders {\n  id Int @id\n}\n", "run.ts": source.format(5, 1)}
    assert set(boxes(diagram_of(before, {"run.ts": source.format(total, 2)}))) == expected


@pytest.mark.parametrize(
    ("edited", "number", "title"), [(1, 1, "Database"), (1, 2, "One of the tables"), (5, 5, "Some of the tables")]
)
def test_the_lane_says_if_the_code_uses_other_tables(edited, number, title):
    queries = [query(f"load>t{n}", meets_edit=n < edited) for n in range(number)]
    assert draw(["~load", *tables(number)], queries).flows[0].lane_titles[Lane.DATA] == title


def test_none_of_the_many_tables_behind_a_new_call_is_drawn():
    diagram = draw(["~run", "load", *tables(4)], ["+run>load", *(query(f"load>t{n}") for n in range(4))])
    assert all(box.columns is None for box in boxes(diagram).values())


@pytest.mark.parametrize(("others", "mark"), [([], Mark.ADDED), ([query("-old>t0")], Mark.UNCHANGED)])
def test_a_query_that_may_have_moved_is_not_new(others, mark):
    diagram = draw(["+load", "-old", *tables(1)], [query("+load>t0"), *others])
    assert arrows(diagram)["load>t0"].mark is mark


@pytest.mark.parametrize(("number", "drawn", "title"), [(3, 3, "Route"), (9, 1, "One of the entry points")])
def test_of_many_routes_one_is_drawn_as_an_example(number, drawn, title):
    routes = [node(f"show{n}", entry=f"GET /{n}") for n in range(number)]
    (flow,) = draw([*routes, "read", "~load"], ["read>load", *(f"show{n}>read" for n in range(number))]).flows
    assert sum(box.lane is Lane.ENTRY for box in flow.boxes) == drawn
    assert flow.lane_titles[Lane.ENTRY] == title


def test_a_route_gets_no_long_arrow_to_an_unchanged_caller_that_is_joined_already():
    nodes = [node("show", entry="GET /a"), "first", "between", "second", "~load"]
    diagram = draw(nodes, ["show>first", "show>between", "between>second", "first>load", "second>load"])
    assert set(arrows(diagram)) == {"show>first", "first>load", "second>load"}


@pytest.mark.parametrize(("entry", "drawn"), [("main", set()), ("GET /a", {"start", "setup"})])
def test_a_minor_edit_has_a_flow_only_from_a_route(entry, drawn):
    diagram = draw([node("start", entry=entry), "~setup", node("~search", "app/s.py", added=30)], ["start>setup"])
    assert set(boxes(diagram)) == drawn


def test_translations_share_a_box_and_their_user_has_none():
    names = [f"lang{n}" for n in range(6)]
    values = [node(f"~{name}", f"i18n/{name}.ts", kind=NodeKind.VALUE, end_line=90) for name in names]
    diagram = draw(["translate", *values], [edge(f"translate>{name}", kind=EdgeKind.REFERENCE) for name in names])
    assert not diagram.flows
    assert [box.label for box in diagram.loose_boxes] == ["lang0.ts and 5 more files"]


def test_an_unedited_handler_does_not_stand_among_the_changed():
    added = contract("route", "GET /a", node="show")
    diagram = draw([node("show", entry="GET /a"), "~load"], contracts=[added])
    assert {heading: [box.label for box in row] for heading, row in diagram.loose_rows.items()} == {
        "Changed": ["load"],
        "Unchanged": ["show"],
    }
    assert "its routes change" in diagram.loose_rows["Unchanged"][0].details


def test_stacked_handlers_read_as_functions_and_not_as_commands():
    commands = [node(f"+install{n}", entry=f"command install{n}") for n in range(20)]
    (box,) = draw(commands).loose_boxes
    assert (box.entry, rows(box)[0]) == ("handlers", "+ install0()")


COMPONENT = "<template>\n<p>{}</p>\n</template>\n<script>\n{}export default {{ {} }}\n</script>\n"


def test_a_component_has_one_box_which_does_not_repeat_its_name(diagram_of):
    imports = 'import Card from "./Card.vue"\n'

    def files(text):
        page = COMPONENT.format(text, imports, "components: { Card }")
        return {"Card.vue": COMPONENT.format(text, "", f'name: "{text}"'), "Page.vue": page}

    diagram = diagram_of(files("old"), files("new"))
    assert {label: rows(box) for label, box in boxes(diagram).items()} == {"Page.vue": [], "Card.vue": []}
    assert not diagram.loose_boxes


def test_a_box_of_several_folders_is_not_said_to_be_in_their_parent():
    renamed = FileSummary(path="app/new/m0.py", old_path="app/old/m0.py", status="renamed")
    deleted = [FileSummary(path=f"app/old/m{n}.py", status="deleted") for n in range(1, 30)]
    review = review_of([node(f"-drop{n}", f"app/old/m{n}.py") for n in range(30)]).but(files=[renamed, *deleted])
    assert [box.details[0] for box in where_it_sits(review).loose_boxes] == ["in 2 folders"]


@pytest.mark.parametrize(
    ("name", "path", "said"),
    [("up", "db/users.js", "`up` (`users.js`)"), ("Telnyx", "app/telnyx.js", "`telnyx.js`")],
)
def test_the_caption_gives_a_short_word_its_file(name, path, said):
    caption = draw([node(f"~{name}", path, added=9), "~send_mail", file_node("~.travis.yml", added=90)]).caption
    assert caption == f"The change is to {said}, `send_mail` and more."


def test_missing_callers_are_mentioned_once():
    callers = [f"caller{n}" for n in range(5)]
    diagram = draw(["~load", *callers], [f"{name}>load" for name in callers])
    assert list(undrawn(diagram)) == ["at least 2 more callers of the changed code"]
    assert MORE_CALLERS not in diagram.notes


def test_an_old_table_gets_no_arrow_for_an_old_long_way():
    calls = ["show>verify", query("verify>t0"), query("save>t0", meets_edit=True)]
    diagram = draw([node("~show", entry="GET /a"), "verify", "~save", *tables(1)], calls)
    assert set(arrows(diagram)) == {"save>t0"}


def test_the_example_route_calls_its_way_to_the_change():
    routes = [node(f"show{n}", entry=f"GET /{n}") for n in range(5)]
    calls = [edge("show0>title", kind=EdgeKind.REFERENCE), *(f"show{n}>fetch" for n in range(1, 5))]
    diagram = draw([*routes, "title", "fetch", "read", "~load"], [*calls, "title>load", "fetch>read", "read>load"])
    assert [label for label, box in boxes(diagram).items() if box.entry] == ["show1"]


ROUTES = 'app = FastAPI()\n@app.get("/orders/latest")\ndef latest():\n    return 1\n'


def request_of(diagram):
    (request,) = (arrow for arrow in arrows(diagram).values() if arrow.is_request)
    return request


@pytest.mark.parametrize(
    ("absent", "mark"), [(None, Mark.UNCHANGED), ("server.py", Mark.ADDED), ("web.js", Mark.ADDED)]
)
def test_a_request_is_green_only_if_its_route_or_its_file_is_new(diagram_of, absent, mark):
    before = {"server.py": ROUTES, "web.js": "function load() {\n  fetch(this.url)\n}\n", "README": "a\n"}
    after = {"server.py": ROUTES, "web.js": "function load() {\n  fetch('/orders/latest')\n}\n"}
    before.pop(absent, None)
    assert request_of(diagram_of(before, after)).mark is mark


@pytest.mark.parametrize(
    ("parameter", "url", "label"),
    [
        ("{ path } = {}", "path || '/orders/latest'", "may request"),
        ("path = '/orders/latest'", "path", "may request"),
        ("base = ''", "`${base}/orders/latest`", "HTTP"),
        ("sort = 'age'", "`/orders/latest?sort=${sort}`", "HTTP"),
    ],
)
def test_a_request_of_a_default_path_is_only_possible(diagram_of, parameter, url, label):
    client = f"function load({parameter}) {{\n  fetch({url})\n}}\n"
    assert request_of(diagram_of({"server.py": ROUTES}, {"web.js": client})).label == label


@pytest.mark.parametrize(
    ("entry", "title", "partial_title"),
    [
        ("command run", "Entry point", "Some of the entry points"),
        ("public API", "Entry point or exported", "Some entry points or exported"),
    ],
)
def test_an_exported_function_is_not_titled_as_an_entry_point(entry, title, partial_title):
    (flow,) = draw([node("~main", entry="main"), node("~get", entry=entry), "~load"], ["main>load", "get>load"]).flows
    assert flow.lane_titles[Lane.ENTRY] == title
    assert with_partial_lanes(flow, [Lane.ENTRY]).lane_titles[Lane.ENTRY] == partial_title


def test_a_lane_of_exported_functions_is_no_sample_of_the_entry_points():
    (flow,) = draw([node("~get", entry="public API"), "~load"], ["get>load"]).flows
    assert with_partial_lanes(flow, [Lane.ENTRY]).lane_titles[Lane.ENTRY] == "Exported"


def test_the_main_edit_gets_its_own_flow_though_minor_ones_fill_the_picture():
    minor = [node(f"~step{n}", added=1) for n in range(6)]
    calls = [f"step{n}>step{n + 1}" for n in range(5)]
    main = [node("page", "web/page.py"), node("~render", "web/form.py", added=60)]
    diagram = draw([*minor, *main], [*calls, "page>render"])
    assert [box.label for box in diagram.flows[0].boxes] == ["page", "render"]
    assert not diagram.loose_boxes


@pytest.mark.parametrize(("added", "is_joined"), [(12, True), (3, False)])
def test_a_leftover_value_joins_its_user_unless_it_is_a_few_lines(added, is_joined):
    steps = [node(f"~step{n}", f"app/s{n}.py", added=40) for n in range(7)]
    value = node("~LIMITS", "app/limits.py", kind=NodeKind.VALUE, added=added)
    calls = [f"step{n}>step{n + 1}" for n in range(6)]
    diagram = draw([*steps, value], [*calls, edge("step0>LIMITS", kind=EdgeKind.REFERENCE)])
    assert ("step0>LIMITS" in arrows(diagram)) is is_joined


@pytest.mark.parametrize(
    ("apart", "is_first"),
    [
        (node("~search", "app/search.py", added=70), True),
        (node("~search", "app/search.py", added=50), False),
        (file_node("~app/site.css", added=70), False),
        (file_node("~app/site.css", added=200), True),
    ],
)
def test_the_larger_part_of_the_change_comes_first(apart, is_first):
    diagram = draw([node("~receive", added=30), node("~decode", added=30), apart], ["receive>decode"])
    assert diagram.is_mostly_loose is is_first
