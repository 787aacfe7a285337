package target;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;

/** Conditions, each beside the same test in Java, and seeded calls to try both on. */
final class Conditions {
    private static final int CALLS = 60;
    private static final long LIMIT = Long.getLong("limit", 20);
    private static final Map<String, Predicate<Call>> CASES = new LinkedHashMap<>();

    private Conditions() {}

    enum State { NEW, PAID }

    static class Item {
        private long total;
        private float rate;
        private boolean urgent;
        private char grade;
        private String name;
        private Integer boxed;
        private State state;
        private Item next;
        private int[] sizes;
        private Object any;
    }

    static final class Gift extends Item {
        private short total;
        private String note;
    }

    static final class Call {
        int id;
        Item item;
        double ratio;
        String text;
        Object key;
        String[] words;
    }

    static {
        CASES.put("id > 40 || id <= 3", c -> c.id > 40 || c.id <= 3);
        CASES.put("!(id > 10 && id != 30) && 5 < arg0", c -> !(c.id > 10 && c.id != 30) && 5 < c.id);
        CASES.put("id < LIMIT", c -> c.id < LIMIT);
        CASES.put("item == null", c -> c.item == null);
        CASES.put("item.total >= 9_007_199_254_740_993L", c -> c.item.total >= 9_007_199_254_740_993L);
        CASES.put("item.rate == 0.1", c -> c.item.rate == 0.1f);
        CASES.put("!item.urgent", c -> !c.item.urgent);
        CASES.put("item.grade == 'b' || item.grade > \"b\"", c -> c.item.grade >= 'b');
        CASES.put("item.next.next.urgent || id == 7", c -> c.item.next.next.urgent || c.id == 7);
        CASES.put("item.boxed > 1", c -> c.item.boxed > 1);
        CASES.put("item.boxed != 1", c -> !Integer.valueOf(1).equals(c.item.boxed));
        CASES.put("item.state == PAID", c -> c.item.state == State.PAID);
        CASES.put("State.NEW != item.state", c -> c.item.state != State.NEW);
        CASES.put("item.note == \"日本\"", c -> "日本".equals(((Gift) c.item).note));
        CASES.put("item.sizes[1] > item.sizes.length", c -> c.item.sizes[1] > c.item.sizes.length);
        CASES.put("item.any.size == 2", c -> ((ArrayList<?>) c.item.any).size() == 2);
        CASES.put("item.name == text", c -> java.util.Objects.equals(c.item.name, c.text));
        CASES.put("ratio < 0.5", c -> c.ratio < 0.5);
        CASES.put("!(ratio >= -1e-1)", c -> !(c.ratio >= -1e-1));
        CASES.put("text != \"tea\"", c -> !"tea".equals(c.text));
        CASES.put("text contains \"ap\"", c -> c.text.contains("ap"));
        CASES.put("!text.startsWith(\"tea\")", c -> !c.text.startsWith("tea"));
        CASES.put("text.endsWith('😀') || text.length() == 3", c -> c.text.endsWith("😀") || c.text.length() == 3);
        CASES.put("key == 9007199254740993", c -> Long.valueOf(9007199254740993L).equals(c.key));
        CASES.put("key == \"k\" || key == PAID || key == true", c -> "k".equals(c.key) || c.key == State.PAID || Boolean.TRUE.equals(c.key));
        CASES.put("words[id] == \"w\"", c -> "w".equals(c.words[c.id]));
        CASES.put("id > 20 && result == 2", c -> c.id > 20 && c.id % 5 == 2);
        CASES.put("result == 1 || thrown.message contains \"0\"", c -> c.id % 5 == 1 || c.id % 10 == 0);
        CASES.put("thrown != null && elapsed < 1m && item.urgent", c -> c.id % 5 == 0 && c.item.urgent);
    }

    static int take(int id, Item item, double ratio, String text, Object key, String[] words) {
        if (id % 5 == 0) {
            throw new IllegalStateException("id " + id);
        }
        return id % 5;
    }

    @SafeVarargs
    private static <T> T oneOf(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static Item item(Random random) {
        if (random.nextInt(5) == 0) {
            return null;
        }
        Item item = random.nextBoolean() ? new Item() : new Gift();
        item.total = 9_007_199_254_740_992L + random.nextInt(2);
        item.rate = oneOf(random, 0.1f, 0.2f);
        item.urgent = random.nextBoolean();
        item.grade = oneOf(random, 'a', 'b', '日');
        item.name = oneOf(random, "tea", "teapot", null);
        item.boxed = oneOf(random, 1, 1000, null);
        item.state = oneOf(random, State.NEW, State.PAID, null);
        item.sizes = oneOf(random, new int[] {1}, new int[] {1, 2}, new int[] {1, 3}, null);
        item.any = oneOf(random, new ArrayList<>(Arrays.asList(1, 2)), new ArrayList<>(), "text", null);
        item.next = item(random);
        if (item instanceof Gift) {
            ((Gift) item).note = oneOf(random, "日本", "日", null);
        }
        return item;
    }

    static int count() {
        run("0");
        return CASES.size();
    }

    static String text(String number) {
        return new ArrayList<>(CASES.keySet()).get(Integer.parseInt(number));
    }

    /** Makes the calls, and answers with the ids for which Java's test holds. Where that throws, it does not hold. */
    static String run(String number) {
        Random random = new Random(6);
        List<Integer> ids = new ArrayList<>();
        for (int id = 0; id < CALLS; id++) {
            Call call = new Call();
            call.id = id;
            call.item = item(random);
            call.ratio = oneOf(random, Double.NaN, -1.0, 0.25, 0.5);
            call.text = oneOf(random, new String("tea"), "teapot", "map 😀", null);
            call.key = Conditions.<Object>oneOf(random, 9007199254740993L, 9007199254740992L, "k", State.PAID, true, 1, null);
            call.words = oneOf(random, new String[] {"w", "w", "w", "w", "x", "w", "w", "w", "w", "w"}, null);
            try {
                if (CASES.get(text(number)).test(call)) {
                    ids.add(id);
                }
            } catch (NullPointerException | ClassCastException | ArrayIndexOutOfBoundsException doesNotHold) {
                call.id = id;
            }
            try {
                take(id, call.item, call.ratio, call.text, call.key, call.words);
            } catch (IllegalStateException expected) {
                continue;
            }
        }
        return ids.toString().replace(" ", "");
    }
}
