"""What goes on the PYTHONPATH of both sides of a comparison."""
