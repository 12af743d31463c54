"""Profiles one file, and drafts a declaration for it."""
