"""The training and prediction programs of LIBSVM or LIBLINEAR, run on files in a temporary directory."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.harness.adapters.model_evaluator import ModelEvaluator
from svmqp.harness.adapters.tools import convert_to_libsvm_rows
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.results import RefusalError

_INVALID_INPUT_STATUS = 1  # the programs exit with this when they reject their parameters or data
_MAX_OUTPUT_CHARACTERS = 500


class ToolPrograms:
    """The programs `{prefix}-train` and `{prefix}-predict`, which Debian ships in `debian_package`.

    Attributes
    ----------
    model_path : Path
        The model file that the last call of `train` wrote.
    """

    def __init__(self, prefix: str, debian_package: str) -> None:
        self._train_program = f"{prefix}-train"
        self._predict_program = f"{prefix}-predict"
        for program in (self._train_program, self._predict_program):
            if shutil.which(program) is None:
                raise InputError(f"{program} is not on the PATH; Debian has it in {debian_package}")
        self._directory = tempfile.TemporaryDirectory()
        self._data_path = Path(self._directory.name, "data")
        self._predictions_path = Path(self._directory.name, "output")
        self.model_path = Path(self._directory.name, "model")

    def read_usage(self) -> str:
        """Return the training program's help text."""
        return subprocess.run([self._train_program], capture_output=True, text=True, check=False).stdout

    def train(self, problem: Problem, fit_options: FitOptions, arguments: list[str]) -> str:
        """Write the model to `model_path`, and return the program's log."""
        self._write_data(problem, problem.X, fit_options.get_labels(problem))
        return _run_program([self._train_program, *arguments, self._data_path, self.model_path])

    def wrap_model(self, problem: Problem, fit_options: FitOptions) -> ModelEvaluator:
        """Wrap the last trained model. The program predicts labels or targets, but no decision values."""

        def predict(X: Matrix) -> FloatArray:
            self._write_data(problem, X, np.zeros(X.shape[0]))
            _run_program([self._predict_program, self._data_path, self.model_path, self._predictions_path])
            return np.array(self._predictions_path.read_text().split(), dtype=float)

        if problem.is_regression:
            return ModelEvaluator(problem, fit_options, predict_values=predict)
        return ModelEvaluator(problem, fit_options, predict_labels=predict)

    def _write_data(self, problem: Problem, X: Matrix, y: np.ndarray) -> None:
        lines = [
            " ".join([repr(target), *(f"{index}:{value!r}" for index, value in row.items())])
            for target, row in zip(y.tolist(), convert_to_libsvm_rows(X, problem), strict=True)
        ]
        self._data_path.write_text("\n".join(lines) + "\n")


def _run_program(argv: list[str | Path]) -> str:
    """Return the program's stdout and stderr. Raise RefusalError if it rejects its input."""
    completed = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    output = completed.stdout
    if completed.returncode == _INVALID_INPUT_STATUS:
        raise RefusalError(output.strip()[-_MAX_OUTPUT_CHARACTERS:])
    if completed.returncode != 0:
        raise ChildProcessError(
            f"{argv[0]} exited with status {completed.returncode}: {output[-_MAX_OUTPUT_CHARACTERS:]}"
        )
    return output
