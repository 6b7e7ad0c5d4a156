"""Puts the commands together, and turns an expected failure into a message and an exit code.

The modules that declare commands are imported for every command, `--help` too. They therefore import the lower layers
inside their functions: pydantic, the SDKs and the parsers would make `--help` several times slower.
"""

import gc
from typing import Annotated

import typer

from reviewd.cli import (
    atlas,
    deciding,
    evaluate,
    gate,
    guidance,
    health,
    operate,
    review,
    running,
    sandbox,
    service,
    setup,
    up,
)
from reviewd.cli.terminal import complain, say
from reviewd.errors import DISK_FULL_CODES, Failure, Misuse

app = typer.Typer(
    help="Prepares your pull-request reviews: diagrams first, and critiqued by a second model before you see them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for module in (
    up,
    review,
    atlas,
    setup,
    running,
    deciding,
    guidance,
    health,
    service,
    gate,
    sandbox,
    operate,
    evaluate,
):
    app.add_typer(module.app)


def _say_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"reviewd {version('reviewd-workstation')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_say_version, help="Print the version.")] = False,
) -> None:
    pass


def _explain(error: OSError) -> str:
    if error.errno not in DISK_FULL_CODES:
        return str(error)
    place = f" with {error.filename}" if error.filename else ""
    return f"The disk{place} is full, so this was not saved. Free some disk space, and run the command again."


def main() -> None:
    # Imports and parsers create many long-lived objects. With the default threshold, the collector scans them often.
    gc.set_threshold(50_000)
    try:
        app(prog_name="reviewd")
    except Failure as failure:
        complain(str(failure))
        raise SystemExit(2 if isinstance(failure, Misuse) else 1) from None
    except OSError as error:
        complain(_explain(error))
        raise SystemExit(1) from None
    finally:
        gc.freeze()  # Skips the collector's last scan at exit.
