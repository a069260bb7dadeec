"""Simulates the cost and the correctness of secure memory and storage."""
