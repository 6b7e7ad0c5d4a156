"""Writes the person's review as Markdown, for the forge or for copying."""

from reviewd.posting.escaping import close_fence, code, code_block, defuse
from reviewd.records.decision import SentKind
from reviewd.records.diff import Side
from reviewd.records.finding import Finding
from reviewd.records.state import ReviewState
from reviewd.records.wording import PERSON, fix_without_suggestion, join_typed, starts_with_paragraph


class OutgoingReview:
    """The texts of a review. Whatever a model wrote in them is escaped, and what the person typed is not."""

    def __init__(self, state: ReviewState) -> None:
        self.state = state
        self.review = state.review

    def summary_text(self) -> str:
        return defuse(self.state.summary.text, f"{self.review.purpose}\n{self.review.rationale}")

    def question_text(self) -> str:
        return defuse(self.state.question.text, self.review.fit.question if self.review.fit else "")

    def text(self, finding: Finding, *, placed: bool = False, suggestion_tag: str = "") -> str:
        """Returns a finding as Markdown. `placed` names its place first, for a text that is not shown on its line.

        With a `suggestion_tag` its suggestion is a block that the forge can commit, and otherwise plain code.
        """
        words = self._own_words(finding) if finding.by == PERSON else self._model_words(finding)
        return paragraphs(place_of(finding) if placed else "", words, _suggestion(finding, suggestion_tag))

    def reply_text(self, finding: Finding, kind: SentKind) -> str:
        """Returns what is said about a finding that is already on the forge."""
        head = self.review.head[:7]
        if kind is SentKind.FIXED:
            return f"Fixed as of {head}."
        if kind is SentKind.WITHDRAWN:
            return "I withdraw this."
        if kind is SentKind.OPEN:
            reason = next((earlier.reason for earlier in self.review.earlier if earlier.id == finding.id), "")
            return paragraphs(f"Still open at {head}.", defuse(reason))
        return paragraphs("This replaces my earlier comment:", self.text(finding))

    def reference_to(self, finding: Finding) -> str:
        """Returns a line that says which finding a reply is about, for a reply that is not in the finding's thread."""
        title = " ".join(finding.title.split())
        return f"> On {code(finding.path)}: {defuse(f'“{title}”', self._written_by_model(finding))}"

    def markdown(self) -> str:
        """Returns the whole review, to paste by hand."""
        state = self.state
        call = f"**{state.call.replace('_', ' ').capitalize()}**" if state.call else ""
        question = self.question_text() if state.question.is_included else ""
        findings = [self.text(finding, placed=True) for finding in state.included]
        return sections(paragraphs(call, self.summary_text(), question), *findings) + "\n"

    def _own_words(self, finding: Finding) -> str:
        typed = close_fence(join_typed(finding))
        separator = " " if starts_with_paragraph(typed) else "\n\n"
        return paragraphs(f"{_severity_label(finding)}{separator}{typed}", self._fix(finding))

    def _model_words(self, finding: Finding) -> str:
        by_model = self._written_by_model(finding)
        title = " ".join(finding.title.split())
        heading = defuse(f"{_severity_label(finding)} {title}", by_model)
        assumption = defuse(f"**Assumes:** {finding.assumption}", by_model) if finding.assumption else ""
        return paragraphs(heading, defuse(finding.body, by_model), assumption, self._fix(finding))

    def _fix(self, finding: Finding) -> str:
        fix = fix_without_suggestion(finding).strip()
        if not fix:
            return ""
        by_model = self._written_by_model(finding)
        # Models often give bare code as the fix. Escaping would alter it, and in a code block it needs none.
        is_bare = "`" not in fix and "~~~" not in fix
        if is_bare and defuse(fix, by_model) != fix:
            fix = code_block(fix)
        return paragraphs("**Suggested fix**", defuse(fix, by_model))

    def _written_by_model(self, finding: Finding) -> str | None:
        """Returns the model's words in a finding that the person has edited. None means that all are the model's."""
        if finding.by == PERSON:
            return ""
        judgment = self.state.judgments.get(finding.id)
        if not (judgment and judgment.rewrite and judgment.original):
            return None
        original = judgment.original
        return "\n".join([original.title, original.body, original.assumption, original.fix])


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def sections(*texts: str) -> str:
    return "\n\n---\n\n".join(filter(None, texts))


def place_of(finding: Finding) -> str:
    """Returns the file and lines as Markdown. For a comment whose line is gone, it quotes the line instead."""
    if not finding.line:
        quote = defuse(code_block(finding.quote)) if finding.quote.strip() else ""
        return paragraphs(f"{code(finding.path)}, on a line that has since changed:", quote)
    is_range = (finding.end_line or 0) > finding.line
    lines = f"{finding.line}-{finding.end_line}" if is_range else finding.line
    side = " (before the change)" if finding.side is Side.OLD else ""
    return code(f"{finding.path}:{lines}") + side


def _suggestion(finding: Finding, tag: str) -> str:
    if not finding.suggestion:
        return ""
    if tag:
        return code_block(finding.suggestion.text, tag)
    if not finding.suggestion.text:
        return "**Suggested change:** delete these lines."
    return paragraphs("**Suggested change**", code_block(finding.suggestion.text))


def _severity_label(finding: Finding) -> str:
    return f"**{finding.severity.capitalize()}:**"
