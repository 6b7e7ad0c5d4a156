"""Any forge, by name, for the tests that all of them must pass."""

from contextlib import ExitStack, contextmanager

import pytest

from tests.standins.azure import AzureProject
from tests.standins.gitea import GiteaProject
from tests.standins.github import GitHubProject
from tests.standins.gitlab import GitLabProject
from tests.standins.project import START

STAND_INS = {"github": GitHubProject, "gitlab": GitLabProject, "azure": AzureProject}
ALL = [pytest.param("gitea", marks=pytest.mark.long), *STAND_INS]


@contextmanager
def project(kind, folder, files=START):
    with ExitStack() as stack:
        yield GiteaProject(folder, files) if kind == "gitea" else stack.enter_context(STAND_INS[kind](folder, files))
