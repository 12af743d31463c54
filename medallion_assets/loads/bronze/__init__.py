"""Files into bronze, and the ledger of their deliveries."""
