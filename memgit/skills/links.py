"""The links that lead nowhere once a skill is archived."""

import re
from collections.abc import Mapping

from memgit.engine.plan import Plan
from memgit.formats.pointers import find_pointers, pointer_targets
from memgit.skills.library import ARCHIVED, Skill, SkillLibrary
from memgit.skills.states import restore_hint
from memgit.store.layouts import TIDY_ROLES, Role


def report_dead_links(plan: Plan, library: SkillLibrary) -> None:
    """Warn of each line of memory, a recall note or a live skill that points into a skill that the plan archives."""
    left_folders = {old for step in plan.steps for _, old in step.folders}
    live = [skill for skill in library.skills if skill.state != ARCHIVED]
    archived = {skill.path: skill for skill in live if skill.path in left_folders}
    if not archived:
        return
    manifests = [skill.manifest for skill in live if skill.path not in archived]
    # Any link into a folder spells the folder's own name.
    names = re.compile("|".join(re.escape(folder.rpartition("/")[2]) for folder in archived))
    for path in [*plan.snapshot.paths(*TIDY_ROLES, Role.READ_ONLY, Role.RECALL), *manifests]:
        for number, line in enumerate(plan.snapshot.text(path).split("\n"), 1):
            if names.search(line) and (skill := _find_linked(line, path, plan.snapshot.layout.folder, archived)):
                # A run shows only one of a file's findings that have the same message.
                message = f"line {number} points into {skill.path}, which this change archives"
                plan.report("dead-pointer", message, path=path, line=number, fix=restore_hint(skill.name))


def _find_linked(line: str, origin: str, memory_folder: str, archived: Mapping[str, Skill]) -> Skill | None:
    targets = []
    for pointer in find_pointers(line):
        targets += pointer_targets(pointer, origin, memory_folder)
    words = re.sub(r"\w+://\S+", "", line)
    for folder, skill in archived.items():
        # Agents also write the path from the home folder, as in ~/.hermes/skills/web.
        is_spelled = re.search(rf"(?<![\w-]){re.escape(folder)}(?![\w-]|\.\w)", words)
        if is_spelled or any(f"{target}/".startswith(f"{folder}/") for target in targets):
            return skill
    return None
