"""Silver and gold into gold."""
