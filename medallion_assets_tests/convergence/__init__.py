"""Loads converge: in any order, twice, at once, or cut off, they give the tables of a rebuild."""

import os

# Any value above 1 asks for 50 kills, and fills the disk in smaller steps.
EFFORT = int(os.environ.get("MEDALLION_TEST_EFFORT", "1"))
# How many random histories are played on an engine. Their seeds count up from 0.
HISTORIES = int(os.environ.get("MEDALLION_TEST_HISTORIES", 4 * EFFORT))
