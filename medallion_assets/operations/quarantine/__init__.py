"""What a person does about bad rows: count, list, export and fix them."""
