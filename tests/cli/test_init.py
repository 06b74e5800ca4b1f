import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from bot.app import health
from bot.settings import choose_bot
from tests import corpus
from tests.fakes.server import Fault, Reply

POSTS = corpus.posts(40)


@pytest.fixture
def server(start_fake):
    fake = start_fake("mastodon")
    fake.add_posts("alice", POSTS)
    return fake


@pytest.fixture
def converse(mynah):
    """Answers the questions in turn. Running out of answers aborts, and so fails the test."""

    def run(answers, *arguments, **options):
        return mynah("init", "--ask", *arguments, input="".join(f"{a}\n" for a in answers), **options)

    return run


def stored_posts(mynah, *arguments):
    return len(mynah("export", *arguments).stdout.splitlines())


def test_from_nothing_to_a_post(mynah, converse, server):
    result = converse([server.source("alice"), "", "", server.approve_login(), "45m", ""])

    before_login = result.output.partition("/oauth/authorize")[0]
    assert corpus.markers_in(before_login)
    assert result.stdout.endswith("Next: mynah run\n")
    assert server.token not in result.output
    assert server.bot.is_bot
    assert not server.published()
    file = Path("config/alice.env")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "\nMYNAH_POST_EVERY=45m\n" in file.read_text()
    assert "\n# Answer mentions.\n#MYNAH_REPLIES=false\n" in file.read_text()
    mynah("harvest")
    mynah("post")
    assert len(server.published()) == 1


def test_every_mistake_is_asked_again(converse, server):
    sources = ["alice", "no such file.zip", server.source("alce"), server.source("alice")]
    targets = ["facebook", ",", "mastodon"]
    login = ["not a server", server.source("bot"), "two words", "wrong-code", server.token]
    result = converse([*sources, *targets, *login, "3", "3h", "maybe", "n"])

    assert "has no account @alce" in result.stderr
    assert "refuses the token" in result.stderr
    assert choose_bot(None).mastodon_token == server.token
    assert not server.bot.is_bot
    assert [str(request) for request in server.requests].count("POST /api/v1/apps") == 1


def test_a_server_that_registers_no_apps_takes_a_token_and_an_outage_costs_no_retyping(converse, server):
    server.fail_next(Reply({"error": "Disabled"}, 403), on="/apps", times=2)
    server.fail_next(Fault.SERVER_ERROR, on="verify_credentials")
    result = converse([server.source("alice"), "", "", "", "", server.token, "y", "", ""])
    assert "Try the same again?" in result.stderr
    assert choose_bot(None).mastodon_token == server.token


def test_giving_up_leaves_nothing_behind(converse, server, tmp_path):
    converse([server.source("alice"), "", "", server.token], status=1)
    assert list(tmp_path.iterdir()) == []


def test_flags_and_a_secret_file_need_no_terminal(mynah, server, file, tmp_path):
    mynah(
        *("init", "--bot", "echo", "--from", server.source("alice"), "--mastodon-url", server.url),
        *("--set", "content_warning=it's a bot #1, $5", "--set", "MYNAH_POST_CRON=0 9 * * *", "--mark-bot"),
        env={"MYNAH_MASTODON_TOKEN_FILE": file([server.token], "token")},
    )
    settings = choose_bot("echo")
    assert (settings.targets, settings.mastodon_token) == (("mastodon",), server.token)
    assert (settings.content_warning, settings.post_cron) == ("it's a bot #1, $5", "0 9 * * *")
    assert f"MYNAH_MASTODON_TOKEN_FILE={tmp_path}/token\n" in settings.file.read_text()
    assert server.bot.is_bot


@pytest.mark.parametrize(
    ("flags", "status", "advice"),
    [
        (["--to", "mastodon"], 2, "--mastodon-url, --mastodon-token"),
        (["--mastodon-url", "URL", "--mastodon-token", "wrong-token"], 1, "refuses the token"),
        (["--bot", "../elsewhere"], 2, "A bot's name"),
        (["--set", "REPLYS=true"], 2, "Did you mean MYNAH_REPLIES?"),
        (["--set", "REPLIES"], 2, "KEY=VALUE"),
        (["--set", r"CONTENT_WARNING=$a\\"], 2, "Compose would read it differently"),
        (["--post-every", "often"], 2, "--post-every"),
        (["--set", "POST_CRON=0 3 * * *", "--set", "QUIET_HOURS=1-5"], 2, "falls in MYNAH_QUIET_HOURS"),
    ],
)
def test_without_a_terminal_a_mistake_writes_nothing(mynah, server, file, flags, status, advice):
    flags = [server.url if flag == "URL" else flag for flag in flags]
    assert advice in mynah("init", "--from", file(POSTS), *flags, status=status).stderr
    assert not Path("config").exists()


def test_a_folder_that_cannot_be_written_is_found_before_any_question(converse, file):
    result = converse([], env={"MYNAH_CONFIG_DIR": file(["a file"], "config")}, status=1)
    assert "Cannot write in config" in result.stderr


def test_an_export_is_imported_and_names_the_bot(mynah, converse, file):
    result = converse([f"'{file(POSTS, 'diary, part 1.txt')}'", "console", ""])
    assert "added 40" in result.stdout
    assert stored_posts(mynah, "--bot", "diary") == 40


def test_too_few_posts_are_a_warning(mynah, file):
    assert "too small" in mynah("init", "--from", file(["kettles hum softly", "bicycles rust"])).stderr


def test_posts_imported_before_any_file_existed_stay_with_the_bot(mynah, converse, file):
    mynah("import", file(POSTS))
    mynah("forget", "--match", f"{corpus.marker(0)}x")
    result = converse(["", "console", ""], "--bot", "alice")
    assert corpus.markers_in(result.stdout)
    assert not Path("data/index/mynah").exists()
    mynah("import", "posts.txt")
    assert stored_posts(mynah, "--bot", "alice") == 39


def test_such_posts_are_not_given_to_a_second_bot_unasked(mynah, file):
    mynah("import", file(POSTS))
    file([], "config/alice.env")
    result = mynah("init", "--from", file(POSTS[:5], "bob.txt"))
    assert "mynah init --bot mynah" in result.stderr
    assert stored_posts(mynah, "--bot", "bob") == 5
    mynah("init", "--bot", "mynah")
    assert stored_posts(mynah, "--bot", "mynah") == 40


def test_a_file_is_never_overwritten_unasked(mynah, converse, server, file):
    file(["MYNAH_ORDER=3"], "config/alice.env")
    assert "--force" in mynah("init", "--from", server.source("alice"), status=2).stderr
    converse(["alice", "", "bob", file(POSTS), "console", ""])
    assert Path("config/alice.env").read_text() == "MYNAH_ORDER=3"
    assert choose_bot("bob").order == 2


def test_renewing_a_token_keeps_the_other_settings(converse, server, file):
    lines = [f"MYNAH_SOURCES={server.source('alice')}", "MYNAH_TARGETS=mastodon", "MYNAH_ORDER=3"]
    lines += [f"MYNAH_MASTODON_URL={server.url}", "MYNAH_MASTODON_TOKEN=revoked-token", "MYNAH_STYLE=odd"]
    file([*lines, "MYNAH_POST_CRON=@daily"], "config/echo.env")
    result = converse(["echo", "y", "", "", "", server.approve_login(), "n"])
    settings = choose_bot(None)
    assert (settings.mastodon_token, settings.order, settings.post_cron) == (server.token, 3, "0 0 * * *")
    assert "Left out: config/echo.env, line 6" in result.stderr


def test_an_old_token_never_goes_to_a_new_server(mynah, server, start_fake, file):
    mynah("init", "--from", file(POSTS), env=server.env)
    other = start_fake("mastodon")
    mynah("init", "--bot", "posts", "--force", "--mastodon-url", other.url, status=2)
    assert not other.requests
    assert choose_bot(None).mastodon_url == server.url


def test_a_second_bot_warns_the_first_of_what_it_stops_inheriting(mynah, server, file):
    file(["MYNAH_TARGETS=mastodon"], "config/alice.env")
    result = mynah("init", "--from", file(POSTS), "--to", "console", env=server.env, status=1)
    assert "Put them in alice.env" in result.stderr


def test_the_authors_own_login_is_refused(mynah, server):
    server.add_posts("bot", POSTS)
    result = mynah("init", "--from", server.source("bot"), env=server.env, status=1)
    assert "an account of its own" in result.stderr
    assert not Path("config").exists()


def test_a_server_that_needs_a_login_is_sampled_after_it(converse, start_fake):
    server = start_fake("mastodon", "gotosocial")
    server.add_posts("alice", POSTS)
    result = converse([server.source("alice"), "y", "", "", server.token, "", ""])
    before, _, after = result.output.partition("Logged in")
    assert not corpus.markers_in(before)
    assert corpus.markers_in(after)


@pytest.mark.parametrize("follows_bot", [True, False])
def test_an_author_who_opts_out_is_sampled_only_if_they_invite_the_bot(mynah, server, follows_bot):
    server.accounts["alice"].bio, server.accounts["alice"].follows_bot = "#nobot", follows_bot
    result = mynah("init", "--from", server.source("alice"), env=server.env, status=0 if follows_bot else 1)
    assert bool(corpus.markers_in(result.stdout)) == follows_bot
    assert result.stdout.endswith("mynah run\n" if follows_bot else "mynah doctor --bot alice\n")


def test_a_token_that_cannot_post_is_pointed_out(mynah, server, file):
    server.scopes = {"read"}
    result = mynah("init", "--from", file(POSTS), "--mark-bot", env=server.env, status=1)
    assert "lacks the scope write:statuses" in result.stderr
    assert "Could not mark @bot" in result.stderr


def test_bluesky_with_a_password_that_no_env_file_can_hold(converse, start_fake):
    fake = start_fake("bluesky")
    fake.password = "pa$s\\'word\\"
    fake.add_posts("alice", POSTS)
    answers = [fake.source("alice"), "", "@bot.test", "", "wrong", "", "", fake.password, "", ""]
    converse(answers, "--bluesky-url", fake.url)
    assert choose_bot("alice").bluesky_password == fake.password
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("config").iterdir()} == {0o600}
    assert fake.bot.is_bot


@pytest.mark.parametrize("wants_samples", [True, False])
def test_x_is_read_only_with_consent_and_all_of_it_is_counted(mynah, converse, start_fake, wants_samples):
    fake = start_fake("x")
    fake.add_posts("alice", POSTS)
    keys = [value for key, value in fake.settings.items() if key != "x_url"]
    result = converse(["x:alice", "", *keys, "y" if wants_samples else "", ""], env={"MYNAH_X_URL": fake.url})
    assert fake.billed_reads == (40 if wants_samples else 0)
    assert "Automated label" in result.stderr
    profiles = sum("/tweets" not in request.path for request in fake.requests)
    assert f"this month {fake.billed_reads + 2 * profiles} of 2,000 reads" in mynah("status").stdout


def test_a_running_service_needs_no_second_start(mynah, file):
    Path("data").mkdir()
    health.beat(Path("data"), "")
    assert mynah("init", "--from", file(POSTS)).stdout.endswith("Next: mynah status\n")


@pytest.mark.parametrize(
    ("typed", "is_on_path", "hinted"),
    [
        ("'my env/bin/mynah'", False, "'my env/bin/mynah'"),
        ("'my env/bin/mynah'", True, "mynah"),
        ("'my env/bin/python' -m bot", False, "'my env/bin/python' -m bot"),
    ],
)
def test_the_next_command_works_as_typed(tmp_path, file, typed, is_on_path, hinted):
    (tmp_path / "my env").symlink_to(sys.prefix)
    env = os.environ | {"PATH": str(tmp_path / ("my env/bin" if is_on_path else "nowhere"))}

    def shell(command):
        return subprocess.check_output(command, shell=True, cwd=tmp_path, env=env, text=True)

    hint = shell(f"{typed} init --no-ask --from {file(POSTS)}").splitlines()[-1].removeprefix("Next: ")
    assert hint == f"{hinted} run"
    assert "Usage: mynah run" in shell(f"{hint} --help")
