"""The database: tables, migrations, and the stores of runs and results."""
