"""Keeps sensitive values out of all that is shown.

`sensitive_cells` finds where they may be, and `grading` turns that into each table's `Visibility`,
which decides on every value. `samples` applies it to rows, and `discretion` to errors and output.
"""

from medallion_assets.loads.discretion import discreetly
from medallion_assets.loads.sensitive.grading import doubtful_headings, visibility_of
from medallion_assets.loads.sensitive.samples import masked, may_quote, shown_samples
from medallion_assets.loads.sensitive_cells import sensitivity_version, touches_sensitive

__all__ = [
    "discreetly",
    "doubtful_headings",
    "masked",
    "may_quote",
    "sensitivity_version",
    "shown_samples",
    "touches_sensitive",
    "visibility_of",
]
