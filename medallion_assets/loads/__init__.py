"""Loads of bronze, silver and gold tables. Start at `load.py`."""
