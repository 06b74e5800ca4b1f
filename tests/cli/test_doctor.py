import json
from pathlib import Path

import pytest

from bot.app import health
from bot.store.opening import close_databases
from tests import corpus
from tests.fakes.server import Fault

POSTS = corpus.posts(40)


@pytest.fixture
def configure(file):
    def write(fake=None, name="alice", **settings):
        usual = fake.settings | {"sources": fake.source("alice"), "targets": fake.name} if fake else {}
        settings = usual | {"post_every": "2w"} | settings
        file([f"MYNAH_{key.upper()}={value}" for key, value in settings.items()], f"config/{name}.env")

    return write


@pytest.fixture
def connect(start_fake, configure):
    def start(network="mastodon", **settings):
        fake = start_fake(network)
        fake.add_posts("alice", POSTS)
        fake.bot.is_bot = True
        configure(fake, **settings)
        return fake

    return start


@pytest.fixture
def doctor(mynah):
    """What is not ok, as "result subject: message" lines."""

    def run(status):
        bots = json.loads(mynah("doctor", "--json", status=status).stdout)["bots"]
        checks = [check for bot in bots for check in bot["checks"] if check["result"] != "ok"]
        return "\n".join("{result} {subject}: {message}".format(**check) for check in checks)

    return run


@pytest.mark.parametrize("network", ["mastodon", "bluesky"])
def test_a_sound_bot_passes_and_nothing_is_published_or_stored(mynah, connect, network):
    fake = connect(network)
    lines = mynah("doctor").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["alice", *["ok"] * 7, "No"], lines
    assert "40 usable posts" in lines[-3]
    assert not fake.published()
    assert mynah("export").stdout == ""


def test_with_nothing_set_up_it_points_to_init(doctor):
    assert "failed Material: There are no posts to learn from" in (found := doctor(1))
    assert "mynah init" in found


def test_a_broken_file_hides_no_other_bot(mynah, connect, configure):
    connect(name="bob")
    configure(order=9)
    broken, _, sound = mynah("doctor", status=2).stdout.partition("\nbob\n")
    assert "FAILED  Settings: config/alice.env, line 2: MYNAH_ORDER=9 will not do: write" in broken
    assert "Mastodon login: @bot" in sound
    mynah("doctor", "--bot", "bob")
    assert "The bots are: alice, bob" in mynah("doctor", "--bot", "carol", status=2).stdout


@pytest.mark.parametrize(
    ("network", "setting"),
    [("mastodon", "MYNAH_MASTODON_TOKEN"), ("bluesky", "MYNAH_BLUESKY_PASSWORD"), ("x", "MYNAH_X_API_KEY")],
)
def test_a_revoked_credential_is_named_even_if_it_worked_before(doctor, connect, network, setting):
    fake = connect(network)
    doctor(0)
    fake.revoke_token()
    found = doctor(1)
    assert found.startswith(f"failed {network.title()} login") and setting in found
    assert fake.env[setting] not in found


def test_missing_scopes_are_listed(doctor, connect):
    connect().scopes = {"read:accounts", "read:statuses", "read:follows"}
    found = doctor(1)
    assert "read:notifications" in found and "write:statuses" in found


def test_an_outage_comes_with_advice(doctor, connect):
    connect().fail_next(Fault.SERVER_ERROR, on="verify_credentials")
    assert "(HTTP 503). Check its address" in doctor(1)


def test_each_source_is_checked_by_itself(doctor, connect, configure):
    fake = connect()
    configure(fake, sources=",".join(map(fake.source, ["nobody", "alice", "bot"])))
    missing, own = doctor(1).splitlines()
    assert "has no account @nobody" in missing
    assert "the bot's own account" in own


def test_an_opt_out_is_reported_and_erases_nothing(mynah, doctor, connect):
    fake = connect()
    mynah("harvest")
    fake.accounts["alice"].bio = "#nobot"
    assert "can follow the bot" in doctor(1)
    assert len(mynah("export").stdout.splitlines()) == 40


def test_a_forgotten_source_is_not_read(mynah, doctor, connect):
    fake = connect()
    mynah("harvest")
    mynah("forget", "--source", fake.source("alice"))
    fake.requests.clear()
    assert "--undo" in doctor(1)
    assert not [request for request in fake.requests if "/accounts/1" in request.path]


def test_x_is_asked_only_for_profiles_within_the_cap(mynah, doctor, connect):
    fake = connect("x", x_monthly_reads=7)
    assert "reading is billed" in doctor(0)
    assert (fake.request_count, fake.billed_reads) == (3, 0)
    assert "this month 6 of 7 reads" in mynah("status").stdout
    assert "raise MYNAH_X_MONTHLY_READS" in doctor(1)
    assert fake.request_count == 3


def test_x_keys_that_cannot_post(doctor, connect, configure):
    fake = connect("x", x_monthly_posts=0)
    assert "raise MYNAH_X_MONTHLY_POSTS" in doctor(1)
    fake.may_write = False
    assert "read and write permission" in doctor(1)
    configure(fake, targets="console")
    doctor(0)


def test_a_missing_word_list_is_a_bad_setting(doctor, connect):
    connect(blocklist="missing.txt")
    [line] = doctor(2).splitlines()
    assert line.startswith("failed Word lists") and "correct or remove MYNAH_BLOCKLIST" in line


def test_an_unusable_data_folder_hides_no_login_failure(doctor, connect, file):
    connect(data_dir=file(["a file"], "data")).revoke_token()
    storage, login = doctor(1).splitlines()
    assert "Set MYNAH_DATA_DIR" in storage
    assert login.startswith("failed Mastodon login")


def test_damage_deep_in_the_database_is_found(mynah, doctor, file):
    mynah("import", file(POSTS))
    close_databases()
    data = Path("data/mynah.db").read_bytes()
    page = data.index(POSTS[20].encode()) // 4096 * 4096
    Path("data/mynah.db").write_bytes(data[:page] + bytes(4096) + data[page + 4096 :])
    assert "failed Storage" in (found := doctor(1))
    assert "Restore it from a backup" in found


def test_too_little_material_fails_and_little_warns(mynah, doctor, configure, file):
    configure(post_every="1m")
    mynah("import", file(["kettles hum", "bicycles rust", "herons wade"]))
    assert "failed Material" in doctor(1)
    mynah("import", file(POSTS))
    assert "post less often" in doctor(0)


def test_what_does_not_stop_the_bot_is_only_a_warning(mynah, doctor, connect, file):
    mynah("import", file(POSTS))
    connect().bot.is_bot = False
    mynah("pause")
    stray, unmarked, paused = doctor(0).splitlines()
    assert "mynah init --bot mynah" in stray
    assert "not marked as a bot" in unmarked
    assert "mynah resume" in paused


def test_the_running_services_own_problem_is_passed_on(doctor, connect):
    connect()
    Path("data").mkdir(mode=0o700)
    health.beat(Path("data"), "The scheduler is stuck.")
    assert doctor(1) == "failed Service: The scheduler is stuck."
