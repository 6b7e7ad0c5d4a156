"""Keeps what a change's author wrote out of the guidance.

The models are not shown the author's text. A finding may repeat it, though, so runs of the author's words are cut from
the findings before the models see them, and a lesson that contains such a run is refused.
"""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from reviewd.artifacts import Artifacts
from reviewd.home import Home
from reviewd.records.proposal import DecisionCase, Wording
from reviewd.stages.reflection import words

_FOLDER_CHARS = 24


class AuthorText:
    """Finds and masks text that the authors of reviewed changes wrote."""

    def __init__(self, home: Home) -> None:
        self._artifacts = Artifacts(home)

    def masked(self, case: DecisionCase) -> DecisionCase:
        """Returns the case without the author's words, and with a pattern in place of its path."""
        author_runs = words.runs(self._texts(case.key, case.round))
        return case.but(
            title=words.mask_runs(case.title, author_runs),
            note=words.mask_runs(case.note, author_runs),
            before=_masked(case.before, author_runs),
            after=_masked(case.after, author_runs),
            path=_path_pattern(case.path),
        )

    def copied(self, texts: Iterable[str], cases: Iterable[DecisionCase]) -> set[str]:
        """Returns the runs of words in `texts` that the authors of these cases' changes wrote."""
        ours = words.runs(texts)
        rounds = {(case.key, case.round) for case in cases} if ours else ()
        return {run for key, round in rounds for run in ours & words.runs(self._texts(key, round))}

    def _texts(self, key: str, round: int) -> Iterator[str]:
        """Yields the author's text from all rounds up to `round`, since a finding may be older than its correction."""
        change_store = self._artifacts[key]
        for number in change_store.rounds():
            if number > round:
                continue
            review = change_store.review(number)
            yield from (review.change.title, review.change.description, review.change.branch)
            for finding in (*review.findings, *review.set_aside):
                yield from (finding.quote, *(evidence.quote for evidence in finding.evidence))
            for file in change_store.stored_code(number).files:
                yield file.path
                yield "\n".join(line.text for line in file.lines() if line.mark == "+")


def _masked(wording: Wording | None, author_runs: set[str]) -> Wording | None:
    if wording is None:
        return None
    title, body, fix = (words.mask_runs(text, author_runs) for text in (wording.title, wording.body, wording.fix))
    return wording.but(title=title, body=body, fix=fix)


def _path_pattern(path: str) -> str:
    """Returns a pattern such as `src/api/**/*.py`.

    The file's name is left out: an author could write a sentence in it.
    """
    if not path:
        return ""
    folder = next((parent for parent in PurePosixPath(path).parents if len(str(parent)) <= _FOLDER_CHARS), "")
    return str(PurePosixPath(folder, f"**/*{PurePosixPath(path).suffix[:8]}"))
