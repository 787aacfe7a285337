package target;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** States for the tool to find. Each method returns once its state holds. */
final class Scenes {
    private static final List<Object> KEPT = new ArrayList<>();
    private static final Object MONITOR = new Object();

    static volatile Object garbage;
    static volatile boolean overrideWasCalled;

    private Scenes() {}

    static final class Marker {
        final byte[] payload = new byte[1000];
    }

    static int keepMarkers(String count) {
        for (int i = Integer.parseInt(count); i > 0; i--) {
            KEPT.add(new Marker());
        }
        return KEPT.size();
    }

    static String churn(String megabytes) {
        for (int i = Integer.parseInt(megabytes) * 1024; i > 0; i--) {
            garbage = new byte[1024];
        }
        return "churned";
    }

    static String parkThreads(String count) {
        List<Thread> threads = new ArrayList<>();
        for (int i = Integer.parseInt(count); i > 0; i--) {
            threads.add(start("parked-" + i, () -> parkBelow(10)));
        }
        for (Thread thread : threads) {
            await(thread, Thread.State.WAITING);
        }
        return "parked";
    }

    static String blockThreads(String count) throws InterruptedException {
        CountDownLatch held = new CountDownLatch(1);
        start("holder", () -> {
            new ReentrantLock() {{ KEPT.add(this); }}.lock();
            synchronized (MONITOR) {
                held.countDown();
                parkBelow(0);
            }
        });
        held.await();
        for (int i = Integer.parseInt(count); i > 0; i--) {
            await(start("blocked-" + i, () -> {
                synchronized (MONITOR) {
                    garbage = null;
                }
            }), Thread.State.BLOCKED);
        }
        return "blocked";
    }

    static String startAndJoin(String name, String count) throws InterruptedException {
        for (int left = Integer.parseInt(count); left > 0; left--) {
            start(name, () -> { }).join();
        }
        return "joined";
    }

    static String nameThreadWithControls() {
        await(start("evil\u001b[2J\u009b\u0007 \u65e5\u672c \ud83d\ude00", () -> parkBelow(0)), Thread.State.WAITING);
        return "named";
    }

    static String overrideGetState() {
        Thread thread = new Thread(() -> parkBelow(0)) {
            @Override
            public State getState() {
                overrideWasCalled = true;
                return super.getState();
            }
        };
        thread.setDaemon(true);
        thread.start();
        return "started";
    }

    static boolean overrideWasCalled() {
        return overrideWasCalled;
    }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(null, body, name, 256 * 1024);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void await(Thread thread, Thread.State state) {
        while (thread.getState() != state) {
            Thread.yield();
        }
    }

    private static void parkBelow(int frames) {
        if (frames > 0) {
            parkBelow(frames - 1);
        }
        while (true) {
            LockSupport.park();
        }
    }
}
