import pytest


@pytest.mark.parametrize(("missing", "is_titled"), [(0, True), (1, False)])
def test_the_reviewer_titles_the_chapters_only_if_it_names_each(shop, missing, is_titled):
    shop.repo.commit({f"tests/test_{n}.py": f"N = {n}\n" for n in range(3)} | {"docs/a.md": "A\n", "docs/b.md": "B\n"})
    count = len(shop.rounds.map(shop.target.change, shop, "To count the chapters.").chapters)
    titles = [f"Part {number}" for number in range(count - missing)]
    shop.answer({"findings": [], "chapter_titles": titles})
    review = shop.review()
    assert ([chapter.title for chapter in review.chapters] == titles) == is_titled
    assert sorted(path for chapter in review.chapters for path in chapter.paths) == [file.path for file in review.files]
    assert "docs/a.md, docs/b.md" in str(shop.requests()[0])
