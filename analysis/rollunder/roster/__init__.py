"""Characters, read from the spreadsheets that designers keep."""
