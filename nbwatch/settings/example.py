"""The commented config that `nbwatch init` writes, and that `config.example.toml` holds."""

import json
import os
import textwrap
from collections.abc import Mapping

from nbwatch.settings.schema import KEYS, Settings


def example_config(values: Mapping[str, object] = {}) -> str:
    """Every setting is commented out, but for those that are given."""
    paragraphs = [
        "# nbwatch works without any of these. To change one, remove the # before it.\n"
        "# Then restart nbwatch, or send it SIGHUP."
    ]
    for name, key in KEYS.items():
        about = key.meaning
        if key.choices:
            about += f" One of: {', '.join(key.choices)}."
        if key.trusted:
            about += " Honoured only in a file given by --config."
        if key.kind == "rules":
            setting = f"[[{name}]]\n{key.example}"
        else:
            setting = f"{name} = {key.example or json.dumps(getattr(Settings, name))}"
        lines = [f"## {line}" for line in textwrap.wrap(about, 90)]
        setting = textwrap.indent(setting, "# ")
        if name in values:
            setting = f"{name} = {json.dumps(values[name], ensure_ascii=False)}"
        paragraphs.append("\n".join([*lines, setting]))
    return "\n\n".join(paragraphs) + "\n"


def write_example(file: str, values: Mapping[str, object]) -> None:
    """Only its owner may write it, whatever the umask, or it could name no folder outside ROOT."""
    content = example_config(values).encode()
    os.makedirs(os.path.dirname(file) or ".", exist_ok=True)
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
    with open(descriptor, "wb") as config:
        config.write(content)
