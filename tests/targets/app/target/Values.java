package target;

import java.io.File;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import javax.crypto.spec.SecretKeySpec;

/** Values for get to show. Each in SAMPLES is compared with its own toString. */
final class Values {
    static final Map<String, Object> SAMPLES = new LinkedHashMap<>();

    static boolean yes = true;
    static byte smallest = Byte.MIN_VALUE;
    static char letter = '\u00e9';
    static short small = -300;
    static long largest = Long.MAX_VALUE;
    static float tenth = 0.1f;
    static double notANumber = Double.NaN;
    static String nothing;
    static String scripts = "\u65e5\u672c \ud83d\ude00 \u001b[2J";
    static String longText = String.join("", Collections.nCopies(5000, "x"));
    static int[][] grid = {{1, 2}, {3}};
    static Node ring = new Node();
    static Derived derived = new Derived();
    static Registry registry = new Registry();
    static List<Integer> many = new ArrayList<>(Collections.nCopies(1000, 7));
    static Map<Object, Object> hostile = new IdentityHashMap<>();
    static Secrets account = new Secrets();
    static Secrets secrets = account;
    static Map<Integer, Integer> busyMap = new HashMap<>();
    static Map<Integer, Integer> busyTree = new TreeMap<>();
    static Map<Integer, Integer> busyConcurrent = new ConcurrentHashMap<>();
    static List<Integer> busyList = new LinkedList<>();
    static volatile int applicationCalls;

    private Values() {}

    static final class Node {
        Node next = this;
    }

    static class Base {
        private final int size = 1;
    }

    static final class Derived extends Base {
        final int size = 2;
    }

    static final class Registry extends ArrayList<String> {
        private static final long serialVersionUID = 1;
        final int extra = 4;
    }

    static final class Hostile extends AbstractList<String> {
        final int field = 5;

        @Override public String get(int index) { applicationCalls++; return ""; }
        @Override public int size() { return ++applicationCalls; }
        @Override public String toString() { applicationCalls++; return ""; }
        @Override public int hashCode() { return ++applicationCalls; }
        @Override public boolean equals(Object other) { applicationCalls++; return false; }
    }

    static final class Secrets {
        final char[] password = "hunter2".toCharArray();
        final String apiKey = "hunter2";
        final int tokenCount = 3;
        final String url = "jdbc:db://admin:hunter2@host/shop?user=a&password=hunter2&ssl=true";
        final java.net.URI address = java.net.URI.create("http://bob:hunter2@db/x");
        final List<String> command = Arrays.asList("--password", "hunter2");
        final Map<String, String> single = Collections.singletonMap("password", "hunter2");
        final StringBuilder built = new StringBuilder("password=hunter2");
        final Object material = new SecretKeySpec("hunter2".getBytes(), "AES");
        final Map<String, String> settings = new LinkedHashMap<>(Collections.singletonMap("db.Password", "hunter2"));
    }

    /** Collides, so that hash maps turn its bin into a tree. */
    private static String colliding(int number) {
        StringBuilder text = new StringBuilder();
        for (int bit = 0; bit < 4; bit++) {
            text.append((number >> bit & 1) == 0 ? "Aa" : "BB");
        }
        return text.toString();
    }

    private static void add(Object... samples) {
        for (Object sample : samples) {
            SAMPLES.put("ordered" + SAMPLES.size(), sample);
        }
    }

    private static void addUnordered(Object... samples) {
        for (Object sample : samples) {
            SAMPLES.put("unordered" + SAMPLES.size(), sample);
        }
    }

    static int prepare() throws ReflectiveOperationException {
        hostile.put(new Hostile(), new Hostile());
        add(1, 2L, (short) 3, (byte) 4, 'c', true, TimeUnit.DAYS, new File("name"), new StringBuilder("latin"), new StringBuffer("\u65e5\u672c"),
                new UUID(-1, 42), new AtomicLong(-5), new AtomicInteger(6), new AtomicBoolean(true), new LongAdder(),
                BigInteger.ZERO, BigInteger.TEN.pow(40).negate(), ZoneId.of("Asia/Tokyo"));
        for (String number : "0 49.90 -0.001 1E+3 1.5E-9 0.000001 -123456789012345678901234567890.5".split(" ")) {
            add(new BigDecimal(number));
        }
        for (String span : "PT0S PT1.5S PT-0.5S PT25H1M PT-1H-30.000000001S PT2M".split(" ")) {
            add(Duration.parse(span));
        }
        LocalDateTime moment = LocalDateTime.of(2024, 2, 29, 23, 5, 0, 120_000);
        add(Instant.EPOCH, Instant.ofEpochSecond(-1, 5), Instant.ofEpochMilli(1_700_000_000_120L), Instant.MAX, Instant.MIN, moment,
                moment.toLocalDate(), LocalTime.NOON, moment.atOffset(ZoneOffset.ofHours(-3)), moment.atZone(ZoneId.of("Europe/Berlin")));

        List<Integer> some = Arrays.asList(3, 1, 2);
        ArrayDeque<Integer> wrapped = new ArrayDeque<>(some);
        wrapped.addFirst(9);
        ArrayBlockingQueue<Integer> ring = new ArrayBlockingQueue<>(3, false, some);
        ring.add(ring.remove());
        add(some, new ArrayList<>(some), new Vector<>(some), new LinkedList<>(Arrays.asList(1, null)), wrapped, ring, new PriorityQueue<>(some),
                new HashSet<>(some), new LinkedHashSet<>(some), new TreeSet<>(some), EnumSet.of(TimeUnit.DAYS, TimeUnit.SECONDS),
                new CopyOnWriteArrayList<>(some), new CopyOnWriteArraySet<>(some), new ConcurrentLinkedQueue<>(some),
                new ConcurrentLinkedDeque<>(some), new LinkedBlockingQueue<>(some), new LinkedBlockingDeque<>(some),
                new PriorityBlockingQueue<>(some), new ConcurrentSkipListSet<>(some), Collections.emptyList(), Collections.singleton(1),
                Collections.unmodifiableList(some), Collections.synchronizedSet(new TreeSet<>(some)), new ArrayList<Integer>() {{ add(8); }});

        Map<String, Integer> entries = new LinkedHashMap<>();
        for (int number = 0; number < 40; number++) {
            entries.put(number < 16 ? colliding(number) : "k" + number, number);
        }
        Properties properties = new Properties();
        properties.putAll(entries);
        add(entries, new HashMap<>(entries), new TreeMap<>(entries), new ConcurrentHashMap<>(entries), new ConcurrentSkipListMap<>(entries),
                Collections.unmodifiableMap(entries), Collections.emptyMap(), Collections.singletonMap(null, null), new HashMap<>(),
                new EnumMap<>(Collections.singletonMap(TimeUnit.DAYS, null)));
        addUnordered(new Hashtable<>(entries), properties, new IdentityHashMap<>(entries), new WeakHashMap<>(entries));
        if (!System.getProperty("java.version").startsWith("1.")) {
            for (List<Integer> part : Arrays.asList(some.subList(0, 1), some.subList(0, 2), some)) {
                add(List.class.getMethod("copyOf", Collection.class).invoke(null, part));
                addUnordered(Set.class.getMethod("copyOf", Collection.class).invoke(null, part));
            }
            addUnordered(Map.class.getMethod("copyOf", Map.class).invoke(null, entries),
                    Map.class.getMethod("of", Object.class, Object.class).invoke(null, "k", "v"));
        }
        return SAMPLES.size();
    }

    static String text(String sample) {
        return String.valueOf(SAMPLES.get(sample));
    }

    static Object field(String name) throws ReflectiveOperationException {
        Field field = Values.class.getDeclaredField(name);
        return field.get(null);
    }

    /** Changes the busy collections without a lock or a pause, for as long as the JVM lives. */
    static String stir() {
        Scenes.start("stirrer", () -> {
            for (int round = 0; ; round++) {
                for (int number = 0; number < 3000; number++) {
                    busyMap.put(number, number);
                    busyTree.put(number, number);
                    busyConcurrent.put(number, number);
                    busyList.add(number);
                }
                busyMap = new HashMap<>();
                busyConcurrent = new ConcurrentHashMap<>();
                busyTree.clear();
                busyList.clear();
            }
        });
        return "stirring";
    }
}
