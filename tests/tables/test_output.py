"""No file of the user's is lost, and what we write opens as it should."""

import os
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.tables.output import write_bytes
from fdesign_cvx.tables.spreadsheet import sheet_cell, write_columns

PLAN = fd.plan(fd.LinearClass.from_formula("wood * load", fd.candidate_grid(wood=["oak", "ash"], load=[0, 2, 4])), 6)
UNSTAMPED = Path(__file__).parents[1] / "data" / "format_1" / "blank_runs.csv"


def assert_kept(path):
    before = path.read_bytes()
    with pytest.raises(fd.InputError, match="overwrite=True"):
        fd.save_design(PLAN, path)
    assert path.read_bytes() == before
    fd.save_design(PLAN, path, overwrite=True)
    assert path.read_bytes() != before


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json"])
def test_our_own_file_is_replaced_and_keeps_its_mode(suffix, tmp_path):
    fd.save_design(PLAN, path := tmp_path / f"runs{suffix}")
    path.chmod(0o600)
    mode = path.stat().st_mode
    fd.save_design(PLAN, path, seed=1)
    assert (path.stat().st_mode, list(tmp_path.iterdir())) == (mode, [path])


EDITS = {
    "a setting": lambda data: data.replace(b",4,", b",3,", 1),
    "another candidate": lambda data: data.replace(b"2,oak,4", b"5,ash,4", 1),
    "an observation": lambda data: data.replace(b",0,", b",0,7.5", 1),
    "a note": lambda data: data + b"ask Kim about the oak,\r\n",
    "a column": lambda data: data.replace(b"observation", b"observation,note"),
    "a heading": lambda data: data.replace(b"load", b"load (kN)"),
    "a run less": lambda data: b"".join(data.splitlines(True)[:-1]),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_sheet_is_kept(edit, tmp_path):
    fd.save_design(PLAN, path := tmp_path / "runs.csv")
    written = path.stat()
    data = path.read_bytes()
    path.write_bytes(EDITS[edit](data))
    os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))  # some editors keep the time
    assert path.read_bytes() != data
    assert_kept(path)


def test_a_blank_sheet_without_our_stamp_is_kept(tmp_path):
    shutil.copyfile(UNSTAMPED, path := tmp_path / "runs.csv")
    assert_kept(path)


def test_a_file_is_kept_however_its_path_is_spelt(tmp_path):
    (path := tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(fd.InputError, match="overwrite=True"):
        fd.save_design(PLAN, tmp_path / "absent" / ".." / "runs.csv")
    assert path.read_text() == "mine"


def test_no_sheet_is_written_that_could_not_be_read_back(tmp_path):
    plan = fd.plan(fd.FiniteClass(pd.DataFrame(np.eye(3), columns=[5, 5, 10])), 3, max_per_point=1)
    with pytest.raises(fd.InputError, match="points named 5"):
        fd.save_design(plan, tmp_path / "runs.csv")


def test_a_workbook_with_only_a_comment_is_kept(tmp_path):
    fd.save_design(PLAN, path := tmp_path / "runs.xlsx")
    book = openpyxl.load_workbook(path)
    book.active["A2"].comment = openpyxl.comments.Comment("started late", "Kim")
    book.save(path)
    assert_kept(path)


def test_a_read_only_file_is_kept_and_an_empty_one_is_not(tmp_path):
    (path := tmp_path / "file").touch()
    write_bytes(path, b"one")
    path.chmod(0o444)
    with pytest.raises(fd.InputError, match="read-only"):
        write_bytes(path, b"two")
    assert path.read_bytes() == b"one"


CONVERTED = ["5%", "TRUE", "false", "MARCH1", "SEPT2", "1-Dec", "1 Jan 2020", "3 PM", "1/2", "1e5", "$5", "(5)", ".5"]
CONVERTED += [" 7", "#N/A", "=A1", "+1", "-", "@x", "12:30", "007", "2020-01-02"]


def test_only_text_that_a_spreadsheet_converts_is_guarded():
    assert [text for text in CONVERTED if sheet_cell(text) != "'" + text] == []
    assert [
        text for text in ("5 mg", "day 1", "x_001", "May", "E1", "T2", "4a", "p53") if sheet_cell(text) != text
    ] == []


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    write_columns(path := tmp_path / "cells.xlsx", {"=name": CONVERTED, "size": np.arange(len(CONVERTED)) / 4})
    names, sizes = openpyxl.load_workbook(path).active.iter_cols()
    assert [(cell.value, cell.data_type) for cell in names] == [(text, "s") for text in ["=name", *CONVERTED]]
    assert [cell.value for cell in sizes[1:4]] == [0, 0.25, 0.5]


def test_a_sheet_is_in_the_order_of_the_plans_own(tmp_path):
    fd.save_design(PLAN, path := tmp_path / "runs.csv", seed=3)
    pd.testing.assert_frame_equal(pd.read_csv(path, index_col="run")[["wood", "load"]], PLAN.run_sheet(3))
