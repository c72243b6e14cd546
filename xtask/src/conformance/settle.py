"""Run a tree's update scripts on each test until it stops changing.

Usage: settle.py LLVM_FOLDER COPY RESULTS KNOWN, with one "SCRIPT<tab>TEST" line on stdin for each test.
The settled text goes to RESULTS/TEST.settled, or the scripts' message to RESULTS/TEST.failed, and the test
in COPY gets its old bytes back. Forking one warm interpreter saves most of Python's start-up for each test.
A text that KNOWN, the results of another run, holds as settled needs no round to show it.
"""
import gc
import os
import runpy
import signal
import sys
import tempfile
from pathlib import Path

MAX_ROUNDS = 5
TIMEOUT_SECONDS = 3600

llvm, copy, results, known = map(Path, sys.argv[1:])
sys.path.insert(0, str(llvm / "utils"))
sys.dont_write_bytecode = True
gc.disable()  # Each child is short-lived, and collecting slows the parsing of clang's AST.
import argparse, json, shutil, traceback, UpdateTestChecks.asm  # noqa: E401, E402, F401


def run(script, test, log):
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] == 0
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    os.chdir(test.parent)
    signal.alarm(TIMEOUT_SECONDS)
    sys.argv = [str(llvm / script), str(test)]
    status = 1
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
        status = 0
    except SystemExit as exit:
        status = bool(exit.code)
    except BaseException:
        traceback.print_exc()
    sys.stderr.flush()
    os._exit(status)


def settle(script, test, fixed_point):
    for _ in range(MAX_ROUNDS):
        before = test.read_bytes()
        with tempfile.TemporaryFile() as log:
            if not run(script, test, log):
                log.seek(0)
                return ".failed", log.read()[-2000:]
        after = test.read_bytes()
        if after == before or (fixed_point.exists() and after == fixed_point.read_bytes()):
            return ".settled", after
    return ".unsettled", test.read_bytes()


for line in sys.stdin.read().splitlines():
    script, name = line.split("\t")
    test = copy / name
    original = test.read_bytes()
    suffix, text = settle(script, test, known / (name + ".settled"))
    test.write_bytes(original)
    result = results / (name + suffix)
    result.parent.mkdir(parents=True, exist_ok=True)
    result.with_suffix(".part").write_bytes(text)
    result.with_suffix(".part").rename(result)
