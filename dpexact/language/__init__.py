"""Text to data: the grammar, documents and tables."""
