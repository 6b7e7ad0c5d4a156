import json
import re
from pathlib import Path

import pytest

from reviewd.guidance.casebook import all_cases
from reviewd.guidance.editing import GuidanceEditor, version
from reviewd.guidance.proposals import Proposals
from reviewd.records.proposal import Proposal, ProposalKind
from tests.guidance.support import DOCSTRING, dropped, put
from tests.support import NOON, reviewd


@pytest.fixture
def editor(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return lambda command: monkeypatch.setenv("EDITOR", command)


def test_edit_starts_from_the_shipped_text_and_can_be_undone(home, editor):
    editor("printf 'Mind the gap.' >>")
    assert reviewd("guidance", "edit", "-m", "Gaps").returncode == 0
    assert re.fullmatch(r"Review as .*Mind the gap\.", (home.guidance / "standard.md").read_text(), re.DOTALL)
    assert "Gaps (standard.md)" in reviewd("guidance", "undo").stdout
    assert not (home.guidance / "standard.md").exists()


def test_text_that_is_refused_is_not_lost(home, editor):
    editor("printf -- '---\\ncap: nit\\n---\\nMy words.' >")
    done = reviewd("guidance", "edit", "style")
    assert done.returncode == 2 and "rules/style.md" in done.stderr
    assert "My words." in Path(re.search(r"Your text is in (.*)\.", done.stderr)[1]).read_text()


def test_import_checks_every_file_first_and_replaces_only_when_told(home, tmp_path):
    put(home, "repos/shop/api.md", "Mine.")
    files = [tmp_path / "Our Style.md", tmp_path / "API.markdown"]
    for file in files:
        file.write_bytes("\ufeff# Café\r\n".encode())
    refused = reviewd("guidance", "import", *files, "--repo", "shop")
    assert refused.returncode == 2 and "--replace" in refused.stderr
    assert [path.name for path in home.guidance.rglob("*.md")] == ["api.md"]
    reviewd("guidance", "import", *files, "--repo", "shop", "--replace")
    assert [GuidanceEditor(home).read(f"repos/shop/{name}.md") for name in ("our-style", "api")] == ["# Café\n"] * 2


def test_a_proposal_is_listed_with_its_evidence_and_needs_an_edit_once_stale(home, editor):
    dropped(home, [1, 2])
    target = {"rule": "rules/a.md § Docs", "file": "rules/a.md", "version": version("")}
    lesson = {"kind": ProposalKind.REWORD, "title": "Docs\x1b[2J", "text": "Public only.", "evidence": all_cases(home)}
    Proposals(home).add(Proposal(id="ab12", at=NOON, **lesson, **target))
    put(home, "rules/a.md", "## Docs\n\nEverywhere.\n")
    listed = reviewd("guidance", "list").stdout
    for part in ("-Everywhere.", "+Public only.", f"shop #2 F1, dropped (nit): {DOCSTRING}", "ab12 --edit", "\\x1b"):
        assert part in listed
    assert re.search(r"0 kept +2 dropped +standard.md § Clarity", listed)
    assert reviewd("guidance", "approve", "ab12").returncode == 1
    editor("echo Really. >>")
    assert reviewd("guidance", "approve", "ab12", "--edit").returncode == 0
    assert GuidanceEditor(home).read("rules/a.md") == "## Docs\n\nPublic only.\nReally.\n"
    assert "already approved" in reviewd("guidance", "reject", "ab12").stderr
    reviewd("guidance", "undo", "ab12")
    state = json.loads(reviewd("guidance", "list", "--json").stdout)
    assert (state["proposals"], [edit["undone"] for edit in state["history"]]) == ([], [False, True, False])
