from itertools import pairwise

from reviewd.pages.diagrams.flow import Lane
from reviewd.pages.diagrams.where import where_it_sits
from reviewd.records.changemap import ChangeMap, EdgeKind, EdgeOrigin, Mark, NodeKind, PartlyRead, RepeatedEdit
from reviewd.records.review import Captions, FileSummary
from tests.pages.samples import MAP, a_review, call_order, contract, contracts_review, edge, file_node, node, review_of

MORE_CALLERS = "There may be callers that are not drawn."


def draw(*arguments, **fields):
    return where_it_sits(review_of(*arguments, **fields))


def boxes(diagram):
    return {box.label: box for flow in diagram.flows for box in flow.boxes}


def rows(box):
    return [" ".join(span.text for span in row) for row in box.rows]


def arrows(diagram):
    return {f"{arrow.source}>{arrow.target}": arrow for flow in diagram.flows for arrow in flow.arrows}


def undrawn(diagram):
    return {listed.title: [item.label for item in listed.items] for listed in diagram.undrawn}


def long_function(name, path="app/core.py", **fields):
    return node(name, path, end_line=40, **fields)


def test_runs_from_the_client_through_the_route_and_the_code_to_the_table():
    diagram = where_it_sits(contracts_review())
    assert {label: box.lane for label, box in boxes(diagram).items()} == {
        "useChannel": Lane.CLIENT,
        "update_channel": Lane.ENTRY,
        "Channels.save": Lane.CODE,
        "handle": Lane.CODE,
        "channel": Lane.DATA,
    }
    assert arrows(diagram)["useChannel>update_channel"].label == "may request"
    assert [span.text for span in boxes(diagram)["channel"].columns[0]] == ["dialog_id", "→", "chat_id"]


def test_whoever_is_left_behind_is_drawn_and_opens_on_the_stale_line():
    diagram = where_it_sits(contracts_review())
    box = boxes(diagram)["handle"]
    assert (box.alarm, box.target.line) == ("not updated: uses dialog_id on 2 lines", 110)
    assert arrows(diagram)["handle>table:channel"].is_alarm
    assert diagram.caption.endswith("`handle` is left behind.")


def test_tests_are_not_drawn_and_what_they_miss_is_named():
    diagram = where_it_sits(a_review(map=MAP))
    assert "test_issue" not in boxes(diagram)
    assert diagram.notes == ["**No call from a test was found** for `run_refund`.", MORE_CALLERS]
    assert undrawn(diagram)["tests in 1 file"] == ["tests/test_refunds.py"]


def test_a_cited_step_is_told_apart_and_keeps_its_label():
    cited = [arrow for arrow in arrows(where_it_sits(a_review(map=MAP))).values() if arrow.is_cited]
    assert [(arrow.source, arrow.label) for arrow in cited] == [("enqueue_refund", "via job queue")]


def test_a_long_way_in_is_shortened():
    chain = ["main", *(f"step{n}" for n in range(5)), "leaf"]
    diagram = draw([node("main", entry="main"), *chain[1:-1], "~leaf"], map(">".join, pairwise(chain)))
    assert {name: arrow.label for name, arrow in arrows(diagram).items()} == {
        "main>step4": "may reach",
        "step4>leaf": "",
    }


def test_starts_from_the_entry_point_that_most_of_the_change_serves():
    changed = [node(f"~part{n}", added=20) for n in range(6)]
    entries = [node("shell", entry="command shell"), node("serve", entry="public API")]
    diagram = draw([*entries, *changed], ["shell>part0", *(f"serve>part{n}" for n in range(6))])
    assert diagram.flows[0].boxes[0].label == "serve"


def test_loggers_error_values_decorators_and_helpers_get_no_box():
    minor = [long_function("Logger.Errorf"), node("+errNoHost", kind=NodeKind.VALUE), "clamp"]
    minor += [long_function("login_required"), long_function("to_json", "app/utils.py")]
    order = call_order("connect", after="login_required")
    order = order.but(after=[order.after[0].but(is_decorator=True)])
    callees = ["Logger.Errorf", "errNoHost", "clamp", "login_required", "to_json", "dial"]
    nodes = [node("~connect", added=9), long_function("dial"), *minor]
    diagram = draw(nodes, [f"+connect>{name}" for name in callees], [order])
    assert list(boxes(diagram)) == ["connect", "dial"]


def test_a_logger_gets_a_box_if_the_change_is_about_it():
    assert "Logger.Errorf" in boxes(draw(["~Logger.Errorf", "serve"], ["serve>Logger.Errorf"]))


def test_a_client_package_is_drawn_as_its_service():
    diagram = draw(["~connect"], orders=[call_order("connect", after="mongo.Connect@go.mongodb.org/mongo-driver")])
    assert boxes(diagram)["MongoDB"].lane is Lane.DATA
    assert diagram.flows[0].lane_titles[Lane.DATA] == "Outside service"


def test_separate_flows_get_a_picture_each():
    diagram = draw(["~a", "~b", "~c", "~d", "~lone"], ["a>b", "c>d"])
    assert [[box.label for box in flow.boxes] for flow in diagram.flows] == [["a", "b"], ["c", "d"]]
    assert [box.label for box in diagram.loose_boxes] == ["lone"]


def test_the_caller_through_an_interface_is_drawn_and_the_interface_is_not():
    dispatch = edge("Subscriber.poll>Kafka.poll", kind=EdgeKind.DISPATCH)
    diagram = draw(["~Kafka.poll", "Subscriber.poll", "listen"], ["listen>Subscriber.poll", dispatch])
    assert {name: arrow.label for name, arrow in arrows(diagram).items()} == {
        "listen>Kafka.poll": "may reach, via interface"
    }


def test_of_an_interfaces_callers_the_one_named_after_the_folder_is_drawn():
    callers = ["AddRedis", "AddMongo", "AddSolr"]
    edges = [
        edge("provider.Connect>Connect", kind=EdgeKind.DISPATCH),
        *(f"{name}>provider.Connect" for name in callers),
    ]
    nodes = [
        node("~Connect", "db/mongo/client.go"),
        "provider.Connect",
        *(node(name, entry="public API") for name in callers),
    ]
    assert list(boxes(draw(nodes, edges))) == ["AddMongo", "Connect"]


def test_the_reviewers_flow_and_the_names_in_its_caption_are_drawn():
    callers = [f"caller{n}" for n in range(30)]
    nodes, edges = ["~core", "far", *callers], [*(f"{name}>core" for name in callers), "far>caller29"]
    assert "far" not in boxes(draw(nodes, edges))
    captions = Captions(where="`caller20` is the risky one.")
    diagram = draw(nodes, edges, flow=["far", "caller29", "no such node", "core"], captions=captions)
    assert {"far>caller29", "caller29>core", "caller20>core"} <= set(arrows(diagram))
    assert len(undrawn(diagram)["at least 28 more callers of the changed code"]) == 28


def test_a_large_change_folds_and_each_folded_box_lists_things_of_one_component():
    sizes = {"api": 20, "billing": 15, "jobs": 4}
    nodes = [node(f"~{name}{n}", f"{name}/m{n}.py") for name, size in sizes.items() for n in range(size)]
    diagram = draw(nodes, ["api19>billing9", "billing9>jobs0"])
    assert {label: len(box.target.items) for label, box in boxes(diagram).items()} == {
        "m19.py and 19 more files": 20,
        "billing/m9.py and 14 more files": 15,
        "jobs/m0.py and 3 more files": 4,
    }


def test_a_folded_box_does_not_join_two_paths_that_are_not_joined():
    nodes = [node(f"~{name}{n}", f"{name}/m{n}.py") for name in ("dao", "shared", "hooks") for n in range(12)]
    diagram = draw(nodes, ["dao1>shared1", "shared2>hooks1"])
    assert len(arrows(diagram)) == 1
    assert len(undrawn(diagram)["some calls between these boxes"]) == 1


def test_the_function_that_joins_new_code_to_old_keeps_its_box():
    added = [node(f"+Tracker{n}.run", "app/tracker.py", added=30) for n in range(12)]
    diagram = draw([node("~migrate", added=1), *added], ["+migrate>Tracker3.run"])
    assert list(boxes(diagram)) == ["migrate", "tracker.py"]


def test_two_things_of_one_name_are_told_apart():
    twins = [node("+Service", f"{top}/store/service.go", id=top) for top in ("admin", "public")]
    diagram = draw(["~main", *twins], ["main>admin", "main>public"])
    assert set(boxes(diagram)) == {"main", "Service (admin/…/service.go)", "Service (public/…/service.go)"}


def test_a_call_is_new_only_if_the_pair_was_not_linked_before():
    diagram = draw(["~a", "~b"], ["+a>b", edge("a>b", kind=EdgeKind.REFERENCE)])
    assert arrows(diagram)["a>b"].mark is Mark.UNCHANGED


def test_users_in_a_related_repository_are_drawn_before_our_own():
    callers = [f"caller{n}" for n in range(20)]
    diagram = draw(["~api", *callers, node("sync", repo="mobile")], [f"{name}>api" for name in (*callers, "sync")])
    assert boxes(diagram)["sync"].entry == "in mobile"


def test_an_example_is_no_way_into_the_product():
    assert draw(["~api", node("demo", "examples/blog.py", entry="GET /")], ["demo>api"]).is_one_line


def test_nothing_else_calls_it_is_said_only_when_that_is_known():
    assert draw(["~api"]).caption == "The change is to `api` in `app/core.py`."
    assert draw([node("~api", callers_complete=True)]).caption.endswith(
        "Nothing else in the repository calls it, tests aside."
    )


def test_a_change_to_tests_alone_shows_what_they_exercise():
    diagram = draw([node("+test_a", "tests/test_a.py", test=True), long_function("api")], ["+test_a>api"])
    assert list(arrows(diagram)) == ["test_a>api"]
    assert diagram.caption == "The change is to tests, in `test_a`."


def test_a_change_without_code_is_one_line_and_unread_code_is_not_passed_over():
    assert draw([file_node("~docs/a.md")]).is_one_line
    review = review_of([file_node("~lib/a.ex")])
    unread = review.but(map=review.map.but(partly_read=[PartlyRead(path="lib/a.ex", coverage="unparsed")]))
    assert "Its code was not read" in where_it_sits(unread).caption


def test_an_unsupported_language_gets_the_reviewers_edges():
    cited = edge("+app/a.ex>app/b.ex", origin=EdgeOrigin.MODEL, label="via Oban")
    diagram = draw([file_node("~app/a.ex"), file_node("app/b.ex")], [cited])
    assert arrows(diagram)["app/a.ex>app/b.ex"].label == "via Oban"


def test_a_little_mapped_code_does_not_hide_the_bulk_of_a_change():
    diagram = draw(["~wrapper", file_node("~src/engine.zig", added=400)])
    assert "engine.zig" in [box.label for box in diagram.loose_boxes]


def test_a_caller_and_its_arrow_lead_to_the_call_and_not_to_the_top():
    diagram = draw(["~api", node("huge", end_line=400)], [edge("huge>api", line=300)])
    for place in (boxes(diagram)["huge"].target, arrows(diagram)["huge>api"].place):
        assert (place.name, place.line, place.shown_lines) == ("huge", 300, (295, 305))


def test_a_default_export_is_named_after_its_file():
    assert "to `Button` in" in draw([node("~default", "ui/Button.tsx")]).caption


def test_a_migration_system_is_drawn_though_a_single_migration_is_not():
    table = node("+version", kind=NodeKind.TABLE, path="db/1.sql")
    code = [node("+runMigrations", "db/migrations.go", added=60), node("+upgrade", "migrations/0002_add.py", added=9)]
    diagram = draw(
        [table, *code], [edge(f"+{name}>version", kind=EdgeKind.DATA) for name in ("runMigrations", "upgrade")]
    )
    assert list(boxes(diagram)) == ["runMigrations", "version"]


def test_every_new_use_between_two_boxes_has_an_arrow():
    uses = [edge(f"+{name}>FORMAT", kind=EdgeKind.REFERENCE) for name in "ab"]
    diagram = draw(["page", "~a", "~b", node("+FORMAT", kind=NodeKind.VALUE, added=6)], ["page>a", "page>b", *uses])
    assert {"a>FORMAT", "b>FORMAT"} <= set(arrows(diagram))


def test_a_changed_test_function_is_not_denied():
    diagram = draw([file_node("~coverage.out", added=900), node("~test_a", "tests/test_a.py", test=True)])
    assert diagram.caption.endswith("No changed function was found outside tests.")


def test_says_that_the_boxes_are_a_part_if_much_is_outside_them():
    files = [file_node(f"~views{n}/page.html", added=10) for n in range(10)]
    assert draw(["~pay", *files]).caption.startswith("Part of the change is to")
    assert "Part" not in draw(["~pay", files[0]]).caption


def test_a_replacement_across_many_files_is_not_drawn_as_the_few_functions_that_have_it():
    nodes = ["~info", *(file_node(f"~part{n}/a.go") for n in range(30))]
    repeat = RepeatedEdit(old="server/", new="server/v2/", lines=60, path="part0/a.go", line=1)
    review = a_review(map=ChangeMap(nodes=review_of(nodes).map.nodes, repeated_edits=[repeat]))
    diagram = where_it_sits(review.but(files=[FileSummary(path="part0/a.go", status="modified", added=62)]))
    assert diagram.is_one_line
    assert diagram.caption.endswith("Most added lines replace `server/` with `server/v2/`.")


def test_unjoined_boxes_of_an_outlined_language_come_with_a_warning():
    nodes = [node("~pay", "app/pay.rb"), node("~charge", "app/charge.rb")]
    partly_read = [PartlyRead(path=each.path, coverage="outlined") for each in nodes]
    apart = ChangeMap(nodes=nodes, partly_read=partly_read)
    assert where_it_sits(a_review(map=apart)).notes == [
        "**Arrows may be missing:** not every call in `.rb` files is followed."
    ]
    assert where_it_sits(a_review(map=apart.but(edges=[edge("pay>charge")]))).notes == [MORE_CALLERS]


def test_a_large_file_is_not_hidden_in_its_folder_and_a_folder_names_its_largest_files():
    small = [node(f"+f{n}_{m}", f"app/part{n}/file{m}.py", added=20 + m) for n in range(6) for m in range(6)]
    diagram = draw([*small, *(node(f"+run{n}", "app/part0/manager.py", added=50) for n in range(3))])
    drawn = {box.label: box for box in diagram.loose_boxes}
    assert "manager.py" in drawn
    folder = drawn["part1/file5.py and 5 more files"]
    assert (rows(folder), folder.details) == (["+ file5.py", "+ file4.py", "and 4 more files"], ["in app/part1/"])


def test_a_folder_whose_start_is_left_out_says_so():
    [box] = draw([node("~run", "app/core.py"), file_node("~docs/src/parts/icons.astro", added=5)]).loose_boxes[1:]
    assert box.details[0] == "in …/src/parts/"


def test_a_module_that_only_wraps_a_new_class_has_no_box():
    diagram = draw([node("+Api", kind=NodeKind.TYPE), "+Api.run", "~other"])
    assert {box.label for box in diagram.loose_boxes} == {"Api.run", "other"}


def test_a_changed_box_stands_apart_only_if_no_call_joins_it():
    steps = [node(f"~step{n}", added=20) for n in range(7)]
    diagram = draw([*steps, "+tiny", "+apart"], [*(f"step0>step{n}" for n in range(1, 7)), "+step1>tiny"])
    assert "step1>tiny" in arrows(diagram)
    assert [box.label for box in diagram.loose_boxes] == ["apart"]


def test_a_vue_files_markup_is_in_its_box_and_its_methods_are_named_after_the_file():
    change_map = ChangeMap(
        nodes=[node("~default.methods.submit", "app/form.vue")],
        partly_read=[PartlyRead(path="app/form.vue", coverage="scripts_only")],
    )
    files = [FileSummary(path="app/form.vue", status="modified", added=9)]
    diagram = where_it_sits(a_review(map=change_map).but(files=files))
    assert [box.label for box in diagram.loose_boxes] == ["form.vue"]
    assert diagram.loose_boxes[0].details == ["in app/", "+9"]
    assert rows(diagram.loose_boxes[0]) == ["~ form.submit"]


def test_a_table_behind_a_call_is_drawn_only_if_the_call_is_new():
    nodes = ["~run", "load", node("feeds", kind=NodeKind.TABLE)]
    query = edge("load>feeds", kind=EdgeKind.DATA)
    assert "feeds" in boxes(draw(nodes, ["+run>load", query]))
    assert "feeds" not in boxes(draw(nodes, [edge("run>load", meets_edit=True), query]))


def test_a_call_that_gets_no_arrow_in_a_full_picture_is_mentioned(monkeypatch):
    monkeypatch.setattr("reviewd.pages.diagrams.selection.MAX_BOXES", 2)
    diagram = draw([node("~a", added=30, entry="main"), node("~b", added=20), "~c"], ["a>b", "b>c"])
    assert diagram.notes == ["**Not every arrow is drawn,** such as `b` → `c`."]


def test_a_function_that_stands_apart_is_said_to_have_no_caller_only_if_that_is_certain():
    route = node("~show", entry="GET /a")
    assert draw([route, "+Asset.name"]).notes == [MORE_CALLERS]
    assert draw([route, node("+Asset.name", callers_complete=True)]).notes == []


def test_the_users_of_a_type_that_is_used_everywhere_are_counted_and_not_drawn():
    routes = [node(f"show{n}", entry=f"GET /{n}") for n in range(20)]
    diagram = draw([node("~User", kind=NodeKind.TYPE), *routes], [f"show{n}>User" for n in range(20)])
    assert (diagram.flows, list(undrawn(diagram))) == ([], ["at least 20 uses of the changed code"])


def test_new_functions_in_old_files_do_not_make_their_folder_new():
    new = [node(f"+f{n}_{m}", f"app/part{n}/file{m}.py", added=20) for n in range(6) for m in range(6)]
    assert {box.mark for box in draw(new).loose_boxes} == {Mark.CHANGED}


def test_a_changed_table_stands_for_its_migration():
    table = node("~orders", "app/models.py", kind=NodeKind.TABLE, added=0)
    migration = node("+Migration", "app/migrations/0002_total.py", kind=NodeKind.TYPE, added=12)
    assert draw([table, migration]).caption.startswith("The change is to the table `orders`.")


def test_a_renamed_function_has_no_new_calls():
    rename = contract("api", "save", "renamed", old_name="sav", node="save")
    diagram = draw(["~pay", "+save", "-sav"], ["+pay>save", "-pay>sav"], contracts=[rename])
    assert {name: arrow.mark for name, arrow in arrows(diagram).items()} == {"pay>save": Mark.UNCHANGED}


def test_a_few_of_the_many_routes_that_a_client_has_always_used_are_not_drawn():
    routes = [node(f"get{n}", entry=f"GET /{n}") for n in range(5)]
    requests = [edge(f"Page>get{n}", kind=EdgeKind.HTTP) for n in range(5)]
    assert set(boxes(draw(["~Page", *routes], requests[:2]))) == {"Page", "get0", "get1"}
    assert draw(["~Page", *routes], requests).flows == []


def test_a_function_whose_body_stays_under_a_new_name_is_one_changed_box():
    nodes = [
        node("-serve", end_line=9, successor="fallback"),
        node("+fallback", end_line=9, added=1),
        "~run",
        node("+other", added=3),
    ]
    diagram = draw(nodes, ["-run>serve", "+run>fallback", "+run>other"])
    assert {label: box.mark for label, box in boxes(diagram).items()} == {
        "run": Mark.CHANGED,
        "fallback": Mark.CHANGED,
        "other": Mark.ADDED,
    }
    assert (boxes(diagram)["fallback"].details[0], arrows(diagram)["run>fallback"].mark) == ("was serve", "unchanged")


def test_another_subclasss_user_does_not_reach_the_change_through_their_base():
    base = [node(name, "app/worker.py") for name in ("Worker.run", "Worker.process")]
    jobs = [node(f"{name}_job", f"app/{name}.py", entry=f"job {name}") for name in ("mail", "sms")]
    calls = ["mail_job>Worker.run", "sms_job>Worker.run", "Worker.run>Worker.process"]
    dispatch = edge("Worker.process>Mail.process", kind=EdgeKind.DISPATCH)
    diagram = draw([*base, *jobs, node("~Mail.process", "app/mail.py")], [*calls, dispatch])
    assert {"mail_job", "sms_job"} & set(boxes(diagram)) == {"mail_job"}


def test_a_long_way_through_an_interface_is_not_certain():
    nodes = [node("main", entry="main"), "a", "Store.save", "Disk.save", "b", "~write"]
    calls = ["main>a", "a>Store.save", edge("Store.save>Disk.save", kind=EdgeKind.DISPATCH), "Disk.save>b", "b>write"]
    assert arrows(draw(nodes, calls))["main>b"].label == "may reach"


def test_a_route_is_not_said_to_have_no_caller():
    assert draw([node("~create", entry="POST /a")]).caption == "The change is to `create` in `app/core.py`."


def test_every_drawn_caller_through_an_interface_has_its_arrow():
    calls = ["serve>header", "serve>query", "header>Users.get", "query>Users.get"]
    nodes = [node("serve", entry="GET /"), "header", "query", "Users.get", "~Store.get"]
    diagram = draw(nodes, [*calls, edge("Users.get>Store.get", kind=EdgeKind.DISPATCH)])
    assert {"header>Store.get", "query>Store.get"} <= arrows(diagram).keys()


def test_a_changed_page_is_not_joined_to_another_route_while_its_own_request_is_unknown():
    routes = [node("list", entry="GET /shares"), node("remove", entry="DELETE /shares")]
    nodes = [node("~Shares", "web/shares.tsx"), *routes, "~load"]
    diagram = draw(nodes, ["list>load", edge("Shares>remove", kind=EdgeKind.HTTP)])
    assert set(boxes(diagram)) == {"list", "load"}
    assert diagram.notes == ["**Arrows may be missing:** not every request is matched to its route."]


def test_a_function_that_only_shares_its_shape_with_a_removed_one_is_new():
    nodes = [node("-save_context", end_line=19, removed=9), node("+save_title", end_line=15, added=5)]
    assert {box.mark for box in draw(nodes).loose_boxes} == {Mark.ADDED, Mark.REMOVED}


def test_an_unedited_method_of_a_renamed_type_neither_comes_nor_goes():
    nodes = ["~view", node("-AddForm.value", removed=0), node("+Form.value", added=0)]
    diagram = draw(nodes, ["-view>AddForm.value", "+view>Form.value"])
    assert diagram.caption.startswith("The change is to `view` in")


def test_a_route_is_not_named_as_the_way_in_if_the_picture_has_another():
    by_slug = node("by_slug", entry="GET /{slug}")
    assert "The flow runs" not in draw([by_slug, node("~ping", entry="GET /ping")], ["by_slug>ping"]).caption
    assert "The flow runs" not in draw([by_slug, "~on_mail", "+match"], ["+by_slug>match", "+on_mail>match"]).caption


def test_a_symbol_whose_contract_is_changed_is_not_drawn_as_added():
    diagram = draw(["~view", "+Form"], ["view>Form"], contracts=[contract("api", "Form", "changed", node="Form")])
    assert boxes(diagram)["Form"].mark is Mark.CHANGED


def test_an_unedited_member_of_a_type_that_is_renamed_with_its_file_is_not_removed():
    nodes = ["~view", node("-Old.retry", "app/old.ts", removed=0), node("+New.retry", "app/new.ts", added=0)]
    files = [FileSummary(path="app/new.ts", old_path="app/old.ts", status="renamed")]
    assert where_it_sits(review_of(nodes).but(files=files)).caption.startswith("The change is to `view` in")


def test_a_request_is_not_new_because_its_helper_is_inlined():
    nodes = ["~Form", "-load", "fetch", node("list", entry="GET /list")]
    edges = ["-Form>load", "-load>fetch", "+Form>fetch", edge("fetch>list", kind=EdgeKind.HTTP)]
    requests = [arrow for arrow in arrows(draw(nodes, edges)).values() if arrow.is_request]
    assert [arrow.mark for arrow in requests] == [Mark.UNCHANGED]


def test_a_route_is_not_named_as_the_way_in_if_some_callers_are_not_drawn():
    callers = [f"caller{n}" for n in range(9)]
    edges = [f"{name}>send" for name in ("bot", *callers)]
    assert "The flow runs" not in draw([node("bot", entry="POST /bot"), "~send", *callers], edges).caption
