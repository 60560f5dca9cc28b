"""The line that shows the progress of a long computation."""

from svmqp.base.progress import Progress
from svmqp.render.numbers import format_number


def format_progress(progress: Progress) -> str:
    """Return a line such as "SMO steps: 12,000, violation 0.031"."""
    phrases = []
    if progress.completed is not None and progress.total is not None:
        phrases.append(f"{progress.completed:,} of {progress.total:,}")
    elif progress.completed is not None:
        phrases.append(f"{progress.completed:,}")
    for name, value in progress.metrics.items():
        phrases.append(f"{name.replace('_', ' ')} {format_number(value, 2)}")
    if not phrases:
        return progress.task
    return f"{progress.task}: {', '.join(phrases)}"
