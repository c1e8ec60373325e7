"""Writes through faults, then checks that what was acknowledged is exactly what is stored."""
