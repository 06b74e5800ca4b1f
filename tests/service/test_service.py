import json
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests import corpus
from tests.deployment import Deployment, wait_until
from tests.fakes.server import Fault
from tests.platforms.reference import X_OPENAPI, reference_file


@pytest.fixture
def here(tmp_path):
    return Deployment(tmp_path)


def texts(fake):
    return [post.text for post in fake.published()]


def stored(here):
    return sum(bot["posts"] for bot in json.loads(here.mynah("status", "--json").stdout)["bots"])


def test_the_demo_posts_and_ends_by_itself_whatever_is_configured(here):
    here.env["MYNAH_TARGETS"] = "nonsense"
    result = here.mynah("demo", "-n", 2)
    assert (result.returncode, len(set(result.stdout.splitlines()))) == (0, 2)
    assert [path.name for path in here.folder.iterdir()] == ["config"]


@pytest.mark.parametrize("by_spec", [False, pytest.param(True, marks=pytest.mark.reference)])
def test_the_whole_cycle_on_x(here, start_fake, by_spec):
    x = start_fake("x", reference_file(X_OPENAPI) if by_spec else None)
    x.add_posts("alice", corpus.posts(250))
    here.write(
        "alice", x, sources="x:alice", targets="x", post_every="1s", harvest_every="1s", log_level="debug"
    )
    assert here.mynah("health").returncode == 1
    with here.service():
        wait_until(lambda: len(x.published()) >= 2)
        assert here.mynah("health").returncode == 0
        x.add_posts("alice", corpus.posts(20, start=250))
        wait_until(lambda: stored(here) == 270)
    assert "Live, posting to X" in here.log.partition("\n")[0] + here.log.splitlines()[1]
    assert len(set(texts(x)) - set(corpus.posts(270))) == len(texts(x))
    assert not [key for name, key in x.settings.items() if name != "x_url" and key in here.log]
    assert here.mynah("health").returncode == 1
    private = [here.folder / "config/alice.env", here.folder / "data", *(here.folder / "data").rglob("*")]
    assert not [path for path in private if path.stat().st_mode & 0o077]


def test_the_database_file_alone_is_a_whole_backup(here, tmp_path):
    here.import_posts(corpus.posts(100))
    restored = Deployment(tmp_path / "restored")
    (restored.folder / "data").mkdir()
    shutil.copy(here.folder / "data/mynah.db", restored.folder / "data")
    assert stored(restored) == 100


def test_two_services_on_one_folder_post_once(here, start_fake):
    mastodon = start_fake("mastodon", "gotosocial")
    here.write("alice", mastodon, targets="mastodon")
    here.import_posts(corpus.posts(100))
    with here.service(), here.service():
        wait_until(lambda: here.log.count("Live, posting") == 2 and mastodon.published())
        assert here.mynah("health").returncode == 0
    assert len(mastodon.published()) == 1


def test_bots_come_and_go_and_a_broken_file_or_hanging_server_harms_no_other(here, start_fake):
    good, hanging, late = (start_fake("mastodon") for _ in range(3))
    for fake, start in ((good, 0), (late, 1000)):
        fake.add_posts("alice", corpus.posts(100, start=start))
    hanging.fail_randomly(1, faults=[Fault.HANG])
    here.env |= good.env
    here.write("good", good, sources=good.source("alice"), targets="mastodon", post_every="1s")
    here.write("tokenless", targets="mastodon")
    for number in range(8):
        here.write(f"stuck{number}", hanging, sources=hanging.source("alice"), targets="mastodon")
    with here.service():
        wait_until(lambda: len(good.published()) >= 2)
        (here.folder / "config/good.env").unlink()
        here.write("late", late, sources=late.source("alice"), targets="mastodon")
        wait_until(lambda: late.published() and "[good] Stopped" in here.log)
        assert "did not answer" not in here.log
        hanging.close()
    assert "[tokenless] Not running" in here.log
    assert corpus.markers_in(texts(late)[0]) <= set(map(corpus.marker, range(1000, 1100)))
    assert corpus.markers_in(" ".join(texts(good))) <= set(map(corpus.marker, range(100)))


def test_a_server_that_hangs_when_asked_for_its_length_limit_delays_no_other_bot(here, start_fake):
    hanging, good = start_fake("mastodon"), start_fake("mastodon")
    hanging.fail_randomly(1, faults=[Fault.HANG])
    here.write("stuck", hanging, targets="mastodon")
    here.write("good", good, targets="mastodon")
    with here.service():
        wait_until(lambda: any("instance" in request.path for request in hanging.requests))
        here.import_posts(corpus.posts(100), "--bot", "good")
        wait_until(good.published)
        assert "did not answer" not in here.log
        hanging.close()


def test_a_locked_or_damaged_database_holds_up_only_its_own_bots(here, start_fake):
    fakes = {name: start_fake("mastodon") for name in ("busy", "well")}
    for name, fake in fakes.items():
        here.write(name, fake, targets="mastodon", post_every="1s", database_url=f"sqlite:///{name}.db")
        here.import_posts(corpus.posts(100), "--bot", name)
    here.write("damaged", database_url="sqlite:///damaged.db")
    (here.folder / "damaged.db").write_text("not a database " * 100)
    with closing(sqlite3.connect(here.folder / "busy.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with here.service():
            wait_until(lambda: len(fakes["well"].published()) >= 2)
            assert here.mynah("health").returncode == 0
            assert not fakes["busy"].published()
            writer.rollback()
            wait_until(fakes["busy"].published)
    assert here.log.count("Restore it from a backup") == 1
    reports = {bot["name"]: bot for bot in json.loads(here.mynah("status", "--json").stdout)["bots"]}
    assert [reports[name]["can_post"] for name in ("busy", "damaged", "well")] == [True, False, True]


@pytest.mark.parametrize("command", ["run", "status"])
def test_with_no_usable_database_a_command_fails_and_says_why(here, command):
    (here.folder / "data").touch()
    result = here.mynah(command)
    assert (result.returncode, "Set MYNAH_DATA_DIR" in result.stderr) == (1, True)


def test_a_slow_harvest_does_not_delay_posts(here, start_fake):
    source, target = start_fake("mastodon"), start_fake("mastodon")
    source.fail_randomly(1, faults=[Fault.HANG])
    here.write("alice", target, sources=source.source("alice"), targets="mastodon", post_every="1s")
    here.import_posts(corpus.posts(100))
    with here.service():
        wait_until(lambda: len(target.published()) >= 2)
        assert source.request_count == 1
        source.close()


def test_the_health_check_fails_with_a_revoked_token_and_recovers(here, start_fake):
    mastodon = start_fake("mastodon")
    mastodon.revoke_token()
    here.write("alice", mastodon, targets="mastodon", post_every="1s")
    here.import_posts(corpus.posts(100))
    with here.service():
        wait_until(lambda: "MYNAH_MASTODON_TOKEN" in here.mynah("health").stderr)
        mastodon.restore_token()
        wait_until(lambda: here.mynah("health").returncode == 0)


@pytest.mark.parametrize("room", [100_000, 400_000])
def test_a_full_disk_gives_a_plain_error_and_leaves_the_store_whole(here, room):
    here.import_posts(corpus.posts(100))
    (here.folder / "more.txt").write_text("\n".join(corpus.posts(5000, start=100)))
    result = here.mynah(
        "import", "more.txt", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert (result.returncode, "disk has space" in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )
    assert stored(here) == 100
    assert here.mynah("generate").returncode == 0
