"""GitLab's addresses, tokens and features."""

from reviewd.config.forge_profile import ForgeProfile, TokenVariables


class GitLabProfile(ForgeProfile):
    title = "GitLab"
    reader = "reviewd.forges.gitlab.reader:GitLab"
    background = "reviewd.forges.gitlab.background:GitLabBackground"
    writer = "reviewd.forges.gitlab.writer:GitLabWriter"

    default_url = "https://gitlab.com"
    name_pattern = r"[\w.+-]+(/[\w.+-]+)+"  # Groups nest.
    public_hosts = ("gitlab.com",)
    address_pattern = r"([^/]*[.-])?gitlab\."
    pull_request_pattern = r"/(?:-/)?merge_requests"
    probe_route = "api/v4/version"
    usual_tokens = TokenVariables(("GITLAB_TOKEN",), "GITLAB_HOST", "gitlab.com")

    has_suggestions = True
    always_shows_requested_changes = False  # Before 19.2, its API cannot request changes.
    codeowners_paths = ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
    lists_own_teams = True

    def suggestion_tag(self, line_count: int) -> str:
        """The comment is on the first line, and the tag says how many lines above and below it are replaced too."""
        return f"suggestion:-0+{line_count - 1}"

    def repository_path(self, host: str, path: str) -> str:
        return path

    def split_path(self, path: str) -> tuple[str, str]:
        return "", path


PROFILE = GitLabProfile()
