"""Looking at classes, and swapping one."""
import shutil
import subprocess
import tempfile
import time
from itertools import cycle
from pathlib import Path

from harness import (ROOT, TOOL, Jvm, command_medians, jdk_program, medians, millis, report, report_figure, seconds,
                     start_jvm)

AGENT_JAR = str(ROOT / "build/tests/targets/java-agent.jar")
SHOP_CLASSES = ROOT / "build/tools/sample-app/shop.jar.classes"

ATTACHER = """import com.sun.tools.attach.VirtualMachine;
public class Attacher {
  public static void main(String[] args) throws Exception {
    VirtualMachine vm = VirtualMachine.attach(args[0]);
    vm.loadAgent(args[1], args[2]);
    vm.detach();
  }
}"""


def compile_source(folder: Path, name: str, text: str) -> None:
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.java").write_text(text)
    subprocess.run([jdk_program(17, "javac"), "-g", "-d", folder, folder / f"{name}.java"], check=True)


def with_copies(work: Path, count: int) -> Jvm:
    return add_copies(work, count, start_jvm(17, "-Xmx1g"))


def add_copies(work: Path, count: int, jvm: Jvm) -> Jvm:
    """Copies of the sample's Inventory, a class of usual size with a table of local variables."""
    source = (ROOT / "tools/sample-app/com/shop/Inventory.java").read_text().replace("Inventory", "Copy000000")
    (work / "Copy000000.java").write_text(source)
    subprocess.run([jdk_program(17, "javac"), "-g", "-cp", SHOP_CLASSES, "-d", work, work / "Copy000000.java"], check=True)
    jvm.ask(f"Loaders.open one {SHOP_CLASSES}")
    jvm.ask(f"Loaders.defineCopies one {work}/com/shop/Copy000000.class com.shop.Copy000000 {count}")
    return jvm


def first_locals() -> None:
    def ours() -> float:
        with start_jvm() as jvm:
            time.sleep(0.1)  # lets its compiler threads fall idle
            return seconds([TOOL, jvm.pid, "locals", "target.Main"])

    path = str(ROOT / "build/tests/targets/target.jar.classes/target/Main.class")
    live, of_file, javap = medians(21, ours, lambda: seconds([TOOL, "locals", path]),
                                   lambda: seconds([jdk_program(17, "javap"), "-l", "-p", path]))
    report("`locals` of one class, first attach", live, "javap -l -p", javap, "10x")
    report("`locals` of its file", of_file, "javap -l -p", javap)


def listing(work: Path, count: int, rounds: int) -> None:
    with with_copies(work, count) as jvm:
        ours, as_json, one, jcmd = command_medians(
            rounds, [TOOL, jvm.pid, "classes"], [TOOL, jvm.pid, "classes", "--json"], [TOOL, jvm.pid, "get", "File.separator"],
            [jdk_program(17, "jcmd"), jvm.pid, "VM.class_hierarchy"])
        report(f"`classes`, {count:,} loaded", ours, "jcmd VM.class_hierarchy", jcmd, "3x" if count == 30_000 else "")
        report("The same with `--json`", as_json, "jcmd VM.class_hierarchy", jcmd)
        report_figure("`get` in that JVM", millis(one))


def dumping(work: Path, count: int) -> None:
    with with_copies(work, count) as jvm:
        def dump() -> float:
            shutil.rmtree(work / "dump", ignore_errors=True)
            return seconds([TOOL, jvm.pid, "dump-class", "Copy*", "-o", str(work / "dump")])

        [taken] = medians(5, dump)
        report_figure(f"`dump-class`, {count:,} classes", f"{millis(taken)}, {taken / count * 1e6:.0f} µs a class", "1 ms a class")


def swapping(work: Path) -> None:
    compile_source(work / "attacher", "Attacher", ATTACHER)
    for version in ("one", "two"):
        compile_source(work / version, "Swapped", f"package target; class Swapped {{ static String text() {{ return \"{version}\"; }} }}")
    class_path = f"{ROOT}/build/tests/targets/target.jar:{work}/one"
    with start_jvm(class_path=class_path) as for_ours, start_jvm(class_path=class_path) as for_theirs:
        for jvm in (for_ours, for_theirs):
            jvm.ask("Swapped.text")
        ours_next, theirs_next = (cycle(f"{work}/{version}/target/Swapped.class" for version in ("two", "one")) for _ in range(2))
        ours, theirs = medians(
            21, lambda: seconds([TOOL, for_ours.pid, "redefine", next(ours_next)]),
            lambda: seconds([jdk_program(17, "java"), "-cp", f"{work}/attacher", "Attacher", for_theirs.pid, AGENT_JAR,
                             f"redefine:target.Swapped:{next(theirs_next)}"]))
        if {for_ours.ask("Swapped.text"), for_theirs.ask("Swapped.text")} != {"two"}:
            raise RuntimeError("a swap had no effect")
        report("`redefine` of one class", ours, "a minimal Java program", theirs, "10x")


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        first_locals()
        listing(work, 30_000, 11)
        listing(work, 300_000, 5)
        dumping(work, 3000)
        dumping(work, 30_000)
        swapping(work)
