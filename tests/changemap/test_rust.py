import random

import pytest

from reviewd.changemap import CodeIndex, map_change, parsing
from reviewd.changemap.languages import language_of

CARGO = {"Cargo.toml": '[package]\r\nname = "the-shop"\r\n'}
PAY = "pub fn pay() {}\n"
LEDGER = """pub struct Ledger;
impl Ledger {
    pub fn new() -> Self { Ledger }
    pub fn record(&self) {}
}
"""


@pytest.fixture
def calls(edges):
    """The edges among some items, which have the type Ledger from another module."""

    def found(text, kind="call"):
        files = {"src/ledger.rs": LEDGER, "src/lib.rs": f"mod ledger;\nuse ledger::Ledger;\n{text}\n"}
        return {edge.replace("src/lib.rs::", "").replace("src/ledger.rs::", "") for edge in edges(files, kind)}

    return found


def callers(change_map):
    return {(edge.source, edge.target) for edge in change_map.edges if edge.kind == "call"}


# Modules and crates


@pytest.mark.parametrize(
    ("path", "used", "call"),
    [
        ("src/a.rs", "", "crate::money::pay::pay()"),
        ("src/a.rs", "use crate::money::pay;", "pay()"),
        ("src/a.rs", "use crate::money::pay;", "pay::pay()"),
        ("src/a.rs", "use super::{money::{self, pay::{pay as settle}}};", "settle()"),
        ("src/a.rs", "use super::money::{self as cash};", "cash::pay()"),
        ("src/a.rs", "use std::io::*; use crate::money::*;", "pay()"),
        ("src/a.rs", "use crate::*;", "money::pay()"),
        ("src/a.rs", "", "use crate::money::pay; pay()"),
        ("src/a.rs", "use crate::money; use money::pay;", "pay()"),
        ("src/a/b.rs", "", "super::super::money::pay()"),
        ("src/money/card.rs", "use super::pay;", "pay()"),
        ("src/main.rs", "use the_shop::money::*; use the_shop::a;", "pay()"),
        ("tests/it.rs", "", "the_shop::money::pay()"),
        ("app/src/main.rs", "extern crate the_shop as s;", "s::money::pay()"),
        ("app/src/main.rs", "", "store::money::pay()"),
    ],
)
def test_a_caller_is_found_however_it_names_its_callee(mapped, path, used, call):
    before = CARGO | {
        "app/Cargo.toml": '[package]\nname = "app"\n[dependencies]\nstore = { package = "the-shop", path = ".." }\n',
        "src/lib.rs": "pub mod money;\nmod a;\n",
        "src/a.rs": "mod b;\n",
        "src/money/mod.rs": "pub mod pay;\nmod card;\npub use self::pay::pay;\n",
        "src/money/pay.rs": PAY,
        path: f"{used}\nfn run() {{ {call}; }}\n",
    }
    change_map = mapped(before, {"src/money/pay.rs": PAY.replace("{}", "{ return }")})
    assert callers(change_map) == {(f"{path}::run", "src/money/pay.rs::pay")}


@pytest.mark.parametrize(
    ("declared", "call", "path"),
    [
        ('#[path = "sys/unix.rs"] mod m;', "m::pay()", "src/sys/unix.rs"),
        ("mod outer { pub mod m; }", "outer::m::pay()", "src/outer/m.rs"),
        ("cfg_rt! { mod m; }", "self::m::pay()", "src/m.rs"),
    ],
)
def test_where_a_modules_file_lies(edges, declared, call, path):
    files = {"src/lib.rs": f"{declared}\nfn run() {{ {call} }}\n", path: PAY}
    assert edges(files) == {f"src/lib.rs::run -> {path}::pay"}


def test_crate_is_the_root_that_declares_the_module(edges):
    files = {"src/lib.rs": PAY, "src/main.rs": f"mod a;\n{PAY}", "src/a.rs": "fn run() { crate::pay() }\n"}
    assert edges(CARGO | files) == {"src/a.rs::run -> src/main.rs::pay"}


def test_a_manifest_may_name_the_roots(edges):
    files = {
        "Cargo.toml": '[package]\nname = "x"\nautotests = false\n[[test]]\npath = "tests/all.rs"\n',
        "broken/Cargo.toml": "[package]\nname = {{name}}\n",
        "tests/all.rs": f"mod a;\n{PAY}",
        "tests/a.rs": "fn run() { crate::pay() }\n",
    }
    assert edges(files) == {"tests/a.rs::run -> tests/all.rs::pay"}


def test_an_inline_module_sees_only_what_it_uses(calls):
    text = """fn f() { a::g() }
        mod a { pub fn g() { f() } mod b { fn h() { super::g(); super::super::f() } } }
        mod c { use super::*; fn i() { f() } }"""
    assert calls(text) == {"f -> a.g", "a.b.h -> a.g", "a.b.h -> f", "c.i -> f"}


def test_a_name_alone_makes_no_edge(edges):
    files = {"src/lib.rs": "mod m;\nuse other::pay;\nfn run() { pay(); other::m::pay() }\n", "src/m.rs": PAY}
    assert edges(files) == set()


def test_uses_make_dependencies_but_not_those_of_tests(repo, home):
    files = CARGO | {f"src/{name}.rs": PAY for name in ("lib", *"bcde")}
    files["src/a.rs"] = (
        "use crate::{b::X, c};\nfn f() {\n    use crate::d::*;\n}\n// use crate::e;\n"
        "#[cfg(test)]\nmod tests {\n    use crate::e;\n}\n"
    )
    found = map_change(CodeIndex(repo.workspace({}, files), home.cache)).dependencies
    assert {(each.source, each.target, each.line) for each in found} == {("a", "b", 1), ("a", "c", 1), ("a", "d", 3)}


# Receivers


@pytest.mark.parametrize(
    "text",
    [
        "fn f(l: &mut Ledger) { l.record() }",
        "fn f(l: Arc<Box<Ledger>>) { Arc::clone(&l).clone().record() }",
        "fn f() { let l = Rc::new(Ledger::new()); (*l).record() }",
        "fn f() { Ledger::default().record() }",
        "fn f() { let l: Ledger = make(); Ledger::record(&l) }",
        "async fn f(l: io::Result<Option<Ledger>>) { l?.unwrap().record() }",
        "fn f(l: &Mutex<Ledger>) { l.lock().unwrap().record() }",
        "fn f(l: Option<Ledger>) { if let Some(ref l) = l { l.record() } }",
        "fn f(l: Option<Ledger>) { let Some(l) = l else { return }; l.record() }",
        "fn f(l: Result<Ledger, E>) { let l = match l { Ok(l) => l, Err(_) => return }; l.record() }",
        "fn f(all: &[Ledger]) { for (_, l) in all.iter().enumerate() { l.record() } }",
        "fn f(all: Vec<Ledger>) { all[1..][0].record() }",
        "fn f(all: impl Iterator<Item = Ledger>) { all.map(|l| l.record()) }",
        "fn f(all: HashMap<K, Ledger>) { all.get(k).unwrap().record() }",
        "fn f(all: HashMap<Ledger, V>) { for (l, _) in &all { l.record() } }",
        "fn f<F>(make: F) where F: Fn() -> Ledger + Send { make().record() }",
        "struct S { record: Ledger } fn f(s: S) { s.record.record() }",
        "struct S(u8, Ledger); fn f(S(_, l): S) { l.record() }",
        "enum E { A { l: Ledger } } fn f(e: E) { match e { E::A { l, .. } => l.record() } }",
        "type Book = Ledger; static B: Book = x; fn f() { B.record() }",
        'fn f(l: Ledger) { assert_eq!(1, vec![l.record()], "{}", x) }',
        'fn f(l: Ledger) { println!("{x}", x = l.record()) }',
        "fn f(l: Ledger) { l.record(); let = ; }",
    ],
)
def test_a_receiver_of_evident_type(calls, text):
    assert calls(text) - {"f -> Ledger.new"} == {"f -> Ledger.record"}


@pytest.mark.parametrize(
    "text",
    [
        "fn f(l: Other) { l.record() }",
        "fn f(l: Ledger) { let l = other(); l.record() }",
        "fn f(l: Ledger) { run(|l| l.record()) }",
        "fn f(l: Ledger) { match x { Err(l) | A { b: [l, ..] } => l.record() } }",
        "fn f(o: Option<Ledger>) { if let Some(l) = o {} else { l.record() } }",
        "fn f(l: Option<Ledger>) { l.record() }",
        "fn f<Ledger>(l: Ledger) { l.record() }",
        "fn f(t: (u8, Ledger, u8)) { let (.., l) = t; l.record() }",
        "fn g() {} fn f(g: fn()) { g() }",
        "fn f(l: Ledger) { quote! { l.record() } }",
    ],
)
def test_a_receiver_of_another_type(calls, text):
    assert calls(text) == set()


def test_an_item_in_a_block_is_seen_from_above_it(calls):
    assert calls("fn g() {}\nfn f() { g(); fn g() {} }") == {"f -> f.g"}


def test_an_impl_may_lie_in_another_file(calls):
    text = "impl Ledger { fn more(&self) { self.record(); Self::new(); } }\nfn f(l: Ledger) { l.more() }"
    assert calls(text) == {"Ledger.more -> Ledger.record", "Ledger.more -> Ledger.new", "f -> Ledger.more"}


def test_a_macro_is_called_in_its_file_or_through_macro_use(edges):
    files = {
        "src/lib.rs": "#[macro_use]\nmod say;\nmod a;\n",
        "src/say.rs": "macro_rules! say { () => {} }\n",
        "src/a.rs": "macro_rules! own { () => {} }\nfn run() { say!(); own!() }\n",
    }
    assert edges(files) == {"src/a.rs::run -> src/say.rs::say!", "src/a.rs::run -> src/a.rs::own!"}


# Traits

TRAITS = """trait Base { fn base(&self) {} }
trait Sink: Base { fn put(&self); }
struct S;
impl Sink for S { fn put(&self) {} }
"""


@pytest.mark.parametrize(
    ("function", "target"),
    [
        ("fn f(s: S) { s.put() }", "S.put"),
        ("fn f(s: S) { s.base() }", "Base.base"),
        ("fn f(s: Box<dyn Sink + Send>) { s.put() }", "Sink.put"),
        ("fn f(s: &impl Sink) { s.put() }", "Sink.put"),
        ("fn f<T: Display + Sink>(s: T) { s.put() }", "Sink.put"),
        ("fn f<T>(s: T) where T: Sink { T::put(&s) }", "Sink.put"),
        ("fn f<T>(s: T) { <T as Sink>::put(&s) }", "Sink.put"),
    ],
)
def test_a_traits_method(calls, function, target):
    assert calls(TRAITS + function) == {f"f -> {target}"}


def test_a_trait_dispatches_to_its_impls(calls):
    assert calls(TRAITS, "dispatch") == {"Sink.put -> S.put"}


def test_an_impl_is_inheritance(calls):
    assert calls(TRAITS, "inherit") == {"Sink -> Base", "S -> Sink"}


def test_an_impl_that_is_now_derived_is_not_missed(mapped):
    rest = "struct S;\nfn f() { S::default(); }\n"
    before = rest + "impl Default for S {\n    fn default() -> S { S }\n}\n"
    edges = mapped({"src/lib.rs": before}, {"src/lib.rs": f"#[derive(Default)]\n{rest}"}).edges
    assert [edge.change for edge in edges if edge.target == "src/lib.rs::S.default"] == ["removed"]


# Entry points and tests


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("#[tokio::main]\nasync fn main() {}", "main"),
        ('#[get("/pets/{id}")]\n/// A pet.\nfn f() {}', "GET /pets/{id}"),
        ('fn f() {}\nconst R: Router = Router::new().route("/a", get(other).post(f));', "POST /a"),
        ('fn f() {}\nconst R: App = App::new().route("/a", web::put().to(f));', "PUT /a"),
        ("#[unsafe(no_mangle)]\nfn f() {}", "exported"),
        ("pub fn f() {}", None),
    ],
)
def test_entry_points(mapped_with_routes, text, entry):
    nodes = mapped_with_routes({}, CARGO | {"src/main.rs": text}).nodes
    assert [node.entry for node in nodes if node.kind == "function"] == [entry]


def test_what_a_library_offers_is_public(mapped):
    files = {
        "src/lib.rs": "pub mod open;\nmod shut;\npub use shut::Ledger;\n",
        "src/open.rs": "pub fn offered() {}\npub(crate) fn kept() {}\n",
        "src/shut.rs": LEDGER + PAY,
    }
    public = {node.name for node in mapped({}, CARGO | files).nodes if node.entry == "public API"}
    assert public == {"offered", "Ledger", "Ledger.new", "Ledger.record"}


def test_tests_are_known_by_their_attributes(mapped):
    text = PAY + "#[cfg(test)]\nmod checks {\n fn helper() { super::pay() }\n}\n#[tokio::test]\nfn case() {}\n"
    nodes = {node.name: node for node in mapped({}, {"src/lib.rs": text}).nodes}
    assert {name for name, node in nodes.items() if node.test} == {"checks.helper", "case"}
    assert nodes["pay"].tested


def test_an_edit_to_an_attribute_is_the_items(mapped):
    text = "/// Doc.\n#[derive(Clone)]\nstruct S;\n"
    (node,) = mapped({"src/lib.rs": text}, {"src/lib.rs": text.replace("Clone", "Copy")}).nodes
    assert (node.name, node.line, node.change) == ("S", 1, "changed")


def test_damaged_source_is_read_without_failing():
    source = b"""use a :: { self , b as c , d :: * } ; mod m { struct S < T : A > ( B ) ; enum E { A { b : C } } }
        impl < T > A for & S < T > where T : Fn ( ) -> B { fn f ( & self , ( a , b ) : P ) -> Vec < A > {
        match a [ 0 ] ? { Some ( S { b , .. } ) => m ! ( < A as B > :: f ( ) , | x | x . y :: < Z > ( ) ) } } }"""
    words, chance = source.split(), random.Random(0)
    for _ in range(300):
        damaged = b" ".join(word for word in words if chance.random() > 0.05)
        facts = parsing.parse(language_of("a.rs"), ".rs", damaged)
        assert all(symbol.line <= symbol.end_line for symbol in facts.symbols)


@pytest.mark.parametrize(
    ("parameter", "is_followed"),
    [
        ("State(it): State<Ledger>", True),
        ("Json(mut it): axum::Json<Arc<Ledger>>", True),
        ("Id(it): Id<Ledger>", False),
    ],
)
def test_an_extractor_holds_its_type_argument(calls, parameter, is_followed):
    assert ("show -> Ledger.record" in calls(f"fn show({parameter}) {{ it.record(); }}")) == is_followed
