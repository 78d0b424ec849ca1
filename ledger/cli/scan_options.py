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
        for line in filter(None, map(str.strip, text.splitlines())):
            assignment = re.fullmatch(r"(?:export +)?[A-Za-z_]\w* *= *([\"']?)([^=].*?)?\1", line)
            values += [line] if len(line) >= SHORTEST or not assignment else []
            values += [assignment[2]] if assignment and len(assignment[2] or "") >= SHORTEST else []
    return values
