from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.formats import bluesky, mastodon, x

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
LINK = "app.bsky.richtext.facet#link"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("<p>tea &amp; toast<br />it&#39;s late</p><p>again</p>", "tea & toast\nit's late\n\nagain"),
        (
            '<span class="h-card"><a class="u-url mention" href="/@pat">@<span>pat</span></a></span> hi',
            "@pat hi",
        ),
        ('<a class="mention hashtag" rel="tag" href="/tags/tea">#<span>Tea</span></a>', "#Tea"),
        ('#<a class="tag" href="/search?tag=tea">tea</a>', "#tea"),
        (
            '<a href="https://example.org/long"><span class="ellipsis">example.org/l</span></a>',
            "https://example.org/long",
        ),
        ('<p class="quote-inline">RE: <a href="https://example.org/1">it</a></p><p>so true</p>', "so true"),
        ("<ul><li>one</li><li>two</li></ul><script>alert(1)</script><!-- no -->", "one\ntwo"),
        ("<b>" * 3000 + "deep", "deep"),
    ],
    ids=range(9),
)
def test_html_becomes_what_the_author_typed(html, text):
    assert mastodon.html_to_text(html) == text


@seeded
@given(st.text(st.characters(exclude_categories=["Cs", "Cc"])))
def test_escaped_text_comes_back(text):
    assert mastodon.html_to_text(f"<p>{escape(text)}</p>") == text.strip()
    assert x.unescape(escape(text, quote=False)) == text


def test_a_mastodon_account_has_one_id_however_it_is_addressed():
    assert mastodon.account_id("Wren", "https://Social.example/@Wren") == "mastodon:wren@social.example"
    assert mastodon.account_id("wren", "http://127.0.0.1:3000/ap/users/7") == "mastodon:wren@127.0.0.1:3000"


def test_x_leaves_query_strings_alone():
    assert x.unescape("example.org/?a=1&copy=2 &amp;lt;") == "example.org/?a=1&copy=2 &lt;"


def facet(start, end):
    return {
        "index": {"byteStart": start, "byteEnd": end},
        "features": [{"$type": LINK, "uri": "https://a.example/long"}],
    }


def test_a_bluesky_record_gets_its_whole_links_and_warning():
    record = {
        "text": "café a.example/l... and these words",
        "facets": [facet(25, 36), facet(6, 20)],
        "labels": {"values": [{"val": "graphic-media"}]},
    }
    post = bluesky.post_from_record("did:plc:a", "3k", record)
    assert post.text == "café https://a.example/long and these words"
    assert (post.id, post.ref) == ("at://did:plc:a/app.bsky.feed.post/3k", "3k")
    assert post.has_warning and not post.is_reply


@seeded
@given(st.text("é.😀a"), st.lists(st.builds(facet, st.integers(-2, 9), st.integers(-2, 9)) | st.none()))
def test_wrong_facets_add_nothing_but_their_links(text, facets):
    post = bluesky.post_from_record("did:plc:a", "3k", {"text": text, "facets": facets})
    remaining = iter(text)
    assert all(character in remaining for character in post.text.replace("https://a.example/long", ""))
