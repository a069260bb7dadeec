"""The parts of scripts/compare-engines."""
