"""The gem5 engine: runs a real program on the user's own build of gem5."""

from secnvm.gem5.run import Gem5Results, run_program

__all__ = ["Gem5Results", "run_program"]
