"""Graphs with any nodes before the SVM pass when they are intact, and never when a step is broken."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    PowerTransformer,
    StandardScaler,
)
from sklearn.svm import SVC, LinearSVC

from svmqp import InputError, verify_model
from svmqp.formats.models import onnx as onnx_format
from svmqp.models.onnx.rounding import estimate_column_errors
from tests.support.model_data import get_model_status
from tests.support.onnx_graphs import export_graph, get_svm_input_name, insert_node

LINEAR_OPTIONS = {"C": 1, "loss": "squared", "bias": "penalised"}
STEPS = {
    "min-max": [MinMaxScaler()],
    "pca": [PCA(3, whiten=True)],
    "normalizer": [StandardScaler(), Normalizer()],
    "selection": [SelectKBest(k=2), StandardScaler()],
}
BROKEN_STEPS = {
    "shift": ("Add", [np.float32([0.3, 0, 0, 0])]),
    "scale": ("Mul", [np.float32([1, 2, 1, 1])]),
    "sign": ("Neg", []),
    "rounding": ("Round", []),
}


@pytest.fixture
def table(sample_data):
    """Floats with missing values, integers with an offset, and words. Two names are not identifiers."""
    X = sample_data.X
    columns = {
        "net weight": np.where(X[:, 3] > 1, np.nan, X[:, 0]),
        "2nd": X[:, 1],
        "year": 2018 + np.arange(len(X)) % 4,
        "colour": np.where(X[:, 2] > 0, "red", "grün"),
    }
    return pd.DataFrame(columns)


@pytest.fixture
def table_pipeline(table, sample_data):
    transformer = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["net weight", "2nd"]),
        (OneHotEncoder(), ["colour"]),
        (OneHotEncoder(), ["year"]),
    )
    return make_pipeline(transformer, SVC()).fit(table, sample_data.binary_labels)


@pytest.mark.parametrize(("svm", "options"), [(SVC(), {"C": 1}), (LinearSVC(), LINEAR_OPTIONS)])
@pytest.mark.parametrize("steps_name", STEPS)
def test_graph_preprocessing_of_offset_data_passes(steps_name, svm, options, sample_data):
    X = sample_data.X * [1, 50, 0.01, 1] + [1000, -3e4, 10, 0]
    y = sample_data.binary_labels
    model = export_graph(clone(make_pipeline(*STEPS[steps_name], svm)).fit(X, y), X)

    assert get_model_status(model, X, y, X_test=X[:9], **options) == "pass"


def test_graph_power_transformer_with_small_exponent_passes(sample_data):
    y = sample_data.binary_labels
    X = np.exp(sample_data.X + 5)
    transformer = PowerTransformer(standardize=False).fit(X)
    transformer.lambdas_[:] = 0.001
    svm = SVC().fit(transformer.transform(X), y)

    assert get_model_status(export_graph(make_pipeline(transformer, svm), X), X, y, C=1) == "pass"


def test_graph_min_max_scaler_of_many_offset_columns_passes(sample_data):
    # The rounding errors of a column's factor and offset have nearly equal sizes, and may cancel.
    X = np.random.default_rng(0).normal(size=(80, 60)) + 2018
    y = sample_data.binary_labels
    model = export_graph(make_pipeline(MinMaxScaler(), SVC()).fit(X, y), X)

    assert get_model_status(model, X, y, C=1) == "pass"


def test_graph_with_sparse_rows_passes(sample_data):
    X, y = sample_data.select("binary_labels")
    model = export_graph(make_pipeline(MaxAbsScaler(), SVC()).fit(X, y), X)

    assert get_model_status(model, sparse.csr_array(X), y, C=1) == "pass"


def test_graph_without_trailing_zero_column_passes(sample_data):
    X = sample_data.X * [1, 1, 1, 0]
    y = sample_data.binary_labels
    model = export_graph(make_pipeline(StandardScaler(), SVC()).fit(X, y), X)

    assert get_model_status(model, X[:, :3], y, C=1) == "pass"


@pytest.mark.parametrize(("C", "expected_status"), [(1, "pass"), (3, "fail")])
def test_graph_with_named_inputs_takes_columns_by_name(
    C, expected_status, table, table_pipeline, sample_data
):
    model = export_graph(table_pipeline, table)
    reordered_table = table[table.columns[::-1]].assign(unused=1)

    assert get_model_status(model, reordered_table, sample_data.binary_labels, C=C) == expected_status


def test_graph_with_missing_column_names_it(table, table_pipeline, sample_data):
    with pytest.raises(InputError, match=r"inputs \['colour'\], which are not among the columns"):
        verify_model(export_graph(table_pipeline, table), table.iloc[:, :3], sample_data.binary_labels, C=1)


def test_graph_with_unknown_test_category_names_test_data(table, table_pipeline, sample_data):
    model = export_graph(table_pipeline, table)

    with pytest.raises(InputError, match="X_test: onnxruntime cannot run the graph"):
        verify_model(model, table, sample_data.binary_labels, C=1, X_test=table.assign(colour="blue"))


def test_read_model_with_preprocessing_predicts_as_pipeline(table, table_pipeline):
    model = onnx_format.parse_model(export_graph(table_pipeline, table).SerializeToString())

    assert model.predict(table).tolist() == table_pipeline.predict(table).tolist()


@pytest.mark.parametrize("fault", BROKEN_STEPS)
def test_kernel_graph_with_broken_step_names_preprocessing(fault, sample_data):
    X, y = sample_data.select("binary_labels")
    model = export_graph(make_pipeline(MinMaxScaler(), SVC()).fit(X, y), X)
    insert_node(model, get_svm_input_name(model), *BROKEN_STEPS[fault])

    with pytest.raises(InputError, match="nodes before the SVM do not compute"):
        verify_model(model, X, y, C=1)


@pytest.mark.parametrize("fault", BROKEN_STEPS)
def test_linear_graph_with_broken_step_fails(fault, sample_data):
    X, y = sample_data.select("binary_labels")
    model = export_graph(make_pipeline(MinMaxScaler(), LinearSVC()).fit(X, y), X)
    insert_node(model, get_svm_input_name(model), *BROKEN_STEPS[fault])

    assert get_model_status(model, X, y, **LINEAR_OPTIONS) == "fail"


@pytest.mark.parametrize(("svm", "options"), [(SVC(), {"C": 1}), (LinearSVC(), LINEAR_OPTIONS)])
def test_graph_that_cancels_its_features_fails(svm, options, sample_data):
    X, y = sample_data.select("binary_labels")
    model = export_graph(make_pipeline(StandardScaler(), clone(svm)).fit(X, y), X)
    for operator in ("Add", "Sub"):
        insert_node(model, get_svm_input_name(model), operator, [np.float32(2e6)])

    assert get_model_status(model, X, y, **options) == "fail"


def test_estimate_column_errors_ignores_jump_at_threshold(sample_data):
    X = np.where(sample_data.X > 0, 0.7, 0.3).astype(np.float32)
    pipeline = make_pipeline(Binarizer(threshold=float(X.min())), SVC()).fit(X, sample_data.binary_labels)
    graph = onnx_format.parse_model(export_graph(pipeline, X).SerializeToString()).graph

    assert estimate_column_errors(graph, X, None).max() < 1e-6


@pytest.mark.parametrize(("column", "expected_ids"), [("net weight", ()), ("2nd", ("preprocessing",))])
def test_graph_imputer_unused_in_training_is_not_checked(
    column, expected_ids, table, table_pipeline, sample_data
):
    X_test = table[:9].assign(**{column: np.nan})

    report = verify_model(
        export_graph(table_pipeline, table), table, sample_data.binary_labels, X_test=X_test, C=1
    )

    assert report.not_checked == expected_ids
