"""Jinja2, set up so that whatever a template is given stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nbwatch.insight import tables
from nbwatch.service.escaping import printable


def environment(package: str) -> Environment:
    """For the `templates` folder of a package."""
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["tables"] = tables
    templates.filters |= {"share": tables.share, "number": "{:,}".format}
    return templates


def _shown(value: object) -> object:
    """A name may hold control characters, or bytes that are not UTF-8."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
