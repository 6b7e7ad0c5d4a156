"""Keeps what a change's author wrote out of the guidance.

The models are shown none of it. But a finding may repeat it, so runs of the author's words are cut from the findings
on the way in, and looked for in the lessons on the way out.
"""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from reviewd.artifacts import Artifacts
from reviewd.home import Home
from reviewd.records.proposal import DecisionCase, Wording
from reviewd.stages.reflection import words

_FOLDER_CHARS = 24


class Authors:
    def __init__(self, home: Home) -> None:
        self._artifacts = Artifacts(home)

    def masked(self, case: DecisionCase) -> DecisionCase:
        theirs = words.runs(self._texts(case.key, case.round))
        return case.but(
            title=words.without(case.title, theirs),
            note=words.without(case.note, theirs),
            before=_masked(case.before, theirs),
            after=_masked(case.after, theirs),
            path=_kind_of_file(case.path),
        )

    def copied(self, texts: Iterable[str], cases: Iterable[DecisionCase]) -> set[str]:
        """The runs of words in `texts` that the authors of these cases' changes wrote."""
        ours = words.runs(texts)
        rounds = {(case.key, case.round) for case in cases} if ours else ()
        return {run for key, round in rounds for run in ours & words.runs(self._texts(key, round))}

    def _texts(self, key: str, round: int) -> Iterator[str]:
        """A finding may be older than the round in which it was corrected."""
        change_store = self._artifacts[key]
        for number in (each for each in change_store.rounds() if each <= round):
            review = change_store.review(number)
            yield from (review.change.title, review.change.description, review.change.branch)
            for finding in (*review.findings, *review.set_aside):
                yield from (finding.quote, *(each.quote for each in finding.evidence))
            for file in change_store.listing(number).files:
                yield file.path
                yield "\n".join(line.text for line in file.lines() if line.mark == "+")


def _masked(wording: Wording | None, theirs: set[str]) -> Wording | None:
    if wording is None:
        return None
    title, body, fix = (words.without(text, theirs) for text in (wording.title, wording.body, wording.fix))
    return wording.but(title=title, body=body, fix=fix)


def _kind_of_file(path: str) -> str:
    """Enough to choose a pattern by. An author picks a file's name, and could write a sentence in it."""
    if not path:
        return ""
    folder = next((each for each in PurePosixPath(path).parents if len(str(each)) <= _FOLDER_CHARS), "")
    return str(PurePosixPath(folder, f"**/*{PurePosixPath(path).suffix[:8]}"))
