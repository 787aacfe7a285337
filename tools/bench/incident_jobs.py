"""Threads, profiles and heap walks."""
import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import TOOL, Jvm, command_medians, jdk_program, medians, millis, report, report_figure, seconds, start_jvm
from probe_jobs import probing


def throughput_lost(jvm: Jvm, call: str, *words: str) -> str:
    """Runs with and without the command take turns. `call` answers with the time that a unit of work takes."""
    def with_command() -> float:
        with probing(jvm.pid, *words):
            return float(jvm.ask(call))

    jvm.ask(call)
    plain, watched = medians(11, lambda: float(jvm.ask(call)), with_command)
    return f"{100 * (1 - plain / watched):.1f}% lost"


def longest_pause(log: Path, command: list[str]) -> float:
    """From the JVM's own log of its safepoints."""
    start = log.stat().st_size
    seconds(command)
    return max(int(nanos) for nanos in re.findall(r"Total: (\d+) ns", log.read_text()[start:])) / 1e9


def threads(work: Path, count: int, release: int) -> None:
    log = work / f"threads-{count}-{release}.log"
    with start_jvm(release, f"-Xlog:safepoint:file={log}") as jvm:
        jvm.ask(f"Scenes.parkThreads {count}")
        jvm.ask("Incidents.longWait l")
        ours, theirs = [TOOL, jvm.pid, "threads"], [jdk_program(release, "jstack"), "-l", jvm.pid]
        text, as_json, jstack = command_medians(5, ours, [*ours, "--json"], theirs)
        report(f"`threads`, {count:,} threads, JDK {release}", text, "jstack -l", jstack, "3x" * (count == 2000))
        report("The same with `--json`", as_json, "jstack -l", jstack)
        pause, their_pause = medians(5, lambda: longest_pause(log, ours), lambda: longest_pause(log, theirs))
        report("Its pause", pause, "jstack -l", their_pause, "1x" * (count == 2000))
        if release == 17:
            report_figure(f"`top`, {count:,} threads", throughput_lost(jvm, "Hot.nanosPerCall medium 2000 1", "top"),
                          "1%" * (count == 2000))


def peak_kib(command: list[str]) -> int:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:
            found = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max([peak, *map(int, found)])
        return peak


def heap(work: Path, objects: int) -> None:
    log, dump = work / f"heap-{objects}.log", work / "heap.hprof"
    with start_jvm(17, "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch", f"-Xlog:safepoint:file={log}") as jvm:
        jvm.ask(f"Incidents.leak {objects // 4}")  # a node, a key, a session and a user each
        ours = [TOOL, jvm.pid, "why-alive", "Incidents.User", "--yes"]
        theirs = [jdk_program(17, "jmap"), f"-dump:live,file={dump}", jvm.pid]

        def jmap(measure: str) -> float:
            taken = longest_pause(log, theirs) if measure == "pause" else seconds(theirs)
            os.remove(dump)
            return taken

        jvm.ask("Facts.collect")
        resident = jvm.resident_kib()
        goal = objects == 10_000_000
        mine, their_time, pause, their_pause = medians(3, lambda: seconds(ours), lambda: jmap("time"),
                                                       lambda: longest_pause(log, ours), lambda: jmap("pause"))
        report(f"`why-alive`, {objects:,} objects", mine, "jmap -dump:live, only writing", their_time, "0.33x" * goal)
        report("Its longest pause", pause, "jmap -dump:live", their_pause, "0.67x" * goal)
        report_figure("Its memory", f"{(jvm.resident_kib() - resident) // 1024} MiB more in the JVM, "
                      f"{peak_kib(ours) // 1024} MiB in the tool", "64 MB in the JVM" * goal)
        instances = [TOOL, jvm.pid, "instances", "Incidents.User", "--yes", "--json"]
        pauses = [json.loads(subprocess.run(instances, capture_output=True, check=True).stdout.splitlines()[-1])["seconds"]
                  for _ in range(3)]
        report_figure("`instances` there", f"a pause of {millis(statistics.median(pauses))}")


def run() -> None:
    with start_jvm(17) as jvm:
        report_figure("`profile alloc` on a loop that only allocates",
                      throughput_lost(jvm, "Hot.nanosPerAllocation 1500", "profile", "alloc"), "2%")
    with tempfile.TemporaryDirectory() as folder:
        for count, release in ((2000, 17), (2000, 25), (20000, 17)):
            threads(Path(folder), count, release)
        for objects in (1_000_000, 10_000_000):
            heap(Path(folder), objects)
