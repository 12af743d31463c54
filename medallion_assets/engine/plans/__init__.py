"""What a DataFrame asks of the engine, read from its plan."""
