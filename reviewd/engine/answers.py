"""What models submit. Nothing here is believed until `verify` has checked it.

The descriptions are part of the prompt. The defaults allow for servers that do not enforce schemas, and for stored
conversations that began before a field existed.
"""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from reviewd.agents.interface import SubmitTool
from reviewd.config.section import AnyCase
from reviewd.records.diff import Side
from reviewd.records.finding import Basis, FitVerdict, Grade, Severity, Verdict
from reviewd.records.text import shortened

MAX_TEXT_CHARACTERS = 20_000
"""Any longer text in an answer is cut, with a note that says so."""


class ModelAnswer(BaseModel):
    """The base class of what a model gives as a tool's arguments."""

    model_config = ConfigDict(defer_build=True)

    @field_validator("*")
    @classmethod
    def _cut_long_text(cls, value: object) -> object:
        return shortened(value, MAX_TEXT_CHARACTERS) if type(value) is str else value


class Quote(ModelAnswer):
    path: str
    line: int
    side: Annotated[Side, AnyCase] = Field(Side.NEW, description="`new` for the head, `old` for the base.")
    quote: str = Field(description="The code at that line, copied exactly, without its number or diff mark.")
    repo: str = Field("", description="Empty, unless this is in a related repository.")


class ClaimedSearch(ModelAnswer):
    pattern: str = Field(description="A POSIX extended regular expression.")
    glob: str = Field("", description="Empty, a file, a folder, or a pattern such as `*.py`.")


_Searches = Annotated[
    list[ClaimedSearch],
    Field(description="For a claim that something is missing: searches at the head that match no line."),
]


class ClaimedProof(ModelAnswer):
    script: str = Field(description="A short test file that asserts the right behaviour.")
    path: str = Field("", description="A new file's path in the repository, where the test runner will take it.")


class ClaimedFinding(ModelAnswer):
    path: str
    line: int = Field(description="A line that the change adds, or with side `old`, one that it removes.")
    side: Annotated[Side, AnyCase] = Side.NEW
    quote: str = Field(description="That line, copied exactly, without its number or diff mark. At most a few lines.")
    title: str = Field(description="One question to the author that names the problem.")
    body: str = Field("", description="The input or state that triggers it, and what then goes wrong. Markdown.")
    fix: str = Field("", description="The smallest concrete change that solves it. Markdown.")
    evidence: list[Quote] = Field([], description="The other lines on which the claim rests, in any file.")
    empty_searches: _Searches = []
    rests_on: Annotated[Basis | None, AnyCase] = Field(
        None, description="`traced` if you saw every step in the code; `assumed` if a step is about something outside."
    )
    assumption: str = Field("", description="If assumed: that step, in one sentence that the engineer can check.")
    proof: ClaimedProof | None = Field(None, description="Null unless you are told that there is a sandbox.")
    rule: str | None = Field(None, description="`<file> § <section>` from the standard. Null only for a suggestion.")
    severity: Annotated[Severity, AnyCase]
    pre_existing: bool = Field(False, description="The base has this problem too, and the change makes it no worse.")
    raised_by: str | None = Field(None, description="The name of a colleague whose thread already makes this point.")


class SubmittedFindings(ModelAnswer):
    findings: list[ClaimedFinding]


class ClaimedFit(ModelAnswer):
    reason: str = Field(description="One to three sentences that compare this change with how the system does it.")
    evidence: list[Quote] = []
    verdict: Annotated[FitVerdict, AnyCase]
    question: str = Field("", description="What the owner of the system should decide. Empty if there is nothing.")


class ClaimedCaptions(ModelAnswer):
    where: str = Field("", description="One sentence on how the changed code is reached, and what it reaches.")
    touches: str = Field("", description="One sentence on the components and their dependencies.")
    before_after: str = Field("", description="One sentence on what happened before, and what happens now.")


class HiddenStep(ModelAnswer):
    sender: Quote = Field(description="The line that sends, enqueues, registers or calls.")
    receiver: Quote = Field(description="The first line of the function that then runs.")
    label: str = Field(description="Two to four words, such as `via job queue`.")


class ClaimedStep(ModelAnswer):
    text: str = Field(description="What the code does at this step, in at most ten plain words.")
    evidence: Quote = Field(description="The line that does it.")


class ClaimedVerdict(ModelAnswer):
    id: str
    reason: str = ""
    evidence: list[Quote] = Field([], description="The code, as it is now, that shows this verdict.")
    verdict: Annotated[Verdict, AnyCase]


class SubmittedReview(ModelAnswer):
    purpose: str = Field("", description="What the whole change does and why, in one or two plain sentences.")
    fit: ClaimedFit | None = None
    earlier: list[ClaimedVerdict] = Field([], description="Empty in a first review.")
    findings: list[ClaimedFinding]
    captions: ClaimedCaptions = Field(default_factory=ClaimedCaptions)
    chapter_titles: list[str] = Field([], description="One for each numbered chapter, if the task lists any.")
    flow: list[str] = Field([], description="Ids from the map: the one path that matters most, from its entry onward.")
    hidden_steps: list[HiddenStep] = Field([], description="Steps on that path which the map lacks.")
    steps_before: list[ClaimedStep] = Field([], description="Up to seven, in order, quoted with side `old`. Or none.")
    steps_after: list[ClaimedStep] = Field([], description="Up to seven, in order, quoted with side `new`. Or none.")


class ClaimedJustification(ModelAnswer):
    id: str
    stated: str = Field("", description="The author's words that explain it, copied exactly. Empty if there are none.")
    evidence: list[Quote] = Field([], description="The lines of the diff that show it is needed, and no wider.")
    reason: str = ""
    justified: bool


class RiskReview(SubmittedFindings):
    justifications: list[ClaimedJustification] = []


class SubmittedOwnView(ModelAnswer):
    findings: list[ClaimedFinding] = []


class ClaimedCorrection(ModelAnswer):
    title: str = Field("", description="Empty to keep it.")
    body: str = Field("", description="The whole body, without the false part. Empty to keep it.")
    fix: str = Field("", description="Empty to keep it.")


class ClaimedGrade(ModelAnswer):
    id: str
    reason: str = Field("", description="What you checked and what you found, in one or two sentences.")
    evidence: list[Quote] = []
    empty_searches: _Searches = []
    grade: Annotated[Grade, AnyCase]
    same_as_own: str = Field("", description="The id of the finding in your own view that makes this point, or empty.")
    assumption: str | None = Field(None, description="What it takes for granted outside this code without saying so.")
    correction: ClaimedCorrection | None = Field(None, description="Null unless the point holds but a part is false.")
    severity: Annotated[Severity | None, AnyCase] = Field(None, description="Null to keep it.")
    severity_reason: str = Field("", description="If you change the severity: how much harm it does, and to whom.")
    not_worth_sending: bool = Field(False, description="It is true, but not worth the author's time.")
    repeats: str = Field("", description="The id of an earlier-listed finding with the same point or fix, or empty.")
    wrong_proof: bool = Field(False, description="It has a proof, which does not assert the right thing.")
    wrong_rule: bool = Field(False, description="The cited section does not say what the finding needs.")
    right_rule: str = Field("", description="The section that it should cite instead, if there is one.")
    pre_existing: bool = Field(False, description="The base has the problem too, and the change makes it no worse.")


class SubmittedCritique(ModelAnswer):
    grades: list[ClaimedGrade]
    findings: list[ClaimedFinding] = Field([], description="What is in neither the draft nor your own view.")
    case_for_merging: str = Field("", description="The best honest case for merging this as it stands.")
    case_against_merging: str = Field("", description="The best honest case against merging it as it stands.")


class SubmittedAnswer(ModelAnswer):
    answer: str = Field(description="Markdown.")
    evidence: list[Quote] = []


_HAND_IN = "Hand in your review. Your work counts only once you have called this."
DRAFT = SubmitTool("submit_review", _HAND_IN, SubmittedReview)
FINDINGS = SubmitTool("submit_review", _HAND_IN, SubmittedFindings)
RISK_REVIEW = SubmitTool("submit_review", _HAND_IN, RiskReview)
OWN_VIEW = SubmitTool("submit_own_view", "Record what you found yourself, before you see the draft.", SubmittedOwnView)
CRITIQUE = SubmitTool("submit_critique", "Hand in your critique, once you have seen the draft.", SubmittedCritique)
REPLY = SubmitTool(
    "submit_answer", "Answer a question about a finished review. Only when you are asked one.", SubmittedAnswer
)
