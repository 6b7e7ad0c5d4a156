"""Direct dependencies, in each ecosystem's manifests."""

import pytest

from reviewd.contracts import find_contracts
from reviewd.contracts.packages.versions import is_new_major_version

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0"><groupId>shop</groupId>
<properties><money.version>@</money.version></properties>
<dependencies><dependency><groupId>org.x</groupId><artifactId>money</artifactId><version>${money.version}</version>
</dependency></dependencies></project>"""
PROJECT = '<Project><ItemGroup><PackageReference Include="Money" /></ItemGroup></Project>'

# The package's name, the file and line that hold its version (@), and the files.
MANIFESTS = [
    ("my-money", 2, {"requirements.txt": "-r base.txt\nMy_Money[fast]==@ ; os_name != 'nt'  # pinned\n"}),
    ("money", 3, {"pyproject.toml": '[project]\ndependencies = [\n  "money==@",\n]'}),
    ("money", 3, {"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.11"\nmoney = { version = "@" }'}),
    ("money", 1, {"setup.py": 'setup(name="shop", install_requires=["money==@"])'}),
    ("money", 3, {"setup.cfg": "[options]\ninstall_requires =\n    money==@\n"}),
    ("money", 2, {"Pipfile": '[packages]\nmoney = "==@"'}),
    ("money", 2, {"package.json": '{"version": "@", "devDependencies": {\n"money": "@", "ui": "workspace:@"}}'}),
    (
        "money",
        2,
        {"pnpm-workspace.yaml": "catalog:\n  money: @", "a/package.json": '{"dependencies": {"money": "catalog:"}}'},
    ),
    ("x.org/money", 3, {"go.mod": "module shop\nrequire (\n x.org/money @\n x.org/deep @ // indirect\n)"}),
    (
        "money",
        2,
        {
            "Cargo.toml": '[workspace.dependencies]\nmoney = "@"',
            "a/Cargo.toml": "[dependencies]\nmoney.workspace = true",
        },
    ),
    ("org.x:money", 2, {"pom.xml": POM}),
    (
        "org.x:money",
        1,
        {"gradle.properties": "moneyVersion=@", "build.gradle": 'implementation "org.x:money:$moneyVersion"'},
    ),
    ("org.x:money", 2, {"build.gradle.kts": '// api("org.x:old:@")\napi(platform("org.x:money:@"))'}),
    (
        "org.x:money",
        2,
        {"libs.versions.toml": '[versions]\nm = "@"\n[libraries]\nm = {module="org.x:money", version.ref="m"}'},
    ),
    (
        "org.x:money",
        2,
        {"libs.versions.toml": '[versions]\nx-y = "@"', "build.gradle": 'api "org.x:money:${libs.versions.x.y.get()}"'},
    ),
    (
        "money",
        3,
        {"Gemfile.lock": "GEM\n  specs:\n    money (@)\n    deep (@)\n", "Gemfile": 'gem "money", require: false'},
    ),
    (
        "Money",
        2,
        {
            "Directory.Packages.props": '<Project>\n<PackageVersion Include="Money" Version="@" /></Project>',
            "a/A.csproj": PROJECT,
            "b/B.csproj": PROJECT,
        },
    ),
]


def at(version, files):
    return {path: text.replace("@", version) for path, text in files.items()}


def summary(contracts):
    return [(each.change, each.name, each.before, each.after, each.note) for each in contracts]


@pytest.mark.parametrize(("name", "line", "files"), MANIFESTS, ids=[next(iter(files)) for *_, files in MANIFESTS])
def test_an_update_is_one_contract_at_the_line_with_the_version(contracts, name, line, files):
    [package] = contracts(at("1.9", files), at("2.10", files))

    assert summary([package]) == [("changed", name, "1.9", "2.10", "new major version")]
    assert (package.path, package.line) == (next(iter(files)), line)


def test_packages_come_and_go(contracts):
    before = {"package.json": '{"dependencies": {"a": "^1.0.0", "b": "^1.0.0"}}'}
    after = {"package.json": '{"dependencies": {"b": "^1.2.0", "c": "3"}}'}

    assert summary(contracts(before, after)) == [
        ("changed", "b", "^1.0.0", "^1.2.0", None),
        ("added", "c", None, "3", None),
        ("removed", "a", "^1.0.0", None, None),
    ]


def test_a_move_to_another_manifest_or_to_a_central_file_changes_nothing(contracts):
    before = {"requirements.txt": "money<3,>=2\n", "A.csproj": PROJECT.replace("/>", 'Version="1.0" />')}
    after = {
        "requirements.txt": None,
        "pyproject.toml": '[project]\ndependencies = ["Money >= 2, < 3"]',
        "A.csproj": PROJECT,
        "Directory.Packages.props": '<Project><PackageVersion Include="Money" Version="1.0" /></Project>',
    }

    assert contracts(before, after) == []


def test_a_go_modules_next_major_version_is_an_update(contracts):
    [package] = contracts({"go.mod": "require x.org/money v1.4.0"}, {"go.mod": "require x.org/money/v2 v2.0.0"})

    assert summary([package]) == [("changed", "x.org/money/v2", "v1.4.0", "v2.0.0", "new major version")]
    assert package.old_name == "x.org/money"


def test_what_a_compiled_file_only_pulls_in_is_not_direct(contracts):
    compiled = "deep==@ \\\n    --hash=sha256:00\n    # via money\nmoney==@\n    # via -r requirements.in\n"
    files = {"requirements.txt": compiled}

    assert [each.name for each in contracts(at("1.0", files), at("1.1", files))] == ["money"]


def test_a_broken_manifest_is_not_examined_and_loses_no_package(contract_index):
    index = contract_index({"package.json": '{"dependencies": {"a": "1"}}'}, {"package.json": "{\n<<<<<<<"})

    assert find_contracts(index) == []
    assert [(each.path, each.reason) for each in index.not_examined] == [
        ("package.json", "it is not valid JSON (line 2)")
    ]


def test_a_manifest_that_is_saved_as_utf16_loses_no_package(contract_index):
    index = contract_index({"requirements.txt": "money==1"}, {"requirements.txt": "money==1".encode("utf-16")})

    assert find_contracts(index) == []


def test_a_manifest_that_is_binary_is_not_examined(contract_index):
    index = contract_index({"requirements.txt": "money==1"}, {"requirements.txt": b"money\0"})

    assert find_contracts(index) == []
    assert ("requirements.txt", "packages") in [(each.path, each.subject) for each in index.not_examined]


def test_a_gradle_declaration_may_go_on_over_several_lines(contracts):
    found = contracts({}, {"build.gradle": "runtimeOnly 'a:b:1',\n    'a:c:2'\nexclude 'a:d:3'\n"})

    assert sorted(each.name for each in found) == ["a:b", "a:c"]


@pytest.mark.parametrize("second", ["requirements/prod.txt", "requirements-dev.txt"])
@pytest.mark.parametrize("folder", ["", "server/"])
@pytest.mark.parametrize(("old", "new"), [("tax==1", "tax==1\nmoney==1"), ("tax==1\nmoney==1", "tax==1")])
def test_a_projects_second_manifest_gains_or_loses_its_package_without_a_change(contracts, folder, second, old, new):
    before = {f"{folder}Pipfile": '[packages]\nmoney = "==1"', folder + second: old}

    assert contracts(before, {folder + second: new}) == []


def test_a_workspace_package_gains_a_dependency_that_another_has(contracts):
    manifest = '{"dependencies": {"money": "1"}}'
    found = contracts({"package.json": manifest, "web/package.json": "{}"}, {"web/package.json": manifest})

    assert summary(found) == [("added", "money", None, "1", None)]


@pytest.mark.parametrize("unread", ["Gopkg.toml", "glide.yaml", "Godeps/Godeps.json"])
def test_a_manifest_that_replaces_an_unread_one_is_not_examined(contract_index, unread):
    after = {unread: None, "go.mod": "require x.org/money v1.0.0", "tool/go.mod": "require x.org/tax v1.0.0"}
    index = contract_index({unread: "{}"}, after)

    assert [each.name for each in find_contracts(index)] == ["x.org/tax"]
    assert [(each.path, each.subject) for each in index.not_examined] == [(unread, "packages")]


def test_a_script_with_inline_metadata_is_a_project_of_its_own(contracts):
    script = '#!/usr/bin/env python\n# /// script\n# dependencies = [\n#   "money>=1",\n# ]\n# ///\nimport money\n'

    [package] = contracts({"requirements.txt": "money>=1", "report.py": "import money"}, {"report.py": script})

    assert (package.change, package.name, package.path, package.line) == ("added", "money", "report.py", 4)


def test_a_gem_from_git_changes_with_its_commit(contracts):
    lock = "GIT\n  revision: @\n  specs:\n    money (1.0)\n\nGEM\n  specs:\n    tax (2.0)\n"
    files = {"Gemfile": 'gem "money", github: "a/money"\ngem "tax"', "Gemfile.lock": lock}

    found = contracts(at("a" * 40, files), at("b" * 40, files))

    assert summary(found) == [("changed", "money", "1.0 aaaaaaa", "1.0 bbbbbbb", None)]


def test_a_url_may_be_followed_by_a_marker(contracts):
    found = contracts({}, {"requirements.txt": "money @ https://example.com/money.whl; os_name == 'nt'"})

    assert summary(found) == [("added", "money", None, "https://example.com/money.whl", None)]


def test_a_package_that_an_unreadable_manifest_of_the_project_names_is_not_examined(contract_index):
    index = contract_index({"requirements.txt": "money==1\nnot a requirement"}, {"requirements-dev.txt": "money\ntax"})

    assert [each.name for each in find_contracts(index)] == ["tax"]
    assert [each.path for each in index.not_examined] == ["requirements.txt"]


def test_a_whole_manifest_brings_or_takes_only_packages_that_no_other_has(contracts):
    money, tools = "require x.org/money v1.0.0", "require x.org/money v1.0.0\nrequire x.org/lint v1.0.0"

    found = contracts({"go.mod": money, "tools/go.mod": tools}, {"tools/go.mod": None})

    assert summary(found) == [("removed", "x.org/lint", "v1.0.0", None, None)]


def test_an_exported_lock_file_has_no_direct_dependencies(contracts):
    files = {"requirements.txt": "# This file was autogenerated by uv via the following command:\nmoney==@\n"}

    assert contracts(at("1", files), at("2", files)) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Cargo.toml", '[dependencies]\nmoney = { version = "1", features = ["json", "@"] }'),
        ("Cargo.toml", '[workspace.dependencies.money]\nversion = "1"\nfeatures = ["@"]'),
        ("requirements.txt", "money[@,json]==1\n"),
    ],
)
def test_other_features_change_a_package(contracts, path, text):
    [money] = contracts({path: text.replace("@", "rustls")}, {path: text.replace("@", "native")})
    assert (money.change, money.before, money.after) == ("changed", None, None)
    assert (money.parts_removed, money.parts_added) == (["rustls"], ["native"])


def test_features_that_move_to_the_workspace_change_nothing(contracts):
    money = 'money = { version = "1", features = ["json"] }'
    after = {
        "Cargo.toml": f"[workspace.dependencies]\n{money}",
        "a/Cargo.toml": "[dependencies]\nmoney.workspace = true",
    }
    assert contracts({"a/Cargo.toml": f"[dependencies]\n{money}"}, after) == []


def test_a_new_year_is_no_new_major_version():
    assert is_new_major_version("23.1", "24.0")
    assert not is_new_major_version("2023.7.22", "2024.2.2")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "package-lock.json",
            '{\n  "packages": {\n    "node_modules/b/node_modules/qs": {\n      "version": "%s"\n}}}',
        ),
        ("yarn.lock", 'qs@^6.0.0, qs@^6.1.0:\n  version "%s"\n'),
        ("yarn.lock", '"qs@npm:^6.0.0":\n  version: %s\n'),
        ("pnpm-lock.yaml", "packages:\n  qs@%s(react@18.0.0):\n    dev: false\n"),
        ("pnpm-lock.yaml", "packages:\n  /qs/%s_react@18.0.0:\n    dev: false\n"),
        ("composer.lock", '{"packages": [{\n  "name": "qs",\n  "version": "%s"\n}]}'),
        ("Cargo.lock", '[[package]]\r\nname = "qs"\r\nversion = "%s"\r\n'),
        ("api/uv.lock", '[[package]]\nname = "qs"\nversion = "%s"\n'),
    ],
)
def test_a_change_only_to_a_lock_file_lists_its_versions(contracts, path, text):
    [found] = contracts({path: text % "6.1.0"}, {path: text % "6.2.0"})
    assert (found.name, found.before, found.after, found.path) == ("qs", "6.1.0", "6.2.0", path)


def test_a_lock_file_is_not_read_beside_other_edits(contracts):
    lock = '[[package]]\nname = "qs"\nversion = "%s"\n'
    assert contracts({"uv.lock": lock % "1"}, {"uv.lock": lock % "2", "README.md": "Shop\n"}) == []


def test_a_lock_file_in_an_unknown_layout_is_not_examined(contract_index):
    index = contract_index({"uv.lock": '[[package]]\nname = "qs"\nversion = "1"\n'}, {"uv.lock": "qs = 1\n"})
    assert find_contracts(index) == []
    assert [each.path for each in index.not_examined] == ["uv.lock"]


def test_a_locked_version_is_found_after_other_keys(contracts):
    text = '{\n  "packages": {\n    "node_modules/qs": {\n%s      "version": "%s"\n}}}'
    before, after = text % ("", "6.1.0"), text % ('      "dev": true,\n', "6.2.0")
    [found] = contracts({"package-lock.json": before}, {"package-lock.json": after})
    assert (found.before, found.after) == ("6.1.0", "6.2.0")


def test_a_lock_file_that_moves_changes_no_package(contracts):
    text = '[[package]]\nname = "qs"\nversion = "1"\n'
    assert contracts({"a/uv.lock": text}, {"a/uv.lock": None, "b/uv.lock": text}) == []
