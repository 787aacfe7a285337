#include "support/linux/tomcat.hpp"

#include <fmt/format.h>

namespace inject::test {

Tomcat::Tomcat(const Jdk& jdk) : client_(jdk), port_(client_.ask("WebLoad.freePort")) {
  const Path base = "/tmp/tomcat";
  const Path home = "/usr/share/tomcat10";
  const Path application = base / "webapps/ROOT/WEB-INF";
  const Path sources = Path(SOURCE_DIRECTORY) / "tests/targets/web";
  write_file(base / "conf/server.xml", fmt::format(R"(<Server port="-1"><Service name="Catalina">
    <Connector address="127.0.0.1" port="{}"/>
    <Engine name="Catalina" defaultHost="localhost" backgroundProcessorDelay="1"><Host name="localhost" appBase="webapps"/></Engine>
    </Service></Server>)",
                                                   port_));
  write_file(base / "conf/catalina.properties", "common.loader=\"${catalina.home}/lib/*.jar\"\n");
  write_file(base / "conf/context.xml", "<Context><WatchedResource>WEB-INF/web.xml</WatchedResource></Context>");
  write_file(application / "web.xml", read_file(sources / "web.xml"));
  std::filesystem::create_directories(application / "classes");
  output_of({jdk.program("javac"), "-g", "-cp", home / "lib/servlet-api.jar", "-d", application / "classes",
             sources / "PriceServlet.java"});
  server_.emplace(Words{home / "bin/catalina.sh", "run"}, Setting{.environment = {{"CATALINA_BASE", base},
                                                                                  {"JAVA_HOME", jdk.home},
                                                                                  {"CATALINA_OPTS", "-Xmx256m"},
                                                                                  {"CATALINA_TMPDIR", "/tmp"}}});
  server_->await_error_text("Server startup in");
}

void Tomcat::redeploy() {
  std::filesystem::last_write_time("/tmp/tomcat/webapps/ROOT/WEB-INF/web.xml",
                                   std::filesystem::file_time_type::clock::now() - std::chrono::minutes(1));
  server_->await_error_text("] is completed");
}

void Tomcat::await_answers(const std::string& answer, int count) {
  client_.ask(fmt::format("WebLoad.awaitMore {} {}", answer, count));
}

}  // namespace inject::test
