"""Runs gem5's generators for the plug-in, inside gem5py_m5 and in one process.

The arguments are the folder of our SimObject modules, and a JSON list of the
generators' command lines.
"""

import json
import runpy
import sys

import m5.objects

# As under EXTRAS, our modules can then import each other from m5.objects.
m5.objects.__path__.append(sys.argv[1])
with open(sys.argv[2]) as file:
    commands = json.load(file)
for command in commands:
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")
