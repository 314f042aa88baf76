"""Terms, declarations and statements, as immutable data."""
