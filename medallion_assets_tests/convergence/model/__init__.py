"""What the manual says the tables hold, worked out in plain Python and without the product."""
