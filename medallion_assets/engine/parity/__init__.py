"""Makes the embedded engine give Apache Spark's values, by rewriting the plans that it is sent.

`differences/` has one entry for each thing that Sail computes otherwise. `columns` and `sql_text`
find the calls in a plan, `rewriting` applies the entries, and `session` puts that in the way.
`frame_methods` does the same for whole steps, such as a union.
"""

# Opens each of our messages about an expression. They quote no row's value.
SIGNATURE = "Cannot compute "
