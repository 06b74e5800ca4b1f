import json
import shutil

import pytest

from bot.app import learning, posting, tracing, writing
from bot.app.wiring import close_databases
from bot.errors import MynahError
from tests import corpus
from tests.fakes.server import Fault, Reply


def used_markers(fake):
    return {marker for post in fake.published() for marker in corpus.markers_in(post.text)}


def test_words_of_deleted_and_edited_posts_are_never_published(rig, network):
    posts = rig.connect(network, corpus.posts(120))
    rig.harvest()
    for number in range(20):
        network.delete_post(posts[number])
    for number in range(20, 40):
        network.edit_post(posts[number], corpus.post(1000 + number))
    for _ in range(15):
        posting.post_now(rig.bot())
    assert len(network.published()) == 15
    assert not used_markers(network) & set(map(corpus.marker, range(40)))
    assert set(rig.texts()) - set(corpus.posts(120))
    assert len(rig.texts()) < 120


def test_an_approved_draft_whose_original_has_gone_is_not_published(rig, mastodon):
    rig.connect(mastodon, corpus.posts(100), approval="true")
    rig.start()
    trace = posting.waiting_drafts(rig.bot())[0]
    posting.approve(rig.bot(), trace.draft.id)
    mastodon.delete_post(mastodon.posts[trace.originals[0].ref])
    rig.run_for("4h")
    assert mastodon.published() == []


def test_when_a_source_cannot_be_checked_others_are_used_and_else_the_bot_waits(rig, mastodon, capsys):
    rig.connect(mastodon, corpus.posts(100), targets="console")
    rig.harvest()
    mastodon.fail_randomly(1, faults=[Fault.SERVER_ERROR])
    rig.start()
    assert not capsys.readouterr().out
    assert "MYNAH_KEEP_DELETED" in rig.status().why_not_posting[0]

    rig.import_posts(corpus.posts(60, start=100))
    rig.run_for("10h")
    used = corpus.markers_in(capsys.readouterr().out)
    assert used
    assert used <= set(map(corpus.marker, range(100, 160)))
    assert rig.status().posts == 160


@pytest.mark.parametrize("server_is_up", [True, False])
def test_an_owner_may_keep_deleted_posts(rig, mastodon, server_is_up):
    posts = rig.connect(mastodon, corpus.posts(100), targets="console", keep_deleted="true")
    rig.harvest()
    for post in posts:
        mastodon.delete_post(post)
    mastodon.fail_randomly(0 if server_is_up else 1, faults=[Fault.SERVER_ERROR])
    rig.harvest()
    assert (len(posting.post_now(rig.bot()).sent), rig.status().posts) == (1, 100)


@pytest.mark.parametrize("name", ["mastodon", "bluesky"])
def test_the_sweep_finds_the_other_deletions_and_edits(rig, start_fake, name):
    fake = start_fake(name)
    posts = rig.connect(fake, ["buy glitter coins", *corpus.posts(249)], post_every="1w", mentions_every="1w")
    rig.start()
    fake.delete_post(posts[0])
    fake.edit_post(posts[120], "changed my mind")
    rig.run_for("16h")
    assert rig.texts() == sorted([*corpus.posts(119), "changed my mind", *corpus.posts(129, start=120)])
    assert writing.following(rig.bot(), "buy") == {}
    assert b"glitter" not in rig.on_disk()


@pytest.mark.parametrize("reply", [Reply([]), Reply(b"<html>gone</html>", 404), Reply({"error": "x"}, 503)])
def test_an_outage_or_a_missing_row_is_no_deletion(rig, mastodon, reply):
    rig.connect(mastodon, corpus.posts(60))
    rig.harvest()
    mastodon.fail_next(reply, on="GET /api/v1/statuses$" if reply.status == 200 else "GET", times=500)
    rig.harvest()
    posting.post_now(rig.bot())
    assert rig.status().posts == 60


def test_a_forgotten_post_leaves_the_chain_the_drafts_and_the_disk_for_good(rig, mastodon):
    rig.connect(mastodon, corpus.posts(300), mentions_every="1w")
    rig.start()
    trace = tracing.recent(rig.bot(), 1)[0]
    original = trace.originals[0]
    [word] = corpus.markers_in(original.text)
    assert word.encode() in rig.on_disk()

    learning.forget(rig.bot(), learning.posts_named(rig.bot(), original.url))
    assert writing.following(rig.bot(), f"{word}x") == {}
    rig.run_for("1m")
    assert word.encode() not in rig.on_disk()
    assert tracing.recent(rig.bot(), 1)[0].text == ""

    rig.clock.skip("31d")
    rig.harvest()
    assert rig.import_posts([original.text]).skipped == {"forgotten": 1}
    assert rig.status().posts == 299


def test_forgetting_many_posts_leaves_no_trace_in_any_file(rig):
    rig.import_posts(corpus.posts(3000))
    bot = rig.bot()
    herons = learning.posts_matching(bot, "HERON")
    learning.forget(bot, herons)
    assert learning.scrub(bot, however_long=False)
    disk = rig.on_disk()
    assert len(herons) > 500
    assert not [post for post in herons if post.text[:7].encode() in disk or post.text[-7:].encode() in disk]


def test_a_forgotten_source_stays_away_until_that_is_undone(rig, mastodon):
    rig.connect(mastodon, corpus.posts(50))
    rig.harvest()
    source = learning.source_named(rig.bot(), mastodon.source("alice"))
    assert learning.forget_source(rig.bot(), source) == 50
    asked = mastodon.request_count
    assert "--undo" in rig.harvest()[0][1]
    assert (rig.texts(), mastodon.request_count) == ([], asked)
    learning.restore_source(rig.bot(), learning.source_named(rig.bot(), source.id))
    assert rig.harvest()[0][0].added == 50


@pytest.mark.parametrize("name", ["mastodon", "bluesky"])
@pytest.mark.parametrize("change", [{"bio": "tea #NoBot"}, {"blocks_bot": True}])
def test_a_source_that_opts_out_is_erased(rig, start_fake, name, change):
    fake = start_fake(name)
    rig.connect(fake, corpus.posts(50))
    rig.harvest()
    vars(fake.accounts["alice"]).update(change)
    assert "not harvested" in rig.harvest()[0][1]
    assert (rig.texts(), writing.following(rig.bot(), "")) == ([], {})
    assert corpus.marker(7).encode() not in rig.on_disk()
    with pytest.raises(MynahError, match="only it"):
        learning.restore_source(rig.bot(), rig.bot().store.sources.all()[0])


def test_nobot_is_no_bar_once_the_source_follows_the_bot(rig, mastodon):
    rig.connect(mastodon, corpus.posts(50))
    mastodon.accounts["alice"].bio = "#nobot"
    assert "follow the bot" in rig.harvest()[0][1]
    mastodon.accounts["alice"].follows_bot = True
    assert rig.harvest()[0][0].added == 50


def test_a_protected_account_is_never_harvested(rig, x):
    rig.connect(x, corpus.posts(50))
    vars(x.accounts["alice"]).update(protected=True, follows_bot=True)
    assert "protected" in rig.harvest()[0][1]
    assert rig.texts() == []


@pytest.mark.parametrize("damage", ["missing", "empty", "garbled"])
def test_a_damaged_index_is_rebuilt(rig, damage):
    rig.import_posts(corpus.posts(200))
    expected = writing.following(rig.bot(), "kettle", 1)
    for path in (rig.settings.data_dir / "index").rglob("*"):
        if path.is_file():
            data = path.read_bytes()
            middle = len(data) // 2
            path.write_bytes(
                data[:middle] + b"\x7f" * 64 + data[middle + 64 :] if damage == "garbled" else b""
            )
            if damage == "missing":
                path.unlink()
    assert writing.following(rig.bot(), "kettle", 1) == expected


def test_an_index_that_is_ahead_of_a_restored_backup_is_rebuilt(rig):
    database = rig.settings.data_dir / "mynah.db"
    rig.import_posts(["we like tea"])
    close_databases()
    shutil.copy(database, rig.folder / "backup")
    rig.import_posts(["we drink tea"])
    close_databases()
    shutil.copy(rig.folder / "backup", database)
    rig.import_posts(["we spill tea"])
    assert writing.following(rig.bot(), "we", 1) == {"like": 0.5, "spill": 0.5}


def test_a_post_that_is_forgotten_while_it_is_being_checked_is_neither_published_nor_kept(rig, mastodon):
    rig.connect(mastodon, corpus.posts(100))
    rig.harvest()
    bot, forgotten = rig.bot(), []
    reader = bot.reader(mastodon.address("alice"))
    look_up = reader.look_up

    def forget_meanwhile(profile_ref, refs):
        if not forgotten:
            forgotten.extend(learning.posts_named(rig.bot(), refs[0]))
            learning.forget(rig.bot(), forgotten)
        return look_up(profile_ref, refs)

    reader.look_up = forget_meanwhile
    assert posting.post_now(bot).sent
    [word] = corpus.markers_in(forgotten[0].text)
    assert word not in used_markers(mastodon)
    assert word.encode() not in rig.on_disk()


def test_a_post_that_is_forgotten_while_the_owner_decides_is_neither_published_nor_kept(rig):
    rig.import_posts(corpus.posts(100))
    chosen = next(writing.generate(rig.bot(), 1))
    original = learning.post_numbered(rig.bot(), chosen.pieces[0].original)
    learning.forget(rig.bot(), [original])
    with pytest.raises(MynahError, match="forgotten"):
        posting.post_now(rig.bot(), chosen)
    learning.scrub(rig.bot(), however_long=True)
    assert original.text[:7].encode() not in rig.on_disk()


def test_an_account_that_was_emptied_is_not_raced_through_and_its_export_can_be_kept(rig, mastodon):
    posts = rig.connect(mastodon, corpus.posts(100), targets="console")
    rig.harvest()
    rig.harvest()
    export = rig.folder / "posts.jsonl"
    export.write_text("\n".join(map(json.dumps, learning.export(rig.bot()))))
    for post in posts:
        mastodon.delete_post(post)
    rig.start()
    assert 50 < rig.status().posts < 100
    assert not learning.import_exports(rig.bot(), [export], learning.ImportOptions()).added
    rig.configure(keep_deleted="true")
    learning.import_exports(rig.bot(), [export], learning.ImportOptions())
    assert rig.status().posts == 100
