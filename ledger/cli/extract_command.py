from argparse import ArgumentParser, Namespace

import ledger
from ledger.cli import PASSED, options
from ledger.render.terminal import ProgressBar, plain
from ledger.render.text import report_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="BUNDLE")
    options.add_output(parser, "DIR")
    parser.add_argument("--artifacts", action="store_true", help="only a run's artifacts, by task and name")
    options.add_origin(parser)
    options.add_limits(parser)


def run(arguments: Namespace) -> int:
    with ProgressBar() as progress:
        report = ledger.extract(
            arguments.path,
            arguments.output,
            trust=arguments.trust,
            min_signers=arguments.min_signers,
            expect=arguments.expect,
            artifacts=arguments.artifacts,
            limits=options.limits(arguments),
            progress=progress,
        )
    print(
        report_text(report, colour=options.use_colour()), f"extracted to {plain(arguments.output)}", sep="\n"
    )
    return PASSED
