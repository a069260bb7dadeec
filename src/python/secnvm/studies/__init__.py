"""Sweeps: a study file becomes calls of a mode, and their records become a table."""
