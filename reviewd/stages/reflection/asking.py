"""The two questions put to models: what is there to learn, and does it hold."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reviewd.agents.interface import A, Agent, SubmitTool, Task, Team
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
"""With room to spare for the guidance and the answer."""

_PROMPTS = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("prompts")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PROMPTS.filters["line"] = lambda text, limit=300: " ".join(text.split())[:limit]
_PROMPTS.globals |= {"max_lessons": MAX_LESSONS, "max_text": MAX_TEXT}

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
    def room(self) -> int:
        """For how many cases."""
        return min(MAX_CASES, self._tokens // _TOKENS_PER_CASE)

    def draft(self, past: ReflectionInput, cases: Mapping[str, DecisionCase]) -> list[Lesson]:
        self._team.require()
        return self._ask(self._team.reviewer, "lessons", _LESSONS, self._material(past, cases)).lessons

    def critique(
        self, past: ReflectionInput, cases: Mapping[str, DecisionCase], proposals: list[Proposal]
    ) -> dict[str, Appraisal]:
        """By proposal id. The critic sees every case, since those that a lesson does not cite may contradict it."""
        if not proposals:
            return {}
        names = {case.id: name for name, case in cases.items()}
        lessons = {f"L{number}": each for number, each in enumerate(proposals, 1)}
        material = self._material(past, cases) | {"names": names, "lessons": lessons}
        appraisals = self._ask(self._team.critic, "appraisals", _APPRAISALS, material).appraisals
        return {lessons[each.id.upper()].id: each for each in appraisals if each.id.upper() in lessons}

    def _ask(self, agent: Agent, name: str, submit: SubmitTool[A], material: dict[str, object]) -> A:
        system, prompt = (_PROMPTS.get_template(f"{each}.md.jinja") for each in (f"{name}_system", name))
        role = "reviewer" if agent is self._team.reviewer else "critic"
        meter = Allowance(self._ledger, self._budget, key="reflection", role=role, share=0.5)
        return agent.run(Task(system.render(), prompt.render(material), submit, meter)).answer

    def _material(self, past: ReflectionInput, cases: Mapping[str, DecisionCase]) -> dict[str, object]:
        """Changes go by number, because a key may hold a branch's name, which its author chose."""
        documents = _fitting(_bearing_on(past, list(cases.values())), chars=min(self._tokens, _MAX_GUIDANCE_CHARS))
        return {
            "documents": [built_in(), *documents],
            "earlier": past.proposals[:_MAX_EARLIER],
            "cases": cases,
            "changes": list(dict.fromkeys(case.key for case in cases.values())),
        }


def _bearing_on(past: ReflectionInput, cases: list[DecisionCase]) -> list[Document]:
    """The files that the cases cite, then the others that a lead reviewer of their repositories could be given."""
    cited = {(case.rule or "").partition(" § ")[0] for case in cases}
    documents = [
        file.document
        for name, file in past.rules.items()
        if name in cited or (not file.front.specialist and any(applies(name, case.repo) for case in cases))
    ]
    return sorted(documents, key=lambda document: document.name not in cited)


def _fitting(documents: list[Document], chars: int) -> list[Document]:
    fitting = []
    for document in documents:
        if len(document.text) <= chars:
            fitting.append(document)
            chars -= len(document.text)
    return fitting
