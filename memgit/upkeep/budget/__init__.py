"""Fitting a hot file to its budget by what its entries are worth, and never by cutting one.

`trimming` is the way in. It cuts the file into `bundles`, has `choosing` pick those of least `worth`, and has
`moving` take them to their `destinations`, which `pointers` name. gc's eviction uses the same `worth`.
"""
