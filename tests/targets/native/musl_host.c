// Stands in for a JVM on musl, of which there is no package here: it answers attach requests, and for "load" it
// opens the library with musl's loader and calls its entry point. It has no Java, so it attaches no thread.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { kParts = 5, kPartBytes = 1025 };

// A JavaVM is a pointer to a table of functions, of which AttachCurrentThreadAsDaemon is the eighth.
static int refuse(void) { return -1; }
static int (*functions[8])(void) = {[7] = refuse};
static void* java_vm = functions;

static void answer(FILE* client) {
  char parts[kParts][kPartBytes] = {{0}};
  for (int part = 0; part < kParts; ++part) {
    for (int at = 0, next = 0; (next = fgetc(client)) > 0 && at < kPartBytes - 1; ++at) parts[part][at] = (char)next;
  }
  if (strcmp(parts[1], "load") != 0) {
    dprintf(fileno(client), "-1\nnot recognized\n");
    return;
  }
  void* library = dlopen(parts[2], RTLD_LAZY);
  int (*entry)(void*, char*, void*) = library == NULL ? NULL : dlsym(library, "Agent_OnAttach");
  if (entry == NULL) {
    dprintf(fileno(client), "-1\n%s\n", dlerror());
  } else {
    dprintf(fileno(client), "0\nreturn code: %d\n", entry(&java_vm, parts[4], NULL));
  }
}

// The argument is any library named libjvm.so.
int main(int argc, char** argv) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  if (argc != 2 || dlopen(argv[1], RTLD_LAZY) == NULL ||
      snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.java_pid%d", getpid()) < 0 ||
      bind(listener, (struct sockaddr*)&address, sizeof address) != 0 || listen(listener, 5) != 0) {
    return 1;
  }
  dprintf(STDOUT_FILENO, "ready\n");
  for (FILE* client = NULL; (client = fdopen(accept(listener, NULL, NULL), "r")) != NULL; (void)fclose(client))
    answer(client);
  return 1;
}
