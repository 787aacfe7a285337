package target;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A bounded load on a loopback web server, which counts its answers by their text. */
final class WebLoad {
    private static final int CLIENTS = 2;
    private static final int MOST_REQUESTS = 5_000_000;
    private static final Map<String, Integer> ANSWERS = new TreeMap<>();
    private static final List<Thread> THREADS = new ArrayList<>();

    private static volatile boolean running;

    private WebLoad() {}

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    static String get(String port, String path) {
        try {
            HttpURLConnection connection =
                    (HttpURLConnection) URI.create("http://127.0.0.1:" + port + path).toURL().openConnection(Proxy.NO_PROXY);
            connection.setReadTimeout(60_000);
            try (InputStream in = connection.getInputStream()) {
                ByteArrayOutputStream body = new ByteArrayOutputStream();
                for (int next = in.read(); next >= 0; next = in.read()) {
                    body.write(next);
                }
                return body.toString("UTF-8").trim();
            }
        } catch (IOException failure) {
            return "failed: " + failure;
        }
    }

    static String start(String port, String path) {
        running = true;
        for (int client = 0; client < CLIENTS; client++) {
            THREADS.add(Scenes.start("client", () -> {
                for (int request = 0; running && request < MOST_REQUESTS; request++) {
                    String answer = get(port, path);
                    synchronized (ANSWERS) {
                        ANSWERS.merge(answer, 1, Integer::sum);
                        ANSWERS.notifyAll();
                    }
                }
            }));
        }
        return "started";
    }

    /** Returns once that answer has come so many more times. */
    static String awaitMore(String answer, String count) throws InterruptedException {
        synchronized (ANSWERS) {
            int goal = ANSWERS.getOrDefault(answer, 0) + Integer.parseInt(count);
            while (ANSWERS.getOrDefault(answer, 0) < goal) {
                ANSWERS.wait();
            }
        }
        return "served";
    }

    static int served() {
        synchronized (ANSWERS) {
            return ANSWERS.values().stream().mapToInt(Integer::intValue).sum();
        }
    }

    /** The different answers that came. */
    static String stop() throws InterruptedException {
        running = false;
        for (Thread thread : THREADS) {
            thread.join();
        }
        return ANSWERS.keySet().toString();
    }
}
