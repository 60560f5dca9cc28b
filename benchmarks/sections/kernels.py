"""Kernel fits: SMO alone and the proved solve, against the faster of LIBSVM and oneDAL."""

import re
from typing import NamedTuple

import svmqp
from benchmarks import datasets, peers
from benchmarks.comparisons import FitComparison, FitTiming, build_comparison_tables, verify_peer_model
from benchmarks.tables import SectionTables, format_row
from benchmarks.timing import time_call
from benchmarks.workloads import Workload, make_fit_workload
from svmqp.kernels import RBF, Kernel, Polynomial

_TOL = 1e-3
_PEER_CACHE_MEGABYTES = 2000
_SMO_COLUMN = "bare SMO"
_PROVED_COLUMN = "proved"
_KERNEL_GROUPS = {"rbf": "RBF", "poly": "cubic"}


class KernelSetting(NamedTuple):
    """The parameters of a fit. Its γ is `gamma_factor` times scikit-learn's gamma="scale"."""

    kernel_name: str
    C: float
    gamma_factor: float = 1
    coef0: float = 0

    @property
    def label(self) -> str:
        label = f"{self.kernel_name} C={self.C}"
        if self.gamma_factor != 1:
            label += f" γ×{self.gamma_factor}"
        if self.coef0 != 0:
            label += f" coef0={self.coef0}"
        return label

    def build_kernel(self, data: datasets.BenchmarkData) -> Kernel:
        gamma = self.gamma_factor * data.gamma
        if self.kernel_name == "poly":
            return Polynomial(gamma=gamma, coef0=self.coef0)
        return RBF(gamma)

    def make_peer_workload(self, data: datasets.BenchmarkData) -> Workload:
        return make_fit_workload(
            "SVR" if data.is_regression else "SVC",
            C=self.C,
            kernel=self.kernel_name,
            gamma=self.gamma_factor * data.gamma,
            coef0=self.coef0,
            tol=_TOL,
            cache_size=_PEER_CACHE_MEGABYTES,
        )


_COMMON_SETTINGS = (KernelSetting("rbf", C=1), KernelSetting("rbf", C=100), KernelSetting("poly", C=1))
# Each data set also gets one of these, in alternation.
_ALTERNATING_SETTINGS = (
    KernelSetting("rbf", C=10, gamma_factor=4),
    KernelSetting("poly", C=1, gamma_factor=0.5, coef0=1),
)
_DATASET_NAMES = (*datasets.TUNED_SETS, datasets.SPARSE_TEXT_SET, *datasets.HELD_OUT_SETS)


def measure_kernel_fits(row_pattern: re.Pattern[str]) -> SectionTables:
    comparisons = []
    for index, dataset_name in enumerate(_DATASET_NAMES):
        extra_setting = _ALTERNATING_SETTINGS[index % len(_ALTERNATING_SETTINGS)]
        for setting in (*_COMMON_SETTINGS, extra_setting):
            if row_pattern.search(f"{dataset_name} {setting.label}"):
                comparison = _compare_fits(dataset_name, setting)
                print(format_row(comparison.format_cells()), flush=True)
                comparisons.append(comparison)
    return build_comparison_tables(comparisons, [_SMO_COLUMN, _PROVED_COLUMN])


def _compare_fits(dataset_name: str, setting: KernelSetting) -> FitComparison:
    data = datasets.load_dataset(dataset_name)
    workload = setting.make_peer_workload(data)
    peer_timing = peers.time_fastest_peer(peers.KERNEL_PEERS, workload, data.X, data.y)
    return FitComparison(
        group=_get_group(dataset_name, setting),
        dataset_name=dataset_name,
        setting=setting.label,
        peer_timing=peer_timing,
        peer_status=verify_peer_model(peer_timing, data),
        timings=_time_svmqp(data, setting),
    )


def _time_svmqp(data: datasets.BenchmarkData, setting: KernelSetting) -> dict[str, FitTiming]:
    kernel = setting.build_kernel(data)
    # Each repeat builds a new Problem, so that it includes validation and reuses nothing that is cached.
    smo_seconds, solution = time_call(
        lambda: svmqp.smo.solve(data.build_problem(C=setting.C, kernel=kernel), _TOL)
    )
    proved_seconds, optimum = time_call(lambda: svmqp.solve(data.build_problem(C=setting.C, kernel=kernel)))
    smo_report = svmqp.verify(optimum.problem, solution, optimum=optimum, diagnose=False)
    return {
        _SMO_COLUMN: FitTiming(smo_seconds, is_verified=smo_report.status == "pass"),
        _PROVED_COLUMN: FitTiming(proved_seconds, is_verified=optimum.status == "optimal"),
    }


def _get_group(dataset_name: str, setting: KernelSetting) -> str:
    if dataset_name == datasets.SPARSE_TEXT_SET:
        return "sparse text"
    return _KERNEL_GROUPS[setting.kernel_name]
