"""Keeps each row's identity through a user's transform, which sees a real DataFrame."""
