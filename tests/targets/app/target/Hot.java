package target;

import java.util.stream.Stream;

/** Methods whose cost a benchmark measures, with and without probes. */
final class Hot {
    private static final int BATCH = 100_000;
    private static final Order[] ORDERS = Stream.generate(Order::new).limit(256).toArray(Order[]::new);
    private static final Object[] RECENT = new Object[256];

    static volatile long sink;

    private Hot() {}

    static final class Order {
        private long total = 5;
        private String country = "DE";
    }

    static long small(long number, Order order) {
        return number * 31 + 7;
    }

    /** Takes about 100 ns. */
    static long medium(long number, Order order) {
        long mixed = number;
        for (int round = 0; round < 60; round++) {
            mixed = (mixed ^ mixed >>> 7) * 0x9E3779B97F4A7C15L;
        }
        return mixed;
    }

    /** Each call has other arguments and needs the one before, so that nothing can be moved out of the loop. */
    private static long batch(boolean small, long seed) {
        long value = seed;
        for (int call = 0; call < BATCH; call++) {
            Order order = ORDERS[call & 255];
            value = (small ? small(value, order) : medium(value, order)) & Long.MAX_VALUE;
        }
        return value;
    }

    /** Nanoseconds for each small array that is allocated, at the end of a stack of usual depth. */
    static double nanosPerAllocation(String millis) {
        long start = System.nanoTime();
        long count = 0;
        for (; System.nanoTime() - start < Long.parseLong(millis) * 1_000_000; count += BATCH) {
            allocateBelow(30);
        }
        return (double) (System.nanoTime() - start) / count;
    }

    private static void allocateBelow(int frames) {
        if (frames > 0) {
            allocateBelow(frames - 1);
            return;
        }
        for (int call = 0; call < BATCH; call++) {
            RECENT[call & 255] = new long[call & 15];
        }
    }

    private static double measure(boolean small, long millis) {
        long start = System.nanoTime();
        long calls = 0;
        for (; System.nanoTime() - start < millis * 1_000_000; calls += BATCH) {
            sink = batch(small, calls);
        }
        return (double) (System.nanoTime() - start) / calls;
    }

    /** Nanoseconds a call, on each of so many threads. */
    static double nanosPerCall(String method, String millis, String threads) throws InterruptedException {
        boolean small = method.equals("small");
        long time = Long.parseLong(millis);
        Thread other = threads.equals("2") ? Scenes.start("other", () -> measure(small, time)) : null;
        double nanos = measure(small, time);
        if (other != null) {
            other.join();
        }
        return nanos;
    }
}
