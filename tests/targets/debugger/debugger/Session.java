package debugger;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.ArrayReference;
import com.sun.jdi.Bootstrap;
import com.sun.jdi.ClassType;
import com.sun.jdi.LocalVariable;
import com.sun.jdi.Location;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.StackFrame;
import com.sun.jdi.StringReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import com.sun.jdi.request.StepRequest;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A JDI connection to target.Debuggee, and ways to say what it sees that are the same for any correct agent. */
final class Session {
    static final PrintStream OUT = new PrintStream(System.out, true, java.nio.charset.StandardCharsets.UTF_8);

    final VirtualMachine vm;
    final EventRequestManager requests;
    EventSet events;
    ThreadReference thread;

    /** "port:N", "pid:N" or "listen". */
    Session(String address) throws Exception {
        vm = address.equals("listen") ? listen() : attach(address.split(":"));
        requests = vm.eventRequestManager();
    }

    private static VirtualMachine attach(String[] address) throws Exception {
        String name = address[0].equals("pid") ? "ProcessAttach" : "SocketAttach";
        AttachingConnector connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(each -> each.name().endsWith(name)).findFirst().orElseThrow();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        arguments.get(address[0]).setValue(address[1]);
        if (arguments.containsKey("hostname")) {
            arguments.get("hostname").setValue("127.0.0.1");
        }
        return connector.attach(arguments);
    }

    private static VirtualMachine listen() throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(each -> each.name().endsWith("SocketListen")).findFirst().orElseThrow();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        arguments.get("localAddress").setValue("127.0.0.1");
        String address = connector.startListening(arguments);
        say("listening " + address.substring(address.lastIndexOf(':') + 1));
        return connector.accept(arguments);
    }

    static void say(Object... parts) {
        OUT.println(java.util.Arrays.stream(parts).map(String::valueOf).collect(Collectors.joining(" ")));
    }

    ClassType type(String nested) {
        return (ClassType) vm.classesByName("target.Debuggee" + nested).get(0);
    }

    Location line(String nested, String mark) throws Exception {
        List<String> source = Files.readAllLines(Path.of(System.getProperty("source")));
        for (int index = 0; index < source.size(); index++) {
            if (source.get(index).endsWith("// " + mark)) {
                return type(nested).locationsOfLine(index + 1).get(0);
            }
        }
        throw new IllegalArgumentException(mark);
    }

    BreakpointRequest breakpoint(String nested, String mark) throws Exception {
        return requests.createBreakpointRequest(line(nested, mark));
    }

    /** Starts the scene, and stops once at that line of Plays. */
    void stopIn(String scene, String mark, int policy) throws Exception {
        BreakpointRequest request = breakpoint("$Plays", mark);
        request.setSuspendPolicy(policy);
        request.enable();
        play(scene);
        next();
        requests.deleteEventRequest(request);
    }

    void stopIn(String scene, String mark) throws Exception {
        stopIn(scene, mark, EventRequest.SUSPEND_EVENT_THREAD);
    }

    void play(String scene) throws Exception {
        ClassType director = type("$Director");
        while (director.getValue(director.fieldByName("wanted")) != null) {
            Thread.sleep(1);
        }
        type("").setValue(type("").fieldByName("outcome"), null);
        StringReference name = vm.mirrorOf(scene);
        director.setValue(director.fieldByName("wanted"), name);
    }

    Event next() throws InterruptedException {
        events = vm.eventQueue().remove(40_000);
        if (events == null) {
            throw new IllegalStateException("no event came");
        }
        Event first = events.eventIterator().next();
        thread = first instanceof LocatableEvent ? ((LocatableEvent) first).thread() : thread;
        return first;
    }

    Event resumeToNext() throws InterruptedException {
        events.resume();
        return next();
    }

    Event step(int depth) throws InterruptedException {
        StepRequest request = requests.createStepRequest(thread, StepRequest.STEP_LINE, depth);
        for (String excluded : List.of("java.*", "jdk.*", "sun.*", "target.Debuggee$Plays$$Lambda*")) {
            request.addClassExclusionFilter(excluded);
        }
        request.addCountFilter(1);
        request.setSuspendPolicy(events.suspendPolicy());
        request.enable();
        Event event = resumeToNext();
        requests.deleteEventRequest(request);
        return event;
    }

    /** Clears all requests, lets the scene end, and says how it did. */
    void finish() throws Exception {
        requests.deleteAllBreakpoints();
        for (List<? extends EventRequest> kind : List.of(requests.exceptionRequests(), requests.accessWatchpointRequests(),
                requests.modificationWatchpointRequests(), requests.methodEntryRequests(), requests.methodExitRequests(),
                requests.classPrepareRequests(), requests.threadStartRequests(), requests.threadDeathRequests())) {
            requests.deleteEventRequests(new ArrayList<>(kind));
        }
        events.resume();
        say("outcome", outcome());
    }

    String outcome() throws InterruptedException {
        for (long end = System.nanoTime() + 40_000_000_000L; System.nanoTime() < end; Thread.sleep(1)) {
            Value outcome = type("").getValue(type("").fieldByName("outcome"));
            if (outcome != null) {
                return show(outcome);
            }
        }
        throw new IllegalStateException("the scene did not end");
    }

    StackFrame frame(int depth) throws Exception {
        return thread.frame(depth);
    }

    Value local(String name) throws Exception {
        return frame(0).getValue(frame(0).visibleVariableByName(name));
    }

    void set(int depth, String name, Value value) throws Exception {
        frame(depth).setValue(frame(depth).visibleVariableByName(name), value);
    }

    static String show(Location location) {
        if (location == null) {
            return "nowhere";
        }
        String type = location.declaringType().name().replaceAll(".*[$.]Debuggee\\$?|\\$\\$Lambda.*", "");
        // The JDK's agent steps into a lambda one instruction late.
        long index = location.method().isSynthetic() && location.codeIndex() == 1 ? 0 : location.codeIndex();
        return type + "." + location.method().name() + ":" + location.lineNumber() + "@" + index;
    }

    static String show(Value value) {
        if (value instanceof StringReference) {
            return '"' + ((StringReference) value).value() + '"';
        }
        if (value instanceof ArrayReference) {
            return ((ArrayReference) value).getValues().stream().map(Session::show).collect(Collectors.toList()).toString();
        }
        if (value instanceof ObjectReference) {
            return ((ObjectReference) value).referenceType().name().replaceAll("\\$\\$Lambda.*", " lambda");
        }
        return value == null ? "null" : value.type().name() + " " + value;
    }

    static String variables(StackFrame frame) {
        try {
            Map<String, String> shown = new TreeMap<>();
            for (Map.Entry<LocalVariable, Value> each : frame.getValues(frame.visibleVariables()).entrySet()) {
                shown.put(each.getKey().name(), show(each.getValue()));
            }
            return shown.toString();
        } catch (AbsentInformationException absent) {
            return "absent";
        }
    }

    /** Where the thread is, with its variables. */
    String here() throws Exception {
        return show(frame(0).location()) + " " + variables(frame(0));
    }

    String stack() throws Exception {
        return thread.frames().stream().map(frame -> show(frame.location())).collect(Collectors.toList()).toString();
    }
}
