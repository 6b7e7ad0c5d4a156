"""How long a page takes to render, and the pages themselves, to look at.

    python -m benchmarks.pages FOLDER REPO [--pulls 40 | --numbers 5928 5812]

Each merged pull request is mapped, and its map-only page is written to FOLDER. Only `pages.render` is timed, in CPU
seconds. The first page is rendered once beforehand, so imports and the compiling of templates are not counted.
"""

import argparse
import statistics
import time
from itertools import islice
from pathlib import Path

from benchmarks.pulls import Pull, merged_pulls
from reviewd import pages
from reviewd.changemap import CodeIndex
from reviewd.clock import now
from reviewd.contracts import ContractIndex, map_with_contracts
from reviewd.records.change import Change, ForgeKind, Repo
from reviewd.records.diff import Excerpt, StoredCode
from reviewd.records.review import FileSummary, Review, ReviewStatus


def round_of(pull: Pull, cache: Path) -> tuple[Review, StoredCode]:
    workspace, key = pull.workspace(), f"adhoc/{pull.number}"
    repo = Repo(forge=ForgeKind.LOCAL, host="local", name=pull.repo.name, url=str(pull.repo))
    times = {"created_at": now(), "updated_at": now()}
    review = Review(
        key=key,
        round=1,
        base=pull.base,
        head=pull.head,
        status=ReviewStatus.MAP_ONLY,
        change=Change(key=key, repo=repo, number=pull.number, title=pull.title, head=pull.head, **times),
        finished_at=now(),
        files=[FileSummary(path=f.path, status=f.status, added=f.added, removed=f.removed) for f in workspace.files],
        map=map_with_contracts(ContractIndex(CodeIndex(workspace, cache), cache)),
    )
    excerpts = []
    for place in pages.drawn_places(review):
        first, last = place.shown_lines
        lines = (workspace.lines(place.path, place.side) or [])[first - 1 : last]
        excerpts.append(Excerpt(path=place.path, side=place.side, start=first, lines=list(lines)))
    return review, StoredCode(files=workspace.files, excerpts=excerpts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--pulls", type=int, default=40)
    parser.add_argument("--numbers", type=int, nargs="*", default=[])
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    wanted = (pull for pull in merged_pulls(options.repo) if not options.numbers or pull.number in options.numbers)
    seconds = []
    for pull in islice(wanted, len(options.numbers) or options.pulls):
        review, listing = round_of(pull, options.folder / "cache")
        if not seconds:
            pages.render(review, listing)
        start = time.process_time()
        html = pages.render(review, listing)
        seconds.append(time.process_time() - start)
        (options.folder / f"{pull.number}.html").write_text(html, encoding="utf-8")
        lines = sum(file.added + file.removed for file in review.files)
        print(f"#{pull.number}: {lines:,} lines, {seconds[-1]:.3f} s, {len(html) // 1000:,} kB")
    print(f"{len(seconds)} pages: median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s")


if __name__ == "__main__":
    main()
