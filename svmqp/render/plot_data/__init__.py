"""The data that reports plot. It is stored in `Report.details`, so that drawing needs no computation."""

from svmqp.render.plot_data.columns import compute_row_columns
from svmqp.render.plot_data.pictures import MAX_PICTURE_FEATURES, compute_picture
from svmqp.render.plot_data.rows import compute_plot_data

__all__ = ["MAX_PICTURE_FEATURES", "compute_picture", "compute_plot_data", "compute_row_columns"]
