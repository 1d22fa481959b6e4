"""Numbers from CSV files and spreadsheets."""
