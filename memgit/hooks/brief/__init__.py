"""The brief: what an agent is told, as a conversation starts, of the memories that are wrong.

`deadline.py` runs in the hook. It starts `worker.py`, which examines the stores, and `wording.py` words the findings.
"""
