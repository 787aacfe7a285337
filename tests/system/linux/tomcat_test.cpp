#include "support/linux/tomcat.hpp"

namespace inject::test {

TEST(OnTomcat, NoRequestFailsWhileWeLook) {
  Tomcat tomcat(usual_jdk());
  tomcat.start_load();
  for (int round = 0; round < 10; ++round) {
    tomcat.await_answers("100", 50);
    EXPECT_THAT(tool({"--pid", tomcat.id()}), Prints("org.apache.catalina.startup.Bootstrap"));
    EXPECT_THAT(tomcat.tool({"Thread.print"}), Prints("-exec-1\""));
  }
  EXPECT_EQ(tomcat.stop_load(), "[100]");
  EXPECT_THAT(tomcat.log(), AllOf(Not(HasSubstr("Full thread dump")), Not(HasSubstr("SEVERE"))));
}

TEST(OnTomcat, AServletIsFixedAndUndoneUnderLoad) {
  std::string source = read_file(Path(SOURCE_DIRECTORY) / "tests/targets/web/PriceServlet.java");
  write_file("/tmp/fix/PriceServlet.java", source.replace(source.find("100"), 3, "90"));
  Tomcat tomcat(usual_jdk());
  tomcat.start_load();
  for (int round = 0; round < 3; ++round) {
    tomcat.await_answers("100", 200);
    ASSERT_THAT(tool({tomcat.id(), "redefine", "/tmp/fix/PriceServlet.java"},
                     {.environment = {{"JAVA_HOME", usual_jdk().home}}}),
                Prints("changed doGet("));
    tomcat.await_answers("90", 200);
    ASSERT_THAT(tomcat.tool({"redefine", "--undo"}), Prints("Restored web.PriceServlet"));
  }
  tomcat.await_answers("100", 200);
  EXPECT_EQ(tomcat.stop_load(), "[100, 90]");
  EXPECT_THAT(tomcat.log(), Not(HasSubstr("SEVERE")));
}

TEST(OnTomcat, WhyAliveNamesALoaderThatARedeployLeaked) {
  Tomcat tomcat(usual_jdk());
  tomcat.start_load();
  tomcat.await_answers("100", 1);
  tomcat.stop_load();
  tomcat.redeploy();
  const Result result = tomcat.tool({"why-alive", "ParallelWebappClassLoader"});
  EXPECT_THAT(result, Prints("static System.props → Properties → ConcurrentHashMap → the class of a PriceServlet → the "
                             "loader of PriceServlet"));
  EXPECT_THAT(tomcat.tool({"watch", "PriceServlet.doGet", "-d", "10ms"}),
              Fails(0, "an application that has been stopped"));
  EXPECT_THAT(tomcat.log(), Not(HasSubstr("Illegal access")));
  EXPECT_THAT(
      tomcat.tool({"instances", "ParallelWebappClassLoader", "--json", "-n", "0"}).record("instances").at("count"), 2);
}

}  // namespace inject::test
