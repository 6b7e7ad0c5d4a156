"""The routes that preview the person's review, and post it."""

from starlette.responses import Response

from reviewd.inbox.review import ROUND, recorder_for
from reviewd.inbox.round_view import round_address
from reviewd.inbox.screen import Screen, ScreenRequest, Toast
from reviewd.posting import Poster
from reviewd.records import Record

screen = Screen()


class PostForm(Record):
    digest: str


@screen.get(f"{ROUND}/post")
def preview(visit: ScreenRequest) -> Response:
    recorder = recorder_for(visit)
    review = recorder.review
    address = round_address(recorder.change_store, review.round)
    shown = _poster(visit).preview(review.key, review.round)
    return visit.render(
        "post.html", review=review, address=address, preview=shown, state=recorder.change_store.state(review.round)
    )


@screen.post(f"{ROUND}/post", PostForm)
def post(visit: ScreenRequest, form: PostForm) -> Toast:
    recorder = recorder_for(visit)
    review = recorder.review
    receipt = _poster(visit).post(review.key, form.digest, review.round)
    state = recorder.change_store.state(review.round)
    if any(replies.fingerprint == form.digest for replies in state.reply_posts):
        message = f"Your answers in the threads of {review.change.label} are posted."
        return Toast(message=message, link=receipt.url, go=round_address(recorder.change_store, review.round))
    result = f"Your review of {review.change.label} {'had already been' if receipt.repeated else 'is'} posted."
    notes = list(receipt.notes)
    if unsent := [
        *state.unsent,
        *(f"a reply on {thread.path or 'the change'}" for thread in state.threads if thread.due),
    ]:
        notes.append(f"Changed since the preview, and not posted: {', '.join(unsent)}.")
    return Toast(message=" ".join([result, *notes]), link=receipt.url, warning=bool(notes), go="/")


def _poster(visit: ScreenRequest) -> Poster:
    return Poster(visit.context.home, visit.context.settings.sources, visit.context.clock)
