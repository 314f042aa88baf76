"""The seed of the random tests. DPEXACT_SEED sets it; without that, every run is the same."""

import os

IS_CHOSEN = "DPEXACT_SEED" in os.environ
SEED = int(os.environ.get("DPEXACT_SEED", 0))
