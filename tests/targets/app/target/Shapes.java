package target;

import java.util.ArrayList;
import java.util.List;

/** Implementations of every kind, fields with many users, and results of every type. */
final class Shapes {
    static long total;

    private Shapes() {}

    interface Shape<T> {
        int area(T scale);

        default String label() {
            return "shape";
        }
    }

    static class Square implements Shape<Integer> {
        protected int side;

        Square(int side) {
            if (side < 0) {
                throw new IllegalArgumentException("negative");
            }
            this.side = side;
        }

        @Override
        public synchronized int area(Integer scale) {
            return Thread.holdsLock(this) ? side * side * scale : -1;
        }
    }

    static class Plain {
        int side;

        public int area(Object scale) {
            side = 77;
            return 2;
        }
    }

    static final class Heir extends Plain implements Shape<Object> {}

    abstract static class LateBase implements Shape<Object> {}

    static final class Late extends LateBase {
        @Override
        public int area(Object scale) {
            return 3;
        }
    }

    abstract static class StrangerBase {}

    static final class Stranger extends StrangerBase {
        public int area(Object scale) {
            return 4;
        }
    }

    static final class LateSquare extends Square {
        LateSquare() {
            super(5);
            side = 6;
        }
    }

    static final class LateNamesake {
        public int area(Object scale) {
            return new Plain().side = 88;
        }
    }

    abstract static class Narrowed implements Shape<String> {
        @Override
        public abstract int area(String scale);
    }

    static final class Cube extends Square {
        Cube(int side) {
            super(side);
        }

        @Override
        public synchronized int area(Integer scale) {
            return 0;
        }
    }

    static class Counter {
        static int count;
    }

    static final class LateCounter extends Counter {}

    static final class LateUser {
        public int area(Object scale) {
            return LateCounter.count = 9;
        }
    }

    static String makeCube(String side) {
        return "side " + new Cube(Integer.parseInt(side)).side;
    }

    static String setting(String key) {
        return "value of " + key;
    }

    static int referred(Object scale) {
        return 5;
    }

    static String areas() {
        Shape<Integer> square = new Square(3);
        Shape<Object> heir = new Heir();
        Shape<Object> lambda = scale -> 1;
        Shape<Object> reference = Shapes::referred;
        return square.area(1) + " " + heir.area(null) + " " + lambda.area(null) + " " + reference.area(null) + " " + square.label();
    }

    /** By reflection, or the verifier would load them early. */
    static Object late(String name) throws ReflectiveOperationException {
        Object made = Class.forName("target.Shapes$" + name).getDeclaredConstructor().newInstance();
        return made instanceof Square ? "made" : made.getClass().getMethod("area", Object.class).invoke(made, "");
    }

    static String make(String side) {
        return "side " + new Square(Integer.parseInt(side)).side;
    }

    static long add(String amount) {
        total += Long.parseLong(amount);
        return total;
    }

    static boolean truth() {
        return false;
    }

    static char letter() {
        return 'a';
    }

    static byte small() {
        return 1;
    }

    static float real() {
        return 1;
    }

    static Long boxed() {
        return 1L;
    }

    static String text() {
        return "own";
    }

    static Thread.State state() {
        return Thread.State.NEW;
    }

    static List<String> list() {
        return new ArrayList<>();
    }

    static void count() {
        total++;
    }
}
