"""What is owed to each target. `courier` takes it there. Callers hold the bot's `outbox` lock."""

from collections.abc import Sequence

from bot.jobs.audience import Audience
from bot.jobs.context import Context
from bot.jobs.credit import credit_thread
from bot.settings import NETWORKS
from bot.store.deliveries import Delivery, State
from bot.store.drafts import Draft, Kind

FATE_UNKNOWN = "it is not known whether it went out; look at the bot's account"


def release(ctx: Context, draft: Draft, audiences: Sequence[Audience]) -> bool:
    """Queues the draft for each audience. False if it has been changed or forgotten meanwhile."""
    now = ctx.now()
    keys = [ctx.publisher(audience.target).new_key(now) for audience in audiences]
    with ctx.store.transaction():
        if not ctx.store.drafts.update(draft, state="released"):
            return False
        for audience, key in zip(audiences, keys, strict=True):
            ctx.store.deliveries.add(
                Delivery(draft.id, audience.target, "queued", key, audience.visibility, audience.warning, now)
            )
    return True


def owed(ctx: Context, kind: Kind) -> list[Delivery]:
    """Those that may still be sent."""
    unsent = [delivery for delivery in ctx.store.deliveries.open() if delivery.state in ("queued", "unsure")]
    return [delivery for delivery in unsent if draft_of(ctx, delivery).kind == kind]


def draft_of(ctx: Context, delivery: Delivery) -> Draft:
    draft = ctx.store.drafts.get(delivery.draft)
    assert draft
    return draft


def abandon(ctx: Context, delivery: Delivery, reason: str) -> Delivery:
    """It will not be sent. If it may have been already, that is still found out."""
    return give_up(ctx, delivery, "dropped" if delivery.state == "queued" else "lapsed", reason)


def give_up(ctx: Context, delivery: Delivery, state: State, reason: str) -> Delivery:
    if delivery.problem != reason:
        title = NETWORKS[delivery.target].title
        ctx.log.info("Draft %d will not go to %s: %s", delivery.draft, title, reason)
    return ctx.store.deliveries.update(delivery, state=state, problem=reason)


def recall(ctx: Context, draft_id: int) -> None:
    """Has a draft taken down everywhere, with its credits, at the next flush."""
    credits = [draft.id for draft in ctx.store.drafts.in_thread(credit_thread(draft_id))]
    with ctx.store.transaction():
        for delivery in ctx.store.deliveries.of([draft_id, *credits]):
            if delivery.state == "queued":
                abandon(ctx, delivery, "it was taken down")
            elif delivery.state in ("unsure", "lapsed", "sent") or delivery.problem == FATE_UNKNOWN:
                ctx.store.deliveries.update(delivery, state="recalled", problem="")
        ctx.store.agenda.wake(["post"], ctx.now())


def failures(ctx: Context, draft_ids: Sequence[int]) -> list[str]:
    """Why targets have turned these drafts down, or lost track of them."""
    return [
        f"Draft {delivery.draft} on {NETWORKS[delivery.target].title}: {delivery.problem}"
        for delivery in ctx.store.deliveries.of(draft_ids)
        if delivery.state == "failed"
    ]
