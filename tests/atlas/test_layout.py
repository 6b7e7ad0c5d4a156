import random

from reviewd.atlas.layout import StoredLayout
from reviewd.changemap.components import Components


def fit(layout, paths, named=None):
    """Returns the new layout, and each component's group and cell by its key."""
    components = Components(dict.fromkeys(paths), named, layout.splits)
    layout = layout.fitted(components)
    places = {key: layout.components[key] for key in components.files}
    return layout, {key: (layout.groups[place.group], place.index) for key, place in places.items()}


def test_files_and_folders_come_and_go_and_no_other_component_moves():
    chance = random.Random(1)
    paths = {f"apps/{app}/{name}" for app in "abc" for name in ("package.json", "index.ts")}
    layout, before = fit(StoredLayout(), paths)
    for _ in range(100):
        folder = chance.choice(["apps", "packages", "tools", "src"])
        paths |= {f"{folder}/{chance.choice('abcdefgh')}/{chance.randrange(9)}.ts"}
        paths -= {chance.choice(sorted(paths))} if chance.random() < 0.4 else set()
        layout, after = fit(layout, paths)
        assert all(after[key] == place for key, place in before.items() if key in after)
        assert len(set(after.values())) == len(after)
        before = after
    columns = [(group.row, group.column + step) for group in layout.groups.values() for step in range(group.width)]
    assert len(set(columns)) == len(columns)


def test_one_more_file_does_not_regroup_the_map_but_doubling_may():
    def files(count):
        return [f"api/{number % 4}/{number}.py" for number in range(count)] + [f"web/{n}.py" for n in range(400)]

    layout, _ = fit(StoredLayout(), files(100))
    assert "api" in fit(layout, files(101))[1]
    assert "api/0" in fit(StoredLayout(), files(101))[1]
    assert "api/0" in fit(layout, files(201))[1]


def test_a_component_that_is_given_a_name_keeps_its_place():
    paths = ["a/x.py", "b/x.py", "c/x.py"]
    layout, before = fit(StoredLayout(), paths)
    _, after = fit(layout, paths, {"shop": ["/b/"]})
    assert list(after.values()) == list(before.values())
