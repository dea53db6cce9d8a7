"""Exact answers for one attack or one duel under a plain [fight] section."""
