"""Reports wording by which the author says that the change is unfinished, such as WIP."""

import re
from collections.abc import Collection, Iterator

from reviewd.records.change import Change
from reviewd.records.diff import FileDiff
from reviewd.records.finding import Signal
from reviewd.signals.names import SignalName

_DO_NOT_MERGE = (
    r"(?:do[ -]not|don['’]?t)[ -]merge(?=(?: (?:this|it)(?: pr| mr)?)?"
    r"(?: yet| until| before| for now| please|[ *_]{0,4}(?:$|[^\w\s`'\"])))"
)
# “It is still working on the old runner” is about the program, not the author.
_STILL = r"(?<!\bis )(?<!['’]s )still working on (?:it|this|that|the|some|a few|tests|\w+ing)\b"
_TAG = r"wip|draft|dnm|work[ -]in[ -]progress|not ready|do[ -]not[ -]merge"
_TITLE = re.compile(
    rf"[\[(](?:{_TAG})[\])]|^\W*(?:{_TAG})(?: ?[:!]| [-–—]|$)|^\W*wip(?= )|[-,:\]] ?wip$|{_DO_NOT_MERGE}|{_STILL}",
    re.IGNORECASE,
)
_LABEL = re.compile(rf"(?:^|[:/] ?)\W*(?:{_TAG})(?:$|/)", re.IGNORECASE)
_PROSE = re.compile(
    rf"{_DO_NOT_MERGE}|{_STILL}|\bnot (?:yet |quite )?ready (?:yet|(?:for|to)(?: be)? (?:review|merg)\w*)"
    r"|(?:^[\W_]{0,8}|\b(?:this is|this pr is|it['’]s|still) (?:still )?(?:an? )?)(?:wip|work[ -]in[ -]progress)\b"
    r"|\b(?:this|this pr|it) (?:is not|isn['’]t) (?:finished|done|complete|ready) yet",
    re.IGNORECASE | re.MULTILINE,
)
_IN_COMMENT = re.compile(
    rf"(?:^|\s)(?:#|//|/\*|--|<!--) ?(?:(?:todo|fixme|xxx)\W{{1,3}})?(?:i['’]?m )?"
    rf"(?P<words>{_DO_NOT_MERGE}|{_STILL}|wip(?=:|$)|do not (?:submit|commit)(?=\W*$)|remove before merg\w+)",
    re.IGNORECASE,
)
# Ignored: a template's hints and unticked boxes, quoted text, and a list of squashed commits.
_IGNORED_TEXT = re.compile(
    r"<!--.*?(?:-->|\Z)|<details>.*?(?:</details>|\Z)|```.*?(?:```|\Z)|`[^`\n]*`|[\"“][^\"“”\n]*[\"”]"
    r"|^[ \t]*(?:>|[-*] \[ \]|\* \[?(?i:wip))[^\n]*",
    re.DOTALL | re.MULTILINE,
)


def in_description(change: Change) -> Iterator[Signal]:
    """Yields a signal for such wording in the title, the description or a label."""
    for part, pattern, text in (
        ("The title", _TITLE, change.title.strip()),
        ("The description", _PROSE, change.description.replace("\r", "")),
        *(("A label", _LABEL, label) for label in change.labels),
    ):
        if match := pattern.search(_IGNORED_TEXT.sub("…", text)):
            yield SignalName.IN_PROGRESS.at(None, None, f"{part} says “{match[0].strip(' :*_#-')}”.")


def in_files(files: list[FileDiff], skipped: Collection[str]) -> Iterator[Signal]:
    """Yields a signal for such wording in each added code comment, unless the comment was only moved."""
    removed = {line.text.strip() for file in files for line in file.lines() if line.mark == "-"}
    for file in files:
        if file.path in skipped:
            continue
        for line in file.lines():
            match = _IN_COMMENT.search(line.text) if line.mark == "+" else None
            if match and line.text.strip() not in removed:
                yield SignalName.IN_PROGRESS.at(file.path, line.new, f"A new comment says “{match['words']}”.")
