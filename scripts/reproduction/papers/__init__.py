"""A module for each paper. It defines PAPER, and is found by its name."""
