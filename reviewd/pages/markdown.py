"""Renders a round as Markdown, to read in a terminal or to paste somewhere that will render it."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from markdown_it import MarkdownIt

from reviewd.pages import diagrams
from reviewd.pages.diagrams.outline import outline
from reviewd.pages.labels import TALK_INSTEAD, cost, label, notices
from reviewd.pages.prose import MAX_CHARACTERS, is_web
from reviewd.pages.run_results import run_results, subjects
from reviewd.pages.text import legible, plain
from reviewd.pages.words import code, count, fenced, size
from reviewd.records.background import ForgeLink
from reviewd.records.finding import Critique, EarlierFinding, Evidence, Finding, SetAside, SetAsideReason, Signal
from reviewd.records.left_behind import by_file
from reviewd.records.review import Review, ReviewStatus


def render(review: Review) -> str:
    pre_existing = [finding for finding in review.set_aside if finding.reason is SetAsideReason.PRE_EXISTING]
    set_aside = [finding for finding in review.set_aside if finding not in pre_existing]
    sections = {
        "When it was run": [_runs(review)],
        "Does it fit?": _fit(review),
        "Earlier findings": map(_earlier, review.earlier),
        "Findings": _findings(review),
        "Machine checks": [_list([_signal(signal) for signal in review.signals])],
        "Pre-existing problems": [_list([_set_aside(finding) for finding in pre_existing])],
        "Set aside": [_list([_set_aside(finding) for finding in set_aside])],
        "Not reviewed": [_list(_unreviewed(review))],
        "Recommendation": _recommendation(review),
    }
    parts = list(_opening(review))
    for title, section in sections.items():
        if paragraphs := [paragraph for paragraph in section if paragraph]:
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
    yield _list([_line(notice) for notice in (*review.gaps, *notices(review))])
    for title, links in (("Failing checks", review.failing_checks), ("Linked issues", review.linked_issues)):
        if links:
            yield f"**{title}:** {', '.join(map(_link, links))}"
    yield from _left_behind(review)
    yield _block(review.purpose)
    if since := diagrams.of_delta(review):
        yield f"**Since you last read it.** {_line(since.where.caption)} {_line(since.before_after.caption)}"
    items = outline(diagrams.of_change(review))
    yield "\n".join(f"{'  ' * item.depth}- {_line(item.text)}" for item in items)


def _link(link: ForgeLink) -> str:
    name = code(plain(link.name))
    return f"[{name}](<{quote(link.url, safe='/:?&=#%')}>)" if link.url and is_web(link.url) else name


def _left_behind(review: Review) -> Iterator[str]:
    for file in by_file(review.left_behind):
        yield f"**Left behind.** {code(plain(file.path))} {_line(file.problem)} ({file.line_numbers})."
        yield fenced("\n".join(f"{place.line}: {plain(place.text)}" for place in file.shown))


def _runs(review: Review) -> str:
    items = []
    for result in run_results(review.runs) if review.runs else ():
        items.append(f"- {_line(result.text)}")
        items += [f"  - {code(subject)}" for subject in subjects(result)]
    return "\n".join(items)


def _fit(review: Review) -> Iterator[str]:
    if fit := review.fit:
        yield f"**{label(fit.verdict)}.**" + (f" {label(fit.grade)}." if fit.grade else "")
        yield from (_block(fit.reason), _block(fit.question), _evidence(fit.evidence), *_critique(fit.critique))
    yield _list([f"{code(overlap.label)} {_line(overlap.detail)}" for overlap in review.overlaps])


def _earlier(earlier: EarlierFinding) -> str:
    verdict = label(earlier.verdict) + (", reopened" if earlier.reopened else "")
    disputed = "**The forge says that it is done, and the code does not.**" if earlier.disputed else ""
    heading = f"### {_literal(earlier.id)} · {verdict} · {_line(earlier.finding.title)}"
    parts = [heading, _place(earlier.finding), _block(earlier.reason), disputed, _evidence(earlier.evidence)]
    return "\n\n".join(part for part in [*parts, *_critique(earlier.critique)] if part)


def _findings(review: Review) -> Iterator[str]:
    if review.reviewed and not review.findings:
        if review.status is ReviewStatus.PARTIAL:
            yield "None in what was reviewed."
        else:
            yield "None new." if review.earlier else "None."
    for finding in review.findings:
        facts = [_place(finding), label(finding.grade) if finding.grade else "", _literal(finding.rule or "")]
        facts.append(f"already raised by {code(finding.raised_by)}" if finding.raised_by else "")
        if finding.proof and finding.proof.reproduced:
            facts.append("reproduced in the sandbox")
        if finding.also_found_by:
            facts.append(f"found independently by {_literal(', '.join(finding.also_found_by))}")
        if finding.not_worth_sending:
            facts.append("not worth sending, says the critic")
        yield f"### {_literal(finding.id)} · {label(finding.severity)} · {_line(finding.title)}"
        yield " · ".join(fact for fact in facts if fact)
        yield from (fenced(finding.quote), _block(finding.body))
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


def _set_aside(finding: SetAside) -> str:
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
    items = []
    for evidence in quotes:
        repository = code(f"{evidence.repo}:") if evidence.repo else ""
        items.append(f"{repository} {_place(evidence)} {code(evidence.quote)}")
    return _list(items)


def _place(at: Finding | Evidence) -> str:
    return code(f"{plain(at.path)}:{at.line}") + (" (old side)" if at.side == "old" else "")


def _list(items: Sequence[str]) -> str:
    return "\n".join(f"- {item.strip()}" for item in items)


def _block(text: str) -> str:
    return text.strip() if _is_harmless(text) else fenced(text)


def _line(text: str) -> str:
    """Returns a text on one line. It is escaped if it has markup that could reach into the rest of its paragraph."""
    text = " ".join(text.split())
    markup = re.sub(r"`[^`]+`", "", text)
    return _literal(text) if "``" in text or "\\`" in text or re.search(r"[`<\[]|~~~", markup) else text


def _literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>~&]", r"\\\g<0>", " ".join(text.split()))


def _is_harmless(text: str) -> bool:
    """Returns whether a text has no image, HTML or link definition, and leaves no block open."""
    if len(text) > MAX_CHARACTERS:
        return False
    definitions: dict[str, object] = {}
    tokens = MarkdownIt().enable("table").parse(f"{text.strip()}\n\n---", definitions)
    kinds = {part.type for token in tokens for part in (token, *(token.children or ()))}
    return tokens[-1].type == "hr" and not definitions and not kinds & {"image", "html_block", "html_inline"}
