"""The same model run with NumPy. It knows no formula."""
