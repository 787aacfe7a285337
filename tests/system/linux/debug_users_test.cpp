// The debugger with jdb, Tomcat, other users and containers.
#include <boost/json/parse.hpp>
#include <csignal>
#include <future>

#include "support/debugging.hpp"
#include "support/linux/processes.hpp"
#include "support/linux/tomcat.hpp"

namespace inject::test {
namespace {

Words jdb_command(const std::string& port) { return {usual_jdk().program("jdb"), "-attach", "127.0.0.1:" + port}; }

std::string ready_port(Child& debug) {
  return std::to_string(number_at(json::parse(debug.await_line("\"ready\"")).as_object(), "port"));
}

}  // namespace

TEST(OnTomcat, JdbChangesAResponse) {
  Tomcat tomcat(usual_jdk());
  ASSERT_EQ(tomcat.get(), "100");
  Child debug({tool_path(), tomcat.id(), "debug", "--json"});
  Child jdb(jdb_command(ready_port(debug)));
  const auto type = [&](const std::string& command, std::string_view answer) {
    jdb.write_line(command);
    return jdb.await_line(answer);
  };
  type("stop in web.PriceServlet.doGet", "Set breakpoint");
  auto response = std::async(std::launch::async, [&] { return tomcat.get(); });
  EXPECT_THAT(jdb.await_line("line="), HasSubstr("web.PriceServlet.doGet(), line=17"));
  EXPECT_THAT(type("next", "line="), HasSubstr("line=18"));
  type("print price", "price = 100");
  type("print request.getRequestURI()", "\"/price\"");
  type("set price = 42", "price = 42 = 42");
  EXPECT_THAT(type("step", "line="), HasSubstr("org.apache.catalina.connector.ResponseFacade.getWriter()"));
  type("where", "[2] web.PriceServlet.doGet (PriceServlet.java:18)");
  jdb.write_line("cont");
  EXPECT_EQ(response.get(), "42");
  jdb.write_line("exit");
  debug.await_line("disconnected");
  EXPECT_EQ(tomcat.get(), "100");
  EXPECT_THAT(tomcat.log(), Not(HasSubstr("SEVERE")));
}

// Not on Windows, as Wine does not tell which process has accepted a connection.
TEST(DebugConnectors, ConnectCallsADebuggerThatListens) {
  Target target(usual_jdk());
  target.ask("Debuggee.start");
  Child debugger(jdi_command("listen") + Words{"greeting", "callers"});
  const std::string port(value_after(debugger.await_line("listening"), "listening").value());
  EXPECT_THAT(target.tool({"debug", "--connect", port}), Prints("The debugger has gone"));
  EXPECT_THAT(debugger.wait(), AllOf(Prints("VMStartEvent"), Prints("outcome")));
  EXPECT_THAT(target.tool({"debug", "--connect", port}), Fails(1, "cannot connect to 127.0.0.1:" + port));
}

TEST(DebugAsRoot, AdmitsOnlyItsOwnUserAndTheOneWhoRanSudo) {
  Target target(usual_jdk());
  Child debug({tool_path(), target.id(), "debug", "--json"}, {.environment = {{"SUDO_UID", "4242"}}});
  const std::string port = ready_port(debug);
  const auto greet_as = [&](int user) {
    return run(as_user(user, user) +
               Words{"bash", "-c",
                     "exec 3<>/dev/tcp/127.0.0.1/" + port + "; printf JDWP-Handshake >&3; head -c 14 <&3"})
        .out;
  };
  EXPECT_EQ(greet_as(65534), "");
  debug.await_error_text("refused a debugger of user nobody");
  EXPECT_EQ(greet_as(4242), "JDWP-Handshake");
  EXPECT_EQ(greet_as(0), "JDWP-Handshake");
}

TEST(DebugAsRoot, ReachesAJvmThatHasNoNetwork) {
  Target target(usual_jdk(), {.wrapper = {"unshare", "--net"}});
  EXPECT_THAT(DebugPort(target).observe({"callers"}), testing::Contains("outcome \"800\""));
}

TEST(DebugWithAllSuspended, DoesNotKeepTheJvmFromEnding) {
  Target target(usual_jdk());
  DebugPort debug(target);
  Child debugger(jdi_command(debug.address()) + Words{"holding"});
  debugger.await_line("holding every thread");
  send_signal(target.pid(), SIGTERM);
  EXPECT_EQ(target.wait().code, 128 + SIGTERM);
}

TEST(DebugWithJdb, HearsThatTheApplicationHasExited) {
  Target target(usual_jdk());
  DebugPort debug(target);
  Child jdb(jdb_command(debug.port()));
  jdb.write_line("version");
  jdb.await_line("inject-agent");
  target.expect_unharmed();
  jdb.await_line("The application exited");
  EXPECT_THAT(debug.wait(), Fails(1, "exited"));
}

}  // namespace inject::test
