"""Finds a source's token. No host is ever given the token of another."""

import os
import re
from dataclasses import dataclass, field

from reviewd.advice import how_to_replace
from reviewd.config.forge_profile import TokenVariables, profile_of
from reviewd.config.sources import Source
from reviewd.errors import Cause, Pause


@dataclass(frozen=True)
class Token:
    value: str | None = field(repr=False)
    label: str
    """Where it came from, for messages."""
    fix: str
    """What to do if it is missing or refused."""


def read_token(source: Source, *, chosen: bool = True) -> Token:
    """Returns the token for reading. A host that the person has not `chosen` gets only one known to be its own."""
    if source.token_env:
        return named_token(source.token_env)
    host = _host(source.address)
    usual = _usual_variables(source)
    owner = _host(os.environ.get(usual.host_variable, "")) or usual.default_host
    usable_names = usual.names if owner == host or (owner is None and chosen) else ()
    for name in usable_names:
        if os.environ.get(name, "").strip():
            return named_token(name)

    profile = profile_of(source.forge)
    login = profile.login_command(host)
    if login and (value := profile.logged_in_token(host)):
        return Token(value, f"{login.split()[0]}'s token", f"Run `{login}`.")
    fix = f"Set {usable_names[0]}" if usable_names else f"Give {host} a source in the settings, with a token_env"
    return Token(None, "no token", f"{fix}, or run `{login}`." if login else f"{fix}.")


def named_token(variable: str) -> Token:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise Pause(f"The variable {variable} is not set.", fix="Put the forge's token in it.", cause=Cause.BAD_TOKEN)
    if not re.fullmatch(r"[!-~]+", value):
        message = f"The variable {variable} holds spaces or other characters that no token has."
        raise Pause(message, fix="Copy the token again.", cause=Cause.BAD_TOKEN)
    fix = f"It may have expired, or lack a scope. {how_to_replace(variable)}"
    return Token(value, f"the token in {variable}", fix)


def usual_variable(source: Source) -> str:
    """Returns the variable to recommend for a source's token."""
    return _usual_variables(source).names[0]


def variables(source: Source) -> list[str]:
    """Returns the variables that decide a source's token if the settings name none."""
    if source.path or source.token_env:
        return []
    usual = _usual_variables(source)
    return [name for name in (*usual.names, usual.host_variable) if name]


def _usual_variables(source: Source) -> TokenVariables:
    return profile_of(source.forge).token_variables(_host(source.address))


def _host(address: str) -> str:
    return re.sub(r"^\w+://", "", address.strip().lower()).partition("/")[0]
