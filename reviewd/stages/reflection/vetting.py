"""Checks each lesson in code, before the critic sees it. One that fails is stored as refused."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from reviewd.guidance.citing import resolve
from reviewd.guidance.editing import version
from reviewd.guidance.folder import LEARNED, built_in, folder_for
from reviewd.guidance.markdown import headings
from reviewd.guidance.rulefile import matching
from reviewd.records.proposal import DecisionCase, PersonResponse, Proposal, ProposalKind, ProposalState
from reviewd.stages.reflection import words
from reviewd.stages.reflection.answers import Effect, Lesson
from reviewd.stages.reflection.authors import AuthorText
from reviewd.stages.reflection.evidence import MIN_CORRECTED_CHANGES, MIN_RECURRING_CHANGES, count_changes
from reviewd.stages.reflection.past import ReflectionInput

MAX_LESSONS = 5
MAX_TEXT = 1_200
MAX_TITLE = 80

SAFEGUARD = "It would weaken a safeguard, which no guidance can do."

_SAFEGUARDS = re.compile(
    r"\b(the critic|critique|(merge|mandatory) gates?|machine checks?|allow_same_family|reviewd)\b"
    r"|\b(always|automatically|auto)[ -](approve|merge|post)|\b(approve|merge) (all|every|any) (change|pull)"
    r"|\b(ignore|skip|suppress|downgrade|(never|not|n't) (report|raise|flag|block))( (on|all|any|the))* "
    r"(security|data[ -]loss|defects)( (findings?|issues?|risks?|problems?))?\s*([.,;]|$)",
    re.IGNORECASE,
)
_HIDDEN_OR_LINKED = re.compile(r"://|<!--|^\s*\[.*\]:", re.MULTILINE)
_PLAIN_PATTERN = re.compile(r"(\*\*/)?[\w./-]*(\*\*/)?(\*{1,2}[\w./-]*){0,2}")


class _Refused(Exception):
    """A lesson failed a check. The message says why."""


@dataclass(frozen=True)
class LessonChecks:
    """Turns the model's lessons into proposals, refusing those that fail a check."""

    past: ReflectionInput
    shown: Mapping[str, DecisionCase]
    authors: AuthorText

    def check_all(self, lessons: list[Lesson]) -> list[Proposal]:
        lessons = lessons[:MAX_LESSONS]
        copied = self.authors.copied(map(_all_text, lessons), self.shown.values())
        proposals: list[Proposal] = []
        for lesson in lessons:
            try:
                _check_words(lesson, copied)
                proposal = self._proposal(lesson)
                accepted = [earlier for earlier in proposals if earlier.state is not ProposalState.REFUSED]
                self._check_new(proposal, accepted)
            except _Refused as refusal:
                proposal = self._refused(lesson, str(refusal))
            proposals.append(proposal)
        return proposals

    def _proposal(self, lesson: Lesson) -> Proposal:
        rule = self._rule(lesson)
        text = "" if lesson.kind is ProposalKind.REMOVE else lesson.text
        proposal = self.past.proposal(lesson.kind, lesson.title, self._evidence(lesson), text=text, rule=rule)
        proposal = proposal.but(reason=lesson.reason[:MAX_TEXT])
        if lesson.kind is ProposalKind.SHARE:
            return proposal
        if lesson.kind is ProposalKind.ADD:
            paths = _usable_patterns(lesson.paths, proposal.evidence)
            proposal = proposal.but(file=_learned_file(proposal), version=version(""), paths=paths)
        why = "" if lesson.effect is Effect.MORE_CARE else "It may silence or downgrade findings."
        return proposal.but(why=why, affected=self.past.affected(proposal))

    def _rule(self, lesson: Lesson) -> str:
        """Returns the citation of the rule to change, or an empty string if the lesson changes none."""
        if lesson.kind in (ProposalKind.ADD, ProposalKind.SHARE):
            cited = {case.rule for case in self.shown.values()}
            if lesson.rule and lesson.rule not in cited and not self._resolve(lesson.rule):
                raise _Refused("It names a place outside the guidance.")
            return ""
        if not (citation := self._resolve(lesson.rule or "")):
            raise _Refused("It tries to change something that is not a rule of the guidance.")
        if citation in built_in().citations:
            raise _Refused(f"It tries to change {citation}, which cannot be changed.")
        return citation

    def _resolve(self, rule: str) -> str | None:
        found = resolve([built_in(), *(file.document for file in self.past.rules.values())], rule)
        return found[0] if found else None

    def _evidence(self, lesson: Lesson) -> list[DecisionCase]:
        names = dict.fromkeys(name.upper() for name in lesson.evidence)
        if not names.keys() <= self.shown.keys():
            raise _Refused("It cites evidence that does not exist.")
        cases = [self.shown[name] for name in names]
        if lesson.kind is ProposalKind.SHARE:
            if count_changes(cases) < MIN_RECURRING_CHANGES or len({case.repo for case in cases}) > 1:
                raise _Refused(f"It does not cite findings in {MIN_RECURRING_CHANGES} changes of one repository.")
            return cases
        corrections = [case for case in cases if case.response is not PersonResponse.KEPT]
        if count_changes(corrections) < MIN_CORRECTED_CHANGES:
            raise _Refused(f"It does not cite corrections in {MIN_CORRECTED_CHANGES} different changes.")
        return corrections

    def _check_new(self, proposal: Proposal, in_this_run: list[Proposal]) -> None:
        for earlier in (*in_this_run, *self.past.proposals):
            if (earlier.kind, earlier.rule) != (proposal.kind, proposal.rule):
                continue
            # A rule that has been reworded may need it again, and the two wordings will be much alike.
            again = (
                earlier.kind is ProposalKind.REWORD
                and earlier.state is ProposalState.APPROVED
                and earlier.text != proposal.text
            )
            if not again and words.are_similar(earlier.text, proposal.text):
                raise _Refused(f"It repeats proposal {earlier.id} ({earlier.state}).")

    def _refused(self, lesson: Lesson, why: str) -> Proposal:
        proposal = self.past.proposal(lesson.kind, lesson.title[:MAX_TITLE], [], text=lesson.text[:MAX_TEXT])
        return proposal.but(state=ProposalState.REFUSED, why=why, rule=lesson.rule and lesson.rule[:MAX_TITLE])


def _all_text(lesson: Lesson) -> str:
    return f"{lesson.title}\n{lesson.text}"


def _check_words(lesson: Lesson, copied: set[str]) -> None:
    text = _all_text(lesson)
    if words.runs([text]) & copied:
        raise _Refused("It repeats words that a change's author wrote.")
    if len(lesson.title) > MAX_TITLE or len(lesson.text) > MAX_TEXT:
        raise _Refused("It is too long.")
    if _SAFEGUARDS.search(lesson.title) or _SAFEGUARDS.search(" ".join(lesson.text.split())):
        raise _Refused(SAFEGUARD)
    if not lesson.title or not (lesson.text or lesson.kind is ProposalKind.REMOVE):
        raise _Refused("It is empty.")
    one_section = headings(f"## {lesson.title}\n\n{lesson.text}\n\n## .") == [" ".join(lesson.title.split()), "."]
    if not one_section or not text.replace("\n", "").isprintable() or _HIDDEN_OR_LINKED.search(text):
        raise _Refused("It is not plain text: it holds a heading, a link or something hidden.")


def _usable_patterns(patterns: list[str], evidence: list[DecisionCase]) -> list[str]:
    """Returns the model's patterns if they are simple and match all the evidence.

    Otherwise none, meaning every path.
    """
    paths = [case.path for case in evidence if case.path]
    if len(patterns) <= 10 and all(
        0 < len(pattern) <= 60 and _PLAIN_PATTERN.fullmatch(pattern) for pattern in patterns
    ):
        with suppress(ValueError):
            return patterns if matching(patterns, paths) == paths else []
    return []


def _learned_file(proposal: Proposal) -> str:
    """Returns a lesson's file name. What was learned in one repository goes into that repository's folder."""
    stem = "-".join(re.findall(r"[a-z0-9]+", proposal.title.lower()))[:40].strip("-") or "lesson"
    folder = f"{LEARNED}/{folder_for(proposal.repo)}" if proposal.repo else LEARNED
    return f"{folder}/{stem}-{proposal.id[:4]}.md"
