"""The Windows executable beside the JDK's jcmd.exe, under Wine. Each time includes Wine's start of a process."""
import json
import os
import subprocess
import tempfile

from harness import CACHE, ROOT, command_medians, report

TOOL = ["wine", str(ROOT / "build-windows/inject-agent.exe")]
JDK = CACHE / "windows-jdk-21/Library/lib/jvm"


def run() -> None:
    os.environ.update(WINEPREFIX=str(ROOT / "build-windows/wine"), WINEDEBUG="-all", JAVA_HOME=f"Z:{JDK}")
    try:
        subprocess.run(["wineserver", "--persistent"], check=True)
        with tempfile.TemporaryFile() as output:
            subprocess.run([*TOOL, "demo", "--keep", "--json"], stdout=output, stderr=subprocess.DEVNULL, check=True)
            output.seek(0)
            pid = str(json.load(output)["pid"])
        version, overview, floor, jcmd = command_medians(
            21, [*TOOL, pid, "VM.version"], [*TOOL, pid], [*TOOL, "--version"],
            ["wine", str(JDK / "bin/jcmd.exe"), pid, "VM.version"])
        report("Wine, JDK 21: `VM.version`", version, "jcmd.exe", jcmd, "15x")
        report("Wine, JDK 21: inject and overview", overview, "jcmd.exe, `VM.version`", jcmd, "10x")
        report("Wine: `--version`, which only starts", floor, "jcmd.exe, `VM.version`", jcmd)
    finally:
        subprocess.run(["wineserver", "--kill"], check=False)
