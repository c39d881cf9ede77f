"""The commented config that `nbwatch init` writes, and that `config.example.toml` holds."""

import json
import textwrap

from nbwatch.settings.schema import KEYS, Settings


def example_config(root: str | None = None) -> str:
    """Every setting is commented out, but for `root` if one is given."""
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
        if name == "root" and root:
            setting = f"root = {json.dumps(root, ensure_ascii=False)}"
        paragraphs.append("\n".join([*lines, setting]))
    return "\n\n".join(paragraphs) + "\n"
