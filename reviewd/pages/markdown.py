"""A round as Markdown, to read in a terminal or to paste somewhere that will render it."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt

from reviewd.pages import diagrams
from reviewd.pages.diagrams.outline import outline
from reviewd.pages.labels import TALK_INSTEAD, cost, label, notices
from reviewd.pages.prose import MAX_CHARACTERS
from reviewd.pages.text import legible, plain
from reviewd.pages.words import code, count, longest_ticks, size
from reviewd.records.finding import Critique, EarlierFinding, Evidence, Finding, SetAside, SetAsideReason, Signal
from reviewd.records.left_behind import by_file
from reviewd.records.review import Review, ReviewStatus


def render(review: Review) -> str:
    aside = [each for each in review.set_aside if each.reason is not SetAsideReason.PRE_EXISTING]
    sections = {
        "Does it fit?": _fit(review),
        "Earlier findings": (_earlier(each) for each in review.earlier),
        "Findings": _findings(review),
        "Machine checks": [_list([_signal(each) for each in review.signals])],
        "Pre-existing problems": [_list([_aside(each) for each in review.set_aside if each not in aside])],
        "Set aside": [_list([_aside(each) for each in aside])],
        "Not reviewed": [_list(_unreviewed(review))],
        "Recommendation": _recommendation(review),
    }
    parts = list(_opening(review))
    for title, section in sections.items():
        if paragraphs := [each for each in section if each]:
            parts += [f"## {title}", *paragraphs]
    return legible("\n\n".join(part for part in parts if part)) + "\n"


def _opening(review: Review) -> Iterator[str]:
    edits = size(sum(file.added for file in review.files), sum(file.removed for file in review.files))
    facts = [code(review.change.label), count(len(review.files), "file"), edits, f"head {review.head[:7]}"]
    facts += [f"round {review.round}", cost(review.usage) if review.passes else ""]
    yield f"# {_literal(review.change.title)}"
    yield " · ".join(fact for fact in facts if fact)
    if review.status is not ReviewStatus.COMPLETE:
        yield f"**{label(review.status)}.**"
    yield _list([_line(each) for each in (*review.gaps, *notices(review))])
    yield from _left_behind(review)
    yield _block(review.purpose)
    if since := diagrams.of_delta(review):
        yield f"**Since you last read it.** {_line(since.where.caption)} {_line(since.before_after.caption)}"
    items = outline(diagrams.of_change(review))
    yield "\n".join(f"{'  ' * item.depth}- {_line(item.text)}" for item in items)


def _left_behind(review: Review) -> Iterator[str]:
    for file in by_file(review.left_behind):
        yield f"**Left behind.** {code(plain(file.path))} {_line(file.problem)} ({file.line_numbers})."
        yield _fenced("\n".join(f"{place.line}: {plain(place.text)}" for place in file.shown))


def _fit(review: Review) -> Iterator[str]:
    if fit := review.fit:
        yield f"**{label(fit.verdict)}.**" + (f" {label(fit.grade)}." if fit.grade else "")
        yield from (_block(fit.reason), _block(fit.question), _evidence(fit.evidence), *_critique(fit.critique))
    yield _list([f"{code(each.label)} {_line(each.detail)}" for each in review.overlaps])


def _earlier(earlier: EarlierFinding) -> str:
    verdict = label(earlier.verdict) + (", reopened" if earlier.reopened else "")
    disputed = "**The forge says that it is done, and the code does not.**" if earlier.disputed else ""
    heading = f"### {_literal(earlier.id)} · {verdict} · {_line(earlier.finding.title)}"
    parts = [heading, _place(earlier.finding), _block(earlier.reason), disputed, _evidence(earlier.evidence)]
    return "\n\n".join(part for part in [*parts, *_critique(earlier.critique)] if part)


def _findings(review: Review) -> Iterator[str]:
    if review.reviewed and not review.findings:
        yield (
            "None in what was reviewed."
            if review.status is ReviewStatus.PARTIAL
            else "None new."
            if review.earlier
            else "None."
        )
    for finding in review.findings:
        facts = [_place(finding), label(finding.grade) if finding.grade else "", _literal(finding.rule or "")]
        facts.append(f"already raised by {code(finding.raised_by)}" if finding.raised_by else "")
        if finding.also_found_by:
            facts.append(f"found independently by {_literal(', '.join(finding.also_found_by))}")
        if finding.not_worth_sending:
            facts.append("not worth sending, says the critic")
        yield f"### {_literal(finding.id)} · {label(finding.severity)} · {_line(finding.title)}"
        yield " · ".join(fact for fact in facts if fact)
        yield from (_fenced(finding.quote), _block(finding.body))
        if finding.assumption:
            yield f"**Assumes:** {_line(finding.assumption)}"
        if finding.fix:
            yield from ("**Fix**", _block(finding.fix))
        yield from (_evidence(finding.evidence), *_critique(finding.critique))


def _critique(critique: Critique | None) -> list[str]:
    return [f"**Critic:** {_line(critique.reason)}", _evidence(critique.evidence)] if critique else []


def _signal(signal: Signal) -> str:
    place = ":".join(str(part) for part in (signal.path, signal.line) if part)
    text = f"{code(place) if place else 'Title or description'}: {_line(signal.message)}"
    if answer := signal.justification:
        text += f" **{'Justified' if answer.justified else 'Not justified'}:** {_line(answer.reason)}"
    return text


def _aside(finding: SetAside) -> str:
    origin = f" Brought by {code(finding.introduced_by)}." if finding.introduced_by else ""
    return f"{_place(finding)} {_line(finding.title)} **{label(finding.reason)}:** {_line(finding.detail)}{origin}"


def _unreviewed(review: Review) -> list[str]:
    return [f"{code(file.path)}: {_line(file.skipped)}" for file in review.files if file.skipped and review.reviewed]


def _recommendation(review: Review) -> Iterator[str]:
    if review.recommendation:
        yield from (f"**{label(review.recommendation)}.**", _block(review.rationale))
        yield TALK_INSTEAD if review.talk_instead else ""
        if review.case_against:
            yield from ("**The critic's case against it**", _block(review.case_against))


def _evidence(quotes: Sequence[Evidence]) -> str:
    return _list([f"{code(f'{each.repo}:') if each.repo else ''} {_place(each)} {code(each.quote)}" for each in quotes])


def _place(at: Finding | Evidence) -> str:
    return code(f"{plain(at.path)}:{at.line}") + (" (old side)" if at.side == "old" else "")


def _list(items: Sequence[str]) -> str:
    return "\n".join(f"- {item.strip()}" for item in items)


def _block(text: str) -> str:
    return text.strip() if _is_harmless(text) else _fenced(text)


def _line(text: str) -> str:
    """Several of these may share a paragraph, where a stray backtick in one would turn another's code into markup."""
    text = " ".join(text.split())
    markup = re.sub(r"`[^`]+`", "", text)
    return _literal(text) if "``" in text or "\\`" in text or re.search(r"[`<\[]|~~~", markup) else text


def _literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>~&]", r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str) -> str:
    fence = "`" * max(3, longest_ticks(text) + 1)
    return f"{fence}\n{text}\n{fence}" if text else ""


def _is_harmless(text: str) -> bool:
    """It has no image, HTML or link definition, and leaves no block open to swallow what follows."""
    if len(text) > MAX_CHARACTERS:
        return False
    definitions: dict[str, object] = {}
    tokens = MarkdownIt().enable("table").parse(f"{text.strip()}\n\n---", definitions)
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    return tokens[-1].type == "hr" and not definitions and not kinds & {"image", "html_block", "html_inline"}
