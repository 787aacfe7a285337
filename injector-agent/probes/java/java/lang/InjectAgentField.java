package java.lang;

import static java.lang.InjectAgent.UNSAFE;

import jdk.internal.vm.annotation.ForceInline;

/** Where one exact class keeps the field that a site names. The agent makes these, and keeps them in KNOWN. */
public final class InjectAgentField {
    private static final InjectAgentField[] KNOWN = new InjectAgentField[InjectAgent.SLOTS];

    private Class<?> type;
    private int generation;
    private long offset;
    private InjectAgentField next;

    /** The descriptor's first letter, L for any object; '#' for the length of an array or string; 0 if it has none. */
    private int kind;

    private InjectAgentField() {}

    @ForceInline
    private static InjectAgentField of(Object holder, int generation, int slot) {
        InjectAgentField first = KNOWN[slot & InjectAgent.SLOTS - 1];
        boolean fits = first != null && first.type == holder.getClass() && first.generation == generation;
        return fits ? first : search(first, holder, generation, slot);
    }

    private static InjectAgentField search(InjectAgentField first, Object holder, int generation, int slot) {
        for (InjectAgentField each = first; each != null; each = each.next) {
            if (each.type == holder.getClass() && each.generation == generation) {
                return each;
            }
        }
        return InjectAgent.isLive(generation, slot) ? InjectAgent.resolve(holder, generation, slot) : null;
    }

    /** Whether the holder has the field, and it is of that kind. */
    @ForceInline
    public static boolean has(Object holder, int generation, int slot, int kind) {
        InjectAgentField field = holder == null ? null : of(holder, generation, slot);
        return field != null && field.kind == kind;
    }

    // Each getter checks again, as any code can call it. The JIT merges that with the check in has.

    @ForceInline
    public static long whole(Object holder, int generation, int slot, int kind) {
        InjectAgentField field = of(holder, generation, slot);
        if (field.kind != kind) {
            return 0;
        }
        switch (kind) {
            case 'Z':
            case 'B':
                return UNSAFE.getByte(holder, field.offset);
            case 'C':
                return UNSAFE.getChar(holder, field.offset);
            case 'S':
                return UNSAFE.getShort(holder, field.offset);
            case 'I':
                return UNSAFE.getInt(holder, field.offset);
            case 'J':
                return UNSAFE.getLong(holder, field.offset);
            default:
                return InjectAgentValues.length(holder);
        }
    }

    @ForceInline
    public static double real(Object holder, int generation, int slot, int kind) {
        InjectAgentField field = of(holder, generation, slot);
        if (field.kind == kind && kind == 'F') {
            return UNSAFE.getFloat(holder, field.offset);
        }
        return field.kind == 'D' ? UNSAFE.getDouble(holder, field.offset) : 0;
    }

    @ForceInline
    public static Object object(Object holder, int generation, int slot, int kind) {
        InjectAgentField field = of(holder, generation, slot);
        return field.kind == 'L' ? UNSAFE.getReference(holder, field.offset) : null;
    }

    /** For a field whose type is not known beforehand. NOTHING if the holder has none. */
    public static Object any(Object holder, int generation, int slot) {
        InjectAgentField field = holder == null ? null : of(holder, generation, slot);
        int kind = field == null ? 0 : field.kind;
        if (kind == 0) {
            return InjectAgentValues.NOTHING;
        }
        if (kind == 'L') {
            return object(holder, generation, slot, kind);
        }
        if (kind == 'F' || kind == 'D') {
            return InjectAgentValues.real(real(holder, generation, slot, kind), kind);
        }
        return InjectAgentValues.whole(whole(holder, generation, slot, kind), kind);
    }
}
