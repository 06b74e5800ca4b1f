import pytest
from click.testing import CliRunner

from bot.cli import cli


@pytest.fixture
def mynah(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, env=None, input=None):
        result = CliRunner().invoke(
            cli, list(map(str, arguments)), env=env, input=input, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def file(tmp_path):
    def write(lines, name="posts.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return name

    return write
