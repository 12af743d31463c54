"""The same rules on DataFrames that no table declares: `ma.check` and streams."""
