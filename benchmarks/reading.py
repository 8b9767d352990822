"""Reading tables, with their checks, against `pandas.read_csv` with the labels as its index, and without."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from command_line import curves
from timing import main, report, timed

import fdesign_cvx as fd


def against_pandas(job, frame, form=None, **options):
    form = form or {}
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "table.csv"), **form)
        ours, table = timed(partial(fd.read_table, path, **options), 5)
        labelled, plain = (timed(partial(pd.read_csv, path, index_col=index, **form), 5)[0] for index in (0, None))
    assert table.size == frame.select_dtypes(float).size
    report(
        job, ours, "pandas.read_csv", labelled, f"{ours / labelled:.1f} times as long; {ours / plain:.1f} with no index"
    )


def wide():
    against_pandas("Read a 5,000 x 1,000 CSV", curves(5000, 1000).round(4))
    european = {"sep": ";", "decimal": ",", "encoding": "cp1252"}
    against_pandas("Read 2,000 x 1,000, European", curves(2000, 1000).round(4).add_suffix(" µg"), european)
    against_pandas("Read 50 x 20,000", curves(50, 20_000).round(4))


def with_ids(frame):
    """Yield a table with its rows named in each usual way."""
    count = len(frame)
    yield "names", frame
    yield "numbers", frame.set_axis(pd.RangeIndex(1001, 1001 + count, name="curve"))
    yield (
        "hashes",
        frame.set_axis(
            pd.Index(np.random.default_rng(0).integers(2**47, size=count), name="curve").map("{:012x}".format)
        ),
    )


def tall():
    for rows in 100_000, 500_000:
        for kind, frame in with_ids(curves(rows, 10).round(4)):
            against_pandas(f"Read {rows:,} x 10, labelled by {kind}", frame)


def long():
    for functions in 2000, 10_000:
        for kind, frame in with_ids(curves(functions, 200).round(4)):
            records = frame.melt(var_name="dose", ignore_index=False)
            against_pandas(f"Read and pivot {len(records):,} records, by {kind}", records, long="curve,dose,value")


if __name__ == "__main__":
    main(wide, tall, long)
