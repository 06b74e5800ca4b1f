from datetime import time, timedelta

import pytest

from bot.app.fleet import Fleet
from bot.errors import UsageError
from bot.models import Address
from bot.settings import choose_bot, load, values

SECRET = "s3cret-Token_0123456789abcdef"
CLEAN = "MYNAH_SOURCES=@alice@example.social\nMYNAH_CONTENT_WARNING=café bot\nMYNAH_ORDER=3\n"


@pytest.fixture
def read(tmp_path):
    def read(content, environ=(), **options):
        file = tmp_path / "alice.env"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(file, dict(environ), **options)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é ", "e\u0301\xa0"),
        CLEAN.replace("=", " = ").replace("\n", "  \n\n"),
        CLEAN.replace("MYNAH", "export MYNAH"),
        CLEAN.replace("=", '="').replace("\n", '" # a note\n'),
        CLEAN.replace("=", "=“").replace("\n", "”\n"),
        CLEAN.replace("MYNAH_ORDER", "mynah_order") + "TZ=UTC\nMYNAH_STYLE=\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_settings(read, saved):
    assert read(saved) == read(CLEAN)
    assert read(saved).content_warning == "café bot"


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("MYNAH_ORDER=0", "from 1 to 5"),
        ("MYNAH_POST_EVERY=3", "45m"),
        ("MYNAH_POST_CRON=0 9 * *", "five fields"),
        ("MYNAH_POST_CRON=0 0 30 2 *", "day"),
        ("MYNAH_QUIET_HOURS=11pm-7am", "23:00-07:00"),
        ("MYNAH_TIMEZONE=europe/berlyn", "Europe/Berlin"),
        ("MYNAH_TARGETS=mastadon", "mastodon"),
        ("MYNAH_SOURCES=alice", "@alice@example.social"),
        ("MYNAH_MASTODON_URL=http://example.social", "https://"),
        ("MYNAH_REPLIES=maybe", "true or false"),
        ("MYNAH_EXCLUDE=(", "regular expression"),
        ("MYNAH_WEB=everywhere", "127.0.0.1:8080"),
        ("MYNAH_MASTODON_TOKEN_FILE=/nowhere", "check its path"),
        ("MYNAH_POST_EVRY=3h", "Did you mean MYNAH_POST_EVERY?"),
        ("MYNA_ORDER=2", "Did you mean MYNAH_ORDER?"),
        ("SOURCES=x:alice", "Did you mean MYNAH_SOURCES?"),
    ],
)
def test_a_bad_value_names_the_file_the_key_and_the_fix(read, line, fix):
    with pytest.raises(UsageError) as raised:
        read(f"# mine\n\n{line}\n")
    assert all(part in str(raised.value) for part in ("alice.env, line 3", line.partition("=")[0], fix))


@pytest.mark.parametrize(
    "content",
    [
        f'MYNAH_MASTODON_TOKEN="{SECRET}',
        f"MYNAH_MASTODON_TOKEN=Bearer {SECRET}",
        f"MYNAH_MASTODON_TOKEN: {SECRET}",
        f"MYNAH_MASTODON_TOKEN=\n{SECRET}",
        f"MYNAH_MASTODON_TOKEN_FILE={SECRET}",
        f"MYNAH_MASTODON_TOKN={SECRET}",
        f"MYNAH_MASTODON_URL=https://me:{SECRET}@example.social",
        f"MYNAH_DATABASE_URL=mysql://me:{SECRET}@host/db",
        f"MYNAH_SOURCES={SECRET}",
    ],
)
def test_an_error_never_shows_a_secret(read, content):
    with pytest.raises(UsageError) as raised:
        read(content)
    assert SECRET.lower() not in str(raised.value).lower()


@pytest.mark.parametrize(
    ("content", "missing"),
    [("MYNAH_TARGETS=mastodon", "MYNAH_MASTODON_TOKEN"), ("MYNAH_SOURCES=x:alice", "MYNAH_X_API_KEY")],
)
def test_missing_credentials_are_named(read, content, missing):
    with pytest.raises(UsageError, match=missing):
        read(content)


def test_secrets_are_taken_literally_or_from_a_file_and_never_shown(read, tmp_path):
    (tmp_path / "token").write_text(f"{SECRET}\r\n")
    settings = read(f"MYNAH_MASTODON_TOKEN_FILE={tmp_path}/token\nMYNAH_BLUESKY_PASSWORD='p${{zz}}q'")
    assert (settings.mastodon_token, settings.bluesky_password) == (SECRET, "p${zz}q")
    assert SECRET not in repr(settings)


def test_one_of_several_bots_inherits_no_account(read):
    environ = {"MYNAH_MASTODON_TOKEN": SECRET, "MYNAH_SOURCES": "@a@b.example", "MYNAH_ORDER": "4"}
    alone, among_others = read("", environ), read("", environ, alone=False)
    assert (alone.mastodon_token, len(alone.sources), alone.order) == (SECRET, 1, 4)
    assert (among_others.mastodon_token, among_others.sources, among_others.order) == ("", (), 4)


def test_a_bot_left_alone_while_running_still_inherits_no_account(tmp_path):
    for name in ("one", "two"):
        (tmp_path / f"{name}.env").touch()
    folders = {"MYNAH_CONFIG_DIR": str(tmp_path), "MYNAH_DATA_DIR": str(tmp_path / "data")}
    fleet = Fleet(folders | {"MYNAH_MASTODON_TOKEN": SECRET})
    (tmp_path / "two.env").unlink()
    (tmp_path / "one.env").write_text("MYNAH_ORDER=3")
    assert (fleet.refresh(), fleet.bots["one"].mastodon_token) == (["one"], "")
    (tmp_path / "one.env").unlink()
    fleet.refresh()
    assert fleet.bots == {}


def test_a_files_schedule_replaces_the_environments_but_two_at_once_are_refused(read):
    assert read("MYNAH_POST_EVERY=1h", {"MYNAH_POST_CRON": "@daily"}).post_cron == ""
    with pytest.raises(UsageError, match="both set"):
        read("MYNAH_POST_EVERY=1h\nMYNAH_POST_CRON=@daily")


def test_the_environment_alone_describes_a_bot(tmp_path):
    environ = {"MYNAH_CONFIG_DIR": str(tmp_path), "MYNAH_QUIET_HOURS": "23-7", "MYNAH_PORT": "tcp://svc:80"}
    settings = choose_bot(None, environ | {"MYNAH_POST_EVERY": "1h 30 min"})
    assert (settings.quiet_hours, settings.post_every) == ((time(23), time(7)), timedelta(minutes=90))


@pytest.mark.parametrize(
    ("address", "forms"),
    [
        (
            Address("mastodon", "alice", "https://example.social"),
            "@Alice@example.social alice@example.social example.social/@alice https://example.social/@alice/"
            " https://example.social/users/alice https://example.social/@alice/113?x=1"
            " https://other.example/@alice@example.social",
        ),
        (
            Address("mastodon", "alice", "http://127.0.0.1:3000"),
            "http://127.0.0.1:3000/@alice @alice@127.0.0.1:3000",
        ),
        (
            Address("x", "alice"),
            "x:alice x:@Alice https://x.com/alice?s=21 twitter.com/alice https://x.com/alice/media",
        ),
        (
            Address("bluesky", "alice.bsky.social"),
            "bluesky:alice.bsky.social @alice.bsky.social alice.bsky.social"
            " https://bsky.app/profile/alice.bsky.social https://bsky.app/profile/alice.bsky.social/post/3k",
        ),
    ],
)
def test_an_account_may_be_written_in_many_ways(address, forms):
    assert values.addresses(forms) == (address,) == values.addresses(str(address))
