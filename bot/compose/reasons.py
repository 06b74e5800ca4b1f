"""Says in plain words why nothing could be written."""

from collections import Counter

from bot.compose.material import Material

_MORE_POSTS = "Add posts with `mynah import` or `mynah harvest`; a few hundred work well."
# In the order of how much they tell: only a post that was new in every other way gets as far as the first.
_BY_FILTER = {
    "repeat": f"Every post that these originals give has been written already. {_MORE_POSTS}",
    "too_long": "No new post fits the length limit. Shorten the content warning, or add shorter posts.",
    "blocklist": "Every new post matched the blocklist. Shorten MYNAH_BLOCKLIST, or add posts.",
    "sensitive": "Every new post drew on a sensitive subject. Change MYNAH_SENSITIVE, or add posts.",
}


def explain_silence(material: Material, dropped: Counter[str]) -> str:
    corpus = material.corpus
    known, usable = int(corpus.remembered.sum()), int(corpus.usable.sum())
    if not known:
        return f"There are no posts to learn from yet. {_MORE_POSTS}"
    if not usable:
        return f"No post can be remixed: all are empty, cut short or someone else's. {_MORE_POSTS}"
    if not len(material.posts):
        return (
            "All usable posts are set aside: they are unlisted and this post would be public, "
            f"or they could not be checked with their platform. {_MORE_POSTS}"
        )
    tally = ", ".join(f"{name} {count}" for name, count in dropped.most_common())
    too_small = (
        f"The corpus is too small: its {usable} usable post{'s' * (usable != 1)} "
        f"cannot be recombined into anything but copies. {_MORE_POSTS}"
    )
    reason = next((text for name, text in _BY_FILTER.items() if dropped[name]), too_small)
    return f"{reason} Candidates dropped: {tally}." if tally else reason
