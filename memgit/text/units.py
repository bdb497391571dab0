"""Units of time and of size, by their names in the singular."""

from decimal import Decimal


def _by_name(table: dict[str, str]) -> dict[str, Decimal]:
    return {name: Decimal(size) for names, size in table.items() for name in names.split()}


SECONDS = _by_name(
    {
        "ms msec millisecond": "0.001",
        "s sec second": "1",
        "min minute": "60",
        "h hr hour": "3600",
        "d day": "86400",
        "wk week": "604800",
    }
)
MONTHS = _by_name({"month": "1", "yr year": "12"})
"""A month has no fixed number of days, so these are a scale of their own."""
KILOBYTES = _by_name({"kb kib": "1", "mb mib": "1000", "gb gib": "1000000", "tb tib": "1000000000"})
