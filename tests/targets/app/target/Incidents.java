package target;

import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** High CPU, hangs and leaks, each with the JVM's own figures for it. */
final class Incidents {
    private static final Map<Integer, Session> SESSIONS = new HashMap<>();
    private static final List<Object> KEPT = new ArrayList<>();
    private static final List<User> QUEUE = new LinkedList<>();

    static volatile Object garbage;
    private static Link chain;
    private static SoftReference<User> cached;
    private static volatile boolean busy;

    private Incidents() {}

    interface Person {}

    static class User implements Person {
        final String password = "hidden";
        int number;
    }

    static final class Admin extends User {}

    static final class Session {
        final User user = new User();
    }

    static final class Link {
        Link next;
        final Admin admin = new Admin();
    }

    static final class Refusal extends IllegalStateException {
        private static final long serialVersionUID = 1;
    }

    private static void holding(Object lock, Runnable body) {
        if (lock instanceof ReentrantLock) {
            ((ReentrantLock) lock).lock();
            body.run();
            ((ReentrantLock) lock).unlock();
            return;
        }
        synchronized (lock) {
            body.run();
        }
    }

    private static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void forever() {
        while (true) {
            LockSupport.park();
        }
    }

    private static void awaitKeptOut(Thread thread, Object lock) {
        while (lock instanceof ReentrantLock ? LockSupport.getBlocker(thread) == null || !((ReentrantLock) lock).hasQueuedThread(thread)
                : thread.getState() != Thread.State.BLOCKED) {
            Thread.yield();
        }
        Scenes.await(thread, lock instanceof ReentrantLock ? Thread.State.WAITING : Thread.State.BLOCKED);
    }

    private static Object lockOf(char kind) {
        return kind == 'm' ? new Object() : new ReentrantLock();
    }

    /** A cycle with a monitor for each m and a lock for each l, and an older thread that merely waits for it. */
    static String deadlock(String kinds) {
        List<Object> locks = new ArrayList<>();
        kinds.chars().forEach(kind -> locks.add(lockOf((char) kind)));
        CountDownLatch allHold = new CountDownLatch(locks.size());
        Thread bystander = Scenes.start(kinds + "-bystander", () -> {
            await(allHold);
            holding(locks.get(0), () -> {});
        });
        List<Thread> threads = new ArrayList<>();
        for (int place = 0; place < locks.size(); place++) {
            Object own = locks.get(place);
            Object next = locks.get((place + 1) % locks.size());
            threads.add(Scenes.start(kinds + "-" + place, () -> holding(own, () -> {
                allHold.countDown();
                await(allHold);
                holding(next, () -> {});
            })));
        }
        for (int place = 0; place < locks.size(); place++) {
            awaitKeptOut(threads.get(place), locks.get((place + 1) % locks.size()));
        }
        awaitKeptOut(bystander, locks.get(0));
        return "deadlocked";
    }

    /** Two threads wait for ever for a holder that waits for nothing. */
    static String longWait(String kind) {
        Object lock = lockOf(kind.charAt(0));
        CountDownLatch held = new CountDownLatch(1);
        Scenes.start(kind + "-holder", () -> holding(lock, () -> {
            held.countDown();
            forever();
        }));
        await(held);
        for (int waiter = 0; waiter < 2; waiter++) {
            awaitKeptOut(Scenes.start(kind + "-waiter-" + waiter, () -> holding(lock, () -> {})), lock);
        }
        return "waiting";
    }

    static String startVirtual(String count) throws Exception {
        for (int left = Integer.parseInt(count); left > 0; left--) {
            Runnable idle = Incidents::forever;
            Scenes.await((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, idle), Thread.State.WAITING);
        }
        return "started";
    }

    /** One that stays on its carrier. */
    static String startMounted() throws Exception {
        busy = true;
        CountDownLatch running = new CountDownLatch(1);
        Runnable spin = () -> {
            for (running.countDown(); busy;) {
                Hot.sink++;
            }
        };
        Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, spin);
        running.await();
        return "mounted";
    }

    static String startBusy() {
        busy = true;
        Scenes.start("spinner", () -> {
            for (long turn = 0; busy; turn++) {
                Hot.sink = turn;
            }
        });
        Scenes.start("allocator", () -> {
            while (busy) {
                garbage = new byte[1 << 20];
                Calls.sleep(10);
            }
        });
        return "busy";
    }

    static String stopBusy() {
        busy = false;
        return "idle";
    }

    private static long allocatedBytes() {
        return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean()).getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    private static void allocateSmall() {
        for (int left = 1500; left > 0; left--) {
            garbage = new long[2];
        }
    }

    private static void allocateMedium() {
        for (int left = 30; left > 0; left--) {
            garbage = new int[1000];
        }
    }

    private static void allocateLarge() {
        garbage = new byte[300_000];
    }

    /** Answers with the bytes that the JVM has counted at each of the three sites. */
    static String allocate(String millis) {
        Runnable[] sites = {Incidents::allocateSmall, Incidents::allocateMedium, Incidents::allocateLarge};
        long[] bytes = new long[sites.length];
        for (long end = System.nanoTime() + Long.parseLong(millis) * 1_000_000; System.nanoTime() < end;) {
            for (int site = 0; site < sites.length; site++) {
                long before = allocatedBytes();
                sites[site].run();
                bytes[site] += allocatedBytes() - before;
            }
        }
        return "[" + bytes[0] + "," + bytes[1] + "," + bytes[2] + "]";
    }

    /** Each thread allocates little, so most of its samples are its first. Answers with the bytes. */
    static long allocateOnNewThreads(String count) throws InterruptedException {
        AtomicLong bytes = new AtomicLong();
        for (int left = Integer.parseInt(count); left > 0; left--) {
            Scenes.start("request", () -> {
                long before = allocatedBytes();
                for (int round = 0; round < 4; round++) {
                    allocateMedium();
                }
                bytes.addAndGet(allocatedBytes() - before);
            }).join();
            Calls.sleep(1);
        }
        return bytes.get();
    }

    static int leakAmongGarbage(String megabytes) {
        for (int left = Integer.parseInt(megabytes) * 100; left > 0; left--) {
            KEPT.add(new char[5000]);
            allocateMedium();
        }
        return KEPT.size();
    }

    /** Answers with the nanoseconds for which a thread was kept out. Another waits on a queue meanwhile. */
    static long contend(String kind) throws InterruptedException {
        Object lock = lockOf(kind.charAt(0));
        AtomicLong blocked = new AtomicLong();
        LinkedBlockingQueue<Object> queue = new LinkedBlockingQueue<>();
        Thread idle = Scenes.start("idle", () -> {
            try {
                queue.take();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
        for (int round = 0; round < 4; round++) {
            Thread[] waiter = new Thread[1];
            holding(lock, () -> {
                waiter[0] = Scenes.start("waiter", () -> {
                    long[] entered = new long[1];
                    Runnable note = () -> entered[0] = System.nanoTime();
                    long start = System.nanoTime();
                    holding(lock, note);
                    blocked.addAndGet(entered[0] - start);
                });
                awaitKeptOut(waiter[0], lock);
                Calls.sleep(250);
            });
            waiter[0].join();
        }
        queue.add(queue);
        idle.join();
        return blocked.get();
    }

    private static void refuse() {
        throw new Refusal();
    }

    static int throwMany(String count) {
        int caught = 0;
        for (int left = Integer.parseInt(count); left > 0; left--) {
            try {
                refuse();
            } catch (Refusal expected) {
                caught++;
            }
        }
        return caught;
    }

    /** So many users in sessions, 50 in a list, 30 admins in a chain, one on a stack, and one held only softly. */
    static String leak(String sessions) {
        for (int number = Integer.parseInt(sessions); number > 0; number--) {
            SESSIONS.put(number, new Session());
        }
        for (int number = 0; number < 50; number++) {
            QUEUE.add(new User());
            garbage = new User();
        }
        for (int number = 0; number < 30; number++) {
            Link link = new Link();
            link.next = chain;
            chain = link;
        }
        garbage = null;
        cached = new SoftReference<>(new User());
        Scenes.await(Scenes.start("keeper", () -> {
            User own = new User();
            while (own.number == 0) {
                LockSupport.park();
            }
        }), Thread.State.WAITING);
        return "leaked";
    }

    /** Defines a class of that name, which may be any text, whose method allocates. */
    static String allocateAs(String hexName) throws Exception {
        byte[] name = new java.math.BigInteger(hexName, 16).toByteArray();
        java.io.ByteArrayOutputStream file = new java.io.ByteArrayOutputStream();
        java.io.DataOutputStream out = new java.io.DataOutputStream(file);
        out.writeInt(0xCAFEBABE);
        out.writeInt(52);
        out.writeShort(5);
        out.writeByte(1);
        out.writeUTF(new String(name, "UTF-8"));
        out.write(new byte[] {7, 0, 1, 1});
        out.writeUTF("java/lang/Object");
        out.write(new byte[] {7, 0, 3, 0, 0x21, 0, 2, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0});
        Class<?> type = new Loaders.Counting(new java.net.URL[0]).define(null, file.toByteArray());
        for (int left = 3000; left > 0; left--) {
            garbage = java.lang.reflect.Array.newInstance(type, 10_000);
        }
        return "allocated";
    }
}
