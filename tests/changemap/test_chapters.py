from hypothesis import given
from hypothesis import strategies as st

from reviewd.changemap.chapters import find_chapters, with_earlier_titles
from reviewd.records.changemap import ChangeMap
from reviewd.records.review import Chapter
from tests.pages.samples import diff, edge, node


def chapters(paths, change_map=None, skipped=()):
    found = find_chapters([diff(path, "+x") for path in paths], change_map or ChangeMap(), skipped)
    return {chapter.title: chapter.paths for chapter in found}


def test_foundations_come_first_and_generated_files_last():
    nodes = [node("~view", "api/view.py"), node("~save", "store/save.py"), node("~open", "store/wire.py")]
    change_map = ChangeMap(nodes=nodes, edges=[edge("view>save"), edge("save>open")])
    others = ["a.lock", "README.md", "tests/test_view.py", "store/migrations/1.py"]
    assert list(chapters([*others, *(node.path for node in nodes)], change_map, {"a.lock"}).items()) == [
        ("Schema", ["store/migrations/1.py"]),
        ("store", ["store/wire.py", "store/save.py"]),
        ("api", ["api/view.py"]),
        ("Tests", ["tests/test_view.py"]),
        ("Documentation", ["README.md"]),
        ("Generated, copied or not reviewed", ["a.lock"]),
    ]


def test_a_copy_of_another_changed_file_comes_last():
    files = [diff(path, "+x", blob="same") for path in ("a/copied/x.py", "b/x.py")]
    assert find_chapters(files, ChangeMap(), ())[0].paths == ["b/x.py", "a/copied/x.py"]


FOLDERS = st.sampled_from(["", "docs/", "tests/", "a/b/", "a/c/", *(f"part{n}/" for n in range(15))])


@given(st.sets(st.builds("{}f{}.{}".format, FOLDERS, st.integers(0, 30), st.sampled_from(["py", "yml"])), min_size=5))
def test_more_than_a_few_files_make_three_to_twelve_chapters_with_each_file_once(paths):
    found = find_chapters([diff(path, "+x") for path in paths], ChangeMap(), ())
    assert 3 <= len(found) <= 12
    assert sorted(path for chapter in found for path in chapter.paths) == sorted(paths)


def test_many_components_are_merged_into_twelve_chapters():
    assert len(chapters([f"part{n}/a.py" for n in range(40)])) == 12


def test_a_title_outlasts_a_push_that_leaves_its_chapter_mostly_the_same():
    earlier = [Chapter(title="The column", paths=["a", "b"]), Chapter(title="The API", paths=["c"])]
    now = [Chapter(title="db", paths=["a", "b", "e"]), Chapter(title="api", paths=["c", "d", "f"])]
    assert [chapter.title for chapter in with_earlier_titles(now, earlier)] == ["The column", "api"]
