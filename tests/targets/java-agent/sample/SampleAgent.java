package sample;

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.ProtectionDomain;

/** Stands for other people's agents. It leaves its options where a test can ask the target for them. */
public final class SampleAgent {
    private static Instrumentation instrumentation;

    private SampleAgent() {}

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
        if ("weave".equals(options)) {
            weave();
        }
    }

    public static void agentmain(String options, Instrumentation given) throws Exception {
        if ("throw".equals(options)) {
            throw new IllegalStateException("asked to throw");
        }
        premain(options, given);
        if (options != null && options.startsWith("redefine:")) {
            String[] words = options.split(":", 3);
            redefine(Class.forName(words[1]), words[2]);
        }
        System.setProperty("agent.options", String.valueOf(options));
    }

    public static Instrumentation instrumentation() {
        return instrumentation;
    }

    public static void retransform(Class<?> type) throws Exception {
        instrumentation.retransformClasses(type);
    }

    public static void redefine(Class<?> type, String path) throws Exception {
        instrumentation.redefineClasses(new ClassDefinition(type, Files.readAllBytes(Paths.get(path))));
    }

    /** In package fix, turns the text "plain" into "woven", and "woven" into "twice", so that a second pass shows. */
    private static void weave() {
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] bytes) {
                if (name == null || !name.startsWith("fix/")) {
                    return null;
                }
                String text = new String(bytes, StandardCharsets.ISO_8859_1);
                return text.replace("woven", "twice").replace("plain", "woven").getBytes(StandardCharsets.ISO_8859_1);
            }
        }, true);
    }
}
