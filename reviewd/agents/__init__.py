"""Models, behind the seam in `seam.py`. Choosing them touches no network and imports no SDK."""

from reviewd.agents.selection import connect, installed_clis, mid_tier, team, triage, variables, with_keys

__all__ = ["connect", "installed_clis", "mid_tier", "team", "triage", "variables", "with_keys"]
