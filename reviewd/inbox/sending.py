"""The preview of the person's review, and the button that posts it."""

from starlette.responses import Response

from reviewd.inbox.review import ROUND, desk_for
from reviewd.inbox.round_view import address
from reviewd.inbox.screen import Screen, ScreenRequest, Toast
from reviewd.posting import Poster
from reviewd.records import Record

screen = Screen()


class PostForm(Record):
    digest: str


@screen.get(f"{ROUND}/post")
def preview(visit: ScreenRequest) -> Response:
    desk = desk_for(visit)
    review, here = desk.review, address(desk.change_store, desk.review.round)
    return visit.render(
        "post.html", review=review, here=here, preview=_posting(visit).preview(review.key, review.round)
    )


@screen.post(f"{ROUND}/post", PostForm)
def post(visit: ScreenRequest, form: PostForm) -> Toast:
    review = desk_for(visit).review
    receipt = _posting(visit).post(review.key, form.digest, review.round)
    said = f"Your review of {review.change.label} {'had already been' if receipt.repeated else 'is'} posted."
    return Toast(message=" ".join([said, *receipt.notes]), link=receipt.url, warning=bool(receipt.notes), go="/")


def _posting(visit: ScreenRequest) -> Poster:
    return Poster(visit.context.home, visit.context.settings.sources, visit.context.clock)
