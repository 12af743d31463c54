"""Finding, reading and choosing deliveries."""
