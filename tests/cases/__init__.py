from pathlib import Path

COURSES = Path(__file__).parent / "courses"
"""Refined clips over the preset courses. Unlike the starter library, they outlast new weights."""
