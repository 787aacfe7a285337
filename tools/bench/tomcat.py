"""Debian's Tomcat on loopback, under the tests' bounded load."""
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, Jvm, jdk_program, start_jvm

HOME = Path("/usr/share/tomcat10")
SERVER = """<Server port="-1"><Service name="Catalina"><Connector address="127.0.0.1" port="{}" maxKeepAliveRequests="-1"/>
<Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps"/></Engine></Service></Server>"""


@contextmanager
def start_tomcat(base: Path, release: int) -> Iterator[tuple[str, Jvm]]:
    """Its PID, and the JVM that loads it."""
    application = base / "webapps/ROOT/WEB-INF"
    (application / "classes").mkdir(parents=True)
    (base / "conf").mkdir()
    shutil.copy(ROOT / "tests/targets/web/web.xml", application)
    subprocess.run([jdk_program(release, "javac"), "-g", "-cp", HOME / "lib/servlet-api.jar", "-d", application / "classes",
                    ROOT / "tests/targets/web/PriceServlet.java"], check=True)
    (base / "conf/catalina.properties").write_text('common.loader="${catalina.home}/lib/*.jar"\n')
    environment = os.environ | {"CATALINA_BASE": str(base), "CATALINA_TMPDIR": str(base), "CATALINA_OPTS": "-Xmx256m",
                                "JAVA_HOME": str(Path(jdk_program(release, "java")).parents[1])}
    with start_jvm() as client:
        port = client.ask("WebLoad.freePort")
        (base / "conf/server.xml").write_text(SERVER.format(port))
        with subprocess.Popen([HOME / "bin/catalina.sh", "run"], env=environment, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True) as server:
            assert server.stderr
            try:
                next(line for line in server.stderr if "Server startup in" in line)
                client.ask(f"WebLoad.start {port} /price")
                yield str(server.pid), client
                if (answers := client.ask("WebLoad.stop")) != "[100]":
                    raise RuntimeError(f"Tomcat answered {answers}")
            finally:
                server.kill()


def requests_a_second(client: Jvm, seconds: float) -> float:
    start, served = time.perf_counter(), int(client.ask("WebLoad.served"))
    time.sleep(seconds)
    return (int(client.ask("WebLoad.served")) - served) / (time.perf_counter() - start)
