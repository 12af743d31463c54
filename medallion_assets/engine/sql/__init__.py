"""Reads Spark SQL text: `tokens` splits it, and `outline` finds its queries.

We use sqlglot's tokenizer and not its parser, which refuses some SQL that the engines run (a column
named `fetch`) and groups `a | b & c` otherwise than Spark. Text is edited at the positions of its
tokens and is never printed anew, so all that we do not change stays as the user wrote it.
"""
