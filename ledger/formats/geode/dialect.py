"""The JSON that GEODE hashes. It is Python's own compact output with sorted keys, and not RFC 8785."""

import hashlib
import json
from typing import Any

_ENCODER = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def encode(value: Any) -> bytes:
    # GEODE cannot hash a lone surrogate. Letting it through gives a digest that matches none of GEODE's.
    return _ENCODER.encode(value).encode(errors="surrogatepass")


def sha256(data: bytes) -> str:
    """A digest as GEODE writes it: lowercase hex, with no name of an algorithm."""
    return hashlib.sha256(data).hexdigest()


def hash_of(value: Any) -> str:
    return sha256(encode(value))
