"""The command line: parse, call, print.

A command imports what it needs when it runs, so that `--help` and the quick commands start quickly.
"""

import gc
from typing import Annotated

import typer

from reviewd.cli import deciding, evaluate, gate, guidance, health, operate, review, running, service, setup, up
from reviewd.cli.terminal import complain, say
from reviewd.errors import Failure, Misuse

app = typer.Typer(
    help="Prepares your pull-request reviews: diagrams first, and critiqued by a second model before you see them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for module in (up, review, setup, running, deciding, guidance, health, service, gate, operate, evaluate):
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


def main() -> None:
    # Imports and parsers make many objects and no garbage, which the collector would otherwise walk again and again.
    gc.set_threshold(50_000)
    try:
        app(prog_name="reviewd")
    except (Failure, OSError) as error:
        complain(str(error))
        raise SystemExit(2 if isinstance(error, Misuse) else 1) from None
    finally:
        gc.freeze()  # Nor need it walk them at exit.
