from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.calibration import tables
from pilotfish.calibration.tables import read_table
from pilotfish.firmware_bridge.errors import PilotfishError

CLEAN = "t (s),u (m/s)\n0,-1.5\n1,0.25\n2,1200.5\n3,4\n"
ROWS = CLEAN.split("\n", 1)[1]
AS_SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "european": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 't,u\n0,"-1,5"\n1,"0,25"\n2,"1200,5"\n3,4\n',
    "tabs under a typed header": "t,u\n" + ROWS.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "    "),
    "title and footer": f"Pool trial\nDate,today\n\n{CLEAN}\nTotal,1203.25\nMeasured twice\n",
    "units row": "T,U\ns,m/s\n" + ROWS,
    "other units": "Time [ms],u_cm_per_s\n0,-150\n1000,25\n2000,120050\n3000,400\n",
    "comments and gaps": "# t,u\n" + ROWS.replace("\n1,", "\n,\n# rested\n1,"),
    "a total beside the numbers": "step,t,u\n1,0,-1.5\n2,1,0.25\n3,2,1200.5\n4,3,4\nSum,6,1203\n",
    "header repeated": CLEAN.replace("\n2,", "\nt (s),u (m/s)\n2,"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "typographic minus": CLEAN.replace("-", "−"),
}


def read(text):
    Path("table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    table = read_table("table.csv")
    return [
        table.quantity(table.find("t", "time"), {"": 1, "s": 1, "ms": 1e-3}),
        table.quantity(table.find("u"), {"": 1, "m/s": 1, "cm/s": 0.01}),
    ]


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form):
    np.testing.assert_allclose(read(AS_SAVED[form]), [[0, 1, 2, 3], [-1.5, 0.25, 1200.5, 4]])


@given(
    st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=8),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", ".")]),
    st.sampled_from([".4f", ".6e"]),
)
def test_numbers_survive_any_separator_and_decimal_mark(values, marks, form):
    separator, point = marks
    cells = [format(value, form) for value in values]
    rows = (f"{t}{separator}{cell.replace('.', point)}\n" for t, cell in enumerate(cells))
    assert read(f"t{separator}u\n" + "".join(rows))[1].tolist() == list(map(float, cells))


@given(st.text('tu01,;.-e \n"#(', max_size=60))
def test_any_text_gives_numbers_or_a_message(text):
    Path("table.csv").write_text(text)
    try:
        table = read_table("table.csv")
        assert all(len(table.numbers(column)) == len(table.rows) for column in range(table.width))
    except PilotfishError as error:
        assert "table.csv" in str(error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("-1.5", "about 2"), "line 2, column 2 .*'about 2' is not a number"),
        (CLEAN.replace("3,4", "3,4o"), "line 5"),
        ("t;u\n0;1,100\n1;1,200\n2;1,300\n", "'1,100' can be read two ways"),
        ("t;u\n0;1.100\n1;2,5\n2;3,5\n", "'1.100' can be read two ways"),
        (CLEAN.replace("1200.5", '"1,200.5"'), "line 4, .*mark for thousands"),
        ("t;u\n0;1 100\n1;1 200\n2;1 300\n", "line 2, .*mark for thousands"),
        ("t,u\n0,-150 cm/s\n1,25 cm/s\n2,40 cm/s\n", "'-150 cm/s' is not a number.* no unit"),
        ("t,u\n0 s,-150 cm/s\n1 s,25 cm/s\n2 s,40 cm/s\n", "units in the header only"),
        (CLEAN.replace("\n2,", "\nt (ms),u\n2,"), "line 4, column 1"),
        (CLEAN.replace(".", ","), "more values than the header"),
        (CLEAN.replace("m/s", "knots"), "must state one of these units"),
        (CLEAN.replace("t (s)", "u"), "Keep one"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("t,u\n", "no table of numbers"),
    ],
)
def test_what_cannot_be_read_surely_is_refused_with_its_cause(text, cause):
    with pytest.raises(PilotfishError, match=cause):
        if "Keep one" in cause:
            Path("twice.csv").write_text(text)
            read_table("twice.csv").find("u")
        read(text)


def test_a_table_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 9)
    with pytest.raises(PilotfishError, match="more than 9 cells"):
        read(CLEAN)


def test_a_damaged_workbook_is_refused():
    Path("table.xlsx").write_text(CLEAN)
    with pytest.raises(PilotfishError, match="cannot be opened as a workbook"):
        read_table("table.xlsx")
