package target;

import java.util.HashMap;
import java.util.Map;

/** For the benchmark: a method that gets a breakpoint, and others of its class that do not. */
final class Neighbours {
    private static final int[] NUMBERS = new java.util.Random(1).ints(1000).toArray();
    private static final Map<Integer, String> NAMES = new HashMap<>();

    private Neighbours() {}

    static long passed(long number) {
        return number * 31 + 7;
    }

    static long loop(long seed) {
        long sum = seed;
        for (int number : NUMBERS) {
            if (number > 0) {
                sum += number;
            }
            sum = sum * 3 ^ sum >>> 7;
        }
        return sum;
    }

    static long calls(long seed) {
        long first = mix(seed, 1);
        long second = mix(first, 2);
        return mix(first, second);
    }

    private static long mix(long left, long right) {
        long sum = left * 0x9E3779B97F4A7C15L + right;
        return sum ^ sum >>> 29;
    }

    static long collections(long seed) {
        int key = (int) seed & 127;
        String name = NAMES.get(key);
        if (name == null) {
            name = "name " + key;
            NAMES.put(key, name);
        }
        String label = name.toUpperCase() + ":" + key;
        return seed + label.length();
    }

    static long stepped(long seed) {
        for (long sum = seed; ; ) {
            sum += 1;
            sum *= 3;
        }
    }

    /** It is apart, so that it is never prepared. */
    static final class Driver {
        static volatile long sink;

        static long batch(int which, int calls, long seed) {
            long sum = seed;
            for (int call = 0; call < calls; call++) {
                sum = which == 0 ? passed(sum) : which == 1 ? loop(sum) : which == 2 ? calls(sum) : collections(sum);
            }
            return sum;
        }
    }

    /** The best of some rounds. */
    static double nanosPerCall(String method, String millis) {
        int which = java.util.Arrays.asList("passed", "loop", "calls", "collections").indexOf(method);
        int calls = which == 1 ? 100 : 20_000;
        double best = Double.MAX_VALUE;
        for (long end = System.nanoTime() + Long.parseLong(millis) * 1_000_000; System.nanoTime() < end; ) {
            long start = System.nanoTime();
            Driver.sink = Driver.batch(which, calls, start);
            best = Math.min(best, (System.nanoTime() - start) / (double) calls);
        }
        return best;
    }

    static String startStepped() {
        Scenes.start("stepped", () -> stepped(1));
        return "started";
    }
}
