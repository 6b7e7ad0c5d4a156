"""Decides which folders of a repository are divided into components, from their paths alone."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from posixpath import basename, dirname, splitext

from reviewd.changemap.batches import Batch, BatchResults, in_batches
from reviewd.changemap.cache import ParseCache
from reviewd.changemap.language import parents
from reviewd.changemap.languages import is_code
from reviewd.changemap.languages.registry import language_of_suffix
from reviewd.changemap.paths import is_product, is_test, is_vendored
from reviewd.records.system import FolderSplit, Split

UNINFORMATIVE_NAMES = {"src", "main", "java", "lib"}

_MANIFESTS = (
    *("/package.json", "/pyproject.toml", "/setup.py", "/Cargo.toml", "/go.mod", "/composer.json", "/Package.swift"),
    *("/pom.xml", "/build.gradle", "/build.gradle.kts", ".csproj", ".gemspec"),
)
_CONTAINERS = {
    *("src", "app", "lib", "libs", "pkg", "internal", "cmd", "Sources"),
    *("apps", "packages", "crates", "services", "modules"),
}
_SMALL = 8
"""A folder with no more source files than this stays whole, if it has neighbours."""
_LARGE_TOP_FOLDER = 100
_LARGE_PACKAGE = 150
"""With more source files than this, a top-level folder or a package is divided."""
_TINY = 2
"""Within such a folder, a subfolder with no more source files than this is no component of its own."""
_ENOUGH_SUBFOLDERS = 8
_MOST_FILE_COMPONENTS = 40


def split_folders(
    paths: Collection[str], earlier: Mapping[str, FolderSplit], cache: ParseCache | None = None
) -> dict[str, FolderSplit]:
    """Returns how the root, and each source folder in a divided folder, is divided. A minor folder is left out.

    An earlier decision stands, so that one more file cannot regroup the map. Only a whole folder that has
    since doubled in size is considered again.
    """
    sizes = _FolderSizes(list(paths), cache)
    splits = {"": FolderSplit(split=Split.FILES, files=sizes.source[""]), **earlier}
    for folder in sorted(filter(None, sizes.source)):
        outer = splits.get(dirname(folder))
        if outer is None or outer.split is Split.WHOLE:
            continue
        files = sizes.source[folder]
        known = splits.get(folder)
        if known is None and outer.split is Split.FOLDERS and sizes.is_minor(folder):
            continue
        if known is None or (known.split is Split.WHOLE and files > max(2 * known.files, _SMALL)):
            splits[folder] = FolderSplit(split=sizes.choose_split(folder, outer.split), files=files)
    return splits


class _FolderSizes:
    """What each folder holds, at any depth."""

    def __init__(self, paths: list[str], cache: ParseCache | None) -> None:
        counted = BatchResults(cache).get("sizes", in_batches(paths, paths), lambda batches: map(_count_files, batches))
        source = [count for counts, _, _ in counted for count in counts.items()]
        self._product_by_suffix = [count for _, counts, _ in counted for count in counts.items()]
        product = [(folder, count) for (folder, _), count in self._product_by_suffix]
        self.source = _totals(source)
        """Counts examples and tools too, unlike `_product`."""
        self._product = _totals(product)
        self._loose_files: Counter[str] = Counter()
        for folder, count in product:
            self._loose_files[folder] += count
        self._subfolders = Counter(dirname(folder) for folder in self.source if folder)
        self._product_subfolders = Counter(dirname(folder) for folder in self._product if folder)
        self._packages = {package for _, _, packages in counted for package in packages}
        product_packages = [package for package in self._packages if package and self._product[package]]
        self._packages_below = Counter(folder for package in product_packages for folder in parents(package))

    def choose_split(self, folder: str, outer: Split) -> Split:
        if folder in self._packages and self._is_large_package(folder):
            return Split.FOLDERS
        if outer is Split.FILES and self._is_main_folder(folder):
            return Split.FILES if self._loose_files[folder] <= _MOST_FILE_COMPONENTS else Split.FOLDERS
        is_workspace = self._packages_below[folder] > 1 and (outer is Split.FILES or self._holds_packages(folder))
        if is_workspace or self._is_large_package(folder) or (outer is Split.FOLDERS and self._is_wrapper(folder)):
            return Split.FOLDERS
        return Split.WHOLE

    def is_minor(self, folder: str) -> bool:
        """Whether a folder that is no package is tiny, or has only the tools or examples of the folder around it."""
        is_support = self._product[dirname(folder)] > 0 and not self._product[folder]
        is_package = folder in self._packages or self._packages_below[folder] > 0
        return not is_package and (self.source[folder] <= _TINY or is_support)

    def _holds_packages(self, folder: str) -> bool:
        return sum(dirname(package) == folder for package in self._packages if package) > 1

    def _is_main_folder(self, folder: str) -> bool:
        """Whether the folder only holds projects, or holds most of the product or of one language's code."""
        is_container = basename(folder) in _CONTAINERS and self._product_subfolders[folder] > 0
        is_only_child = self._product_subfolders[dirname(folder)] == 1
        holds_most = 2 * self._product[folder] >= max(self._product[""], 1)
        has_few_neighbours = dirname(folder) == "" or self._product_subfolders[dirname(folder)] < _ENOUGH_SUBFOLDERS
        return is_container or (is_only_child and holds_most) or (folder in self._dominant and has_few_neighbours)

    def _is_large_package(self, folder: str) -> bool:
        if folder in self._packages or self._holds_packages(folder):
            return self.source[folder] > _LARGE_PACKAGE and self._subfolders[folder] > 0
        return "/" not in folder and self.source[folder] > _LARGE_TOP_FOLDER and self._subfolders[folder] > 2

    def _is_wrapper(self, folder: str) -> bool:
        """Whether the folder is only a step on the way to the code, as `src` and `com/example` are."""
        holds_nearly_all = 10 * self.source[folder] >= 9 * self.source[dirname(folder)]
        is_named_so = basename(folder) in UNINFORMATIVE_NAMES and 2 * self.source[folder] > self.source[dirname(folder)]
        return self._subfolders[folder] > 0 and (holds_nearly_all or is_named_so)

    @cached_property
    def _dominant(self) -> set[str]:
        """The folders with most of some language's files, so that a small back end is divided too."""
        by_kind: dict[object, list[tuple[str, int]]] = {}
        for (folder, suffix), count in self._product_by_suffix:
            by_kind.setdefault(language_of_suffix(suffix.lower()) or suffix, []).append((folder, count))
        fewest = max(_SMALL, self._product[""] // 20)
        totals = map(_totals, by_kind.values())
        return {folder for sizes in totals for folder, size in sizes.items() if size > fewest and 2 * size > sizes[""]}


def _count_files(batch: Batch) -> tuple[dict[str, int], dict[tuple[str, str], int], list[str]]:
    """Returns the number of source files by folder, that of product files by folder and suffix, and the packages."""
    source = [path for path in batch.paths if is_code(path) and not is_test(path) and not is_vendored(path)]
    product = Counter((dirname(path), splitext(path)[1]) for path in source if is_product(path))
    packages = [dirname(path) for path in batch.paths if f"/{path}".endswith(_MANIFESTS)]
    return dict(Counter(map(dirname, source))), dict(product), packages


def _totals(counts: Iterable[tuple[str, int]]) -> Counter[str]:
    """Adds each folder's count to itself and to the folders around it."""
    totals: Counter[str] = Counter()
    for folder, count in counts:
        for outer in {folder, *parents(folder)}:
            totals[outer] += count
    return totals
