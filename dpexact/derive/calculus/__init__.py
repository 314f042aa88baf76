"""Cases, sums, products, series, limits, derivatives and events."""
