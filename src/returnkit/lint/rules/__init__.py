"""One module for each lint rule."""
