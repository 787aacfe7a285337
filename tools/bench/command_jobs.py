"""Every command that looks at one JVM, in text and JSON, on H2 and on ten times the usual classes, threads and heap."""
import shlex
import tempfile
from pathlib import Path

from class_jobs import add_copies
from harness import TARGET_JAR, TOOL, Jvm, command_medians, millis, start_jvm

SIZES = {"usual": (10_000, 200, 100_000), "tenfold": (100_000, 2_000, 1_000_000)}  # classes, threads, KB of heap
PARSE = "org.h2.command.Parser.parse"
# Those that keep running are given a millisecond, so the time is that of setting up and taking down.
COMMANDS = [
    "overview", "stat", "status", "properties", "agentProperties", "printflag MaxHeapSize", "setflag MinHeapFreeRatio 30",
    "VM.flags", "threaddump", "inspectheap", "dumpheap {work}/heap.hprof --force", "classes", "class org.h2.command.Parser",
    "locals org.h2.command.Parser", "dump-class 'org.h2.command.*' -o {work}/live --force", "get target.Sql.STATEMENTS",
    "redefine /usr/share/java/h2.jar --dry-run", f"watch {PARSE} -d 1ms", f"trace {PARSE} -d 1ms", "time 'org.h2.jdbc.*' -d 1ms",
    "snapshot Sql.java:29 -d 1ms", "watch-field org.h2.command.Parser.token -d 1ms", f"force {PARSE} --delay 1ms -d 1ms",
    "threads", "top -i 1ms -n 1", "profile alloc -d 1ms", "profile locks -d 1ms", "profile exceptions -d 1ms",
    "instances org.h2.table.Column --yes", "why-alive target.Scenes.Marker --yes", "events -d 1ms",
    "debug --classes 'org.h2.jdbc.*' -d 1ms",
]


def loaded_jvm(work: Path, classes: int, threads: int, kilobytes: int) -> Jvm:
    jvm = add_copies(work, classes, start_jvm(17, "-Xmx2g", class_path=f"{TARGET_JAR}:/usr/share/java/h2.jar"))
    for call in "Sql.run", f"Scenes.parkThreads {threads}", f"Scenes.keepMarkers {kilobytes}":
        jvm.ask(call)
    return jvm


def run() -> None:
    times: dict[str, list[float]] = {command: [] for command in COMMANDS}
    for size, rounds in zip(SIZES.values(), (5, 3)):
        with tempfile.TemporaryDirectory(dir="/var/tmp") as work, loaded_jvm(Path(work), *size) as jvm:
            for command in COMMANDS:
                words = shlex.split(command.format(work=work))
                times[command] += command_medians(rounds, [TOOL, jvm.pid, *words], [TOOL, jvm.pid, "--json", *words])
    print("\n| Command | Usual | `--json` | Tenfold | `--json` | Growth |\n|---|---|---|---|---|---|")
    for command, row in times.items():
        name = " ".join(command.split()[:2 if command.startswith("profile") else 1])
        print(f"| `{name}` | {' | '.join(map(millis, row))} | {row[2] / row[0]:.1f}x |")
