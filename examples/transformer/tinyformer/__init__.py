"""The code under test: it stands for your own package."""
