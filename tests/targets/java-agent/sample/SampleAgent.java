package sample;

/** Leaves its options where a test can ask the target for them. */
public final class SampleAgent {
    private SampleAgent() {}

    public static void premain(String options) {}

    public static void agentmain(String options) {
        if ("throw".equals(options)) {
            throw new IllegalStateException("asked to throw");
        }
        System.setProperty("agent.options", String.valueOf(options));
    }
}
