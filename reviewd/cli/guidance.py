"""`reviewd guidance`: the standard, its proposals and its history."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reviewd.cli.context import open_home, open_settings
from reviewd.cli.terminal import say, say_json
from reviewd.errors import Misuse

if TYPE_CHECKING:
    from reviewd.guidance.history import GuidanceEdit

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(commands, name="guidance", help="The written standard, the proposals for it, and its history.")

ProposalId = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id, as `list` shows it.")]
Reason = Annotated[str, typer.Option("--reason", "-m", help="Why, for the history.", show_default=False)]
ForRepo = Annotated[
    str, typer.Option("--repo", help="Only for this repository: shop or alice/shop.", show_default=False)
]


@commands.command()
def edit(
    name: Annotated[str, typer.Argument(help="standard, direction, or the name of a rule file.")] = "standard",
    repo: ForRepo = "",
    reason: Reason = "",
    remove: Annotated[bool, typer.Option("--remove", help="Delete your file; a shipped one applies again.")] = False,
) -> None:
    """Open a guidance file in your editor. It applies from the next review."""
    from reviewd.cli.editor import edited
    from reviewd.guidance.editing import GuidanceEditor, version

    editor = GuidanceEditor(open_home())
    name = editor.name(name, repo)
    current = editor.read(name)
    if remove:
        return _report(name, editor.save(name, None, based_on=version(current), reason=reason))
    start = current or editor.starter(name)
    with edited(start) as text:
        saved = editor.save(name, current if text == start else text, based_on=version(current), reason=reason)
    return _report(name, saved)


@commands.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(help="Markdown files.", exists=True, dir_okay=False)],
    name: Annotated[
        str, typer.Option("--as", help="The name for a single file, such as standard.", show_default=False)
    ] = "",
    repo: ForRepo = "",
    reason: Reason = "",
    replace: Annotated[bool, typer.Option("--replace", help="Replace a file that has the same name.")] = False,
) -> None:
    """Copy Markdown files into the guidance. Any but standard.md and direction.md becomes a rule file."""
    from reviewd.guidance.editing import GuidanceEditor
    from reviewd.guidance.importing import import_files

    editor = GuidanceEditor(open_home())
    for target, saved in import_files(editor, files, name=name, repo=repo, reason=reason, replace=replace):
        _report(target, saved)


@commands.command("list")
def list_(
    as_json: Annotated[bool, typer.Option("--json", help="Print it all as JSON.")] = False,
    history: Annotated[bool, typer.Option("--history", help="List every edit, and not only the latest 20.")] = False,
) -> None:
    """Show the files, how each rule's findings fared, the history, and the proposals with their evidence."""
    from reviewd.cli.guidance_list import show
    from reviewd.config import Settings
    from reviewd.guidance.overview import overview

    try:
        home, settings = open_settings()
    except Misuse:  # The settings only serve to count the files that a rule matches.
        home, settings = open_home(), Settings()
    state = overview(home, settings, whole_history=history)
    if as_json:
        say_json(state.model_dump(mode="json"))
    else:
        show(state)


@commands.command()
def approve(
    proposal_id: ProposalId,
    edit: Annotated[bool, typer.Option("--edit", help="Open the result in your editor first.")] = False,
) -> None:
    """Apply a proposal, or keep a lesson that reflection has applied."""
    from reviewd.cli.editor import edited
    from reviewd.guidance.proposals import Proposals, describe_approval

    proposals = Proposals(open_home())
    draft = proposals.draft(proposals.get(proposal_id))
    if edit:
        with edited(draft.text) as text:
            approved = proposals.approve(proposal_id, text=text, based_on=draft.version)
    else:
        approved = proposals.approve(proposal_id)
    say(f"Approved. {describe_approval(approved)}" if approved.file else approved.text)


@commands.command()
def reject(proposal_id: ProposalId) -> None:
    """Turn a proposal down, or undo a lesson that reflection has applied. It does not come back."""
    from reviewd.guidance.proposals import Proposals

    say(f"Rejected: {Proposals(open_home()).reject(proposal_id).title}")


@commands.command()
def undo(
    edit_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="An edit's or a proposal's id; by default the latest edit.")
    ] = None,
) -> None:
    """Undo an edit, and leave the later ones."""
    from reviewd.guidance.editing import GuidanceEditor
    from reviewd.guidance.proposals import Proposals

    home = open_home()
    if edit_id:
        edit_of_proposal = {proposal.id: proposal.edit for proposal in Proposals(home).all() if proposal.edit}
        edit_id = edit_of_proposal.get(edit_id, edit_id)
    undone = GuidanceEditor(home).undo(edit_id)
    say(f"Undid {undone.id}: {undone.reason} ({', '.join(undone.files)})")


def _report(name: str, saved: "GuidanceEdit | None") -> None:
    say(f"Updated {name}. To go back: reviewd guidance undo {saved.id}" if saved else f"{name} is unchanged.")
