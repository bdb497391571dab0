"""The `[gc]` table of settings. A flush decays entries by the same ages."""

from typing import NamedTuple

from memgit.store.settings import bad_setting, read_table
from memgit.store.snapshot import Snapshot


class GcSettings(NamedTuple):
    drop_tmp_days: int = 7
    review_fact_days: int = 60
    review_pref_days: int = 60
    review_env_days: int = 30
    review_proj_days: int = 21
    review_rel_days: int = 90
    review_task_days: int = 14
    target_percent: int = 70
    evict_env_days: int = 21
    evict_proj_days: int = 14
    evict_fact_days: int = 45
    ask_again_days: int = 30
    min_tag_uses: int = 3
    max_tag_line_chars: int = 250
    unused_tag_days: int = 30
    keep_episodes_days: int = 90
    keep_transcripts_days: int = 180

    @property
    def review_days(self) -> dict[str, int]:
        """The age at which each category comes up for review."""
        return {
            "fact": self.review_fact_days,
            "pref": self.review_pref_days,
            "env": self.review_env_days,
            "proj": self.review_proj_days,
            "rel": self.review_rel_days,
            "task": self.review_task_days,
        }

    @property
    def evict_days(self) -> dict[str, int]:
        """The age past which each category is evicted from a file over its target, in the order that they go."""
        return {"env": self.evict_env_days, "proj": self.evict_proj_days, "fact": self.evict_fact_days}


def read_gc_settings(snapshot: Snapshot) -> GcSettings:
    settings = read_table(GcSettings(), snapshot.settings.tables.get("gc", {}), "gc")
    if not 1 <= settings.target_percent <= 99:
        raise bad_setting("gc.target_percent must be a number from 1 to 99")
    return settings
