"""The commands and their options. Nothing here imports NumPy, so that ``--help`` is instant."""

import argparse
from typing import Any

from .. import __version__

INTRODUCTION = """\
Where should I measure? Optimal experimental designs, with a proof.

A TABLE has a row for each curve that the truth may be, and a column for each
point that can be measured. From a table to the bench and back:

  fdesign solve curves.csv --plot design.png
  fdesign plan curves.csv --runs 24 --noise 0.1 --output runs.csv
  fdesign band curves.csv runs.csv --noise 0.1

For a command's options and examples: fdesign COMMAND --help"""

#: For each command: what it does, its examples, and its own arguments.
COMMANDS = {
    "solve": (
        "find the best share of the effort for each point",
        """\
  fdesign solve spectra.csv --columns 'x_*' --output design.json
  fdesign solve settings.csv --formula 'wood * load' --criterion D
  fdesign solve --model michaelis_menten --range top=1:2 --range half=2:9 --grid 0:20:41""",
        "--criterion --nu0 --method --max-weight --costs --budget --tol --time-limit --scheduler --output --plot",
    ),
    "plan": (
        "choose where to make a whole number of runs",
        """\
  fdesign plan curves.csv --runs 24 --noise 0.1 --max-points 6 --output runs.csv
  fdesign plan curves.csv --runs 12 --noise 0.1 --existing runs.csv --narrow
  fdesign plan sensors.csv --class samples --runs 5 --max-per-point 1""",
        "--runs --noise --existing --narrow --max-per-point --max-points --costs --budget --criterion --nu0 "
        "--time-limit --output --plot",
    ),
    "evaluate": (
        "score a design of your own, or a saved one",
        """\
  fdesign evaluate curves.csv design.json
  fdesign evaluate curves.csv runs.csv --noise 0.1 --plot v.png""",
        "design --criterion --nu0 --noise --output --plot",
    ),
    "verify": (
        "check a saved design's proof against the table; exit 1 if it fails",
        """\
  fdesign verify curves.csv design.json --exact
  fdesign verify curves.csv second.json --existing runs.csv --noise 0.1 --narrow""",
        "saved --exact --narrow --existing --noise",
    ),
    "compare": (
        "set heuristics, equal spacing and your designs beside the optimum",
        """\
  fdesign compare curves.csv --design mine.csv --plot convergence.png
  fdesign compare curves.csv --runs 12 --noise 0.1""",
        "--design --steps --runs --noise --max-per-point --max-points --criterion --nu0 --time-limit --output --plot",
    ),
    "band": (
        "fit the observations, with a confidence band",
        "  fdesign band curves.csv runs.csv --noise 0.1 --plot band.png",
        "observations --noise --delta --output --plot",
    ),
}
REQUIRED = {"plan": "--runs", "band": "--noise"}


def _option(metavar: str | None, help: str, **settings: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **settings}


def _repeated(metavar: str, help: str) -> dict[str, Any]:
    return _option(metavar, f"{help}; may be repeated", action="append", default=[])


def _flag(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


OWN = {
    "design": _option("DESIGN", "a saved design, a run sheet, or a file of points with a weight or count each"),
    "saved": _option("DESIGN", "a design or plan that --output saved as .json"),
    "observations": _option("OBSERVATIONS", "a filled-in run sheet, or any file of points and observations"),
    "--criterion": _option(
        None, "G (default) is V; the rest are for linear classes", type=str.upper, choices=[*"GDAEI"]
    ),
    "--nu0": _option("X", "squared differences well below X hardly count; a linear class's ridge", type=float),
    "--method": _option(None, "bisection is the slow reference", choices=("auto", "bisection"), default="auto"),
    "--max-weight": _option("W", "the largest share that one point may get", type=float),
    "--costs": _option("FILE", "the cost of one run at each point, for --budget"),
    "--budget": _option("B", "the most to spend: on the new runs of a plan, else on an average run", type=float),
    "--tol": _option("T", "stop within this share of the optimum (default 1e-6)", type=float, default=1e-6),
    "--time-limit": _option("SECONDS", "stop then, with the best so far and its bounds", type=float),
    "--scheduler": _option("ADDRESS", "scan the pairs of a large table on this Dask cluster"),
    "--runs": _option("N", "how many runs to make", type=int),
    "--noise": _option("S", "the standard deviation of one observation, in the table's units", type=float),
    "--existing": _repeated("FILE", "runs already made: a run sheet, counts, or a saved plan"),
    "--narrow": _flag("keep only the functions that the observations in --existing still allow"),
    "--max-per-point": _option("K", "the most runs at one point; 1 chooses N distinct points", type=int),
    "--max-points": _option("K", "the most distinct points", type=int),
    "--exact": _flag("use rational arithmetic"),
    "--design": _repeated("FILE", "a design of your own"),
    "--steps": _option("N", "steps for each heuristic (default 200)", type=int, default=200),
    "--delta": _option("P", "the chance that the band misses (default 0.05)", type=float, default=0.05),
    "--output": _option("FILE", "a .csv sheet, or .json: for solve and plan, the design with its proof"),
    "--plot": _option("FILE", "a picture: .png, .svg or .pdf"),
    "--json": _flag("print one JSON object in place of the summary"),
    "--seed": _option("N", "of every random step (default 0)", type=int, default=0),
}
SHARED = {
    "what the truth may be": {
        "--class": _option(
            None,
            "finite (default): one of the rows; samples: a curve like the rows; linear: the rows are points, and the "
            "columns features",
            choices=("finite", "linear", "samples"),
            dest="kind",
        ),
        "--formula": _option("F", "a linear model over TABLE's candidates, as 'a * b + I(a**2)'; it is run as code"),
        "--model": _repeated(
            "NAME",
            "in place of TABLE: emax, sigmoid_emax, michaelis_menten, logistic, exponential or one_compartment",
        ),
        "--range": _repeated("NAME=LOW:HIGH", "a parameter of the model; NAME=VALUE fixes it"),
        "--grid": _option("START:STOP:COUNT", "the model's points; or a list, as 0,1,5,25"),
        "--targets": _option("FILE", "where to predict, if not at the points: a file laid out like TABLE"),
        "--target-columns": _repeated("GLOB", "the columns to predict, in TABLE or in --targets"),
    },
    "how to read TABLE": {
        "--columns": _repeated("GLOB", "the columns to use, as 'x_*'"),
        "--rows": _repeated("GLOB", "the rows to use"),
        "--exclude": _repeated("GLOB", "columns, or else rows, to leave out"),
        "--labels": _repeated("COLUMN", "a column that names the rows"),
        "--long": _option("FUNCTION,POINT,VALUE", "the columns of a file with a row for each value", default=()),
        "--transpose": _flag("the file has a column for each function"),
        "--header": {"action": argparse.BooleanOptionalAction, "help": "whether the first row holds names"},
        "--sheet": _option("NAME", "the sheet of a workbook"),
        "--decimal": _option("MARK", ". or , where every number reads either way", choices=(".", ",")),
        "--encoding": _option("NAME", "of text that is not Unicode (default cp1252)"),
    },
}


#: The library's names that an option of another name stands for.
STANDS_FOR = {
    "weight_bounds": "--max-weight",
    "overwrite": "--force",
    "constraints": "--budget",
    "LinearClass.from_samples": "--class samples",
    "ParametricClass": "--model",
}


def as_option(name: str, value: str) -> str | None:
    """Spell an argument that an error mentions as the option that sets it; None if there is none."""
    option = "--" + name.replace("_", "-")
    if option in OWN or any(option in group for group in SHARED.values()):
        return f"{option} {value}".strip()
    return STANDS_FOR.get(name)


def parse(argv: list[str]) -> argparse.Namespace:
    """Return the arguments; or print help or a usage error, and exit."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("fdesign", description=INTRODUCTION, formatter_class=layout)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (purpose, examples, own) in COMMANDS.items():
        needed = [OWN[key]["metavar"] for key in own.split() if not key.startswith("-")]
        needed += [f"{REQUIRED[name]} {OWN[REQUIRED[name]]['metavar']}"] if name in REQUIRED else []
        command = commands.add_parser(
            name,
            help=purpose,
            usage=" ".join(["%(prog)s TABLE", *needed, "[options]"]),
            description=f"{purpose[0].upper()}{purpose[1:]}.\n\nexamples:\n{examples}",
            formatter_class=layout,
        )
        if argv[:1] == [name]:
            _add_arguments(command, name, own)
            return command.parse_intermixed_args(argv[1:])  # so that TABLE may be left out, or follow an option
    return parser.parse_args(argv or ["--help"])


def _add_arguments(command: argparse.ArgumentParser, name: str, own: str) -> None:
    command.set_defaults(command=name, output=None, plot=None)
    command.add_argument("table", metavar="TABLE", nargs="?", help="CSV, TSV, xlsx, Parquet, JSON Lines, .npy, or -")
    for key in [*own.split(), "--json", "--seed"]:
        action = command.add_argument(key, **OWN[key])
        action.required |= REQUIRED.get(name) == key
    for title, options in SHARED.items():
        group = command.add_argument_group(title)
        for key, settings in options.items():
            group.add_argument(key, **settings)
