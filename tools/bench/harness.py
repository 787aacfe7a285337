"""What the benchmark's jobs share: JVMs to aim at, and the timing of whole processes."""
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("INJECT_CACHE", "/var/cache/inject-agent"))
TOOL = str(ROOT / "build/inject-agent")
TARGET_JAR = str(ROOT / "build/tests/targets/target.jar")

Command = Sequence[str]
Group = Callable[[], None]


def enter_private_namespace() -> None:
    """Starts the script again with PIDs and a /tmp of its own: --all sees only its JVMs, and none outlives it."""
    if os.getpid() == 1:
        return
    as_user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    own_tmp = "true" if ROOT.is_relative_to("/tmp") else "mount -t tmpfs none /tmp"
    os.execvp("unshare", ["unshare", *as_user, "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec",
                          f'{own_tmp}; exec "$@"', "sh", sys.executable, *sys.argv])


def jdk_program(release: int, name: str) -> str:
    return str((CACHE / f"jdk-{release}/bin/{name}").resolve(strict=True))


def resident_kib(pid: str, kind: str) -> int:
    return int(re.findall(rf"{kind}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


class Jvm:
    """Runs tests/targets/app, which ends when its input does."""

    def __init__(self, command: Command) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.DEVNULL, text=True)
        self.pid = str(self.process.pid)
        self._answer()

    def _answer(self) -> str:
        assert self.process.stdout
        return next(line for line in self.process.stdout if line.startswith("@"))[1:].strip()

    def ask(self, call: str) -> str:
        print(call, file=self.process.stdin, flush=True)
        return self._answer()

    def resident_kib(self, kind: str = "VmRSS") -> int:
        return resident_kib(self.pid, kind)

    def count(self, directory: str) -> int:
        return len(os.listdir(f"/proc/{self.pid}/{directory}"))

    def __enter__(self) -> "Jvm":
        return self

    def __exit__(self, *failure: object) -> None:
        self.process.communicate()


def start_jvm(release: int = 17, *options: str, class_path: str = TARGET_JAR) -> Jvm:
    return Jvm([jdk_program(release, "java"), "-Xmx256m", *options, "-cp", class_path, "target.Main"])


@contextmanager
def many_jvms(count: int) -> Iterator[list[Jvm]]:
    with ExitStack() as stack:
        yield [stack.enter_context(start_jvm()) for _ in range(count)]


@contextmanager
def link_named(name: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(TOOL, f"{folder}/{name}")
        yield f"{folder}/{name}"


def seconds(command: Command) -> float:
    """From spawn to exit, with the output discarded. A command that fails has no time."""
    program = shutil.which(command[0]) or command[0]
    environment = dict(os.environb)
    with open(os.devnull, "wb") as null:
        actions = [(os.POSIX_SPAWN_DUP2, null.fileno(), 1), (os.POSIX_SPAWN_DUP2, null.fileno(), 2)]
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(program, list(command), environment, file_actions=actions), 0)
        elapsed = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"{command} ended with status {status}")
    return elapsed


def medians(rounds: int, *jobs: Callable[[], float]) -> list[float]:
    """The jobs take turns, so that the machine's drift hits all alike."""
    times = [[job() for job in jobs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def command_medians(rounds: int, *commands: Command) -> list[float]:
    for command in commands:
        seconds(command)
    return medians(rounds, *[partial(seconds, command) for command in commands])


def millis(time_taken: float) -> str:
    return f"{time_taken * 1000:.{2 if time_taken < 0.01 else 1 if time_taken < 0.1 else 0}f} ms"


def report(job: str, ours: float, peer: str, theirs: float, goal: str = "") -> None:
    ratio = theirs / ours
    print(f"| {job} | {millis(ours)} | {peer} | {millis(theirs)} | {ratio:.{2 if ratio < 10 else 0}f}x | {goal} |",
          flush=True)


def report_figure(job: str, figure: str, goal: str = "") -> None:
    print(f"| {job} | {figure} | | | | {goal} |", flush=True)
