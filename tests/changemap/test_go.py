from textwrap import dedent

import pytest

from reviewd.changemap import CodeIndex, map_change

MODULE = {"go.mod": "module example.com/shop // the shop\r\n\r\ngo 1.24\r\n"}
PAY = "package money\nfunc Pay() {}\n"
LEDGER = """package shop
type Ledger struct{}
func (l *Ledger) Record() {}
"""


@pytest.fixture
def calls(edges):
    """The edges among some declarations, which have the type Ledger in another file of their package."""

    def found(text, kind="call"):
        files = {"ledger.go": LEDGER, "a.go": f"package shop\n{dedent(text)}\n"}
        return {edge.replace("a.go::", "").replace("ledger.go::", "") for edge in edges(files, kind)}

    return found


# Packages


@pytest.mark.parametrize(
    ("folder", "spec", "call"),
    [
        ("money", '"example.com/shop/money"', "money.Pay()"),
        ("money", 'cash "example.com/shop/money"', "cash.Pay()"),
        ("money", '. "example.com/shop/money"', "Pay()"),
        ("money/v2", '"example.com/shop/money/v2"', "money.Pay()"),
        ("go-money", '"example.com/shop/go-money"', "money.Pay()"),
        ("money", '"example.com/shop/money"', "pay := money.Pay; pay()"),
    ],
)
def test_a_caller_is_found_however_it_imports(mapped, folder, spec, call):
    before = {f"{folder}/pay.go": PAY, "run.go": f"package shop\nimport {spec}\nfunc run() {{ {call} }}\n"}
    change_map = mapped(MODULE | before, {f"{folder}/pay.go": PAY.replace("{}", "{ return }")})
    calls = {(edge.source, edge.target) for edge in change_map.edges if edge.kind == "call"}
    assert calls == {("run.go::run", f"{folder}/pay.go::Pay")}


def test_the_longest_module_name_wins(edges):
    files = {
        "libs/cash/go.mod": "module example.com/shop/money\n",
        "libs/cash/pay.go": PAY,
        "money/pay.go": PAY,
        "run.go": 'package shop\nimport "example.com/shop/money"\nfunc run() { money.Pay() }\n',
    }
    assert edges(MODULE | files) == {"run.go::run -> libs/cash/pay.go::Pay"}


def test_a_name_alone_makes_no_edge(edges):
    run = 'package shop\nimport "other.org/money"\nfunc run() { money.Pay(); Pay() }\n'
    assert edges(MODULE | {"money/pay.go": PAY, "run.go": run}) == set()


def test_an_outside_test_package_has_names_of_its_own(edges):
    files = {
        "money/pay.go": PAY,
        "money/a_test.go": "package money_test\nfunc Pay() {}\n",
        "money/b_test.go": 'package money_test\nimport "example.com/shop/money"\nfunc TestB() { Pay(); money.Pay() }\n',
    }
    assert edges(MODULE | files) == {
        "money/b_test.go::TestB -> money/a_test.go::Pay",
        "money/b_test.go::TestB -> money/pay.go::Pay",
    }


def test_imports_make_dependencies_between_folders(repo, home):
    files = {f"{name}/x.go": f"package {name}\n" for name in "bcd"}
    files["a/x.go"] = dedent("""\
        package a
        import "example.com/shop/b"
        import (
            "fmt" // (not ours)
            // "example.com/shop/d"
            _ "example.com/shop/c"
        )
        var text = `
        import "example.com/shop/d"`
    """)
    found = map_change(CodeIndex(repo.workspace({}, MODULE | files), home.cache)).dependencies
    assert {(each.source, each.target, each.line) for each in found} == {("a", "b", 2), ("a", "c", 6)}


# Receivers


@pytest.mark.parametrize(
    "code",
    [
        "func run(a, b *Ledger) { b.Record() }",
        "func run() (a Ledger) { a.Record(); return }",
        "func run() { var a Ledger; a.Record() }",
        "func run() { a := &Ledger{}; a.Record() }",
        "func run() { new(Ledger).Record() }",
        "func run(a *Ledger) { (*Ledger).Record(a) }",
        "func run(a *Ledger) { go func() { defer a.Record() }() }",
        "func run(all ...Ledger) { for _, a := range all[1:] { a.Record() } }",
        "func run() { all := make(map[string]*Ledger); if a, ok := all[``]; ok { a.Record() } }",
        "func run(all chan Ledger) { select { case a := <-all: a.Record() } }",
        "func run(all iter.Seq[Ledger]) { for a := range all { a.Record() } }",
        "func run(x any) { a, _ := x.(*Ledger); a.Record() }",
        "func run(x any) { switch a := x.(type) { case *Ledger: a.Record() } }",
        "func run(open func() *Ledger) { open().Record() }",
        "func run() { for _, c := range []struct{ a Ledger }{{}} { c.a.Record() } }",
        "func open() (int, *Ledger, error)\nfunc run() { _, a, err := open(); a.Record() }",
        "func open[T any]() *Ledger\nfunc run() { a := open[int](); a, b := other(); a.Record() }",
        "var a = Ledger{}\nfunc run() { a.Record() }",
        "const (\n a Ledger = iota\n b\n)\nfunc run() { b.Record() }",
        "type Book = Ledger\nfunc run(a Book) { a.Record() }",
        "type Shelf []*Ledger\nfunc run(all Shelf) { all[0].Record() }",
        "type Opener func() Ledger\nfunc run(open Opener) { open().Record() }",
        "type Shop[T any] struct{ a, b *Ledger }\nfunc run(s Shop[int]) { s.b.Record() }",
        "type Shop struct{ *Ledger }\ntype Mall struct{ Shop }\nfunc run(m Mall) { m.Record() }",
        "type Shop struct{ *Ledger }\nfunc run(s Shop) { s.Ledger.Record() }",
    ],
)
def test_a_receiver_has_its_declared_or_evident_type(calls, code):
    assert "run -> Ledger.Record" in calls(code)


@pytest.mark.parametrize(
    "code",
    [
        "func run[Ledger any](a Ledger) { a.Record() }",
        "func run(a other.List[Ledger]) { a.Record() }",
        "func run(all map[other.Key]Ledger) { for a := range all { a.Record() } }",
        "func run(a Ledger) { { a := other.New(); a.Record() } }",
        "func run(a Ledger) { each(func(a other.T) { a.Record() }) }",
        "func run(a Ledger) { switch a := x.(type) { case other.T: a.Record() } }",
        "type Book Ledger\nfunc run(a Book) { a.Record() }",
        "type Shop struct{ Ledger; Record func() }\nfunc run(s Shop) { s.Record() }",
        "func pay() {}\nfunc run(pay func()) { pay() }",
    ],
)
def test_what_is_hidden_or_unknown_makes_no_edge(calls, code):
    assert calls(code) == set()


def test_a_local_ends_with_its_block(calls):
    assert calls("func pay() int\nfunc run() { if pay := 1; pay > 0 {}; pay := pay() }") == {"run -> pay"}


def test_methods_in_other_files_and_of_generic_types(calls):
    text = """
        type List[T any] struct{}
        func (l *List[Ledger]) Push(a Ledger) { a.Record(); l.grow() }
        func (l *List[_]) grow() {}
        func (l Ledger) Close() { l.Record() }
        func run() { (&Ledger{}).Close() }
    """
    assert calls(text) == {
        "List.Push -> List.grow",
        "Ledger.Close -> Ledger.Record",
        "run -> Ledger",
        "run -> Ledger.Close",
    }


def test_the_shallowest_embedded_method_wins(calls):
    text = """
        type Shop struct{ Ledger }
        type Tape struct{ *Mall }
        func (Tape) Record() {}
        type Mall struct{ Shop; Tape }
        func run(m Mall) { m.Record() }
    """
    assert calls(text) == {"run -> Tape.Record"}


def test_a_type_may_have_methods_in_many_files(edges):
    files = {f"m{number:02}.go": f"package shop\nfunc (l Ledger) M{number}() {{}}\n" for number in range(40)}
    files |= {"a.go": LEDGER + "func run(l Ledger) { l.M39() }\n"}
    assert edges(files) == {"a.go::run -> m39.go::Ledger.M39"}


def test_the_key_of_a_field_is_no_reference(calls):
    text = "var a = 1\nvar b = 2\nvar c = 3\nfunc run() { use(other.T{a: c}, map[int]int{b: 0}) }"
    assert calls(text, "reference") == {"run -> b", "run -> c"}


# Interfaces


def test_a_call_through_an_interface_goes_to_its_method(calls):
    text = """
        type Recorder interface{
            Record()
        }
        type Book interface{ Recorder }
        func run(b Book) { b.Record() }
        func generic[T Recorder](r T) { r.Record() }
    """
    assert calls(text) == {"run -> Recorder.Record", "generic -> Recorder.Record"}


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        ("Save(shop.Ledger, Ledger) error", {"Store.Save -> Disk.Save"}),
        (
            "Save(a, b Ledger) (err error)\nRecord()",
            {"Store.Save -> Disk.Save"},
        ),
        ("Save(Ledger) error", set()),
        ("Save(a, b Ledger) error\nLoad()", set()),
    ],
)
def test_a_type_implements_an_interface_by_having_its_methods(calls, methods, expected):
    text = f"type Store interface{{\n{methods}\n}}\ntype Disk struct{{ Ledger }}\nfunc (Disk) Save(a, b Ledger) error"
    assert calls(text, "dispatch") == expected


@pytest.mark.parametrize(
    ("declared", "own", "implements"),
    [
        ("Config", "Config", False),
        ("Config", "store.Config", True),
        ("Config", "config.Config", False),
        ("sql.Tx", "sql.Tx", True),
        ("sql.Tx", "pgx.Tx", False),
        ("sql.Tx", "Tx", True),
    ],
)
def test_two_packages_types_of_one_name_differ(edges, declared, own, implements):
    imports = 'import ("database/sql"; "x.org/pgx"; "x.org/config"; "m.org/m/store")\ntype Config struct{}\n'
    disk = f"type Tx = sql.Tx\ntype Disk struct{{}}\nfunc (Disk) Save(pgx {own}) {{}}\n"
    files = {
        "go.mod": "module m.org/m\n",
        "store/a.go": f"package store\n{imports}type Store interface{{ Save(c {declared}) }}\n",
        "disk/a.go": f"package disk\n{imports}{disk}",
    }
    assert bool(edges(files, "dispatch")) is implements


def test_a_method_does_not_override_an_embedded_one(calls):
    assert calls("type Shop struct{ Ledger }\nfunc (s Shop) Record() {}", "dispatch") == set()


# Entry points and tests


@pytest.mark.parametrize(
    ("code", "entries"),
    [
        ('mux.HandleFunc("POST /refunds", pay)', {"pay": "POST /refunds"}),
        ('mux.Handle("/x", http.HandlerFunc(pay))', {"pay": "route /x"}),
        ('r.HandleFunc("/x", pay).Methods(http.MethodPut)', {"pay": "PUT /x"}),
        ('admin.GET("/x", auth, pay)', {"pay": "GET /x"}),
        ('r.Post("/x", pay())', {"pay": "POST /x"}),
        ('s.Get("/x", func(c *C) { pay() })', {"main.GET /x": "GET /x"}),
        ('add(&cobra.Command{Use: "sync [to]", RunE: pay})', {"pay": "command sync"}),
        ('client.Post("/x", pay)', {}),
    ],
)
def test_entry_points(mapped, code, entries):
    nodes = mapped(
        {}, {"main.go": f"package main\nfunc pay() {{}}\nfunc Other() {{}}\nfunc main() {{\n{code}\n}}\n"}
    ).nodes
    assert {node.name: node.entry for node in nodes if node.entry} == {"main": "main"} | entries


def test_the_public_api_is_what_is_exported_outside_internal(mapped):
    files = {
        "ledger.go": LEDGER + "func (l Ledger) check() {}\ntype tape int\nfunc (t tape) Wind() {}\n",
        "internal/money/pay.go": PAY,
    }
    assert {node.name for node in mapped(MODULE, files).nodes if node.entry} == {"Ledger", "Ledger.Record"}


def test_a_subtest_counts_for_its_test(mapped):
    test = 'package shop\nfunc TestIt(t *testing.T) { t.Run("", func(t *testing.T) { new(Ledger).Record() }) }\n'
    nodes = mapped({"ledger_test.go": test}, {"ledger.go": LEDGER}).nodes
    assert [node.name for node in nodes if node.tested] == ["Ledger.Record"]
    assert [node.name for node in nodes if node.test] == ["TestIt"]


def test_a_file_with_syntax_errors_still_maps(mapped):
    change_map = mapped({}, {"a.go": PAY + "func run() { Pay() }\nfunc (((\n"})
    assert [(edge.source, edge.target) for edge in change_map.edges] == [("a.go::run", "a.go::Pay")]
    assert "a.go could not be parsed" in change_map.limits[0]


def test_nearer_files_with_only_the_empty_interface_do_not_hide_a_declared_one(edges):
    client = "package store\ntype Client struct{}\nfunc (c *Client) Connect() {}\nvar options interface{}\n"
    files = {f"stores/s{number}/a.go": client for number in range(14)}
    files["app/a.go"] = "package app\ntype provider interface {\n\tConnect()\n}\n"
    assert "app/a.go::provider.Connect -> stores/s0/a.go::Client.Connect" in edges(MODULE | files, "dispatch")


@pytest.mark.parametrize(
    "declaration",
    ["var a, limit = 1, 2", "const (\n\ta = `\n)`\n\tlimit = 2\n)", "var (a = 1; limit = 2)", "func limit[T any]() {}"],
)
def test_only_the_file_that_declares_a_name_is_parsed_to_resolve_it(indexed, declaration):
    before = {"b.go": "package a\nfunc other(limit string) { len(limit) }\n", "c.go": f"package a\n{declaration}\n"}
    index = indexed(before, {"a.go": "package a\nfunc run() { len(limit) }\n"})
    assert [edge.target for edge in map_change(index).edges] == ["c.go::limit"]
    assert not index.head.blobs.is_parsed(index.head.files["b.go"])
