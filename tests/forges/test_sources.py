"""Settings, addresses and tokens: all that is settled before a forge is asked anything."""

import os
from pathlib import Path

import pytest

from reviewd import config, forges
from reviewd.config.sources import Source
from reviewd.errors import Misuse, Pause
from reviewd.forges import addresses
from reviewd.forges.tokens import read_token
from tests.support import a_change

SECRET = "ghp_" + "s3cret" * 6


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('forge = "local"', "needs a path"),
        ('forge = "local"\npath = "."\nrepos = ["a/b"]', "no url, repos or tokens"),
        ('forge = "gitea"\nrepos = ["a/b"]', "needs a url"),
        ('forge = "azure"\nurl = "https://dev.azure.com"', "ORGANIZATION"),
        ('forge = "github"\npath = "~/shop"', "path belongs to"),
        ('forge = "github"\nurl = "https://github.com/a/b"', "name the repository in repos"),
        ('forge = "github"\nreview_requests = false', "nothing to watch"),
        ('forge = "bitbucket"\nrepos = ["a/b"]', "forge"),
        ('forge = "gitea"\nurl = "ftp://forge.test"', "https://"),
        ('forge = "gitea"\nurl = "https://forge.test:port"', "not an address"),
        (f'forge = "gitea"\nurl = "https://bob:{SECRET}@forge.test"', "leave credentials"),
        (f'forge = "github"\nrepos = ["https://bob:{SECRET}@github.com/a/b"]', "holds credentials"),
        (f'forge = "github"\ntoken_env = "{SECRET}"', "not the token"),
        (f'forge = "github"\nwrite_token_env = "{"5ecbe7" * 6}abcd"', "not the token"),
        ('forge = "gitlab"\ntoken_env = "glpat-s3cret"', "not the token"),
        ('forge = "github"\nrepos = ["a/b", "https://gitlab.com/a/b"]', "entry 2 is not on github.com"),
        ('forge = "github"\nrepos = ["shop"]', "write owner/repo"),
        ('forge = "github"\nrepos = ["acme/*"]', "write owner/repo"),
        ('forge = "github"\nrepos = ["../user"]', "write owner/repo"),
    ],
)
def test_a_faulty_source_gets_a_message_that_repeats_no_secret(table, said):
    with pytest.raises(Misuse, match=r"sources\[1\]") as misuse:
        config.parse(f"[[sources]]\n{table}", Path("config.toml"))
    assert said in str(misuse.value)
    assert "s3cret" not in str(misuse.value)


@pytest.mark.parametrize(
    "written",
    [
        "a/b",
        " a/b.git ",
        "/a/b/",
        "https://GitHub.com/a/b",
        "github.com/a/b",
        "git@github.com:a/b.git",
        "ssh://git@github.com:22/a/b",
    ],
)
def test_a_repository_may_be_written_as_people_copy_it(written):
    source = Source(forge="GitHub", url="HTTPS://api.github.com/", repos=["A/B", written], token_env="$SHOP_TOKEN")
    assert (source.address, source.repos, source.token_env) == ("https://github.com", ["a/b"], "SHOP_TOKEN")
    assert Source.model_validate_json(source.model_dump_json()) == source


@pytest.mark.parametrize(
    ("text", "forge", "url", "repo", "number"),
    [
        ("https://www.github.com/a/b/tree/main/src", "github", "https://github.com", "a/b", None),
        ("github.com/a/b/pull/7/files#diff", "github", "https://github.com", "a/b", 7),
        ("https://github.com/a/pull/pull/7.diff", "github", "https://github.com", "a/pull", 7),
        ("git@github.com:a/b.git", "github", "https://github.com", "a/b", None),
        (f"https://bob:{SECRET}@github.acme.test/a/b.git", "github", "https://github.acme.test", "a/b", None),
        ("http://forge.test:3000/git/a/b/pulls/7", "gitea", "http://forge.test:3000/git", "a/b", 7),
        ("ssh://git@gitlab.com:22/a/b/c.git", "gitlab", "https://gitlab.com", "a/b/c", None),
        ("https://gitlab.com/a/b/-/tree/main", "gitlab", "https://gitlab.com", "a/b", None),
        ("https://code.test/a/b/c/-/merge_requests/7/diffs", "gitlab", "https://code.test", "a/b/c", 7),
        (
            "https://o@dev.azure.com/O/My%20Shop/_git/b/pullrequest/7?_a=files",
            "azure",
            "https://dev.azure.com/o",
            "My Shop/b",
            7,
        ),
        ("https://dev.azure.com/o/_git/b", "azure", "https://dev.azure.com/o", "b/b", None),
        ("git@ssh.dev.azure.com:v3/o/a/b", "azure", "https://dev.azure.com/o", "a/b", None),
        ("https://o.visualstudio.com/a/_git/b", "azure", "https://dev.azure.com/o", "a/b", None),
        ("https://o.visualstudio.com/DefaultCollection/_git/b", "azure", "https://dev.azure.com/o", "b/b", None),
        ("https://tfs.test/tfs/Main/a/_git/b", "azure", "https://tfs.test/tfs/Main", "a/b", None),
    ],
)
def test_an_address_names_its_forge_and_repository(text, forge, url, repo, number):
    source = forges.source_for(text)
    assert (source.forge, source.address, source.repos, addresses.parse(text).number) == (forge, url, [repo], number)
    assert addresses.parse(text).within([Source(forge=forge, url=url), source]) == (source, repo)


@pytest.mark.parametrize(
    "text", ["https://github.com/a", "https://", "ftp://forge.test/a/b", "https://[/a/b", "~nobody-at-all/x", ""]
)
def test_what_is_neither_a_repository_nor_a_pull_request_gets_a_message(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for attempt in (forges.source_for, lambda text: forges.locate(text, [])):
        with pytest.raises(Misuse):
            attempt(text)


@pytest.mark.parametrize("kind", [pytest.param("gitea", marks=pytest.mark.long), "github"])
def test_a_server_whose_address_does_not_tell_is_asked_what_it_is(shop):
    assert forges.source_for(f"{shop.url}/{shop.name}.git") == shop.source(token_env=None, write_token_env=None)


@pytest.fixture
def gh(tmp_path, monkeypatch):
    """Like the real one, it prefers the variables to its stored login."""
    script = '#!/bin/sh\n[ "$GH_TOKEN" ] && exec echo $GH_TOKEN\n[ $3 = --hostname=git.acme.test ] && echo stored\n'
    (tmp_path / "gh").write_text(script)
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("forge", "url", "variables", "chosen", "token"),
    [
        ("github", None, {"GITHUB_TOKEN": "second", "GH_TOKEN": "first\r\n"}, False, "first"),
        ("github", None, {"GH_ENTERPRISE_TOKEN": "work"}, True, None),
        ("github", "https://other.test", {"GH_TOKEN": "public", "GITHUB_TOKEN": "public"}, True, None),
        ("github", "https://acme.ghe.com", {"GH_TOKEN": "public", "GH_ENTERPRISE_TOKEN": "work"}, True, None),
        ("github", "https://acme.ghe.com", {"GH_TOKEN": "cloud", "GH_HOST": "acme.ghe.com"}, False, "cloud"),
        ("github", "https://git.acme.test", {"GH_TOKEN": "public"}, False, "stored"),
        ("github", "https://other.test", {"GH_ENTERPRISE_TOKEN": "work"}, True, "work"),
        ("github", "https://other.test", {"GH_ENTERPRISE_TOKEN": "work"}, False, None),
        ("github", "https://other.test", {"GH_ENTERPRISE_TOKEN": "work", "GH_HOST": "git.acme.test"}, True, None),
        ("gitlab", "https://other.test", {"GITLAB_TOKEN": "public"}, True, None),
        ("gitlab", "https://other.test", {"GITLAB_TOKEN": "work", "GITLAB_HOST": "https://other.test"}, False, "work"),
        ("gitlab", None, {"GITLAB_TOKEN": "work", "GITLAB_HOST": "other.test"}, True, None),
        ("gitea", "https://other.test", {"GITEA_TOKEN": "work"}, False, None),
        ("azure", "https://dev.azure.com/acme", {"AZURE_DEVOPS_EXT_PAT": "work"}, False, "work"),
    ],
)
def test_a_token_goes_only_to_its_own_host(gh, monkeypatch, forge, url, variables, chosen, token):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert read_token(Source(forge=forge, url=url), chosen=chosen).value == token


@pytest.mark.parametrize(
    ("value", "said"), [("", "is not set"), ("two words", "no token has"), ("tökén", "no token has")]
)
def test_a_named_variable_must_hold_a_token_and_nothing_stands_in_for_it(monkeypatch, value, said):
    monkeypatch.setenv("GH_TOKEN", "another")
    monkeypatch.setenv("SHOP_TOKEN", value)
    with pytest.raises(Pause, match=f"SHOP_TOKEN .*{said}"):
        read_token(Source(forge="github", token_env="SHOP_TOKEN"))


def test_a_clone_means_its_pull_requests_once_a_token_is_at_hand(repo, gh, monkeypatch):
    assert forges.how_to_connect(forges.source_for(str(repo.path))) is None
    repo.git("remote", "add", "origin", f"https://bob:{SECRET}@github.com/bob/shop.git")
    repo.git("remote", "add", "upstream", "git@github.com:acme/shop.git")
    local = forges.source_for(str(repo.path))
    assert local == Source(forge="local", path=str(repo.path))
    assert (
        "set GH_TOKEN (or run `gh auth login`) and run `reviewd add https://github.com/acme/shop`"
        in forges.how_to_connect(local)
    )
    monkeypatch.setenv("GH_TOKEN", "t")
    assert forges.source_for(str(repo.path)).repos == ["acme/shop"]
    repo.git("remote", "set-url", "upstream", "git@git.acme.test:acme/shop.git")
    assert forges.source_for(str(repo.path)).address == "https://git.acme.test"


def test_a_known_change_goes_to_the_source_that_names_it(monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", "for another server")
    repo = a_change().repo
    other, requests, named = (
        Source(forge="gitea", url="https://forge.test", repos=each) for each in (["a/b"], [], ["Alice/Shop"])
    )
    assert forges.source_of(repo, [other, requests, named]) == named
    assert forges.source_of(repo, [other, requests]) == requests
    assert len({forges.connect(each).name for each in (other, requests, named)}) == 3
    stranger = forges.serving(repo, [Source(forge="github")])
    assert (stranger.repo(repo.name), stranger.token.value) == (repo, None)
