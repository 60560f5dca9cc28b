"""Write measured tables into docs/speed.md and benchmarks/cases.md."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path

from benchmarks import datasets, peers
from benchmarks.tables import SectionTables
from svmqp.base import settings
from svmqp.base.file_output import write_atomic

REPOSITORY_ROOT = Path(__file__).resolve().parent.parent
SPEED_PAGE = REPOSITORY_ROOT / "docs" / "speed.md"
CASES_PAGE = REPOSITORY_ROOT / "benchmarks" / "cases.md"


def publish_section(name: str, tables: SectionTables) -> None:
    """Replace the tables of one section, and the description of the machine that measured them."""
    replace_marked_text(SPEED_PAGE, name, tables.summary)
    if tables.cases is not None:
        replace_marked_text(CASES_PAGE, name, tables.cases)
    replace_marked_text(SPEED_PAGE, "machine", describe_machine())


def replace_marked_text(page: Path, marker: str, text: str) -> None:
    """Replace the text between the comment <!--marker--> and the next <!--end--> in `page`."""
    pattern = re.compile(rf"(<!--{marker}-->\n).*?(?=<!--end-->)", re.DOTALL)
    content, count = pattern.subn(lambda match: f"{match[1]}{text}\n\n", page.read_text(encoding="utf-8"))
    if count != 1:
        raise LookupError(f"{page} must contain <!--{marker}--> ... <!--end--> once, not {count} times")
    write_atomic(page, content)


def describe_machine() -> str:
    """Return the hardware, the package versions and any deviation from the documented method."""
    packages = ["numpy", "numba", "scikit-learn"]
    deviations = []
    if peers.HAS_ONEDAL:
        packages.append("scikit-learn-intelex")
    else:
        deviations.append("oneDAL was not installed.")
    if datasets.find_public_directory() is None:
        deviations.append("Generated data replaced the public sets.")
    hardware = f"{_read_processor_name()}, {os.cpu_count()} cores, {settings.get_thread_count()} threads"
    versions = ", ".join(f"{package} {metadata.version(package)}" for package in packages)
    return " ".join([f"{hardware}; {versions}.", *deviations])


def _read_processor_name() -> str:
    cpu_info = Path("/proc/cpuinfo")
    if cpu_info.exists():
        match = re.search(r"model name\s*: (.*)", cpu_info.read_text())
        if match:
            return match[1]
    return platform.processor() or platform.machine()
