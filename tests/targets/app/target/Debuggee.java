package target;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntUnaryOperator;

/** What tests/targets/debugger stops in. It finds lines by the comments at their ends. */
public final class Debuggee {
    private static final List<Thread> THREADS = new ArrayList<>();
    private static final CountDownLatch NEVER = new CountDownLatch(1);
    static volatile String outcome;
    static volatile boolean spinning;
    static WeakReference<Object> watched;
    static int total;

    private Debuggee() {}

    /** Runs a scene on a new thread. The debugger sets Scene.wanted, and a thread that waits for that calls this. */
    static void play(String scene, boolean virtual) throws Exception {
        Runnable body = new Scene(scene);
        Thread thread = virtual ? (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body) : new Thread(body, "scene");
        if (!virtual) {
            thread.setDaemon(true);
            thread.start();
        }
        THREADS.add(thread);
    }

    static String start() {
        Thread director = new Thread(Director::direct, "director");
        director.setDaemon(true);
        director.start();
        new Scene("").run();
        return "started";
    }

    /** Waits for all scenes. */
    static String outcome() throws InterruptedException {
        for (Thread thread : THREADS) {
            thread.join();
        }
        return outcome;
    }

    static String isCollected() {
        System.gc();
        return String.valueOf(watched.get() == null);
    }

    static final class Director {
        static volatile String wanted;

        static void direct() {
            try {
                for (;;) {
                    String scene = wanted;
                    if (scene != null) {
                        wanted = null;
                        play(scene.replace("virtual ", ""), scene.startsWith("virtual "));
                    }
                    Thread.sleep(2);
                }
            } catch (Exception failure) {
                throw new IllegalStateException(failure);
            }
        }
    }

    static final class Scene implements Runnable {
        private final String name;

        Scene(String name) {
            this.name = name;
        }

        @Override
        public void run() {
            outcome = String.valueOf(Plays.play(name));
        }
    }

    static final class Plays {
        static Object play(String name) {
            switch (name) {
                case "kinds":
                    return kinds(7, "seven");
                case "steps":
                    return steps();
                case "loop":
                    return loop(10);
                case "recursion":
                    return factorial(4);
                case "accounts":
                    return accounts();
                case "late":
                    return Late.greet("late");
                case "throws":
                    return throwing();
                case "uncaught":
                    Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> outcome = "died");
                    return divide(1, 0);
                case "swap":
                    return Swapped.answer();
                case "spin":
                    return spin();
                default:
                    return new Account("warm").toString() + Swapped.answer() + Helper.twice(1);
            }
        }

        static String kinds(int number, String word) {
            boolean flag = true;
            byte small = -3;
            char letter = 'é';
            short medium = -300;
            long large = 1L << 40;
            float single = 1.5f;
            double wide = -2.25;
            int[] numbers = {1, 2, 3};
            String[] words = {"ü😀", null};
            List<String> list = new ArrayList<>();
            String nothing = null;
            Object any = "text";
            Account account = new Account("Ann");
            watched = new WeakReference<>(account);
            String text = number + word + flag + small + letter + medium + large + single + wide; // kinds
            return text + Arrays.toString(numbers) + words.length + list + nothing + any + account + total;
        }

        static int steps() {
            int sum = 0; // steps
            for (int turn = 0; turn < 2; turn++) {
                sum += Helper.twice(turn) + local(turn);
            }
            Shape shape = new Square(sum);
            sum += shape.area() + shape.sides();
            int base = sum;
            IntUnaryOperator shifted = value -> {
                return value + base; // lambda
            };
            sum = shifted.applyAsInt(1);
            try {
                sum += divide(sum, 0);
            } catch (ArithmeticException expected) {
                sum = sum > 0
                        ? local(sum)
                        : -1;
            } finally {
                sum++;
            }
            synchronized (THREADS) {
                sum += Stepped.into(sum);
            }
            switch (sum % 2) {
                case 0:
                    sum += 10;
                    break;
                default:
                    sum += 20;
            }
            return sum; // last step
        }

        static int local(int value) {
            int more = value + 1; // local
            return more;
        }

        static int divide(int left, int right) {
            int known = left + right;
            return known / right; // divide
        }

        static int loop(int turns) {
            int sum = 0;
            for (int turn = 0; turn < turns; turn++) {
                sum += local(turn); // loop
            }
            return sum;
        }

        static long factorial(int n) {
            if (n <= 1) {
                return 1; // bottom
            }
            long below = factorial(n - 1);
            return n * below;
        }

        static int accounts() {
            Account first = new Account("first");
            Account second = new Saver("second");
            first.deposit(1); // accounts
            second.deposit(2);
            first.deposit(3);
            second.balance += 10;
            total = first.balance + second.balance;
            return total;
        }

        static String throwing() {
            StringBuilder seen = new StringBuilder(); // throwing
            int[] empty = {};
            Account nobody = null;
            for (int way = 0; way < 4; way++) {
                try {
                    if (way == 0) {
                        throw new IllegalStateException("thrown");
                    }
                    seen.append(way == 1 ? empty[way] : way == 2 ? divide(way, 0) : nobody.deposit(1));
                } catch (RuntimeException failure) {
                    seen.append(failure.getClass().getSimpleName().charAt(0));
                }
            }
            return seen.toString();
        }

        static long spin() {
            long turns = 0;
            spinning = true;
            while (spinning) {
                turns++; // spin
            }
            return Long.signum(turns);
        }

        static void block() throws InterruptedException {
            spinning = true;
            NEVER.await();
        }
    }

    interface Shape {
        int area();

        default int sides() {
            return 4;
        }
    }

    static final class Square implements Shape {
        private final int side;

        Square(int side) {
            this.side = side;
        }

        @Override
        public int area() {
            return side * side;
        }
    }

    static class Account {
        final String owner;
        int balance;

        Account(String owner) {
            this.owner = owner;
        }

        int deposit(int amount) {
            balance += amount; // deposit
            return balance;
        }

        static String bank() {
            return "bank";
        }

        String describe(String prefix, long factor) {
            return prefix + owner + balance * factor;
        }

        @Override
        public String toString() {
            return owner + ":" + balance;
        }
    }

    static final class Saver extends Account {
        Saver(String owner) {
            super(owner);
        }

        @Override
        public String toString() {
            return "saver";
        }
    }

    static final class Helper {
        static int twice(int value) {
            return 2 * value;
        }
    }

    static final class Stepped {
        static final int[] START = {5};

        static int into(int value) {
            return START[0] + value % 2;
        }
    }

    static final class Late {
        static String greet(String name) {
            String greeting = "hello " + name;
            return greeting; // late
        }
    }

    static final class Swapped {
        static String answer() {
            String answer = "before";
            return answer; // swapped
        }
    }
}
