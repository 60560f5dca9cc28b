"""Find the differences between two recorded values."""

import json
import re
from collections import Counter

SENTENCE_KEYS = {
    *("summary", "message", "advice", "why", "reason", "diagnosis", "statement", "note", "read_as"),
    *("measure", "law", "said", "cap", "x_label", "y_label", "stdout", "stderr"),
}
IGNORED_KEYS = {"versions", "raised_at"}


def find_differences(old, new, path, sentence_pairs, key=None):
    """Yield a line for each difference. Append each reworded sentence to `sentence_pairs`."""
    if key in IGNORED_KEYS:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        if list(old) != list(new):
            yield f"{path}: {describe_key_changes(old, new)}"
        for child in (child for child in old if child in new):
            yield from find_differences(old[child], new[child], f"{path}.{child}", sentence_pairs, child)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from find_differences(old_item, new_item, f"{path}[{index}]", sentence_pairs, key)
    elif key in SENTENCE_KEYS and is_sentence(old) and isinstance(new, str) and new.strip():
        if old != new:
            sentence_pairs.append((path, old, new))
    elif json.dumps(old) != json.dumps(new):
        yield f"{path}: {abbreviate_value(old)} -> {abbreviate_value(new)}"


def is_sentence(value):
    """Return whether `value` is text of several words. One word under a sentence's key is an id."""
    return isinstance(value, str) and " " in value


def describe_key_changes(old, new):
    if "exception" in new:
        return f"now raises {new['exception']} at {new['raised_at']}: {new['message'][:300]}"
    if old.keys() == new.keys():
        return f"key order {list(old)} -> {list(new)}"
    return f"keys removed {sorted(old.keys() - new.keys())}, added {sorted(new.keys() - old.keys())}"


def abbreviate_value(value):
    if isinstance(value, list) and all(isinstance(item, dict) and "id" in item for item in value):
        value = [item["id"] for item in value]
    return json.dumps(value, ensure_ascii=False)[:200]


def print_sentence_pairs(sentence_pairs):
    """Print one example of each rewording. Sentences that differ only in their numbers count as one."""
    counts = Counter()
    examples = {}
    for path, old, new in sentence_pairs:
        template = re.sub(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", "#", f"{old}\n{new}")
        counts[template] += 1
        examples.setdefault(template, (path, old, new))
    for template, (path, old, new) in examples.items():
        print(f"{path} ({counts[template]}x)\n  old: {old}\n  new: {new}")
