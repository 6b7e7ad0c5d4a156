"""GitHub's addresses, tokens and features."""

import os
import re
import subprocess

from reviewd.config.forge_profile import ForgeProfile, TokenVariables

_CLOUD_TOKENS = TokenVariables(("GH_TOKEN", "GITHUB_TOKEN"), default_host="github.com")


class GitHubProfile(ForgeProfile):
    title = "GitHub"
    reader = "reviewd.forges.github.reader:GitHub"
    background = "reviewd.forges.github.background:GitHubBackground"
    writer = "reviewd.forges.github.writer:GitHubWriter"
    controls = "reviewd.forges.github.controls:GitHubControls"

    default_url = "https://github.com"
    public_hosts = ("github.com",)
    address_pattern = r"([^/]*[.-])?github\.|[^/]*\.ghe\.com/"
    pull_request_pattern = r"/pull"
    probe_route = "api/v3/meta"
    usual_tokens = TokenVariables(("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"), "GH_HOST")

    comments_on_ranges = True
    has_suggestions = True
    lists_own_teams = True

    def normalise_url(self, url: str) -> str:
        return super().normalise_url(re.sub(r"://(?:api|www)\.(github\.com|[^./]+\.ghe\.com)", r"://\1", url))

    def token_variables(self, host: str) -> TokenVariables:
        if host.endswith(".ghe.com"):
            return _CLOUD_TOKENS._replace(host_variable="GH_HOST")
        return _CLOUD_TOKENS if host == "github.com" else self.usual_tokens

    def login_command(self, host: str | None = None) -> str:
        return f"gh auth login --hostname {host}" if host else "gh auth login"

    def logged_in_token(self, host: str) -> str | None:
        # If these variables are set, gh prints their value whatever host it is asked about.
        hidden = {*_CLOUD_TOKENS.names, *self.usual_tokens.names}
        environment = {name: value for name, value in os.environ.items() if name not in hidden}
        command = ["gh", "auth", "token", f"--hostname={host}"]
        try:
            done = subprocess.run(command, env=environment, input=b"", capture_output=True, timeout=15, check=True)
        except (OSError, subprocess.SubprocessError):
            return None
        return done.stdout.decode(errors="replace").strip() or None


PROFILE = GitHubProfile()
