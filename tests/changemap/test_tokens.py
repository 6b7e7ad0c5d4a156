import pytest

from reviewd.changemap.syntax import syntax_tree
from reviewd.changemap.tokens import token_reader


def tokens_of(suffix, source):
    tree = syntax_tree(f"a.{suffix}", f"{source}\n".encode())
    assert not tree.root.has_error
    return [token for _, token in token_reader(tree, f".{suffix}").tokens(range(100))]


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "x = (a + b)", "x = a + b"),
        ("py", "x = (a * b) + (c.d)", "x = a * b + c.d"),
        ("py", "x = a and \\\n b", "x = (\n a\n and b\n)"),
        ("py", "for (a, b) in c: return (a, b)", "for a, b in c:\n return a, b"),
        ("py", "f(a, b)  # type: ignore", "f(\n a,\n b,  # type: ignore[misc]\n)"),
        ("py", "x = ('a b '\n 'c')", 'x = "a b c"'),
        ("py", "x = ('{a} ' f'{b}')", 'x = f"{{a}} {b}"'),
        ("py", r"x = 'it\'s', u'\n', r'\d'", r'''x = "it's", "\n", "\\d"'''),
        ("py", "x = 0XAB, 1., 1E5", "x = 0xab, 1.0, 1e5"),
        ("py", "def f(a: (\n A[B] | C\n)): pass", "def f(a: A[B] | C): pass"),
        ("py", "class A(): a; b", "class A:\n a\n b"),
        ("py", "with a as b, c as d: pass", "with (\n a as b,\n c as d,\n): pass"),
        ("js", "x = a ? b : c ?? d", "x = a ? b : (c ?? d)"),
        ("ts", "type A = B extends C ? D extends E ? 1 : 2 : 3", "type A = B extends C ? (D extends E ? 1 : 2) : 3"),
        ("js", "f(x => x)", "f((x) => x);"),
        ("ts", "f(x => (x ? a : b))", "f((x) => x ? a : b);"),
        ("ts", "x = {'a': 1.50, b: new B}", "x = {a: 1.5, 'b': new B(),};"),
        ("ts", r"x = 'it\'s'", '''x = "it's"'''),
        ("ts", "x = a && b || c", "x = (a && b) || c"),
        ("ts", "type A = {a: B, c: D}", "type A = {\n a: B;\n c: D;\n};"),
        ("ts", "type A = B | C", "type A =\n | B\n | C"),
        ("tsx", "x = <p a='b'>one two <b>c</b></p>", 'x = (\n<p a="b">\n one\n two{" "}\n <b>c</b>\n</p>\n)'),
        ("rs", "fn f() { g(a, (b, c)) }", "fn f() { g(a, (b, c,),) }"),
    ],
)
def test_what_a_formatter_does_leaves_the_tokens_the_same(suffix, old, new):
    assert tokens_of(suffix, old) == tokens_of(suffix, new)


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "x = (a + b) * c", "x = a + b * c"),
        ("py", "x = a - (b - c)", "x = a - b - c"),
        ("py", "x = (a < b) < c", "x = a < b < c"),
        ("py", "x = (a ^ b) & c", "x = a ^ b & c"),
        ("py", "x = ((a ^ b)) & c", "x = a ^ b & c"),
        ("py", "f((a := b) if c else d)", "f(a := b if c else d)"),
        ("py", "x = (a,)", "x = (a)"),
        ("py", "x = a,", "x = a"),
        ("py", "(a,) = x", "(a) = x"),
        ("py", "x[a,]", "x[a]"),
        ("py", "f((a, b))", "f(a, b)"),
        ("py", "assert (a, b)", "assert a, b"),
        ("py", "x = ['a' 'b']", "x = ['a', 'b']"),
        ("py", "x = 'a ' 'b'", "x = 'a' 'b'"),
        ("py", r"x = '\1' '2'", r"x = '\12'"),
        ("py", r"x = r'\n'", r"x = '\n'"),
        ("py", r"x = r'\\'", "x = r''"),
        ("py", "x = f'{a}'", "x = '{a}'"),
        ("py", "x = b'a'", "x = 'a'"),
        ("py", "x = 1", "x = 1.0"),
        ("py", "f'{a()}'", "f'{b()}'"),
        ("py", "if a: b; c", "if a: b\nc"),
        ("js", "(a?.b).c", "a?.b.c"),
        ("js", "x = a ? b : c ?? d", "x = (a ? b : c) ?? d"),
        ("js", "new (a())()", "new a()()"),
        ("js", "('use strict')", "'use strict'"),
        ("js", "x = [,]", "x = []"),
        ("js", "x = [a,,]", "x = [a,]"),
        ("js", "for (a;;) {}", "for (;a;) {}"),
        ("js", "if (a); b()", "if (a) b()"),
        ("js", "a;\n(b)", "a\n(b)"),
        ("js", "f(() => ({a}))", "f(() => {a})"),
        ("js", "function f() { return (\na) }", "function f() { return\na }"),
        ("js", "x = 010", "x = 10"),
        ("js", "x = {a: 1}", "x = {[a]: 1}"),
        ("js", "x = `a  b`", "x = `a b`"),
        ("ts", "f((...x) => x)", "f(x => x)"),
        ("ts", "f((x?) => x)", "f(x => x)"),
        ("ts", "type A = (B | C)[]", "type A = B | C[]"),
        ("tsx", "x = <p>a <b/></p>", "x = <p>a\n<b/></p>"),
        ("tsx", "x = <p><a/> <b/></p>", "x = <p><a/><b/></p>"),
        ("rs", "fn f() { let (a,) = b; }", "fn f() { let (a) = b; }"),
        ("rs", "fn f() { (a.b)() }", "fn f() { a.b() }"),
        ("rs", "fn f() { a; }", "fn f() { a }"),
        ("go", "package a\n//go:embed a\nvar b string", "package a\n//go:embed c\nvar b string"),
    ],
)
def test_what_changes_behaviour_changes_the_tokens(suffix, old, new):
    assert tokens_of(suffix, old) != tokens_of(suffix, new)
