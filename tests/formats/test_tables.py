import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from svmqp import InputError, LimitError, formats
from svmqp.base import limits

TEXT = "size,cost,kind\n0.5,1200,cat\n-1.25,30,big dog\n2,4500.75,cat\n3,6,big dog\n"
X = [[0.5, 1200], [-1.25, 30], [2, 4500.75], [3, 6]]
Y = ["cat", "big dog"] * 2
FRAME = pd.read_csv(io.StringIO(TEXT))
GERMAN = TEXT.replace(",", ";").replace(".", ",")
BODY = TEXT.partition("\n")[2]
VARIANTS = {
    "plain": TEXT,
    "no header": BODY,
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", " | "),
    "spaces": TEXT.replace("big dog", '"big dog"').replace(",", "   "),
    "decimal commas": GERMAN,
    "quoted decimal commas": FRAME.to_csv(decimal=",", index=False),
    "thousands": TEXT.replace("1200", '"1,200"').replace("4500.75", '"4,500.75"'),
    "thousands with points": GERMAN.replace("1200", "1.200").replace("4500", "4.500"),
    "thousands with spaces": GERMAN.replace("1200", "1\u202f200"),
    "declared separator": "sep=;\n" + GERMAN,
    "windows": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "legacy encoding": TEXT.replace("size", "Größe").encode("cp1252"),
    "empty rows": "\n,,\n" + TEXT.replace("\n", "\n,,\n \n"),
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "title": "Pets of 2024\nExported,2024-05-01\n\n" + TEXT,
    "title as wide as the table": "Pets, sizes, prices\n" + TEXT,
    "padded title": "Pets;;\n;;\n" + GERMAN,
    "title and no header": "Pets\n" + BODY,
    "remarks": TEXT + "\nSource: a shop\n",
    "comments": '# "made, today\n' + TEXT + "# end\n",
    "commented header": "# " + TEXT,
    "repeated header": TEXT.replace("2,45", "size,cost,kind\n2,45"),
    "label case": TEXT.replace("0,cat", "0, Cat "),
    "minus sign": TEXT.replace("-", "−"),
    "pandas index": FRAME.to_csv(),
    "pandas index twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "pandas without names": FRAME.set_axis([0, 1, "target"], axis=1).to_csv(index=False),
    "id column": FRAME.assign(ID=["a1", "a2", "a3", "a4"]).to_csv(index=False),
    "R row names": '"size" "cost" "kind"\n' + FRAME.set_axis(list("1234")).to_csv(sep=" ", header=False),
    "label first": FRAME.rename(columns={"kind": "Class"})[["Class", "size", "cost"]].to_csv(index=False),
    "coordinates": TEXT.replace("size,cost", "x,y"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_syntax_variants_give_same_data(write_file, name):
    data = formats.read_data(write_file(VARIANTS[name]))
    assert (data.X.tolist(), data.y.tolist(), data.weights) == (X, Y, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no data"),
        ("a,b\n", "no row of numbers"),
        ("1\n2\n", "no column left"),
        (TEXT.replace("30", ""), "line 3: column 'cost' is empty"),
        (TEXT.replace("-1.25", "#N/A"), "line 3: column 'size' holds '#N/A', a missing value"),
        (BODY.replace("0.5", "NA"), "line 1: column 0 holds 'NA'"),
        (BODY.replace("0.5", "O.5"), "line 1: 'O.5' stands among numbers"),
        ("cat,,\ndog,1,2\ncat,3,4\n", "line 1"),
        (TEXT.replace("30", "3_0"), "line 3: .*not a finite number"),
        (TEXT.replace("30", "30%"), "line 3: .*without %"),
        (TEXT.replace("30", "1e999"), "line 3: .*too large"),
        (TEXT.replace("30,", ""), "line 3: has 2 cells, but the table has 3"),
        (TEXT.replace("30,", "3,0,"), "line 3: has 4 cells"),
        (TEXT.replace("0,big", '0,"big'), "line 3: .*closing quote"),
        (TEXT.replace("5,cat", "5,?"), "line 4: .*missing label"),
        (TEXT.replace("2,45", "Second batch\n2,45"), "line 4: 'Second batch' interrupts"),
        (FRAME.to_csv() + "Total,4.25,5736.75,cat\n", "line 6: .*summary"),
        ("a,b\n0,5,1\n1,5,-1\n", "line 1: the header has 2 names, but the rows have 3"),
        (GERMAN.replace("-1,25", "-1.25"), "line 3: .*decimal mark here is the comma"),
        ("a;y\n1.234;1\n987;-1\n", "line 2: .*--decimal"),
        ("a\ty\n1,234\t1\n987\t-1\n", "line 2: .*--decimal"),
        ("a;b;y\n0,5;1.234;1\n1,5;2.345;-1\n", "line 2: column 'b'.*--decimal"),
        ("0,1,2,3\n5,4,3,1\n2,2,2,0\n", "line 1: .*--header or --no-header"),
        ("".join(f"{k},0.{k},{k % 2}\n" for k in range(12)), "counts the rows.*--ignore 0"),
        ("kind,a,b\ncat,1,2\ndog,3,4\n", "line 2: column 'kind' .*--target"),
        ("label,a,class\n1,2,3\n", "could be the target; choose with --target"),
        ("a,kind,weight\n1,1,3\n", "which column is the target"),
        ("a,y,weights\n1,1,-3\n", "line 2: .*0 or more"),
        ("a,y\n1,a\n2,A\n3,b\n4,c\n", "line 3: .*one class or two"),
        ("t,a,y\n12:30,1,1\n12:45,2,0\n", "line 2: column 't' holds '12:30'"),
    ],
)
def test_invalid_or_ambiguous_table_error_names_cause(write_file, text, message):
    with pytest.raises(InputError, match=message):
        formats.read_data(write_file(text))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a,My Y,s\n1,2,3", {"target": "my_y", "weights": "S"}, ([[1]], [2], [3])),
        ("1,2,3,4", {"target": "0", "weights": -1, "ignore": [1]}, ([[3]], [1], [4])),
        ("y,a,Sample Weight\n1,2,3", {}, ([[2]], [1], [3])),
        ("weight,a,y\n1,2,3", {}, ([[1, 2]], [3], None)),
        ("x,y\n1,2", {}, ([[1]], [2], None)),
        ("x,y\n1,2", {"labelled": False}, ([[1, 2]], None, None)),
        ("a,label\n1,2", {"labelled": False}, ([[1]], [2], None)),
        ("a,y\nTRUE,false", {}, ([[1]], [0], None)),
        ("a,y\n1,-\n2,+", {}, ([[1], [2]], ["-", "+"], None)),
        ("1.234;1", {"decimal": "."}, ([[1.234]], [1], None)),
        ("1.234;1", {"decimal": ","}, ([[1234]], [1], None)),
        ("400,410\n1,2", {"header": True}, ([[1]], [2], None)),
        ("400,410,sugar\n1,2,3", {"target": "sugar"}, ([[1, 2]], [3], None)),
        ("0,1,2,3\n5,4,3,1", {"header": False}, ([[0, 1, 2], [5, 4, 3]], [3, 1], None)),
        ("0,1,2,3\n.5,4,3,1", {}, ([[0.5, 4, 3]], [1], None)),
        (
            "1\tclass 1\n2\tclass 2\n3\tclass 1",
            {},
            ([[1], [2], [3]], ["class 1", "class 2", "class 1"], None),
        ),
        ("0,5;cat;old\n1,5;cat;old", {"ignore": 2}, ([[0.5], [1.5]], ["cat", "cat"], None)),
        ("0,5 100,5\n1,5 200,5", {}, ([[0.5], [1.5]], [100.5, 200.5], None)),
        ("Run 7, again\n\ta\tb\n0\t1\t2\n1\t3\t4", {}, ([[1], [3]], [2, 4], None)),
        ("id, a, b, label\n1, 0.5, 12, cat\n2, 3, 4, dog", {}, ([[0.5, 12], [3, 4]], ["cat", "dog"], None)),
        ("0,5 cat\n1,5 dog", {}, ([[0.5], [1.5]], ["cat", "dog"], None)),
        ("a,y\n1,Yes\n2,no\n3,yes\n4,Yes", {}, ([[1], [2], [3], [4]], ["Yes", "no", "Yes", "Yes"], None)),
        ("index,y\n0.5,1\n0.7,2", {}, ([[0.5], [0.7]], [1, 2], None)),
        ("1,0.5,cat\n2,0.7,dog", {}, ([[1, 0.5], [2, 0.7]], ["cat", "dog"], None)),
    ],
)
def test_columns_get_expected_roles(write_file, text, options, expected):
    data = formats.read_data(write_file(text), **options)
    assert (
        tuple(None if array is None else array.tolist() for array in (data.X, data.y, data.weights))
        == expected
    )


def test_unknown_column_error_lists_header(write_file):
    with pytest.raises(
        InputError, match="no column 'knd' for --target; the header has 'size', 'cost', 'kind'"
    ):
        formats.read_data(write_file(TEXT), target="knd")


def test_description_lists_each_inference(write_file):
    assert formats.read_data(write_file("Pets\n" + FRAME.to_csv(sep=";", decimal=","))).description == (
        "CSV with semicolons, 4 rows, 2 features; column 'kind' is the target; line 1 is skipped as a title; "
        "column 0 is a row index and is left out; decimal commas"
    )


def test_row_limit_raises(write_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    for text in (TEXT, "1 1:1\n" * 4):
        with pytest.raises(LimitError, match="rows"):
            formats.read_data(write_file(text))


@settings(max_examples=10 * settings().max_examples)
@given(
    table=arrays(
        float,
        st.tuples(st.integers(1, 12), st.integers(2, 4)),
        elements=st.floats(allow_nan=False, allow_infinity=False)
        | st.sampled_from([0, 1, 2, 1.234, 1234, 0.5]),
    ),
    separator=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    header=st.booleans(),
    index=st.booleans(),
    title=st.sampled_from(["", "Results\n", "Run 7, second try\n\n"]),
    digits=st.sampled_from([None, "%.17g", "%.30e"]),
)
def test_pandas_csv_is_read_exactly_or_error_names_option(
    write_file, table, separator, decimal, header, index, title, digits
):
    frame = pd.DataFrame(table, columns=list("abcd")[: table.shape[1]])
    text = frame.to_csv(
        sep=separator, decimal=decimal, header=header, index=index and header, float_format=digits
    )
    try:
        data = formats.read_data(write_file((title if header and separator != " " else "") + text))
    except InputError as error:
        assert any(option in str(error) for option in ("--decimal", "--header", "--ignore", "--target")), text
    else:
        assert np.array_equal(np.column_stack([data.X, data.y]), table), text
