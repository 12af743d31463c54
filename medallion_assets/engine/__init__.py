"""Sessions, and all that differs between engines."""
