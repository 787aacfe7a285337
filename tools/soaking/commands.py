"""The commands of the soak, and the running of one, which may be killed."""
import json
import random
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from application import SOURCES, Application
from harness import jdk_program

ANSWER_LINE = (SOURCES / "ledger/Ledger.java").read_text().split("// answer")[0].count("\n") + 1
COMMANDS = [
    "overview", "status", "stat -i 100ms -n 3", "threaddump", "inspectheap", "properties", "agentProperties",
    "printflag MaxHeapSize", "VM.flags", "GC.run", "dumpheap heap.hprof", "classes", "classes --loaders",
    "class ledger.Ledger", "locals 'org.h2.command.*'", "dump-class 'ledger.*' -o live", "get ledger.Ledger.answered",
    "redefine {work}/fixed", "redefine --undo",
    "watch ledger.Ledger.answer -d 2s", "watch 'JdbcPreparedStatement.execute*' --stack -d 2s",
    "watch java.util.ArrayList.clear --if 'this.size > 1' -d 1s", f"snapshot Ledger.java:{ANSWER_LINE} -d 2s",
    "time 'org.h2.jdbc.*' -d 2s", "time 'ledger.*' -d 2s", "trace ledger.Ledger.answer -d 2s",
    "watch-field ledger.Ledger.answered --reads -d 2s", "force ledger.Ledger.parse --delay 2ms -d 2s",
    "threads", "top -i 200ms -n 3", "profile alloc -d 2s", "profile alloc --live -d 1s", "profile locks -d 2s -o locks.html",
    "profile exceptions -d 2s", "instances org.h2.table.Column --yes", "why-alive org.h2.table.Column --yes",
    "events -d 2s", "debug -d 6s", "debug --classes 'ledger.*' -d 6s",
]
# The right answers when commands meet each other or a deployment, or the JDK is too old.
REFUSALS = re.compile("only one agent at a time can sample|another debug command|loaders define|came with JDK 11|"
                      "has been stopped|no class|no loaded class|is not loaded|not initiali[sz]ed")


class Runner:
    def __init__(self, application: Application, tool: Path, debugger_jar: Path) -> None:
        self.application, self.tool, self.debugger_jar = application, tool, debugger_jar
        self.outcomes: Counter[str] = Counter()
        self.failures: list[str] = []

    def _start_debugger(self, tool: "subprocess.Popen[bytes]", seed: int) -> "subprocess.Popen[bytes] | None":
        assert tool.stdout
        ready = json.loads(tool.stdout.readline() or "{}")
        if "port" not in ready:
            return None
        return subprocess.Popen([jdk_program(17, "java"), "-XX:TieredStopAtLevel=1", "-cp", self.debugger_jar,
                                 "debugger.Rounds", f"port:{ready['port']}", str(seed)],
                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def run(self, command: str, chance: random.Random, may_kill: bool) -> None:
        words = shlex.split(command.format(work=self.application.work))
        is_json = words[0] == "debug" or chance.random() < 0.5
        # Evenly in the logarithm, so that every stage of a command is hit, from a millisecond on.
        lifetime = 10 ** chance.uniform(-3, 0.6) if may_kill and chance.random() < 0.4 else None
        with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
                [self.tool, self.application.pid, *["--json"] * is_json, *words], cwd=folder, stdout=subprocess.PIPE,
                stderr=subprocess.PIPE) as tool:
            debugger = self._start_debugger(tool, chance.randrange(1000)) if words[0] == "debug" else None
            try:
                said = tool.communicate(timeout=lifetime or 150)[1].decode()
                outcome = "done" if tool.returncode == 0 else "refused" if REFUSALS.search(said) else "failed"
            except subprocess.TimeoutExpired:
                tool.kill()
                said, outcome = "it hung", "killed" if lifetime else "failed"
            if debugger:
                debugger.kill()
                debugger.wait()
        self.outcomes[outcome] += 1
        if outcome == "failed":
            self.failures.append(f"{command}: status {tool.returncode}: {said[-600:]}")
