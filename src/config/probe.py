# lit loads this as the configuration of an empty suite. It loads a real suite as lit would, and writes down what that
# says and everything that it looked at on the way. See probe.rs for the questions and the answers.
import contextlib
import json
import os
import re
import shutil
import sys
import sysconfig
import time
import traceback

import lit.discovery
import lit.Test
from lit.TestingConfig import TestingConfig

sys.dont_write_bytecode = True
HERE = os.path.dirname(os.path.abspath(__file__))
QUESTION = json.load(sys.stdin)
STANDARD_LIBRARY = sysconfig.get_paths()["stdlib"] + os.sep
# Those that ask only whether a path is there, and what kind of thing it is.
PROBES = {"exists", "lexists", "isfile", "isdir", "islink", "is_file", "is_dir", "is_symlink", "realpath", "_joinrealpath"}
inputs, written, loaded = set(), set(), []
is_recording = False


class Untrusted(BaseException):
    pass


@contextlib.contextmanager
def recording(state):
    global is_recording
    before, is_recording = is_recording, state
    try:
        yield
    finally:
        is_recording = before


def note(kind, path):
    if isinstance(path, (str, bytes, os.PathLike)):
        path = os.fsdecode(path)
        if not os.path.isabs(path):
            inputs.add(("working-folder", ""))
            with recording(False):
                path = os.path.join(os.getcwd(), path)
        inputs.add(("kind" if path.startswith(("/dev/", "/proc/", "/sys/")) else kind, path))


def note_program(words):
    """Its answer depends on the program, on the files that it is given and, for a script, on the variables it names."""
    words = [os.fsdecode(word) for word in words]
    inputs.add(("variable", "PATH"))
    for word in words + [part for word in words if " " in word for part in re.split(r"[\s;|&()`'\"]+", word)]:
        program = word and (word if os.sep in word else shutil.which(word))
        if program or os.path.isfile(word):
            note("content", program or word)
    with contextlib.suppress(OSError, TypeError), open(shutil.which(words[0]), "rb") as file:
        words.append(os.fsdecode(file.read(1 << 16)) if file.read(2) == b"#!" else "")
    inputs.update(("variable", name) for name in re.findall(r"\$\{?([A-Z]\w*)", " ".join(words)))


def audit(event, arguments):
    if not is_recording or event not in AUDITED or "importlib._bootstrap" in sys._getframe(1).f_code.co_filename:
        return
    with recording(False):
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            written.add(os.path.abspath(os.fsdecode(arguments[0])) if not isinstance(arguments[0], int) else "")
        elif event == "subprocess.Popen":
            program, words, _, environment = arguments
            path = environment.get("PATH") if environment else None
            with recording(True):
                program = shutil.which(program, path=path) or program
            note_program([program, *words[1:]])
        elif event == "os.system":
            note_program(["sh", arguments[0]])
        elif event == "import":
            for folder in sys.path if arguments[0].split(".")[0] not in getattr(sys, "stdlib_module_names", ()) else ():
                for ending in ("", ".py") if is_own_code(folder + os.sep) else ():
                    note("kind", os.path.join(folder, arguments[0].split(".")[0] + ending))
        else:
            note("content", arguments[0] if arguments[0] is not None else ".")


AUDITED = {"open", "subprocess.Popen", "os.system", "import", "os.listdir", "os.scandir"}


def is_own_code(path):
    return not path.startswith(STANDARD_LIBRARY) or "-packages" in path


def watch(owner, name, observe):
    real = getattr(owner, name)

    def watched(*arguments, **keywords):
        if is_recording:
            observe(*arguments[:2])
        return real(*arguments, **keywords)

    setattr(owner, name, watched)


def on_stat(path=None, _=None):
    callers = {sys._getframe(depth).f_code.co_name for depth in (2, 3)}
    note("kind" if callers & PROBES else "content", path)


def on_load(_, path):
    with recording(False):
        if QUESTION["owners"] and os.path.exists(path) and os.stat(path).st_uid not in QUESTION["owners"]:
            note("content", path)
            untrusted.append(path)
            raise Untrusted()
        loaded.append(os.path.realpath(path))


untrusted = []
sys.addaudithook(audit)
watch(os, "stat", on_stat)
watch(os, "lstat", on_stat)
watch(os, "access", lambda path=None, _=None: note("kind", path))
watch(os, "readlink", lambda path=None: note("link", path))
watch(os, "getcwd", lambda: inputs.add(("working-folder", "")))
watch(type(os.environ), "__getitem__", lambda _, name: inputs.add(("variable", os.fsdecode(name))))
watch(type(os.environ), "__iter__", lambda _: inputs.add(("variables", "")))
watch(TestingConfig, "load_from_path", on_load)


def described(suite, config):
    test_format = config.test_format
    substitutions = list(getattr(test_format, "extra_substitutions", [])) + list(config.substitutions)
    return {
        "source_root": suite.source_root,
        "exec_root": suite.exec_root,
        "environment": {str(name): str(value) for name, value in config.environment.items()},
        "substitutions": [(key, str(value), not isinstance(value, str)) for key, value in substitutions],
        "features": sorted(map(str, config.available_features)),
        "limit_to_features": sorted(getattr(config, "limit_to_features", [])),
        "unsupported": bool(config.unsupported),
        "pipefail": bool(config.pipefail),
        "recursion_limit": getattr(config, "recursiveExpansionLimit", None),
        "bash": bool(getattr(test_format, "execute_external", False)),
        "preamble": list(getattr(test_format, "preamble_commands", [])),
        "lit_major": lit.__versioninfo__[0],
    }


def answer(name, load, known_modules=()):
    """Writes the answer that `load` gives, and returns it."""
    reply = {"since": time.time_ns(), "values": None, "failure": None}
    messages = []
    lit_config.error = lit_config.fatal = lambda message: (messages.append(str(message)), sys.exit(2))
    try:
        with recording(True):
            reply["values"] = load()
    except BaseException:
        reply["failure"] = (messages[0] if messages else traceback.format_exc()).strip().splitlines()[-1]
    for module in [module for name, module in list(sys.modules.items()) if name not in known_modules]:
        if is_own_code(getattr(module, "__file__", None) or STANDARD_LIBRARY):
            note("content", module.__file__)
    kept = [(kind, name) for kind, name in inputs if name not in written and not name.startswith(HERE)]
    reply.update(inputs=sorted(kept), loaded=loaded, untrusted=untrusted[0] if untrusted else None)
    with open(os.path.join(HERE, name), "w") as file:
        json.dump(reply, file)
    return reply["values"]


def load_suite():
    global suite
    note("content", sys.executable)
    lit_config.path[:0] = QUESTION["path"]
    config = TestingConfig.fromdefaults(lit_config)
    config.load_from_path(QUESTION["entry"], lit_config)
    mains = [path for path in loaded if os.path.basename(path) in lit_config.config_names]
    folder = os.path.dirname(QUESTION["entry"])
    source_root = os.path.realpath(config.test_source_root or (os.path.dirname(mains[0]) if mains else folder))
    exec_root = os.path.realpath(config.test_exec_root or folder)
    # It reads the times of the last run, which change with every run and mean nothing here.
    with recording(False):
        suite = lit.Test.TestSuite(config.name, source_root, exec_root, config)
    return described(suite, config)


def load_folder(folder):
    steps = tuple(step for step in folder[len(suite.source_root) :].split(os.sep) if step)
    values = described(suite, lit.discovery.getLocalConfig(suite, steps, lit_config, {}))
    return {key: value for key, value in values.items() if value != root[key]}


root = answer("suite.json", load_suite)
for index, folder in enumerate(QUESTION["folders"] if root else []):
    # A lit.local.cfg can change what the next one sees, so each has a process of its own.
    if (folder + os.sep).startswith(suite.source_root + os.sep) and (os.fork() == 0 or not os.wait()):
        inputs.clear()
        answer(f"{index}.json", lambda: load_folder(folder), set(sys.modules))
        os._exit(0)
os._exit(0)
