"""Takes each released draft to each target exactly once. Callers hold the bot's `outbox` lock.

A delivery is marked "unsure" before its request is made. Whatever happens next, even a kill, it is
not sent again until the bot's own timeline has shown that it is not there.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta

from bot.errors import MynahError, PlatformError, Rejected, Unavailable
from bot.jobs import trouble
from bot.jobs.audience import Audience
from bot.jobs.budget import SMALLEST_READ, Budget
from bot.jobs.context import Context
from bot.jobs.credit import credit_for
from bot.jobs.manners import has_said_stop
from bot.jobs.write import Verdict, Writer
from bot.models import Composition, Message, Receipt
from bot.settings import NETWORKS
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft

# A request that was cut off may still be running on the server for this long.
SETTLE = timedelta(seconds=5)
# After this long a delivery is given up, in case it is the text itself that the server chokes on.
PATIENCE = timedelta(days=2)


def release(ctx: Context, draft: Draft, audiences: Sequence[Audience]) -> bool:
    """Queues the draft for each audience. False if the owner has changed it meanwhile."""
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


def flush(ctx: Context, *, sending: Collection[str], fresh: Draft | None = None) -> list[Delivery]:
    """Works on every open delivery, and returns those that it sent.

    Only the kinds of draft in `sending` go out. `fresh` has only just been checked.
    """
    lanes: defaultdict[str, list[tuple[Draft, Delivery]]] = defaultdict(list)
    for delivery in ctx.store.deliveries.open():
        draft = ctx.store.drafts.get(delivery.draft)
        assert draft
        if delivery.target not in ctx.settings.targets and delivery.state != "recalled":
            _give_up(ctx, delivery, "dropped", "it is no longer a target")
        elif delivery.state in ("lapsed", "recalled"):
            lanes[f"cleanup:{delivery.target}"].append((draft, delivery))
        elif draft.kind in sending:
            lanes[f"{draft.kind}:{delivery.target}"].append((draft, delivery))

    def work(key: str) -> list[Delivery]:
        sent = []
        if not trouble.must_wait(ctx, key):
            with trouble.watch(ctx, key):
                for draft, delivery in lanes[key]:
                    if done := _advance(ctx, draft, delivery, is_fresh=bool(fresh and fresh.id == draft.id)):
                        sent.append(done)
        return sent

    if len(lanes) < 2:
        return [delivery for key in lanes for delivery in work(key)]
    from concurrent.futures import ThreadPoolExecutor

    # Side by side, so that a target which hangs holds up no other.
    with ThreadPoolExecutor(len(lanes)) as pool:
        return [delivery for sent in pool.map(work, lanes) for delivery in sent]


def abandon(ctx: Context, delivery: Delivery, reason: str) -> None:
    """It will not be sent. If it may have been already, that is still found out."""
    _give_up(ctx, delivery, "dropped" if delivery.state == "queued" else "lapsed", reason)


def recall(ctx: Context, draft_id: int) -> None:
    """Has a draft taken down everywhere, with its credits, at the next flush."""
    credits = [draft.id for draft in ctx.store.drafts.in_thread(f"credit:{draft_id}")]
    with ctx.store.transaction():
        for delivery in ctx.store.deliveries.of([draft_id, *credits]):
            if delivery.state == "queued":
                abandon(ctx, delivery, "it was taken down")
            elif delivery.state in ("unsure", "lapsed", "sent"):
                ctx.store.deliveries.update(delivery, state="recalled")
        ctx.store.agenda.wake(["post"], ctx.now())


def _advance(ctx: Context, draft: Draft, delivery: Delivery, *, is_fresh: bool) -> Delivery | None:
    """The delivery, if this call sent it."""
    audience = Audience(delivery.target, delivery.visibility, delivery.warning, draft.envelope)
    message = audience.message(draft.text, delivery.key, delivery.created_at)
    is_overdue = ctx.now() - delivery.created_at > PATIENCE and not draft.approved
    if delivery.state == "recalled":
        _take_down(ctx, delivery, message)
        return None
    if delivery.state != "queued":
        if not draft.text or (is_overdue and delivery.state == "lapsed"):
            _give_up(ctx, delivery, "failed", "it is not known whether it went out")
            return None
        if receipt := _find(ctx, delivery, message):
            _record(ctx, draft, delivery, receipt)
            return None
        if delivery.state == "lapsed":
            _give_up(ctx, delivery, "dropped", delivery.problem)
            return None
        delivery = ctx.store.deliveries.update(delivery, state="queued")

    if not is_overdue:
        _require_open_door(ctx, draft, delivery.target)
    verdict = Verdict("fine") if is_fresh else _judge(ctx, draft, audience)
    if verdict.outcome == "fine" and not is_overdue:
        return _send(ctx, draft, delivery, message)
    if verdict.outcome == "never" or is_overdue:
        with ctx.store.transaction():
            abandon(ctx, delivery, verdict.reason or "it could not be sent in time")
            _reopen_mention(ctx, draft)
    return None


def _require_open_door(ctx: Context, draft: Draft, target: str) -> None:
    """Raises before the originals are checked again, which may cost money, if the send is bound to fail."""
    budget = Budget(ctx, target)
    budget.require("posts", 1)
    earlier = trouble.troubles(ctx).get(f"{draft.kind}:{target}")
    if earlier and earlier.kind == "lasting" and not budget.is_billed:
        ctx.publisher(target).me()


def _judge(ctx: Context, draft: Draft, audience: Audience) -> Verdict:
    if draft.kind == "credit":
        return Verdict("fine")
    if ctx.settings.approval and not draft.approved:
        return Verdict("never", "it was not approved")
    if draft.addressee and has_said_stop(ctx, draft.addressee):
        return Verdict("never", "its addressee said stop")
    return Writer(ctx, [audience]).judge(draft)


def _reopen_mention(ctx: Context, draft: Draft) -> None:
    envelope = draft.envelope
    if envelope and (mention := ctx.store.inbox.get(envelope.target, envelope.parent.ref)):
        ctx.store.inbox.set_state(mention, "waiting")


def _send(ctx: Context, draft: Draft, delivery: Delivery, message: Message) -> Delivery | None:
    deliveries = ctx.store.deliveries
    try:
        delivery = deliveries.update(delivery, state="unsure", tried_at=ctx.now())
        receipt = ctx.publisher(delivery.target).send(message)
    except Unavailable:
        # Some servers answer 500 after storing the post. A "no" this early proves nothing, though.
        found = None
        with suppress(PlatformError):
            found = _find(ctx, delivery, message, settle=False)
        if found is None:
            raise
        receipt = found
    except Rejected as error:
        # "Duplicate" may mean that an earlier try got through after all.
        if (found := _find(ctx, delivery, message, settle=False)) is None:
            _give_up(ctx, delivery, "failed", ctx.redact(str(error)))
            return None
        receipt = found
    except PlatformError:
        deliveries.update(delivery, state="queued")
        raise
    return _record(ctx, draft, delivery, receipt)


def _find(ctx: Context, delivery: Delivery, message: Message, *, settle: bool = True) -> Receipt | None:
    if settle and delivery.tried_at:
        left = delivery.tried_at + SETTLE - ctx.now()
        ctx.clock.sleep(max(0, min(left, SETTLE).total_seconds()))
    Budget(ctx, delivery.target).require("reads", SMALLEST_READ)
    return ctx.publisher(delivery.target).find(message)


def _record(ctx: Context, draft: Draft, delivery: Delivery, receipt: Receipt) -> Delivery:
    store = ctx.store
    with store.transaction():
        delivery = store.deliveries.update(
            delivery, state="sent", ref=receipt.ref, url=receipt.url, problem=""
        )
        Budget(ctx, delivery.target).count("posts", 1)
        store.counters.add({f"sent:{draft.kind}:{delivery.target}": 1})
        if draft.kind == "post" and ctx.settings.credit and (credit := credit_for(ctx, draft, delivery)):
            text, envelope = credit
            note = store.drafts.add(
                "credit",
                "ready",
                Composition(text, ()),
                "",
                ctx.now(),
                envelope=envelope,
                thread=f"credit:{draft.id}",
            )
            release(ctx, note, [Audience(delivery.target, delivery.visibility, delivery.warning)])
    if delivery.target != "console":
        # Not the text, which may be a direct message or may have to be forgotten later.
        ctx.log.info(
            "Sent %s %d to %s: %s", draft.kind, draft.id, NETWORKS[delivery.target].title, receipt.url
        )
    return delivery


def _take_down(ctx: Context, delivery: Delivery, message: Message) -> None:
    if not ctx.settings.has_account(delivery.target):
        raise MynahError(
            f"Cannot take post {delivery.draft} down without the bot's {delivery.target} account."
        )
    ref = delivery.ref
    if not ref and message.text and (receipt := _find(ctx, delivery, message)):
        ref = receipt.ref
    if ref:
        ctx.publisher(delivery.target).delete(ref)
    ctx.store.deliveries.update(delivery, state="deleted")
    ctx.log.info("Took post %d down from %s.", delivery.draft, NETWORKS[delivery.target].title)


def _give_up(ctx: Context, delivery: Delivery, state: str, reason: str) -> None:
    ctx.store.deliveries.update(delivery, state=state, problem=reason)
    if delivery.problem != reason:
        ctx.log.info(
            "Draft %d will not go to %s: %s", delivery.draft, NETWORKS[delivery.target].title, reason
        )
