"""Debian's Tomcat on loopback, under the tests' bounded load."""
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, Jvm, jdk_program, start_jvm

HOME = Path("/usr/share/tomcat10")
SERVER = """<Server port="-1"><Service name="Catalina"><Connector address="127.0.0.1" port="{}" maxKeepAliveRequests="-1"/>
<Engine name="Catalina" defaultHost="localhost" backgroundProcessorDelay="1"><Host name="localhost" appBase="webapps"/>
</Engine></Service></Server>"""
CONTEXT = '<Context><WatchedResource>WEB-INF/web.xml</WatchedResource><JarScanner scanManifest="false"/></Context>'


def tomcat_command(base: Path, release: int, port: int, options: list[str], library: str = "") -> list[str]:
    """Configures an instance that serves base/webapps, and reloads an application whose web.xml is touched."""
    (base / "conf").mkdir()
    (base / "conf/server.xml").write_text(SERVER.format(port))
    (base / "conf/context.xml").write_text(CONTEXT)
    (base / "conf/catalina.properties").write_text(f'common.loader="{HOME}/lib/*.jar",{library}\n')
    opened = [f"--add-opens={each}=ALL-UNNAMED" for each in
              ("java.base/java.lang", "java.base/java.io", "java.base/java.util", "java.rmi/sun.rmi.transport")]
    return [jdk_program(release, "java"), *options, *opened, f"-Dcatalina.base={base}", f"-Dcatalina.home={HOME}",
            "-cp", f"{HOME}/bin/bootstrap.jar:{HOME}/bin/tomcat-juli.jar", "org.apache.catalina.startup.Bootstrap", "start"]


@contextmanager
def start_tomcat(base: Path, release: int) -> Iterator[tuple[str, Jvm]]:
    """Its PID, and the JVM that loads it."""
    application = base / "webapps/ROOT/WEB-INF"
    (application / "classes").mkdir(parents=True)
    shutil.copy(ROOT / "tests/targets/web/web.xml", application)
    subprocess.run([jdk_program(release, "javac"), "-g", "-cp", HOME / "lib/servlet-api.jar", "-d", application / "classes",
                    ROOT / "tests/targets/web/PriceServlet.java"], check=True)
    with start_jvm() as client:
        port = client.ask("WebLoad.freePort")
        with subprocess.Popen(tomcat_command(base, release, int(port), ["-Xmx256m"]), stdout=subprocess.DEVNULL,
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
