"""A symbol that is moved, renamed or bound in another way is not plainly added or removed."""

import pytest

from reviewd.pages.diagrams.renames import with_renames
from tests.changemap.test_claims import marks, node
from tests.pages.samples import a_review

BODY = "    rows = db.load(user)\n    rows.sort(key=age)\n    cache.put(user, rows)\n"


def drawn(found):
    """The mark and the former name of each changed symbol, as the pictures have them."""
    nodes = with_renames(a_review().but(map=found, contracts=[], left_behind=[])).nodes
    changed = (one for one in nodes if one.change != "unchanged" and one.kind != "file")
    return {one.name: (one.change, (one.old_id or "").partition("::")[2]) for one in changed}


def test_an_inline_module_that_becomes_a_file_keeps_its_members(mapped):
    code = "pub struct Page;\nimpl Page {\n%sfn new() -> Self { Page }\n}\n"
    before = {"Cargo.toml": '[package]\nname = "a"\n', "src/lib.rs": "mod page {\n%s}\n" % (code % "")}
    after = {"src/lib.rs": "mod page;\n", "src/page.rs": code % "/// Makes a page that has no title yet.\n"}
    found = mapped(before, after)
    assert [move.name for move in found.moves] == ["Page", "Page.new"]
    assert marks(found)["Page.new"] == "changed"


@pytest.mark.parametrize(("name", "moves"), [("load_rows", 1), ("main", 0)])
def test_a_function_with_a_telling_name_may_be_edited_as_it_moves(mapped, name, moves):
    old = f"def {name}(user):\n{BODY}"
    new = old + "    log.info(len(rows), level, extra, when, where, why)\n    return Result(first, last, total)\n"
    assert len(mapped({"a.py": old + "A = 1\n", "b.py": "B = 2\n"}, {"a.py": "A = 1\n", "b.py": new}).moves) == moves


def test_a_function_that_takes_the_name_of_a_renamed_one_is_added(mapped):
    after = f"def _view():\n    return icon()\ndef _prompt(user):\n{BODY}"
    found = mapped({"a.py": f"def _view(user):\n{BODY}"}, {"a.py": after})
    assert drawn(found) == {"_view": ("added", ""), "_prompt": ("changed", "_view")}


def test_a_function_whose_body_is_extracted_keeps_its_name(mapped):
    after = f"def _view():\n    _prompt(me())\ndef _prompt(user):\n{BODY}"
    found = mapped({"a.py": f"def _view(user):\n{BODY}"}, {"a.py": after})
    assert drawn(found) == {"_view": ("changed", ""), "_prompt": ("added", "")}
    assert node(found, "_prompt").keeps_most_lines


def test_overloads_are_renamed_one_by_one_however_short(mapped):
    text = "class A {\n  int %s() {\n    return a;\n  }\n  int %s(int b) {\n    return b;\n  }\n  void %s(long c) {}\n"
    text += "  void put() {}\n}\n"
    found = mapped({"A.java": text % ("get", "get", "set")}, {"A.java": text % ("all", "one", "put")})
    assert drawn(found) == {
        "A.all": ("changed", "A.get"),
        "A.one": ("changed", "A.get"),
        "A.put": ("changed", "A.set"),
    }


def test_a_flag_that_replaces_another_is_no_renaming(mapped):
    found = mapped({"a.py": "DEBUG = False\n"}, {"a.py": "STRICT = False\n"})
    assert drawn(found) == {"DEBUG": ("removed", ""), "STRICT": ("added", "")}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("binding", ['const run = require("shell").run;', "if (on) {\nconst run = shell.run;\n}"])
def test_a_constant_that_is_bound_in_another_way_is_changed(mapped, binding, step):
    old, new = [f"{text}\nfunction test() {{ run(); }}\n" for text in (binding, "const run = tools.run;")][::step]
    found = mapped({"a.js": old}, {"a.js": new})
    assert drawn(found) == {"run": ("changed", "")}
    assert all(edge.change == "unchanged" for edge in found.edges)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("path", "plain", "unpacked"),
    [
        ("a.ts", "const a = one();", "const { a } = two();"),
        ("a.ts", "export const a = one();", "export const { x: [a = 1], ...rest } = two();"),
        ("a.js", "const a = one();\nconst b = one();", "const [a, ...b] = two();"),
        ("a.py", "a = one()\nb = one()", "a, b = two()"),
        ("a.py", "a = one()", "[x, (y, *a)] = two()"),
    ],
)
def test_a_constant_that_is_bound_by_unpacking_is_changed(mapped, path, plain, unpacked, step):
    old, new = [{path: f"{text}\n"} for text in (plain, unpacked)][::step]
    assert {one.change for one in mapped(old, new).nodes if one.name in ("a", "b")} == {"changed"}


@pytest.mark.parametrize("text", ["const { a: x } = y;", "const { x = a } = y;", "on(() => { const { a } = y; });"])
def test_a_key_a_default_and_a_local_do_not_succeed_a_constant(mapped, text):
    assert node(mapped({"a.js": "const a = one();\n"}, {"a.js": f"{text}\n"}), "a").change == "removed"


@pytest.mark.parametrize(("call", "is_kept"), [("put", True), ("post", False)])
def test_a_short_function_whose_lines_all_move_keeps_them(mapped, call, is_kept):
    method = "  async setItem(key, value) {\n    return binding.%s(key, value);\n  },\n"
    before = {"a.js": "on(1);\nuse(wrap([{\n" + method % "put" + "}]));\n"}
    after = {"a.js": "on(1);\n", "b.js": "const driver = {\n" + method % call + "};\n"}
    assert node(mapped(before, after), "driver.setItem").keeps_most_lines is is_kept


def test_a_definition_that_replaces_an_import_is_changed(mapped):
    user = "def title():\n    return slug(1)\n"
    found = mapped({"a.py": f"from text import slug\n{user}"}, {"a.py": f"def slug(x):\n    return x\n{user}"})
    assert drawn(found) == {"slug": ("changed", "")}


def test_lines_that_go_to_a_symbol_of_another_name_and_file_are_noted_on_both(mapped):
    before = {"a.py": f"A = 1\ndef old(user):\n{BODY}", "b.py": "B = 2\n"}
    found = mapped(before, {"a.py": "A = 1\n", "b.py": f"B = 2\ndef new(user):\n{BODY}def other():\n    go()\n"})
    assert {one.name for one in found.nodes if one.keeps_most_lines} == {"old", "new"}


def test_a_call_that_leaves_an_inner_function_is_not_new(mapped):
    save = "def save(): ...\n"
    before = f"{save}def pay():\n    def inner():\n        save()\n    inner()\n"
    found = mapped({"a.py": before}, {"a.py": f"{save}def pay():\n    save()\n"})
    order = next(order for order in found.call_orders if order.node == "a.py::pay")
    assert [call.is_named_on_both_sides for call in order.after] == [True]
    assert "added" not in {edge.change for edge in found.edges}


@pytest.mark.parametrize(
    ("old", "new", "moves"),
    [("/documents", "/drive_documents", 0), ("a.json", "b.json", 0), ("join(", "paths.join( ", 1), ("export ", "", 1)],
)
def test_a_short_symbol_moves_only_with_the_same_strings(mapped, old, new, moves):
    code = "export function uploadUrl(id) {\n  return join(root, `/templates/${id}/documents`, 'a.json')\n}\n"
    before = {"a.js": "const A = 1\n" + code, "b.js": "const B = 2\n"}
    after = {"a.js": "const A = 1\n", "b.js": "const B = 2\n" + code.replace(old, new)}
    assert len(mapped(before, after).moves) == moves
