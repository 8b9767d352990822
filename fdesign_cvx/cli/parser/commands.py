"""The commands: what each does, and which options it takes beside those that state the problem."""

from typing import NamedTuple

INTRODUCTION = """\
Where should I measure? Optimal experimental designs, with a proof.

A TABLE has a row for each curve that the truth may be, and a column for each
point that can be measured. From a table to the bench and back:

  fdesign solve curves.csv --plot design.png
  fdesign plan curves.csv --runs 24 --noise 0.1 --output runs.xlsx
  fdesign band curves.csv runs.xlsx --noise 0.1

In place of a table, give factors and a formula, or a model:

  fdesign plan --factor temp=150:200 --factor time=1:5 --formula quadratic --runs 12
  fdesign plan --model "top*x/(half+x)" --guess top=2 --guess half=5 --grid 0:20:41 --runs 8

For a command's options and examples: fdesign COMMAND --help"""

NOISE = "--noise --cv --family"
FILES = "--output --plot --force"


class Command(NamedTuple):
    """A subcommand. ``file`` is the positional argument that follows TABLE."""

    purpose: str
    usage: str
    examples: str
    options: str
    file: str | None = None


COMMANDS = {
    "solve": Command(
        "find the best share of the effort for each point",
        "[TABLE]",
        """\
  fdesign solve spectra.csv --columns "x_*" --output design.json
  fdesign solve settings.csv --formula "wood * load" --criterion D
  fdesign solve --model michaelis_menten --range top=1:2 --range half=2:9 --factor x=0:20""",
        f"--criterion --nu0 --max-weight --costs --budget {NOISE} --method --tol --time-limit --scheduler {FILES}",
    ),
    "plan": Command(
        "choose where to make a whole number of runs",
        "[TABLE] (--runs N | --error E)",
        """\
  fdesign plan curves.csv --runs 24 --noise 0.1 --max-points 6 --output runs.xlsx
  fdesign plan curves.csv --runs 12 --noise 0.1 --existing runs.xlsx --narrow
  fdesign plan spectra.csv --class samples --target-columns fat --runs 3 --max-per-point 1
  fdesign plan --factor temp=150:200:5 --factor oven=A,B --formula quadratic --blocks 3x4""",
        "--runs --error --existing --response --narrow --criterion --nu0 --max-per-point --min-per-point --max-points "
        f"--center --costs --budget --blocks --hard-to-change --variance-ratio {NOISE} --time-limit {FILES}",
    ),
    "evaluate": Command(
        "score a design of your own, or a saved one",
        "[TABLE] DESIGN",
        """\
  fdesign evaluate curves.csv design.json
  fdesign evaluate curves.csv runs.csv --noise 0.1 --plot v.png""",
        f"--response --criterion --nu0 --variance-ratio {NOISE} {FILES}",
        "design",
    ),
    "diagnose": Command(
        "give a plan's standard errors, power, variance inflation and aliases",
        "[TABLE] DESIGN",
        """\
  fdesign diagnose --factor temp=150:200 --factor time=1:5 --formula quadratic runs.xlsx --noise 1
  fdesign diagnose runs.csv --formula "a + b + c" --noise 2 --effect 1.5""",
        f"--response --effect --variance-ratio {NOISE} {FILES}",
        "design",
    ),
    "verify": Command(
        "check a saved design's proof against the problem; exit 1 if it fails",
        "[TABLE] DESIGN",
        """\
  fdesign verify curves.csv design.json --exact
  fdesign verify settings.csv plan.json --formula "wood * load"

The file holds the options that stated the problem. Give again only files and
code: TABLE, --targets, --formula, a typed --model, --where and --quantity.""",
        f"--existing --response --narrow {NOISE} --exact",
        "saved",
    ),
    "compare": Command(
        "set heuristics, equal spacing and your designs beside the optimum",
        "[TABLE]",
        """\
  fdesign compare curves.csv --design mine.csv --plot convergence.png
  fdesign compare curves.csv --runs 12 --noise 0.1""",
        f"--runs --design --criterion --nu0 --max-per-point --max-points {NOISE} --steps --time-limit {FILES}",
    ),
    "band": Command(
        "fit the observations, with a confidence band",
        "[TABLE] OBSERVATIONS",
        """\
  fdesign band curves.csv runs.xlsx --noise 0.1 --plot band.png
  fdesign band results.csv --formula "yield ~ temp * time"
  fdesign band --model "top*x/(half+x)" --guess top=2 --guess half=5 --grid 0:20:41 runs.csv

Without --noise, it is estimated from the observations.""",
        f"--response --delta --variance-ratio {NOISE} {FILES}",
        "observations",
    ),
}
