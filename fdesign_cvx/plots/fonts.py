"""Users' text in a picture: never typeset as mathematics, and in a font that has its characters."""

import logging
from collections.abc import Iterable
from functools import cache
from typing import Any

log = logging.getLogger("fdesign_cvx")


def verbatim(texts: str | Iterable[str]) -> dict[str, Any]:
    """Return the settings of a Matplotlib text that shows these as they are. It would read "$5 to $9" as a formula."""
    from matplotlib import rcParams

    fallbacks = (_family_with(character) for character in "".join(texts) if not character.isascii())
    families = dict.fromkeys([*rcParams["font.family"], *filter(None, fallbacks)])
    return {"parse_math": False, "usetex": False, "fontfamily": list(families)}


def legible(text: str) -> str:
    """Spell by its code each character that no installed font has, which would be drawn as an empty box."""
    if text.isascii():
        return text
    missing = {character for character in text if not character.isascii() and _family_with(character) is None}
    if missing:
        _note_missing_font()
    return "".join(f"<{ord(character):04X}>" if character in missing else character for character in text)


@cache
def _note_missing_font() -> None:
    log.warning("No installed font has some of the labels' characters, so the picture shows their codes.")


@cache
def _family_with(character: str) -> str | None:
    """Return "" if the default font has a character, else the name of a font that does, if any."""
    from matplotlib import font_manager

    def has(path: str) -> bool:
        return bool(font_manager.get_font(path).get_char_index(ord(character)))

    if has(font_manager.findfont(font_manager.FontProperties())):
        return ""
    fonts = (font for font in font_manager.fontManager.ttflist if not font.name.startswith("Last Resort"))
    return next((font.name for font in fonts if font.style == "normal" and has(font.fname)), None)
