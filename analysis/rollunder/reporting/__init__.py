"""Studies, their findings, and the report that the notebooks make."""
