"""Many JVMs on one machine, and the jobs that need no attach."""
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack

from harness import TOOL, Jvm, command_medians, jdk_program, many_jvms, medians, report, seconds, start_jvm


def listing(jvms: int, processes: int) -> None:
    with many_jvms(jvms), ExitStack() as others:
        for _ in range(processes - jvms):
            others.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        ours, as_json, jcmd = command_medians(21, [TOOL, "ps"], [TOOL, "ps", "--json"], [jdk_program(17, "jcmd"), "-l"])
        report(f"`ps`, {jvms} JVMs among {processes} processes", ours, "jcmd -l", jcmd, "20x" if jvms == 20 else "")
        report("The same with `--json`", as_json, "jcmd -l", jcmd)


def on_fresh_fleet(job: Callable[[list[Jvm]], float]) -> float:
    with many_jvms(20) as jvms:
        time.sleep(0.1)  # lets their compiler threads fall idle
        return job(jvms)


def dump_all() -> None:
    ours, loop = medians(
        7,
        lambda: on_fresh_fleet(lambda _: seconds([TOOL, "--all", "Thread.print"])),
        lambda: on_fresh_fleet(lambda jvms: sum(seconds(["jattach", jvm.pid, "jcmd", "Thread.print"]) for jvm in jvms)))
    report("`--all Thread.print`, 20 JVMs, first attach", ours, "a loop over jattach", loop, "5x")


def sample() -> None:
    with start_jvm() as jvm:
        ours, as_json, jstat = command_medians(
            31, [TOOL, jvm.pid, "stat"], [TOOL, jvm.pid, "stat", "--json"], [jdk_program(17, "jstat"), "-gc", jvm.pid])
        report("`stat`, one sample", ours, "jstat -gc", jstat, "50x")
        report("The same with `--json`", as_json, "jstat -gc", jstat)


def heap_dump(megabytes: int) -> None:
    with start_jvm(17, "-Xmx2g") as jvm, tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        jvm.ask(f"Scenes.keepMarkers {megabytes * 1000}")
        path = f"{folder}/heap.hprof"

        def dump(*command: str) -> float:
            taken = seconds([*command, path])
            os.remove(path)
            return taken

        ours, jattach = medians(5, lambda: dump(TOOL, jvm.pid, "dumpheap"), lambda: dump("jattach", jvm.pid, "dumpheap"))
        report(f"`dumpheap`, {megabytes:,} MB", ours, "jattach", jattach)


def run() -> None:
    listing(20, 500)
    listing(100, 900)
    dump_all()
    sample()
    heap_dump(100)
    heap_dump(1000)
