"""A saved pipeline receives a data file in the form that it was trained on."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

from svmqp import formats
from svmqp.formats.dataset import FrameSchema
from tests.support.saved_pipelines import FEATURE_NAMES, fit_customer_pipeline, make_customer_table

VERIFY = "verify train.csv model.joblib --trust-pickle"
TABLE = make_customer_table()
TEST_TABLE = make_customer_table(20, seed=1)


def save_model(model):
    joblib.dump(model, "model.joblib")
    return model


def read_frame(text, **schema_fields):
    Path("table.csv").write_text(text, encoding="utf-8")
    return formats.read_data("table.csv", schema=FrameSchema(**schema_fields)).X


@pytest.mark.parametrize(
    "write_table",
    [
        lambda table, path: table.to_csv(path),
        lambda table, path: table.to_csv(path, index=False, header=False),
        lambda table, path: table.reset_index().to_csv(path),
        lambda table, path: table.iloc[:, ::-1].assign(remark="a, b").to_csv(path, sep=";", decimal=","),
        lambda table, path: Path(path).write_text("Export\n\n" + table.to_csv(sep="\t"), "utf-8-sig"),
    ],
    ids=["index", "no-header", "two-indexes", "reordered", "title"],
)
def test_verify_pipeline_on_table_gives_its_test_score(write_table, run_svmqp_json):
    pipeline = save_model(fit_customer_pipeline(TABLE))
    write_table(TABLE, "train.csv")
    write_table(TEST_TABLE, "test.csv")

    record = run_svmqp_json(f"{VERIFY} --test test.csv")

    assert record["status"] == "pass"
    assert record["figures"]["test_score"] == pipeline.score(TEST_TABLE[FEATURE_NAMES], TEST_TABLE["churn"])


@pytest.mark.parametrize("labels", [[False, True], [3, 7], ["0", "1"], [" no", " yes"]], ids=str)
def test_verify_pipeline_labels_of_any_type_pass(labels, run_svmqp):
    table = TABLE.assign(churn=TABLE["churn"].map(dict(zip(["no", "yes"], labels, strict=True))))
    save_model(fit_customer_pipeline(table))
    table.to_csv("train.csv")

    assert run_svmqp(VERIFY).exit_code == 0


def test_verify_pipeline_with_encoded_labels_takes_label_option(run_svmqp):
    save_model(fit_customer_pipeline(TABLE.assign(churn=(TABLE["churn"] == "no").astype(int))))
    TABLE.to_csv("train.csv")

    assert run_svmqp(f"{VERIFY} --label no=1 --label yes=0").exit_code == 0


def test_verify_pipeline_fitted_on_whole_table_finds_target(run_svmqp):
    save_model(fit_customer_pipeline(TABLE).fit(TABLE, TABLE["churn"]))
    TABLE.to_csv("train.csv")

    assert run_svmqp(VERIFY).exit_code == 0


def test_verify_unreadable_model_is_reported_with_table_error(run_svmqp):
    TABLE.to_csv("train.csv")

    assert "absent.onnx: cannot be read" in run_svmqp("verify train.csv absent.onnx").stderr


def test_verify_regression_pipeline_passes(run_svmqp):
    table = TABLE.assign(churn=np.sin(TABLE["age"]))
    save_model(fit_customer_pipeline(table, SVR()))
    table.to_csv("train.csv")

    assert run_svmqp(VERIFY).exit_code == 0


def test_verify_one_class_pipeline_needs_no_target(run_svmqp):
    save_model(fit_customer_pipeline(TABLE, OneClassSVM(tol=1e-6)))
    TABLE[FEATURE_NAMES].to_csv("train.csv")

    assert run_svmqp(VERIFY).exit_code == 0


@pytest.mark.parametrize(
    ("table", "expected_message"),
    [
        (TABLE.drop(columns="city"), "lacks columns that the model takes: 'city'"),
        (TABLE[FEATURE_NAMES], "has only the model's features"),
        (TABLE.assign(active=TABLE["churn"]), "which of 'churn', 'active' is the target"),
    ],
    ids=["missing-feature", "missing-target", "two-targets"],
)
def test_verify_pipeline_on_unsuitable_table_names_cause(table, expected_message, run_svmqp):
    save_model(fit_customer_pipeline(TABLE))
    table.to_csv("train.csv", index=False)

    assert expected_message in run_svmqp(VERIFY).stderr


def test_verify_pipeline_fitted_on_array_takes_missing_values(run_svmqp):
    table = TABLE.drop(columns="city")
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), SVC())
    save_model(pipeline.fit(table[["age", "income"]].to_numpy(), table["churn"]))
    table.to_csv("train.csv")

    assert run_svmqp(VERIFY).exit_code == 0


@pytest.mark.parametrize("is_sparse", [True, False])
def test_verify_pipeline_on_libsvm_text_passes(is_sparse, run_svmqp):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(40, 60)) * (generator.random((40, 60)) < 0.05)
    X[:, -1] = 0
    dump_svmlight_file(X, np.arange(40) % 2, "train.csv", zero_based=False)
    X, y = load_svmlight_file("train.csv", n_features=60)
    if is_sparse:
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        save_model(make_pipeline(MaxAbsScaler(), SVC()).fit(X, y))
    else:
        save_model(make_pipeline(StandardScaler(), SVC()).fit(X.toarray(), y))

    assert run_svmqp(f"{VERIFY} --test train.csv").exit_code == 0


@pytest.mark.parametrize(("separator", "header"), [(",", True), ("\t", False)])
def test_verify_text_pipeline_passes(separator, header, run_svmqp):
    generator = np.random.default_rng(0)
    texts = [" ".join(generator.choice(["win", "cash", "hello,", "lunch", "now"], 5)) for _ in range(30)]
    table = pd.DataFrame({"kind": ["spam" if "win" in text else "ham" for text in texts], "message": texts})
    save_model(make_pipeline(TfidfVectorizer(), SVC()).fit(table["message"], table["kind"]))
    table.to_csv("train.csv", sep=separator, header=header, index=False)

    assert run_svmqp(f"{VERIFY} --test train.csv").exit_code == 0


def test_verify_pipeline_on_table_without_numbers_passes(run_svmqp):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.choice(["poor", "average"], (40, 3)), columns=["rating", "food", "view"])
    table.iloc[-1] = "average"
    save_model(make_pipeline(OneHotEncoder(), SVC()).fit(table[["food", "view"]], table["rating"]))
    table.to_csv("train.csv", sep=";", index=False)

    assert run_svmqp(VERIFY).exit_code == 0


def test_read_data_with_schema_gives_types_of_pandas():
    text = "n,x,flag,maybe,word,date,target\n5,0.5,True,True,?,2020-01-02,0\n2,,False,,NA,2020-01-03,1\n"
    text += "4,1.5,True,False,red,2020-01-04,1\n"

    frame = read_frame(text)

    pd.testing.assert_frame_equal(frame, pd.read_csv("table.csv").drop(columns="target"))


@pytest.mark.parametrize(
    ("cell", "categories", "expected"),
    [(" red", {" red"}, " red"), ("NA", {"NA"}, "NA"), ("?", {"red"}, np.nan), ("007", {"007"}, "007")],
)
def test_read_data_word_follows_categories_of_model(cell, categories, expected):
    frame = read_frame(f"word,x,target\n{cell},1,0\n{cell},5,1\n", categories={"word": categories})

    np.testing.assert_equal(frame["word"].iloc[0], expected)


def test_read_data_texts_with_one_comma_each_are_split_at_semicolons():
    frame = read_frame(
        "kind;message\n" + "ham;hello, you\nspam;win, now\n" * 3, is_text=True, classes=("ham", "spam")
    )

    assert frame["message"].tolist() == ["hello, you", "win, now"] * 3


@pytest.mark.parametrize("header", [",age,plan,churn\n", ""])
@pytest.mark.parametrize("feature_names", [("age", "plan"), ()])
def test_read_data_first_row_with_missing_number_is_data(header, feature_names):
    rows = "a,,team,no\nb,31.5,free,yes\nc,47.5,team,no\nd,20.5,free,yes\n"

    assert read_frame(header + rows, feature_names=feature_names).index.tolist() == ["a", "b", "c", "d"]


def test_read_test_data_word_column_of_digits_stays_words():
    Path("train.csv").write_text("code,x,target\na,1,0\n7,5,1\n")
    Path("test.csv").write_text("code,x\n7,2\n")
    training = formats.read_data("train.csv", schema=FrameSchema())

    assert formats.read_test_data("test.csv", training).X["code"].tolist() == ["7"]
