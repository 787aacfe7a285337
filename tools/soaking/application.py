"""The application under soak, its load, and what it uses of the machine."""
import http.client
import os
import random
import re
import socket
import subprocess
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from harness import CACHE, ROOT, jdk_program, resident_kib
from tomcat import HOME, tomcat_command

H2 = "/usr/share/java/h2.jar"
SOURCES = ROOT / "tests/targets/ledger"
CLIENTS, REQUESTS_A_SECOND = 2, 50
# What the JVM may say that is no fault: JEP 451's warning, what -Xcheck:jni says of the shell's signals, and that a heap
# dump, by any tool, has come while a jar was being inflated. Tomcat warns of its own slow start on a busy machine.
HARMLESS = re.compile(r"WARNING: (A JVM TI agent has been|If a serviceability tool|Dynamic loading of agents)|SIG|"
                      r"GC locker is held|Creation of SecureRandom")
TROUBLE = re.compile(r"WARNING|SEVERE|[Ww]arning|Exception|Error|fatal|Sanitizer|runtime error")


@dataclass(frozen=True)
class Usage:
    threads: int
    descriptors: int
    metaspace_kib: int
    resident_kib: int
    trimmed_kib: int  # less what is free in the C heap, where the JDK can give that back


class Application:
    def __init__(self, work: Path, release: int, options: list[str], environment: dict[str, str]) -> None:
        self.release, self.work, self.log = release, work, work / "server.log"
        self.folder = work / "webapps/ROOT/WEB-INF"
        self.wrong: list[str] = []
        self.answers = self.redeploys = 0
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._compile()
        descriptor = (ROOT / "tests/targets/web/web.xml").read_text().replace("web.PriceServlet", "ledger.LedgerServlet")
        (self.folder / "web.xml").write_text(descriptor)
        if release == 8:
            subprocess.run(["bash", "-ec", f'source "{ROOT}/tools/setup.sh"; need_h2_for_java_8'], check=True)
            command = [jdk_program(8, "java"), *options, "-cp", f"{work}/plain:{CACHE}/h2-for-java-8", "PlainServer",
                       str(self.port), str(self.folder)]
        else:
            command = tomcat_command(work, release, self.port, options, H2)
        with self.log.open("w") as log:
            self.server = subprocess.Popen(command, env=os.environ | environment, cwd=work, stdout=log, stderr=log)
        self.pid = str(self.server.pid)
        self._await_log("Server startup in", 1)
        self._start_of_log = len(self.log.read_text())  # JDK 8's own launcher fails -Xcheck:jni
        self._running = True
        self._turns = [threading.Lock() for _ in range(CLIENTS)]
        for client in range(CLIENTS):
            threading.Thread(target=self._load, args=(client,), daemon=True).start()

    def _compile(self) -> None:
        """`fixed` gets a version of Ledger that gives the same answers by other code."""
        def javac(output: Path, *sources: Path) -> None:
            output.mkdir(parents=True, exist_ok=True)
            subprocess.run([jdk_program(17, "javac"), "-J-XX:TieredStopAtLevel=1", "--release", "8", "-Xlint:-options", "-g",
                            "-cp", f"{H2}:{HOME}/lib/servlet-api.jar", "-d", output, *sources], check=True)

        javac(self.folder / "classes", *SOURCES.glob("ledger/*.java"))
        other = self.work / "Ledger.java"
        other.write_text((SOURCES / "ledger/Ledger.java").read_text().replace("sum * 3", "sum + sum + sum"))
        javac(self.work / "fixed", other)
        if self.release == 8:
            javac(self.work / "plain", SOURCES / "PlainServer.java")

    def _await_log(self, text: str, count: int) -> None:
        end = time.monotonic() + 180
        while self.log.read_text().count(text) < count:
            if self.server.poll() is not None or time.monotonic() > end:
                raise RuntimeError(f"the server never logged '{text}':\n{self.log.read_text()[-4000:]}")
            time.sleep(0.1)

    def _load(self, client: int) -> None:
        numbers = random.Random(client)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)
        while self._running and len(self.wrong) < 10:
            last = numbers.randint(1, 200)
            try:
                with self._turns[client]:
                    connection.request("GET", f"/price?{'all' if last == 200 else last}")
                    answer = connection.getresponse().read().decode()
            except (OSError, http.client.HTTPException) as failure:
                answer = repr(failure)
                connection.close()
            if answer != str(3 * last * (last + 1) // 2):
                self.wrong.append(f"{last} was answered with {answer[:300]}")
            self.answers += 1
            time.sleep(1 / REQUESTS_A_SECOND)

    def redeploy(self) -> None:
        """The load is drained first: on a busy machine Tomcat answers 404 to a request that meets a reload."""
        with ExitStack() as drained:
            for turn in self._turns:
                drained.enter_context(turn)
            self.redeploys += 1
            os.utime(self.folder / "web.xml", (time.time() - 3600 + self.redeploys,) * 2)
            self._await_log("] is completed", self.redeploys)

    def _jcmd(self, *words: str) -> str:
        return subprocess.run([jdk_program(self.release, "jcmd"), "-J-XX:TieredStopAtLevel=1", self.pid, *words], check=True,
                              capture_output=True, text=True, timeout=120).stdout

    def usage(self) -> Usage:
        """As the JDK's own tools and the kernel tell it, after a new deployment and full collections."""
        self.redeploy()
        for _ in range(3):
            self._jcmd("GC.run")
        threads = re.findall(r'^"(.*)" #', self._jcmd("Thread.print"), re.MULTILINE)
        counters = self._jcmd("PerfCounter.print")
        resident = resident_kib(self.pid, "RssAnon")
        if "System.trim_native_heap" in self._jcmd("help"):
            self._jcmd("System.trim_native_heap")
        return Usage(sum(not re.search("CompilerThread|-exec-", name) for name in threads),
                     len(os.listdir(f"/proc/{self.pid}/fd")),
                     int(re.findall(r"sun.gc.metaspace.used=(\d+)", counters)[0]) // 1024, resident,
                     resident_kib(self.pid, "RssAnon"))

    def troubles(self) -> list[str]:
        lines = self.log.read_text()[self._start_of_log:].splitlines()
        logged = [line for line in lines if TROUBLE.search(line) and not HARMLESS.search(line)]
        ended = [] if self.server.poll() is None else [f"the JVM ended with status {self.server.returncode}"]
        crashes = [path.read_text(errors="replace")[:5000] for path in self.work.glob("hs_err*")]
        return ended + crashes + self.wrong + logged

    def stop(self) -> None:
        self._running = False
        self.server.kill()
        self.server.wait()
