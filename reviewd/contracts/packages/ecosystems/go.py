"""Go: go.mod."""

import re
from collections.abc import Iterator

from reviewd.contracts.files import FileReader
from reviewd.contracts.packages.manifests import PackageEntry, PackageRole
from reviewd.contracts.syntax import SourceText


def _read(source: SourceText) -> Iterator[PackageEntry]:
    block = ""
    for number, line in enumerate(source.text.split("\n"), 1):
        code, _, comment = line.partition("//")
        words = code.replace("(", " ( ").replace('"', "").split()
        if words[-1:] == ["("]:
            block = words[0]
        elif words == [")"]:
            block = ""
        elif words:
            directive, *operands = [block, *words] if block else words
            if directive == "require" and len(operands) == 2:
                role = PackageRole.INDIRECT if re.match(r"\s*indirect\b", comment) else PackageRole.DIRECT
                yield PackageEntry(operands[0], operands[1], source.path, number, role)


MANIFESTS = FileReader("go packages", r"(?:^|/)go\.mod$", _read)
