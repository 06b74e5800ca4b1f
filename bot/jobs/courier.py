"""Takes each delivery in the outbox to its target exactly once. Callers hold the bot's `outbox` lock.

A delivery is marked "unsure" before its request is made. Whatever happens next, even a kill, it is
not sent again until the bot's own timeline has shown that it is not there.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from bot.errors import MynahError, PlatformError, Rejected, Unavailable
from bot.jobs import credit, outbox, trouble
from bot.jobs.audience import Audience, audiences
from bot.jobs.budget import SMALLEST_READ, Budget
from bot.jobs.context import Bot
from bot.jobs.manners import MENTION_MEMORY, has_said_stop
from bot.jobs.write import Verdict, Writer
from bot.models import Message, Receipt
from bot.settings import NETWORKS
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft, Kind
from bot.store.inbox import State as MentionState

# A request that was cut off may still be running on the server for this long.
SETTLE = timedelta(seconds=5)
# After this long a delivery is given up, in case it is the text itself that the server chokes on.
PATIENCE = timedelta(days=2)
PATIENCE_IF_APPROVED = timedelta(days=7)


def flush(bot: Bot, *, sending: Collection[Kind], fresh: Draft | None = None) -> list[Delivery]:
    """Works on every open delivery, and returns those that it sent.

    Only the kinds of draft in `sending` go out. `fresh` has only just been checked.
    """
    # By the key under which their trouble is noted.
    errands: defaultdict[str, list[_Errand]] = defaultdict(list)
    for delivery in bot.store.deliveries.open():
        draft = outbox.draft_of(bot, delivery)
        if delivery.target not in bot.settings.targets and delivery.state != "recalled":
            _close_for_former_target(bot, delivery)
        elif delivery.state in ("lapsed", "recalled"):
            errands[f"cleanup:{delivery.target}"].append(_Errand(bot, draft, delivery))
        elif draft.kind in sending:
            # Forgetting an original wipes the text, so the id alone would not do.
            is_fresh = fresh is not None and (fresh.id, fresh.text) == (draft.id, draft.text)
            errands[f"{draft.kind}:{delivery.target}"].append(_Errand(bot, draft, delivery, is_fresh))

    def work(key: str) -> list[Delivery]:
        sent = []
        if not trouble.must_wait(bot, key):
            with trouble.watch(bot, key):
                for errand in errands[key]:
                    if errand.run():
                        sent.append(errand.delivery)
        return sent

    if len(errands) < 2:
        return [delivery for key in errands for delivery in work(key)]
    from concurrent.futures import ThreadPoolExecutor

    # Side by side, so that a target which hangs holds up no other.
    with ThreadPoolExecutor(len(errands)) as pool:
        return [delivery for sent in pool.map(work, errands) for delivery in sent]


def _close_for_former_target(bot: Bot, delivery: Delivery) -> None:
    if delivery.state == "queued":
        outbox.abandon(bot, delivery, "it is no longer a target")
    else:
        outbox.give_up(bot, delivery, "failed", outbox.FATE_UNKNOWN)


class _Errand:
    """Takes one delivery as far as it can go now. Each step leaves `delivery` as it is stored."""

    def __init__(self, bot: Bot, draft: Draft, delivery: Delivery, is_fresh: bool = False) -> None:
        self.delivery = delivery
        self._bot = bot
        self._draft = draft
        self._is_fresh = is_fresh
        self._target = delivery.target
        self._budget = Budget(bot, delivery.target)
        self._age = bot.now() - delivery.created_at
        self._patience = PATIENCE_IF_APPROVED if draft.approved else PATIENCE

    def run(self) -> bool:
        """True if this call sent it."""
        if self.delivery.state == "recalled":
            self._take_down()
        if self.delivery.state in ("queued", "unsure") and self._age > self._patience:
            self._abandon("it could not be sent in time")
        if self.delivery.state in ("unsure", "lapsed"):
            self._find_out()
        return self.delivery.state == "queued" and self._pass_checks() and self._send()

    def _find_out(self) -> None:
        """Whether an earlier try got through."""
        if not self._draft.text:
            self._lose_track()
        elif receipt := self._search():
            self._record(receipt)
        elif self.delivery.state == "unsure":
            self._update(state="queued")
        elif self._is_choked_on():
            self.delivery = outbox.give_up(
                self._bot, self.delivery, "failed", "the server kept failing on it"
            )
        else:
            with self._bot.store.transaction():
                self._update(state="dropped")
                self._mark_mention("waiting")

    def _search(self) -> Receipt | None:
        """A search that keeps failing is given up in the end, since each may be billed."""
        try:
            return self._find()
        except PlatformError:
            # A mention gets no other reply until this is known, so that is worth a longer wait.
            if self._age > (MENTION_MEMORY if self._draft.kind == "reply" else self._patience):
                self._lose_track()
            raise

    def _is_choked_on(self) -> bool:
        """In an outage nothing is tried again, since the timeline cannot be read either."""
        tried_at = self.delivery.tried_at
        return tried_at is not None and tried_at - self.delivery.created_at > self._patience / 2

    def _pass_checks(self) -> bool:
        """Today's settings, filters and originals decide, not those of when it was queued."""
        bot = self._bot
        self._require_open_door()
        [audience] = [
            one for one in audiences(bot.settings, self._draft.envelope) if one.target == self._target
        ]
        self.delivery = self.delivery._replace(visibility=audience.visibility, warning=audience.warning)
        verdict = Verdict("fine") if self._is_fresh else self._judge(audience)
        if verdict.outcome == "never":
            self._abandon(verdict.reason)
        return verdict.outcome == "fine"

    def _require_open_door(self) -> None:
        """Raises before the originals are checked, which may cost money, if the send is bound to fail."""
        self._budget.require("posts", 1)
        earlier = trouble.troubles(self._bot).get(f"{self._draft.kind}:{self._target}")
        if earlier and earlier.kind == "lasting" and not self._budget.is_billed:
            self._bot.publisher(self._target).me()

    def _judge(self, audience: Audience) -> Verdict:
        bot, draft = self._bot, self._draft
        if draft.kind == "credit":
            return (
                Verdict("fine") if credit.still_holds(bot, draft) else Verdict("never", "it is out of date")
            )
        if bot.settings.approval and not draft.approved:
            return Verdict("never", "it was not approved")
        if draft.addressee and has_said_stop(bot, draft.addressee):
            return Verdict("never", "its addressee said stop")
        return Writer(bot, [audience]).judge(draft)

    def _send(self) -> bool:
        bot, message = self._bot, self._message()
        self._update(
            state="unsure", tried_at=bot.now(), visibility=message.visibility, warning=message.warning
        )
        receipt: Receipt | None = None
        try:
            receipt = bot.publisher(self._target).send(message)
        except Unavailable:
            # Some servers answer 500 after storing the post. A "no" this early proves nothing, though.
            with suppress(PlatformError):
                receipt = self._find(settle=False)
            if receipt is None:
                raise
        except Rejected as error:
            # "Duplicate" may mean that an earlier try got through after all.
            if (receipt := self._find(settle=False)) is None:
                self.delivery = outbox.give_up(bot, self.delivery, "failed", bot.redact(str(error)))
                return False
        except PlatformError:
            self._update(state="queued")
            raise
        self._record(receipt)
        return True

    def _find(self, *, settle: bool = True) -> Receipt | None:
        bot = self._bot
        if settle and self.delivery.tried_at:
            left = self.delivery.tried_at + SETTLE - bot.now()
            bot.clock.sleep(max(0, min(left, SETTLE).total_seconds()))
        self._budget.require("reads", SMALLEST_READ)
        return bot.publisher(self._target).find(self._message())

    def _record(self, receipt: Receipt) -> None:
        bot, draft = self._bot, self._draft
        with bot.store.transaction():
            self._update(state="sent", ref=receipt.ref, url=receipt.url, problem="")
            self._budget.count("posts", 1)
            bot.store.counters.add({f"sent:{draft.kind}:{self._target}": 1})
            # The gap between replies counts from now, however long this one has waited.
            self._mark_mention("answered")
            if draft.kind == "post" and (note := credit.write(bot, draft, self.delivery)):
                outbox.release(bot, note, audiences(bot.settings, note.envelope))
        if self._target != "console":
            # Not the text, which may be a direct message or may have to be forgotten later.
            bot.log.info(
                "Sent %s %d to %s: %s", draft.kind, draft.id, NETWORKS[self._target].title, receipt.url
            )

    def _take_down(self) -> None:
        bot, ref = self._bot, self.delivery.ref
        if not bot.settings.has_account(self._target):
            raise MynahError(
                f"Cannot take post {self._draft.id} down without the bot's {self._target} account."
            )
        if not ref and not self._draft.text:
            self._lose_track()
            return
        if not ref and (receipt := self._search()):
            ref = receipt.ref
        if ref:
            bot.publisher(self._target).delete(ref)
        self._update(state="deleted")
        bot.log.info("Took post %d down from %s.", self._draft.id, NETWORKS[self._target].title)

    def _abandon(self, reason: str) -> None:
        with self._bot.store.transaction():
            self.delivery = outbox.abandon(self._bot, self.delivery, reason)
            if self.delivery.state == "dropped":
                self._mark_mention("waiting")

    def _lose_track(self) -> None:
        self.delivery = outbox.give_up(self._bot, self.delivery, "failed", outbox.FATE_UNKNOWN)

    def _mark_mention(self, state: MentionState) -> None:
        """The one that a reply answers. Back in "waiting", it gets a new reply."""
        inbox, envelope = self._bot.store.inbox, self._draft.envelope
        if envelope and (mention := inbox.get(envelope.target, envelope.parent.ref)):
            inbox.set_state(mention, state, self._bot.now() if state == "answered" else None)

    def _message(self) -> Message:
        delivery = self.delivery
        audience = Audience(delivery.target, delivery.visibility, delivery.warning, self._draft.envelope)
        return audience.message(self._draft.text, delivery.key, delivery.created_at)

    def _update(self, **values: object) -> None:
        self.delivery = self._bot.store.deliveries.update(self.delivery, **values)
