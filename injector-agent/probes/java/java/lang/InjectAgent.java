package java.lang;

import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.ForceInline;

/**
 * What probes call. But for a delay, these classes run no bytecode of the JDK's, which may itself be probed. Any code can call them, so
 * a site is named by its generation and slot, never by an address. probes/site_table.hpp has the memory's layout.
 */
public final class InjectAgent {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final int SLOTS = 1 << 15;

    private static final int STRIPES = 16;
    private static final long COUNTS = memory();
    private static final long GATES = COUNTS + 8L * STRIPES * SLOTS;
    private static final long TICK = GATES + 4L * SLOTS;
    private static final long THREAD_ID = offsetOf(Thread.class, "tid");

    // A gate's states. From TIMING on, one call in 2 to the power of the excess is timed.
    private static final int OPEN = 1;
    private static final int DROPPING = 2;
    private static final int TIMING = 8;
    private static final int STATES = 64;

    /** In the low bits of a start that is a tick, not a time. */
    private static final int UNTIMED = STATES - 1;

    /** The threads that are in a delay, by id. */
    private static final Thread[] DELAYING = new Thread[4096];

    private InjectAgent() {}

    private static native long memory();

    static native long offsetOf(Class<?> type, String field);

    static native InjectAgentField resolve(Object holder, int generation, int slot);

    static native void spend(int generation, int slot, long calls);

    private static native void timed(int generation, int slot, long nanosOrTick, int state, boolean failed);

    /** Hands an InjectAgentFrame to the debugger. True if the thread is to wait in Java, and then call again. */
    static native boolean stop(Object frame);

    /** Hands values to the agent. What comes back depends on the site. */
    public static native Object hit(int generation, int slot, Object[] objects, long[] numbers);

    /** 0 once the site's command has ended. */
    @ForceInline
    private static int state(int generation, int slot) {
        int state = UNSAFE.getIntVolatile(null, GATES + 4L * (slot & SLOTS - 1)) ^ generation * STATES;
        return (state & -STATES) == 0 ? state : 0;
    }

    @ForceInline
    static boolean isLive(int generation, int slot) {
        return state(generation, slot) != 0;
    }

    @ForceInline
    static boolean isOpen(int generation, int slot) {
        return state(generation, slot) == OPEN;
    }

    @ForceInline
    static long threadId() {
        return idOf(Thread.currentThread());
    }

    @ForceInline
    static long idOf(Thread thread) {
        return UNSAFE.getLong(thread, THREAD_ID);
    }

    @ForceInline
    static long counter(int slot) {
        return COUNTS + 8L * ((threadId() & STRIPES - 1) * SLOTS + (slot & SLOTS - 1));
    }

    /** Whether a hit is to be captured. One that is past the budget is counted instead. */
    @ForceInline
    public static boolean admit(int generation, int slot) {
        int state = state(generation, slot);
        if (state == DROPPING) {
            UNSAFE.getAndAddLong(null, counter(slot), 1);
        }
        return state == OPEN;
    }

    /** The time or the tick, with the gate's state or UNTIMED in the low bits; 0 if the call is not to count. */
    @ForceInline
    public static long startTiming(int generation, int slot) {
        int state = state(generation, slot);
        if (state < TIMING) {
            return 0;
        }
        // The count is scrambled, so that the sample cannot fall in step with a pattern in the calls.
        long scrambled = UNSAFE.getLong(null, counter(slot)) * 0x9E3779B97F4A7C15L;
        if (scrambled >>> 1 >>> 63 - (state - TIMING) == 0) {
            return System.nanoTime() * STATES + state;
        }
        return UNSAFE.getLongVolatile(null, TICK) * STATES + UNTIMED;
    }

    @ForceInline
    public static void endTiming(int generation, int slot, long start, boolean failed) {
        if (start == 0) {
            return;
        }
        int state = (int) start & STATES - 1;
        long measure = state == UNTIMED ? start >> 6 : System.nanoTime() * STATES - (start - state) >> 6;
        if (state(generation, slot) < TIMING) {
            return;
        }
        UNSAFE.getAndAddLong(null, counter(slot), 1);
        if (failed || state != UNTIMED || UNSAFE.getLongVolatile(null, TICK) - measure >= 2) {
            timed(generation, slot, measure, state, failed);
        }
    }

    /** A delay runs the JDK's code, which must not be forced in turn. */
    @ForceInline
    public static boolean isDelaying() {
        return DELAYING[(int) threadId() & DELAYING.length - 1] == Thread.currentThread();
    }

    /** Waits in Java, so that a virtual thread lets go of its carrier. It ends early with its command. */
    public static void delay(int generation, int slot, long millis) {
        long end = System.nanoTime() + millis * 1_000_000;
        int place = (int) threadId() & DELAYING.length - 1;
        try {
            for (long left = end - System.nanoTime(); left > 0 && isLive(generation, slot); left = end - System.nanoTime()) {
                DELAYING[place] = Thread.currentThread();
                Thread.sleep(left > 50_000_000 ? 50 : (left + 999_999) / 1_000_000);
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        } finally {
            DELAYING[place] = isDelaying() ? null : DELAYING[place];
        }
    }
}
