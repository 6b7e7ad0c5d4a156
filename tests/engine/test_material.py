"""What the models are given, and how much of it."""

import pytest

from reviewd.engine.reformatting import only_reformats
from reviewd.errors import Cause, Failure
from reviewd.git.workspace import Workspace
from reviewd.records.review import ReviewStatus
from tests.shop import REFUNDS, finding, quote, verdict
from tests.standins.models import Call

LONG = (
    "def long(x):\n" + "".join(f"    step_{n} = x + {n}\n" for n in range(40)) + "\n\ndef other():\n    return 'far'\n"
)
AUTH = "def allowed(user, page):\n    return (user.is_admin) or (page.owner == user and page.is_live)\n"


def test_a_small_hunk_comes_with_its_whole_function_and_no_other(shop):
    shop.rebase_over({"shop/long.py": LONG})
    shop.push("    step_5 = x + 5\n", "", "shop/long.py")
    shop.push("step_30 = x", "step_30 = -x", "shop/long.py")
    shop.review()
    for role in ("reviewer", "critic"):
        rows = shop.requests(role)[0].prompt.partition("=== shop/long.py")[2].partition("\n\n")[0].split("\n")[1:]
        assert rows[:2] == ["@@ in long, lines 1-40", "1   def long(x):"]
        assert rows[6:9] == ["6       step_4 = x + 4", "7 -     step_5 = x + 5", "7       step_6 = x + 6"]
        assert (rows[-1], len(rows)) == ("40       step_39 = x + 39", 43)


def test_a_specialist_sees_all_changed_files_and_may_report_outside_its_own(shop):
    shop.repo.commit({"shop/auth.py": AUTH})
    shop.answer(other=lambda request: {"findings": [finding()] if "specialist" in request.system else []})
    review = shop.review()
    (request,) = [request for request in shop.requests() if "the security specialist" in request.system]
    assert f"- {REFUNDS} (modified; +2 -2)" in request.prompt
    assert f"- {REFUNDS}::refund" in request.prompt
    assert [(found.by, found.path) for found in review.findings] == [("security", REFUNDS)]


@pytest.mark.parametrize(("new", "is_called"), [("user.is_admin", False), ("not user.is_admin", True)])
def test_a_specialist_is_not_called_for_reformatting(shop, new, is_called):
    shop.rebase_over({"shop/auth.py": AUTH})
    shop.push("(user.is_admin)", new, "shop/auth.py")
    assert ("security" in [record.role for record in shop.review().passes]) == is_called


EDITS = {
    "brackets.py": ("x = (a) and (b or c)\n", "x = a and (b or c)\n", True),
    "wrapped.py": ("f(a, 'b')\nreturn_ = (a, b)\n", 'f(\n    a,\n    "b",\n)\nreturn_ = a, b\n', True),
    "imports.py": ("from a import (b, c)\n", "from a import b, c\n", True),
    "spaced.ts": ("if(a){b('c');}\n", 'if (a) {\n  b("c");\n}\n', True),
    "precedence.py": ("x = (a or b) and c\n", "x = a or b and c\n", False),
    "indented.py": ("if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", False),
    "call.py": ("if user.is_admin():\n    pass\n", "if user.is_admin:\n    pass\n", False),
    "tuple.py": ("x = ('a',)\n", "x = ('a')\n", False),
    "string.py": ("x = 'a \\n b'\n", "x = 'a\\n b'\n", False),
    "prefix.py": ("x = f'{a}'\n", "x = '{a}'\n", False),
    "comment.py": ("x = 1  # safe\n", "x = 1  # nosec\n", False),
    "chain.js": ("(a?.b).c;\n", "a?.b.c;\n", False),
    "unparsed.yaml": ("a:\n  b: 1\n", "a:\nb: 1\n", False),
}


def test_which_edits_only_reformat(repo):
    before = {path: text for path, (text, _, _) in EDITS.items()}
    workspace = repo.workspace(before, {path: text for path, (_, text, _) in EDITS.items()})
    found = {file.path: only_reformats(file, workspace) for file in workspace.files}
    assert found == {path: expected for path, (_, _, expected) in EDITS.items()}


def test_a_tool_that_keeps_failing_makes_the_round_partial(shop, monkeypatch):
    def fail(*arguments, **options):
        raise Failure("git grep failed: unknown option.", cause=Cause.GIT)

    monkeypatch.setattr(Workspace, "search", fail)
    shop.answer(lambda request: None if request.results else Call("search", pattern="refund"))
    review = shop.review()
    assert review.status is ReviewStatus.PARTIAL
    assert review.gaps == ["The reviewer pass had to do without its `search` tool. git grep failed: unknown option."]


def test_a_models_own_mistakes_with_a_tool_do_not(shop):
    calls = [Call("search", pattern="(unclosed"), Call("history", path="../up"), Call("read", path="none.py")]
    shop.answer(lambda request: None if request.results else calls)
    assert shop.review().status is ReviewStatus.COMPLETE


@pytest.mark.long
def test_a_rereviews_input_does_not_grow_without_end(shop):
    """Each push fixes the last round's finding, and gets a new one."""
    sizes = []
    for number in range(1, 41):
        shop.push(f"note {number}\n", f"note {number} edited\n", "notes.txt")
        place = {"line": number, "text": f"note {number} edited", "path": "notes.txt"}
        fixes = [
            verdict(f"F{id}", "fixed", quote(id, f"note {id}", "notes.txt"))
            for id in range(max(number - 11, 1), number)
        ]
        shop.answer({"findings": [finding(f"Why {number}?", **place) | {"body": "Because. " * 200}], "earlier": fixes})
        shop.review()
        sizes.append(len(shop.requests()[0].text))
    # The first review here reads nothing, so it is about as small as one can be.
    assert max(sizes) < 3.5 * sizes[0]
    assert max(sizes) < 1.1 * max(sizes[:20])
