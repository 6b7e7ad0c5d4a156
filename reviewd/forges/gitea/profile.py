"""Gitea's addresses, tokens and features."""

from reviewd.config.forge_profile import ForgeProfile, TokenVariables


class GiteaProfile(ForgeProfile):
    title = "Gitea"
    reader = "reviewd.forges.gitea.reader:Gitea"
    background = "reviewd.forges.gitea.background:GiteaBackground"
    writer = "reviewd.forges.gitea.writer:GiteaWriter"
    controls = "reviewd.forges.gitea.controls:GiteaControls"

    public_hosts = ("codeberg.org",)
    address_pattern = r"([^/]*[.-])?(gitea|forgejo)\.|codeberg\.org/"
    pull_request_pattern = r"/pulls"
    probe_route = "api/v1/version"
    usual_tokens = TokenVariables(("GITEA_TOKEN",), "GITEA_INSTANCE_URL")

    has_replies = False
    codeowners_paths = ("CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS")
    codeowners_uses_regex = True
    lists_own_teams = True


PROFILE = GiteaProfile()
