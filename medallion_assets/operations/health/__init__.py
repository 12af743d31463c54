"""How every table stands, as data. The command line, the pages, alerts and Dagster all show it."""
