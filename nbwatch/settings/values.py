"""Checks what a config says against the schema, and suggests the nearest valid choice."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from nbwatch.errors import SettingsError
from nbwatch.settings import template
from nbwatch.settings.schema import KEYS, Key, Rule


def checked(table: Mapping[str, object], source: str) -> dict[str, Any]:
    """`source` names where the values come from, for the error."""
    try:
        _check_names(table, KEYS)
        return {name: _checked(name, KEYS[name], value) for name, value in table.items()}
    except ValueError as error:
        raise SettingsError(f"{source}: {error}") from None


def is_label(name: str) -> bool:
    """Whether `name` can be a visible folder below the sorted tree."""
    return all(part and not part.startswith(".") for part in name.split("/"))


def _checked(name: str, key: Key, value: object) -> object:
    low, high = key.between
    match key.kind, value:
        case "flag", bool():
            return value
        case ("number", int() | float() as number) | ("whole" | "depth", int() as number) if (
            not isinstance(number, bool) and low <= number <= high
        ):
            return number
        case "depth", str() if value.lower() == "auto":
            return "auto"
        case "text", str() if key.choices:
            return _chosen(name, key, value)
        case "choices", str():
            return (_chosen(name, key, value),)
        case "choices", list() | tuple() if all(isinstance(item, str) for item in value):
            return tuple(dict.fromkeys(_chosen(name, key, item) for item in value))
        case "path" | "text", str() if _is_text(value):
            return _checked_form(name, value)
        case "texts", list() if all(isinstance(item, str) and _is_text(item) for item in value):
            return tuple(_checked_form(name, item) for item in value)
        case "rules", list() if all(isinstance(item, dict) for item in value):
            return tuple(_checked_rule(number, rule) for number, rule in enumerate(value, 1))
    wanted = {
        "flag": "true or false",
        "number": f"a number from {low} to {high}",
        "whole": f"a whole number from {low} to {high}",
        "depth": f'"auto", or a whole number from {low} to {high}',
        "path": "a path in quotes",
        "text": f"one of {', '.join(key.choices)}" if key.choices else f"like {key.example}",
        "texts": f"a list like {key.example}",
        "choices": f"a name, or a list like {key.example}",
        "rules": "written as [[rule]] tables",
    }[key.kind]
    raise ValueError(f"{name} must be {wanted}, not {json.dumps(value, default=str)}")


def _chosen(name: str, key: Key, value: str) -> str:
    if value.lower() not in key.choices:
        raise ValueError(
            f'{name} cannot be "{value}"; did you mean "{_nearest(value, key.choices)}"? '
            f"The choices are {', '.join(key.choices)}"
        )
    return value.lower()


def _checked_form(name: str, value: str) -> str:
    if name == "destination":
        return _checked_destination(value)
    form = {"cluster": r"(tcp|tls)://.+", "ocr_languages": r"[A-Za-z_]+"}.get(name)
    if form and not re.fullmatch(form, value):
        raise ValueError(f'{name} must be like {KEYS[name].example}, not "{value}"')
    return value


def _checked_destination(value: str) -> str:
    if value.lower() == template.BY_EXAMPLE:
        return template.BY_EXAMPLE
    try:
        template.check(value)
    except ValueError as error:
        raise ValueError(f"destination cannot be {json.dumps(value)}: {error}") from None
    return value


def _checked_rule(number: int, table: dict[str, Any]) -> Rule:
    try:
        _check_names(table, Rule._fields)
        for name, value in table.items():
            if not (isinstance(value, str) and _is_text(value)):
                raise ValueError(f"{name} must be some text in quotes")
        if "label" not in table or len(table) < 2:
            raise ValueError("it needs a label, and a glob or a phrase")
        if not is_label(table["label"]):
            raise ValueError(f'label "{table["label"]}" cannot be a folder below sorted')
    except ValueError as error:
        raise ValueError(f"rule {number}: {error}") from None
    return Rule(**table)


def _check_names(names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            hint = f'did you mean "{_nearest(name, known)}"?'
            if known is not KEYS and name in KEYS:
                hint = "move it above the first [[rule]]"
            raise ValueError(f'unknown key "{name}"; {hint}')


def _is_text(value: str) -> bool:
    return bool(value.strip()) and "\0" not in value


def _nearest(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    word, choices = word.lower(), list(choices)
    longer = [choice for choice in choices if choice.startswith(word)]
    return get_close_matches(word, longer or choices, n=1, cutoff=0)[0]
