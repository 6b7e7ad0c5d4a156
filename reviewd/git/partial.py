"""Mirrors of partial clones, which are made with `git clone --filter` and lack some of their objects.

An ordinary fetch from such a clone either fails or makes git download the missing objects into it. So the mirror links
the object files that the clone has, and downloads the others for itself from the clone's remote.
"""

import os
import re
import shutil
from pathlib import Path

from reviewd.git.command import Git

NO_DOWNLOADS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
"""Keeps git from downloading into a partial clone. Versions before 2.45 may know only the second variable."""

_NETWORK_SETTINGS = r"^(remote\..*\.(url|promisor|partialclonefilter|proxy)|http\.|credential\.|url\.|core\.sshcommand)"
_PARTIAL_MARK = re.compile(r"remote\.(.+)\.(?:promisor|partialclonefilter)")


def download_settings(clone: Path) -> list[tuple[str, str]]:
    """Returns the clone's own settings for downloading missing objects, or nothing if it is not a partial clone."""
    listed = Git(clone).run("config", "--local", "--includes", "-z", "--get-regexp", _NETWORK_SETTINGS, ok=(0, 1, 128))
    settings = []
    for entry in os.fsdecode(listed).split("\0")[:-1]:
        key, has_value, value = entry.partition("\n")
        settings.append((key, value if has_value else "true"))
    return settings if promisor_remote(settings) else []


def promisor_remote(settings: list[tuple[str, str]]) -> str | None:
    """Returns the name of the remote that has the missing objects."""
    for key, value in settings:
        if (match := _PARTIAL_MARK.fullmatch(key)) and value != "false":
            return match[1]
    return None


def link_objects(clone: Path, mirror: Path) -> None:
    """Gives the mirror each of the clone's object files that it lacks, and the clone's shallow boundary."""
    git_folder = Path(Git(clone).text("rev-parse", "--path-format=absolute", "--git-common-dir"))
    for pattern in ("objects/[0-9a-f][0-9a-f]/[0-9a-f]*", "objects/pack/pack-*"):
        for source in git_folder.glob(pattern):
            target = mirror / source.relative_to(git_folder)
            if not target.exists():
                _link_or_copy(source, target)
    if (git_folder / "shallow").exists():
        shutil.copyfile(git_folder / "shallow", mirror / "shallow")
    else:
        (mirror / "shallow").unlink(missing_ok=True)


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:  # The two are on different file systems.
        unfinished = target.with_name(f"tmp_{target.name}")
        shutil.copyfile(source, unfinished)
        unfinished.rename(target)
