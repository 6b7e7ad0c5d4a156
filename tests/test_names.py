import ast
from collections import defaultdict
from pathlib import Path

import reviewd


def test_no_public_class_name_is_defined_twice():
    places = defaultdict(list)
    for path in Path(reviewd.__file__).parent.rglob("*.py"):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                places[node.name].append(str(path))
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
