"""Measurements behind the book: run ``python -m nmfsep.experiments --help``."""
