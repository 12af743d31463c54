"""What a person does with tables: look at their health, fix, forget, rename and maintain."""
