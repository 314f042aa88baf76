"""The laws of finitely many trials."""
