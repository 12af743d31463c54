"""Delta tables: staging, commits, logs and migrations."""
