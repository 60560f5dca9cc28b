"""The HTML reports load in Chromium without an error and without a request.

Their content security policy forbids every request, so Chromium logs any attempt as a console message.
"""

import re

import numpy as np
import pytest

import svmqp
from reports import browser
from reports.examples import generate as examples
from svmqp import Problem, kernels, render

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not browser.is_chromium_installed(), reason="chromium is not on PATH"),
]

CONTROL_IMAGE = "absent.png"


@pytest.fixture(scope="module")
def pages():
    """The HTML of a passing model, a failing model and a failing solver, by name."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 2))
    y = X[:, 0] + 0.5 * rng.normal(size=40) > 0
    problem = Problem.svc(X, y, C=10, kernel=kernels.RBF(0.5))
    passing_report = svmqp.verify(problem, svmqp.smo.solve(problem))
    failing_report = svmqp.verify(problem, svmqp.smo.solve(problem.replace(C=1)))
    return {
        "passing": render.text(passing_report, "html"),
        "failing": render.text(failing_report, "html"),
        "solver": (examples.DIRECTORY / "failing-solver.html").read_text("utf-8"),
    }


@pytest.fixture(scope="module")
def console_messages(pages, tmp_path_factory):
    """The console messages of all `pages`, and of a control page that requests `CONTROL_IMAGE`."""
    directory = tmp_path_factory.mktemp("pages")
    control_page = pages["passing"].replace("</h1>", f'</h1><img src="{CONTROL_IMAGE}">')
    frames = []
    for name, html in (pages | {"control": control_page}).items():
        (directory / f"{name}.html").write_text(html, "utf-8")
        frames.append(f'<iframe src="{name}.html"></iframe>')
    (directory / "all.html").write_text("".join(frames), "utf-8")
    log = browser.load_page(directory / "all.html", "--enable-logging=stderr", "--dump-dom").stderr
    return re.findall(r".*CONSOLE.*", log)


@pytest.mark.parametrize("name", ["passing", "failing", "solver"])
def test_content_policy_forbids_requests(pages, name):
    assert "default-src 'none'" in pages[name]


def test_control_request_is_logged(console_messages):
    assert any(CONTROL_IMAGE in message for message in console_messages)


def test_reports_log_no_console_message(console_messages):
    assert [message for message in console_messages if CONTROL_IMAGE not in message] == []
