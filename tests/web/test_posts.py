import threading
from concurrent.futures import ThreadPoolExecutor

from bot.app import health, posting, tracing
from bot.models import Composition, Piece, Post
from bot.web import posts
from bot.web.forms import Changes, Done
from tests.web.home import TEXTS, log_in

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>\"'"


def test_the_overview_shows_health_sources_and_the_next_post(home):
    posting.post_now(home.add_bot(post_every="2h"))
    page = log_in(home)
    assert "The service is not running" in page.text
    health.beat(home.data_dir, "")
    page = page.open("/")
    assert "On schedule" in page.text
    assert "Next post in 2 hours" in page.text
    assert f"posts.txt {len(TEXTS)}" in page.text


def test_a_bot_without_posts_says_what_to_do(home):
    home.add_bot(texts=[])
    page = log_in(home)
    assert "Nothing posted yet" in page.text
    page = page.press("Post now")
    assert "There are no posts to learn from" in page.texts("[role=alert]")[0]
    assert "mynah import FILE" in page.texts("[role=alert] code")
    assert "Cannot post" in page.text


def test_a_pause_holds_posts_back_unless_the_owner_insists(home):
    bot = home.add_bot()
    stale = log_in(home)
    paused = stale.press("Pause")
    assert "Nothing was posted. The bot is paused" in stale.press("Post now").text
    assert not tracing.recent(bot, 5)
    paused.press("Post anyway")
    assert len(tracing.recent(bot, 5)) == 1
    paused.press("Resume")
    assert not posting.reason_to_hold(bot)


def test_the_same_form_posts_once_and_a_fresh_one_posts_again(home):
    bot = home.add_bot()
    page = log_in(home)
    assert page.press("Post now").path == page.press("Post now").path == "/bots/wren/posts/1"
    assert len(tracing.recent(bot, 5)) == 1
    assert page.open("/").press("Post now").path == "/bots/wren/posts/2"


def test_a_repeat_that_arrives_in_mid_change_shares_its_result():
    changes, runs = Changes(), []
    has_begun, may_end = threading.Event(), threading.Event()

    def work():
        runs.append(1)
        has_begun.set()
        may_end.wait()
        return Done(f"/{len(runs)}")

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(changes.once, b"form", work)
        has_begun.wait()
        second = pool.submit(changes.once, b"form", work)
        may_end.set()
        assert first.result() == second.result() == Done("/1")
    assert runs == [1]


def test_a_post_shows_its_seams_and_numbered_originals(home):
    bot = home.add_bot()
    page = log_in(home).press("Post now")
    [trace] = tracing.recent(bot, 1)
    assert page.texts(".written") == [trace.text]
    assert len(page.tree.css(".seam")) == len(trace.parts) - 1 > 0
    assert page.texts(".originals p") == [original.text for original in trace.originals]
    for piece in page.tree.css(".piece"):
        assert piece.text() in page.texts(".originals p")[int(piece.attributes["data-number"]) - 1]
    assert set(page.texts(".originals mark")) <= set(page.texts(".piece"))


def test_posts_are_paged(home, monkeypatch):
    monkeypatch.setattr(posts, "PER_PAGE", 2)
    bot = home.add_bot()
    for _ in range(3):
        posting.post_now(bot)
    page = log_in(home).follow("Posts")
    assert page.texts(".meta > a") == ["Post 3", "Post 2"]
    page = page.follow("Older")
    assert page.texts(".meta > a") == ["Post 1"]
    assert page.texts(".pager a") == ["Newest"]


def test_taking_a_post_down_asks_first_and_deletes_it_on_the_server(home, mastodon):
    home.add_bot(targets="mastodon", **mastodon.settings)
    page = log_in(home).press("Post now")
    assert page.tree.css_first(".badge a").attributes["href"].startswith("http://")
    question = page.follow("Take down")
    assert len(mastodon.published()) == 1
    page = question.press("Take it down")
    assert not mastodon.published()
    assert "Taken down from Mastodon" in page.text
    assert "Take down…" not in page.text


def test_a_platforms_refusal_is_shown_plainly(home, mastodon):
    home.add_bot(targets="mastodon", **mastodon.settings)
    page = log_in(home).press("Post now")
    mastodon.revoke_token()
    page = page.follow("Take down").press("Take it down")
    assert "It is not down yet" in page.text
    assert "Being taken down from Mastodon" in page.text
    page = page.open("/").press("Post now")
    assert "Cannot post" in page.text
    assert mastodon.token not in page.response.text


def test_forgetting_an_original_asks_first_and_erases_it(home):
    bot = home.add_bot()
    question = log_in(home).press("Post now").follow("Forget")
    [original] = question.texts("blockquote")
    assert original in [post.text for post in bot.store.originals.all()]
    page = question.press("Forget it")
    assert original not in [post.text for post in bot.store.originals.all()]
    assert page.path == "/bots/wren/posts/1"
    assert original not in page.text
    assert "The text was erased" in page.text
    assert "no longer stored" in question.press("Forget it", ticket="another").text


def test_a_word_is_banned_from_a_post_and_allowed_again(home):
    bot = home.add_bot()
    page = log_in(home).press("Post now").press("Never say this", phrase=" Kettle ")
    assert posting.banned_words(bot) == ["kettle"]
    previews = page.open("/bots/wren/playground?about=kettle").texts(".written")
    assert previews
    assert "kettle" not in " ".join(previews)
    page = page.follow("Words")
    assert page.texts("th") == ["kettle"]
    assert "You have banned nothing" in page.press("Allow again").text
    assert posting.banned_words(bot) == []
    assert "Give a word" in page.press("Never say this", phrase=" ").text


def test_harvested_text_stays_text_and_only_web_links_are_links(home):
    bot = home.add_bot(texts=[])
    source = bot.store.sources.ensure("file:odd", MARKUP)
    urls = ["javascript:alert(1)//https://a", "data:text/html,x", 'https://example.org/"onclick="x']
    bot.store.originals.add(source.number, [Post(url, f"odd {MARKUP} post", url=url) for url in urls])
    written = Composition(MARKUP * 3, tuple(Piece(n + 1, n * len(MARKUP), 0) for n in range(3)))
    for state in ("released", "waiting"):
        bot.store.drafts.add("post", state, written, state, bot.now())
    posting.set_banned(bot, "<img onerror=x>", True)
    start = log_in(home)
    paths = ["", "posts/1", "drafts", "originals/1/forget", "words", f"chain?words={MARKUP}"]
    pages = [start.open(f"/bots/wren/{path}") for path in paths]
    for page in [*pages, start.open("/bots/wren/chat").press("Send", message=MARKUP)]:
        assert "<img" in page.text, page.path
        assert not page.tree.css("script, [onerror], [onclick]"), page.path
    links = [link.attributes["href"] for link in pages[1].tree.css("a")]
    assert [link for link in links if not link.startswith(("/", "#"))] == urls[2:]
