import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

import ledger
from ledger.audit.releasing import DEFAULT_METHOD, DEFAULT_REASON
from ledger.cli import options
from ledger.core.records import as_utf8
from ledger.render.terminal import ProgressBar
from ledger.scanning.named import SHORTEST

_LISTS = {
    "--withhold-kind": ("KIND", "withhold the bodies of this kind, such as tool-result"),
    "--withhold-tool": ("TOOL", "withhold the arguments and results of this tool"),
    "--withhold": ("GLOB", "withhold the files and artifacts that match"),
    "--only": ("GLOB", "withhold the files and artifacts that do not match"),
    "--secret": ("VALUE", "scan for this value too (other users of the machine can see arguments)"),
    "--secret-env": ("NAME", "scan for the value of this environment variable too"),
    "--secret-file": ("FILE", "scan for each line of this file too"),
    "--allow": ("FINGERPRINT", "pass a false alarm of the scan"),
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="BUNDLE")
    options.add_output(parser, "PUBLIC")
    options.add_key(parser)
    parser.add_argument("--reviewer", required=True, metavar="NAME", help="who answers for the review")
    parser.add_argument("--method", default=DEFAULT_METHOD, metavar="TEXT", help="how it was reviewed")
    parser.add_argument("--withhold-bodies", action="store_true", help="withhold all bodies but artifacts")
    for flag, (metavar, help_text) in _LISTS.items():
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help_text)
    parser.add_argument("--reason", default=DEFAULT_REASON, metavar="TEXT", help="why they are withheld")
    parser.add_argument("--redact", action="store_true", help="replace what the scan finds, and go on")
    parser.add_argument(
        "--supersedes", metavar="DIGEST", help="the identity of the release that this replaces"
    )
    options.add_origin(parser, quorum=False)
    options.add_limits(parser)


def run(arguments: Namespace) -> int:
    keys, secrets = options.signers(arguments), _secrets(arguments)
    with ProgressBar() as progress:
        signed = ledger.release(
            arguments.path,
            arguments.output,
            key=keys,
            reviewer=arguments.reviewer,
            method=arguments.method,
            withhold_bodies=arguments.withhold_bodies,
            withhold_kinds=arguments.withhold_kind,
            withhold_tools=arguments.withhold_tool,
            withhold=arguments.withhold,
            only=arguments.only,
            reason=arguments.reason,
            redact=arguments.redact,
            secrets=secrets,
            allow=arguments.allow,
            supersedes=arguments.supersedes,
            trust=arguments.trust,
            expect=arguments.expect,
            limits=options.limits(arguments),
            progress=progress,
        )
    return options.print_signed("released", signed, arguments)


def _secrets(arguments: Namespace) -> list[str]:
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
