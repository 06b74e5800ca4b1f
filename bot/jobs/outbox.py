"""What is owed to each target. `courier` takes it there. Callers hold the bot's `outbox` lock."""

from collections.abc import Sequence

from bot.jobs.audience import Audience
from bot.jobs.context import Bot
from bot.jobs.credit import credit_thread
from bot.settings import NETWORKS
from bot.store.deliveries import Delivery, State
from bot.store.drafts import Draft, Kind

FATE_UNKNOWN = "it is not known whether it went out; look at the bot's account"


def release(bot: Bot, draft: Draft, audiences: Sequence[Audience]) -> bool:
    """Queues the draft for each audience. False if it has been changed or forgotten meanwhile."""
    now = bot.now()
    keys = [bot.publisher(audience.target).new_key(now) for audience in audiences]
    with bot.store.transaction():
        if not bot.store.drafts.update(draft, state="released"):
            return False
        for audience, key in zip(audiences, keys, strict=True):
            bot.store.deliveries.add(
                Delivery(draft.id, audience.target, "queued", key, audience.visibility, audience.warning, now)
            )
    return True


def owed(bot: Bot, kind: Kind) -> list[Delivery]:
    """Those that may still be sent."""
    unsent = [delivery for delivery in bot.store.deliveries.open() if delivery.state in ("queued", "unsure")]
    return [delivery for delivery in unsent if draft_of(bot, delivery).kind == kind]


def draft_of(bot: Bot, delivery: Delivery) -> Draft:
    draft = bot.store.drafts.get(delivery.draft)
    assert draft
    return draft


def abandon(bot: Bot, delivery: Delivery, reason: str) -> Delivery:
    """It will not be sent. If it may have been already, that is still found out."""
    return give_up(bot, delivery, "dropped" if delivery.state == "queued" else "lapsed", reason)


def give_up(bot: Bot, delivery: Delivery, state: State, reason: str) -> Delivery:
    if delivery.problem != reason:
        title = NETWORKS[delivery.target].title
        bot.log.info("Draft %d will not go to %s: %s", delivery.draft, title, reason)
    return bot.store.deliveries.update(delivery, state=state, problem=reason)


def recall(bot: Bot, draft_id: int) -> None:
    """Has a draft taken down everywhere, with its credits, at the next flush."""
    credits = [draft.id for draft in bot.store.drafts.in_thread(credit_thread(draft_id))]
    with bot.store.transaction():
        for delivery in bot.store.deliveries.of([draft_id, *credits]):
            if delivery.state == "queued":
                abandon(bot, delivery, "it was taken down")
            elif delivery.state in ("unsure", "lapsed", "sent") or delivery.problem == FATE_UNKNOWN:
                bot.store.deliveries.update(delivery, state="recalled", problem="")
        bot.store.agenda.wake(["post"], bot.now())


def failures(bot: Bot, draft_ids: Sequence[int]) -> list[str]:
    """Why targets have turned these drafts down, or lost track of them."""
    return [
        f"Draft {delivery.draft} on {NETWORKS[delivery.target].title}: {delivery.problem}"
        for delivery in bot.store.deliveries.of(draft_ids)
        if delivery.state == "failed"
    ]
