"""Fetching files from URLs into the landing folder."""
