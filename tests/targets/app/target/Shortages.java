package target;

import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Uses up one of the JVM's resources, until a line of input comes. It then gives all back. */
final class Shortages {
    private static final byte[] EXHAUSTED = "@exhausted\n".getBytes();
    private static final List<Object> HOARD = new ArrayList<>();
    private static Object[] chain;

    private Shortages() {}

    static final class Filler {}

    static final class Definer extends ClassLoader {
        void define(byte[] bytes) {
            defineClass(null, bytes, 0, bytes.length);
        }
    }

    static int work(int number) {
        return number + 1;
    }

    static String workOnce() {
        return "worked " + work(1);
    }

    static String exhaust(String what) throws Exception {
        byte[] filler = new byte[4096];
        try (InputStream file = Shortages.class.getResourceAsStream("Shortages$Filler.class")) {
            filler = java.util.Arrays.copyOf(filler, file.read(filler));
        }
        CountDownLatch relief = new CountDownLatch(1);
        // All that runs during the shortage runs once before it.
        FileInputStream in = new FileInputStream(FileDescriptor.in);
        FileOutputStream out = new FileOutputStream(FileDescriptor.out);
        byte[] line = new byte[2];
        in.read(line, 0, 0);
        out.write(EXHAUSTED, 0, 0);
        release(new CountDownLatch(1));
        int size = 1 << 16;
        while (size > 0) {
            try {
                take(what, size, filler, relief);
            } catch (OutOfMemoryError | IOException exhausted) {
                size = what.equals("heap") ? size / 4 : 0;
            }
        }
        out.write(EXHAUSTED, 0, EXHAUSTED.length);
        in.read(line, 0, line.length);
        release(relief);
        return "relieved";
    }

    private static void release(CountDownLatch relief) throws IOException, InterruptedException {
        chain = null;
        relief.countDown();
        for (Object each : HOARD) {
            if (each instanceof FileInputStream) {
                ((Closeable) each).close();
            } else if (each instanceof Thread) {
                ((Thread) each).join();
            }
        }
        HOARD.clear();
        System.gc();
    }

    private static void take(String what, int size, byte[] filler, CountDownLatch relief) throws IOException {
        if (what.equals("heap")) {
            Object[] link = new Object[size];
            link[0] = chain;
            chain = link;
        } else if (what.equals("metaspace")) {
            Definer loader = new Definer();
            HOARD.add(loader);
            loader.define(filler);
        } else if (what.equals("descriptors")) {
            HOARD.add(new FileInputStream("/dev/null"));
        } else {
            Thread thread = new Thread(() -> {
                try {
                    relief.await();
                } catch (InterruptedException interrupt) {
                    Thread.currentThread().interrupt();
                }
            });
            thread.start();
            HOARD.add(thread);
        }
    }
}
