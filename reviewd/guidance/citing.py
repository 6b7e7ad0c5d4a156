"""Finds the rule that a finding cites. Loose spellings are accepted, but the rule must exist."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from reviewd.guidance.rulefile import folded
from reviewd.records.finding import Severity
from reviewd.records.guidance import BUILT_IN, Document, Guidance


def cite(guidance: Guidance, citation: str) -> tuple[str, Severity] | None:
    """Returns the citation's exact spelling and its rule's severity cap, or None if there is no such rule."""
    return resolve(guidance.everything, citation)


def resolve(documents: Sequence[Document], citation: str) -> tuple[str, Severity] | None:
    """Does what `cite` does, for any documents.

    If a loose spelling fits several rules, a built-in one is chosen, or else the one with the lowest cap.
    """
    for document in documents:
        if citation in document.citations:
            return citation, document.cap
    wanted = _normalize(citation)
    for document in sorted(documents, key=lambda candidate: (candidate.name != BUILT_IN, -candidate.cap.rank)):
        for heading, canonical in zip(document.sections or [""], document.citations, strict=True):
            if wanted and wanted in _spellings(document, heading):
                return canonical, document.cap
    return None


def _spellings(document: Document, heading: str) -> Iterator[str]:
    """Yields the normalized spellings by which a section may be cited."""
    path = PurePosixPath(document.name)
    names = {document.name, document.name.removesuffix(path.suffix), path.name, path.stem, f"{path.stem}.md"}
    if len(document.sections) <= 1:
        yield from map(_normalize, names)
    for words in {heading, re.sub(r"^[\d.)]+ ", "", heading)} - {""}:
        for name in ("", *names):
            yield _normalize(f"{name} {words}")
            yield _normalize(f"{name} section {words}")


def _normalize(text: str) -> str:
    return re.sub(r"[\W_]+", "", folded(text).replace("&", "and"))
