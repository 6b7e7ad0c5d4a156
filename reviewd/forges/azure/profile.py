"""Azure DevOps' addresses, tokens and features."""

import re

from reviewd.config.forge_profile import ForgeProfile, TokenVariables


class AzureProfile(ForgeProfile):
    title = "Azure DevOps"
    reader = "reviewd.forges.azure.reader:Azure"
    background = "reviewd.forges.azure.background:AzureBackground"
    writer = "reviewd.forges.azure.writer:AzureWriter"

    example_url = "https://dev.azure.com/ORGANIZATION"
    example_name = "project/repo"
    example_path = "ORGANIZATION/PROJECT/_git/REPO"
    name_pattern = r"[^/\\?#:\x00-\x1f]+/[^/\\?#:\x00-\x1f]+"
    public_hosts = ("dev.azure.com",)
    address_pattern = r"dev\.azure\.com/|.*/_git(/|$)"
    pull_request_pattern = r"/pullrequest"
    usual_tokens = TokenVariables(("AZURE_DEVOPS_EXT_PAT",), default_host="dev.azure.com")

    comments_on_ranges = True
    has_suggestions = True
    votes_on_drafts = False

    def normalise_url(self, url: str) -> str:
        url = re.sub(r"://([^./]+)\.visualstudio\.com(/DefaultCollection)?", r"://dev.azure.com/\1", url)
        if not url.startswith("https://dev.azure.com"):
            return url
        if url.count("/") != 3:
            raise ValueError(f"write {self.example_url}, and name the project in repos")
        return url.lower()

    def web_location(self, location: str) -> str:
        if ssh := re.fullmatch(r"(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/(.+)/(.+)", location):
            return f"dev.azure.com/{ssh[1]}/_git/{ssh[2]}"
        return re.sub(r"^([^./]+)[^/]*\.visualstudio\.com/(DefaultCollection/)?", r"dev.azure.com/\1/", location)

    def repository_path(self, host: str, path: str) -> str:
        return re.sub(r"(/_git/[^/]+)/.*", r"\1", path)

    def split_path(self, path: str) -> tuple[str, str]:
        if re.fullmatch(r"[^/]+/_git/[^/]+", path):
            organization, _, rest = path.partition("/")
            return organization, self.repository_name(rest)
        return super().split_path(self.repository_name(path))

    def repository_name(self, path: str) -> str:
        # An address leaves out a project that has the same name as its repository.
        return re.sub(r"^_git/(.+)", r"\1/\1", path).replace("/_git/", "/")


PROFILE = AzureProfile()
