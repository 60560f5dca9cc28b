"""Read the pages of the manual, and run their Python examples."""

import re
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[2]
README_PATH = REPOSITORY_ROOT / "README.md"
ARCHITECTURE_PATH = REPOSITORY_ROOT / "docs" / "architecture.md"
DOCS_PATHS = sorted((REPOSITORY_ROOT / "docs").glob("*.md"))
MANUAL_PATHS = [README_PATH, *DOCS_PATHS]


def read_page(path):
    return path.read_text(encoding="utf-8")


def find_code_blocks(markdown, language):
    """Return the content of each fenced block of `language`."""
    return re.findall(rf"^```{language}\n(.*?)^```", markdown, re.MULTILINE | re.DOTALL)


def run_examples(examples, page_name):
    """Run the Python `examples` of one page in order, in one namespace, as a reader would."""
    namespace = {"__name__": "__main__"}
    for example in examples:
        exec(compile(example, page_name, "exec"), namespace)
