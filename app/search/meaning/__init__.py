"""Ranking by meaning. Only `loading` leads to the modules that need the extra `semantic`."""
