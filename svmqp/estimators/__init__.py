"""Replacements for the SVMs of scikit-learn, fitted to a proved optimum. See docs/estimators.md."""

from svmqp.estimators.classifiers import SVC, NuSVC
from svmqp.estimators.linear import LinearSVC, LinearSVR
from svmqp.estimators.one_class import OneClassSVM
from svmqp.estimators.regressors import SVR, NuSVR

__all__ = ["SVC", "SVR", "LinearSVC", "LinearSVR", "NuSVC", "NuSVR", "OneClassSVM"]
