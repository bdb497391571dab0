"""Units of measure, by their names in the singular."""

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
        "fortnight": "1209600",
    }
)
MONTHS = _by_name({"month": "1", "yr year": "12"})
"""A month has no fixed number of days, so these are a scale of their own."""
KILOBYTES = _by_name({"kb kib": "1", "mb mib": "1000", "gb gib": "1000000", "tb tib": "1000000000"})
METRES = _by_name(
    {"mm millimetre millimeter": "0.001", "cm centimetre centimeter": "0.01", "metre meter": "1"}
    | {"km kilometre kilometer": "1000"}
)
GRAMS = _by_name({"mg milligram": "0.001", "g gram": "1", "kg kilogram": "1000"})
BITS_PER_SECOND = _by_name({"kbps Kbps": "1000", "mbps Mbps": "1000000", "gbps Gbps": "1000000000"})

FOREIGN_SECONDS = _by_name(
    {
        "毫秒 ミリ秒": "0.001",
        "秒 秒钟 秒鐘 초 segundo seconde secondi Sekunde Sekunden секунда секунды секунд": "1",
        "分 分钟 分鐘 分間 분 minuto minuti Minute Minuten минута минуты минут": "60",
        "小时 小時 个小时 個小時 時間 시간 hora heure Stunde Stunden час часа часов": "3600",
        "天 日間 día dia jour giorno giorni Tag Tage Tagen день дня дней": "86400",
        "周 週 週間 星期 semana semaine settimana settimane Woche Wochen неделя недели недель": "604800",
    }
)
"""A plural is listed where it is not made with an s."""
FOREIGN_MONTHS = _by_name(
    {
        "个月 個月 ヶ月 か月 개월 mes mês meses mois mese mesi Monat Monate Monaten": "1",
        "年間 año ano anno anni Jahr Jahre Jahren": "12",
    }
)
