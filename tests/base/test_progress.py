from svmqp.base.progress import Progress, report_progress, use_progress_callback


def test_callback_receives_reports_inside_block_only():
    reports = []

    report_progress("before")
    with use_progress_callback(reports.append):
        report_progress("rows", 3, 10, violation=0.5)
    report_progress("after")

    assert reports == [Progress("rows", 3, 10, {"violation": 0.5})]


def test_nested_none_callback_discards_reports():
    reports = []

    with use_progress_callback(reports.append):
        with use_progress_callback(None):
            report_progress("inner")
        report_progress("outer")

    assert [report.task for report in reports] == ["outer"]
