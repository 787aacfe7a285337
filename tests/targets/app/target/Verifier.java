package target;

import java.io.IOException;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Has the JVM verify other versions of classes, the JDK's included, without ever running them. Needs the sample agent. */
final class Verifier {
    private static final int BATCH = 100;

    /** A folder is verified in so many parts, so that no answer takes long. */
    private static final int PARTS = 8;

    private Verifier() {}

    /** Ends each batch with a version that the JVM must refuse, once it has verified all the others. */
    static final class Last {}

    /** Answers with the number of classes that passed, then those that did not. */
    static String verify(String alias, String folder, String lastVersion, String part) throws Exception {
        Instrumentation jvm = (Instrumentation) Class.forName("sample.SampleAgent").getMethod("instrumentation").invoke(null);
        ClassDefinition last = new ClassDefinition(Last.class, Files.readAllBytes(Paths.get(lastVersion)));
        List<ClassDefinition> all = versionsIn(alias, Paths.get(folder), Integer.parseInt(part), jvm);
        List<String> refused = new ArrayList<>();
        for (int first = 0; first < all.size(); first += BATCH) {
            List<ClassDefinition> batch = all.subList(first, Math.min(first + BATCH, all.size()));
            if (passes(jvm, batch, last)) {
                continue;
            }
            for (int index = 0; index < batch.size(); index++) {
                if (!passes(jvm, batch.subList(index, index + 1), last)) {
                    refused.add(batch.get(index).getDefinitionClass().getName());
                }
            }
        }
        return (all.size() - refused.size()) + " " + refused;
    }

    private static boolean passes(Instrumentation jvm, List<ClassDefinition> versions, ClassDefinition last) throws Exception {
        List<ClassDefinition> batch = new ArrayList<>(versions);
        batch.add(last);
        try {
            jvm.redefineClasses(batch.toArray(new ClassDefinition[0]));
            throw new IllegalStateException("the last version was accepted");
        } catch (UnsupportedOperationException refusal) {
            return refusal.getMessage().contains("add/remove fields");
        } catch (LinkageError | InternalError refusal) {
            return false;
        }
    }

    /** Of those whose original links here. */
    private static List<ClassDefinition> versionsIn(String alias, Path folder, int part, Instrumentation jvm) throws IOException {
        List<ClassDefinition> versions = new ArrayList<>();
        try (Stream<Path> files = Files.walk(folder)) {
            List<Path> all = files.filter(Files::isRegularFile).sorted().collect(Collectors.toList());
            for (int index = part; index < all.size(); index += PARTS) {
                Path file = all.get(index);
                try {
                    Class<?> type = Loaders.load(alias, folder.relativize(file).toString().replace(".class", "").replace('/', '.'));
                    type.getDeclaredConstructors();
                    if (jvm.isModifiableClass(type)) {
                        versions.add(new ClassDefinition(type, Files.readAllBytes(file)));
                    }
                } catch (LinkageError | ClassNotFoundException needsAnOptionalLibrary) {
                    continue;
                }
            }
        }
        return versions;
    }
}
