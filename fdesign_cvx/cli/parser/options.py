"""Every option, as argparse takes it, in the groups that ``--help`` shows."""

import argparse
from typing import Any

Settings = dict[str, Any]

CRITERIA = ("G", "D", "A", "E", "I", "T", "maximin D")


def _option(metavar: str | None, help: str, **settings: Any) -> Settings:
    return {"metavar": metavar, "help": help, **settings}


def _repeated(metavar: str, help: str, **settings: Any) -> Settings:
    return _option(metavar, f"{help}; may be repeated", action="append", default=[], **settings)


def _flag(help: str) -> Settings:
    return {"action": "store_true", "help": help, "default": None}


def _criterion(text: str) -> str:
    return "maximin D" if text.lower().strip(" -_d") == "maximin" else text.upper()


POSITIONALS = {
    "table": _option("TABLE", "CSV, TSV, xlsx, Parquet, JSON Lines, .npy, or -"),
    "design": _option("DESIGN", "a saved design, a run sheet, or a file of points with a weight or count each"),
    "saved": _option("DESIGN", "a design or plan that --output saved as .json"),
    "observations": _option("OBSERVATIONS", "a filled-in run sheet, or any file of points and observations"),
}
GROUPS: dict[str, dict[str, Settings]] = {
    "runs": {
        "--runs": _option("N", "how many runs to make", type=int),
        "--error": _option("E", "in place of --runs: the fewest with a standard error of at most E", type=float),
        "--existing": _repeated("FILE", "runs already made: a run sheet, counts, or a saved plan"),
        "--narrow": _flag("keep only the functions that the observations in --existing still allow"),
        "--response": _option("COLUMN", "the column that holds the observations, if that is not clear"),
        "--design": _repeated("FILE", "a design of your own", dest="designs"),
    },
    "aim": {
        "--criterion": _option(
            "C",
            "G (default), the worst prediction; D, A, E or I for a linear model; with --range, D, A or I on average "
            'over the ranges, "maximin D", or T to tell rivals apart',
            type=_criterion,
            choices=CRITERIA,
        ),
        "--nu0": _option("X", "squared differences well below X hardly count; a linear class's ridge", type=float),
        "--effect": _option("SIZE", "the coefficient for which to give the power, in coded units", type=float),
        "--delta": _option("P", "the chance that the band misses (default 0.05)", type=float, default=0.05),
    },
    "noise": {
        "--noise": _option("S|FILE", "the standard deviation of one observation; or a file with one for each point"),
        "--cv": _option("C", "noise in proportion to the mean: 0.1 is 10%%; it adds to --noise", type=float),
        "--family": _option(None, "observations are 0 or 1, or are Poisson counts", choices=("binary", "counts")),
    },
    "limits": {
        "--max-weight": _option("W", "the largest share that one point may get", type=float),
        "--max-per-point": _option("K", "the most runs at one point; 1 chooses N distinct points", type=int),
        "--min-per-point": _option("K", "the fewest runs at a point that is used", type=int),
        "--max-points": _option("K", "the most distinct points", type=int),
        "--center": _option("K", "how many of the runs are at the centre", type=int),
        "--costs": _option("FILE", "the cost of one run at each point, for --budget"),
        "--budget": _option("B", "the most to spend: on the new runs of a plan, else on an average run", type=float),
    },
    "blocks": {
        "--blocks": _option("COUNTxSIZE", "7x4 is seven blocks of four runs; or list the sizes, as 4,4,3"),
        "--hard-to-change": _repeated("NAME", "a factor that is set once in each block"),
        "--variance-ratio": _option("R", "block effects are random, with R times the noise's variance", type=float),
    },
    "what the truth may be": {
        "--class": _option(
            None,
            "finite: one of TABLE's rows; samples: a curve like the rows (the default for band and --narrow); "
            "linear: the rows are points, and the columns features",
            choices=("finite", "samples", "linear"),
            dest="kind",
        ),
        "--formula": _option("F", 'linear, interactions, quadratic, or terms such as "a * b + I(a**2)", run as code'),
        "--model": _repeated(
            "MODEL",
            'an expression such as "top * x / (half + x)"; or emax, sigmoid_emax, michaelis_menten, logistic, '
            "exponential or one_compartment",
        ),
        "--range": _repeated("NAME=LOW:HIGH", "a parameter of the model; NAME=VALUE says that it is known"),
        "--guess": _repeated("NAME=VALUE", "in place of --range, for a design that is best near this value"),
        "--quantity": _repeated("NAME=EXPR", "a function of the parameters, to estimate in place of the curve"),
        "--targets": _option("FILE", "where to predict, if not at the points: a file laid out like TABLE"),
        "--target-columns": _repeated("GLOB", "the columns to predict, in TABLE or in --targets"),
    },
    "where one can measure, in place of TABLE": {
        "--factor": _repeated("NAME=LOW:HIGH", "a range, with :STEP if it is set in steps; or levels, as NAME=A,B,C"),
        "--where": _repeated("EXPR", 'which settings are allowed, as "temp + 10 * time <= 230"'),
        "--mixture": _option("A,B,C", "the factors that are shares, and sum to 1"),
        "--grid": _option("START:STOP:COUNT", "a model's points; add :log for equal ratios, or list them, as 0,1,5,25"),
    },
    "how to read TABLE": {
        "--columns": _repeated("GLOB", 'the columns to use, as "x_*", or 850..1050 for numbers'),
        "--rows": _repeated("GLOB", "the rows to use"),
        "--exclude": _repeated("GLOB", "columns, or else rows, to leave out"),
        "--keep": _repeated("COLUMN=VALUE", "use only such records; or COLUMN!=VALUE"),
        "--labels": _repeated("COLUMN", "a column that names the rows"),
        "--missing": _option(None, "what to do about cells that are no numbers", choices=("drop-rows", "drop-columns")),
        "--long": _option("FUNCTION,POINT,VALUE", "the columns of a file with a row for each value"),
        "--replicates": _option(None, "what to do about repeated values, with --long", choices=("mean", "separate")),
        "--transpose": _flag("the file has a column for each function"),
        "--header": {"action": argparse.BooleanOptionalAction, "help": "whether the first row holds names"},
        "--sheet": _option("NAME", "the sheet of a workbook"),
        "--block": _option("N|TITLE", "which of several tables in one file"),
        "--decimal": _option("MARK", ". or , where every number reads either way", choices=(".", ",")),
        "--encoding": _option("NAME", "of a text file that is not UTF-8, as cp1252"),
    },
    "search": {
        "--method": _option(None, "bisection is the slow reference", choices=("auto", "bisection")),
        "--tol": _option("T", "stop within this share of the optimum (default 1e-6)", type=float),
        "--steps": _option("N", "steps for each heuristic (default 200)", type=int),
        "--time-limit": _option("SECONDS", "stop then, with the best so far and its bounds", type=float),
        "--scheduler": _option("ADDRESS", "scan the pairs of a large table on this Dask cluster"),
        "--exact": _flag("use rational arithmetic"),
        "--seed": _option("N", "of every random step (default 0)", type=int, default=0),
    },
    "output": {
        "--output": _option("FILE", "a .xlsx or .csv sheet, or .json: for solve and plan, the design with its proof"),
        "--plot": _option("FILE", "a picture: .png, .svg or .pdf"),
        "--force": _flag("replace those files even if they hold work of yours"),
        "--json": _flag("print one JSON object in place of the summary"),
    },
}
OPTIONS = {option: settings for options in GROUPS.values() for option, settings in options.items()}


def attribute(option: str) -> str:
    """Return the name under which the parsed arguments hold an option."""
    return OPTIONS[option].get("dest", option.removeprefix("--").replace("-", "_"))


def value_of(args: argparse.Namespace, option: str) -> Any:
    """Return what an option was given as; None if it was not given."""
    value = getattr(args, attribute(option))
    return None if value == [] else value


def keywords(args: argparse.Namespace, options: str) -> dict[str, Any]:
    """Return those of some options that were given, as the library's keywords. The rest keep the library's defaults."""
    return {attribute(option): value for option in options.split() if (value := value_of(args, option)) is not None}
