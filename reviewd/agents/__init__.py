"""Access to models, behind the `Agent` interface. Choosing a model touches no network and imports no SDK."""

from reviewd.agents.selection import (
    connect,
    installed_clis,
    mid_tier,
    team,
    triage,
    usual_key_variables,
    variables,
    with_keys,
)
from reviewd.agents.terms import describe_caps, retention_notices

__all__ = [
    "connect",
    "describe_caps",
    "installed_clis",
    "mid_tier",
    "retention_notices",
    "team",
    "triage",
    "usual_key_variables",
    "variables",
    "with_keys",
]
