"""Tables that the tests of reading share, and the offers in a refusal."""

import ast
import re
from pathlib import Path

import numpy as np
import pandas as pd

LAYOUTS = Path(__file__).parents[1] / "data" / "layouts"
WOODS = ["oak", "ash", "elm", "fir", "yew", "lime", "pine", "teak"]
SCORES = pd.DataFrame(np.random.default_rng(0).uniform(0.1, 0.9, (8, 8)).round(4), WOODS, list("pqrstuvw"))
SEASONS = pd.DataFrame(
    (np.sin(np.linspace(0, 3, 20))[:, None] * [9, 7, 8, 6] + [3, 5, 4, 6]).round(2), columns=WOODS[:4]
)
WELLS = [f"{row}{column}" for row in "AB" for column in range(1, 7)]
RECORDS = "id,time,conc\n1,1,4.5\n1,4,3.3\n2,1,4.1\n2,4,2.2\n3,1,3.9\n"


def offers(error):
    """Return the arguments and the shape of each offer in a refusal."""
    found = re.findall(r"Give (.*) for a table of (\d+) x (\d+)", str(error))
    pairs = (re.findall(r"(\w+)=(\[.*?\]|'.*?'|\w+)", given) for given, _, _ in found)
    arguments = [{name: ast.literal_eval(value) for name, value in each} for each in pairs]
    return [(given, (int(rows), int(columns))) for given, (_, rows, columns) in zip(arguments, found)]
