"""Home directories that name a person. The hit is the name alone, so the rest of the path survives."""

import re
from collections.abc import Iterable, Iterator

from ledger.scanning.escapes import plain_value
from ledger.scanning.rules import NOT_ASCII, Found, Match, Rule

_LETTER = rf"(?:\w|{NOT_ASCII})"
_NAME = rf"{_LETTER}(?:[.@~-]?{_LETTER})*"
_FULL_NAME = rf"{_NAME}(?: [A-Z]{_LETTER}+){{0,2}}"
_PATH_START = (
    r"(?:^|[^A-Za-z0-9_.~})\]-]|\\[nrtbf]|\\u[0-9a-fA-F]{4}|\[[0-9;]*[mK]|(?:^|[^\w-])-[A-Za-z]|:-|\.\."
    r"|/(?:[a-z]|var|usr|export|mnt|nfs|data|Data|host|Ubuntu))"
)
_NOBODY = re.compile(
    rb"(?i)user(?:_?name|[0-9])?|name|me|you|your_?(?:user_?)?name|someone|example|foo|x+|test|guest|root"
    rb"|admin|administrator|shared|public|default|all users|ubuntu|debian|ec2-user|runner|runneradmin"
    rb"|circleci|travis|jenkins|vagrant|vscode|codespace|node|app|appuser|nonroot|agent|sandbox|jovyan"
    rb"|linuxbrew|git|redacted|containeradministrator|containeruser|index\.\w+"
)


def _people(text: bytes, matches: Iterable[Match]) -> Iterator[Found]:
    for match in matches:
        if not _NOBODY.fullmatch(name := plain_value(match[1])):
            yield Found(*match.span(1), name)


def _windows_people(text: bytes, matches: Iterable[Match]) -> Iterator[Found]:
    """Fewer backslashes after `Users` than before it begin an escape, not a name."""
    for match in matches:
        if len(match[2]) >= len(match[1]) and not _NOBODY.fullmatch(name := plain_value(match[3])):
            yield Found(*match.span(3), name)


HOME_RULES = (
    Rule("home-path", rf"{_PATH_START}/(?:home|Users)/({_NAME})", _people),
    Rule("home-path", rf"(?:[A-Za-z]:|/mnt/[a-z]|/c)/(?i:users)/({_FULL_NAME})", _people),
    Rule(
        "home-path",
        rf"(\\+)(?:Users|users|USERS|Documents and Settings|home)(\\+)({_FULL_NAME})",
        _windows_people,
    ),
    # Coding agents name a project's folder after its path, with dashes for slashes.
    Rule("home-path", r"(?:/|\\[A-Z]-)-(?:home|Users)-(\w+)-", _people),
)
