"""A map as HTML that needs nothing from outside its page."""

import base64
import hashlib
import json
import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from spatialepi.mapping.content import MapContent
from spatialepi.mapping.options import MapOptions
from spatialepi.mapping.payload import payload
from spatialepi.mapping.sources import content_of

SCRIPTS = ("shapes.js", "views.js", "painter.js", "panel.js", "search.js", "pointer.js", "mount.js")
_TEMPLATES = Environment(
    loader=PackageLoader("spatialepi.mapping", "assets"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class EmbeddedMap:
    """A map for a page of one's own.

    Attributes
    ----------
    head
        Styles and scripts, Leaflet included. Put them in the page once, before any map.
    body
        The map. It fills the width that it is given.
    element_id
        The id of the map's element, whose ``spatialepi`` property has the Leaflet ``map`` and
        the methods ``select(areaId)``, ``showView(key)`` and ``showPeriod(index)``.
    names
        Each area's name, by id. These are plain text, still to be escaped.
    """

    head: Markup
    body: Markup
    element_id: str
    names: dict[str, str]


def embed(source: Any, value: Hashable | None = None, **options: Any) -> EmbeddedMap:
    """Return the map that `choropleth` draws as markup for another page, with no iframe.

    The same input gives the same markup. The keywords are those of `MapOptions`.
    """
    content = content_of(source, value, MapOptions.of(options))
    figure = MapFigure.of(content)
    names = dict(zip(content.areas.index, content.names, strict=True))
    return EmbeddedMap(page_assets(), figure.render(standalone=False), figure.element_id, names)


@dataclass(frozen=True)
class MapFigure:
    """A map's element and the data inside it."""

    content: MapContent
    data: Markup
    bounds: list[list[float]]
    digest: str

    @classmethod
    def of(cls, content: MapContent) -> "MapFigure":
        """Encode a map's content."""
        fields = payload(content)
        data = script_json(fields)
        digest = hashlib.sha256(f"{content.title}{data}".encode()).hexdigest()[:16]
        return cls(content, data, fields["bounds"], digest)

    @property
    def element_id(self) -> str:
        """The id of the figure's element."""
        return f"se-map-{self.digest}"

    def render(self, standalone: bool) -> Markup:
        """Return the figure; one that is not `standalone` also starts its own Leaflet map."""
        template = _TEMPLATES.get_template("figure.html")
        return Markup(template.render(figure=self, content=self.content, standalone=standalone))


def script_json(data: Any) -> Markup:
    """Write compact JSON with no "<" in it, so that no text can end the script that holds it."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return Markup(text.replace("<", r"\u003c"))


@cache
def page_assets() -> Markup:
    """Return the style and script elements that all maps on a page share."""
    leaflet, own = files("xstatic.pkg.leaflet") / "data", files("spatialepi.mapping") / "assets"

    def image(name: str) -> str:
        return "data:image/png;base64," + base64.b64encode((leaflet / name).read_bytes()).decode()

    leaflet_css = (leaflet / "leaflet.css").read_text("utf-8")
    return Markup(
        _TEMPLATES.get_template("head.html").render(
            leaflet_css=re.sub(r"images/[\w-]+\.png", lambda found: image(found[0]), leaflet_css),
            # The last line would send developer tools looking for a source map.
            leaflet_js=(leaflet / "leaflet.js").read_text("utf-8").split("//# sourceMapping")[0],
            css=(own / "map.css").read_text("utf-8"),
            scripts=[(own / name).read_text("utf-8") for name in SCRIPTS],
            marker={
                "imagePath": "",
                "iconUrl": image("images/marker-icon.png"),
                "iconRetinaUrl": image("images/marker-icon-2x.png"),
                "shadowUrl": image("images/marker-shadow.png"),
            },
        )
    )
