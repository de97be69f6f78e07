"""The report as one HTML page, which needs no other file and may ask for none."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from nerbench.report import provenance
from nerbench.report.error_tables import browsable_errors
from nerbench.report.plot import MOST_STYLES
from nerbench.report.sections import Section


def render_page(sections: Mapping[str, Section]) -> str:
    """The page for some sections, each under the name that its files start with."""
    environment = Environment(
        loader=PackageLoader("nerbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = _base64
    script, style = (
        files("nerbench.report").joinpath("templates", name).read_text(encoding="utf-8")
        for name in ("errors.js", "page.css")
    )
    return environment.get_template("page.html").render(
        sections=sections,
        provenance=provenance,
        browsable=lambda section: browsable_errors(section.study.main.systems[:MOST_STYLES]),
        style=style,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _base64(data: bytes) -> str:
    return b64encode(data).decode("ascii")
