package target;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Class loaders that a test opens under names of its own, and the classes in them. */
final class Loaders {
    private static final Map<String, Counting> OPEN = new HashMap<>();

    private Loaders() {}

    static final class Counting extends URLClassLoader {
        final List<String> asked = Collections.synchronizedList(new ArrayList<>());

        Counting(URL[] urls) {
            super(urls, ClassLoader.getSystemClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            asked.add(name);
            return super.loadClass(name, resolve);
        }

        Class<?> define(String name, byte[] bytes) {
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** Returns what tells it from other loaders. */
    static String open(String alias, String paths) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (String path : paths.split(",")) {
            urls.add(new File(path).toURI().toURL());
        }
        Counting loader = new Counting(urls.toArray(new URL[0]));
        OPEN.put(alias, loader);
        return Integer.toHexString(System.identityHashCode(loader));
    }

    static boolean closeAndCollect(String alias) throws IOException {
        WeakReference<ClassLoader> loader = new WeakReference<>(OPEN.get(alias));
        OPEN.remove(alias).close();
        System.gc();
        return loader.get() == null;
    }

    static int timesAsked(String alias) {
        return OPEN.get(alias).asked.size();
    }

    /** Neither links nor initialises it. */
    static Class<?> load(String alias, String name) throws ClassNotFoundException {
        return Class.forName(name, false, OPEN.get(alias));
    }

    static Object call(String alias, String name, String method) throws ReflectiveOperationException {
        Method found = load(alias, name).getDeclaredMethod(method);
        found.setAccessible(true);
        return found.invoke(null);
    }

    static int linkAll(String alias, String jar) throws IOException {
        int linked = 0;
        try (JarFile file = new JarFile(jar)) {
            for (JarEntry entry : Collections.list(file.entries())) {
                String name = entry.getName();
                try {
                    if (name.endsWith(".class") && !name.contains("-")) {
                        load(alias, name.substring(0, name.length() - 6).replace('/', '.')).getDeclaredConstructors();
                        linked++;
                    }
                } catch (LinkageError | ClassNotFoundException needsAnOptionalLibrary) {
                    continue;
                }
            }
        }
        return linked;
    }

    /** Defines and links copies of a class whose name ends in "000000", with the number in place of that. */
    static int defineCopies(String alias, String path, String name, String count) throws IOException {
        String model = new String(Files.readAllBytes(Paths.get(path)), StandardCharsets.ISO_8859_1);
        int copies = Integer.parseInt(count);
        for (int copy = 1; copy <= copies; copy++) {
            String number = Integer.toString(1_000_000 + copy).substring(1);
            byte[] bytes = model.replace("000000", number).getBytes(StandardCharsets.ISO_8859_1);
            OPEN.get(alias).define(name.replace("000000", number), bytes).getDeclaredConstructors();
        }
        return copies;
    }

    static String parameterNames(String alias, String name) throws ClassNotFoundException {
        TreeSet<String> names = new TreeSet<>();
        for (Method method : load(alias, name).getDeclaredMethods()) {
            for (Parameter parameter : method.getParameters()) {
                names.add(parameter.getName());
            }
        }
        return names.toString();
    }

    /** Needs java.lang to be open. */
    static int timesRedefined(String alias, String name) throws ReflectiveOperationException {
        Field count = Class.class.getDeclaredField("classRedefinedCount");
        count.setAccessible(true);
        return count.getInt(load(alias, name));
    }

    static long metaspaceAfterCollection() {
        System.gc();
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().equals("Metaspace")) {
                return pool.getUsage().getCommitted();
            }
        }
        throw new IllegalStateException("there is no metaspace");
    }

    static String retransform(String alias, String name) throws ReflectiveOperationException {
        Class.forName("sample.SampleAgent").getMethod("retransform", Class.class).invoke(null, load(alias, name));
        return "retransformed";
    }

    /** The JVM's own verdict, through java.lang.instrument. */
    static String redefine(String alias, String name, String path) throws ReflectiveOperationException {
        try {
            Class.forName("sample.SampleAgent").getMethod("redefine", Class.class, String.class).invoke(null, load(alias, name), path);
            return "accepted";
        } catch (InvocationTargetException refusal) {
            return "refused: " + refusal.getCause().getClass().getName();
        }
    }
}
