"""Pieces of HTML. They carry their own styles, as JupyterLab does not load the site's."""

import base64
import html
import re
from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Html:
    """Markup that a notebook shows as it is."""

    source: str

    def _repr_html_(self) -> str:
        return self.source


def prose(text: object) -> str:
    """Escape `text`, and mark what lies between dollar signs as mathematics."""
    escaped = html.escape(str(text))
    return re.sub(r"\$([^$]+)\$", r'<span class="math">\\(\1\\)</span>', escaped)


def figcaption(text: str) -> str:
    """The caption of a figure or a table."""
    return f'<figcaption style="font-size:0.9em;text-align:left">{prose(text)}</figcaption>'


def data_url(content: bytes, media_type: str) -> str:
    """An address that holds the file itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
