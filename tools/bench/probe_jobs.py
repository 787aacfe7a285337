"""What probes cost, beside Byteman and JFR's method timing."""
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from class_jobs import ATTACHER, compile_source
from harness import TOOL, Jvm, jdk_program, medians, report, report_figure, seconds, start_jvm
from tomcat import requests_a_second, start_tomcat

BYTEMAN = "/usr/share/java/byteman"
RULE = 'RULE never\nCLASS target.Hot\nMETHOD small\nCOMPILE\nAT ENTRY\nIF {}\nDO traceln("hit")\nENDRULE\n'
# Ours, and the same in Byteman's language.
FALSE_CONDITIONS = {"an argument": ("number < 0", "$1 < 0"),
                    "a private field": ("order.total > 100", "$2.total > 100"),
                    "a text field": ('order.country == "BR"', '$2.country.equals("BR")')}

Setup = Callable[[Jvm], AbstractContextManager[object]]


@contextmanager
def probing(pid: str, *words: str) -> Iterator[None]:
    with subprocess.Popen([TOOL, pid, "--json", *words], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as tool:
        assert tool.stdout
        next(line for line in tool.stdout if b'"ready"' in line)
        with subprocess.Popen(["cat"], stdin=tool.stdout, stdout=subprocess.DEVNULL):
            yield
            tool.send_signal(signal.SIGINT)
    if tool.returncode != 0:
        raise RuntimeError(f"{words} ended with status {tool.returncode}")


def ours(*words: str) -> Setup:
    return lambda jvm: probing(jvm.pid, *words)


def byteman_command(jvm: Jvm, rule: Path) -> list[str]:
    """A minimal program that attaches and gives the agent its rule, which is quicker than bminstall and bmsubmit."""
    return [jdk_program(17, "java"), "-XX:TieredStopAtLevel=1", "-cp", str(rule.parent), "Attacher", jvm.pid,
            f"{BYTEMAN}.jar", f"script:{rule}"]


def with_byteman(rule: Path) -> Setup:
    return lambda jvm: nullcontext(seconds(byteman_command(jvm, rule)))


def with_jfr(jvm: Jvm) -> AbstractContextManager[object]:
    return nullcontext(seconds([TOOL, jvm.pid, "JFR.start", "settings=none", "+jdk.MethodTiming#enabled=true",
                                "+jdk.MethodTiming#filter=target.Hot::small"]))


def cost(jvm: Jvm, method: str, threads: int = 1, rounds: int = 3) -> float:
    """Nanoseconds a call, after a warm-up."""
    return statistics.median([float(jvm.ask(f"Hot.nanosPerCall {method} 400 {threads}")) for _ in range(rounds + 2)][2:])


def added_cost(setup: Setup, release: int = 17, threads: int = 1) -> float:
    with start_jvm(release) as jvm:
        plain = cost(jvm, "small", threads)
        with setup(jvm):
            return cost(jvm, "small", threads) - plain


def report_cost(job: str, our_nanos: float, peer: str, their_nanos: float, goal: str) -> None:
    ratio = f"{their_nanos / our_nanos:.1f}x" if our_nanos >= 0.1 else f"over {their_nanos / 0.1:.0f}x"
    print(f"| {job} | {our_nanos:.1f} ns | {peer} | {their_nanos:.1f} ns | {ratio} | {goal} |", flush=True)


def time_to_first_probe(work: Path) -> None:
    def fresh(start: Callable[[Jvm], float]) -> float:
        with start_jvm() as jvm:
            jvm.ask("Hot.nanosPerCall small 200 1")
            return start(jvm)

    def until_ready(jvm: Jvm) -> float:
        start = time.perf_counter()
        with probing(jvm.pid, "watch", "Hot.small", "--if", "number < 0"):
            return time.perf_counter() - start

    rule = work / "first.btm"
    rule.write_text(RULE.format("$1 < 0"))
    mine, theirs = medians(7, partial(fresh, until_ready), partial(fresh, lambda jvm: seconds(byteman_command(jvm, rule))))
    report("Launch to first probe active", mine, "Byteman", theirs, "10x")


def hot_watch() -> None:
    with start_jvm() as jvm:
        plain = cost(jvm, "medium", rounds=5)
        with probing(jvm.pid, "watch", "Hot.medium"):
            watched = cost(jvm, "medium", rounds=5)
        after = cost(jvm, "medium", rounds=5)
    report_figure(f"`watch` with no condition, {1000 / plain:.1f} million calls a second",
                  f"{100 * (1 - plain / watched):.1f}% lost", "5%")
    report_figure("Throughput after it ends", f"{100 * plain / after:.1f}%", "98%")


def footprint() -> None:
    with start_jvm(17, "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC") as jvm:
        cost(jvm, "medium", rounds=1)
        jvm.ask("Facts.loadedClasses")
        time.sleep(1)  # for the compiler to fall idle
        classes, resident = int(jvm.ask("Facts.loadedClasses")), jvm.resident_kib()
        with probing(jvm.pid, "watch", "Hot.medium", "--if", "order.total > 100"):
            cost(jvm, "medium", rounds=1)
            report_figure("Added to the JVM by a first probe",
                          f"{jvm.resident_kib() - resident:,} KiB, {int(jvm.ask('Facts.loadedClasses')) - classes} classes",
                          "3 MB, 10 classes")


def dip(work: Path, release: int) -> None:
    step = 0.25
    with start_tomcat(work / f"tomcat-{release}", release) as (pid, client):
        requests_a_second(client, 40)
        usual = statistics.median(requests_a_second(client, step) for _ in range(20))
        with probing(pid, "time", "PriceServlet.doGet"):
            rates = [requests_a_second(client, step) / usual for _ in range(100)]
        requests_a_second(client, 5)
        after = statistics.median(requests_a_second(client, step) for _ in range(20)) / usual
    seconds_of = [statistics.mean(rates[first:first + 4]) for first in range(len(rates) - 3)]
    length = next((f"{first * step:.1f} s" for first, rate in enumerate(seconds_of) if rate >= 0.9), "over 25 s")
    report_figure(f"Tomcat's dip at the first probe, JDK {release}",
                  f"down to {min(rates[:20]):.0%}; back above 90% after {length}; {after:.0%} after the command")


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        compile_source(work, "Attacher", ATTACHER)
        time_to_first_probe(work)
        for subject, (condition, in_byteman) in FALSE_CONDITIONS.items():
            (work / "false.btm").write_text(RULE.format(in_byteman))
            report_cost(f"A false condition on {subject}, a call", added_cost(ours("watch", "Hot.small", "--if", condition)),
                        "Byteman, compiled", added_cost(with_byteman(work / "false.btm")), "2 ns, 20x")
        for threads in (1, 2):
            report_cost(f"`time`, a call, {threads} thread{'s' * (threads - 1)}, JDK 25",
                        added_cost(ours("time", "Hot.small"), 25, threads), "JFR method timing",
                        added_cost(with_jfr, 25, threads), "2x")
        hot_watch()
        footprint()


def run_on_tomcat() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for release in (17, 25):
            dip(Path(folder), release)
