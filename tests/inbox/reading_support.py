"""A change in a real repository, whose rounds are stored with its commits in the mirror."""

from reviewd import pages
from reviewd.changemap import CodeIndex, map_change
from reviewd.git.mirror import Mirror, Remote
from reviewd.records.change import Repo
from reviewd.records.diff import StoredCode
from reviewd.rounds.source import round_workspace
from tests.pages.samples import a_review
from tests.support import a_change

_STEPS = "".join(f"    step{number} = cart.step({number})\n" for number in range(30))
_REST = "".join(f"VALUE_{number} = {number}\n" for number in range(60))
CART = (
    f"from shop.tax import rate\n\n\ndef total(cart):\n{_STEPS}    return cart.untaxed\n\n\n{_REST}# The last line.\n"
)
BEFORE = {"shop/cart.py": CART, "shop/tax.py": "def rate():\n    return 20\n"}


class MirroredChange:
    """The change edits line 35 of `shop/cart.py`, the last of a function that starts on line 4."""

    def __init__(self, repo, served):
        self.repo = repo
        self.served = served
        self.base = repo.commit(BEFORE)
        self.review = None

    def first_round(self, more_files=None, **fields):
        return self.push(
            {"shop/cart.py": CART.replace("cart.untaxed", "cart.sum * rate()")} | (more_files or {}), **fields
        )

    def push(self, files, url=None, **fields):
        """Commits the files, stores the next round, and returns the address of its page."""
        home = self.served.context.home
        head = self.repo.commit(files)
        origin = str(self.repo.path)
        Mirror.of(home.repos, origin).fetch(Remote(origin), {"refs/heads/main": "refs/reviewd/shop"})
        change = a_change(
            7, head=head, url=url, repo=Repo(forge="github", host="forge.test", name="acme/shop", url=origin)
        )
        fields |= {"key": change.key, "change": change, "base": self.base, "head": head}
        fields["round"] = self.review.round + 1 if self.review else 1
        self.workspace = round_workspace(home, a_review(**fields))
        self.review = a_review(self.workspace.files, map=map_change(CodeIndex(self.workspace, home.cache)), **fields)
        return self.served.file(self.review, StoredCode(files=self.workspace.files), queued=False)

    def offline_page(self):
        path = self.repo.path.parent / "index.html"
        listing = StoredCode(files=self.workspace.files)
        path.write_text(pages.render(self.review, listing, workspace=self.workspace), encoding="utf-8")
        return path.as_uri()
