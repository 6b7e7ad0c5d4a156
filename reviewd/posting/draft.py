"""What the person has decided to say about one round, in their words, wherever it is to go."""

from collections.abc import Sequence
from functools import cached_property

from reviewd.posting.escaping import code, defuse
from reviewd.records.change import Call
from reviewd.records.decision import FIT, Action, Channel, Decision, Stance
from reviewd.records.diff import FileDiff, Side
from reviewd.records.finding import Finding, FitVerdict, Grade, Verdict
from reviewd.records.review import Review

TAKEN_UP = (Action.KEEP, Action.EDIT, Action.ADD)


class OutgoingReview:
    def __init__(self, review: Review, files: Sequence[FileDiff], decisions: Sequence[Decision]) -> None:
        self.review = review
        self.files = {file.path: file for file in files}
        self.decisions = decisions
        self.stance = Stance.of(decisions, review.round)
        self.standing = self.stance.findings(review, files)
        """Dropped ones too."""

    @property
    def summary(self) -> str:
        call = self.stance.latest.get(Action.CALL)
        return call.text.strip() if call else ""

    @cached_property
    def findings(self) -> list[Finding]:
        chosen = [each for each in self.standing if each.id not in self.stance.dropped and each not in self.held_back]
        return sorted(chosen, key=lambda finding: finding.severity.rank)

    @cached_property
    def held_back(self) -> list[Finding]:
        """Not said for the person unless they kept it: what they may never have unfolded, or a colleague has said."""
        undecided = (each for each in self.standing if each.id not in {*self.stance.kept, *self.stance.dropped})
        return [finding for finding in undecided if finding.folded or finding.raised_by]

    @property
    def settled(self) -> dict[str, Verdict]:
        earlier = (each for each in self.review.earlier if each.id not in self.stance.dropped)
        return {each.id: each.verdict for each in earlier if not each.standing}

    @property
    def question(self) -> str:
        """The question of fit, if there is a doubt or the person kept it."""
        fit = self.review.fit
        if not fit or FIT in self.stance.dropped:
            return ""
        doubt = fit.verdict is not FitVerdict.YES and fit.grade is not Grade.REFUTED
        return (self.stance.fit_question or fit.question) if doubt or FIT in self.stance.kept else ""

    @property
    def posts(self) -> list[Decision]:
        return [each for each in self.decisions if each.action is Action.POST and each.round == self.review.round]

    @property
    def posted_call(self) -> Call | None:
        return self.posts[-1].call if self.posts else None

    @cached_property
    def said(self) -> set[str]:
        """The ids of what this round has already put on the forge, through reviewd or by the person's own hand."""
        said: set[str] = set()
        for index, decision in enumerate(self.decisions):
            if decision.round != self.review.round:
                continue
            if decision.via is Channel.FORGE:
                said |= {decision.finding} if decision.finding and decision.action in TAKEN_UP else set()
            elif decision.action is Action.POST:
                then = OutgoingReview(self.review, list(self.files.values()), self.decisions[:index])
                said |= {*(finding.id for finding in then.findings), *then.settled, *([FIT] if then.question else [])}
        return said

    def summary_text(self) -> str:
        return defuse(self.summary, f"{self.review.purpose}\n{self.review.rationale}")

    def question_text(self) -> str:
        return defuse(self.question, self.review.fit.question if self.review.fit else "")

    def text(self, finding: Finding, *, placed: bool = False) -> str:
        """A finding as Markdown. `placed` names its place, for where it does not hang on its line."""
        model_wrote = self._model_wrote(finding)
        heading = defuse(f"**{finding.severity.capitalize()}:** {' '.join(finding.title.split())}", model_wrote)
        fix = f"**Suggested fix**\n\n{defuse(finding.fix, model_wrote)}" if finding.fix.strip() else ""
        return paragraphs(_place(finding) if placed else "", heading, defuse(finding.body, model_wrote), fix)

    def follow_up(self, finding: Finding) -> str:
        """What is said in the thread of an earlier finding that still stands. Nothing, if nobody has looked again."""
        now = (each for each in self.decisions if each.round == self.review.round and each.finding == finding.id)
        if any(each.action in (Action.EDIT, Action.REGRADE) for each in now):
            return self.text(finding)
        earlier = next((each for each in self.review.earlier if each.id == finding.id), None)
        if earlier and earlier.verdict is Verdict.OPEN:
            return paragraphs(f"Still open at {self.review.head[:7]}.", defuse(earlier.reason))
        return ""

    def markdown(self) -> str:
        """The whole review, to paste by hand."""
        call = f"**{self.stance.call.replace('_', ' ').capitalize()}**" if self.stance.call else ""
        opening = paragraphs(call, self.summary_text(), self.question_text())
        return sections(opening, *(self.text(finding, placed=True) for finding in self.findings)) + "\n"

    def _model_wrote(self, finding: Finding) -> str | None:
        if finding.by == "person":
            return ""
        if finding.id not in self.stance.rewritten:
            return None
        versions = [*self.review.standing, *self.review.set_aside, *(each.before for each in self.decisions)]
        original = next((each for each in versions if each and each.id == finding.id), finding)
        return "\n".join([original.title, original.body, original.fix])


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def sections(*texts: str) -> str:
    return "\n\n---\n\n".join(filter(None, texts))


def _place(finding: Finding) -> str:
    lines = f"{finding.line}-{finding.end_line}" if (finding.end_line or 0) > finding.line else finding.line
    return code(f"{finding.path}:{lines}") + (" (before the change)" if finding.side is Side.OLD else "")
