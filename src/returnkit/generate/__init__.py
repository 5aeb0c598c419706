"""Questions about schemas that are answered with documents: examples, and edits that change a verdict."""
