from bot.app import posting, tracing
from bot.web import drafts
from tests.web.home import TEXTS, log_in

OWN_WORDS = "Seventeen otters have opinions about marmalade."


def drafts_page(home):
    return log_in(home).follow("Drafts").press("Write 3 more")


def test_only_an_approved_draft_goes_out(home):
    bot = home.add_bot(approval=True)
    page = drafts_page(home)
    texts = page.texts(".written")
    assert len(texts) == 3
    assert page.texts(".count") == ["3"]
    assert "No draft is approved" in page.open("/").press("Post now").texts("[role=alert]")[0]
    page = page.press("Approve", "#draft-2").press("Reject", "#draft-1")
    assert page.texts(".written") == texts[1:]
    assert page.texts(".badge") == ["Approved", "Waiting for you"]
    page.open("/").press("Post now")
    assert [trace.text for trace in tracing.recent(bot, 5)] == [texts[1]]


def test_an_edit_waits_for_approval_unless_given_with_it(home):
    bot = home.add_bot(approval=True)
    page = drafts_page(home).press("Save", "#draft-1", text=f"{OWN_WORDS}\r\nThey do.")
    page.press("Save and approve", "#draft-2", text=OWN_WORDS)
    first, second, _ = (trace.draft for trace in posting.waiting_drafts(bot))
    assert (first.text, first.approved) == (f"{OWN_WORDS}\nThey do.", False)
    assert (second.text, second.approved) == (OWN_WORDS, True)


def test_an_edit_that_a_filter_refuses_keeps_what_was_typed(home):
    home.add_bot(approval=True)
    before = drafts_page(home)
    page = before.press("Save and approve", "#draft-2", text=TEXTS[0])
    assert "That text cannot go out" in page.texts("#draft-2 [role=alert]")[0]
    assert page.texts("details[open] textarea") == [TEXTS[0]]
    assert page.texts(".written") == before.texts(".written")
    assert page.press("Reject", "#draft-2").path == "/bots/wren/drafts"


def test_a_draft_that_has_gone_meanwhile_is_reported(home):
    bot = home.add_bot(approval=True)
    stale = drafts_page(home)
    posting.reject(bot, 1)
    for button in ("Approve", "Reject", "Save"):
        assert "No draft 1 is waiting" in stale.press(button, "#draft-1").text


def test_the_number_of_waiting_drafts_is_bounded(home, monkeypatch):
    monkeypatch.setattr(drafts, "MOST_WAITING", 3)
    home.add_bot(approval=True)
    page = drafts_page(home).press("Write 3 more")
    assert "Enough drafts are waiting" in page.text
    assert len(page.texts(".written")) == 3


def test_a_reply_waits_with_the_drafts(home, mastodon):
    bot = home.add_bot(targets="mastodon", approval=True, replies=True, **mastodon.settings)
    posting.reply_now(bot)
    mention = mastodon.mention("alice", "what about the harbour?")
    posting.reply_now(bot)
    page = log_in(home).follow("Drafts")
    assert "Reply 1 to @alice" in page.text
    assert not mastodon.published()
    page.press("Approve")
    posting.reply_now(bot)
    assert [post.parent for post in mastodon.published()] == [mention]
