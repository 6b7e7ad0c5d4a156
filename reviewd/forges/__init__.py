"""Where changes come from: a local clone, GitHub, Gitea, GitLab or Azure DevOps."""

from reviewd.forges.choosing import how_to_connect, source_for
from reviewd.forges.registry import connect, connect_hosted, locate, serving, source_of

__all__ = ["connect", "connect_hosted", "how_to_connect", "locate", "serving", "source_for", "source_of"]
