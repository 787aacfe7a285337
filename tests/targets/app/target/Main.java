package target;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * The JVM that tests attach to. Each input line, "Class.method argument...", calls a static method of this package
 * whose parameters are strings. Answers start with "@", so that anything else in the output is known to be noise.
 */
public final class Main {
    private static final long LIFETIME_MILLIS = 15 * 60 * 1000;

    private Main() {}

    public static void main(String[] args) throws Exception {
        Thread limit = new Thread(Main::haltInTime, "lifetime");
        limit.setDaemon(true);
        limit.start();
        PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, "UTF-8");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        out.println("@ready");
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            out.println("@" + call(line.split(" ")));
        }
        System.exit(0);
    }

    private static Object call(String[] words) throws Exception {
        String[] name = words[0].split("\\.");
        Class<?>[] types = new Class<?>[words.length - 1];
        Arrays.fill(types, String.class);
        Method method = Class.forName("target." + name[0]).getDeclaredMethod(name[1], types);
        try {
            return method.invoke(null, Arrays.copyOfRange(words, 1, words.length, Object[].class));
        } catch (InvocationTargetException failure) {
            return "threw " + failure.getCause();
        }
    }

    private static void haltInTime() {
        try {
            Thread.sleep(LIFETIME_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        Runtime.getRuntime().halt(3);
    }
}
