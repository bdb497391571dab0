"""The real Hermes, which `make test` installs beside the environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERMES = Path(sys.prefix, "hermes")


def start_hermes(store, script):
    """Start `script` with Hermes importable and `store` as its home."""
    if not HERMES.is_dir():
        pytest.skip("Hermes is not installed; `make test` installs it")
    env = {**os.environ, "PYTHONPATH": str(HERMES), "HERMES_HOME": str(store.root)}
    pipe = subprocess.PIPE
    command = [sys.executable, "-c", f"import json\n{script}"]
    return subprocess.Popen(command, cwd=os.environ["HOME"], env=env, stdout=pipe, stderr=pipe, text=True)


def hermes_says(store, script):
    """Run `script` to its end, and return the JSON on the last line that it printed."""
    process = start_hermes(store, script)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return json.loads(out.splitlines()[-1]) if out else None
