"""From a lone file to the facts for its declaration."""
