import io
import itertools
import json

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.arrays import COPIED_CELLS

CLEAN = "curve,low,mid,high\na,0.5,-1.25,1234.5\nb,1.5,2.25,2234.25\nc,0.25,3.5,1534.75\n"
NUMBERS = [[0.5, -1.25, 1234.5], [1.5, 2.25, 2234.25], [0.25, 3.5, 1534.75]]
BODY = CLEAN.partition("\n")[2]


def random_table(rng, rows, columns, points="day {}"):
    values = rng.normal(size=(rows, columns)).round(rng.integers(2, 9)) * rng.choice([1, 1000]) + 0.0625
    names = pd.Index(["Zoë", "NA", 'the "x", y; z', *(f"f{k}" for k in range(rows - 3))], name="curve")
    return pd.DataFrame(values, names, [points.format(5 * k) for k in range(columns)])


@pytest.mark.parametrize("seed", range(60))
def test_a_table_in_any_ordinary_form_reads_back(seed, read):
    rng = np.random.default_rng(seed)
    frame = random_table(rng, rng.choice([4, 9, 700]), rng.integers(3, 12), rng.choice(["day {}", "{}", "{} µg"]))
    separator, decimal = [(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), ("|", ".")][rng.integers(6)]
    header, index = rng.random(2) < 0.8
    header &= index or not frame.columns[0].isdigit()
    lines = frame.to_csv(
        sep=separator, decimal=decimal, header=header, index=index, quoting=int(rng.integers(2))
    ).split("\n")
    lines.insert(rng.integers(2, len(lines)), rng.choice(["", "  ", separator * 2]))
    lines[:0] = [[], ["Trial 7", ""], ["# Exported: 2024-01-02", "# by the reader"]][rng.integers(3)]
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])

    table = read(rng.choice(["\n", "\r\n", "\r"]).join(lines).encode(encoding))

    np.testing.assert_allclose(table, frame, rtol=1e-14)
    assert list(table.index) == list(frame.index if index else range(len(frame)))
    assert list(map(str, table.columns)) == list(map(str, frame.columns if header else range(frame.shape[1])))


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Report,,,\n,,,\n" + CLEAN + ",,,\n",
        "Operator,Ann\nPlate,7\n\n" + CLEAN,
        ",Response,,\n" + CLEAN,
        CLEAN.replace("high\n", "high\n,mg,mg,µg\n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("curve,", ""),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234").replace("2234", "2\xa0234"),
        CLEAN.replace("0.25", "25%"),
        CLEAN.replace("\nc,", "\ncurve,low,mid,high\nc,"),
        CLEAN.replace("\n", ",fine\n").replace("high,fine", "high,remark"),
        CLEAN + "Total,2.25,4.5,5003.5\nMean,0.75,1.5,1667.83\n",
        CLEAN + "\nSource: the archive\n",
        CLEAN + "\nNotes\nBy Ann, and Bo\n",
        CLEAN + "Mean,0.75,1.5,1667.8\nSEM,0.38,1.42,296.2\nN,3,3,3\n",
        "".join(f"Setting {k},{k}\n" for k in range(80)).replace(",", ": ") + CLEAN,
        CLEAN.replace("high\n", "high\n,1,10,100000\n"),
        CLEAN.replace("high\n", "high\nconc (µM),0.1,0.3,1\n"),
        CLEAN.replace("high\n", "high\n:--,--:,--:,--:\n").replace(",", " | "),
        "```\n" + CLEAN + "```\n",
    ],
)
def test_what_surrounds_the_numbers_does_not_change_them(text, read):
    table = read(text)
    assert table.to_dict("split") == {"index": list("abc"), "columns": ["low", "mid", "high"], "data": NUMBERS}


def test_other_formats(tmp_path, read):
    frame = random_table(np.random.default_rng(0), 6, 4)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="notes", header=False, index=False)
        frame.to_excel(book, sheet_name="data", startrow=2, startcol=1)
    frame.to_parquet(tmp_path / "t.parquet")
    rows = frame.reset_index().to_dict("records")
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "t.json").write_text(json.dumps(rows))
    for name in "t.xlsx", "t.parquet", "t.jsonl", "t.json":
        pd.testing.assert_frame_equal(fd.read_table(tmp_path / name), frame, check_index_type=False)
    np.savetxt(tmp_path / "t.txt", frame)
    np.testing.assert_allclose(fd.read_table(tmp_path / "t.txt"), frame, rtol=1e-14)
    assert read("[1, 2.5]\n[4, 0.5]\n", "t.jsonl").to_numpy().tolist() == [[1, 2.5], [4, 0.5]]


def test_an_array_is_mapped_not_copied(tmp_path):
    np.save(tmp_path / "t.npy", values := np.arange(3 * COPIED_CELLS, dtype=np.float32).reshape(3, -1))
    held = fd.FiniteClass(fd.read_table(tmp_path / "t.npy")).values
    np.testing.assert_array_equal(held, values, strict=True)
    while not isinstance(held, np.memmap):
        held = held.base
    np.save(tmp_path / "small.npy", np.ones((4, 3)))
    assert fd.read_table(tmp_path / "small.npy", exclude="1", transpose=True).shape == (2, 4)


def test_a_pickled_array_is_not_loaded(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[{}]]))
    with pytest.raises(fd.InputError, match="t.npy cannot be read"):
        fd.read_table(tmp_path / "t.npy")


@pytest.mark.parametrize("rows", [3, 2000])
def test_standard_input(rows, monkeypatch):
    frame = random_table(np.random.default_rng(0), rows, 4)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(frame.to_csv().encode("utf-8-sig"))))
    pd.testing.assert_frame_equal(fd.read_table("-"), frame)


TALL = 12_000
IDS = {
    "names": [f" curve {k} " for k in range(TALL)],
    "padded": [f"{k:06}" for k in range(TALL)],
    "hashes": [f"{k * 2654435761 % 2**32:08x}" for k in range(1, TALL + 1)],
    "dates": list(pd.date_range("1980-01-01", periods=TALL).astype(str)),
}


@pytest.mark.parametrize("kind", IDS)
def test_many_ids_are_kept_as_written(kind, read):
    frame = pd.DataFrame(np.random.default_rng(0).random((TALL, 3)), pd.Index(IDS[kind], name="id"), [0, 5, 10])
    table = read(frame[:9000].to_csv() + frame[9000:].to_csv())
    assert list(table.index) == [name.strip() for name in IDS[kind]]
    np.testing.assert_array_equal(table, frame)


def test_many_ids_meet_again(read):
    frame = pd.DataFrame(np.random.default_rng(0).random((TALL, 2)), pd.Index(IDS["names"], name="id"), ["x1", "x2"])
    records = frame.melt(var_name="x", ignore_index=False)
    np.testing.assert_array_equal(read(records.to_csv(), long="id,x,value"), frame)
    with pytest.raises(fd.InputError, match="column 4 starts a second table"):
        read(frame.assign(again=frame.index, x3=0.5).to_csv())


@pytest.mark.parametrize(
    ("text", "number"),
    [("-1.5e-3", -0.0015), ("+2E+2", 200), ("1 234.5", 1234.5), ("1'234'567", 1234567), ("-$5", -5), ("12.5 %", 0.125)],
)
def test_each_spelling_of_a_number(text, number, read):
    assert read(f"name;x;y\na;{text};0.5\nb;0.25;1.5\n", columns="*").iloc[0, 0] == number


def test_a_workbook_with_two_tables_asks_which(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for size, name in enumerate(["May", "June"], 4):
            random_table(np.random.default_rng(0), size, 3).to_excel(book, sheet_name=name)
    with pytest.raises(fd.InputError, match="May, June.*sheet"):
        fd.read_table(tmp_path / "t.xlsx")
    assert len(fd.read_table(tmp_path / "t.xlsx", sheet="June")) == 5


def test_a_spreadsheet_error_is_named(tmp_path):
    pd.DataFrame({"x": [1, 2], "y": [3, "#DIV/0!"]}).to_excel(tmp_path / "t.xlsx")
    with pytest.raises(fd.InputError, match="row 3.*column 3.*#DIV/0!"):
        fd.read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["\N{MINUS SIGN}", "Юлия", "65 ℃", "Zoë"])
def test_utf8_is_never_taken_for_a_code_page(name, read):
    assert read(CLEAN.replace("\nb,", f"\n{name},")).index[1] == name


def test_another_code_page(read):
    assert read(CLEAN.replace("\nb,", "\nЮлия,").encode("cp1251"), encoding="cp1251").index[1] == "Юлия"


@pytest.mark.parametrize(
    ("text", "index", "columns"),
    [
        ("model,data,x1,x2\nm,a,1.5,2\nm,b,3,1.5\n", [("m", "a"), ("m", "b")], ["x1", "x2"]),
        ("id,x1,x2\n17,1.5,2\n4,3,1.5\n", [17, 4], ["x1", "x2"]),
        ("id,x1,x2\n007,1.5,2\n7,3,1.5\n", ["007", "7"], ["x1", "x2"]),
        (",0,1\n0,1.5,2\n1,3,1.5\n", [0, 1], [0, 1]),
        ("x1,x2,name\n1.5,2,a\n3,1.5,b\n", ["a", "b"], ["x1", "x2"]),
        ("gene,0,5,10,25\ng1,0.3,1.4,1.6,1.7\ng2,0.1,0.5,0.9,1.2\n", ["g1", "g2"], [0, 5, 10, 25]),
        ("850,852,854\n0.31,0.42,0.45\n0.37,0.33,0.56\n", [0, 1], [850, 852, 854]),
        ("id,x,y\n1E1,1.5,2\n2E1,3,1.5\n", ["1E1", "2E1"], ["x", "y"]),
        ("name,1.1,1.10\na,1,0\nb,0,0\n", ["a", "b"], ["1.1", "1.10"]),
        ("name,q1,q2\na,TRUE,FALSE\nb,true,true\n", ["a", "b"], ["q1", "q2"]),
        ("dose,0,0,5\na,1,2,3\nb,2,1,4\n", ["a", "b"], [0, 0, 5]),
        ("# x y\n1.5 2\n2.5 1\n", [0, 1], ["x", "y"]),
        ('{"id": "a", "v": [1, 2]}\n{"id": "b", "v": [3, 1]}', ["a", "b"], ["v.0", "v.1"]),
        ("0,0,0\n1,-3,2\n", [0, 1], [0, 1, 2]),
        ('"name" "x" "y"\n"1" "a" 1.5 2\n"2" "b" 3 1.5\n', [(1, "a"), (2, "b")], ["x", "y"]),
        ('"x" "y"\n"3" 1.5 2\n"7" 3 1.5\n', [3, 7], ["x", "y"]),
        (",dose,dose,dose\ncurve,0,5,10\na,0.1,0.5,0.6\nb,0.2,0.3,0.9\n", ["a", "b"], [0, 5, 10]),
        ("Gain,1\n" * 9 + "\nw,x,y,z\n" + "0.5,1.5,1,2\n" * 3, [0, 1, 2], list("wxyz")),
        ("x\n1\n2.5\n", [0, 1], ["x"]),
        ("name,x,y\na,1,2\n", ["a"], ["x", "y"]),
    ],
)
def test_labels(text, index, columns, read):
    table = read(text)
    assert (list(table.index), list(table.columns)) == (index, columns)


def test_transposed_with_numbers_for_points(read):
    table = read("time,a,b\n0,1.5,2.5\n0.5,3.5,1.5\n4,0.1,0.2\n", transpose=True)
    assert (list(table.index), list(table.columns), table.loc["b", 0.5]) == (["a", "b"], [0, 0.5, 4], 1.5)


def test_long_form_keeps_the_order_met_and_its_labels(read):
    codes, doses = [f"{k:03}" for k in range(900, 0, -1)], [10.0, 0.5, 2.0]
    rows = "".join(f"{code},{dose},{int(code) * dose}\n" for dose, code in itertools.product(doses, codes))
    table = read("Curve,Dose,Y\n" + rows, long="curve,dose,y")
    assert (list(table.index), list(table.columns)) == (codes, doses)
    np.testing.assert_array_equal(table, np.outer(range(900, 0, -1), doses))
    table = read("m,d,x,y\na,p,1,5\na,q,1,6\na,p,2,7\na,q,2,8\n", long=("m+d", "x", "y"))
    assert table.to_dict("index") == {("a", "p"): {1: 5, 2: 7}, ("a", "q"): {1: 6, 2: 8}}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("2.25", ""), {}, r"row 3 \(b\), column 3 \(mid\) is empty"),
        (CLEAN.replace("0.5", "n/a"), {}, r"row 2 \(a\), column 2 \(low\) holds 'n/a'"),
        (CLEAN.replace("0.5,-1.25", "<1,<2").replace("curve", ""), {}, r"row 2 \(a\), column 2 \(low\) holds '<1'"),
        (CLEAN.replace("0.5,-1.25,1234.5", "NA,NA,NA"), {}, r"row 2 \(a\)"),
        (CLEAN + BODY * 100 + "z,1,2,12\0\0" + "34\n", {}, "damaged"),
        (CLEAN.replace("3.5", "inf"), {}, "holds 'inf'"),
        (CLEAN.replace(",2234.25", ""), {}, r"row 3 \(b\), column 4 \(high\) is empty"),
        (CLEAN.replace("2234.25", "2234,25"), {}, "row 3, column 5 holds '25'"),
        (CLEAN + BODY * 1000 + "z,1,2,3,4\n", {}, "row 3005, column 5 holds '4'"),
        (CLEAN + BODY * 1000 + "\nz,1,?,3\n", {}, r"row 3006 \(z\), column 3 \(mid\) holds '\?'"),
        (CLEAN + "d,1,2,3,4,5\n", {}, "row 5, column 5 holds '4'"),
        ("name,x,y\na,1,ND\nb,2,ND\nc,3,0.5\n", {}, "holds 'ND'"),
        ("name,x,y\na,1,NA\nb,2,NA\n", {}, "holds 'NA'"),
        ("name,x1,x2,x3\na,1,,2\nb,2,,1\n", {}, r"\(x2\) is empty"),
        ('{"a": {"r": 1}, "b": {"r": 2}}', {}, "JSON, but not a table"),
        (CLEAN.replace("\nc,", '\n"c,'), {}, "quote left open"),
        ("name,x1,x2\na,1 mg,2\nb,3 mg,4\n", {}, "holds '1 mg'"),
        ("name,x\na,about 1.5\nb,2\nc,3\n", {}, "holds 'about 1.5'"),
        (CLEAN, {"columns": "x_*"}, "no column matches 'x_\\*'; the columns are curve, low"),
        (CLEAN, {"exclude": "*"}, "leaves nothing"),
        (CLEAN, {"long": "curve,dose,y"}, "no column 'dose'"),
        ("f,x,y\na,1,5\na,2,6\nb,1,7\n", {"long": "f,x,y"}, "'b' has no value at '2'"),
        ("f,x,y\na,1,5\na,1,6\nb,1,7\n", {"long": "f,x,y"}, "a has another value at 1"),
        (CLEAN, {"sheet": "May"}, "not a workbook"),
        ("a,b\n", {}, "no rows of data"),
        ("a,b\nc,d\n", {}, "no column of numbers"),
        ("", {}, "is empty"),
        ("\n \n", {}, "no table"),
        (bytes(range(256)), {}, "not a table"),
        (b"PK\x03\x04 cut short", {}, "not a workbook"),
        (b"PAR1 cut short", {}, "damaged Parquet"),
        ('{"a": 1}\n{"a": \n', {}, "line 2 is not JSON"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_is_named(text, options, message, read):
    with pytest.raises(fd.InputError, match=f"table.csv.*{message}"):
        read(text, **options)


def test_a_missing_file(tmp_path):
    with pytest.raises(fd.InputError, match="none.csv cannot be read"):
        fd.read_table(tmp_path / "none.csv")


@pytest.mark.parametrize("order", ["by function", "by point", "shuffled", "twice over"])
def test_a_large_long_file_in_any_order(order, tmp_path):
    rng = np.random.default_rng(0)
    ids = [f"{k:04x}" for k in range(3000)]  # some spell numbers
    table = pd.DataFrame(rng.uniform(size=(3000, 4)).round(4), ids, ["am", "noon", "pm", "night"])
    records = table.rename_axis("f").melt(var_name="x", ignore_index=False)
    orders = {
        "by function": records.sort_index(kind="stable"),
        "by point": records,
        "shuffled": records.sample(frac=1, random_state=0),
        "twice over": pd.concat([records[:6000].sort_index(), records[6000:].sort_index()]),
    }
    orders[order].to_csv(path := tmp_path / "long.csv")
    read = fd.read_table(path, long="f,x,value")
    assert list(read.index) == list(orders[order].index.unique())
    np.testing.assert_array_equal(read.loc[ids, table.columns], table)
