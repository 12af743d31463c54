"""Makes the embedded engine give Apache Spark's values, by rewriting the plans that it is sent.

`differences/` has one entry for each thing that Sail computes otherwise. `columns` and `sql_text`
find the calls in a plan, `rewriting` applies the entries, and `session` passes plans to it.
`frame_methods` does the same for whole steps, such as a union.
"""

# Opens each of our messages about an expression. They quote no row's value.
SIGNATURE = "Cannot compute "
WAY_OUT = "or set MEDALLION_ENGINE=spark."
WIDEN = "Cast to a wider type, or use a try_ function."
