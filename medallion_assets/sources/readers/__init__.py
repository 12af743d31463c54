"""From the bytes of a file to rows of text, one module for each format or step."""
