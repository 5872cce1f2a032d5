"""The table of verdicts_test.py, by subject."""
