"""What every verdict rests on: the normal form, signs and certified balls."""
