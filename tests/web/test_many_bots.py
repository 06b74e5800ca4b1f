from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event

from bot.app import health, posting
from bot.app.census import census
from bot.app.status import status
from bot.web.bots import PER_PAGE
from tests.web.home import TEXTS, log_in


def add_idle_bots(home, count):
    for number in range(count):
        home.configure(f"bot{number:02}")
    home.fleet.refresh()
    for name in home.fleet.bots:
        home.fleet.open(name)


def test_many_bots_are_paged_and_searched(home):
    add_idle_bots(home, PER_PAGE + 2)
    page = log_in(home)
    assert len(page.texts("tbody th")) == PER_PAGE
    assert page.follow("Next").texts("tbody th") == ["bot25", "bot26"]
    assert page.open("/?page=999").texts("tbody th") == ["bot25", "bot26"]
    assert page.press("Search", search="T07").follow("bot07").path == "/bots/bot07/"
    assert "No bot matches" in page.press("Search", search="heron").text


def test_the_list_picks_out_the_bots_that_need_the_owner(home):
    posting.write_drafts(home.add_bot("busy"), 2)
    posting.set_paused(home.add_bot("resting", texts=[]), True)
    posting.post_now(home.add_bot("empty", texts=[]))
    home.configure("broken", order=9)
    home.fleet.refresh()
    page = log_in(home)
    assert page.follow("In trouble").texts("tbody th") == ["broken", "empty"]
    assert page.follow("With drafts").texts("tbody th") == ["busy"]
    assert page.follow("Paused").texts("tbody th") == ["resting"]
    assert "MYNAH_ORDER=9" in page.follow("broken").text


def test_bots_come_and_go_while_the_page_runs(home):
    home.add_bot(texts=[])
    page = log_in(home)
    home.add_bot("a b#c?é+d", texts=[])
    odd = page.open("/").follow("a b#c?é+d").follow("Words").press("Never say this", phrase="turnip")
    assert odd.texts("th") == ["turnip"]
    home.configure("wren").unlink()
    home.fleet.refresh()
    assert page.press("Pause").status == 404


def test_one_bots_page_never_reaches_anothers_posts(home):
    posting.post_now(home.add_bot())
    home.add_bot("other", texts=[])
    page = log_in(home)
    for path in ("posts/1", "originals/1/forget"):
        assert page.open(f"/bots/wren/{path}").status == 200
        assert page.open(f"/bots/other/{path}").status == 404


def test_the_census_agrees_with_status(home):
    bot = home.add_bot()
    posting.post_now(bot)
    posting.write_drafts(bot, 2)
    posting.set_paused(bot, True)
    [summary], full = census(home.fleet), status(bot, with_material=False)
    for field in ("posts", "paused", "drafts_waiting", "last_post", "sent", "dropped"):
        assert getattr(summary, field) == getattr(full, field), field


def scrape(home):
    text = home.visitor().get("/metrics", headers={"Authorization": f"Bearer {home.secret}"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


def test_metrics_tell_how_each_bot_is(home):
    posting.post_now(home.add_bot())
    home.configure("broken", order=9)
    home.fleet.refresh()
    samples = scrape(home)
    assert samples["mynah_originals", "wren"] == len(TEXTS)
    assert samples["mynah_sent_total", "wren", "post", "console"] == 1
    assert (samples["mynah_can_post", "wren"], samples["mynah_can_post", "broken"]) == (1, 0)
    assert ("mynah_last_sent_timestamp_seconds", "wren") in samples
    assert samples["mynah_healthy",] == 0


def test_a_database_that_fails_leaves_the_list_and_the_metrics_to_the_other_bots(home):
    home.add_bot()
    home.configure("damaged", database_url=f"sqlite:///{home.folder}/damaged.db")
    (home.folder / "damaged.db").write_text("not a database " * 100)
    home.fleet.refresh()
    assert log_in(home).follow("In trouble").texts("tbody th") == ["damaged"]
    samples = scrape(home)
    assert (samples["mynah_can_post", "wren"], samples["mynah_can_post", "damaged"]) == (1, 0)


def test_a_scrape_takes_no_more_queries_for_more_bots(home):
    queries = []
    [group] = home.fleet.groups
    event.listen(group.open().engine, "before_cursor_execute", lambda *_: queries.append(1))
    counts = []
    for bots in (2, 20):
        add_idle_bots(home, bots)
        queries.clear()
        scrape(home)
        counts.append(len(queries))
    assert counts[0] == counts[1] > 0


def test_the_health_check_fails_without_saying_why(home):
    client = home.visitor()
    assert client.get("/healthz").status_code == 503
    health.beat(home.data_dir, "No bot can post. wren's token was revoked.")
    response = client.get("/healthz")
    assert (response.status_code, response.text) == (503, "unhealthy\n")
