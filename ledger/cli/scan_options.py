"""The options of the secret scan."""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

import ledger
from ledger.core.records import as_utf8
from ledger.scanning.named import SHORTEST

_LISTS = {
    "--secret": ("VALUE", "scan for this value too (other users of the machine can see arguments)"),
    "--secret-env": ("NAME", "scan for the value of this environment variable too"),
    "--secret-file": ("FILE", "scan for each line of this file too"),
    "--allow": ("FINGERPRINT", "pass a false alarm of the scan"),
}


def add_scan(parser: ArgumentParser) -> None:
    for flag, (metavar, help_text) in _LISTS.items():
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help_text)


def named_secrets(arguments: Namespace) -> list[str]:
    if not all(os.environ.get(name) for name in arguments.secret_env):
        raise ledger.UsageError("a variable that --secret-env names is not set", "give its name, without a $")
    values = [*arguments.secret, *(os.environ[name] for name in arguments.secret_env)]
    for path in arguments.secret_file:
        text = as_utf8(Path(path).read_bytes(), "replace").decode(errors="surrogateescape")
        if not (found := [value for line in text.splitlines() for value in _values_in(line.strip())]):
            raise ledger.UsageError(f"{path} holds no value to scan for")
        values += found
    return values


def _values_in(line: str) -> list[str]:
    """The line itself; and if it is an assignment, even one commented out, each reading of its value."""
    assignment = re.fullmatch(r"(?:#\s*)?(?:export\s+)?[A-Za-z_][\w.-]*\s*=\s*([^=].*)?", line)
    if not assignment and line and not line.startswith("#") and line.strip("\"'") == line:
        return [line]
    value = (assignment[1] or "") if assignment else line
    quoted = re.fullmatch(r"([\"'])(.*?)\1(?:\s*#.*)?", value)
    # An unmatched quote begins or ends a value of several lines.
    readings = [quoted[2]] if quoted else [value.strip("\"'"), re.split(r"\s#", value)[0].rstrip()]
    return [text for text in dict.fromkeys([line, *readings]) if len(text) >= SHORTEST]
