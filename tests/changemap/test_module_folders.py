"""A module's file becomes a folder of the same name, or the reverse."""

import pytest

LANGUAGES = {
    "rs": ("mod", "use crate::{name}::{item};\n", {"Cargo.toml": '[package]\nname = "shop"\n'}),
    "py": ("__init__", "from shop.{name} import {item}\n", {"shop/__init__.py": ""}),
    "ts": ("index", 'import {{ {item} }} from "{up}/{name}"\n', {}),
}


@pytest.fixture(params=[(suffix, to_folder) for suffix in LANGUAGES for to_folder in (True, False)], ids=str)
def reshaped(request, mapped):
    """Maps a change to the form of `a`, which imports `old` and then `new`. `b` keeps one import of it and adds one."""
    suffix, to_folder = request.param
    index, statement, files = LANGUAGES[suffix]
    root = "src" if suffix == "rs" else "shop"
    file, folder = f"{root}/a.{suffix}", f"{root}/a/{index}.{suffix}"
    old_path, new_path = (file, folder) if to_folder else (folder, file)

    def imports(names, item, path=file):
        return "".join(statement.format(name=name, item=item, up=".." if path == folder else ".") for name in names)

    def found(old, new):
        before = files | {f"{root}/b.{suffix}": imports("a", "one")}
        before |= {f"{root}/{name}.{suffix}": "" for name in "cd"} | {old_path: imports(old, "one", old_path)}
        if suffix == "rs":
            before["src/lib.rs"] = "mod a;\nmod b;\nmod c;\nmod d;\n"
        after = {old_path: None, new_path: imports(new, "another_item", new_path)}
        after[f"{root}/b.{suffix}"] = imports("a", "one") + imports("a", "two")
        links = mapped(before, after).dependencies
        altered = {(*ends(link), link.change) for link in links if link.change != "unchanged" and not link.is_carried}
        return altered, {ends(link) for link in links if link.new_cycle}

    return found


def ends(link):
    return tuple(name.rpartition("/")[2].partition(".")[0] for name in (link.source, link.target))


def test_old_imports_and_an_old_cycle_are_not_new(reshaped):
    assert reshaped(old="bc", new="bc") == (set(), set())


def test_an_import_that_the_module_did_not_have_is_new(reshaped):
    assert reshaped(old="bc", new="bcd") == ({("a", "d", "added")}, set())


def test_an_import_that_the_module_drops_is_removed(reshaped):
    assert reshaped(old="bc", new="b") == ({("a", "c", "removed")}, set())


def test_a_cycle_that_the_module_was_not_on_is_new(reshaped):
    altered, cycle = reshaped(old="c", new="bc")
    assert ("a", "b", "added") in altered
    assert cycle == {("a", "b"), ("b", "a")}
