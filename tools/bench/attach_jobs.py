"""Attaching to one JVM, and what the agent leaves in it."""
import time
from collections.abc import Callable

from harness import (TOOL, Command, command_medians, jdk_program, link_named, medians, report, report_figure, seconds,
                     start_jvm)

JCMD = jdk_program(17, "jcmd")


def on_fresh_jvm(command_for: Callable[[str], Command]) -> Callable[[], float]:
    def job() -> float:
        with start_jvm() as jvm:
            time.sleep(0.1)  # lets its compiler threads fall idle
            return seconds(command_for(jvm.pid))

    return job


def first_attach() -> None:
    ours, overview, jattach, jcmd = medians(
        31,
        on_fresh_jvm(lambda pid: [TOOL, pid, "VM.version"]),
        on_fresh_jvm(lambda pid: [TOOL, pid]),
        on_fresh_jvm(lambda pid: ["jattach", pid, "jcmd", "VM.version"]),
        on_fresh_jvm(lambda pid: [JCMD, pid, "VM.version"]))
    report("First attach, `VM.version`", ours, "jattach", jattach, "6x")
    report("First attach, `VM.version`", ours, "jcmd", jcmd, "60x")
    report("First attach, inject and overview", overview, "jattach, bare first attach", jattach, "1x")


def later_attach() -> None:
    with start_jvm() as jvm, link_named("jcmd") as link:
        ours, as_json, linked, jattach = command_medians(
            2000, [TOOL, jvm.pid, "VM.version"], [TOOL, jvm.pid, "--json", "VM.version"], [link, jvm.pid, "VM.version"],
            ["jattach", jvm.pid, "jcmd", "VM.version"])
        report("Later attach, `VM.version`", ours, "jattach", jattach, "1.18x")
        report("The same with `--json`", as_json, "jattach", jattach)
        report("The same through the `jcmd` link", linked, "our own form", ours, "0.91x")
        overview, jcmd = command_medians(15, [TOOL, jvm.pid], [JCMD, jvm.pid, "VM.version"])
        report("Later overview", overview, "jcmd, `VM.version`", jcmd)


def thread_dumps() -> None:
    for release, threads, goal in ((17, 500, ""), (17, 5000, "1x"), (25, 5000, "3x")):
        with start_jvm(release) as jvm:
            jvm.ask(f"Scenes.parkThreads {threads}")
            ours, as_json, jattach = command_medians(
                21, [TOOL, jvm.pid, "threaddump"], [TOOL, jvm.pid, "threaddump", "--json"],
                ["jattach", jvm.pid, "threaddump"])
            report(f"Thread dump, {threads:,} threads, JDK {release}", ours, "jattach", jattach, goal)
            report("The same with `--json`", as_json, "jattach", jattach)


def footprint() -> None:
    # With the whole heap resident from the start, what grows is native memory.
    with start_jvm(17, "-Xms256m", "-XX:+AlwaysPreTouch") as jvm:
        time.sleep(0.5)
        resident, threads = jvm.resident_kib(), jvm.count("task")
        seconds([TOOL, jvm.pid])
        time.sleep(0.1)
        report_figure("Left in the JVM by a first overview",
                      f"{jvm.resident_kib() - resident:,} KiB, {jvm.count('task') - threads} thread (HotSpot's own listener)",
                      "3 MB")
        resident, native, descriptors = jvm.resident_kib(), jvm.resident_kib("RssAnon"), jvm.count("fd")
        for _ in range(1000):
            seconds([TOOL, jvm.pid])
        time.sleep(0.1)
        report_figure("Added by 1,000 more",
                      f"{jvm.resident_kib('RssAnon') - native:,} KiB of its own ({jvm.resident_kib() - resident:,} with "
                      f"shared code), {jvm.count('fd') - descriptors} descriptors", "1 MB")


def run() -> None:
    first_attach()
    later_attach()
    thread_dumps()
    footprint()
