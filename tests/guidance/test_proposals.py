import pytest

from reviewd.errors import Failure, Misuse
from reviewd.guidance.editing import EditConflict, GuidanceEditor, version
from reviewd.guidance.proposals import Proposals
from reviewd.records.proposal import Proposal, ProposalKind, ProposalState
from tests.guidance.support import put
from tests.support import NOON

STYLE = "---\ncap: suggestion\n---\n# Style\n\n## Names\n\nShort.\n\nQuotes\n------\nDouble."


def a_proposal(**fields):
    defaults = {"id": "ab12", "at": NOON, "kind": ProposalKind.REWORD, "title": "Names", "text": "Long."}
    target = {"rule": "rules/style.md § Names", "file": "rules/style.md", "version": version(STYLE)}
    return Proposal(**defaults | target | fields)


def a_lesson(**fields):
    return a_proposal(
        **{"kind": ProposalKind.ADD, "rule": None, "file": "learned/names.md", "version": version("")} | fields
    )


@pytest.fixture
def proposals(home):
    put(home, "rules/style.md", STYLE)
    return Proposals(home)


@pytest.mark.parametrize(
    ("kind", "heading", "result"),
    [
        (ProposalKind.REWORD, "Names", STYLE.replace("Short.", "Long.") + "\n"),
        (ProposalKind.REWORD, "Quotes", STYLE.replace("Double.", "\nLong.\n")),
        (ProposalKind.REMOVE, "Names", STYLE.replace("## Names\n\nShort.\n\n", "") + "\n"),
        (ProposalKind.REMOVE, "Quotes", STYLE.replace("\nQuotes\n------\nDouble.", "")),
    ],
)
def test_approval_changes_that_rule_and_nothing_else(home, proposals, kind, heading, result):
    proposals.add(a_proposal(kind=kind, rule=f"rules/style.md § {heading}"))
    assert GuidanceEditor(home).read("rules/style.md") == STYLE
    assert proposals.approve("AB12").state is ProposalState.APPROVED
    assert GuidanceEditor(home).read("rules/style.md") == result
    with pytest.raises(Failure, match="already approved"):
        proposals.approve("ab12")


def test_a_stale_proposal_is_applied_only_to_a_file_that_the_person_has_seen(home, proposals):
    proposal = proposals.add(a_proposal())
    put(home, "rules/style.md", STYLE.replace("Short.", "Short and plain."))
    with pytest.raises(EditConflict, match="since proposal ab12"):
        proposals.approve("ab12")
    draft = proposals.draft(proposal)
    assert draft.stale and "-Short and plain.\n+Long." in draft.diff
    proposals.approve("ab12", text=draft.text.replace("Long.", "Long and plain."), based_on=draft.version)
    assert "Long and plain." in GuidanceEditor(home).read("rules/style.md")


@pytest.mark.parametrize("proposal", [a_proposal(), a_lesson(file="rules/new.md")])
def test_the_store_itself_applies_nothing_unasked_but_a_new_lesson(home, proposals, proposal):
    assert proposals.add(proposal.but(state=ProposalState.APPLIED)).state is ProposalState.WAITING
    assert [path.read_text() for path in home.guidance.rglob("*.md")] == [STYLE]


@pytest.mark.parametrize(
    "undo",
    [
        lambda home: Proposals(home).reject("ab12"),
        lambda home: GuidanceEditor(home).undo(),
        lambda home: (home.guidance / "learned/names.md").unlink(),
    ],
)
def test_an_applied_lesson_that_is_taken_out_in_any_way_is_rejected(home, proposals, undo):
    applied = proposals.add(a_lesson(state=ProposalState.APPLIED))
    assert "+Long." in proposals.draft(applied).diff
    undo(home)
    assert GuidanceEditor(home).read("learned/names.md") == ""
    assert proposals.get("ab12").state is ProposalState.REJECTED


def test_what_was_refused_or_does_not_exist_cannot_be_approved(proposals):
    proposals.add(a_lesson(state=ProposalState.REFUSED))
    with pytest.raises(Failure, match="already refused"):
        proposals.approve("ab12")
    with pytest.raises(Misuse, match="no proposal"):
        proposals.approve("../config")
