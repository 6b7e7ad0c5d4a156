"""Files as people really save them: other encodings, other line endings, notebooks, and pointers to content."""

import json

import pytest

from reviewd import signals
from reviewd.config.checks import CheckSettings
from reviewd.git.export import export
from reviewd.git.remap import Remap
from reviewd.records.diff import Side
from tests.support import a_change

TAX = 'public class Tax {\n    String label() {\n        return "%s";\n    }\n}\n'
SQL = "-- Löschen\r\nDELETE FROM orders\r\nWHERE id = 1\r\n;\r\n"
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def edits(file):
    return [line.mark + line.text for line in file.lines() if line.mark != " "]


@pytest.mark.parametrize(
    ("old", "new", "codec", "named"),
    [
        ("含税", "免税", "gbk", "GB18030"),
        ("税込みの価格", "税抜きの価格", "shift_jis", "CP932"),
        ("Налог включён", "Налог отменён", "cp1251", "Windows-1251"),
        ("Größe", "Grüße", "latin-1", "Windows-1252"),
        ("含税", "免税", "utf-16", "UTF-16"),
        ("含税", "免税", "utf-32", "UTF-32"),
    ],
)
def test_another_encoding_is_read_as_text_and_named(repo, old, new, codec, named):
    workspace = repo.workspace({"Tax.java": (TAX % old).encode(codec)}, {"Tax.java": (TAX % new).encode(codec)})
    [file] = workspace.files
    assert edits(file) == [f'-        return "{old}";', f'+        return "{new}";']
    assert (file.note, file.opaque, file.is_verbatim) == (f"read as {named}", None, False)
    assert workspace.search(new) == [("Tax.java", 3, f'        return "{new}";')]


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
def test_utf16_is_diffed_searched_exported_and_remapped(repo, codec, tmp_path):
    before, after = (f"\ufeff{text}".encode(codec) for text in (SQL, "-- 上\r\n" + SQL.replace("WHERE id = 1\r\n", "")))
    workspace = repo.workspace({"a.sql": before, "db/same.sql": before}, {"a.sql": after})
    assert edits(workspace.file("a.sql")) == ["+-- 上", "-WHERE id = 1"]
    assert workspace.search("WHERE") == workspace.search("WHERE", "db") == [("db/same.sql", 3, "WHERE id = 1")]
    assert workspace.search("WHERE", "*.py") == []
    assert Remap(workspace.git, workspace.base, workspace.head).line("a.sql", 2) == ("a.sql", 3, True)
    export(workspace, tmp_path / "export")
    assert "DELETE FROM orders" in (tmp_path / "export/a.sql").read_text()


def test_a_file_that_is_saved_in_another_encoding_shows_only_its_real_edit(repo):
    text = "// 计算订单的税费\nint rate = 1;\n"
    [file] = repo.workspace({"a.c": text.encode("gbk")}, {"a.c": text.replace("1", "2").encode()}).files
    assert edits(file) == ["-int rate = 1;", "+int rate = 2;"]
    assert file.note == "read as GB18030 before the change, and as UTF-8 after it"


def test_lines_that_differ_in_any_byte_are_shown_as_different(repo):
    before = {f"{byte}": b"x = '%c'\n" % byte for byte in (0x81, 0x8D, 0xA0, 0xFE)}
    for file in repo.workspace(before, dict.fromkeys(before, b"x = '\x90'\n")).files:
        removed, added = edits(file)
        assert removed[1:] != added[1:]


def test_changed_line_endings_leave_the_real_edit_and_a_note(repo):
    lines = [f"line {number}" for number in range(6000)]
    edited = [*lines[:3000], "edited", *lines[3001:]]
    before = {"a": "\n".join(lines) + "\n", "b": "x\ny\n", "c": b"x\r\ny\nz\n", "d": "one\n"}
    after = {"a": ("\r\n".join(edited) + "\r\n").encode(), "b": b"x\r\ny\r\n", "c": b"x\ny\r\nz\n", "d": "two\n"}
    assert [(edits(file), file.note, file.only_line_endings) for file in repo.workspace(before, after).files] == [
        (["-line 3000", "+edited"], "line endings are now CRLF", False),
        ([], "line endings are now CRLF", True),
        ([], "some line endings have changed", True),
        (["-one", "+two"], None, False),
    ]


def notebook(code, run, *, plot_bytes=100, printed="", indent=1):
    def cell(number):
        plot = {"output_type": "display_data", "metadata": {}, "data": {"image/png": f"{run}" * plot_bytes + printed}}
        source = [f"plot({number})"] if number else ["import shop\n", code]
        bookkeeping = {"execution_count": number + run, "id": f"{run}-{number}", "metadata": {}}
        return {"cell_type": "code", **bookkeeping, "outputs": [plot], "source": source}

    return json.dumps({"cells": list(map(cell, range(30))), "metadata": {}, "nbformat": 4}, indent=indent).encode()


@pytest.mark.parametrize("plot_bytes", [100, 100_000], ids=["small", "over the limit of other files"])
def test_a_notebook_is_its_cells_source_under_the_files_own_line_numbers(repo, plot_bytes):
    after = notebook('total(df["net"])', 2, plot_bytes=plot_bytes)
    workspace = repo.workspace(
        {"a.ipynb": notebook('total(df["gross"])', 1, plot_bytes=plot_bytes)}, {"a.ipynb": after}
    )
    [file] = workspace.files
    assert [line.mark + line.text for line in file.lines()] == [
        " # %% [code]",
        " import shop",
        '-total(df["gross"])',
        '+total(df["net"])',
    ]
    assert file.note == "a notebook, shown without its outputs, of which 30 have changed"
    [number] = file.changed(Side.NEW)
    assert "net" in after.decode().split("\n")[number - 1]
    assert workspace.search(r'df\["net|2222') == [("a.ipynb", number, workspace.lines("a.ipynb")[number - 1])]


def test_a_notebook_that_was_only_run_again_is_not_reviewed_but_is_searched_for_secrets(repo):
    after = {"a.ipynb": notebook("x", 2, printed=f" {TOKEN}")}
    workspace = repo.workspace({"a.ipynb": notebook("x", 1)}, after, signals.redact)
    assert signals.skipped(workspace, CheckSettings()) == {
        "a.ipynb": "a notebook in which no cell's source has changed"
    }
    assert "secret" in {signal.check for signal in signals.scan(workspace, a_change(), CheckSettings())}


@pytest.mark.parametrize(
    "content",
    [notebook("evil()", 1, indent=None), notebook("evil()", 1).replace(b'],\n   "source"', b'], "source"'), b"evil()"],
    ids=["one line", "source beside outputs", "not JSON"],
)
def test_no_layout_of_a_notebook_hides_its_code(repo, content):
    [file] = repo.workspace({}, {"a.ipynb": content}).files
    assert "evil()" in "".join(edits(file))


POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 12\n"


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        (POINTER, "stored in Git LFS"),
        ("/annex/objects/SHA256E-s12--%s\n", "stored in git-annex"),
        ("$ANSIBLE_VAULT;1.1;AES256\n%s\n", "encrypted"),
        (POINTER + "evil()\n", None),
    ],
)
def test_what_only_stands_in_for_content_is_not_reviewed(repo, template, reason):
    workspace = repo.workspace({"a": template % ("a" * 64)}, {"a": template % ("b" * 64)})
    assert signals.skipped(workspace, CheckSettings()).get("a") == reason
