"""The commands and their options. Imports nothing heavy, so that --help is instant."""

import csv
import math
import re
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from ..review import TIME_LIMIT
from ..trainer.catalogue import METHOD_NAMES
from .tables import add_form_options

FAILED_CHECK, BAD_INPUT, INTERRUPTED = 1, 2, 130
_SYNTHESES = "structural-parametric (the default), parametric, structural or simplification"
_VARIANTS = "grouping (the default), clustering, fixed-part, classic or islands"
_DERIVED = "the most products, ratios and differences of two readings (default: 4)"
_SPECTRUM = "learn bands of the numbered columns that start so (repeatable)"
_LAGS = "offer N earlier readings; the rows are in order of time, and --group marks runs"
_RANGE = "select by this column within these ends, which saves a pass (repeatable)"
_MEMORY = "learn from a sample if the table needs more, such as 2G (default: what is free)"
_FOOTPRINTS = "run the C on this emulated controller, and give its footprint (repeatable)"
_BUDGETS = (
    ("--max-flash", "flash_bytes", "bytes of flash"),
    ("--max-ram", "ram_bytes", "bytes of static RAM"),
    ("--max-stack", "stack_bytes", "bytes of stack"),
    ("--max-instructions", "instructions_max", "instructions a call (cycles on AVR)"),
)


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a similar option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message} (see '{self.prog} --help')\n")


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version  # It takes longer to load than all of --help.

        print(f"rulestand {version('rulestand')}")
        parser.exit()


def parse_arguments(argv: Sequence[str] | None) -> Namespace:
    parser = make_parser()
    arguments, others = parser.parse_known_args(argv)
    # A shell turns `--data *.csv` into several words, and the option takes only the first.
    listing = arguments.data if arguments.command in ("verify", "diff") else None
    # Before Python 3.12, optional words that follow an option are left over too.
    if arguments.command in ("report", "explain"):
        listing = arguments.data if arguments.command == "report" else arguments.part
    if others and (listing is None or any(word.startswith("-") for word in others)):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    if listing is not None:
        listing += others
    return arguments


def make_parser() -> ArgumentParser:
    parser = _Parser(
        prog="rulestand",
        description="Readable rules from measurements, compiled to verified C, Python and ONNX.",
        epilog="Exit status: 0 for success, 1 for a failed check, 2 for bad input.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )

    build = command("build", "train, compile, verify and report in one go")
    _training(build, "DIR", "the folder for the rule file, the artifacts and the review sheet")
    _tuning(build)
    _compiler(build)
    _budgets(build, _BUDGETS[1:])
    _proof(build)

    train = command("train", "learn a rule file from a table")
    _training(train, "FILE.rules", "the rule file to write")
    _tuning(train, "measure the C on this processor, for --max-flash")
    _compiler(train)

    select = command("select", "find the few columns that are worth measuring")
    _data(select)
    select.add_argument("--label", required=True, metavar="COLUMN", help="the column to predict")
    select.add_argument("--variant", default="grouping", help=_VARIANTS)
    select.add_argument(
        "--cost", type=Path, metavar="FILE", help="a CSV file with each column's name and price"
    )
    _learning(select)

    evaluate = command("evaluate", "score a rule file on a labelled table")
    _rule_file(evaluate)
    _data(evaluate)
    _answers(evaluate, required=True)

    _reporting(report := command("report", "write a review sheet to read, print and sign"))

    run = command("run", "judge each row of a table, and print CSV")
    _rule_file(run)
    _data(run)
    _columns(run, "--keep", "copy this column to the output, such as a serial number")

    _sampling(sample := command("sample", "split a large table into a training set and the rest"))

    compile_ = command("compile", "write the standalone artifacts of a rule file")
    _rule_file(compile_)
    _output(compile_, "DIR", "the folder for the artifacts")
    compile_.add_argument(
        "--to", default="c,python,onnx", metavar="LIST", help="which ones (default: %(default)s)"
    )

    _tuning(compile_)

    verify = command("verify", "run the artifacts in a folder and compare them with the rules")
    _rule_file(verify)
    verify.add_argument("folder", type=Path, metavar="DIR", help="the folder of artifacts")
    verify.add_argument("--data", action="append", help="also run the rows of these files")
    verify.add_argument(
        "--ignore-hashes", action="store_true", help="judge only what the files do, even if edited"
    )
    _target(verify, "run the C on this emulated controller")
    _compiler(verify)
    _budgets(verify, _BUDGETS)
    _proof(verify)
    _time_limit(verify, "for the proof of each artifact")

    _explaining(explain := command("explain", "say why one part got its verdict"))

    lint = command("lint", "find rules and conditions that do nothing, and other slips")
    _rule_file(lint)
    _time_limit(lint, "for all checks")

    diff = command("diff", "find the parts that two rule files judge differently")
    diff.add_argument("old", type=Path, metavar="OLD.rules", help="the rule file before")
    diff.add_argument("new", type=Path, metavar="NEW.rules", help="the rule file after")
    diff.add_argument("--data", action="append", help="also count the changes in these files")
    _time_limit(diff, "for the search")

    fmt = command("fmt", "lay out rule files in the standard way")
    fmt.add_argument("files", type=Path, nargs="+", metavar="FILE.rules", help="changed in place")
    fmt.add_argument("--check", action="store_true", help="change nothing; fail if one would")
    fmt.add_argument("--print", action="store_true", help="change nothing; print the result")

    targets = command("targets", "list the controller profiles, and what is installed for them")
    targets.add_argument("profiles", nargs="*", metavar="TARGET", help="only these, or their files")

    for each in (build, train, select, evaluate, report, run, sample, verify, explain, diff):
        add_form_options(each)
    reviewing = (report, explain, lint, diff, fmt)
    for each in (build, train, select, evaluate, sample, compile_, verify, targets, *reviewing):
        each.add_argument("--json", action="store_true", help="report as JSON")
    return parser


def _reporting(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _rule_file(parser)
    _data(parser, "*")
    _answers(parser, required=False)
    _output(parser, "PAGE.html", "the page to write")
    add("--artifacts", type=Path, metavar="DIR", help="run these (default: those beside the rules)")
    add("--target", action="append", default=[], metavar="T", help=_FOOTPRINTS)
    _compiler(parser)
    _proof(parser)
    _time_limit(parser, "for the proof of each artifact")


def _answers(parser: ArgumentParser, required: bool) -> None:
    add = parser.add_argument
    add("--label", required=required, metavar="COLUMN", help="the right answers")
    add("--good", metavar="LABEL", help="the label of good parts (default: the first verdict)")


def _proof(parser: ArgumentParser) -> None:
    parser.add_argument("--prove", action="store_true", help="prove the C and ONNX for every input")


def _explaining(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _rule_file(parser)
    add("part", nargs="+", metavar="DATA|NAME=VALUE", help="a table, or the readings, or both")
    add("--row", type=int, metavar="N", help="the part's row in the table, counted from 1")
    add("--where", metavar="COLUMN=VALUE", help="find the row by this, such as a serial number")


def _time_limit(parser: ArgumentParser, purpose: str) -> None:
    help_text = f"{purpose} (default: %(default)s)"
    parser.add_argument(
        "--time-limit", type=_seconds, default=TIME_LIMIT, metavar="SECONDS", help=help_text
    )


def _sampling(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _data(parser)
    add("--label", required=True, metavar="COLUMN", help="the column of classes")
    add("--train", type=Path, required=True, metavar="A.csv", help="the file for the kept rows")
    add("--rest", type=Path, required=True, metavar="B.csv", help="the file for all other rows")
    add("--weights", type=Path, metavar="W.csv", help="how many rows each kept row stands for")
    _columns(parser, "--ignore", "copy this column, but do not select by it")
    add("--range", type=_range, action="append", default=[], metavar="COLUMN=LOW:HIGH", help=_RANGE)
    add("--max-rows", type=int, default=100_000, metavar="N", help="to keep (default: 100,000)")
    add("--force", action="store_true", help="replace files that exist")
    _seed(parser)


def _training(parser: ArgumentParser, output: str, output_help: str) -> None:
    add = parser.add_argument
    _data(parser)
    add("--label", metavar="COLUMN", help="the column to predict; without it all rows are good")
    _output(parser, output, output_help)
    add("--good", metavar="LABEL", help="the label of good parts")
    add("--one-class", action="store_true", help="learn from the good rows alone")
    add("--like", type=Path, metavar="OLD.rules", help="keep this file's inputs and verdicts")
    add("--method", default="auto", help=f"{', '.join(METHOD_NAMES)} (default: auto)")
    add("--order", type=_labels, default=(), metavar="A,B,C", help="ordered classes: info-extreme")
    add("--start-from", type=Path, metavar="FILE.rules", help="tune these fuzzy rules on the data")
    add("--max-conditions", type=int, default=40, metavar="N", help="size limit (default: 40)")
    add("--max-derived", type=int, default=4, metavar="N", help=_DERIVED)
    add("--max-escape", type=_share, metavar="RATE", help="the share of bad parts that may pass")
    add("--costs", type=_costs, metavar="ESCAPE,REJECT", help="what each kind of error costs")
    add(
        "--max-flash",
        dest="flash_bytes",
        type=_count,
        metavar="N",
        help="bytes allowed on --target",
    )
    add("--spectrum", action="append", default=[], metavar="PREFIX", help=_SPECTRUM)
    add("--lags", type=int, default=0, metavar="N", help=_LAGS)
    add("--max-memory", type=_size, metavar="SIZE", help=_MEMORY)
    add("--synthesis", help=f"for network: {_SYNTHESES}")
    add("--shrink", default="histogram", help="histogram (the default), or random as in the paper")
    add("--name", help="the model's name (default: from the table's file name)")
    _learning(parser)


def _learning(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", help="classification (the default), or regression to predict a number")
    add("--group", metavar="COLUMN", help="never split the rows of one part, lot or recording")
    _columns(parser, "--ignore", "do not learn from this column")
    _columns(parser, "--use", "learn from this column, though it looks like a counter, ID or date")
    _columns(parser, "--optional", "let this column be missing; 'seen' means all with gaps")
    _columns(parser, "--category", "read this column as categories, even if it holds numbers")
    add("--objective", default="balanced", help="balanced (the default) or accuracy")
    add("--max-inputs", type=int, metavar="N", help="select at most this many columns")
    add("--generations", type=int, metavar="N", help="run each evolutionary search this long")
    add("--time-limit", type=float, metavar="SECONDS", help="for auto and the searches together")
    add("--jobs", type=int, default=1, metavar="N", help="processes; -1 is one for each core")
    add("--scheduler", metavar="ADDRESS", help="run the fits on this Dask cluster")
    _seed(parser)


def _seed(parser: ArgumentParser) -> None:
    purpose = "for random choices (default: 0)"
    parser.add_argument("--seed", type=int, default=0, metavar="N", help=purpose)


def _labels(text: str) -> tuple[str, ...]:
    """A label with a comma in it is quoted, as in the table."""
    try:
        cells = next(csv.reader([text], skipinitialspace=True))
    except csv.Error:
        raise ArgumentTypeError("give the labels on one line, with commas between them") from None
    return tuple(cell.strip() for cell in cells) or ("",)


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise ArgumentTypeError(f"give a share such as 0.02 or 2%, not {text!r}") from None


def _count(text: str) -> int:
    with suppress(ValueError):
        if int(text) >= 0:
            return int(text)
    raise ArgumentTypeError(f"give a whole number from 0 up, not {text!r}")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ArgumentTypeError(f"give a number of seconds above 0, not {text!r}")


def _costs(text: str) -> tuple[float, float]:
    try:
        escape, false_reject = map(float, re.split("[,:]", text))
    except ValueError:
        message = "give the costs of an escape and of a false reject, such as 20,1"
        raise ArgumentTypeError(f"{message}, not {text!r}") from None
    return escape, false_reject


def _range(text: str) -> tuple[str, tuple[float, float]]:
    column, _, ends = text.rpartition("=")
    with suppress(ValueError):
        low, high = map(float, ends.split(":"))
        if column:
            return column, (low, high)
    raise ArgumentTypeError(f"give a column and its ends, such as torque=0:200, not {text!r}")


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([kmgt])(i?)b?", text.lower())
    if not match or not float(match[1]):
        raise ArgumentTypeError(f"give a size with its unit, such as 500M or 2G, not {text!r}")
    unit = (1024 if match[3] else 1000) ** (1 + "kmgt".index(match[2]))
    return math.ceil(float(match[1]) * unit)


def _data(parser: ArgumentParser, count: str = "+") -> None:
    purpose = "CSV, Excel, Parquet, LVM or TDMS; several, or a pattern like '*.csv', are one table"
    parser.add_argument("data", nargs=count, metavar="DATA", help=purpose)


def _rule_file(parser: ArgumentParser) -> None:
    parser.add_argument("rules", type=Path, metavar="FILE.rules", help="the rule file")


def _output(parser: ArgumentParser, metavar: str, purpose: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=metavar, help=purpose)
    parser.add_argument("--force", action="store_true", help="replace an edited or foreign file")


def _columns(parser: ArgumentParser, option: str, purpose: str) -> None:
    parser.add_argument(
        option, action="append", default=[], metavar="COLUMN", help=f"{purpose} (repeatable)"
    )


def _target(parser: ArgumentParser, purpose: str) -> None:
    help_text = f"{purpose}: a name from 'rulestand targets' or a .toml file (default: host)"
    parser.add_argument("--target", default="host", metavar="T", help=help_text)


def _tuning(parser: ArgumentParser, purpose: str = "tune the C for this processor") -> None:
    _target(parser, purpose)
    parser.add_argument(
        "--optimize", choices=["speed", "size"], default="speed", help="(default: speed)"
    )


def _compiler(parser: ArgumentParser) -> None:
    parser.add_argument("--cc", metavar="COMMAND", help="the C compiler and any further flags")


def _budgets(parser: ArgumentParser, budgets: Iterable[tuple[str, str, str]]) -> None:
    for option, figure, what in budgets:
        parser.add_argument(
            option, dest=figure, type=_count, metavar="N", help=f"fail above N {what}"
        )
