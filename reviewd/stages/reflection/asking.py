"""Asks one model to draft lessons from the cases, and another to appraise them."""

from collections.abc import Mapping
from pathlib import Path

from reviewd.agents.interface import A, Agent, SubmitTool, Task, Team
from reviewd.agents.prompting import PromptTemplates
from reviewd.config.models import Budget
from reviewd.guidance.folder import applies, built_in
from reviewd.outcomes.spend import Allowance, Ledger
from reviewd.records.guidance import Document
from reviewd.records.proposal import DecisionCase, Proposal
from reviewd.stages.reflection.answers import Appraisal, Appraisals, Lesson, Lessons
from reviewd.stages.reflection.past import ReflectionInput
from reviewd.stages.reflection.vetting import MAX_LESSONS, MAX_TEXT

MAX_CASES = 100
_MAX_EARLIER = 40
_MAX_GUIDANCE_CHARS = 60_000
_TOKENS_PER_CASE = 1_000
"""Generous enough to leave room for the guidance and the answer."""

_PROMPTS = PromptTemplates(
    Path(__file__).with_name("prompts"), filters={"line": lambda text, limit=300: " ".join(text.split())[:limit]}
)

_LESSONS = SubmitTool("submit_lessons", "Hand in the lessons, or none. This ends your work.", Lessons)
_APPRAISALS = SubmitTool("submit_appraisals", "Hand in one appraisal for each lesson. This ends your work.", Appraisals)


class ReflectionModels:
    """The reviewer's model drafts and the critic's appraises, each with half of one review's budget."""

    def __init__(self, team: Team, ledger: Ledger, budget: Budget) -> None:
        self._team = team
        self._ledger = ledger
        self._budget = budget
        self._tokens = min(team.reviewer.context_tokens, team.critic.context_tokens)

    @property
    def max_cases(self) -> int:
        """How many cases fit in the smaller of the two models' contexts."""
        return min(MAX_CASES, self._tokens // _TOKENS_PER_CASE)

    def draft(self, past: ReflectionInput, cases: Mapping[str, DecisionCase]) -> list[Lesson]:
        self._team.require()
        return self._ask(self._team.reviewer, "lessons", _LESSONS, self._material(past, cases)).lessons

    def critique(
        self, past: ReflectionInput, cases: Mapping[str, DecisionCase], proposals: list[Proposal]
    ) -> dict[str, Appraisal]:
        """Returns the appraisals by proposal id.

        The critic sees every case, since those that a lesson does not cite may contradict it.
        """
        if not proposals:
            return {}
        names = {case.id: name for name, case in cases.items()}
        lessons = {f"L{number}": proposal for number, proposal in enumerate(proposals, 1)}
        material = self._material(past, cases) | {"names": names, "lessons": lessons}
        appraisals = self._ask(self._team.critic, "appraisals", _APPRAISALS, material).appraisals
        return {
            lessons[appraisal.id.upper()].id: appraisal for appraisal in appraisals if appraisal.id.upper() in lessons
        }

    def _ask(self, agent: Agent, name: str, submit: SubmitTool[A], material: dict[str, object]) -> A:
        system = _PROMPTS.render(f"{name}_system", max_lessons=MAX_LESSONS, max_text=MAX_TEXT)
        prompt = _PROMPTS.render(name, **material)
        role = "reviewer" if agent is self._team.reviewer else "critic"
        meter = Allowance(self._ledger, self._budget, key="reflection", role=role, share=0.5)
        return agent.run(Task(system, prompt, submit, meter)).answer

    def _material(self, past: ReflectionInput, cases: Mapping[str, DecisionCase]) -> dict[str, object]:
        """Returns the prompt's values.

        Changes are numbered, because a key may contain a branch name, which the author chose.
        """
        documents = _fitting(
            _relevant_documents(past, list(cases.values())), chars=min(self._tokens, _MAX_GUIDANCE_CHARS)
        )
        return {
            "documents": [built_in(), *documents],
            "earlier": past.proposals[:_MAX_EARLIER],
            "cases": cases,
            "changes": list(dict.fromkeys(case.key for case in cases.values())),
        }


def _relevant_documents(past: ReflectionInput, cases: list[DecisionCase]) -> list[Document]:
    """Returns the files that the cases cite, then the others that a lead reviewer of their repositories could get."""
    cited = {(case.rule or "").partition(" § ")[0] for case in cases}
    documents = [
        file.document
        for name, file in past.rules.items()
        if name in cited or (not file.front.specialist and any(applies(name, case.repo) for case in cases))
    ]
    return sorted(documents, key=lambda document: document.name not in cited)


def _fitting(documents: list[Document], chars: int) -> list[Document]:
    """Returns the documents that fit in `chars`, taken in order."""
    fitting = []
    for document in documents:
        if len(document.text) <= chars:
            fitting.append(document)
            chars -= len(document.text)
    return fitting
