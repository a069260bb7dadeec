"""Figures of a sweep: what to draw, its numbers, the drawing, and the report."""
