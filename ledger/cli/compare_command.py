from argparse import ArgumentParser, Namespace

import ledger
from ledger.cli import PASSED, options
from ledger.protocols.analysis.cohort_analysis import DEFAULT_ALPHA
from ledger.render.comparison import comparison_lines
from ledger.render.machines import json_line


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "The exit status is 0 whether or not an order is found, and 2 if the cohorts differ."
    parser.add_argument("paths", nargs="+", metavar="BUNDLE")
    parser.add_argument(
        "--trust", action="append", default=[], metavar="PUB", help="one such key must have signed each run"
    )
    parser.add_argument("--primary-condition", metavar="NAME", help="the condition that stands for a family")
    parser.add_argument(
        "--alpha", default=DEFAULT_ALPHA, help="the chance allowed of any false order; %(default)s by default"
    )
    parser.add_argument("-k", "--k", type=int, help="the k of pass@k; by default the plan's, or all trials")
    options.add_follow_links(parser)
    options.add_limits(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> int:
    comparison = ledger.compare(
        arguments.paths,
        trust=arguments.trust,
        primary_condition=arguments.primary_condition,
        alpha=arguments.alpha,
        k=arguments.k,
        follow_links=arguments.follow_links,
        limits=options.limits(arguments),
    )
    print(json_line(comparison) if arguments.json else "\n".join(comparison_lines(comparison)))
    return PASSED
