"""What a DataFrame asks of whichever engine it belongs to."""

from pyspark.sql import DataFrame, SparkSession

from medallion_assets.engine.plans.classic import read_classic_plan
from medallion_assets.engine.plans.outline import is_connect
from medallion_assets.engine.plans.request import Request


def watch_session(spark: SparkSession) -> None:
    """Call it before the user's code runs, so that the views and UDFs that it registers count."""
    if "_jsparkSession" not in vars(spark):
        from medallion_assets.engine.plans.connect import watch

        watch(spark)


def request_of(frame: DataFrame) -> Request:
    """Covers all that lies above the frames that `as_input` marked. It never raises."""
    request = Request()
    try:
        if is_connect(frame):
            from medallion_assets.engine.plans.connect import read_connect_plan

            read_connect_plan(frame, request)
        else:
            read_classic_plan(frame, request)
    except Exception:  # a fault in the plan is for the load to report
        request.complete = False
    return request
