"""The facts that "Before and after" draws on: calls in their order, moves, and repeated edits."""

from reviewd.changemap.maps import map_change

STORE = "def check(): pass\ndef save(): pass\ndef guard(view): pass\n"
IMPORTS = "import redis\nfrom store import check, guard, save\n\n"


def test_a_functions_calls_are_listed_in_order_at_both_commits(mapped):
    before = {"store.py": STORE, "pay.py": IMPORTS + "def pay():\n    check()\n    save()\n"}
    after = {"pay.py": IMPORTS + "@guard\ndef pay():\n    save()\n    print(1)\n    redis.Redis().ping()\n"}
    [order] = mapped(before, after).call_orders
    assert [call.target for call in order.before] == ["store.py::check", "store.py::save"]
    assert [(call.name, call.is_decorator) for call in order.after[:2]] == [("guard", True), ("save", False)]
    assert {(call.name, call.package) for call in order.after[2:]} == {
        ("redis.Redis", "redis"),
        ("ping", "redis"),
    }


def test_a_symbol_that_moves_unchanged_is_recorded(mapped):
    total = "def total(prices):\n    return sum(prices)\n"
    before = {"a.py": f"LIMIT = 1\n{total}", "b.py": "RATE = 2\n"}
    [move] = mapped(before, {"a.py": "LIMIT = 1\n", "b.py": f"RATE = 2\n{total}"}).moves
    assert (move.name, move.old_path, move.path, move.line) == ("total", "a.py", "b.py", 2)


def test_a_replacement_counts_only_where_it_is_the_only_edit(mapped):
    before = "a = x.old\nb = y.old + z.old\nc(old)\nd = old + 1\n"
    after = before.replace("old", "new").replace("+ 1", "+ 2")
    [edit] = mapped({"a.py": before}, {"a.py": after}).repeated_edits
    assert (edit.old, edit.new, edit.lines, edit.line) == ("old", "new", 3, 1)


def test_a_second_call_of_one_function_is_listed(mapped):
    pay = IMPORTS + "def pay():\n    check()\n    save()\n    check()\n"
    [order] = mapped({"store.py": STORE, "pay.py": pay}, {"pay.py": pay.replace("    check()\n", "", 1)}).call_orders
    assert [(call.name, call.line) for call in order.before] == [("check", 5), ("save", 6), ("check", 7)]
    assert [call.name for call in order.after] == ["save", "check"]


def test_inserted_text_is_a_replacement_of_the_word_before_it(mapped):
    before = {f"{name}.txt": f"use example/server/{name}\n" for name in "abc"}
    after = {path: text.replace("server/", "server/v2/") for path, text in before.items()}
    [edit] = mapped(before, after).repeated_edits
    assert (edit.old, edit.new, edit.lines, edit.files) == ("server/", "server/v2/", 3, 3)


def test_code_that_leaves_an_inline_module_together_still_finds_its_type(mapped):
    code = "pub struct Reply {\n    path: u8,\n}\npub fn insert() -> Reply {\n    Reply { path: 1 }\n}\n"
    before = {"Cargo.toml": '[package]\nname = "a"\n', "src/lib.rs": f"mod json {{\n{code}}}\n"}
    found = mapped(before, {"src/lib.rs": "mod api;\n", "src/api.rs": code})
    assert [move.name for move in found.moves] == ["Reply", "insert"]
    assert "src/lib.rs::json.Reply" not in {edge.target for edge in found.edges if edge.change != "removed"}


def test_a_call_is_flagged_if_the_other_commit_has_its_name_in_a_form_that_was_not_resolved(mapped):
    before = {"store.py": STORE, "pay.py": IMPORTS + "def pay(db):\n    db.save()\n"}
    found = mapped(before, {"pay.py": "\n" + IMPORTS + "def pay(db):\n    check()\n    save()\n"})
    assert [(call.name, call.is_named_on_both_sides) for call in found.call_orders[0].after] == [
        ("check", False),
        ("save", True),
    ]
    assert [node.old_lines for node in found.nodes if node.name == "pay"] == [(4, 5)]


def names_after(found):
    return [call.name for order in found.call_orders for call in order.after]


def test_calls_are_named_as_in_the_source_and_a_literal_is_none(mapped):
    body = 'file, _ := os.CreateTemp("", "")\nfile.Name()\n_ = box{}\n_ = http.Client{}\n'
    source = f'package a\nimport ("os"; "net/http")\ntype box struct{{}}\nfunc run() {{\n{body}}}\n'
    assert names_after(mapped({}, {"a.go": source})) == ["os.CreateTemp", "file.Name"]


def test_a_hooks_result_is_not_named_after_the_hook(mapped):
    body = "const go = useNavigate()\nconst [query] = useSearchParams()\ngo(query.get('a'))\n"
    source = f"import {{ useNavigate, useSearchParams }} from 'router'\nfunction Page() {{\n{body}}}\n"
    assert names_after(mapped({}, {"a.ts": source})) == ["useNavigate", "useSearchParams", "query.get"]


def test_a_node_has_the_lines_of_each_edited_overload(mapped):
    source = "class A {\n  int get(int a) { return %d; }\n  int get(long a) { return %d; }\n}\n"
    [get] = [node for node in mapped({"A.java": source % (1, 2)}, {"A.java": source % (3, 4)}).nodes if node.added]
    assert (get.line, get.old_lines, get.other_definitions) == (3, (3, 3), (("old", 2, 2), ("new", 2, 2)))


def test_a_replacement_is_not_counted_in_a_skipped_file(indexed):
    before = dict.fromkeys(["a.txt", "uv.lock"], "a old\nb old\nc old\n")
    index = indexed(before, {path: text.replace("old", "new") for path, text in before.items()})
    [edit] = map_change(index, skipped={"uv.lock"}).repeated_edits
    assert (edit.lines, edit.files) == (3, 1)
