"""Mutations of fitted scikit-learn models."""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, BaggingRegressor, VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC, NuSVR, OneClassSVM

from properties.campaigns.pipelines.mutation import Mutation

KERNEL_SVMS = (SVC, NuSVC, SVR, NuSVR, OneClassSVM)
SCALERS = (StandardScaler, MinMaxScaler, RobustScaler)
# Parameters that hold an unfitted template, which takes no part in a prediction.
TEMPLATE_NAMES = ("estimator", "estimators", "regressor", "transformer", "transformers")


def walk_estimators(value):
    """Yield the fitted estimators that `value` contains, itself included."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from walk_estimators(item)
    elif isinstance(value, BaseEstimator):
        yield value
        for name, attribute in vars(value).items():
            is_template = name in TEMPLATE_NAMES or (name == "estimator_" and hasattr(value, "estimators_"))
            if not is_template:
                yield from walk_estimators(attribute)
        for fold in getattr(value, "calibrated_classifiers_", ()):
            yield from walk_estimators(fold.estimator)


def select_estimators(types, condition=lambda estimator: True):
    """Return a function that lists a model's estimators of `types` that satisfy `condition`."""
    return lambda model: [
        estimator
        for estimator in walk_estimators(model)
        if isinstance(estimator, types) and condition(estimator)
    ]


def select_model(condition):
    return lambda model: [model] if condition(model) else []


def update_attribute(name, compute_value):
    """Return an edit that replaces an attribute with `compute_value` of it."""
    return lambda component: setattr(component, name, compute_value(getattr(component, name)))


def reverse_order(values):
    return values[::-1].copy() if isinstance(values, np.ndarray) else values[::-1]


def shift_mean(scaler):
    scaler.mean_ = scaler.mean_ + scaler.scale_


def starts_with_scaler(pipeline):
    return isinstance(pipeline[0], SCALERS)


def drop_first_step(pipeline):
    pipeline.steps[0] = (pipeline.steps[0][0], "passthrough")


def repeat_first_step(pipeline):
    pipeline.steps.insert(0, ("repeated", pipeline[0]))


def swap_first_steps(pipeline):
    pipeline.steps[:2] = pipeline.steps[1::-1]


def insert_function(function, pipeline):
    pipeline.steps.insert(-1, ("inserted", FunctionTransformer(function).fit(None)))


def ends_with_predictor(pipeline):
    return hasattr(pipeline[-1], "predict")


def reverse_columns(X):
    return X[:, ::-1]


def zero_first_columns(X):
    return np.where(np.arange(X.shape[1]) < X.shape[1] / 2, 0, X)


def swap_column_blocks(transformer):
    transformer.transformers_[:2] = transformer.transformers_[1::-1]


def update_kernel_svm(name, compute_value, svm):
    """Change a public attribute together with the private copy that `predict` reads."""
    for attribute_name in (name, f"_{name}"):
        update_attribute(attribute_name, compute_value)(svm)


def scale_function(factor, svm):
    for name in ("dual_coef_", "intercept_"):
        update_kernel_svm(name, lambda values: factor * values, svm)


def find_calibrators(model):
    calibrated_models = select_estimators(CalibratedClassifierCV)(model)
    return [
        calibrator
        for calibrated in calibrated_models
        for fold in calibrated.calibrated_classifiers_
        for calibrator in fold.calibrators
    ]


def select_sigmoids(model):
    return [calibrator for calibrator in find_calibrators(model) if hasattr(calibrator, "a_")]


def negate_sigmoids(model):
    for sigmoid in select_sigmoids(model):
        sigmoid.a_ = -sigmoid.a_


def rotate_calibrators(model):
    for fold in model.calibrated_classifiers_:
        fold.calibrators = [*fold.calibrators[1:], fold.calibrators[0]]


def override_method(name, transform, model):
    """Give `model` a subclass whose method `name` returns `transform(model, outputs)`."""
    original = getattr(type(model), name)

    def compute_outputs(self, X):
        return transform(self, original(self, X))

    model.__class__ = type(type(model).__name__, (type(model),), {name: compute_outputs})


def rotate_labels(model, labels):
    return np.roll(model.classes_, 1)[np.searchsorted(model.classes_, labels)]


def scale_target_transformer(regressor):
    regressor.transformer_.scale_ = 1.5 * regressor.transformer_.scale_


select_kernel_svms = select_estimators(KERNEL_SVMS)
select_linear_svms = select_estimators(LinearSVC)
select_scaled_pipelines = select_estimators(Pipeline, starts_with_scaler)
select_predicting_pipelines = select_estimators(Pipeline, ends_with_predictor)
select_target_regressors = select_estimators(TransformedTargetRegressor)

PREPROCESSING_MUTATIONS = (
    Mutation("shift the scaler's mean", select_estimators(StandardScaler), shift_mean),
    Mutation(
        "double the scaler's scale", select_estimators(SCALERS), update_attribute("scale_", lambda s: 2 * s)
    ),
    Mutation("drop the scaler", select_scaled_pipelines, drop_first_step),
    Mutation("apply the scaler twice", select_scaled_pipelines, repeat_first_step),
    Mutation(
        "swap the imputer and the scaler",
        select_estimators(Pipeline, lambda pipeline: isinstance(pipeline[0], SimpleImputer)),
        swap_first_steps,
    ),
    Mutation("reverse the columns", select_predicting_pipelines, partial(insert_function, reverse_columns)),
    Mutation(
        "zero half the columns", select_predicting_pipelines, partial(insert_function, zero_first_columns)
    ),
    Mutation("swap the column blocks", select_estimators(ColumnTransformer), swap_column_blocks),
    Mutation(
        "select other columns", select_estimators(SelectKBest), update_attribute("scores_", np.negative)
    ),
    Mutation(
        "permute the categories",
        select_estimators(OneHotEncoder),
        update_attribute("categories_", lambda categories: [np.roll(categories[0], 1)]),
    ),
    Mutation(
        "double the imputed values",
        select_estimators(SimpleImputer),
        update_attribute("statistics_", lambda values: 2 * values),
    ),
    Mutation(
        "negate the principal axes", select_estimators(PCA), update_attribute("components_", np.negative)
    ),
)

SVM_MUTATIONS = (
    Mutation("negate the function", select_kernel_svms, partial(scale_function, -1)),
    Mutation("scale the function by 1.3", select_kernel_svms, partial(scale_function, 1.3)),
    Mutation(
        "shift the bias", select_kernel_svms, partial(update_kernel_svm, "intercept_", lambda b: b + 0.5)
    ),
    Mutation(
        "shift only the private bias", select_kernel_svms, update_attribute("_intercept_", lambda b: b + 0.5)
    ),
    Mutation("triple gamma", select_kernel_svms, update_attribute("_gamma", lambda gamma: 3 * gamma)),
    Mutation("change the kernel", select_kernel_svms, update_attribute("kernel", lambda kernel: "sigmoid")),
    Mutation(
        "reverse the support vectors", select_kernel_svms, update_attribute("support_vectors_", reverse_order)
    ),
    Mutation("negate w", select_linear_svms, update_attribute("coef_", np.negative)),
    Mutation("drop the linear bias", select_linear_svms, update_attribute("intercept_", np.zeros_like)),
    Mutation(
        "swap the SVM's classes",
        select_estimators((SVC, NuSVC, LinearSVC)),
        update_attribute("classes_", reverse_order),
    ),
)

OUTPUT_MUTATIONS = (
    Mutation(
        "rotate the predicted labels",
        select_model(is_classifier),
        partial(override_method, "predict", rotate_labels),
    ),
    Mutation(
        "scale the predicted targets",
        select_model(is_regressor),
        partial(override_method, "predict", lambda model, targets: 1.2 * targets),
        ("ensemble-vote", "target-transform"),
    ),
    Mutation(
        "negate the decision values",
        select_model(
            lambda model: hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
        ),
        partial(override_method, "decision_function", lambda model, values: -values),
    ),
    Mutation("negate every sigmoid", select_model(select_sigmoids), negate_sigmoids, ("probabilities",)),
    Mutation("negate one sigmoid", select_sigmoids, update_attribute("a_", np.negative), ("probabilities",)),
    Mutation(
        "shift one sigmoid", select_sigmoids, update_attribute("b_", lambda b: b + 2), ("probabilities",)
    ),
    Mutation(
        "rotate the calibrators",
        select_estimators(CalibratedClassifierCV),
        rotate_calibrators,
        ("probabilities",),
    ),
    Mutation(
        "swap the calibrator's classes",
        select_estimators(CalibratedClassifierCV),
        update_attribute("classes_", reverse_order),
    ),
    Mutation(
        "move the fixed threshold",
        select_estimators(FixedThresholdClassifier),
        update_attribute("threshold", lambda threshold: threshold - 1),
        ("threshold",),
    ),
    Mutation(
        "move the tuned threshold",
        select_estimators(TunedThresholdClassifierCV),
        update_attribute("best_threshold_", lambda threshold: threshold + 1),
        ("threshold",),
    ),
    Mutation("scale the target transformer", select_target_regressors, scale_target_transformer),
    Mutation(
        "shift the target transformer", select_target_regressors, lambda model: shift_mean(model.transformer_)
    ),
    Mutation(
        "reverse the one-vs-rest SVMs",
        select_estimators(OneVsRestClassifier),
        update_attribute("estimators_", reverse_order),
    ),
    Mutation(
        "permute the members' features",
        select_estimators((BaggingClassifier, BaggingRegressor)),
        update_attribute("estimators_features_", lambda features: list(map(reverse_order, features))),
    ),
    Mutation(
        "swap the ensemble's classes",
        select_estimators((BaggingClassifier, AdaBoostClassifier)),
        update_attribute("classes_", reverse_order),
    ),
    Mutation(
        "reweight the members",
        select_estimators(AdaBoostClassifier),
        update_attribute("estimator_weights_", lambda weights: weights * [1, 10, 1]),
        ("ensemble-vote",),
    ),
    Mutation(
        "negate the stack's weights",
        select_estimators(LogisticRegression),
        update_attribute("coef_", np.negative),
        ("ensemble-vote",),
    ),
    Mutation(
        "permute the vote's labels",
        select_estimators(VotingClassifier),
        lambda model: update_attribute("classes_", reverse_order)(model.le_),
    ),
)

PYTHON_MUTATIONS = (*PREPROCESSING_MUTATIONS, *SVM_MUTATIONS, *OUTPUT_MUTATIONS)
