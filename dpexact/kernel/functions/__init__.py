"""One record for each function that a derived term can hold."""
