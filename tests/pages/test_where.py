from itertools import pairwise

from reviewd.pages.diagrams.picture import BoxShape
from reviewd.pages.diagrams.where import where_it_sits
from reviewd.records.changemap import ChangeMap, EdgeKind, EdgeOrigin, Mark, NodeKind
from tests.pages.samples import MAP, edge, file_node, node


def draw(nodes, edges=(), flow=()):
    nodes = [node(each) if isinstance(each, str) else each for each in nodes]
    edges = [edge(each) if isinstance(each, str) else each for each in edges]
    return where_it_sits(ChangeMap(nodes=nodes, edges=edges), flow)


def boxes(diagram):
    return {box.label: box for box in diagram.pictures[0].boxes}


def arrows(diagram):
    return {f"{arrow.source}>{arrow.target}": arrow for arrow in diagram.pictures[0].arrows}


def test_runs_from_entry_points_through_the_change_to_what_it_calls():
    diagram = where_it_sits(MAP)
    assert set(arrows(diagram)) == {
        "create_refund>RefundService.issue",
        "retry_failed>RefundService.issue",
        "RefundService.issue>enqueue_refund",
        "RefundService.issue>check_balance",
        "RefundService.issue>Ledger.record",
        "enqueue_refund>run_refund",
        "run_refund>Gateway.refund",
    }
    door = boxes(diagram)["create_refund"]
    assert (door.shape, door.above) == (BoxShape.ENTRY, "POST /refunds")
    assert diagram.caption == (
        "The change is to 4 symbols in `jobs` and `billing`, and is reached from `POST /refunds` and `job retry`."
    )


def test_tests_are_not_drawn_and_what_they_miss_is_named():
    diagram = where_it_sits(MAP)
    assert "test_issue" not in boxes(diagram)
    assert diagram.notes == ["**No test calls** `run_refund`.", "Not drawn: 1 test file."]


def test_a_cited_step_is_told_apart_and_keeps_its_label():
    cited = [arrow for arrow in arrows(where_it_sits(MAP)).values() if arrow.cited]
    assert [(arrow.source, arrow.label) for arrow in cited] == [("enqueue_refund", "via job queue")]


def test_a_long_way_in_is_shortened_and_says_by_how_much():
    chain = ["main", *(f"step{n}" for n in range(6)), "leaf"]
    diagram = draw([node("main", entry="main"), *chain[1:-1], "~leaf"], map(">".join, pairwise(chain)))
    assert {name: arrow.label for name, arrow in arrows(diagram).items()} == {
        "main>step5": "via 5 more",
        "step5>leaf": "",
    }


def test_the_reviewers_flow_wins_over_our_own_choice():
    callers = [f"caller{n}" for n in range(30)]
    nodes, edges = ["~core", "far", *callers], [*(f"{name}>core" for name in callers), "far>caller29"]
    assert "far" not in boxes(draw(nodes, edges))
    preferred = draw(nodes, edges, flow=["far", "caller29", "no such node", "core"])
    assert {"far>caller29", "caller29>core"} <= set(arrows(preferred))
    assert preferred.notes == ["Not drawn: 25 more callers."]


def test_a_large_change_folds_into_components_and_says_so():
    sizes = {"api": 20, "billing": 15, "jobs": 4, "mail": 3}
    nodes = [node(f"~{name}{n}", f"{name}/m{n}.py") for name, size in sizes.items() for n in range(size)]
    diagram = draw(nodes, ["api19>billing9", "api18>billing8", "api0>api1"])
    folded = {box.label: box.below for box in diagram.pictures[0].boxes if box.shape is BoxShape.FOLDED}
    assert folded == {"api": "16 symbols +32", "billing": "14 symbols +28", "elsewhere": "7 symbols +14"}
    assert diagram.notes == ["Folded: 16 symbols in `api`, 14 symbols in `billing`, 7 symbols elsewhere."]


def test_a_new_type_stands_for_its_members():
    members = [node(f"+Pool.m{n}", tested=n > 0) for n in range(5)]
    diagram = draw([node("+Pool", kind=NodeKind.TYPE), *members, "~serve"], ["+serve>Pool.m1", "+Pool.m1>Pool.m2"])
    assert list(arrows(diagram)) == ["serve>Pool"]
    assert boxes(diagram)["Pool"].below == "5 members +12"
    assert diagram.notes == ["**No test calls** `Pool.m0`.", "Folded: the members of `Pool`."]


def test_a_type_that_is_the_whole_change_is_shown_from_inside():
    diagram = draw([node("+Pool", kind=NodeKind.TYPE), *(f"+Pool.m{n}" for n in range(5))], ["+Pool.m1>Pool.m2"])
    assert list(arrows(diagram)) == ["Pool.m1>Pool.m2"]


def test_a_use_of_what_was_removed_is_an_alarm():
    diagram = draw(["-gone", "forgetful", "~careful"], ["forgetful>gone", "-careful>gone"])
    assert {name for name, arrow in arrows(diagram).items() if arrow.alarming} == {"forgetful>gone"}
    assert diagram.notes == ["**Removed but still used:** `gone`."]


def test_a_call_is_new_only_if_the_pair_was_not_linked_before():
    diagram = draw(["~a", "b"], ["+a>b", edge("a>b", kind=EdgeKind.REFERENCE)])
    assert arrows(diagram)["a>b"].mark is Mark.UNCHANGED


def test_users_in_a_related_repository_are_drawn_before_our_own():
    callers = [f"caller{n}" for n in range(20)]
    diagram = draw(["~api", *callers, node("sync", repo="mobile")], [f"{name}>api" for name in (*callers, "sync")])
    assert boxes(diagram)["sync"].above == "in mobile"
    assert diagram.caption.endswith("it is also used in `mobile`.")


def test_an_example_is_no_way_into_the_product():
    diagram = draw(["~api", node("demo", "examples/blog.py", entry="GET /")], ["demo>api"])
    assert list(boxes(diagram)) == ["api"]


def test_a_change_to_tests_alone_shows_what_they_exercise():
    diagram = draw([node("+test_a", "tests/test_a.py", test=True), "api"], ["+test_a>api"])
    assert list(arrows(diagram)) == ["test_a>api"]
    assert "only tests are affected" in diagram.caption


def test_docs_and_settings_are_drawn_as_files_under_their_folders():
    diagram = draw([file_node("~docs/a.md"), file_node("+docs/b.md"), file_node("-setup.cfg")])
    assert {name: box.mark for name, box in boxes(diagram).items() if box.shape is BoxShape.FILE} == {
        "a.md": Mark.CHANGED,
        "b.md": Mark.ADDED,
        "setup.cfg": Mark.REMOVED,
    }
    assert set(arrows(diagram)) == {
        "folder:docs/>file:docs/a.md",
        "folder:docs/>file:docs/b.md",
        "folder:/>file:setup.cfg",
    }


def test_hundreds_of_files_fold():
    diagram = draw([file_node(f"~docs/part{n % 30}/page{n}.md") for n in range(300)])
    shown = sum(box.shape is BoxShape.FILE for box in diagram.pictures[0].boxes)
    assert diagram.notes == [f"Folded: {300 - shown} files with fewer edits."]


def test_an_unsupported_language_gets_the_reviewers_edges():
    cited = edge("+app/a.rb>app/b.rb", origin=EdgeOrigin.MODEL, label="via Sidekiq")
    diagram = draw([file_node("~app/a.rb"), file_node("app/b.rb")], [cited])
    assert arrows(diagram)["app/a.rb>app/b.rb"].label == "via Sidekiq"


def test_a_little_mapped_code_does_not_hide_the_bulk_of_a_change():
    assert "engine.c" in boxes(draw(["~wrapper", file_node("~src/engine.c", added=400)]))


def test_a_long_caller_leads_to_the_call_and_not_to_its_top():
    diagram = draw(["~api", node("huge", end_line=400)], [edge("huge>api", line=300)])
    code = boxes(diagram)["huge"].code
    assert code.line < 300 < code.end_line < code.line + 30


def test_a_files_lines_are_not_counted_again_with_its_symbols():
    diagram = draw([file_node("~conf.py", added=5), node("~THEME", "conf.py", kind=NodeKind.VALUE)])
    assert boxes(diagram)["conf.py"].below == "+5"


def test_of_a_registry_that_calls_everything_only_the_new_call_is_drawn():
    old = [f"provider{n}" for n in range(40)]
    diagram = draw(["~register", "+fresh", *old], ["+register>fresh", *(f"register>{name}" for name in old)])
    assert list(arrows(diagram)) == ["register>fresh"]
    assert diagram.notes == ["Not drawn: 40 more callees."]


def test_a_default_export_is_named_after_its_file():
    assert list(boxes(draw([node("~default", "ui/Button.tsx")]))) == ["Button.default"]
