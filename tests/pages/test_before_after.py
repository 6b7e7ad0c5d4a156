import pytest

from reviewd.pages.diagrams.before_after import before_and_after
from reviewd.records.changemap import ChangeMap, RepeatedEdit, SymbolMove
from reviewd.records.contract import JobAccess, NotExamined
from reviewd.records.review import FileSummary
from tests.pages.samples import a_review, call_order, contract, contracts_review, edge, file_node, node, review_of


def compare(*arguments, **fields):
    return before_and_after(review_of(*arguments, **fields))


def rows(diagram):
    """Each line of each fact as text, by its group's label."""
    return {
        group.label: [
            " ".join(span.text for span in line) for fact in group.facts for line in (fact.line, *fact.details)
        ]
        for group in diagram.groups
    }


def sides(comparison):
    signs = {"added": "+", "removed": "-", "changed": "~", "unchanged": ""}
    return [
        " ".join(signs[step.mark] + step.text or step.remark for step in side if step)
        for side in zip(*comparison.pairs, strict=True)
    ]


def test_contracts_are_listed_and_a_new_table_has_its_columns():
    diagram = before_and_after(contracts_review())
    assert rows(diagram) == {
        "column": ["channel.dialog_id → channel.chat_id", "Not updated bots/start.py lines 110, 118"],
        "route": ["+ GET /audit"],
        "package": ["flask 2.3 → 3.0"],
    }
    [table] = diagram.tables
    assert (table.name, [column.name for column in table.columns], table.warning) == ("audit", ["id"], "no migration")
    assert diagram.groups[-1].facts[0].remark[0].text == "new major version"


def test_a_bump_in_many_manifests_is_stated_once_and_their_text_is_not_shown():
    paths = [f"mod{n}/go.mod" for n in range(9)]
    bumps = [contract("package", "grpc", "changed", before="v1", after="v1.2", path=path) for path in paths]
    diagram = compare([file_node(f"~{path}", added=20) for path in paths], contracts=bumps)
    assert rows(diagram) == {"package": ["grpc v1 → v1.2"]}
    assert (diagram.caption, diagram.edits) == ("Packages change.", [])


def test_a_job_shows_only_the_access_that_comes_or_goes():
    before = JobAccess(permissions=["contents: read", "id-token: write"], triggers=["push"])
    after = before.but(permissions=["contents: read"])
    job = contract("job", "ci.yml: test", "changed", old_access=before, access=after)
    assert rows(compare([], contracts=[job])) == {"CI job": ["~ test", "permissions − id-token: write"]}


def test_public_api_shows_the_parts_that_come_and_go():
    props = contract("api", "RowProps", "changed", parts_removed=["onSave"], parts_added=["busy?: boolean"])
    assert rows(compare([], contracts=[props])) == {"exported": ["RowProps", "− onSave + busy?: boolean"]}


def test_a_round_stored_without_contracts_shows_what_differs_in_a_signature():
    changed = node("~issue", old_signature="def issue(self, order)", signature="def issue(self, order, reason=None)")
    assert rows(compare([changed])) == {"signature": ["issue", f"{changed.old_signature} → {changed.signature}"]}


def test_a_move_is_stated_once():
    files = [
        FileSummary(path=f"lib/index/{name}.go", old_path=f"lib/{name}.go", status="renamed") for name in "abcdefgh"
    ]
    moves = [SymbolMove(old_name=name, name=name, old_path="x.go", path="y.go", line=1) for name in ("T", "T.m", "f")]
    diagram = before_and_after(a_review(map=ChangeMap(moves=moves)).but(files=files))
    assert rows(diagram) == {"moved": ["8 files lib/ → lib/index/", "T, f from x.go to y.go"]}
    assert not diagram.groups[0].facts[0].remark


def test_a_rename_is_stated_once_in_place_of_its_edits():
    repeat = RepeatedEdit(old="dialog_id", new="chat_id", lines=15, path="app/core.py", line=1)
    review = a_review(map=ChangeMap(nodes=[node("~a")], repeated_edits=[repeat]))
    diagram = before_and_after(review.but(files=[FileSummary(path="app/core.py", status="modified", added=16)]))
    assert rows(diagram) == {"repeated": ["dialog_id → chat_id"]}
    assert diagram.groups[0].facts[0].remark[0].text == "at least 15 lines"
    assert diagram.replacements == {("dialog_id", "chat_id")}


def long_edit(name):
    return node(name, added=60)


def test_calls_are_shown_in_their_order_without_logging():
    order = call_order("pay", "check Logger.info charge record", "record check enqueue")
    assert sides(compare([long_edit("~pay")], orders=[order]).comparisons[0]) == [
        "check -charge record",
        "record check +enqueue",
    ]


def test_a_call_that_both_sides_make_is_not_marked_however_often_it_is_made():
    order = call_order("pay", "fail check fail charge", "check charge fail fail fail send")
    assert sides(compare([long_edit("~pay")], orders=[order]).comparisons[0]) == [
        "fail check charge",
        "check charge fail +send",
    ]


def test_a_call_is_not_new_if_the_old_text_has_its_name():
    order = call_order("pay", "check", "check account send")
    order = order.but(after=[call.but(is_named_on_both_sides=call.name != "send") for call in order.after])
    assert sides(compare([long_edit("~pay")], orders=[order]).comparisons[0]) == ["check", "check +send"]


def test_a_call_that_another_edited_function_takes_over_says_so():
    orders = [call_order("pay", "check guard", "guard"), call_order("guard", "", "check")]
    [comparison] = compare([long_edit("~pay"), "~guard"], orders=orders).comparisons
    assert comparison.pairs[0].before.remark == "now in guard"


def test_several_edited_overloads_get_no_list_of_calls():
    merged = long_edit("~pay").but(other_definitions=(("new", 50, 60),))
    assert compare([merged], orders=[call_order("pay", "check charge", "charge send")]).comparisons == []


def test_calls_of_packages_alone_are_not_compared():
    assert compare([long_edit("~page")], orders=[call_order("page", "lt@orm", "gt@orm")]).comparisons == []


def test_a_change_that_fits_is_shown_as_its_edits_and_not_as_calls():
    diagram = compare([node("~pay", added=20)], orders=[call_order("pay", "check charge log", "charge check send")])
    assert (diagram.comparisons, [edited.name for edited in diagram.edits]) == ([], ["pay"])


def test_a_template_that_holds_more_than_any_function_comes_second_and_prose_last():
    nodes = ["~a", "~b", file_node("~README.md", added=90), file_node("~page.html", added=40)]
    assert [edited.name for edited in compare(nodes).edits] == ["a", "page.html", "b", "README.md"]


def test_a_long_parameter_is_matched_by_its_name_and_not_by_its_modifiers():
    old = "private readonly endpoint: {host?: string; port?: number; pathname?: string}"
    changed = contract("api", "Client", "changed", parts_removed=[old], parts_added=["private url: string"])
    assert rows(compare([], contracts=[changed]))["exported"][1].endswith("… + private url: string")


def test_a_call_that_moves_into_a_new_function_is_not_lost():
    orders = [call_order("pay", "check charge", "prepare charge"), call_order("prepare", after="check")]
    [comparison] = compare([long_edit("~pay"), "+prepare"], ["+pay>prepare"], orders).comparisons
    assert sides(comparison) == ["-check charge", "+prepare charge"]
    assert comparison.pairs[0].before.remark == "now in prepare"


def test_many_unchanged_calls_do_not_hide_a_lost_one():
    kept = " ".join(f"step{n}" for n in range(30))
    [comparison] = compare([long_edit("~run")], orders=[call_order("run", f"{kept} check", f"{kept} skip")]).comparisons
    assert sides(comparison)[0] == "-check"


def test_the_same_calls_give_the_edit():
    diagram = compare([long_edit("~total")], orders=[call_order("total", "round", "round")])
    assert (diagram.comparisons, [edited.name for edited in diagram.edits]) == ([], ["total"])


def test_files_without_symbols_show_their_edits_the_largest_first():
    diagram = compare([file_node("~a.md"), file_node("~b.yml", added=40)])
    assert [file.path for file in diagram.edits] == ["b.yml", "a.md"]


def test_says_what_was_not_examined():
    diagram = compare([], not_examined=[NotExamined(path="urls.py", subject="routes", reason="syntax")])
    assert diagram.is_one_line
    assert diagram.notes == ["**Not examined** for routes: `urls.py`."]


def test_a_manifest_whose_edit_is_more_than_its_packages_is_shown_too():
    bump = contract("package", "webjars", "changed", before="1", after="2", path="build.gradle")
    for added, shown in ((1, []), (10, ["build.gradle"])):
        assert [
            file.path for file in compare([file_node("~build.gradle", added=added)], contracts=[bump]).edits
        ] == shown


def test_whole_files_are_listed_by_folder():
    review = review_of([file_node("-old/a.less"), file_node("-old/b.less"), node("+run", "new/c.py")])
    files = [FileSummary(path=f"old/{name}.less", status="deleted", removed=90) for name in "ab"]
    diagram = before_and_after(review.but(files=[*files, FileSummary(path="new/c.py", status="added", added=2)]))
    assert rows(diagram) == {"file": ["− a.less − b.less", "+ c.py"]}


def test_a_short_new_file_is_one_edit_and_the_rest_of_a_long_one_is_added():
    review = review_of([node("+up", "new.py"), node("+down", "new.py")])
    for size, names in ((30, ["new.py"]), (300, ["up", "down", "new.py"])):
        edits = before_and_after(review.but(files=[FileSummary(path="new.py", status="added", added=size)])).edits
        assert [(edit.name, edit.change) for edit in edits] == [(name, "added") for name in names]


def test_the_caption_says_if_tests_are_edited_too():
    assert compare(["~pay"]).caption == "The edits."
    assert compare(["~pay", node("~test_pay", test=True)]).caption == "The edits outside tests."


def test_calls_of_a_types_own_methods_are_shown_without_its_name():
    order = call_order("Job.run", "Job.load Store.save", "Store.save")
    assert sides(compare([long_edit("~Job.run")], orders=[order]).comparisons[0])[0] == "-load Store.save"


def test_what_lies_beyond_the_cut_of_a_long_parameter_neither_comes_nor_goes():
    old = "options: {isShared: boolean; url: string; size: number; ma…"
    new = "options: {isShared: boolean; size: number; mail: boolean; x…"
    changed = contract("api", "show", "changed", parts_removed=[old], parts_added=[new])
    assert rows(compare([], contracts=[changed]))["exported"] == ["show", "options: {…; url: string; … → options: {…"]


def test_a_packages_new_version_is_not_stated_again_as_a_repeated_edit():
    repeat = RepeatedEdit(old="1.0", new="1.1", lines=9, path="package.json", line=1)
    bump = contract("package", "next", "changed", before="1.0", after="1.1")
    assert list(rows(before_and_after(a_review(map=ChangeMap(repeated_edits=[repeat]), contracts=[bump])))) == [
        "package"
    ]


def test_a_method_that_is_edited_in_many_types_comes_before_a_larger_single_edit():
    commits = [node(f"~Store{n}.commit", added=10) for n in range(8)]
    diagram = compare([node("~track", added=30), *commits])
    assert [edited.name for edited in diagram.edits[:2]] == ["Store0.commit", "track"]


def test_the_caption_does_not_count_public_symbols():
    contracts = [contract("api", "pay"), contract("api", "refund"), contract("route", "GET /a")]
    assert compare([], contracts=contracts).caption == "1 route is added; declarations change."


def test_the_caption_of_contracts_says_if_there_is_more():
    removal = contract("package", "ehcache", "removed", path="build.gradle")
    diagram = compare([file_node("~build.gradle", added=6)], contracts=[removal])
    assert diagram.caption == "Packages change; the edits follow."


def test_a_workflow_named_after_tests_is_shown():
    files = [file_node(f"~.github/workflows/{name}.yml", test=name == "tests") for name in ("build", "tests")]
    assert len(compare([*files, "~pay"]).edits) == 3


def test_a_much_larger_edit_comes_before_the_function_that_calls_new_code():
    nodes = [node("~save", added=30), "+validate", node("~login", added=35, removed=100)]
    assert compare(nodes, ["+save>validate"]).edits[0].name == "login"


def test_a_call_that_an_unrelated_function_gains_has_not_moved():
    orders = [call_order("pay", "check charge", "charge"), call_order("other", after="check")]
    [comparison] = compare([long_edit("~pay"), "+other"], orders=orders).comparisons
    assert (comparison.pairs[0].before.mark, comparison.pairs[0].before.remark) == ("removed", "")


def test_calls_without_room_are_not_left_out_silently():
    kept = " ".join(f"kept{n}" for n in range(8))
    new = " ".join(f"new{n}" for n in range(12))
    [comparison] = compare([long_edit("~pay")], orders=[call_order("pay", f"old {kept}", f"{new} {kept}")]).comparisons
    assert sides(comparison) == ["-old", "+new0 +new1 +new2 +new3 +new4 +new5 and more"]


def test_a_coverage_report_is_not_the_main_edit():
    diagram = compare([file_node("~coverage/coverage.out", added=300), file_node("~views/page.html")])
    assert [edit.name for edit in diagram.edits] == ["page.html", "coverage.out"]


def test_a_new_option_with_a_callback_comes_before_edited_functions():
    nodes = [node("~load", added=20), node("+app_option", kind="value", added=12), "+set_app"]
    assert compare(nodes, [edge("+app_option>set_app", kind="reference")]).edits[0].name == "app_option"


def test_a_new_member_is_listed_once():
    props = contract("api", "Props", "changed", parts_added=["onSave?: () => void"])
    diagram = compare([], contracts=[props, contract("api", "Props.onSave")])
    assert rows(diagram) == {"exported": ["Props", "+ onSave?: () => void"]}


def test_a_renamed_function_is_one_edit():
    old, new = node("-total", end_line=20, successor="sum_prices"), node("+sum_prices", end_line=20, added=1)
    assert [(edit.name, edit.change) for edit in compare([old, new]).edits] == [("sum_prices", "changed")]


def test_a_packages_method_is_the_same_call_wherever_its_receiver_comes_from():
    order = call_order("find", "parse Parse().Find@goquery", "Document.Find@goquery")
    assert sides(compare([long_edit("~find")], orders=[order]).comparisons[0]) == [
        "-parse Parse().Find",
        "Document.Find",
    ]


def test_a_repeated_edit_of_spaces_is_not_stated():
    repeat = RepeatedEdit(old=">=", new=" >= ", lines=9, path="setup.py", line=1)
    assert rows(before_and_after(a_review(map=ChangeMap(repeated_edits=[repeat])))) == {}


def test_a_repeated_edit_that_cannot_be_read_without_its_line_is_not_stated():
    for old, new in (("email(", "email({ message }"), ("exists`", "exists`,")):
        repeat = RepeatedEdit(old=old, new=new, lines=9, path="a.ts", line=1)
        assert rows(before_and_after(a_review(map=ChangeMap(repeated_edits=[repeat])))) == {}


def test_a_renamed_binary_is_not_said_to_be_unedited():
    files = [FileSummary(path="b.gz", old_path="a.gz", status="renamed", skipped="binary")]
    [moved] = before_and_after(a_review().but(files=files)).groups
    assert moved.facts[0].remark[0].text == "not compared"


def test_the_routes_of_a_benchmark_are_listed_only_if_the_product_does_not_change():
    routes = [contract("route", "GET /a", "added", path="benchmarks/app.py")]
    assert "route" in rows(compare([file_node("~benchmarks/app.py")], contracts=routes))
    assert "route" not in rows(compare([file_node("~benchmarks/app.py"), file_node("~app.py")], contracts=routes))


def test_a_signature_has_no_row_for_formatting_or_for_a_types_full_name():
    def has_row(new, **fields):
        return "signature" in rows(compare([node("~pay", old_signature="pay(a: a.Day)", signature=new, **fields)]))

    assert has_row("pay(a: b.Day)")
    assert not has_row("pay(a: Day)")
    assert not has_row("pay(a: (a.Day))", is_cosmetic=True)


def test_a_new_function_comes_before_its_longer_helper():
    diagram = compare([node("+decode", added=30), node("+strip", line=40, added=9)], ["+strip>decode"])
    assert [each.name for each in diagram.edits] == ["strip", "decode"]


def test_a_renamed_callee_stands_beside_its_old_name():
    nodes = [long_edit("~pay"), node("~store", old_id="save")]
    [comparison] = compare(nodes, orders=[call_order("pay", "check save", "check store send")]).comparisons
    assert sides(comparison) == ["check save", "check store +send"]


@pytest.mark.parametrize("sign", [{"skipped": "minified"}, {"has_generated_header": True}])
@pytest.mark.parametrize(("folder", "has_moved"), [("out", False), ("dist", True)])
def test_a_rebuilt_bundle_has_moved_only_if_its_folder_differs(sign, folder, has_moved):
    bundle = FileSummary(path=f"{folder}/a-Dli5BpRX.js", old_path="out/a-aPjRp06p.js", status="renamed", **sign)
    source = FileSummary(path="app/core.py", status="modified", added=2)
    assert ("moved" in rows(before_and_after(a_review().but(files=[bundle, source])))) is has_moved


def test_a_change_of_modes_alone_is_said_to_edit_no_text():
    review = a_review(map=ChangeMap()).but(files=[FileSummary(path="run.sh", status="modified")])
    assert before_and_after(review).caption.startswith("No line of text is edited.")


def test_a_file_that_says_it_is_generated_is_named_where_its_code_is_left_out():
    files = [FileSummary(path="app/gen.py", status="added", added=9, has_generated_header=True)]
    review = review_of([node("+steal", "app/gen.py"), node("~pay")]).but(files=files)
    assert "Not shown (generated, it seems): `gen.py`." in before_and_after(review).notes


def test_a_moved_file_keeps_its_first_folder():
    files = [FileSummary(path="tests/a/b/Pages/Cart/T.cs", old_path="tests/a/b/Pages/T.cs", status="renamed")]
    [row] = rows(before_and_after(a_review(map=ChangeMap()).but(files=files)))["moved"]
    assert row == "tests/…/Pages/T.cs → tests/…/Pages/Cart/T.cs"
