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

}  // namespace inject::test
