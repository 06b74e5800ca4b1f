import errno
import os
import stat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shutil import copytree

import numpy as np
import pytest

from bot import text
from bot.chain import Chain, files
from bot.compose import Composer, History, Rules
from bot.errors import DamagedIndex
from bot.models import Original

KETTLE = Original(1, "my old kettle sings at dawn every day")
HERON = Original(2, "the grey heron sings at dusk near home")
GLITTER = Original(3, "buy glitter coins")


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    Chain(tmp_path / "index").update([KETTLE, HERON], [], "two")
    return tmp_path / "index"


@pytest.fixture(params=["read whole", "mapped"])
def either_way(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    if request.param == "mapped":
        monkeypatch.setattr(files, "MAPPED_FROM", 1000)


def contents(folder: Path) -> bytes:
    return b"".join(path.read_bytes() for path in folder.iterdir())


def segment_file(folder: Path) -> Path:
    return next(folder.glob("*.part"))


@pytest.mark.usefixtures("either_way")
def test_a_reopened_chain_has_the_data_and_the_mark(folder: Path) -> None:
    Chain(folder).update([GLITTER], [1], "three")
    chain = Chain(folder)
    assert (chain.mark, chain.following("at", 1), chain.following("buy", 1)) == (
        "three",
        {"dusk": 1},
        {"glitter": 1},
    )


def test_reading_a_missing_folder_does_not_make_it(tmp_path: Path) -> None:
    chain = Chain(tmp_path / "index")
    chain.verify()
    assert (chain.mark, chain.purge(), list(tmp_path.iterdir())) == ("", False, [])


def test_files_are_private(folder: Path) -> None:
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}


@pytest.mark.usefixtures("either_way")
def test_purging_takes_forgotten_words_off_the_disk(folder: Path) -> None:
    chain = Chain(folder)
    chain.update([], [HERON.number], "gone")
    assert b"heron" in contents(folder)
    assert (chain.purge(), chain.purge()) == (True, False)
    assert b"heron" not in contents(folder)
    assert (Chain(folder).mark, Chain(folder).following("at", 1)) == ("gone", {"dawn": 1})


def test_purging_everything_leaves_a_working_chain(folder: Path) -> None:
    chain = Chain(folder)
    chain.update([], [1, 2], "none")
    chain.purge()
    assert b"sings" not in contents(folder)
    Chain(folder).update([GLITTER], [], "one")
    assert Chain(folder).following("", 1) == {"buy": 1}


def test_a_writer_builds_on_what_another_saved(folder: Path) -> None:
    early = Chain(folder)
    Chain(folder).update([GLITTER], [], "three")
    early.update([], [1], "four")
    assert Chain(folder).following("", 1) == {"buy": 0.5, "the": 0.5}


def test_a_failing_source_changes_nothing(folder: Path) -> None:
    def broken() -> Iterator[Original]:
        yield GLITTER
        raise RuntimeError

    before, chain = contents(folder), Chain(folder)
    with pytest.raises(RuntimeError):
        chain.update(broken(), [1], "three")
    assert (contents(folder), chain.mark, chain.stats().posts) == (before, "two", 2)


@pytest.mark.parametrize("failing_sync", range(4))
def test_a_full_disk_leaves_the_old_chain_or_the_new(folder: Path, failing_sync: int) -> None:
    syncs = iter(range(10))

    def sync(_: int) -> None:
        if next(syncs) == failing_sync:
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", sync)
        Chain(folder).update([GLITTER], [], "three")
    chain = Chain(folder)
    assert (chain.mark, chain.stats().posts) in [("two", 2), ("three", 3)]
    assert len(list(folder.iterdir())) == 2


def test_being_killed_at_any_step_leaves_the_old_chain_or_the_new(folder: Path, tmp_path: Path) -> None:
    snapshots: list[Path] = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            os, "fsync", lambda _: snapshots.append(copytree(folder, tmp_path / str(len(snapshots))))
        )
        Chain(folder).update([GLITTER], [], "three")
    states = {(Chain(snapshot).mark, Chain(snapshot).stats().posts) for snapshot in snapshots}
    assert states == {("two", 2), ("three", 3)}
    assert Chain(snapshots[0]).purge()
    assert b"glitter" not in contents(snapshots[0])


@pytest.mark.usefixtures("either_way")
def test_readers_always_see_a_whole_chain(folder: Path) -> None:
    def write() -> None:
        chain = Chain(folder)
        for number in range(3, 25):
            chain.update([Original(number, f"post p{number}")], [], str(number))

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        while not writer.done():
            chain = Chain(folder)
            chain.verify()
            assert chain.stats().posts == int(chain.mark.replace("two", "2"))
        writer.result()


@pytest.mark.parametrize("name", ["manifest", "*.part"])
@pytest.mark.parametrize("damage", ["emptied", "cut", "header", "body"])
def test_damage_is_reported_on_opening(folder: Path, name: str, damage: str) -> None:
    path = next(folder.glob(name))
    content = bytearray(path.read_bytes())
    if damage in ("header", "body"):
        content[30 if damage == "header" else -8] ^= 1
    path.write_bytes({"emptied": b"", "cut": content[:-8]}.get(damage, content))
    with pytest.raises(DamagedIndex):
        Chain(folder)


def test_a_lost_segment_is_damage(folder: Path) -> None:
    segment_file(folder).unlink()
    with pytest.raises(DamagedIndex):
        Chain(folder)


def test_another_cleaner_needs_a_rebuild(folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(text, "VERSION", text.VERSION + 1)
    with pytest.raises(DamagedIndex, match="another version"):
        Chain(folder)


def test_a_changed_word_in_a_mapped_file_never_becomes_a_post(
    folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(files, "MAPPED_FROM", 1000)
    path = segment_file(folder)
    path.write_bytes(path.read_bytes().replace(b"heron", b"moron"))
    chain = Chain(folder)
    with pytest.raises(DamagedIndex):
        chain.verify()
    composer = Composer(
        chain, Rules(text.WordList(), text.WordList(), bool), History(), np.random.default_rng(0)
    )
    with pytest.raises(DamagedIndex):
        list(composer.write(5, style="classic", order=2))
