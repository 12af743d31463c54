"""The frame of every page: styles, the charting library and the data, all in one file."""

import base64
import hashlib
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from zoneinfo import ZoneInfo

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from medallion_assets.declarations import wording
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.lakehouse.store import private_folder

_TEMPLATES = Path(__file__).with_name("templates")


def render_page(
    name: str, lakehouse: Lakehouse, *, zone: str, data: object, **context: object
) -> str:
    """Renders `templates/NAME.html`, and runs `templates/NAME.js` with `data` as `DATA`.

    The page's policy lets no other script run and nothing be fetched, whatever its data holds.
    """
    script = (_TEMPLATES / f"{name}.js").read_text(encoding="utf-8")
    scripts = [
        _vega(lakehouse),
        f'const DATA = JSON.parse(document.getElementById("data").text);\n{script}',
    ]
    hashes = (base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts)
    templates = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    compact = {"default": str, "separators": (",", ":"), "allow_nan": False}
    templates.policies["json.dumps_kwargs"] = compact
    return templates.get_template(f"{name}.html").render(
        built=f"{datetime.now(ZoneInfo(zone)):%Y-%m-%d %H:%M %Z}",
        allowed_scripts=" ".join(f"'sha256-{each}'" for each in hashes),
        scripts=scripts,
        data=data,
        words=wording,
        **context,
    )


def _vega(lakehouse: Lakehouse) -> str:
    """Vega, Vega-Lite and `vegaEmbed`. Bundling them takes a second, so the result is kept."""
    path = f"{private_folder('report')}/vega-{version('vl-convert-python')}.js"
    try:
        return lakehouse.root.read(path).decode()
    except FileNotFoundError:
        import vl_convert

        bundle = vl_convert.javascript_bundle(None)  # type: ignore[arg-type]
        lakehouse.root.write(path, bundle.encode())
        return bundle
