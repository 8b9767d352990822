import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import fdesign_cvx as fd


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (pd.DataFrame({"a": [1, 2], "b": [3, np.nan]}, index=["p", "q"]), "nan in row 'q', column 'b'"),
        ([[0, np.inf], [1, 2]], "inf in row '0', column '1'"),
        (pd.DataFrame({"name": ["p", "q"], "b": [3, 4]}), "'p' in row '0', column 'name'"),
        (np.ma.masked_equal([[0, 1], [9, 2]], 9), "row '1', column '0'"),
        ([[1, 2], [3]], "differ in length"),
        ([1, 2, 3], r"shape \(3,\)"),
        ([[1j, 2]], "real number"),
    ],
)
def test_bad_tables_name_the_place(values, message):
    with pytest.raises(fd.InputError, match=message):
        fd.FiniteClass(values)


@pytest.mark.parametrize(("dtype", "offset"), [(bool, 0), (np.uint8, 254), (np.int64, 2**62), (np.float32, 2**23)])
def test_every_dtype_is_exact(dtype, offset):
    table = (np.eye(5, dtype=np.int64) + offset).astype(dtype)
    assert fd.solve(fd.FiniteClass(table)).value == pytest.approx(2.5)


def test_targets_are_matched_by_row_label():
    values = pd.DataFrame([[0, 1], [1, 3], [4, 2]], index=["p", "q", "r"])
    shuffled = fd.FiniteClass(values, targets=values.iloc[::-1])
    assert np.array_equal(shuffled.targets, values)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_mapped_table_is_used_in_place(tmp_path, dtype):
    np.save(tmp_path / "table.npy", np.eye(600, dtype=dtype))
    mapped = np.load(tmp_path / "table.npy", mmap_mode="r")
    assert np.shares_memory(fd.FiniteClass(mapped).values, mapped)


def test_too_many_functions_are_refused_with_an_estimate():
    with pytest.raises(fd.InputError, match="pairs; the limit is"):
        fd.FiniteClass(np.zeros((2_000_001, 1), np.float32))


def test_a_huge_sparse_table_is_refused_before_it_is_filled_in():
    with pytest.raises(fd.InputError, match=r"80\.0 GB"):
        fd.FiniteClass(scipy.sparse.eye_array(100_000))


@pytest.mark.parametrize(("make", "value"), [(fd.FiniteClass, 2), (fd.LinearClass, 4)])
@pytest.mark.parametrize("wrap", [np.asarray, lambda table: pd.DataFrame(table, copy=False)])
def test_later_changes_to_a_small_table_do_not_reach_the_class(make, value, wrap):
    functions = make(wrap(table := np.eye(4)))
    table[:] = np.nan
    assert fd.solve(functions).value == pytest.approx(value)


def test_the_summary_says_where_all_the_functions_agree():
    assert "agree at 0, so" in str(fd.solve(fd.FiniteClass([[0, 1], [0, 2]])))
    assert "agree at" not in str(fd.solve(fd.FiniteClass([[0, 1], [1, 3], [0, 2]])))
