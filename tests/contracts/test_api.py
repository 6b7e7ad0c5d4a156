import pytest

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


def test_the_props_of_an_exported_component_are_public(api):
    template = "interface Props {\n  PART\n}\nexport function Chart(props: Props) {}\n"
    [contract] = api("tsx", template.replace("PART", "a: string"), template.replace("PART", "a?: string"))
    assert (contract.name, contract.parts_added) == ("Props", ["a?: string"])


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
    assert [contract.name for contract in api("ts", source % ("a", "a"), source % ("b", "b"))] == ["Chart"]


def test_a_field_that_moves_to_a_base_class_is_not_removed(api):
    before = "class Base:\n    pass\nclass Order(Base):\n    secret = 1\n    old = 2\n"
    after = "class Base:\n    secret = 1\nclass Order(Base):\n    pass\n"
    assert [each.parts_removed for each in api("py", before, after) if each.name == "Order"] == [["old"]]
