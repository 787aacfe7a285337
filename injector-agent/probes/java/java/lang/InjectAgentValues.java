package java.lang;

import static java.lang.InjectAgent.UNSAFE;
import static java.lang.InjectAgent.offsetOf;

import java.lang.reflect.Array;
import jdk.internal.vm.annotation.ForceInline;

/** What conditions do with objects, arrays and text. An instance is a primitive whose type is known only at run time. */
public final class InjectAgentValues {
    /** Stands for a value that is not there. */
    static final Object NOTHING = new Object();

    // The answers of compare and matches, as in probes/weave/condition.cpp. With 0 the whole condition is false.
    private static final int LESS = 1;
    private static final int EQUAL = 2;
    private static final int GREATER = 4;
    private static final int DIFFERENT = 8;

    private static final long CHARACTERS = offsetOf(String.class, "value");
    private static final long CODER = offsetOf(String.class, "coder");
    private static final long BYTES_START = offsetOf(byte[].class, "");
    private static final long ENUM_NAME = offsetOf(Enum.class, "name");
    private static final long NARROW_BOX = offsetOf(Integer.class, "value");
    private static final long WIDE_BOX = offsetOf(Long.class, "value");

    private final int kind;
    private final long whole;
    private final double real;

    private InjectAgentValues(int kind, long whole, double real) {
        this.kind = kind;
        this.whole = whole;
        this.real = real;
    }

    @ForceInline
    public static Object whole(long value, int kind) {
        return new InjectAgentValues(kind, value, value);
    }

    @ForceInline
    public static Object real(double value, int kind) {
        return new InjectAgentValues(kind, 0, value);
    }

    @ForceInline
    public static boolean isSomething(Object value) {
        return value != NOTHING;
    }

    /** Of an array or a string. */
    @ForceInline
    static int length(Object value) {
        if (!(value instanceof String)) {
            return Array.getLength(value);
        }
        Object characters = UNSAFE.getReference(value, CHARACTERS);
        return CODER < 0 ? ((char[]) characters).length : ((byte[]) characters).length >> UNSAFE.getByte(value, CODER);
    }

    /** The index must be within the string. */
    @ForceInline
    private static int at(Object string, int index) {
        Object characters = UNSAFE.getReference(string, CHARACTERS);
        if (CODER < 0) {
            return ((char[]) characters)[index];
        }
        boolean isWide = UNSAFE.getByte(string, CODER) != 0;
        return isWide ? UNSAFE.getChar(characters, BYTES_START + 2L * index) : ((byte[]) characters)[index] & 0xFF;
    }

    private static boolean standsAt(Object string, int start, Object part) {
        int length = length(part);
        if (start < 0 || length > length(string) - start) {
            return false;
        }
        for (int index = length - 1; index >= 0; index--) {
            if (at(string, start + index) != at(part, index)) {
                return false;
            }
        }
        return true;
    }

    /** An enum constant's name, or the value itself. */
    @ForceInline
    private static Object named(Object value) {
        return value instanceof Enum ? UNSAFE.getReference(value, ENUM_NAME) : value;
    }

    /** Null if it is no primitive and no box. */
    @ForceInline
    private static InjectAgentValues primitive(Object value) {
        return (InjectAgentValues) (value instanceof InjectAgentValues ? value
                : value instanceof Integer ? whole(UNSAFE.getInt(value, NARROW_BOX), 'I')
                : value instanceof Long ? whole(UNSAFE.getLong(value, WIDE_BOX), 'J')
                : value instanceof Double ? real(UNSAFE.getDouble(value, WIDE_BOX), 'D')
                : value instanceof Boolean ? whole(UNSAFE.getByte(value, NARROW_BOX), 'Z')
                : value instanceof Float ? real(UNSAFE.getFloat(value, NARROW_BOX), 'F')
                : value instanceof Character ? whole(UNSAFE.getChar(value, NARROW_BOX), 'C')
                : value instanceof Short ? whole(UNSAFE.getShort(value, NARROW_BOX), 'S')
                : value instanceof Byte ? whole(UNSAFE.getByte(value, NARROW_BOX), 'B')
                : null);
    }

    /** Negative if the value cannot be an index. */
    public static long index(Object value) {
        InjectAgentValues number = primitive(value);
        return number == null || number.kind == 'F' || number.kind == 'D' || number.kind == 'Z' ? -1 : number.whole;
    }

    @ForceInline
    private static boolean isArray(Object value) {
        return value instanceof Object[] || value instanceof int[] || value instanceof byte[] || value instanceof long[]
                || value instanceof char[] || value instanceof short[] || value instanceof double[]
                || value instanceof float[] || value instanceof boolean[];
    }

    @ForceInline
    public static Object element(Object array, long wideIndex) {
        if (!isArray(array) || wideIndex < 0 || wideIndex >= Array.getLength(array)) {
            return NOTHING;
        }
        int index = (int) wideIndex;
        return array instanceof Object[] ? ((Object[]) array)[index]
                : array instanceof int[] ? whole(((int[]) array)[index], 'I')
                : array instanceof byte[] ? whole(((byte[]) array)[index], 'B')
                : array instanceof long[] ? whole(((long[]) array)[index], 'J')
                : array instanceof char[] ? whole(((char[]) array)[index], 'C')
                : array instanceof short[] ? whole(((short[]) array)[index], 'S')
                : array instanceof double[] ? real(((double[]) array)[index], 'D')
                : array instanceof float[] ? real(((float[]) array)[index], 'F')
                : whole(((boolean[]) array)[index] ? 1 : 0, 'Z');
    }

    @ForceInline
    private static int compareWithText(Object value, Object text) {
        Object name = named(value);
        if (name instanceof String) {
            return length(name) == length(text) && standsAt(name, 0, text) ? EQUAL : DIFFERENT;
        }
        InjectAgentValues letter = name == null ? null : primitive(name);
        return letter != null && letter.kind == 'C' && length(text) == 1 ? order(letter.whole, at(text, 0)) : DIFFERENT;
    }

    @ForceInline
    private static int order(long left, long right) {
        return left < right ? LESS : left > right ? GREATER : EQUAL;
    }

    /** Text, numbers and enum constants by value, and all else by identity. */
    @ForceInline
    public static int compare(Object left, Object right) {
        if (right instanceof String) {
            return compareWithText(left, right);
        }
        if (left instanceof String) {
            int reversed = compareWithText(right, left);
            return reversed == LESS ? GREATER : reversed == GREATER ? LESS : reversed;
        }
        InjectAgentValues second = primitive(right);
        InjectAgentValues first = second == null ? null : primitive(left);
        if (first == null || (first.kind == 'Z') != (second.kind == 'Z')) {
            return left == right ? EQUAL : DIFFERENT;
        }
        boolean isFloat = first.kind == 'F' || second.kind == 'F';
        if (!isFloat && first.kind != 'D' && second.kind != 'D') {
            return order(first.whole, second.whole);
        }
        double one = isFloat ? (float) first.real : first.real;
        double other = isFloat ? (float) second.real : second.real;
        return one < other ? LESS : one > other ? GREATER : one == other ? EQUAL : DIFFERENT;
    }

    /** Whether the part is at the text's start ('s'), at its end ('e'), or anywhere in it. */
    @ForceInline
    public static int matches(Object value, Object part, int where) {
        Object text = named(value);
        if (!(text instanceof String && part instanceof String)) {
            return 0;
        }
        int last = length(text) - length(part);
        for (int start = where == 'e' ? last : 0; start <= (where == 's' ? 0 : last); start++) {
            if (standsAt(text, start, part)) {
                return EQUAL;
            }
        }
        return DIFFERENT;
    }
}
