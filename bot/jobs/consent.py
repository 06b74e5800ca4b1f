"""Whether an account may be learned from. It is asked again at every harvest."""

from contextlib import suppress
from datetime import timedelta

from bot.errors import PlatformError, Refused
from bot.jobs.budget import PROFILE_READS, Budget
from bot.jobs.context import Bot
from bot.jobs.forget import erase, restore
from bot.models import Address, Profile
from bot.store.sources import Source

# Where profiles are billed, they are read no more often than this.
BILLED_PROFILE_AGE = timedelta(hours=23)


def admit(bot: Bot, address: Address) -> Source:
    """The source behind the address, if it may be harvested; else its posts are erased and this raises."""
    sources = bot.store.sources
    known = sources.at(address)
    budget = Budget(bot, address.network)
    if known:
        _refuse_if_forgotten(known)
        is_fresh = known.profiled_at and abs(bot.now() - known.profiled_at) < BILLED_PROFILE_AGE
        if budget.is_billed and is_fresh and not (known.erased and bot.eager):
            if known.erased:
                raise Refused(known.partial)
            return known
    profile = _read_profile(bot, address, known)
    objection = objection_of(profile, address)
    with bot.store.transaction():
        source = sources.ensure(profile.account.id)
        if not source.erased and objection:
            if count := erase(bot, source, "opted_out"):
                bot.log.info("Erased the %d stored posts of %s.", count, address)
        elif source.erased == "opted_out" and not objection:
            source = restore(bot, source)
        source = sources.update(
            source,
            name=profile.account.handle,
            address=address,
            profile_ref=profile.ref,
            partial=objection or profile.partial,
            profiled_at=bot.now(),
            claimed=profile.post_count if source.listed is None else source.claimed,
        )
    _refuse_if_forgotten(source)
    if objection:
        raise Refused(objection)
    return source


def vet(bot: Bot, address: Address) -> Profile:
    """Raises what `admit` would, but stores and erases nothing."""
    if known := bot.store.sources.at(address):
        _refuse_if_forgotten(known)
    profile = _read_profile(bot, address, known)
    if source := bot.store.sources.get(profile.account.id):
        _refuse_if_forgotten(source._replace(address=address))
    if objection := objection_of(profile, address):
        raise Refused(objection)
    return profile


def _read_profile(bot: Bot, address: Address, known: Source | None) -> Profile:
    Budget(bot, address.network).require("reads", PROFILE_READS)
    profile = bot.reader(address).profile()
    _refuse_if_wrong_account(bot, address, profile, known)
    return profile


def objection_of(profile: Profile, address: Address) -> str:
    if profile.protected:
        return f"{address} is protected, so it is never harvested. Remove it from MYNAH_SOURCES."
    if profile.blocks_bot:
        return f"{address} has blocked the bot, so it is not harvested. Remove it from MYNAH_SOURCES."
    if profile.opt_out and not profile.invites_bot:
        return (
            f"{address} has {profile.opt_out}, so it is not harvested."
            " To allow it, that account can follow the bot or name the bot in its profile."
        )
    return ""


def _refuse_if_forgotten(source: Source) -> None:
    if source.erased == "withdrawn":
        raise Refused(
            f'{source.address} told the bot "forget me", so it is not harvested.'
            ' Remove it from MYNAH_SOURCES, unless it says "remember me".'
        )
    if source.erased == "forgotten":
        raise Refused(
            f"{source.address} was forgotten, so it is not harvested. Remove it from MYNAH_SOURCES,"
            f" or run `mynah forget --source {source.id} --undo`."
        )


def _refuse_if_wrong_account(bot: Bot, address: Address, profile: Profile, known: Source | None) -> None:
    if known and known.id != profile.account.id:
        raise Refused(
            f"{address} now belongs to another account than the one learned from, so it is not harvested."
            " Put the author's new name in MYNAH_SOURCES."
        )
    own_id = None
    if address.network in bot.settings.targets:
        # A bad token must not stop the harvest, and the bot's own posts are also known by their text.
        with suppress(PlatformError):
            own_id = bot.account(address.network).id
    if profile.account.id == own_id:
        raise Refused(
            f"{address} is the bot's own account, and a bot must not learn from itself."
            " Name the author in MYNAH_SOURCES, and give the bot an account of its own."
        )
