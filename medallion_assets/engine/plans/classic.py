"""The request of a JVM session, from its analysed plan."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pyspark.sql import DataFrame

from medallion_assets.engine.plans.outline import outline
from medallion_assets.engine.plans.request import (
    Request,
    content,
    is_drawn_seed,
    is_input,
    sql_reads_clock,
)

_READS_NOTHING = {"Range", "OneRowRelation", "CTERelationRef"}
_RANDOM = {"Rand", "Randn", "RandStr", "Uniform"}
# These follow the machine, the moment or the input's rows, and not the logic.
_INCIDENTAL = {"nullable", "numSlices", "nonInheritableMetadataKeys", "desc", "metadata"}


def read_classic_plan(frame: Any, request: Request) -> None:
    plan = frame._jdf.queryExecution().analyzed()
    request.add(_plain(json.loads(plan.toJSON()), request))

    # The JSON leaves out options, and what tells `try_cast` from `cast`.
    steps = list(outline(frame).walk(lambda step: is_input(step.alias)))
    text = "\n".join(step.text for step in steps if step.inputs)
    request.add(re.sub(r"-?\d+|@[0-9a-f]+", "", request.with_views_numbered(text)))
    request.reads_clock |= sql_reads_clock(text)

    # It also leaves out Python functions, and the rows that a step reads.
    python = frame.sparkSession._jvm.org.apache.spark.sql.catalyst.trees.TreePattern.PYTHON_UDF()
    reads = any(not step.inputs and step.kind not in _READS_NOTHING for step in steps)
    if reads or plan.containsPattern(python):
        for step in _steps(plan):
            if step.children().isEmpty() and step.nodeName() not in _READS_NOTHING:
                request.add(content(_frame_of(step, frame.sparkSession)))
            if step.containsPattern(python):
                for expression in _each(step.expressions()):
                    request.add([request.udf(each) for each in _pickles(expression, python)])


def _plain(value: Any, request: Request) -> object:
    if isinstance(value, str):
        return request.with_views_numbered(value)
    if isinstance(value, list):
        if value and isinstance(value[0], dict) and "num-children" in value[0]:
            return _tree(iter(value), request)
        return [_plain(each, request) for each in value]
    if not isinstance(value, dict):
        return value
    if "jvmId" in value:
        return request.number("attribute", value["id"])
    return {name: _plain(each, request) for name, each in value.items() if name not in _INCIDENTAL}


def _tree(nodes: Iterator[dict[str, Any]], request: Request) -> object:
    """Spark lists a tree's nodes in a row, each before its children."""
    node = next(nodes)
    kind = node["class"].rpartition(".")[2]
    if kind == "SubqueryAlias" and is_input(alias := node["identifier"]["name"]):
        _tree(nodes, Request())
        return alias
    if kind in ("CTERelationDef", "CTERelationRef"):
        key = "id" if kind == "CTERelationDef" else "cteId"
        node[key] = request.number("query", node[key])
    if kind == "NamedLambdaVariable":
        del node["name"]
    elif kind in ("Alias", "AttributeReference"):  # a generated name quotes its expression's seed
        node["name"] = re.sub(r"-?\d{11,}", "", node["name"])
    for key in ("seed", "randomSeed"):
        if is_drawn_seed(node.get(key)):
            del node[key]
    own = _plain(node, request)
    children = [_tree(nodes, request) for _ in range(node["num-children"])]
    if kind in _RANDOM and re.search(r"'value': '-?\d{11,}'", repr(children[-1])):
        children.pop()
    return own, children


def _steps(plan: Any) -> Iterator[Any]:
    if plan.nodeName() != "SubqueryAlias" or not is_input(plan.alias()):
        yield plan
        for below in (*_each(plan.subqueries()), *_each(plan.children())):
            yield from _steps(below)


def _pickles(expression: Any, python: Any) -> Iterator[bytes]:
    if expression.containsPattern(python):
        if expression.nodeName() in ("PythonUDF", "PythonUDAF", "PythonUDTF"):
            yield bytes(expression.func().command().unsafeArray())
        for child in _each(expression.children()):
            yield from _pickles(child, python)


def _frame_of(step: Any, spark: Any) -> DataFrame:
    rows = spark._jvm.org.apache.spark.sql.classic.Dataset.ofRows(spark._jsparkSession, step)
    return DataFrame(rows, spark)


def _each(sequence: Any) -> list[Any]:
    return [sequence.apply(index) for index in range(sequence.size())]
