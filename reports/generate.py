"""Regenerate the published reports. Run `python -m reports.generate` from the repository's root."""

import argparse

from reports.examples import generate as examples
from reports.parameters import generate as parameters
from reports.routes import generate as routes
from reports.scoreboard import generate as scoreboard

# The generator of each subdirectory of reports/.
GENERATORS = {
    "routes": routes.write_study,
    "parameters": parameters.write_study,
    "examples": examples.write_examples,
    "scoreboard": scoreboard.write_scoreboard,
}


def main() -> None:
    name_list = ", ".join(GENERATORS)
    parser = argparse.ArgumentParser(prog="python -m reports.generate", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="REPORT", help=f"any of {name_list}; by default all")
    names = parser.parse_args().names or list(GENERATORS)
    for name in names:
        if name not in GENERATORS:
            parser.error(f"unknown report {name}; choose from {name_list}")
    for name in names:
        print(f"generating reports/{name}", flush=True)
        GENERATORS[name]()


if __name__ == "__main__":
    main()
