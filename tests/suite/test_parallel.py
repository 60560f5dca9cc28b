"""Runs with several jobs."""

import os

import hypothesis
import joblib
import pytest

import svmqp
from svmqp.compat.hypothesis import get_home_directory
from svmqp.harness import SolverCapabilities
from svmqp.suite import PROPERTIES
from svmqp.suite.planning.plan import CasePlan
from tests.support.faulty_solvers import FAULTY_SOLVERS
from tests.support.simple_smo import SimpleSMO

pytestmark = pytest.mark.slow


def test_two_jobs_give_same_report_as_one():
    solver = FAULTY_SOLVERS["PolyWithoutCoef0"].make_solver()

    sequential = svmqp.verify_solver(solver, examples=24, jobs=1)
    parallel = svmqp.verify_solver(solver, examples=24, jobs=2)

    assert sequential.status == "fail"
    assert parallel.to_dict() == sequential.to_dict()


def test_dask_backend_runs_one_task_per_job():
    distributed = pytest.importorskip("distributed", reason="Dask is an optional extra")
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}

    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster),
        distributed.get_task_stream() as task_stream,
        joblib.parallel_config(backend="dask"),
    ):
        report = svmqp.verify_solver(FAULTY_SOLVERS["RhoForBias"].make_solver(), examples=12, jobs=2)

    assert report.status == "fail"
    assert report.provenance["examples"] == 12
    assert len(task_stream.data) == 2


def test_hypothesis_cases_repeat_across_jobs_without_side_effects(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    initial_settings = hypothesis.settings.default
    initial_home_directory = get_home_directory()
    solver = svmqp.solver(lambda problem: SimpleSMO().solve(problem), kernels=["linear"])
    grid_size = len(CasePlan(SolverCapabilities(kernels=["linear"]), 0, PROPERTIES, max_rows=2))
    options = {"max_rows": 2, "examples": grid_size + 20}

    sequential = svmqp.verify_solver(solver, **options)
    with joblib.parallel_config(backend="multiprocessing"):
        parallel = svmqp.verify_solver(solver, jobs=2, **options)

    assert parallel.to_dict() == sequential.to_dict()
    assert sequential.provenance["examples"] == options["examples"]
    assert os.listdir(tmp_path) == []
    assert hypothesis.settings.default is initial_settings
    assert get_home_directory() == initial_home_directory
