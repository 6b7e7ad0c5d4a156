"""Generated changes of any size, for `benchmarks.limits` and for the tests of how a review's work grows.

A shape takes a number of changed lines and a version, 0 for the base or 1 for the head, and yields paths with texts.
"""

import random
import subprocess

FLASK = "import os\nfrom flask import Flask\napp = Flask(__name__)\n"
FUNCTION = "def f{n}(x):\n    return f{before}(x) + {v}\n"


def one_file(path, item, changed=2, head="", tail="", only_in=None):
    """A file of items, each with `changed` changed lines. `{n}` is an item's number, and `{v}` the version."""

    def shape(lines, version):
        count = lines // changed if only_in in (None, version) else 1
        items = (item.format(n=n, before=max(n - 1, 0), v=version) for n in range(count))
        yield path, head + "".join(items) + tail

    return shape


def moved_functions(lines, version):
    body = "def f{n}(x):\n    y = load(x, {n})\n    z = scale(y, {n})\n    return z + {n}\n"
    functions = [body.format(n=n) for n in range(lines // 8)]
    yield "shop/big.py", "".join(random.Random(version).sample(functions, len(functions)))


ONE_FILE = {
    "new-functions": one_file("shop/big.py", FUNCTION, only_in=1),
    "removed-functions": one_file("shop/big.py", FUNCTION, only_in=0),
    "edited-functions": one_file("shop/big.py", FUNCTION),
    "renamed-functions": one_file("shop/big.py", "def f{v}_{n}(x):\n    return f{v}_{before}(x)\n", 4),
    "moved-functions": moved_functions,
    "signatures": one_file("shop/big.ts", "export function f{n}(x: T{v}) {{ f{before}(x) }}\n"),
    "routes": one_file(
        "shop/big.py", '@app.get("/v{v}/r{n}")\ndef r{n}():\n    return os.environ["S{v}_{n}"]\n', 4, FLASK
    ),
    "tables": one_file("db/schema.sql", "CREATE TABLE t{n} (id int, c{v} int);\n"),
}


def create_repository(folder, files):
    """Commits `files(0)` to `main`, and `files(1)` to `topic`."""
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE, text=True) as git:
        for version, branch in enumerate(["main", "topic"]):
            git.stdin.write(f"commit refs/heads/{branch}\ncommitter a <a@example.invalid> 1700000000 +0000\n")
            git.stdin.write("data 4\nWork\n" + "from refs/heads/main\n" * version + "deleteall\n")
            for path, text in files(version):
                git.stdin.write(f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n")
