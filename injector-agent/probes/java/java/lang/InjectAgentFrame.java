package java.lang;

import static java.lang.InjectAgent.UNSAFE;

import jdk.internal.vm.annotation.ForceInline;

/**
 * What the debugger knows of one call of a prepared method: the place that it last passed, and its variables there.
 * At a place the code calls open, put for each value, and reach. probes/weave/debug_advice.cpp writes that code, and
 * debug/gates.cpp and debug/frame_record.cpp are the agent's side.
 */
public final class InjectAgentFrame {
    /** By the method's slot, whether its places need call at all. Few programs store shorts, so the JIT can hoist it. */
    public static final short[] GATES = new short[InjectAgent.SLOTS];

    // A place's word has these flags, then a counter's number, then a thread's id. Either may be 0, for none.
    private static final int STOP = 1;
    private static final int TRACK = 2;
    private static final int UNBUILT = 4;
    private static final int COUNTER_SHIFT = 3;
    private static final int COUNTERS = 1024;
    private static final int THREAD_SHIFT = 13;

    private static final int THREADS = 4096;
    private static final int TRIES = 4;
    private static final long OBJECTS_START = InjectAgent.offsetOf(Object[].class, "");
    private static final long OBJECTS_STEP = UNSAFE.arrayIndexScale(Object[].class);
    private static final long LONGS_START = InjectAgent.offsetOf(long[].class, "");

    /** How many more hits are to be passed over, for each breakpoint with a hit count. */
    private static final long[] PASSES = new long[COUNTERS];
    /** By slot: the generation and the most values at a place, then a word for each place. Null with no debugger. */
    private static volatile long[][] words;
    /** Each thread's innermost frame that is kept, by the thread's id. */
    private static volatile InjectAgentFrame[] tops;
    /** The thread whose step may end at any place, or -1 if there are several. */
    private static volatile long stepper;

    private final int generation;
    private final int slot;
    private final Thread thread = Thread.currentThread();
    private final Object[] objects;
    private final long[] numbers;
    private int nextObject;
    private int nextNumber;
    /** Negative while the values are not whole, and once the call has ended. */
    private int place;
    private int opened;
    private long word;
    private boolean armed;
    private boolean due;

    private InjectAgentFrame[] table;
    private int entry;
    private InjectAgentFrame parent;

    // The agent sets these.
    private long id;
    private int phase;
    private volatile boolean watched;
    private boolean changed;
    private boolean returning;

    private InjectAgentFrame(int generation, int slot, int values) {
        this.generation = generation;
        this.slot = slot;
        objects = new Object[values];
        numbers = new long[values];
    }

    static void begin() {
        tops = new InjectAgentFrame[THREADS + TRIES];
        words = new long[InjectAgent.SLOTS][];
    }

    static void end() {
        words = null;
        tops = null;
        stepper = 0;
    }

    /** Counts a hit. True if it is one of those to be passed over. */
    @ForceInline
    static boolean pass(int counter) {
        long offset = LONGS_START + 8L * (counter & COUNTERS - 1);
        return UNSAFE.getAndAddLong(PASSES, offset, -1) > 0;
    }

    @ForceInline
    private static boolean isArmed(long word) {
        long only = word >>> THREAD_SHIFT;
        int counter = (int) word >> COUNTER_SHIFT & COUNTERS - 1;
        return (word & STOP) != 0 && (only == 0 || only == InjectAgent.threadId()) && (counter == 0 || !pass(counter));
    }

    /** Null if nobody needs the values here. */
    public static InjectAgentFrame open(InjectAgentFrame kept, int generation, int slot, int place) {
        long[][] all = words;
        long[] own = all == null ? null : all[slot];
        if (own == null || own[0] >> 32 != generation) {
            return null;
        }
        long word = own[place + 1];
        long stepping = stepper;
        boolean armed = isArmed(word);
        boolean due = armed || stepping < 0 || stepping > 0 && stepping == InjectAgent.threadId();
        if (kept == null && !due && (word & TRACK) == 0) {
            return null;
        }
        InjectAgentFrame frame = kept != null ? kept : new InjectAgentFrame(generation, slot, (int) own[0]);
        frame.place = -1;
        frame.opened = place;
        frame.word = word;
        frame.armed = armed;
        frame.due = due || frame.watched;
        frame.nextObject = 0;
        frame.nextNumber = 0;
        return frame;
    }

    public static InjectAgentFrame put(InjectAgentFrame frame, Object value) {
        if (frame != null) {
            frame.objects[frame.nextObject++] = value;
        }
        return frame;
    }

    public static InjectAgentFrame put(InjectAgentFrame frame, Object first, Object second) {
        return put(put(frame, first), second);
    }

    public static InjectAgentFrame put(InjectAgentFrame frame, Object first, Object second, Object third, Object fourth) {
        return put(put(frame, first, second), third, fourth);
    }

    public static InjectAgentFrame put(InjectAgentFrame frame, long value) {
        if (frame != null) {
            frame.numbers[frame.nextNumber++] = value;
        }
        return frame;
    }

    public static InjectAgentFrame put(InjectAgentFrame frame, int value) {
        return put(frame, (long) value);
    }

    public static InjectAgentFrame put(InjectAgentFrame frame, int first, int second) {
        return put(put(frame, first), second);
    }

    public static InjectAgentFrame put(InjectAgentFrame frame, int first, int second, int third, int fourth) {
        return put(put(frame, first, second), third, fourth);
    }

    public static InjectAgentFrame put(InjectAgentFrame frame, float value) {
        return put(frame, Float.floatToRawIntBits(value));
    }

    public static InjectAgentFrame put(InjectAgentFrame frame, double value) {
        return put(frame, Double.doubleToRawLongBits(value));
    }

    /** Returns the frame if the method is to keep it. One that is kept is brought up to date at every place. */
    public static InjectAgentFrame reach(InjectAgentFrame frame) {
        if (frame == null) {
            return null;
        }
        frame.place = frame.opened;
        frame.changed = false;
        frame.phase = 0;
        if (frame.due && InjectAgent.stop(frame)) {
            frame.napWhileStopped();
        }
        if (frame.id == 0 && frame.table == null && (frame.word & TRACK) == 0) {
            return null;
        }
        // An exception from super(…) would end the call unseen.
        if (frame.table == null && (frame.word & UNBUILT) == 0) {
            frame.link();
        }
        return frame;
    }

    /** A virtual thread waits here, so that it lets go of its carrier. */
    private void napWhileStopped() {
        boolean interrupted = false;
        int naps = 0;
        do {
            try {
                Thread.sleep(naps < 200 ? 1 + naps++ / 20 : 20);
            } catch (InterruptedException interrupt) {
                interrupted = true;
            }
        } while (InjectAgent.stop(this));
        if (interrupted) {
            thread.interrupt();
        }
    }

    /** Whether the method is to take its variables back, in the order in which it put them. */
    public static boolean isChanged(InjectAgentFrame frame) {
        if (frame == null || !frame.changed) {
            return false;
        }
        frame.nextObject = 0;
        frame.nextNumber = 0;
        return true;
    }

    /** Whether the method is to return the next value at once. */
    public static boolean isReturning(InjectAgentFrame frame) {
        frame.nextObject = frame.objects.length - 1;
        frame.nextNumber = frame.numbers.length - 1;
        return frame.returning;
    }

    public static Object nextObject(InjectAgentFrame frame) {
        return frame.objects[frame.nextObject++];
    }

    public static long nextLong(InjectAgentFrame frame) {
        return frame.numbers[frame.nextNumber++];
    }

    public static int nextInt(InjectAgentFrame frame) {
        return (int) nextLong(frame);
    }

    public static float nextFloat(InjectAgentFrame frame) {
        return Float.intBitsToFloat(nextInt(frame));
    }

    public static double nextDouble(InjectAgentFrame frame) {
        return Double.longBitsToDouble(nextLong(frame));
    }

    public static void leave(InjectAgentFrame frame) {
        frame.place = -1;
        if (frame.table != null) {
            frame.table[frame.entry] = frame.parent;
        }
        if (frame.watched) {
            InjectAgent.stop(frame);
        }
    }

    private static int firstEntry(Thread thread) {
        return (int) InjectAgent.idOf(thread) * TRIES & THREADS - 1;
    }

    static InjectAgentFrame innermost(Thread thread) {
        InjectAgentFrame[] all = tops;
        for (int first = firstEntry(thread), at = first; all != null && at < first + TRIES; at++) {
            InjectAgentFrame top = all[at];
            if (top != null && top.thread == thread) {
                return top;
            }
        }
        return null;
    }

    /** If the thread finds no entry, its callers' variables are not available. */
    private void link() {
        parent = innermost(thread);
        if (parent != null) {
            entry = parent.entry;
            table = parent.table;
            table[entry] = this;
            return;
        }
        InjectAgentFrame[] all = tops;
        for (int first = firstEntry(thread), at = first; all != null && at < first + TRIES; at++) {
            if (UNSAFE.compareAndSetReference(all, OBJECTS_START + at * OBJECTS_STEP, null, this)) {
                entry = at;
                table = all;
                return;
            }
        }
    }
}
