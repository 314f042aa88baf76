"""An author's pictures as data: addresses. Each stands in an <img>, where no script runs."""

import io
import json
from base64 import b64decode, b64encode
from pathlib import Path
from xml.etree import ElementTree

from dpexact.language.notebooks import file_and_cell
from dpexact.model.errors import Place
from dpexact.model.statements import Document

MAX_BYTES = 20_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


class NoPicture(ValueError):
    """The message says why, and what to do."""


def embedded(source: str, document: Document, place: Place) -> str:
    content = _content(source, document, place)
    return f"data:{_media_type(content)};base64,{b64encode(content).decode()}"


def _content(source: str, document: Document, place: Place) -> bytes:
    scheme, _, rest = source.partition(":")
    if scheme.lower() in ("http", "https") or source.startswith("//"):
        raise NoPicture("the page loads nothing; save it beside the notes")
    try:
        if scheme == "data":
            return b64decode(rest.partition(",")[2])
        if scheme == "attachment":
            return _attachment(rest, document, place)
        path = Path(document.file).parent / source
        if not path.is_file():
            raise NoPicture(f"there is no file {path}; give its path from the notes' folder")
        if path.stat().st_size > MAX_BYTES:
            raise NoPicture(f"it is over {MAX_BYTES // 10**6} MB; save a smaller copy")
        return path.read_bytes()
    except NoPicture:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        raise NoPicture("it cannot be read; insert it again") from None


def _attachment(name: str, document: Document, place: Place) -> bytes:
    cell = json.loads(document.source)["cells"][(file_and_cell(place)[1] or 0) - 1]
    [encoded, *_] = dict(cell["attachments"][name]).values()
    return b64decode("".join(encoded))


def _media_type(content: bytes) -> str:
    """By the content, so that no other file is ever copied into a page."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            return Image.MIME[image.format or ""]
    except (OSError, Image.DecompressionBombError):
        if _is_svg(content):
            return "image/svg+xml"
    raise NoPicture("it is no PNG, JPEG, GIF, WebP or SVG; save it as one of those")


def _is_svg(content: bytes) -> bool:
    try:
        return ElementTree.fromstring(content).tag == "{http://www.w3.org/2000/svg}svg"
    except (ElementTree.ParseError, ValueError, LookupError):
        return False
