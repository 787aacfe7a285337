// A library that is no agent.
#include <jni.h>

extern "C" JNIEXPORT int not_an_agent() { return 0; }
