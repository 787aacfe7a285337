// A program that quits on SIGQUIT, as many servers do, and embeds a JVM that leaves that signal alone.
// Arguments: libjvm.so, then JVM options. With no options it loads the library and starts no JVM.
#include <dlfcn.h>
#include <jni.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  static_cast<void>(std::signal(SIGQUIT, [](int) { _exit(0); }));
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) return 1;
  std::vector<JavaVMOption> options;
  for (int index = 2; index < argc; ++index) options.push_back({argv[index], nullptr});
  // Not on the command line, so that nothing outside the process can tell.
  std::string reduce_signals = "-Xrs";
  if (!options.empty()) {
    options.push_back({reduce_signals.data(), nullptr});
    JavaVMInitArgs arguments{JNI_VERSION_1_8, static_cast<jint>(options.size()), options.data(), JNI_FALSE};
    JavaVM* vm = nullptr;
    void* env = nullptr;
    if (reinterpret_cast<decltype(&JNI_CreateJavaVM)>(dlsym(library, "JNI_CreateJavaVM"))(&vm, &env, &arguments) !=
        JNI_OK)
      return 1;
  }
  std::cout << "ready" << std::endl;
  for (std::string line; std::getline(std::cin, line);) std::cout << "alive" << std::endl;
  _exit(0);
}
