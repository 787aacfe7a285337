package target;

import java.lang.management.ManagementFactory;
import java.util.TreeSet;

/** What the JVM itself says, to compare the tool's figures with. */
final class Facts {
    private Facts() {}

    static String ping() {
        return "pong";
    }

    static String property(String name) {
        return System.getProperty(name);
    }

    static long maxHeap() {
        return Runtime.getRuntime().maxMemory();
    }

    static long usedHeap() {
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    static long uptimeMillis() {
        return ManagementFactory.getRuntimeMXBean().getUptime();
    }

    static int loadedClasses() {
        return ManagementFactory.getClassLoadingMXBean().getLoadedClassCount();
    }

    static int threadCount() {
        return ManagementFactory.getThreadMXBean().getThreadCount();
    }

    static String threadNames() {
        TreeSet<String> names = new TreeSet<>();
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            names.add(thread.getName());
        }
        return names.toString();
    }

    /** Needs a safepoint, so it does not return while the JVM is held at one. */
    static String collect() {
        System.gc();
        return "collected";
    }
}
