"""Finds the bots' env files and turns each, with the process environment, into `Settings`."""

import io
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from bot.errors import UsageError
from bot.settings.networks import NETWORKS
from bot.settings.schema import Settings
from bot.text.encoding import decode

PREFIX = "MYNAH_"
MAX_FILE_BYTES = 1_000_000

_FIELDS = {PREFIX + field.name.upper(): field for field in fields(Settings) if field.metadata}
_SECRET_FILES = {f"{key}_FILE": key for key, field in _FIELDS.items() if field.metadata["secret"]}
_SCHEDULES = {"MYNAH_POST_EVERY", "MYNAH_POST_CRON"}
# Kubernetes adds MYNAH_PORT and the like for a service named mynah.
_NOT_SETTINGS = re.compile(r"MYNAH_(CONFIG_DIR|(\w+_)?(PORT(_\d\w*)?|SERVICE_\w+))")
_ENVIRONMENT = "the environment"


class _Entry(NamedTuple):
    text: str
    where: str


def key_of(field_name: str) -> str:
    return PREFIX + field_name.upper()


def config_dir(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("MYNAH_CONFIG_DIR") or "config").expanduser()


def bot_files(environ: Mapping[str, str] = os.environ) -> dict[str, Path]:
    folder = config_dir(environ)
    try:
        names = sorted(entry.name for entry in folder.iterdir())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UsageError(f"Cannot list {folder}: {error.strerror}. Check MYNAH_CONFIG_DIR.") from None
    return {name[:-4]: folder / name for name in names if name.endswith(".env") and name[0] != "."}


def choose_bot(name: str | None, environ: Mapping[str, str] = os.environ) -> Settings:
    """The named bot, or the only one."""
    files = bot_files(environ)
    if not files and name in {None, Settings().name}:
        return load(None, environ)
    if name is None and len(files) == 1:
        [name] = files
    if name in files:
        return load(files[name], environ, alone=len(files) == 1)
    known = ", ".join(list(files)[:10]) + (", …" if len(files) > 10 else "")
    if name is None:
        raise UsageError(f"There are several bots ({known}). Choose one with --bot NAME.")
    advice = f"The bots are: {known}." if files else "Create it with `mynah init`."
    raise UsageError(f"There is no {config_dir(environ) / name}.env. {advice}")


def load(
    file: Path | None,
    environ: Mapping[str, str] = os.environ,
    *,
    alone: bool = True,
    given: Mapping[str, str] | None = None,
) -> Settings:
    """One bot's settings. One of several bots inherits no account, address or credential.

    `given` stands in for the contents of a file that is not written yet.
    """
    inherited = _layer(
        (key, _Entry(environ[key].strip(), _ENVIRONMENT))
        for key in environ
        if key.startswith(PREFIX) and not _NOT_SETTINGS.fullmatch(key)
    )
    if not alone:
        inherited = {key: entry for key, entry in inherited.items() if not _is_own(key)}
    if given is None:
        written = _layer(read_env_file(file)) if file else {}
    else:
        written = _layer((key, _Entry(text, str(file))) for key, text in given.items())
    overridden = {_setting_of(key) for key in written}
    if any(written[key].text for key in _SCHEDULES & overridden):
        overridden |= _SCHEDULES
    entries = {key: entry for key, entry in inherited.items() if _setting_of(key) not in overridden} | written

    parsed = {
        _FIELDS[_setting_of(key)].name: _parse(key, entry, file)
        for key, entry in entries.items()
        if entry.text
    }
    settings = Settings(name=file.stem, file=file, **parsed) if file else Settings(**parsed)
    _check_together(settings)
    if file and any(entry.text for key, entry in written.items() if is_secret(key)):
        _make_private(file)
    return settings


def secrets_of(settings: Settings) -> set[str]:
    """Every value that must stay out of logs and messages."""
    values = [getattr(settings, _FIELDS[key].name) for key in _SECRET_FILES.values()]
    return {
        secret
        for value in values
        for secret in ([value] if isinstance(value, str) else value.values())
        if secret and not secret.startswith("sqlite:")
    }


def check_entry(key: str, text: str, where: str) -> Any:
    """The value of one setting, or None if its text is empty."""
    entry = _layer([(key, _Entry(text, where))])[key]
    return _parse(key, entry, None) if text else None


def own_entries(environ: Mapping[str, str]) -> dict[str, str]:
    """The accounts, addresses and credentials in the environment."""
    return {
        key: text for key, text in environ.items() if _setting_of(key) in _FIELDS and _is_own(key) and text
    }


def is_secret(key: str) -> bool:
    return key in _SECRET_FILES.values()


def rivals_of(key: str) -> set[str]:
    """The key, and any that may not be set together with it."""
    return next((set(rivals) for rivals in (_SCHEDULES, *_SECRET_FILES.items()) if key in rivals), {key})


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        # Very short ones would match ordinary words.
        if len(secret) > 5:
            text = text.replace(secret, "[secret]")
    return text


def _make_private(file: Path) -> None:
    # Only our own: another user's file may be readable on purpose, so that this process can read it.
    with suppress(OSError):
        stat = file.stat()
        if stat.st_mode & 0o077 and stat.st_uid == os.geteuid():
            file.chmod(stat.st_mode & 0o700)


def _setting_of(key: str) -> str:
    return _SECRET_FILES.get(key, key)


def _is_own(key: str) -> bool:
    return bool(_FIELDS[_setting_of(key)].metadata["own"])


def _layer(entries: Iterable[tuple[str, _Entry]]) -> dict[str, _Entry]:
    layer = dict(entries)
    for key, entry in layer.items():
        if _setting_of(key) not in _FIELDS:
            raise UsageError(f"{entry.where}: {key} is not a setting. {_suggestion(key)}")
    for rivals in (_SCHEDULES, *_SECRET_FILES.items()):
        given = sorted(key for key in rivals if key in layer and layer[key].text)
        if len(given) > 1:
            raise UsageError(f"{layer[given[1]].where}: {' and '.join(given)} are both set. Remove one.")
    return layer


def _suggestion(key: str) -> str:
    from difflib import get_close_matches

    if key == "MYNAH_CONFIG_DIR":
        return "Set it in the process environment instead."
    names = [known.removeprefix(PREFIX) for known in [*_FIELDS, *_SECRET_FILES]]
    near = get_close_matches(key.removeprefix(PREFIX), names, 1, 0.5)
    return f"Did you mean {PREFIX}{near[0]}?" if near else "docs/settings.md lists them all."


def _read_text(path: Path) -> str:
    """Raises ValueError with the reason."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ValueError(f"the file cannot be read ({error.strerror}); check its path and owner") from None
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"the file is over {MAX_FILE_BYTES:,} bytes; check that it is the right file")
    try:
        return decode(data)
    except ValueError:
        raise ValueError("the file is not text; save it as plain text in UTF-8") from None


def read_env_file(file: Path) -> Iterable[tuple[str, _Entry]]:
    # The parser itself, since dotenv_values skips a bad line with only a warning.
    from dotenv.parser import parse_stream

    try:
        text = _read_text(file)
    except ValueError as error:
        raise UsageError(f"{file}: {error}.") from None
    for binding in parse_stream(io.StringIO(text, newline=None)):
        written = binding.original.string
        blank_lines = written[: len(written) - len(written.lstrip())].count("\n")
        where = f"{file}, line {binding.original.line + blank_lines}"
        if binding.error or (binding.key and binding.value is None):
            raise UsageError(f"{where}: cannot read this line. Write KEY=value, and close any quote.")
        key = (binding.key or "").upper()
        if key in _FIELDS or key.startswith(PREFIX):
            # Word processors curl the quotes around a value.
            value = re.sub(r"^[“„‘](.*)[”“’]$", r"\1", (binding.value or "").strip())
            yield key, _Entry(value, where)
        elif meant := _misspelt_prefix(key):
            raise UsageError(f"{where}: {key} is not a setting. Did you mean {meant}?")


def _misspelt_prefix(key: str) -> str:
    head, _, rest = key.partition("_")
    if PREFIX + key in _FIELDS:
        return PREFIX + key
    return PREFIX + rest if PREFIX + rest in _FIELDS and len(set(head) & set(PREFIX)) >= 3 else ""


def _parse(key: str, entry: _Entry, file: Path | None) -> Any:
    field = _FIELDS[_setting_of(key)]
    try:
        text = _read_text(Path(entry.text)).strip() if key in _SECRET_FILES else entry.text
        value = field.metadata["parse"](text)
    except ValueError as error:
        # A secret pasted into the wrong setting is long and has no spaces.
        is_safe = not field.metadata["secret"] and not re.search(r"[\w+/=-]{19}|:\S+@|[\0-\x1f]", entry.text)
        shown = f"{key}={entry.text[:80]}" if is_safe else key
        raise UsageError(f"{entry.where}: {shown} will not do: {error}.") from None
    is_list = isinstance(value, Path) and field.name != "data_dir"
    return file.parent / value if is_list and file and (file.parent / value).exists() else value


def _check_together(settings: Settings) -> None:
    uses = dict.fromkeys(settings.targets, "post to")
    uses |= {source.network: "read" for source in settings.sources if NETWORKS[source.network].billed}
    for name, use in uses.items():
        if missing := [key_of(need) for need in NETWORKS[name].needs if not getattr(settings, need)]:
            raise UsageError(
                f"{settings.origin}: to {use} {NETWORKS[name].title}, set {', '.join(missing)}."
                f" docs/{name}.md says where to get them, or run `mynah init`."
            )
    if not settings.targets:
        raise UsageError(
            f"{settings.origin}: MYNAH_TARGETS names nothing. Write one of {', '.join(NETWORKS)}."
        )
