"""Mynah learns how someone writes and posts in their voice."""

import os

# NumPy would start a thread for each of the host's cores. For Mynah's small matrices they cost memory,
# and much time when the cores are busy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
