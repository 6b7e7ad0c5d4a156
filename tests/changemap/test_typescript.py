from textwrap import dedent

import pytest

from reviewd.changemap import CodeIndex, map_change

PAY = "export function pay() {}\n"
LEDGER = "export class Ledger {\n  record() {}\n}\n"


def use(statement, call="pay()"):
    return f"{statement}\nexport function run() {{ {call} }}\n"


def lines(text):
    """One statement to a line, so that each symbol has lines of its own."""
    return dedent(text).lstrip("\n")


def callers(mapped, files, path):
    """The calls that are found when only the functions of one file change."""
    change_map = mapped(files, {path: files[path].replace("{}", "{ return 1 }")})
    return {(edge.source, edge.target) for edge in change_map.edges if edge.kind == "call"}


@pytest.fixture
def calls(edges):
    """The edges within one file, without its path."""

    def found(text, kind="call", path="a.ts"):
        return {edge.replace(f"{path}::", "") for edge in edges({path: lines(text)}, kind)}

    return found


# Modules


@pytest.mark.parametrize(
    ("module", "statement", "call"),
    [
        (PAY, "import { pay } from './pay'", "pay()"),
        (PAY, "import { pay as settle } from './pay.js'", "settle()"),
        (PAY, "import * as money from './pay'", "money.pay()"),
        (PAY, "import money = require('./pay')", "money.pay()"),
        (PAY, "", "const { pay } = await import('./pay'); pay()"),
        (PAY, "", "import('./pay').then((m) => m.pay())"),
        ("export default function pay() {}", "import settle from './pay'", "settle()"),
        ("const pay = () => {}\nexport default pay", "import settle from './pay'", "settle()"),
        ("function pay() {}\nexport { pay as settle }", "import { settle } from './pay'", "settle()"),
        ("function pay() {}\nexport default { pay }", "import money from './pay'", "money.pay()"),
        ("function pay() {}\nexport = pay", "import settle = require('./pay')", "settle()"),
        ("exports.pay = function () {}", "const { pay } = require('./pay')", "pay()"),
        ("module.exports.pay = () => {}", "const settle = require('./pay').pay", "settle()"),
        ("module.exports = {\n pay() {}\n}", "const money = require('./pay')", "money.pay()"),
        ("module.exports = {\n pay() {}\n}", "import money from './pay'", "money.pay()"),
        ("function pay() {}\nmodule.exports = { settle: pay }", "import { settle } from './pay'", "settle()"),
        ("module.exports = pay\nfunction pay() {}", "const settle = require('./pay')", "settle()"),
        ("module.exports = function pay() {}", "import settle from './pay'", "settle()"),
    ],
)
def test_a_caller_is_found_however_it_imports(mapped, module, statement, call):
    files = {"pay.ts": module, "run.ts": use(statement, call)}
    assert callers(mapped, files, "pay.ts") == {("run.ts::run", "pay.ts::pay")}


@pytest.mark.parametrize("suffix", ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"])
def test_every_suffix_is_read(edges, suffix):
    files = {f"lib/index.{suffix}": PAY, f"run.{suffix}": use("import { pay } from './lib'")}
    assert edges(files) == {f"run.{suffix}::run -> lib/index.{suffix}::pay"}


@pytest.mark.parametrize(
    ("barrel", "statement", "call"),
    [
        ("export * from './other'\nexport * from './inner'", "import { pay } from './lib'", "pay()"),
        ("export { pay as settle } from './pay'", "import { settle } from './lib'", "settle()"),
        ("export * as money from './pay'", "import { money } from './lib'", "money.pay()"),
        ("import { pay } from './pay'\nexport { pay }", "import { pay } from './lib'", "pay()"),
        ("export { pay as default } from './pay'", "import pay from './lib'", "pay()"),
        ("module.exports = require('./pay')", "const { pay } = require('./lib')", "pay()"),
        ("module.exports = { ...require('./pay') }", "const { pay } = require('./lib')", "pay()"),
    ],
)
def test_barrels_pass_on_only_what_is_exported(mapped, barrel, statement, call):
    files = {
        "lib/pay.ts": PAY,
        "lib/inner.ts": "export * from './pay'",
        "lib/other.ts": "function pay() {}",
        "lib/index.ts": barrel,
        "run.ts": use(statement, call),
    }
    assert callers(mapped, files, "lib/pay.ts") == {("run.ts::run", "lib/pay.ts::pay")}


@pytest.mark.parametrize(
    ("configs", "specifier"),
    [
        ({"app/tsconfig.json": '{"compilerOptions": {"baseUrl": "../money"}}'}, "src/pay"),
        ({"jsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["none/*", "./money/src/*"]}}}'}, "@/pay"),
        (
            {"tsconfig.json": '\ufeff{ // a\r\n"compilerOptions": {/* b */"paths": {"~/*": ["money/src/*",],},},}'},
            "~/pay",
        ),
        (
            {
                "app/tsconfig.json": '{"extends": ["@tsconfig/node", "../base"]}',
                "base.json": '{"extends": "./app/tsconfig", "compilerOptions": {"paths": {"p": ["money/src/pay"]}}}',
            },
            "p",
        ),
        (
            {
                "app/tsconfig.json": '{"references": [{"path": "./tsconfig.app.json"}]}',
                "app/tsconfig.app.json": '{"compilerOptions": {"paths": {"@/*": ["../money/src/*"]}}}',
            },
            "@/pay",
        ),
        ({"money/package.json": '{"name": "@shop/money", "main": "dist/cjs/pay.js"}'}, "@shop/money"),
        ({"money/package.json": '{"name": "money"}'}, "money/pay"),
        ({"money/package.json": '{"name": "money", "exports": {"./x/*": {"import": "./dist/*.mjs"}}}'}, "money/x/pay"),
        ({"package.json": '{"imports": {"#money/*": "./money/src/*.js"}}'}, "#money/pay"),
    ],
)
def test_configs_say_where_a_specifier_leads(edges, configs, specifier):
    files = {"money/src/pay.ts": PAY, "app/run.ts": use(f"import {{ pay }} from '{specifier}'")}
    assert edges(files | configs) == {"app/run.ts::run -> money/src/pay.ts::pay"}


@pytest.mark.parametrize("text", ["", "{", "[]", '{"name": 1, "compilerOptions": {"paths": 3}}', "[" * 5000])
def test_a_faulty_config_says_nothing(edges, text):
    files = {"pay.ts": PAY, "run.ts": use("import { pay } from './pay'\nimport 'x'")}
    assert edges(files | {"package.json": text, "tsconfig.json": text}) == {"run.ts::run -> pay.ts::pay"}


@pytest.mark.parametrize("statement", ["", "import { pay } from 'pay'", "import pay from './pay'"])
def test_a_name_alone_makes_no_edge(edges, statement):
    assert edges({"pay.ts": PAY, "run.ts": use(statement)}) == set()


def test_imports_make_dependencies_but_comments_and_strings_do_not(repo, home):
    files = {f"{name}/index.ts": "export {}" for name in "bcdefgh"}
    files["a/index.ts"] = lines("""
        import {
          x, // it's needed
        } from '../b'
        import type { Y } from "../c"
        export * from '../d'
        const e = require('../e'), f = () => import('../f')
        import { type G } from '../g'
        // import '../h'
        const text = `
        import h from '../h'`
    """)
    found = map_change(CodeIndex(repo.workspace({}, files), home.cache)).dependencies
    assert {(each.target, each.line, each.types_only) for each in found} == {
        ("b", 1, False),
        ("c", 4, True),
        ("d", 5, False),
        ("e", 6, False),
        ("f", 6, False),
        ("g", 7, True),
    }


# Receivers


@pytest.mark.parametrize(
    "code",
    [
        "function run(a: Ledger) { a.record() }",
        "function run(a?: Ledger | null) { a?.record() }",
        "function run(a = new Ledger()) { a.record() }",
        "function run(this: Ledger) { this.record() }",
        "function run<T extends Ledger>(a: T) { a.record() }",
        "function run({ a }: { a: Ledger }) { a.record() }",
        "function run(a: Readonly<Ledger> & { id: 1 }) { a['record']() }",
        "function run(a: any) { (a as Ledger).record() }",
        "function run(a: unknown) { if (a instanceof Ledger) a.record() }",
        "function run(all: Ledger[]) { for (const a of all) a.record() }",
        "function run(all: Ledger[]) { all.filter(Boolean).forEach((a) => a.record()) }",
        "function run(all: Map<string, Ledger>) { all.get('a')!.record() }",
        "function run(all: Map<string, Ledger>) { for (const [id, a] of all) a.record() }",
        "function run(all: number[]) { const [a] = [...all.map(() => new Ledger())]; a.record() }",
        "function run(make: () => Promise<Ledger>) { make().then((a) => a.record()) }",
        "function run() { const [a] = useState<Ledger>(); a.record() }",
        "function run(suite: Ledger[]) { suite.forEach((a) => a.record()) }",
        "function run() { let a; a = new Ledger(); a.record() }",
        "function run(a: Ledger) { const { record } = a; record() }",
        "function run(a: Ledger) { Ledger.prototype.record.call(a) }",
        "function run(a: Ledger[], b: { all: Ledger[] }) { (a || b.all)[0].record() }",
        "function run(a: Ledger[], b: { all: Ledger[] }) { (a || b.all).filter(Boolean).pop().record() }",
        "function run(pair: [id: string, book: Ledger]) { const [, a] = pair; a.record() }",
        "const open = () => [1, new Ledger()] as const\nfunction run() { open()[1].record() }",
        "class Shop {\n set a(a) {}\n get a(): Ledger {}\n}\nfunction run(shop: Shop) { shop.a.record() }",
        "interface Book extends Required<Omit<Ledger, 'id'>> {}\nfunction run(a: Book) { a.record() }",
        "const a = new Ledger()\nfunction run() { a.record() }",
        "type Book = Ledger\nfunction run(a: Book) { a.record() }",
        "interface Shop { a: Ledger }\nfunction run(shop: Shop, a: Shop['a']) { a.record() }",
        "async function open(): Promise<Ledger> {}\nasync function run() { (await open()).record() }",
        "const open = () => new Ledger()\nfunction run(a: ReturnType<typeof open>) { a.record() }",
        "function each(visit: (a: Ledger) => void) {}\nfunction run() { each((a) => a.record()) }",
        "type Hook = (a: Ledger) => void\nconst run: Hook = (a) => a.record()",
        "interface Hook { (a: Ledger): void }\nfunction run(): Hook { return (a) => a.record() }",
    ],
)
def test_a_receiver_has_its_declared_or_evident_type(calls, code):
    assert "run -> Ledger.record" in calls(LEDGER + code)


@pytest.mark.parametrize(
    "code",
    [
        "function run(a) { a.record() }",
        "function run<Ledger>(a: Ledger) { a.record() }",
        "function run(a: Ledger[]) { a.record() }",
        "function run(a: Other<Ledger>) { a.record() }",
        "function run(pair: [Ledger, string]) { const [, a] = pair; a.record() }",
        "function run(all, last: Ledger) { const [, a] = [...all, last]; a.record() }",
        "class Tape {\n record() {}\n}\nfunction run(a: Ledger | Tape) { a.record() }",
        "class Shop extends Ledger {\n run() { return function () { this.record() } }\n}",
    ],
)
def test_an_uncertain_receiver_makes_no_edge(calls, code):
    assert calls(LEDGER + code) == set()


@pytest.mark.parametrize(
    "code",
    [
        "function run(pay) { pay() }",
        "function run({ a: [pay] }, b = 1) { pay() }",
        "function run(cb = pay) { cb() }",
        "function run(all) { all.map((pay) => pay()) }",
        "function run(all) { for (const pay of all) pay() }",
        "function run() { try {} catch (pay) { pay() } }",
        "function run(a) { later(() => pay()); const pay = a }",
        "function run(a) { if (a) { var pay = a } pay() }",
        "function run() { later(function pay() { pay() }) }",
    ],
)
def test_a_local_hides_a_function(calls, code):
    assert calls(PAY + code, path="a.js") == set()


def test_a_local_ends_with_its_block_and_a_function_is_hoisted(calls):
    text = """
        function pay() {}
        function run(a) {
          { const pay = a }
          pay(inner())
          function inner() {}
        }
    """
    assert calls(text) == {"run -> pay", "run -> run.inner"}


# Classes and objects


def test_classes(calls):
    text = """
        interface Store {
          save(): void
          load: () => void
        }
        abstract class Base implements Store {
          constructor(protected readonly store: Store) {}
          save() {}
          fluent(): this { return this }
        }
        class Shop extends Base {
          static open() { return new Shop() }
          #count = () => this.store.load()
          save() { super.save(); this.#count() }
          close() {}
        }
        class Stall extends Base {
          constructor() { super(null) }
        }
        const run = () => Shop.open().fluent().close()
    """
    assert calls(text) == {
        "Shop.open -> Base.constructor",
        "Shop.#count -> Store.load",
        "Shop.save -> Base.save",
        "Shop.save -> Shop.#count",
        "Stall.constructor -> Base.constructor",
        "run -> Shop.open",
        "run -> Base.fluent",
        "run -> Shop.close",
    }


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("inherit", {"Base -> Store", "Shop -> Base"}),
        ("dispatch", {"Store.save -> Base.save", "Base.save -> Shop.save"}),
    ],
)
def test_hierarchies(calls, kind, expected):
    text = """
        interface Store<T> {
          save(): void
        }
        class Base implements Store<string> {
          save() {}
        }
        class Shop extends Base {
          save() {}
        }
    """
    assert calls(text, kind) == expected


def test_fields_that_javascript_only_assigns(calls):
    text = """
        class Shop extends Ledger {
          constructor() {
            this.ledger = new Ledger()
            this.record = this.record.bind(this)
            this.close = () => this.ledger.record()
          }
          run() { this.close(); this.record() }
        }
    """
    assert calls(LEDGER + dedent(text), path="a.js") == {
        "Shop.constructor -> Ledger",
        "Shop.close -> Ledger.record",
        "Shop.run -> Shop.close",
        "Shop.run -> Ledger.record",
    }


def test_prototypes_and_objects_that_grow(calls):
    text = """
        function Shop() { this.open() }
        Shop.prototype.open = function () { this.close() }
        Shop.prototype.close = function () {}
        var app = module.exports = Object.create(other)
        app.start = function () { this.stop(new Shop().close()) }
        app.stop = function () {}
    """
    assert calls(text, path="a.js") == {
        "Shop -> Shop.open",
        "Shop.open -> Shop.close",
        "app.start -> app.stop",
        "app.start -> Shop",
        "app.start -> Shop.close",
    }


def test_object_literals_factories_and_namespaces(calls):
    text = """
        const api = {
          users: {
            list: () => {},
          },
          sync() { this.users.list() },
        } as const
        function useCart() {
          const add = () => {}
          return {
            add,
            clear() {},
          }
        }
        namespace Tax {
          export function rate() {}
        }
        function run() { const { add, ...cart } = useCart(); add(api.sync(), Tax.rate()); cart.clear() }
    """
    targets = ("useCart", "useCart.add", "useCart.clear", "api.sync", "Tax.rate")
    assert calls(text) == {"api.sync -> api.users.list", *(f"run -> {target}" for target in targets)}


def test_a_type_and_a_value_may_share_a_name(calls):
    text = """
        interface Cart {
          total(): number
        }
        const Cart = Object.freeze({
          create(): Cart {},
        })
        function run() { Cart.create().total() }
    """
    assert calls(text) == {"run -> Cart.create", "run -> Cart.total"}


def test_elements_tags_and_decorators_are_calls(calls):
    text = """
        function div() {}
        function sql() {}
        function logged() {}
        const Row = memo(() => <div />)
        const ui = {
          Cell: () => null,
        }
        class Page {
          @logged
          render() { return <Row a={sql`x`}><ui.Cell /></Row> }
        }
    """
    assert calls(text, path="a.tsx") == {f"Page.render -> {name}" for name in ("Row", "ui.Cell", "sql", "logged")}


@pytest.mark.parametrize("method", ["bind", "call", "map", "then", "get"])
def test_a_method_may_be_named_like_a_built_in_one(calls, method):
    text = f"class Box {{\n {method}() {{}}\n}}\nfunction run(box: Box) {{ box.{method}(1) }}"
    assert calls(text) == {f"run -> Box.{method}"}


def test_a_function_that_is_passed_is_referred_to(calls):
    assert calls(PAY + "function run(all) { all.map(pay) }", "reference") == {"run -> pay"}


# Entry points and tests


@pytest.mark.parametrize(
    ("code", "entries"),
    [
        ("app.post('/refunds', auth, async (req) => pay())", {"POST /refunds": "POST /refunds"}),
        ("api.get('/a.txt', wrap(() => pay()))", {"GET /a·txt": "GET /a.txt"}),
        ("router.put('/x', pay)", {"pay": "PUT /x"}),
        ("router.route('/x').delete(wrap(pay))", {"pay": "DELETE /x"}),
        ("program.command('sync <to>').option('-f').action(pay)", {"pay": "command sync"}),
        ("socket.on('add', () => pay())", {"event add": "event add"}),
        ("class C {\n @Cron('* * * * *')\n sweep() {}\n}", {"C.sweep": "job sweep"}),
        ("export const POST = async () => {}", {"POST": "POST route"}),
        ("async function main() {}", {"main": "main"}),
        ("if (require.main === module) pay()", {"a.ts": "main"}),
        ("axios.get('/x', () => pay()); api.post('/x', pay); names.get('x', pay)", {}),
        ("it('serves', () => { app.get('/x', () => pay()) })", {}),
    ],
)
def test_entry_points(mapped, code, entries):
    nodes = mapped({}, {"a.ts": PAY + code}).nodes
    assert {node.name: node.entry for node in nodes if node.entry} == entries


@pytest.mark.parametrize(("private", "public"), [("false", {"Ledger", "Ledger.record"}), ("true", set())])
def test_the_public_api_is_what_a_published_package_exports(mapped, private, public):
    before = {
        "package.json": f'{{"private": {private}, "exports": {{".": {{"import": "./dist/index.js"}}}}}}',
        "src/index.ts": "export { Ledger } from './ledger'",
    }
    text = "export class Ledger {\n record() {}\n private check() {}\n}\n" + PAY
    assert {node.name for node in mapped(before, {"src/ledger.ts": text}).nodes if node.entry} == public


def test_calls_in_test_blocks_belong_to_the_test_file(mapped):
    test = """
        import { Ledger } from './ledger'
        describe('ledger', () => {
          let ledger
          const check = () => ledger.record()
          beforeEach(() => { ledger = new Ledger() })
          it.each([1])('records', check)
        })
    """
    change_map = mapped({"ledger.spec.ts": lines(test)}, {"ledger.ts": LEDGER + PAY})
    assert {node.name: node.tested for node in change_map.nodes if node.kind == "function"} == {
        "Ledger.record": True,
        "pay": False,
    }
    assert {node.id for node in change_map.nodes if node.test} == {"ledger.spec.ts"}


def test_a_signature_change_is_shown(mapped):
    before, after = "export const pay = (a: number) => {}", "export const pay = async (\n a: string,\n): X => {}"
    [node] = mapped({"a.ts": before}, {"a.ts": after}).nodes
    assert (node.old_signature, node.signature) == ("pay = (a: number)", "pay = async (a: string): X")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_valid_code_that_the_grammar_rejects_is_read(mapped, ending):
    text = """
        export type * from './types'
        interface Get {
          <T>(a: T): T
          <T>(a: T, b: T): T
        }
        function run() { load<typeof import('x')>(pay()) }
    """
    change_map = mapped({}, {"a.ts": (PAY + lines(text)).replace("\n", ending)})
    assert [(edge.source, edge.target, edge.line) for edge in change_map.edges] == [("a.ts::run", "a.ts::pay", 7)]
    assert change_map.limits == []


def test_a_file_with_syntax_errors_still_maps(mapped):
    change_map = mapped({}, {"a.ts": PAY + "function run() { pay() }\nclass { (((\n"})
    assert [(edge.source, edge.target) for edge in change_map.edges] == [("a.ts::run", "a.ts::pay")]
    assert "a.ts could not be parsed" in change_map.limits[0]


@pytest.mark.parametrize(("importer", "target"), [("a.js", "util.js"), ("a.ts", "util.ts")])
def test_javascript_loads_the_compiled_file_beside_a_source(edges, importer, target):
    files = {"util.ts": PAY, "util.js": PAY, importer: use('import { pay } from "./util"')}
    assert edges(files) == {f"{importer}::run -> {target}::pay"}


@pytest.mark.parametrize(("package", "count"), [("billing", 0), ("other", 1)])
def test_a_declaration_file_does_not_take_the_place_of_an_installed_package(edges, package, count):
    files = {
        "package.json": f'{{"dependencies": {{"{package}": "1"}}}}',
        "tsconfig.json": '{"compilerOptions": {"baseUrl": "."}}',
        "billing.d.ts": "export function pay(): void\n",
        "a.ts": use('import { pay } from "billing"'),
    }
    assert len(edges(files)) == count
