"""Python loads this first. A virtual environment's pytest is started by its path, where no shim would see it."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
ASK = os.path.join(os.path.dirname(HERE), "ask")


def names_pytest(words: list[str]) -> bool:
    return any(os.path.basename(word) in ("pytest", "py.test", "-mpytest") for word in words)


def hand_over() -> None:
    """Replace this process, if it may be pytest's."""
    words = getattr(sys, "orig_argv", [])[1:]  # Python has had it since 3.10.
    if names_pytest(words) and os.environ.get("FLAKEWARDEN_PASSED") != str(os.getpid()):
        os.execv("/bin/sh", ["sh", ASK, sys.executable, *words])


def keep_hook(event: str, details: tuple[Any, ...]) -> None:
    """Follow a command that gets an environment of its own, as tox gives each."""
    if event != "subprocess.Popen":
        return
    _, args, _, env = details
    if not isinstance(args, list) or not names_pytest([os.fsdecode(word) for word in args]):
        return
    if isinstance(env, dict) and HERE not in env.get("PYTHONPATH", ""):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [HERE, env.get("PYTHONPATH")]))
    if len(args) > 1 and os.path.basename(os.fsdecode(args[0])).startswith("python") and args[1] in ("-I", "-Im"):
        # An isolated Python reads no PYTHONPATH.
        ask = f"import os, sys; os.execv('/bin/sh', ['sh', {ASK!r}, sys.executable, *sys.argv[1:]])"
        args[1:1] = ["-c", ask]


def load_hidden() -> None:
    """Run the module of this name that this one stands in front of."""
    spec = importlib.machinery.PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != HERE])
    if spec and spec.loader:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


hand_over()
sys.addaudithook(keep_hook)
load_hidden()
