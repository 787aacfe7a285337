package jdk.internal.misc;

/** Only to compile against: the JDK's own is used. probes/bridge.cpp changes the names for older releases. */
public final class Unsafe {
    private Unsafe() {}

    public static native Unsafe getUnsafe();

    public native int arrayIndexScale(Class<?> type);

    public native byte getByte(Object holder, long offset);

    public native char getChar(Object holder, long offset);

    public native short getShort(Object holder, long offset);

    public native int getInt(Object holder, long offset);

    public native long getLong(Object holder, long offset);

    public native float getFloat(Object holder, long offset);

    public native double getDouble(Object holder, long offset);

    public native Object getReference(Object holder, long offset);

    public native int getIntVolatile(Object holder, long offset);

    public native long getLongVolatile(Object holder, long offset);

    public native long getAndAddLong(Object holder, long offset, long increase);

    public native boolean compareAndSetReference(Object holder, long offset, Object expected, Object value);
}
