"""Where each host keeps its memory. Jobs ask a layout for roles and never branch on its name.

Each `NAME.toml` in this folder is a layout, and adding one takes no code. `model.py` describes the keys.
"""

from memgit.store.layout_files import CONFIG_PATH, INSTRUCTIONS_LAYOUT, STATE_FOLDER
from memgit.store.layouts.loading import (
    LAYOUTS,
    fallback_layout,
    instruction_rules,
    is_instruction_file,
    layout_named,
    layout_within,
)
from memgit.store.layouts.model import (
    DENIED,
    ENTRY_ROLES,
    LISTED_ROLES,
    LOADED_ROLES,
    MEMORY_ROLES,
    TIDY_ROLES,
    TOP_FOLDER,
    FileRule,
    Force,
    Layout,
    Limit,
    Role,
    Sign,
    Unit,
    glob_pattern,
    is_denied,
)

__all__ = [
    "CONFIG_PATH",
    "DENIED",
    "ENTRY_ROLES",
    "INSTRUCTIONS_LAYOUT",
    "LAYOUTS",
    "LISTED_ROLES",
    "LOADED_ROLES",
    "MEMORY_ROLES",
    "STATE_FOLDER",
    "TIDY_ROLES",
    "TOP_FOLDER",
    "FileRule",
    "Force",
    "Layout",
    "Limit",
    "Role",
    "Sign",
    "Unit",
    "fallback_layout",
    "glob_pattern",
    "instruction_rules",
    "is_denied",
    "is_instruction_file",
    "layout_named",
    "layout_within",
]
