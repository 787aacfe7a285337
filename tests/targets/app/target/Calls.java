package target;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntUnaryOperator;

/** Methods to probe. A line that a test names ends in a comment, by which the test finds it. */
final class Calls {
    private static final int ROUNDS_TO_COMPILE = 30_000;

    static int counter;
    static String lastAtLine;

    private Calls() {}

    static double every(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text, Object nothing) {
        {
            long wide = j + 1;
            double wider = d * 2;
            lastAtLine = i > 0 ? "" : "[" + wide + "," + wider + "]"; // wide
        }
        {
            int narrow = s + 1;
            String reused = text;
            float last = f / 2;
            lastAtLine = i > 0 ? "" : lastAtLine + "[" + narrow + ",\"" + reused + "\"," + last + "]"; // reused
        }
        i = 0;
        j = 0;
        text = null;
        return d + f;
    }

    /** Answers with the arguments, the result and the locals, as JSON arrays. */
    static String callEvery(String warm) {
        for (int round = Boolean.parseBoolean(warm) ? ROUNDS_TO_COMPILE : 0; round > 0; round--) {
            every(false, (byte) 1, 'a', (short) 1, round, 1, 1, 1, "", "");
        }
        double result = every(true, Byte.MIN_VALUE, 'é', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE + 1, 0.1f, -2.5e300, "日本", null);
        List<Object> sent = Arrays.asList(true, Byte.MIN_VALUE, "\"é\"", Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE + 1, 0.1f, -2.5e300, "\"日本\"", null);
        return "[" + sent + "," + result + "," + lastAtLine.replace("][", "],[") + "]";
    }

    static void fill(List<String> list) {
        list.add("added");
    }

    static int callFill() {
        List<String> list = new ArrayList<>();
        fill(list);
        return list.size();
    }

    static int inner(int number) throws IOException {
        if (number % 4 == 0) {
            throw new IOException("number " + number);
        }
        return number;
    }

    static int outer(int number) throws IOException {
        return inner(number) + 1;
    }

    /** The results, and each failure with its stack. */
    static String callOuter(String times) {
        List<Object> outcomes = new ArrayList<>();
        for (int number = 1; number <= Integer.parseInt(times); number++) {
            try {
                outcomes.add(outer(number));
            } catch (IOException | RuntimeException failure) {
                outcomes.add(failure + " " + Arrays.asList(failure.getStackTrace()).subList(0, 2));
            }
        }
        return outcomes.toString();
    }

    static int lines(int limit) {
        int sum = 0;
        for (int turn = 0; turn < limit; turn++) { // loop
            try {
                if (turn == 1) {
                    continue;
                }
                sum += 10 / (2 - turn);
            } catch (ArithmeticException zero) {
                sum += 100;
            } finally {
                sum++; // finally
            }
        }
        IntUnaryOperator twice = number -> {
            return 2 * number; // lambda
        };
        IntUnaryOperator more = new IntUnaryOperator() {
            @Override
            public int applyAsInt(int number) {
                return number + limit; // nested
            }
        };
        StringBuilder text = new StringBuilder( // continued
                sum > 0 ? "a" : "b");
        return more.applyAsInt(twice.applyAsInt(sum)) + text.length();
    }

    static int callLines() {
        return lines(3);
    }

    static long hot(long number, boolean slow) {
        if (slow) {
            sleep(30);
        }
        return number * 31 + 7;
    }

    /** On two threads, each with one slow call late in its run. */
    static String callHot(String times) throws InterruptedException {
        long each = Long.parseLong(times);
        Runnable calling = () -> {
            for (long number = 0; number < each; number++) {
                hot(number, number == each - 1000);
            }
        };
        Thread other = Scenes.start("hot", calling);
        calling.run();
        other.join();
        return "called";
    }

    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static int request(int millis) {
        int sum = 0;
        for (int turn = 1; turn <= 5; turn++) {
            try {
                sum += inner(turn); // folded
            } catch (IOException expected) {
                sum--;
            }
        }
        return sum + query(millis); // slow
    }

    private static int query(int millis) {
        sleep(millis);
        return millis;
    }

    static String callRequest(String millis) {
        long start = System.nanoTime();
        request(Integer.parseInt(millis));
        return Long.toString(System.nanoTime() - start);
    }

    static int deep(int depth) {
        return deep(depth + 1) + 1;
    }

    /** The top frame of the overflow, which must be the application's own. */
    static String overflow() {
        try {
            return "returned " + deep(0);
        } catch (StackOverflowError overflow) {
            return overflow.getStackTrace()[0].getMethodName();
        }
    }

    /** Calls hot while the heap is full. */
    static long callWithNoMemory() {
        Object[] chain = null;
        for (int size = 1 << 20; size > 0; size /= 2) {
            try {
                while (true) {
                    chain = new Object[] {chain, new byte[size]};
                }
            } catch (OutOfMemoryError full) {
                continue;
            }
        }
        long sum = hot(1, false) + hot(2, false);
        return chain.length == 2 ? sum : -1;
    }

    static void sit(CountDownLatch inside) {
        inside.countDown();
        sleep(600_000);
    }

    static String startSitting() throws InterruptedException {
        CountDownLatch inside = new CountDownLatch(1);
        Scenes.start("sitter", () -> sit(inside));
        inside.await();
        return "sitting";
    }

    static String callOnVirtualThread() throws Exception {
        Runnable calling = () -> request(2);
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, calling)).join();
        return "called";
    }

    static int parse(String digits) {
        return Integer.parseInt(digits);
    }
}
