"""Draws to a verdict, with a bounded false-alarm rate."""
