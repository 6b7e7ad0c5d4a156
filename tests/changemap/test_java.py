import random

import pytest

from reviewd.changemap import CodeIndex, map_change, parsing
from reviewd.changemap.languages import language_of

ROOT = "src/main/java"
PAY = """package com.money;
public class Pay {
  public static void now() {}
  public static class Card { static void tap() {} }
}
"""
LEDGER = "package shop;\nclass Ledger {\n  Ledger record() { return this; }\n}\n"


@pytest.fixture
def calls(edges):
    """The edges among some classes, which have Ledger in another file of their package."""

    def found(text, kind="call"):
        files = {"shop/Ledger.java": LEDGER, "shop/A.java": f"package shop;\n{text}\n"}
        return {edge.replace("shop/A.java::", "").replace("shop/Ledger.java::", "") for edge in edges(files, kind)}

    return found


def callers(change_map):
    return {(edge.source, edge.target) for edge in change_map.edges if edge.kind == "call"}


# Packages


@pytest.mark.parametrize(
    ("imported", "call", "target"),
    [
        ("import com.money.Pay;", "Pay.now()", "Pay.now"),
        ("import com.money.*;", "Pay.now()", "Pay.now"),
        ("import static com.money.Pay.now;", "now()", "Pay.now"),
        ("import static com.money.Pay.*;", "now()", "Pay.now"),
        ("", "com.money.Pay.now()", "Pay.now"),
        ("import com.money.Pay.Card;", "Card.tap()", "Pay.Card.tap"),
        ("import com.money.Pay;", "Pay.Card.tap()", "Pay.Card.tap"),
    ],
)
def test_a_caller_is_found_however_it_imports(mapped, imported, call, target):
    pay, run = f"money/{ROOT}/com/money/Pay.java", f"app/{ROOT}/shop/Run.java"
    before = {pay: PAY, run: f"package shop;\n{imported}\nclass Run {{ void go() {{ {call}; }} }}\n"}
    assert callers(mapped(before, {pay: PAY.replace("{}", "{ return; }")})) == {(f"{run}::Run.go", f"{pay}::{target}")}


@pytest.mark.parametrize(("main", "other"), [(ROOT, "src/test/java"), (f"a/{ROOT}", f"b/{ROOT}"), ("core/src", "test")])
def test_a_package_spans_source_roots(edges, main, other):
    user = "\ufeffpackage shop;\r\nclass Run { void go(Ledger l) { l.record(); } }\r\n"
    files = {f"{main}/shop/Ledger.java": LEDGER, f"{other}/shop/Run.java": user}
    assert edges(files) == {f"{other}/shop/Run.java::Run.go -> {main}/shop/Ledger.java::Ledger.record"}


def test_of_two_classes_with_one_name_the_nearer_counts_and_a_tie_gives_none(edges):
    run = "package app;\nimport shop.Ledger;\nclass Run { void go(Ledger l) { l.record(); } }\n"
    files = {f"{module}/{ROOT}/shop/Ledger.java": LEDGER for module in "ab"}
    files |= {f"{module}/{ROOT}/app/Run.java": run for module in "bc"}
    assert edges(files) == {f"b/{ROOT}/app/Run.java::Run.go -> b/{ROOT}/shop/Ledger.java::Ledger.record"}


def test_an_import_from_a_library_hides_the_package(calls):
    assert calls("import org.other.Ledger;\nclass A { void f(Ledger l) { l.record(); } }") == set()


def test_imports_make_dependencies_between_packages(repo, home):
    files = {f"{ROOT}/org/shop/{name}/X.java": f"package org.shop.{name};\nclass X {{}}\n" for name in "bcde"}
    files[f"{ROOT}/org/shop/a/Y.java"] = (
        "package org.shop.a;\nimport org.shop.b.X;\nimport org.shop.c.*;\nimport static org.shop.d.X.y;\n"
        "/*\nimport org.shop.e.X;\n*/\nclass Y {}\n"
    )
    found = map_change(CodeIndex(repo.workspace({}, files), home.cache)).dependencies
    assert {(each.source, each.target, each.line) for each in found} == {("a", "b", 2), ("a", "c", 3), ("a", "d", 4)}


# Receivers


@pytest.mark.parametrize(
    "members",
    [
        "void f(Ledger l) { l.record(); }",
        "void f() { l.record(); } Ledger l;",
        "void f(String l) { this.l.record(); } Ledger l;",
        "void f() { L.record(); } static final Ledger L = null;",
        "void f() { Ledger k, l = null; l.record(); }",
        "void f(Ledger k) { var l = k; l.record(); }",
        "void f(Object o) { ((Ledger) o).record(); }",
        "void f(Object o) { if (o instanceof Ledger l) l.record(); }",
        "void f(Object o) { switch (o) { case Ledger l -> l.record(); } }",
        "void f(Object o) { if (o instanceof Pair(Ledger l, var r)) l.record(); }",
        "void f() { try (Ledger l = open()) { l.record(); } }",
        "void f() { try {} catch (Ledger l) { l.record(); } }",
        "void f(Ledger[] all) { all[0].record(); }",
        "void f(Ledger... all) { for (var l : all) l.record(); }",
        "void f(List<? extends Ledger> all) { all.get(0).record(); }",
        "void f(Map<String, List<Ledger>> all) { all.get(key).stream().forEach(l -> l.record()); }",
        "void f(Optional<Ledger> l) { l.orElseThrow().record(); }",
        "void f() { run((Ledger l) -> l.record()); }",
        "<T extends Comparable<T> & Ledger> void f(T l) { l.record(); }",
        "record R(Ledger l) {} void f(R r) { r.l().record(); }",
        "@Getter class B { Ledger cash; } void f(B b) { b.getCash().record(); }",
        "void f(Ledger l) { new Thread() { public void run() { l.record(); } }; }",
        "void f() { new Ledger() { void more() { record(); } }; }",
        "void f(Ledger l) { l.record(); int = ; }",
    ],
)
def test_a_receiver_of_evident_type(calls, members):
    assert calls(f"class A {{ {members} }}") - {"A.f -> Ledger"} == {"A.f -> Ledger.record"}


@pytest.mark.parametrize(
    "members",
    [
        "void f(Other l) { l.record(); }",
        "Ledger l; void f(String l) { l.record(); }",
        "Ledger l; void f() { run(l -> l.record()); }",
        "void f() { { Ledger l; } l.record(); }",
        "<Ledger> void f(Ledger l) { l.record(); }",
        "void f(List<Ledger> l) { l.record(); }",
        "void f(List<? super Ledger> l) { l.get(0).record(); }",
        "void g() {} void f() { new Thread() { void g() {} public void run() { g(); this.g(); } }; }",
    ],
)
def test_a_receiver_of_another_type(calls, members):
    assert calls(f"class A {{ {members} }}") == set()


def test_a_field_is_not_the_method_of_its_name(calls):
    text = "class A { String name; String name() {} String f() { return name; } }"
    assert "A.f -> A.name" not in calls(text, "reference")


def test_a_bare_call_goes_to_the_class_then_its_bases_then_those_around_it(calls):
    text = """class A { void record() {} void outer() {}
        class B extends Ledger {
            void f() { record(); outer(); own(); } void own() {} void g() { A.this.record(); } } }"""
    assert calls(text) == {"A.B.f -> Ledger.record", "A.B.f -> A.outer", "A.B.f -> A.B.own", "A.B.g -> A.record"}


def test_an_enum_constant_is_an_instance(calls):
    text = "enum E { X { void f() { g(); } }; void f() {} void g() {} }\nclass A { void h() { E.X.f(); } }"
    assert calls(text) == {"E -> E.g", "A.h -> E.f"}


def test_a_method_reference_is_a_reference(calls):
    found = calls("class A { void g() {} void f() { run(this::g, Ledger::record); } }", "reference")
    assert found >= {"A.f -> A.g", "A.f -> Ledger.record"}


# Hierarchies, overloads and constructors


def test_super_skips_the_override(calls):
    text = "class A extends Ledger { Ledger record() { return super.record(); } void f() { record(); } }"
    assert calls(text) == {"A.record -> Ledger.record", "A.f -> A.record"}


def test_an_interface_dispatches_to_what_implements_it_and_not_to_an_overload(calls):
    text = """interface I<T> { void take(T t); void put(int n); }
        interface J extends I<String> {}
        class A implements J { public void take(String s) {} void put(String s) {} }"""
    assert calls(text, "dispatch") == {"I.take -> A.take"}


def test_bases_are_inherited_from(calls):
    text = "interface I {}\ninterface J extends I {}\nclass A extends Ledger implements Other, J {}"
    assert calls(text, "inherit") == {"J -> I", "A -> Ledger", "A -> J"}


def test_the_number_of_arguments_chooses_an_overload(calls):
    text = (
        "class A extends Ledger { void record(int n, int... more) {} void f() { record(); } void g() { record(1); } }"
    )
    assert calls(text) == {"A.f -> Ledger.record", "A.g -> A.record"}


def test_overloads_that_disagree_return_nothing_known(calls):
    text = "class A { Ledger g(int n) {} String g(String s) {} void f() { g(x).record(); } }"
    assert calls(text) == {"A.f -> A.g"}


def test_an_edit_to_an_overload_or_its_javadoc_is_the_methods(mapped):
    text = "class A {\n  /** Old. */\n  void f(int n) {}\n  void g() {}\n  @Deprecated\n  void f() {}\n}\n"
    (node,) = mapped({"A.java": text}, {"A.java": text.replace("Old", "New").replace("int", "long")}).nodes
    assert (node.name, node.line, node.old_signature, node.signature) == ("A.f", 2, "void f(int n)", "void f(long n)")


def test_a_changed_constructor_has_its_callers(mapped):
    base = "class Base {\n  Base(int n) {}\n}\n"
    user = "class A extends Base {\n A() { super(1); }\n void f() { new Base(1); }\n void g() { run(Base::new); }\n}\n"
    found = callers(mapped({"Base.java": base, "A.java": user}, {"Base.java": base.replace("{}", "{ n++; }")}))
    assert found == {(f"A.java::A.{name}", "Base.java::Base.new") for name in ("new", "f", "g")}


@pytest.mark.parametrize(
    ("header", "method", "instead", "alarm"),
    [
        ("class A", "setName", "", True),
        ("class A", "setName", "@Setter String name;", False),
        ("class A", "equals", "", False),
        ("class A extends JpaRepository", "findAll", "", False),
    ],
)
def test_a_removed_method_is_still_used_only_if_nothing_can_stand_in(mapped, header, method, instead, alarm):
    before = {"A.java": f"{header} {{\nvoid {method}(X x) {{}}\n}}\n"}
    before["B.java"] = f"class B {{ void f(A a) {{ a.{method}(x); }} }}\n"
    edges = mapped(before, {"A.java": f"{header} {{\n{instead}\n}}\n"}).edges
    assert [edge.change for edge in edges if edge.kind == "call"] == ["unchanged" if alarm else "removed"]


def test_a_method_that_is_now_imported_is_not_missed(mapped):
    before, after = "class A {\nint abs() {}\n", "import static java.lang.Math.abs;\nclass A {\n"
    edges = mapped(*({"A.java": start + "void f() { abs(); }\n}\n"} for start in (before, after))).edges
    assert [edge.change for edge in edges] == ["removed"]


# Entry points and tests


@pytest.mark.parametrize(
    ("on_class", "method", "entry"),
    [
        ("", "public static void main(String[] a)", "main"),
        ('@RequestMapping("/pets/")', '@GetMapping(produces = "x", path = {"/{id}"}) void f()', "GET /pets/{id}"),
        ('@RequestMapping("/pets")', '@PostMapping(produces = "text/html") void f()', "POST /pets"),
        ("", '@RequestMapping(value = "/a", method = RequestMethod.PUT) void f()', "PUT /a"),
        ('@Path("pets")', '@DELETE @Path("{id}") void f()', "DELETE /pets/{id}"),
        ("", '@Scheduled(cron = "0 0 * * * *") void f()', "scheduled job"),
        ("", '@KafkaListener(groupId = "g", topics = "orders") void f()', "listener orders"),
        ('@FeignClient("pets")', '@GetMapping("/a") void f()', None),
        ("", '@GET("/a") void f()', None),
        ("public", "public void f()", None),
    ],
)
def test_entry_points(mapped_with_routes, on_class, method, entry):
    nodes = mapped_with_routes({}, {"A.java": f"{on_class} class A {{\n{method} {{}}\n}}\n"}).nodes
    assert [node.entry for node in nodes if node.kind == "function"] == [entry]


def test_what_a_module_exports_is_public(mapped):
    files = {f"{ROOT}/com/money/Pay.java": PAY, f"{ROOT}/module-info.java": "module m {\n  exports com.money;\n}\n"}
    assert {node.name for node in mapped({}, files).nodes if node.entry} == {"Pay", "Pay.now", "Pay.Card"}


def test_a_test_is_known_by_its_annotation(mapped):
    check = "package shop;\nclass Check {\n@Test void records() { new Ledger().record(); }\n}\n"
    nodes = {node.name: node for node in mapped({}, {"shop/Ledger.java": LEDGER, "shop/Check.java": check}).nodes}
    assert nodes["Check.records"].test
    assert nodes["Ledger.record"].tested


def test_damaged_source_is_read_without_failing():
    source = b"""package a ; import static a . B . * ; @ Path ( "/" ) class A < T extends B > extends C < T > {
        int [ ] x = 1 ; A ( B ... b ) { this ( 1 ) ; } enum E { X ( 1 ) { } } record R ( B b ) { R { } }
        void f ( ) { for ( var e : l ) g ( y -> y , B :: new , ( B ) a [ 0 ] . c , new D < > ( ) { int z ; } ) ; } }"""
    words, chance = source.split(), random.Random(0)
    for _ in range(300):
        damaged = b" ".join(word for word in words if chance.random() > 0.05)
        facts = parsing.parse(language_of("A.java"), ".java", damaged)
        assert all(symbol.line <= symbol.end_line for symbol in facts.symbols)
