"""Read and replace the entries of nested JSON documents. A path is a sequence of keys and indices."""

import copy
import operator
from functools import reduce


def get_entry(document, path):
    return reduce(operator.getitem, path, document)


def replace_entry(document, path, value):
    """Return a deep copy of `document` with `value` at `path`."""
    document = copy.deepcopy(document)
    get_entry(document, path[:-1])[path[-1]] = value
    return document
