import pytest

from reviewd.contracts import find_contracts

USERS = {"py": "use.py", "ts": "use.ts", "tsx": "use.tsx", "go": "use.go", "java": "Use.java", "rs": "use_.rs"}
USERS |= {"cs": "Use.cs", "rb": "use.rb", "kt": "Use.kt", "php": "use.php", "swift": "Use.swift"}


@pytest.fixture
def api(contracts):
    """The API contracts of an edit to one file, whose names another file mentions."""

    def found(suffix, before, after):
        user = {f"shop/{USERS[suffix]}": "Order; total; Chart; Total; sum_up;\n"}
        result = contracts({f"shop/Order.{suffix}": before, **user}, {f"shop/Order.{suffix}": after})
        return [each for each in result if each.kind == "api"]

    return found


@pytest.mark.parametrize(
    ("suffix", "template", "old", "new"),
    [
        ("py", "def total(order, PART):\n    pass\n", "tax=0", "rate: float = 1"),
        ("py", "class Order:\n    id: int\n    PART = 0\n", "price: int", "cents: int"),
        ("ts", "export interface Order {\n  id: string\n  PART;\n}\n", "price: number", "cents?: number"),
        ("ts", "export type Order = 'a' | PART\n", "'b'", "'c'"),
        ("tsx", "export function Chart({ a }: {\n a: string;\n // Why.\n PART }) {}\n", "b: number", "c?: Kind"),
        ("tsx", "export const Chart = ({ a, PART }) => null\n", "b", "c = 1"),
        ("go", 'package shop\ntype Order struct {\n\tID int\n\tPART `json:"x"`\n}\n', "Price int", "Cents int64"),
        ("go", "package shop\nfunc Total(a, b int, PART) error { return nil }\n", "c string", "d bool"),
        ("java", "public class Order {\n public int total(int a, PART) { return 1; }\n}\n", "int b", "long c"),
        ("rs", "pub struct Order {\n    id: u8,\n    pub PART,\n}\n", "price: u32", "cents: u64"),
        ("cs", "public class Order {\n public PART { get; set; }\n}\n", "int Price", "long Cents"),
        ("rb", "class Order\n  def total(a, PART)\n  end\nend\n", "b", "c: 1"),
        ("kt", "fun total(a: Int, PART) {}\n", "b: Int", "c: Long"),
        ("php", "<?php\nfunction total($a, PART) {}\n", "$b", "int $c"),
    ],
)
def test_a_changed_declaration_shows_only_what_comes_and_goes(api, suffix, template, old, new):
    [contract] = api(suffix, template.replace("PART", old), template.replace("PART", new))
    assert (contract.change, contract.parts_removed, contract.parts_added) == ("changed", [old], [new])
    assert (contract.before, contract.after) == (old, new)


@pytest.mark.parametrize(
    ("suffix", "before", "after"),
    [
        ("py", "def total(a, b):\n    return 1\n", "def total(\n    a,\n    b,\n):\n    return 2\n"),
        ("py", "def _total(a):\n    pass\n", "def _total(b):\n    pass\n"),
        ("py", "def unused(a):\n    pass\n", "def unused(b):\n    pass\n"),
        ("ts", "function total(a) {}\nexport {}\n", "function total(b) {}\nexport {}\n"),
        ("go", "package shop\ntype Order struct{ a int }\n", "package shop\ntype Order struct{ b int }\n"),
        ("cs", "public class Order { private void Total(int a) {} }", "public class Order { private void Total() {} }"),
    ],
)
def test_a_body_a_layout_or_a_private_name_is_no_contract(api, suffix, before, after):
    assert api(suffix, before, after) == []


def test_a_removed_type_stands_for_its_members(api):
    [contract] = api("cs", "public class Order {\n public int Total() => 1;\n}\n", "")
    assert (contract.change, contract.name, contract.node) == ("removed", "Order", "shop/Order.cs::Order")


def test_a_function_with_a_new_name_and_its_old_body_is_renamed(api):
    [contract] = api("py", "def total(a):\n    return a + 1\n", "def sum_up(a):\n    return a + 1\n")
    assert (contract.change, contract.old_name, contract.name) == ("renamed", "total", "sum_up")


def test_props_that_are_not_exported_are_listed_under_their_component(api):
    template = "interface Props {\n  PART\n}\nexport function Chart(props: Props) {}\n"
    [contract] = api("tsx", template.replace("PART", "a: string"), template.replace("PART", "a?: string"))
    assert (contract.name, contract.parts_added) == ("Chart", ["a?: string"])


def test_parameters_in_another_order_are_a_change(api):
    [contract] = api("py", "def total(a, b):\n    pass\n", "def total(b, a):\n    pass\n")
    assert (contract.before, contract.after) == ("a, b", "b, a")


def test_a_field_that_becomes_a_getter_does_not_go(api):
    before = "export class Socket {\n  state: number\n}\n"
    after = "export class Socket {\n  get state(): number {\n    return 1\n  }\n}\n"
    assert [contract.name for contract in api("ts", before, after) if contract.parts_removed] == []


def test_a_ruby_module_that_is_opened_again_is_not_new(contracts):
    new = {"app/api/tools.rb": "module Api\n  class Tools\n  end\nend\n"}
    assert [each.name for each in contracts({"app/use.rb": "Api::Tools.new\n"}, new)] == ["Api.Tools"]


def test_a_ruby_class_with_a_qualified_name_has_its_base(api):
    [contract] = api("rb", "class Shop::Order < Base\nend\n", "class Shop::Order < Admin::Base\nend\n")
    assert (contract.parts_removed, contract.parts_added) == (["extends Base"], ["extends Admin::Base"])


def test_an_assignment_to_a_part_of_a_field_is_no_field(api):
    order = "class Order:\n    total = Field()\n"
    assert api("py", order + "    total.widget['class'] = 'wide'\n", order) == []


def test_a_kotlin_parameter_keeps_its_default_and_modifiers(api):
    [total] = api("kt", "fun total(a: Int = 1) {}\n", "fun total(a: Int = 2, vararg rest: Int) {}\n")

    assert (total.before, total.after) == ("a: Int = 1", "a: Int = 2, vararg rest: Int")


def test_a_class_attribute_that_is_now_set_on_the_instance_is_not_removed(api):
    init = "    def __init__(self):\n        self.id = 1\n"
    assert (
        api("py", f"class Order:\n    paid = False\n{init}", f"class Order:\n{init}        self.paid = False\n") == []
    )


def test_a_callbacks_parameter_is_a_part_of_its_interface_and_not_a_result(api):
    source = "export interface Order {\n  total: (%s) => void\n}\n"
    [contract] = api("ts", source % "", source % "tax: number")
    assert (contract.name, contract.parts_added) == ("Order", ["total: (tax: number) => void"])


def test_an_implemented_interface_is_told_from_a_base_class(api):
    [contract] = api("ts", "export class Order implements Sale {}\n", "export class Order extends Base {}\n")
    assert (contract.parts_removed, contract.parts_added) == (["implements Sale"], ["extends Base"])


def test_what_configures_the_wrapper_of_a_default_export_is_not_public(api):
    source = "const total = (%s) => 1\nconst Chart = (%s) => 1\nexport default connect(total)(Chart)\n"
    assert [contract.name for contract in api("ts", source % ("a", "a"), source % ("a, b", "a, b"))] == ["Chart"]


def test_a_field_that_moves_to_a_base_class_is_not_removed(api):
    before = "class Base:\n    pass\nclass Order(Base):\n    secret = 1\n    old = 2\n"
    after = "class Base:\n    secret = 1\nclass Order(Base):\n    pass\n"
    assert [each.parts_removed for each in api("py", before, after) if each.name == "Order"] == [["old"]]


def rows(contracts):
    return [(each.change, each.name, each.parts_removed, each.parts_added) for each in contracts]


@pytest.mark.parametrize(
    ("path", "plain", "other"),
    [
        ("a/Order.svelte", "<script>\nexport let total;\n</script>", "<script>\nlet {total} = $props();\n</script>"),
        ("a/order.ts", "export const total = 1\n", "export const { total } = make()\n"),
        ("a/order.ts", "export function total() {}\n", "export { total } from 'library'\n"),
        ("a/order.py", "def total():\n    pass\n", "from library import total\n"),
        ("a/order.rs", "pub fn total() {}\n", "pub use library::{other, total};\n"),
    ],
)
@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_name_that_its_file_has_in_another_form_neither_comes_nor_goes(contracts, path, plain, other, is_reversed):
    before, after = (other, plain) if is_reversed else (plain, other)
    users = {f"a/use.{suffix}": "order; total;\n" for suffix in ("ts", "py", "rs")}
    assert contracts({path: before, **users}, {path: after}) == []


def test_a_name_that_is_only_imported_or_local_is_removed(api):
    after = "import { total } from 'library'\nexport function f() {\n  const { total } = g()\n}\n"
    assert rows(api("ts", "export function total() {}\n", after)) == [("removed", "total", [], [])]


@pytest.mark.parametrize("suffix", ["java", "cs"])
def test_a_constructor_has_its_own_parameters(api, suffix):
    source = "public class Order {\n public Order(%s) {\n  this.day = new %s();\n }\n}\n"
    [contract] = api(suffix, source % ("", "Date"), source % ("int id", "Day"))
    assert (contract.parts_removed, contract.parts_added) == ([], ["int id"])


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("ts", "export function unused(a: %s) {}\n"),
        ("java", "public class Order {\n public void setDay(%s a) {}\n}\n"),
    ],
)
def test_a_changed_signature_that_is_marked_public_needs_no_user(api, suffix, source):
    assert [each.change for each in api(suffix, source % "Date", source % "Day")] == ["changed"]


def test_a_value_that_becomes_a_function_is_changed(api):
    found = api("ts", "export const total = wrap(1)\n", "export const total = (a: string) => wrap(a)\n")
    assert rows(found) == [("changed", "total", ["total = wrap(…)"], ["total(a: string)"])]


def test_a_private_function_that_gets_a_public_name_is_added(api):
    source = "package shop\nfunc %s(a int) int {\n\tb := a + 1\n\treturn b\n}\n"
    assert rows(api("go", source % "sum", source % "Total")) == [("added", "Total", [], [])]


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("rb", "class Order\n  private\n\n  def total(%s)\n  end\nend\n"),
        ("rb", "class Order\n  private def total(%s)\n  end\nend\n"),
        ("rb", "class Order\n  def total(%s)\n  end\n  private :total\nend\n"),
        ("cs", "public class Order {\n void Total(int %s) {}\n}\n"),
    ],
)
def test_a_method_is_private_by_its_section_or_by_default(api, suffix, source):
    assert api(suffix, source % "a", source % "b") == []


def test_what_only_becomes_public_is_not_added(api):
    source = "pub struct Order {\n    PUB id: u8,\n    PUB day: u8,\n}\nPUB fn total() {}\n"
    assert rows(api("rs", source.replace("PUB ", ""), source.replace("PUB", "pub"))) == [
        ("changed", "Order", ["non-public id, day"], ["public id, day"]),
        ("changed", "total", ["non-public total"], ["public total"]),
    ]


def test_a_method_that_is_still_inherited_is_not_removed(api):
    source = "class Base:\n    def total(self):\n        pass\nclass Order(Base):\n    id = 1\n"
    assert api("py", source + "    def total(self):\n        return 2\n", source) == []


def test_a_new_base_from_a_library_may_supply_a_removed_method(contract_index):
    before = {"Order.java": "public interface Order extends Plain {\n void total();\n}\n", "Use.java": "Order; total;"}
    index = contract_index(before, {"Order.java": "public interface Order extends Rich {\n}\n"})
    assert [each.name for each in find_contracts(index)] == ["Order"]
    assert [each.path for each in index.not_examined] == ["Order.java"]


@pytest.mark.parametrize(
    ("suffix", "source", "old", "new"),
    [
        ("py", "def total(%s):\n    pass\n", "a='x', b = 1", 'a="x", b=1'),
        ("java", "public class Order {\n public void total(%s) {}\n}\n", "final int a", "int a"),
        ("rs", "pub fn total(%s) {}\n", "mut a: u8", "a: u8"),
    ],
)
def test_style_is_no_change(api, suffix, source, old, new):
    assert api(suffix, source % old, source % new) == []


def test_overloads_are_compared_one_by_one(api):
    source = "public class Order {\n public int total(int a) { return 1; }\n %s\n}\n"
    second = "public long total(%s) { return 2; }"
    assert rows(api("java", source % (second % "int a, Tax t"), source % "")) == [
        ("changed", "Order.total", ["total(int a, Tax t)"], [])
    ]


def test_an_overload_gains_a_parameter_that_another_has(api):
    source = "public class Order {\n public void total(int a) {}\n public void total(Tax t%s) {}\n}\n"
    assert rows(api("java", source % "", source % ", int a")) == [("changed", "Order.total", [], ["int a"])]


def test_a_component_and_props_of_one_name_list_each_prop_once(api):
    source = "interface Chart {\n  PROP: number\n}\nexport const Chart: FC<Chart> = ({ PROP }) => null\n"
    found = api("tsx", source.replace("PROP", "a"), source.replace("PROP", "b"))
    assert rows(found) == [("changed", "Chart", ["a: number"], ["b: number"])]


@pytest.mark.parametrize(
    ("path", "written", "generated"),
    [
        ("Order.java", "public class Order {\n public int getId() { return 1; }\n}", "@Data\npublic class Order {\n}"),
        ("order.py", "class Order:\n    def __init__(self): ...\n", "@dataclass\nclass Order:\n    pass\n"),
        (
            "order.rs",
            "pub struct Order;\nimpl Default for Order {\n    fn default() -> Self { Order }\n}\n",
            "#[derive(Default)]\npub struct Order;\n",
        ),
    ],
)
@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_method_that_an_annotation_may_make_is_not_examined(contract_index, path, written, generated, is_reversed):
    before, after = (generated, written) if is_reversed else (written, generated)
    user = {f"use_.{path.partition('.')[2]}": "order; Order; getId; default;"}
    index = contract_index({path: before, **user}, {path: after})
    assert (find_contracts(index), [each.path for each in index.not_examined]) == ([], [path])


def test_a_ruby_method_that_is_now_delegated_is_not_removed(api):
    assert api("rb", "class Order\n  def total\n  end\nend\n", "class Order\n  delegate :total, to: :a\nend\n") == []


def test_a_ruby_class_keeps_its_namespace(api):
    assert [each.name for each in api("rb", "\n", "class Admin::Order\nend\n")] == ["Admin.Order"]


JAVA = "import %s;\npublic class Order {\n public void total(%s day) {}\n}\n"
OVERLOADS = "export function total(a: A): A\nexport function total(a: B): B\nexport function total(%s) {}\n"


@pytest.mark.parametrize(
    ("suffix", "before", "after", "count"),
    [
        ("py", "def total(a: (\n A | B\n)) -> (C): pass\n", "def total(a: A | B) -> C: pass\n", 0),
        ("java", JAVA % ("java.util.Date", "Date"), JAVA % ("java.sql.Date", "java.util.Date"), 0),
        ("java", JAVA % ("java.sql.Date", "java.util.Date"), JAVA % ("java.util.Date", "Date"), 0),
        ("java", JAVA % ("java.util.Date", "Date"), JAVA % ("java.util.List", "java.sql.Date"), 1),
        ("ts", OVERLOADS % "a", OVERLOADS % "a?: A | B", 0),
        ("ts", OVERLOADS % "a", OVERLOADS.replace("B", "C") % "a", 1),
    ],
)
def test_a_signature_counts_as_its_callers_see_it(api, suffix, before, after, count):
    assert len(api(suffix, before, after)) == count


def test_an_inline_module_that_becomes_a_file_changes_no_name(contracts):
    body = "pub struct Page {\n    pub title: String,\n}\npub fn render(page: Page) {}\n"
    user = {"src/show.rs": "use crate::page::{render, Page};\n"}
    before = {"src/main.rs": f"pub mod page {{\n{body}}}\n", **user}
    assert contracts(before, {"src/main.rs": "pub mod page;\n", "src/page.rs": body}) == []


def test_a_vue_components_method_is_not_public(contracts):
    component = "<script>\nexport default {\n  methods: {\n    open() {},\n%s  },\n}\n</script>\n"
    before = {"Form.vue": component % "", "app.js": 'import Form from "./Form.vue"\nother.check()\n'}
    assert contracts(before, {"Form.vue": component % "    check() {},\n"}) == []


def test_a_member_that_the_constructor_assigned_is_not_new_as_a_field(api):
    before = "export class Order {\n  constructor() {\n    this.paid = true\n  }\n}\n"
    [contract] = api("ts", before, "export class Order {\n  paid = true\n  tax = 0\n  constructor() {}\n}\n")
    assert contract.parts_added == ["tax"]


def test_default_exports_of_two_files_are_not_one_symbol(contracts):
    before = {"proxy.js": "module.exports = function (app) {\n  app.use(1)\n}\n", "use.js": "require('./proxy')\n"}
    after = {"proxy.js": None, "vite.ts": "export default define({ port: 1 })\n", "use.js": "import v from './vite'\n"}
    assert {each.change for each in contracts(before, after) if each.kind == "api"} == {"added", "removed"}


@pytest.mark.parametrize(("export", "count"), [("", 0), ("export ", 1)])
def test_an_objects_function_is_public_only_if_the_object_is(api, export, count):
    code = export + "const Order = {\n  total: (%s) => 1,\n}\nexport const other = () => Order\n"
    assert len(api("ts", code % "", code % "tax")) == count
