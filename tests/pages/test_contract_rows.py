"""The rows of "Before and after" that state contracts and signatures."""

import pytest

from reviewd.pages.diagrams.before_after import before_and_after
from reviewd.pages.diagrams.contracts import has_only_packages
from reviewd.pages.words import path_parts
from reviewd.records.contract import JobAccess, NotExamined
from reviewd.records.review import FileSummary
from tests.pages.samples import contract, file_node, node, review_of
from tests.pages.test_before_after import compare, rows


@pytest.mark.parametrize(
    ("path", "removed", "added", "lines"),
    [
        ("a.ts", ["size: number", "old"], ["size?: number"], ["size: number → size?: number", "− old"]),
        ("A.java", ["Date day", "int a"], ["Day day", "int b"], ["Date day → Day day", "− int a + int b"]),
        ("A.java", ["returns Date"], ["returns Day"], ["returns Date → returns Day"]),
        ("a.rs", ["non-public id, day"], ["public id, day"], ["non-public id, day → public id, day"]),
        (
            "a.ts",
            ["...args: [websiteId: string, column: string, filters: QueryFilters]"],
            ["...args: [websiteId: string, type: string, filters: QueryFilters]"],
            ["...args: […, column: string, …] → ...args: […, type: string, …]"],
        ),
    ],
)
def test_an_altered_part_reads_as_before_and_after(path, removed, added, lines):
    changed = contract("api", "load", "changed", path=path, parts_removed=removed, parts_added=added)
    assert rows(compare([], contracts=[changed])) == {"exported": ["load", *lines]}


def test_a_long_signature_keeps_its_name_and_its_brackets():
    signature = "def fill(apps: %s, schema_editor: BaseDatabaseSchemaEditor) -> None"
    changed = node("~fill", old_signature=signature % "Apps", signature=signature % "StateApps")
    [_, line] = rows(compare([changed]))["signature"]
    assert line == "def fill(apps: Apps, …) -> None → def fill(apps: StateApps, …) -> None"


@pytest.mark.parametrize(
    ("old", "new", "is_shown"),
    [
        ("int get(final Type a)", "int get(Type a)", False),
        ("def get(a='x')", 'def get(a="x")', False),
        ("fn get(a: &mut Type)", "fn get(a: &Type)", True),
        ("final int get()", "int get()", True),
    ],
)
def test_a_signature_whose_style_changes_has_no_row(old, new, is_shown):
    assert ("signature" in rows(compare([node("~get", old_signature=old, signature=new)]))) == is_shown


def test_a_default_export_is_called_after_its_file():
    added = contract("api", "default", path="js/star.js")
    assert rows(compare([], contracts=[added])) == {"exported": ["+ default export of star.js"]}


def test_a_removed_setting_that_a_file_still_names_has_no_row():
    removed = [contract("setting", "WORKERS", "removed", is_still_named=True), contract("setting", "PORT", "removed")]
    assert rows(compare([], contracts=removed)) == {"setting": ["− PORT no longer read in this file"]}


def test_a_setting_is_only_known_to_be_read():
    diagram = compare([], contracts=[contract("setting", "PORT")])
    assert rows(diagram) == {"setting": ["+ PORT now read in this file"]}
    assert diagram.caption == "Settings change."


@pytest.mark.parametrize(("change", "row"), [("added", "+ PORT"), ("removed", "− PORT no longer in any file")])
def test_a_setting_that_only_one_commit_names_is_not_tied_to_one_file(change, row):
    setting = contract("setting", "PORT", change, is_in_one_commit=True)
    assert rows(compare([], contracts=[setting])) == {"setting": [row]}


def test_a_package_is_not_given_to_one_manifest_of_several():
    package = contract("package", "Serilog", path="Web/Web.csproj", other_paths=["Api/Api.csproj"])
    [group] = compare([], contracts=[package]).groups
    assert [span.text for span in group.facts[0].remark] == ["in several manifests"]


def test_the_caption_counts_what_only_models_say_apart_from_tables():
    contracts = [
        contract("table", "carts"),
        contract("table", "files", note="in the model only"),
        contract("column", "orders.paid", "removed", note="no migration"),
    ]
    assert compare([], contracts=contracts).caption == "1 table and 1 model are added; 1 model field is removed."


@pytest.mark.parametrize(("change", "is_said"), [("removed", True), ("added", False)])
def test_the_caption_says_that_unexamined_routes_may_replace_removed_ones(change, is_said):
    unread = [NotExamined(path="views.py", subject="routes", reason="")]
    diagram = compare([], contracts=[contract("route", "GET /draft", change)], not_examined=unread)
    assert ("not examined may replace" in diagram.caption) == is_said


def test_a_package_shows_its_features():
    changed = contract("package", "sqlx", "changed", parts_removed=["rustls"], parts_added=["native-tls"])
    assert rows(compare([], contracts=[changed])) == {"package": ["sqlx features − rustls + native-tls"]}


def test_a_workflow_whose_access_stays_is_shown_as_its_edit():
    access = JobAccess(triggers=["push"])
    job = contract("job", "ci.yml: test", "changed", path="ci.yml", old_access=access, access=access)
    diagram = compare([file_node("~ci.yml")], contracts=[job])
    assert (rows(diagram), [edit.name for edit in diagram.edits]) == ({}, ["ci.yml"])


def test_long_parts_that_start_alike_are_shown_where_they_differ():
    start = "OIDC struct " + "very long " * 20
    changed = contract("api", "A", "changed", parts_removed=[f"{start}Old…"], parts_added=[f"{start}New…"])
    assert rows(compare([], contracts=[changed]))["exported"] == ["A", "OIDC …Old… → OIDC …New…"]


def test_a_package_has_the_path_of_its_manifest():
    [group] = compare([], contracts=[contract("package", "astro", path="docs/package.json")]).groups
    assert [span.text for span in group.facts[0].remark] == ["docs/package.json"]


def test_the_list_of_exported_names_says_what_it_may_lack():
    [group] = compare([], contracts=[contract("api", "pay")]).groups
    assert "may omit" in group.note


@pytest.mark.parametrize(("added", "removed", "is_explained"), [(1, 1, True), (2, 1, False), (1, 2, False)])
def test_a_manifest_is_explained_only_if_each_line_has_a_row(added, removed, is_explained):
    manifest = file_node("~Pipfile").but(added=added, removed=removed)
    review = review_of([manifest], contracts=[contract("package", "a", "changed", path="Pipfile")])
    assert has_only_packages(manifest, review) is is_explained


def test_a_long_name_breaks_between_its_parts_and_keeps_its_sign_and_suffix():
    assert path_parts("+ src/Shop.Web/Shop.Web.csproj") == ["+\xa0src/", "Shop.", "Web/", "Shop.", "Web.csproj"]
    assert path_parts("20190601014740_UpdatingDataTypes.cs")[:3] == ["20190601014740_", "Updating", "Data"]
    assert path_parts("+ a/b.py") == ["+ a/b.py"]


def test_a_signature_is_shown_whole_if_only_brackets_would_be_left():
    old = "func openHandler(file models.File, dataDir string) (*os.File, int64)"
    new = old.replace("int64", "int64, error")
    diagram = compare([node("~openHandler", old_signature=old, signature=new)])
    assert rows(diagram)["signature"][1] == f"{old} → {new}"


def test_a_parameter_whose_type_changes_is_shown_whole():
    signature = "def __init__(self, initial: %s | None = None) -> None"
    old, new = signature % "c.Mapping[str, t.Any] | c.Iterable[tuple[str, t.Any]]", signature % "c.Mapping[str, t.Any]"
    [_, line] = rows(compare([node("~__init__", old_signature=old, signature=new)]))["signature"]
    assert line == f"{old} → {new}"


@pytest.mark.parametrize(
    ("path", "notes"),
    [
        ("Gemfile.lock", ["Only versions were compared in `Gemfile.lock`."]),
        ("Gemfile", ["Not compared (lock file): `Gemfile.lock`."]),
    ],
)
def test_a_lock_file_that_gives_the_versions_was_compared(path, notes):
    lock = FileSummary(path="Gemfile.lock", status="modified", added=1, removed=1, skipped="lock file")
    bump = contract("package", "rack", "changed", path=path, before="1.0", after="1.1")
    assert before_and_after(review_of(["~load"], contracts=[bump]).but(files=[lock])).notes == notes


def test_the_list_of_exported_names_says_that_it_lacks_those_of_one_file():
    [group] = before_and_after(review_of(["~load"], contracts=[contract("api", "Item")])).groups
    assert group.note == "This list may omit exported names, such as those that only their own file or tests use."


def test_a_generated_file_with_exports_is_not_said_to_have_versions():
    generated = FileSummary(path="types.gen.ts", status="modified", added=1, skipped="generated")
    review = review_of(["~load"], contracts=[contract("api", "Item", path="types.gen.ts")]).but(files=[generated])
    assert not any("versions" in note for note in before_and_after(review).notes)
