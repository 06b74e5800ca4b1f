"""How results look in a terminal. Results go to standard output, all else to standard error."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

if TYPE_CHECKING:
    from rich.progress import TaskID

    from bot.app.learning import Tally
    from bot.app.tracing import Trace
    from bot.models import Address

_COLOURS = ("cyan", "yellow", "magenta", "green", "blue", "red")
SEAM = "│"
_encode_json = json.JSONEncoder(
    ensure_ascii=False, default=lambda at: at.isoformat(timespec="seconds")
).encode


def say(text: str) -> None:
    from bot.app.logs import safe

    click.echo(safe(text), err=True)


def print_json(value: Any) -> None:
    line = _encode_json(value)
    # JSON leaves these bare, but terminals obey some and readers of lines split at others.
    if not line.isascii():
        line = re.sub("[\x80-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", line)
    sys.stdout.write(line + "\n")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tallied(counts: Mapping[str, int]) -> str:
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in ranked if count)


def summary(tally: Tally) -> str:
    changes = {"updated": tally.updated, "removed": tally.removed}
    parts = [f"read {tally.read:,}, added {tally.added:,}", *(f"{k} {n:,}" for k, n in changes.items() if n)]
    return ", ".join(parts) + (f"; skipped {tallied(tally.skipped)}." if +tally.skipped else ".")


def explain_skips(tally: Tally) -> None:
    if tally.skipped["maybe_circle"]:
        say(
            "Some posts date from when X left Circle posts unmarked, so they may be private."
            " If the account never used Circle, import again with --never-used-circle."
        )


def print_trace(trace: Trace) -> None:
    from bot.text import flatten, sanitise

    def paint(text: str, index: int | None) -> str:
        return text if index is None else click.style(text, fg=_COLOURS[index % len(_COLOURS)])

    seam = click.style(SEAM, dim=True)
    click.echo(seam.join(paint(*part) for part in trace.parts) or "(erased, since an original was forgotten)")
    for index, original in enumerate(trace.originals):
        click.echo(f"  {paint(f'{index + 1}. {flatten(original.text)}', index)}")
        click.echo(click.style(f"     {flatten(sanitise(original.url or original.id))}", dim=True))


class Progress:
    """Bars for long work, on a terminal only."""

    def __init__(self) -> None:
        self._bars: Any = None
        self._tasks: dict[str, TaskID] = {}

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bars = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TextColumn("{task.fields[note]}", markup=False),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars is not None:
            self._bars.stop()

    def of_file(self, path: Path) -> Callable[[int, int], None]:
        def show(done: int, total: int) -> None:
            note = f"{done / total:.0%}" if done < total else "learning"
            self._show(path.name, note, completed=done, total=total if done < total else done + 1)

        return show

    def of_harvest(self, address: Address, tally: Tally) -> None:
        self._show(str(address), f"{tally.read:,} posts read")

    def _show(self, label: str, note: str, **amounts: int) -> None:
        if self._bars is not None:
            if label not in self._tasks:
                self._tasks[label] = self._bars.add_task(label, total=None, note="")
            self._bars.update(self._tasks[label], note=note, **amounts)
