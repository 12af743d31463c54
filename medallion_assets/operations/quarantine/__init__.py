"""What a person does about bad rows: list, export, fix, forget, and try a rule."""
