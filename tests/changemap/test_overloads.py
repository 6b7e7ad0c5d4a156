"""A name with several definitions is compared like with like."""

import pytest

OF_INT = "  void get(int a) { one(); }\n"
OF_LIST = "  void get(List<String> names) { two(); two(); }\n"


def java(*methods):
    return {"T.java": "class T {\n  void one() {}\n  void two() {}\n  void three() {}\n" + "".join(methods) + "}\n"}


def signatures(change_map):
    return [(node.old_signature, node.signature) for node in change_map.nodes if node.old_signature]


def calls(change_map):
    [order] = change_map.call_orders
    return [[call.name for call in side] for side in (order.before, order.after)]


def test_a_deleted_overload_alters_no_signature_and_adds_no_call(mapped):
    found = mapped(java(OF_INT, OF_LIST), java(OF_INT))
    assert signatures(found) == []
    assert calls(found) == [["T.two", "T.two"], []]


def test_an_overload_is_compared_with_itself_while_another_goes(mapped):
    found = mapped(java(OF_INT, OF_LIST), java(OF_INT.replace("one();", "one(); three();")))
    assert signatures(found) == []
    assert calls(found) == [["T.one", "T.two", "T.two"], ["T.one", "T.three"]]


def test_the_altered_signature_is_paired_with_its_own_successor(mapped):
    after = java(OF_INT.replace("int", "long"), OF_LIST.replace("two();", "three();"))
    assert signatures(mapped(java(OF_INT, OF_LIST), after)) == [("void get(int a)", "void get(long a)")]


def test_an_unlike_overload_does_not_succeed_a_deleted_one(mapped):
    assert signatures(mapped(java(OF_INT, OF_LIST), java(OF_INT, "  int get(char c) { return 3; }\n"))) == []


@pytest.mark.parametrize(
    ("path", "kept", "deleted"),
    [
        ("a.py", "class A:\n    @property\n    def x(self): ...\n", "    @x.setter\n    def x(self, value): ...\n"),
        ("a.ts", "function f(a: string): void\n", "function f(a: number, b: number): void\n"),
        ("a.rs", "#[cfg(unix)]\nfn f(mode: u32) {}\n", "#[cfg(windows)]\nfn f(_: u32) {}\n"),
        ("a.kt", "fun f(a: Int) {}\n", "fun f(a: String) {}\n"),
    ],
)
def test_a_deleted_twin_alters_no_signature(mapped, path, kept, deleted):
    found = mapped({path: kept + deleted}, {path: kept})
    assert [node.change for node in found.nodes] == ["changed"]
    assert signatures(found) == []


def test_a_function_that_becomes_exported_is_one_changed_symbol(mapped):
    source = "package a\n\nfunc %s(url string) int {\n\tsize := len(url)\n\treturn size + %d\n}\n"
    found = mapped({"a.go": source % ("fetch", 1)}, {"a.go": source % ("Fetch", 2)})
    assert [(node.name, node.change, node.old_id) for node in found.nodes] == [("Fetch", "changed", "a.go::fetch")]
    assert found.moves == []
