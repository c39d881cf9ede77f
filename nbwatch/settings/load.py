"""From `--root` and `--config` to settings whose folders can work together."""

import os
import tomllib
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import permutations
from typing import Any

from nbwatch.errors import SettingsError
from nbwatch.service.mounts import is_network, is_within
from nbwatch.settings.schema import CONFIG_NAME, KEYS, Settings
from nbwatch.settings.values import checked

_FIND_OR_MAKE = "check --root and the config, or make a new workspace with `nbwatch init`"
_PLACES = ("train", "inbox", "sorted", "unsure", "output", "state")


def load(
    root: str | None = None, config: str | None = None, warn: Callable[[str], None] = lambda _: None
) -> Settings:
    file = config or os.path.join(root or ".", CONFIG_NAME)
    values = checked(_parse(file), file) if config or os.path.exists(file) else {}
    for name in [name for name in values if KEYS[name].trusted and not config]:
        warn(f"{file}: {name} is ignored, since it is honoured only in a file given by --config")
        del values[name]
    if root:
        values["root"] = root
    settings = _resolved(Settings(**values))
    _check_layout(settings)
    return settings


def scratch_settings(folder: str, options: Mapping[str, object], resources: ExitStack) -> Settings:
    """A workspace around a training tree, which vanishes with `resources`."""
    import tempfile

    require_folder("train", folder := os.path.abspath(os.path.expanduser(folder)), "check the path")
    root = resources.enter_context(tempfile.TemporaryDirectory(prefix="nbwatch-"))
    settings = _resolved(Settings(root=root, train=folder, **checked(options, "options")))
    os.mkdir(settings.state, 0o700)
    return settings


def _resolved(settings: Settings) -> Settings:
    root = os.path.realpath(os.path.expanduser(settings.root))
    paths: dict[str, Any] = {
        name: os.path.realpath(os.path.join(root, os.path.expanduser(getattr(settings, name))))
        for name in _PLACES
    }
    return replace(settings, root=root, **paths)


def require_folder(name: str, path: str, remedy: str = _FIND_OR_MAKE) -> None:
    if not os.path.isdir(path):
        problem = "is not a folder" if os.path.exists(path) else f"does not exist; {remedy}"
        raise SettingsError(f"the {name} folder {path} {problem}")


def make_state(settings: Settings) -> None:
    """Make the state folder, private to its owner, unless this is plainly not a workspace."""
    if not os.path.exists(settings.model_file):  # else a missing tree is only a pause
        require_folder("train", settings.train)
    if is_network(settings.state):
        raise SettingsError(
            f"the state folder {settings.state} is on a network mount, where SQLite is not safe; "
            "set state to a folder on a local disk"
        )
    os.makedirs(settings.state, 0o700, exist_ok=True)
    if os.stat(settings.state).st_mode & 0o077:
        os.chmod(settings.state, 0o700)


def _parse(file: str) -> dict[str, Any]:
    try:
        with open(file, encoding="utf-8-sig") as text:
            return tomllib.loads(text.read())
    except OSError as error:
        raise SettingsError(f"cannot read the config {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{file} is not UTF-8, which TOML requires; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f"{file} is not valid TOML: {error}; text needs quotes, and a backslash single ones"
        ) from None


def _check_layout(settings: Settings) -> None:
    for inner, outer in permutations(_PLACES, 2):
        inner_path, outer_path = getattr(settings, inner), getattr(settings, outer)
        shared = {inner, outer} == {"train", "sorted"} and inner_path == outer_path
        if is_within(inner_path, outer_path) and not shared:
            relation = "is the same as" if inner_path == outer_path else "lies inside"
            raise SettingsError(
                f"{inner} ({inner_path}) {relation} {outer} ({outer_path}); "
                "they must not overlap, except that sorted may be the same folder as train"
            )
    for name in ("sorted", "unsure"):
        if is_within(settings.root, getattr(settings, name)):
            raise SettingsError(f"{name} must not hold the root folder {settings.root}")
    if os.path.isdir(settings.output):
        raise SettingsError(f"output must be a file, but {settings.output} is a folder")
