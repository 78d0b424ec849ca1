"""JSON Pointer (RFC 6901)."""

import re
from typing import Any

_INDEX = re.compile("0|[1-9][0-9]{0,17}")


def follow(document: Any, pointer: str) -> Any:
    """The value that a well-formed pointer leads to. Raises `LookupError` if there is none."""
    for escaped in pointer.split("/")[1:]:
        token = escaped.replace("~1", "/").replace("~0", "~")
        if isinstance(document, dict):
            document = document[token]
        elif isinstance(document, list) and _INDEX.fullmatch(token):
            document = document[int(token)]
        else:
            raise LookupError(token)
    return document
