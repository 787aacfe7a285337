import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;

/** PlainServer PORT WEB-INF: serves Ledger on JDK 8, where Tomcat 10 cannot, and loads it anew when web.xml is touched. */
public final class PlainServer {
    private static volatile Method answer;

    private PlainServer() {}

    private static void deploy(File folder) throws Exception {
        Class<?> ledger = new URLClassLoader(new URL[] {new File(folder, "classes").toURI().toURL()}).loadClass("ledger.Ledger");
        ledger.getMethod("open").invoke(null);
        answer = ledger.getMethod("answer", String.class);
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        File descriptor = new File(args[1], "web.xml");
        deploy(descriptor.getParentFile());
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 0);
        server.setExecutor(Executors.newFixedThreadPool(4));
        server.createContext("/", exchange -> {
            byte[] body;
            try {
                body = ((String) answer.invoke(null, exchange.getRequestURI().getQuery())).getBytes(StandardCharsets.UTF_8);
            } catch (ReflectiveOperationException failure) {
                body = String.valueOf(failure.getCause()).getBytes(StandardCharsets.UTF_8);
            }
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        System.err.println("Server startup in a moment");
        for (long seen = descriptor.lastModified(); ; Thread.sleep(200)) {
            if (seen != descriptor.lastModified()) {
                seen = descriptor.lastModified();
                deploy(descriptor.getParentFile());
                System.err.println("Reloading [] is completed");
            }
        }
    }
}
