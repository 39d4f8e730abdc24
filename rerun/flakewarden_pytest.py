"""The pytest plugin of `flakewarden run`.

It follows job.json, and writes each attempt to journal.jsonl as it ends. Both are beside this file.
"""

from __future__ import annotations

import json
import os
import threading
import time
from typing import Any

HERE = os.path.dirname(__file__)
START = os.getcwd()
with open(os.path.join(HERE, "job.json"), encoding="utf-8") as orders:
    JOB = json.load(orders)

# The seeds and the order of the run that this one repeats.
FIRST = JOB["first"] or {"seeds": {}, "tests": []}

# What a rerun must not do: stop early, pick tests by the last run, or overwrite its files.
RERUN_OPTIONS: dict[str, Any] = {
    "maxfail": 0,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "xmlpath": None,
    "htmlpath": None,
    "report_log": None,
    "json_report": False,
    "allure_report_dir": None,
    "ctrf": None,
    "basetemp": None,
    "store_durations": False,
}


def sleep(seconds: float) -> None:
    threading.Event().wait(seconds)


if JOB["shifted"]:
    # Under libfaketime 0.9.10, the sleep of Python 3.11 and later fails with EINVAL.
    time.sleep = sleep  # type: ignore[assignment]


def identify(config: Any, nodeid: str) -> dict[str, str]:
    """Name a test as pytest's JUnit report does, so that both share one history."""
    path, bracket, parameters = nodeid.partition("[")
    names = path.split("::")
    module = names[0].removesuffix(".py")
    names[0] = module.replace("/", ".")
    prefix = getattr(config.option, "junitprefix", None)
    suite = ([prefix] if prefix else []) + (names[:-1] or names)
    name = names[-1] + bracket + parameters if len(names) > 1 else ""
    return {"suite": ".".join(suite), "name": name}


def pytest_configure(config: Any) -> None:
    if FIRST.get("resplits"):
        # The first run rewrote the durations that pytest-split divides by, so its own list picks the tests.
        config.option.splits = config.option.group = None
    if JOB["rerun"] and not hasattr(config, "workerinput"):
        for option, value in {**RERUN_OPTIONS, **FIRST["seeds"]}.items():
            if hasattr(config.option, option):
                setattr(config.option, option, value)
        coverage = config.pluginmanager.getplugin("_cov")
        if coverage is not None:
            coverage.options.cov_report.clear()
            if JOB["suites"]:
                coverage.options.cov_fail_under = 0
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Journal(config))


# As pytest.hookimpl(tryfirst=True) would, to come before the plugins that read those options.
vars(pytest_configure)["pytest_impl"] = {"tryfirst": True}


def pytest_collection_finish(session: Any) -> None:
    """Have the last word on which tests run, after the plugins that shuffle, split or select them."""
    repeat_order(session.items)
    select(session.config, session.items)


vars(pytest_collection_finish)["pytest_impl"] = {"tryfirst": True}


def repeat_order(items: list[Any]) -> None:
    """Undo whatever decides the order anew in each run: a cache, the hash of a string, a plugin's own dice."""
    places = {nodeid: place for place, nodeid in enumerate(FIRST["tests"])}
    known = sorted((item for item in items if item.nodeid in places), key=lambda item: places[item.nodeid])
    if known and len(known) >= len(places):
        items[:] = known
    else:
        # Some names differ from run to run. Those tests stay where they are.
        in_order = iter(known)
        items[:] = [next(in_order) if item.nodeid in places else item for item in items]


def select(config: Any, items: list[Any]) -> None:
    if not JOB["suites"] and not JOB["skip"]:
        return
    tests = [(item, identify(config, item.nodeid)) for item in items]
    if JOB["name"]:
        tests = [(i, t) for i, t in tests if t == {"suite": JOB["suites"][0], "name": JOB["name"]}]
    elif JOB["suites"]:
        files = {i.nodeid.split("::")[0] for i, t in tests if t["suite"] in JOB["suites"]}
        tests = [(i, t) for i, t in tests if i.nodeid.split("::")[0] in files]
    items[:] = [item for item, test in tests if test not in (JOB["skip"] or [])]


def shuffle_seed(options: dict[str, Any]) -> str:
    """Return the seed by which pytest-randomly or pytest-random-order has ordered the tests, if either has."""
    if options.get("randomly_reorganize"):
        return str(options["randomly_seed"])
    defaults = [str(options.get(f"random_order_{name}", "default:")) for name in ("bucket", "seed")]
    if options.get("random_order_enabled") or not all(value.startswith("default:") for value in defaults):
        return defaults[1].removeprefix("default:")
    return ""


class Journal:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.file = os.open(os.path.join(HERE, "journal.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.running: dict[str, dict[str, Any]] = {}
        self.ended = 0
        self.failures = 0

    def write(self, event: str, **fields: Any) -> None:
        os.write(self.file, json.dumps({"event": event, **fields}).encode() + b"\n")

    def attempt(self, nodeid: str) -> dict[str, Any]:
        if nodeid not in self.running:
            self.running[nodeid] = {**identify(self.config, nodeid), "outcome": "skip", "seconds": 0.0}
        return self.running[nodeid]

    def end(self, nodeid: str) -> None:
        attempt = self.running.pop(nodeid)
        self.write("result", **attempt)
        self.ended += "retried" not in attempt

    def collected(self, nodeids: list[str]) -> None:
        if JOB["first"]:
            return
        options = vars(self.config.option)
        seeds = {name: seed for name, seed in options.items() if name.endswith("seed") and isinstance(seed, (int, str))}
        session = {
            "paths": options.get("file_or_dir") or [],
            "root": os.path.relpath(str(getattr(self.config, "rootpath", None) or self.config.rootdir), START),
            "parallel": bool(options.get("numprocesses")),
            "retries": bool(options.get("reruns")),
            "splits": bool(options.get("splits")),
            "resplits": bool(options.get("splits") and options.get("store_durations")),
            "shuffled": shuffle_seed(options),
        }
        self.write("collected", order={"seeds": seeds, "tests": nodeids, **session})

    def pytest_collection_finish(self, session: Any) -> None:
        self.collected([item.nodeid for item in session.items])

    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.collected(list(ids))

    vars(pytest_xdist_node_collection_finished).update(pytest_impl={"optionalhook": True})

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.failures += 1
            test = {**identify(self.config, report.nodeid), "name": ""}
            self.write("unbuilt", **test, outcome="fail", message="collection failure", stack=str(report.longrepr))

    def pytest_runtest_logstart(self, nodeid: str, location: tuple[str, int | None, str]) -> None:
        attempt = self.attempt(nodeid)
        attempt.update(file=location[0].replace(os.sep, "/"), line=(location[1] or 0) + 1)
        self.write("started", node=nodeid, **attempt)

    def pytest_runtest_logreport(self, report: Any) -> None:
        attempt = self.attempt(report.nodeid)
        self.failures += report.failed
        attempt["seconds"] += getattr(report, "duration", 0.0)
        if attempt["outcome"] == "fail":
            pass  # The first failure speaks, and no later phase or subtest undoes it.
        elif report.failed or report.outcome == "rerun":
            crash = getattr(report.longrepr, "reprcrash", None)
            stack = str(report.longrepr)
            attempt.update(outcome="fail", message=crash.message if crash else stack, stack=stack)
            attempt["phase"] = report.when
        elif report.when == "call":
            attempt["outcome"] = "pass" if report.passed else "skip"

        if report.outcome == "rerun":
            attempt["retried"] = True
        # A worker of pytest-xdist that crashes reports no phase.
        if report.outcome == "rerun" or report.when not in ("setup", "call"):
            if report.when == "teardown" and attempt["outcome"] == "skip" and "file" not in attempt:
                del self.running[report.nodeid]  # The teardown of an attempt that has been written.
            else:
                self.end(report.nodeid)

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        lost = ""
        nothing_to_run = exitstatus == 5 and (JOB["skip"] or JOB["allow_empty"])
        missing = session.testscollected - self.ended
        if missing > 0 or self.running:
            lost = f"pytest stopped early, and {max(missing, 1)} of its tests never ran"
        elif exitstatus not in (0, 1) and not nothing_to_run:
            lost = f"pytest ended with status {int(exitstatus)}"
        elif session.testsfailed > self.failures:
            lost = "a plugin of pytest failed the run, as one does for too little coverage"
        if nothing_to_run:
            session.exitstatus = 0
        self.write("finished", lost=lost)
