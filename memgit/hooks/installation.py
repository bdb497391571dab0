"""`hook install` and `hook uninstall`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from memgit.api import Store, open_workspace
from memgit.commands.adoption import needs_adopting
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import RefusedError
from memgit.hooks import homes
from memgit.hooks.dispatch import GIT_HOOKS
from memgit.hooks.host_settings import SettingsFile
from memgit.hooks.json_settings import are_claude_hooks_off, edit_json, has_hooks
from memgit.hooks.scripts import hooks_folder, install_script, uninstall_script
from memgit.model import Finding
from memgit.remedies import Command, Remedy, for_folder
from memgit.store.claude.home import chosen_memory, claude_home, is_claude_memory
from memgit.store.codex_home import codex_home, codex_memories
from memgit.store.detect import choose_layout, detect_layout, is_store
from memgit.store.layouts import CONFIG_PATH
from memgit.store.survey import Survey
from memgit.sync.merge_driver import install_merge_driver, uninstall_merge_driver


@dataclass(frozen=True)
class Installation:
    """`changed` names the files that were edited, and `adopted` the folders that became stores."""

    target: str
    dry_run: bool
    changed: list[str] = field(default_factory=list)
    adopted: list[str] = field(default_factory=list)
    stores: list[str] = field(default_factory=list)
    """The stores that were named to the hooks."""
    findings: list[Finding] = field(default_factory=list)

    def remark(self, code: str, level: str, message: str, fix: str | None = None) -> None:
        self.findings.append(Finding(code, level, None, None, message, fix))


@dataclass(frozen=True)
class Request:
    """`root` is the store that the user named, if any. `settings` replaces the host's usual file."""

    open_store: Callable[[str | None], Store]
    env: Mapping[str, str]
    root: str | None
    settings: str | None
    removes: bool
    dry_run: bool


@explains_os_errors
def set_up(target: str, request: Request) -> Installation:
    done = Installation(target, request.dry_run)
    set_ups = {"git": _set_up_git, "claude-code": _set_up_claude, "codex": _set_up_codex, "hermes": _set_up_hermes}
    set_ups[target](request, done)
    return done


def _set_up_git(request: Request, done: Installation) -> None:
    workspace = _git_workspace(request)
    repo = workspace.require_repo()
    folder = hooks_folder(repo)
    edit_script = uninstall_script if request.removes else install_script
    edit_driver = uninstall_merge_driver if request.removes else install_merge_driver
    # Below the top, the store is a copy, and the hooks are not the host's.
    hosts_own = () if request.removes or repo.prefix else workspace.snapshot().layout.host_hooks
    scripts = [folder / name for name in GIT_HOOKS if name not in hosts_own]
    # Both are tried before either is changed, so that a refusal leaves neither half done.
    done.changed.extend(str(script) for script in scripts if edit_script(script, dry_run=True))
    if not request.dry_run:
        for script in scripts:
            edit_script(script, dry_run=False)
        if edit_driver(workspace):
            done.changed.append(str(repo.common_dir / "config"))
    if request.removes:
        return
    if "pre-commit" in hosts_own:
        message = "the host overwrites the pre-commit hook, so memgit left it alone, and will stop none of its commits"
        fix = "run `memgit check` after each conversation or from cron, and take a bad commit back with `memgit undo`"
        done.remark("host-hook", "warning", message, fix)
    if done.changed and not folder.is_relative_to(repo.common_dir.resolve()):
        message = f"core.hooksPath leads to {folder}, so whatever else uses that folder gets these hooks too"
        done.remark("shared-hooks", "note", message)
    if not _holds_memory(workspace.root, request.env) and workspace.detected.layout.is_fallback:
        message = f"{workspace.root} holds no memory yet, so only stores in its folders are checked"
        done.remark("no-store", "note", message, for_folder("run `memgit init` where the memory is", None))


def _git_workspace(request: Request) -> Workspace:
    """Return the store that the git hooks are for. Raise for one that they would never find."""
    workspace = open_workspace(request.open_store(request.root))
    repo = workspace.require_repo()
    is_at_top = not repo.prefix
    if request.removes or is_at_top or (workspace.root / CONFIG_PATH).is_file():
        return workspace
    if request.root or is_store(workspace.root, request.env):
        message = f"the hooks find a store below the top of a repository by its {CONFIG_PATH}; nothing changed"
        init = Command("memgit", "--root", workspace.root, "init")
        raise RefusedError("not-initialised", message, Remedy("run ", init, " first"))
    # From a folder such as src/, the store that is meant is the repository.
    return open_workspace(request.open_store(str(repo.top)))


def _holds_memory(root: Path, env: Mapping[str, str]) -> bool:
    if (root / CONFIG_PATH).is_file() or is_store(root, env):
        return True
    return root.is_dir() and bool(choose_layout(Survey(root, env)).subfolder)


def _set_up_claude(request: Request, done: Installation) -> None:
    home = Path(claude_home(request.env))
    settings = _open_settings(request, default=home / "settings.json")
    _set_up_in_json(request, settings, _claude_memories(home, request.env), done)
    if not request.removes and are_claude_hooks_off(settings):
        message = f"{settings.file} sets disableAllHooks, so Claude Code will not run these hooks"
        done.remark("hooks-disabled", "warning", message, "remove that setting")


def _set_up_codex(request: Request, done: Installation) -> None:
    settings = _open_settings(request, default=Path(codex_home(request.env), "hooks.json"))
    _set_up_in_json(request, settings, list(map(Path, codex_memories(request.env))), done)
    if not request.removes:
        message = "Codex runs a new or changed hook only once you trust it"
        done.remark("consent", "note", message, "start `codex`, type /hooks, and trust each of memgit's")
    elif done.changed and not request.dry_run and has_hooks(SettingsFile(settings.file)):
        message = "Codex trusts a hook by its position, so one that came after memgit's needs your trust again"
        done.remark("consent", "note", message, "start `codex`, and type /hooks")


def _set_up_in_json(request: Request, settings: SettingsFile, memories: list[Path], done: Installation) -> None:
    """`memories` are the host's own folders."""
    host = done.target
    edit = partial(edit_json, host)
    if request.removes:
        _save(settings.file, edit, None, done)
        return
    stores = [request.open_store(str(folder)) for folder in memories]
    done.stores.extend(_roots_to_name(host, request))
    # Settings that cannot be edited must refuse before anything is adopted.
    edit(settings, done.stores)
    # What they hold is committed at once, or the next conversation would be named as its source.
    for store in stores:
        try:
            _adopt(store, host, done)
        except RefusedError as error:
            done.remark(error.code, "warning", error.message, *error.hints[:1])
    _save(settings.file, edit, done.stores, done)


def _claude_memories(home: Path, env: Mapping[str, str]) -> list[Path]:
    """Return Claude Code's own memory folders, less those with nothing in them yet."""
    chosen = chosen_memory(env)
    folders = [Path(chosen)] if chosen else sorted(home.glob("projects/*/memory"))
    return [folder for folder in folders if any(folder.glob("*.md"))]


def _roots_to_name(host: str, request: Request) -> list[str]:
    """Return the store that the user named or stands in, unless the hooks find it by themselves."""
    store = request.open_store(request.root)
    root = str(store.root)
    if homes.is_hosts_memory(host, root, request.env):
        return []
    if request.root:
        open_workspace(store).require_repo()
        return [root]
    if _only_surrounds_private_memory(store.root, request.env):
        return []
    if _holds_memory(store.root, request.env) and open_workspace(store).repo:
        return [root]
    return []


def _only_surrounds_private_memory(root: Path, env: Mapping[str, str]) -> bool:
    """Whether it is a repository such as the user's dotfiles, where Claude Code's memory is not committed unasked."""
    if (root / CONFIG_PATH).is_file() or not root.is_dir():
        return False
    subfolder = choose_layout(Survey(root, env)).subfolder
    return bool(subfolder) and is_claude_memory(str(root / subfolder), env)


def _set_up_hermes(request: Request, done: Installation) -> None:
    # It loads PyYAML, which the other targets do without.
    from memgit.hooks.hermes_settings import edit_hermes

    store = _hermes_store(request)
    settings = _open_settings(request, default=store.root / "config.yaml")
    if request.removes:
        _save(settings.file, edit_hermes, None, done)
        return
    roots = [str(store.root)]
    # Settings that cannot be edited must refuse before anything is adopted.
    edit_hermes(settings, roots)
    # Detection tells `hermes` from `recall`, so it decides wherever it sees a home.
    layout = None if _is_hermes_home(store.root, request.env) else "hermes"
    _adopt(store, layout, done)
    done.stores.extend(roots)
    _save(settings.file, edit_hermes, roots, done)
    if done.changed:
        message = "Hermes runs a new hook only with your consent"
        done.remark("consent", "note", message, "start it once at a terminal and agree, or with `--accept-hooks`")


def _hermes_store(request: Request) -> Store:
    """Return the home that was named, else $HERMES_HOME, else the one here, else that of the active profile."""
    env = request.env
    store = request.open_store(request.root)
    if request.root is None:
        if env.get("HERMES_HOME") or not _is_hermes_home(store.root, env):
            store = request.open_store(homes.hermes_home(env))
    elif not request.removes and not _is_hermes_home(store.root, env) and not (store.root / "config.yaml").exists():
        message = f"{store.root} is not a Hermes home; nothing changed"
        raise RefusedError("not-hermes", message, "name the folder that has config.yaml with --root or HERMES_HOME")
    if not request.removes and not store.root.is_dir():
        message = f"there is no Hermes home at {store.root}; nothing changed"
        raise RefusedError("not-hermes", message, "start Hermes once, or name its home with --root or HERMES_HOME")
    return store


def _is_hermes_home(root: Path, env: Mapping[str, str]) -> bool:
    return root.is_dir() and detect_layout(root, env).host_config is not None


def _open_settings(request: Request, *, default: Path) -> SettingsFile:
    return SettingsFile(Path(request.settings) if request.settings else default)


def _adopt(store: Store, layout: str | None, done: Installation) -> None:
    if needs_adopting(store.root, open_workspace(store).env):
        done.findings.extend(store.init(layout=layout, dry_run=done.dry_run).findings)
        done.adopted.append(str(store.root))


def _save(
    file: Path, edit: Callable[[SettingsFile, list[str] | None], str], roots: list[str] | None, done: Installation
) -> None:
    """Read the file afresh: adopting takes time, and a running host saves its settings when it likes."""
    settings = SettingsFile(file)
    text = edit(settings, roots)
    if text == settings.text:
        return
    if not done.dry_run:
        settings.save(text)
    done.changed.append(str(settings.file))
