"""What a debugger costs, through our port and through the JDK's agent given at start-up."""
import json
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from class_jobs import add_copies
from harness import ROOT, TOOL, Jvm, jdk_program, medians, report, start_jvm

DEBUGGER_JAR = str(ROOT / "build/tests/targets/debugger.jar")
PEER = "the JDK's agent"


@contextmanager
def debugged(release: int, ours: bool, job: str, set_up: Callable[[Jvm], object]) -> Iterator[tuple[Jvm, Iterator[str]]]:
    """A JVM with Timings.java connected, and the lines that this prints."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [] if ours else [f"-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:{port}"]
    with ExitStack() as stack:
        jvm = stack.enter_context(start_jvm(release, "-Xmx1g", *options))
        set_up(jvm)
        if ours:
            tool = stack.enter_context(subprocess.Popen([TOOL, jvm.pid, "debug", "--json"], stdout=subprocess.PIPE,
                                                        stderr=subprocess.DEVNULL))
            stack.callback(tool.terminate)
            assert tool.stdout
            port = json.loads(tool.stdout.readline())["port"]
        debugger = stack.enter_context(subprocess.Popen(
            [jdk_program(25, "java"), "-cp", DEBUGGER_JAR, "debugger.Timings", f"port:{port}", job],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        assert debugger.stdout
        yield jvm, debugger.stdout


def nanos(jvm: Jvm, method: str) -> float:
    return float(jvm.ask(f"Neighbours.nanosPerCall {method} 1000"))


def call_cost(release: int, ours: bool, job: str, method: str) -> float:
    with debugged(release, ours, job, lambda jvm: jvm.ask(f"Neighbours.nanosPerCall {method} 300")) as (jvm, lines):
        next(lines)
        return nanos(jvm, method)


def plain_cost(release: int, method: str) -> float:
    with start_jvm(release) as jvm:
        return nanos(jvm, method)


def step(release: int, ours: bool, job: str) -> float:
    with debugged(release, ours, job, lambda jvm: jvm.ask("Neighbours.nanosPerCall passed 1")) as (jvm, lines):
        next(lines)
        jvm.ask("Neighbours.startStepped")
        return int(next(lines)) / 1e9


def listing(release: int, ours: bool, count: int) -> float:
    with tempfile.TemporaryDirectory() as work, \
            debugged(release, ours, "classes", partial(add_copies, Path(work), count)) as (_, lines):
        _, taken, listed = next(lines).split()
        assert int(listed) > count
        return int(taken) / 1e9


def run() -> None:
    for release in 17, 25:
        for job, label in ("count", "a hit count"), ("thread", "a thread filter"):
            own, theirs = medians(3, *[partial(call_cost, release, ours, job, "passed") for ours in (True, False)])
            print(f"| Breakpoint passed over by {label}, JDK {release} | {own:.1f} ns | {PEER} | {theirs:.0f} ns | "
                  f"{theirs / own:.0f}x | 100 ns, 8x |", flush=True)
        for job, method, label, goal in [("idle", "collections", "Connected, with no breakpoint", "100%"),
                                         *[("plain", each, f"Beside a breakpoint: `{each}`", "80%")
                                           for each in ("loop", "calls", "collections")]]:
            plain, own, theirs = medians(3, partial(plain_cost, release, method),
                                         *[partial(call_cost, release, ours, job, method) for ours in (True, False)])
            print(f"| {label}, of full speed, JDK {release} | {plain / own:.0%} | {PEER} | {plain / theirs:.0%} | | "
                  f"{goal} |", flush=True)
        for job, label in ("step", "one thread"), ("step-all", "all threads"):
            own, theirs = medians(3, *[partial(step, release, ours, job) for ours in (True, False)])
            report(f"One step, suspending {label}, JDK {release}", own, PEER, theirs, "1x")
        own, theirs = medians(5, *[partial(listing, release, ours, 30_000) for ours in (True, False)])
        report(f"Listing 30,000 classes through JDI, JDK {release}", own, PEER, theirs, "1x")
