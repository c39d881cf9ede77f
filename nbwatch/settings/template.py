"""A `destination` such as `{label}/{year}/{date} {name}`: checking it, and filling it in."""

import re
from datetime import date

from nbwatch.dates.folders import date_folders

BY_EXAMPLE = "by-example"

_FIELD = re.compile(r"\{([^{}]*)\}")
_IN_FOLDERS = ("label", "year", "month")
_IN_NAMES = (*_IN_FOLDERS, "date", "name")


def check(template: str) -> None:
    """Raises `ValueError` unless each place that it gives tells its label."""
    folders, name = _split(template)
    if not _FIELD.search(template):
        raise ValueError(f'it must be "{BY_EXAMPLE}", or like "{{label}}/{{year}}/{{name}}"')
    if re.search("[{}]", _FIELD.sub("", template)):
        raise ValueError("a brace is not closed")
    for part, known in (*((folder, _IN_FOLDERS) for folder in folders), (name, _IN_NAMES)):
        if unknown := [field for field in _FIELD.findall(part) if field not in known]:
            kind = "a folder" if known is _IN_FOLDERS else "the name"
            choices = ", ".join(f"{{{field}}}" for field in known)
            raise ValueError(f"{kind} cannot hold {{{unknown[0]}}}, only {choices}")
    if folders.count("{label}") != 1:
        raise ValueError("exactly one of its folders must be {label}")
    if re.search(r"\.[A-Za-z]{2,4}$", name):
        raise ValueError("leave out the extension, since each file keeps its own")
    if name.startswith("."):
        raise ValueError("a name that starts with a dot would be hidden")
    filled = tuple(fill_folder(template, "label", date(2025, 11, 28)).split("/"))
    for folder, dates in zip(folders, date_folders(filled), strict=True):
        if folder != "{label}" and not (dates and _FIELD.search(folder)):
            raise ValueError(f'the folder "{folder}" must be a year, or a month with or below one')


def fill_folder(template: str, label: str, day: date) -> str:
    return "/".join(_split(template)[0]).format(label=label, year=day.year, month=f"{day:%m}")


def fill_name(template: str, label: str, day: date, stem: str) -> str:
    """Without an extension."""
    if "{date}" in template:  # a name that starts with it already gets it only once
        stem = stem.removeprefix(str(day)).lstrip(" _-") if stem != str(day) else ""
    values = {"label": label.replace("/", " "), "year": day.year, "month": f"{day:%m}"}
    return _split(template)[1].format(date=day, name=stem, **values).strip(" _-.") or str(day)


def _split(template: str) -> tuple[list[str], str]:
    """One that ends in a folder keeps each file's name."""
    *folders, last = template.removesuffix("/").split("/")
    is_name = {"date", "name"}.intersection(_FIELD.findall(last))
    return (folders, last) if is_name else ([*folders, last], "{name}")
