"""Finds which model families wrote a change, so that a different one can review it."""

import re
from collections.abc import Set

from reviewd.agents.families import canonical, family_of
from reviewd.agents.interface import Team
from reviewd.errors import Cause, Misuse
from reviewd.git.command import Git

HUMAN = "human"

_CREDIT = re.compile(r"(?im)^(?:co-authored-by|assisted-by|generated-by|built-by|author):[ \t]*(.+)$")
_ADDRESSES = {"noreply@anthropic.com": "claude", "noreply@openai.com": "gpt", "codex@openai.com": "gpt"}
_MULTI_MODEL_TOOL = re.compile(r"(?i)\b(copilot|cursor|devin|aider|windsurf|opencode)")


def named(builders: list[str], team: Team) -> set[str]:
    """Returns the families that `--builder` names.

    An unknown name is refused, since a misspelt one would let the builder's own family review the change.
    """
    families = {canonical(name.strip().lower()) for name in builders} - {HUMAN}
    for family in families:
        if not family_of(family) and family not in (team.reviewer.model.family, team.critic.model.family):
            raise Misuse(
                f"{family} is no family of models that reviewd knows.",
                fix="Name one such as claude or gpt, or say human.",
            )
    return families


def credited(git: Git, commits: str) -> set[str]:
    """Returns the families that the commits' trailers and authors name."""
    log = git.text("log", "--no-show-signature", "--format=Author: %an <%ae>%n%(trailers:only,unfold)", commits, "--")
    families = set()
    for match in _CREDIT.finditer(log):
        if family := _family(match[1], is_author=match[0].lower().startswith("author")):
            families.add(family)
        elif tool := _MULTI_MODEL_TOOL.search(match[1]):
            raise Misuse(
                f"The commits credit {tool[1]}, which can run any model.", fix="Name its family with --builder."
            )
    return families


def independent(team: Team, builders: Set[str]) -> Team:
    """Returns the team with a reviewer whose family did not write the change, swapping the two roles if needed."""
    for lead, critic in ((team.reviewer, team.critic), (team.critic, team.reviewer)):
        if lead.model.family not in builders:
            return Team(lead, critic)
    message = f"The change was built by {' and '.join(sorted(builders))}, and no other family is set up to review it."
    raise Misuse(message, fix="Name one in [models.reviewer].", cause=Cause.NO_MODEL)


def _family(credit: str, *, is_author: bool) -> str | None:
    """Returns the family that a trailer or author names, if any.

    People are called Claude too, so an author counts only with a model vendor's address or as a bot.
    """
    name, _, address = credit.lower().partition("<")
    if family := _ADDRESSES.get(address.strip("> ")):
        return family
    if is_author and "[bot]" not in name:
        return None
    return family_of(name.replace("/", " "))
