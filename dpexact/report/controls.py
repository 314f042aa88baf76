"""Users' text, with the characters that would command a terminal written out."""

import re

# Controls, overrides of direction, and the bytes of a file's name that are not UTF-8.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(words: str, keep: str = "") -> str:
    return _CONTROL.sub(lambda match: match[0] if match[0] in keep else repr(match[0])[1:-1], words)
