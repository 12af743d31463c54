"""Deliveries into silver and its quarantine. Start at `load.py`."""
