"""A module a command. Each imports its work only when it runs."""
