package java.lang;

import static java.lang.InjectAgent.UNSAFE;

import jdk.internal.vm.annotation.ForceInline;

/**
 * A node in the tree of one traced call, which only that call's thread touches. Methods and call sites alternate: a
 * method's children are its sites, and a site's are the probed methods that ran below it.
 */
public final class InjectAgentCall {
    private static final int MOST_NODES = 5_000;
    private static final int MOST_CALLS = 1_000_000;

    // The roots of the calls that are being traced, by thread. A ThreadLocal would run code that may be probed.
    private static final int PLACES = 4096;
    private static final int TRIES = 4;
    private static final InjectAgentCall[] ROOTS = new InjectAgentCall[PLACES + TRIES];
    private static final long ROOTS_START = InjectAgent.offsetOf(Object[].class, "");
    private static final long ROOTS_STEP = UNSAFE.arrayIndexScale(Object[].class);

    /** Stands for a method that is inside a traced call, but past its limits. */
    private static final Object IGNORED = new Object();

    private final InjectAgentCall root;
    private final InjectAgentCall parent;
    private final int depth;

    /** A method's slot, or a call site's number in its method. */
    private final int key;

    private InjectAgentCall firstChild;
    private InjectAgentCall sibling;

    // Of a method.
    private InjectAgentCall[] sites;
    private InjectAgentCall open;

    // Of a call site.
    private long count;
    private long failures;
    private long nanos;
    private long started;

    // Of the root.
    private Thread thread;
    private int generation;
    private int place;
    private int deepest;
    private int nodes;
    private long calls;
    private boolean cut;
    private InjectAgentCall current;

    private InjectAgentCall(InjectAgentCall parent, int key, int depth) {
        this.root = parent == null ? this : parent.root;
        this.parent = parent;
        this.key = key;
        this.depth = depth;
        if (parent != null) {
            sibling = parent.firstChild;
            parent.firstChild = this;
            root.nodes++;
        }
    }

    @ForceInline
    private static int firstPlace(int generation) {
        return (int) (InjectAgent.threadId() * TRIES + generation) & PLACES - 1;
    }

    /** The node for a method that starts inside a traced call; null if its thread is in none. */
    public static Object nest(int generation, int slot, int sites) {
        for (int first = firstPlace(generation), place = first; place < first + TRIES; place++) {
            InjectAgentCall root = ROOTS[place];
            if (root != null && root.thread == Thread.currentThread() && root.generation == generation) {
                return root.enter(slot, sites);
            }
        }
        return null;
    }

    private Object enter(int slot, int siteCount) {
        InjectAgentCall site = current;
        if (site == null || site.depth >= deepest || cut) {
            return IGNORED;
        }
        InjectAgentCall method = site.firstChild;
        while (method != null && method.key != slot) {
            method = method.sibling;
        }
        if (method == null) {
            method = new InjectAgentCall(site, slot, site.depth + 1);
            method.sites = new InjectAgentCall[siteCount];
        }
        current = null;
        return method;
    }

    /** The root of a new tree; null if the budget is spent, or the thread finds no place. */
    public static Object begin(int generation, int slot, int sites, int deepest) {
        if (!InjectAgent.isOpen(generation, slot)) {
            return null;
        }
        InjectAgentCall root = new InjectAgentCall(null, slot, 1);
        root.sites = new InjectAgentCall[sites];
        root.thread = Thread.currentThread();
        root.generation = generation;
        root.deepest = deepest;
        for (int first = firstPlace(generation), place = first; place < first + TRIES; place++) {
            root.place = place;
            if (UNSAFE.compareAndSetReference(ROOTS, ROOTS_START + place * ROOTS_STEP, null, root)) {
                return root;
            }
        }
        return null;
    }

    public static void calling(Object node, int number) {
        if (!(node instanceof InjectAgentCall)) {
            return;
        }
        InjectAgentCall method = (InjectAgentCall) node;
        InjectAgentCall root = method.root;
        InjectAgentCall site = method.sites[number];
        root.cut |= root.calls >= MOST_CALLS || site == null && root.nodes >= MOST_NODES;
        if (root.cut) {
            return;
        }
        if (site == null) {
            site = new InjectAgentCall(method, number, method.depth);
            method.sites[number] = site;
        }
        root.calls++;
        root.current = site;
        method.open = site;
        site.started = System.nanoTime();
    }

    /** Ends the method's call that is under way, if there is one. */
    public static void called(Object node, boolean threw) {
        InjectAgentCall site = node instanceof InjectAgentCall ? ((InjectAgentCall) node).open : null;
        if (site != null) {
            site.nanos += System.nanoTime() - site.started;
            site.count++;
            site.failures += threw ? 1 : 0;
            site.parent.open = null;
            site.root.current = null;
        }
    }

    public static void leave(Object node) {
        if (!(node instanceof InjectAgentCall)) {
            return;
        }
        InjectAgentCall method = (InjectAgentCall) node;
        // First, as the stack may be too short for any further call.
        boolean endsTrace = method.thread != null;
        if (endsTrace) {
            method.thread = null;
            ROOTS[method.place] = null;
        }
        called(method, true);
        method.root.current = method.parent;
        if (endsTrace) {
            InjectAgent.spend(method.generation, method.key, method.calls);
        }
    }

    /**
     * Whether the tree was cut, then six numbers for each call site, parents first: its depth, its method's slot, its
     * number, count, failures and nanoseconds. Null, and a dropped hit, if the call was not traced.
     */
    public static Object flatten(int generation, int slot, Object node) {
        if (!(node instanceof InjectAgentCall)) {
            if (InjectAgent.isLive(generation, slot)) {
                UNSAFE.getAndAddLong(null, InjectAgent.counter(slot), 1);
            }
            return null;
        }
        InjectAgentCall root = (InjectAgentCall) node;
        long[] rows = new long[1 + 6 * root.nodes];
        rows[0] = root.cut ? 1 : 0;
        root.write(rows, 1);
        return rows;
    }

    private int write(long[] rows, int start) {
        int at = start;
        for (InjectAgentCall site : sites) {
            if (site == null) {
                continue;
            }
            rows[at++] = depth;
            rows[at++] = key;
            rows[at++] = site.key;
            rows[at++] = site.count;
            rows[at++] = site.failures;
            rows[at++] = site.nanos;
            for (InjectAgentCall method = site.firstChild; method != null; method = method.sibling) {
                at = method.write(rows, at);
            }
        }
        return at;
    }

    /** Lets go of the threads whose calls have outlasted their command. */
    static void forget(int generation) {
        for (int place = 0; place < ROOTS.length; place++) {
            InjectAgentCall root = ROOTS[place];
            if (root != null && root.generation == generation) {
                root.thread = null;
                UNSAFE.compareAndSetReference(ROOTS, ROOTS_START + place * ROOTS_STEP, root, null);
            }
        }
    }
}
