"""Draw a plot with matplotlib, as SVG that is embedded in a page and follows its light or dark theme."""

import hashlib
import io
import re
import warnings

from svmqp.render.blocks import Plot

# In a page, each colour is replaced by the CSS variable of the same name. "ink" is the text colour, and
# "plus" and "minus" are the colours of the classes +1 and −1.
COLOURS = {
    "ink": "#1c2128",
    "muted": "#59636e",
    "line": "#d5dae0",
    "pass": "#17753a",
    "fail": "#c8202c",
    "plus": "#1f6fc4",
    "minus": "#d98a00",
}
_WIDTH_INCHES = 4.2  # narrow enough for the text to be readable on a phone
_MATPLOTLIB_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "svmqp",
    "font.size": 10,
    "text.parse_math": False,
    "path.simplify": False,
    "path.snap": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 5),
    "axes.edgecolor": COLOURS["muted"],
    **dict.fromkeys(("text.color", "axes.labelcolor"), COLOURS["ink"]),
    **dict.fromkeys(("xtick.color", "ytick.color"), COLOURS["muted"]),
}


def render_svg(plot: Plot) -> str:
    from matplotlib import style
    from matplotlib.figure import Figure

    # "default" overrides the user's matplotlib settings, and the context restores them afterwards.
    with style.context(["default", _MATPLOTLIB_STYLE]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # constant data and empty contours warn, but are drawn correctly
        figure = Figure(figsize=(_WIDTH_INCHES, plot.height), layout="constrained")
        plot.draw(figure.add_subplot())
        output = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(output, format="svg", transparent=True, metadata=no_metadata)
    return _prepare_for_embedding(output.getvalue())


def _format_path_data(match: re.Match[str]) -> str:
    return re.sub(r"(\.\d)\d+", r"\1", " ".join(match[0].split()))


def _format_marker(match: re.Match[str]) -> str:
    return f'<use {match[1]} x="{float(match[2]):.1f}" y="{float(match[3]):.1f}"/>'


def _prepare_for_embedding(svg: str) -> str:
    """Make the SVG small and themeable: no fixed size, styles or fonts, and coordinates with one decimal."""
    svg = svg[svg.index("<svg") :]
    svg = re.sub(r"<svg[^>]*( viewBox=\"[^\"]*\")[^>]*>", r'<svg\1 aria-hidden="true">', svg, count=1)
    svg = re.sub(r"<style.*?</style>|(?<=<g) id=\"[^\"]*\"", "", svg, flags=re.DOTALL)
    svg = re.sub(r"font-family: [^;\"]*;? ?", "", svg)
    svg = re.sub(r'(?<= d=")[^"]*', _format_path_data, svg)
    # Markers are outlines, and their definitions have the colour already.
    svg = re.sub(r'<use xlink:(href="[^"]*") x="([^"]*)" y="([^"]*)"[^>]*>', _format_marker, svg)
    for name, colour in COLOURS.items():
        svg = svg.replace(colour, f"var(--{name})")
    # Several plots share a page, and several reports a notebook, so each plot's ids get a unique prefix.
    prefix = "p" + hashlib.sha256(svg.encode()).hexdigest()[:8]
    svg = re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}", svg)
    return re.sub(r">\s+<", "><", svg).strip()
