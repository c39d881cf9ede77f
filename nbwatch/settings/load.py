"""From `--root` and `--config` to settings whose folders can work together."""

import os
import stat
import tomllib
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import permutations
from typing import Any

from nbwatch.errors import SettingsError
from nbwatch.fs.links import real_path
from nbwatch.fs.mounts import is_within
from nbwatch.fs.paths import Paths
from nbwatch.fs.sharing import is_shared
from nbwatch.settings.schema import CONFIG_NAME, KEYS, Settings
from nbwatch.settings.values import checked

_FIND_OR_MAKE = "check --root and the config, or make a new workspace with `nbwatch init`"
_ONLY_IF_GIVEN = "it is honoured only in a file given by --config"
_PLACES = ("train", "inbox", "sorted", "unsure", "output", "state")


def load(
    root: str | None = None, config: str | None = None, warn: Callable[[str], None] = lambda _: None
) -> Settings:
    file = config or os.path.join(root or ".", CONFIG_NAME)
    table, writer = _read(file, is_given=bool(config))
    values = checked(table, file)
    is_ours = writer in (0, os.geteuid())
    for name in [name for name in values if KEYS[name].trusted and not (config and is_ours)]:
        why = "somebody else can write this file" if config else _ONLY_IF_GIVEN
        warn(f"{file}: {name} is ignored, since {why}")
        del values[name]
    if root:
        values["root"] = root
    settings = Settings(**values)
    if not is_ours:
        _keep_inside(settings, file, _absolute(root or "."), writer if config else None)
    settings = _resolved(settings)
    _check_layout(settings)
    if settings.password_file and not os.access(settings.password_file, os.R_OK):
        warn(f"{file}: password_file {settings.password_file} is missing or cannot be read")
    return settings


def scratch_settings(folder: str, options: Mapping[str, object], resources: ExitStack) -> Settings:
    """A workspace around a training tree, which vanishes with `resources`."""
    import tempfile

    require_folder("train", folder := os.path.abspath(os.path.expanduser(folder)), "check the path")
    root = resources.enter_context(tempfile.TemporaryDirectory(prefix="nbwatch-"))
    return _resolved(Settings(root=root, train=folder, **checked(options, "options")))


def require_folder(name: str, path: str, remedy: str = _FIND_OR_MAKE) -> None:
    """A folder that is there but cannot be used just now is for the work to wait for."""
    with suppress(OSError), Paths() as paths:
        if not paths.is_folder(path):
            problem = "is not a folder" if paths.exists(path) else f"does not exist; {remedy}"
            raise SettingsError(f"the {name} folder {path} {problem}")


def _read(file: str, *, is_given: bool) -> tuple[dict[str, Any], int | None]:
    """Returns the file's values, and the one user who can write it; None if several can."""
    try:
        with Paths() as paths:
            if not is_given and not paths.exists(_absolute(file)):
                return {}, os.geteuid()
            descriptor = (
                os.open(file, os.O_RDONLY)
                if is_given
                else paths.open(_absolute(file), os.O_RDONLY, follow=True)
            )
        with open(descriptor, encoding="utf-8-sig") as text:
            writer = None if is_shared(descriptor) else os.fstat(descriptor).st_uid
            return tomllib.loads(text.read()), writer
    except OSError as error:
        raise SettingsError(f"cannot read the config {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{file} is not UTF-8, which TOML requires; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f"{file} is not valid TOML: {error}; text needs quotes, and a backslash single ones"
        ) from None


def _keep_inside(settings: Settings, file: str, given_root: str, owner: int | None) -> None:
    """Somebody else's config may name nothing outside ROOT, and as ROOT only `owner`'s folder."""
    root = _absolute(settings.root)
    outside = [
        name
        for name in _PLACES
        if not is_within(os.path.normpath(_absolute(getattr(settings, name), root)), root)
        or ".." in getattr(settings, name).split("/")
    ]
    if real_path(root) != real_path(given_root):
        with Paths() as paths:
            if not paths.is_folder(root) or paths.folder(root).status.st_uid != owner:
                outside.insert(0, "root")
    if outside:
        raise SettingsError(
            f"{file}: {outside[0]} lies outside the workspace, and somebody else can write this "
            "file; let only yourself or root write it, or give such a file by --config"
        )


def _absolute(path: str, start: str = "") -> str:
    path = os.path.expanduser(path)
    return (
        path
        if path.startswith("/")
        else os.path.join(start or os.getcwd(), path).removesuffix("/.")
    )


def _resolved(settings: Settings) -> Settings:
    root = real_path(_absolute(settings.root))
    paths: dict[str, Any] = {
        name: real_path(_absolute(getattr(settings, name), root), only_ours=name == "state")
        for name in _PLACES
    }
    if settings.password_file:
        paths["password_file"] = real_path(_absolute(settings.password_file, root))
    return replace(settings, root=root, **paths)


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
    for name in ("train", "inbox", "sorted", "unsure"):
        if settings.password_file and is_within(settings.password_file, getattr(settings, name)):
            raise SettingsError(f"password_file must not lie among the documents in {name}")
    for name in ("sorted", "unsure"):
        if is_within(settings.root, getattr(settings, name)):
            raise SettingsError(f"{name} must not hold the root folder {settings.root}")
    with suppress(OSError), Paths() as paths:
        if stat.S_ISDIR(paths.status(settings.output).st_mode):
            raise SettingsError(f"output must be a file, but {settings.output} is a folder")
