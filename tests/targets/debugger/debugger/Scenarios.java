package debugger;

import static debugger.Session.say;
import static debugger.Session.show;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.ArrayType;
import com.sun.jdi.ClassType;
import com.sun.jdi.Field;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.InternalException;
import com.sun.jdi.InvalidStackFrameException;
import com.sun.jdi.InvocationException;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.ExceptionEvent;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.event.MethodExitEvent;
import com.sun.jdi.event.ModificationWatchpointEvent;
import com.sun.jdi.event.ThreadStartEvent;
import com.sun.jdi.event.WatchpointEvent;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.ExceptionRequest;
import com.sun.jdi.request.MethodEntryRequest;
import com.sun.jdi.request.MethodExitRequest;
import com.sun.jdi.request.StepRequest;
import com.sun.jdi.request.ThreadDeathRequest;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Scenarios ADDRESS NAME...: runs those methods against a JDWP agent, and prints what they observe. */
public final class Scenarios {
    private final Session session;
    private final VirtualMachine vm;

    private Scenarios(Session session) {
        this.session = session;
        vm = session.vm;
    }

    public static void main(String[] args) throws Exception {
        Scenarios scenarios = new Scenarios(new Session(args[0]));
        for (String name : Arrays.copyOfRange(args, 1, args.length)) {
            say("==", name);
            Scenarios.class.getDeclaredMethod(name).invoke(scenarios);
        }
        scenarios.vm.dispose();
    }

    void looking() throws Exception {
        say(vm.version(), vm.name(), vm.topLevelThreadGroups().get(0).name());
        for (String name : List.of("$Plays", "$Account")) {
            ClassType type = session.type(name);
            say(type.signature(), type.sourceName(), type.superclass().name(), type.modifiers(), type.isInitialized(), type.majorVersion(),
                    type.classLoader().referenceType().name(), type.classObject().reflectedType() == type, type.fields());
            for (Method method : type.methods().stream().sorted(Comparator.comparing(Method::toString)).collect(Collectors.toList())) {
                say(method, method.isSynthetic(), Arrays.hashCode(method.bytecodes()), method.allLineLocations().stream().map(Session::show).collect(Collectors.toList()),
                        method.variables().stream().map(each -> each.name() + each.signature() + each.genericSignature() + each.isArgument()).sorted().collect(Collectors.toList()));
            }
        }
        say(session.type("").nestedTypes().contains(session.type("$Account")), vm.classesByName("int[]").size(), vm.allClasses().contains(session.type("")),
                ((ClassType) vm.classesByName("java.util.ArrayList").get(0)).interfaces().stream().map(ReferenceType::genericSignature).collect(Collectors.toList()));
    }

    void suspending() throws Exception {
        ThreadReference lifetime = vm.allThreads().stream().filter(each -> each.name().equals("lifetime")).findFirst().orElseThrow();
        try {
            lifetime.frames();
        } catch (IncompatibleThreadStateException running) {
            say("running", lifetime.status(), lifetime.threadGroup().name(), lifetime.threadGroup().threads().contains(lifetime));
        }
        vm.suspend();
        lifetime.suspend();
        session.thread = lifetime;
        say(lifetime.suspendCount(), lifetime.isSuspended(), session.stack().replaceAll("@\\d+", ""));
        vm.resume();
        say(lifetime.suspendCount());
        StackFrame frame = lifetime.frame(1);
        lifetime.resume();
        try {
            frame.location();
        } catch (InvalidStackFrameException stale) {
            say("stale", lifetime.suspendCount());
        }
    }

    void variables() throws Exception {
        session.stopIn("kinds", "kinds", EventRequest.SUSPEND_ALL);
        say(session.here(), session.stack(), session.thread.status(), session.thread.isAtBreakpoint(), session.frame(0).thisObject());
        say(session.frame(0).getArgumentValues().stream().map(Session::show).collect(Collectors.toList()), Session.variables(session.frame(1)));
        say(vm.allThreads().stream().allMatch(ThreadReference::isSuspended));
        Map<String, Value> changes = Map.of("flag", vm.mirrorOf(false), "small", vm.mirrorOf((byte) -128), "letter", vm.mirrorOf('z'), "medium", vm.mirrorOf((short) 9),
                "large", vm.mirrorOf(Long.MIN_VALUE), "single", vm.mirrorOf(-0.5f), "wide", vm.mirrorOf(1e300), "number", vm.mirrorOf(-1),
                "nothing", vm.mirrorOf("some😀thing"), "any", session.local("account"));
        for (Map.Entry<String, Value> change : changes.entrySet()) {
            session.set(0, change.getKey(), change.getValue());
        }
        ObjectReference account = (ObjectReference) session.local("account");
        account.setValue(account.referenceType().fieldByName("balance"), vm.mirrorOf(55));
        session.type("").setValue(session.type("").fieldByName("total"), vm.mirrorOf(66));
        ArrayReference numbers = ((ArrayType) session.local("numbers").type()).newInstance(2);
        numbers.setValue(1, vm.mirrorOf(77));
        session.set(0, "numbers", numbers);
        ((ArrayReference) session.local("words")).setValue(1, vm.mirrorOf("set"));
        say(session.here(), show(account.getValue(account.referenceType().fieldByName("owner"))));
        session.finish();
    }

    private void stepAll(int depth) throws Exception {
        session.stopIn("steps", "steps");
        int last = session.line("$Plays", "last step").lineNumber();
        while (session.frame(0).location().lineNumber() != last) {
            session.step(depth);
            say(session.here(), session.thread.frameCount());
        }
        session.step(StepRequest.STEP_OUT);
        say(session.here());
        session.finish();
    }

    void stepInto() throws Exception {
        stepAll(StepRequest.STEP_INTO);
    }

    void stepOver() throws Exception {
        stepAll(StepRequest.STEP_OVER);
    }

    void callers() throws Exception {
        session.stopIn("recursion", "bottom");
        for (int depth = 0; depth < 5; depth++) {
            say(show(session.frame(depth).location()), Session.variables(session.frame(depth)));
        }
        session.set(2, "n", vm.mirrorOf(100));
        say(Session.variables(session.frame(2)));
        for (int level = 0; level < 3; level++) {
            session.step(StepRequest.STEP_OUT);
            say(session.here());
        }
        session.finish();
    }

    void filters() throws Exception {
        BreakpointRequest counted = session.breakpoint("$Plays", "local");
        counted.addCountFilter(7);
        counted.enable();
        BreakpointRequest elsewhere = session.breakpoint("$Plays", "loop");
        elsewhere.addThreadFilter(vm.allThreads().stream().filter(each -> each.name().equals("main")).findFirst().orElseThrow());
        elsewhere.enable();
        session.play("loop");
        say(session.next().request() == counted, session.here(), Session.variables(session.frame(1)));
        BreakpointRequest own = session.breakpoint("$Plays", "loop");
        own.addThreadFilter(session.thread);
        own.addCountFilter(2);
        own.enable();
        say(session.resumeToNext().request() == own, session.here(), session.events.size());
        BreakpointRequest together = session.breakpoint("$Plays", "local");
        together.enable();
        session.step(StepRequest.STEP_INTO);
        say(session.events.stream().map(each -> each.getClass().getSimpleName()).collect(Collectors.toList()));
        session.finish();

        session.stopIn("accounts", "accounts");
        BreakpointRequest instance = session.breakpoint("$Account", "deposit");
        instance.addInstanceFilter((ObjectReference) session.local("second"));
        instance.enable();
        session.resumeToNext();
        say(session.here(), show(session.frame(0).thisObject()), session.stack());
        session.finish();
    }

    void withoutSuspending() throws Exception {
        BreakpointRequest request = session.breakpoint("$Plays", "local");
        request.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        request.enable();
        session.play("loop");
        say(session.outcome());
        for (int hit = 0; hit < 10; hit++) {
            say(show(((LocatableEvent) session.next()).location()));
        }
        session.requests.deleteEventRequest(request);
    }

    void laterClasses() throws Exception {
        ClassPrepareRequest request = session.requests.createClassPrepareRequest();
        request.addClassFilter("*$Late");
        request.enable();
        session.play("late");
        ClassPrepareEvent prepared = (ClassPrepareEvent) session.next();
        say(prepared.referenceType().name(), prepared.thread().name(), prepared.referenceType().isInitialized());
        session.breakpoint("$Late", "late").enable();
        session.resumeToNext();
        say(session.here());
        session.finish();
    }

    void threadEvents() throws Exception {
        session.requests.createThreadStartRequest().enable();
        session.play("loop");
        ThreadReference started = ((ThreadStartEvent) session.next()).thread();
        while (!started.name().equals("scene")) {
            started = ((ThreadStartEvent) session.resumeToNext()).thread();
        }
        session.requests.deleteEventRequests(session.requests.threadStartRequests());
        ThreadDeathRequest death = session.requests.createThreadDeathRequest();
        death.addThreadFilter(started);
        death.enable();
        say(started.suspendCount(), session.resumeToNext().getClass().getSimpleName());
        session.finish();
    }

    void methods() throws Exception {
        MethodEntryRequest entry = session.requests.createMethodEntryRequest();
        entry.addClassFilter("target.Debuggee$Account");
        entry.enable();
        MethodExitRequest exit = session.requests.createMethodExitRequest();
        exit.addClassFilter(session.type("$Account"));
        exit.enable();
        session.play("accounts");
        for (int count = 0; count < 11; count++) {
            Event event = count == 0 ? session.next() : session.resumeToNext();
            say(session.here(), event instanceof MethodExitEvent ? show(((MethodExitEvent) event).returnValue()) : "entered");
        }
        session.finish();
    }

    void exceptions() throws Exception {
        session.stopIn("throws", "throwing");
        ExceptionRequest request = session.requests.createExceptionRequest(vm.classesByName("java.lang.RuntimeException").get(0), true, true);
        request.addClassFilter("*$Plays");
        request.enable();
        for (int way = 0; way < 4; way++) {
            ExceptionEvent event = (ExceptionEvent) session.resumeToNext();
            say(show(event.exception()), show(event.catchLocation()), session.here());
        }
        session.step(StepRequest.STEP_OVER);
        say(session.here());
        session.finish();

        session.requests.createExceptionRequest(null, false, true).enable();
        session.play("throws");
        say(session.outcome());
        session.play("uncaught");
        ExceptionEvent event = (ExceptionEvent) session.next();
        say(show(event.exception()), show(event.catchLocation()), session.here());
        session.finish();
    }

    void watchpoints() throws Exception {
        session.stopIn("accounts", "accounts");
        Field balance = session.type("$Account").fieldByName("balance");
        session.requests.createModificationWatchpointRequest(balance).enable();
        session.requests.createModificationWatchpointRequest(session.type("").fieldByName("total")).enable();
        session.requests.createAccessWatchpointRequest(balance).enable();
        for (int count = 0; count < 14; count++) {
            WatchpointEvent event = (WatchpointEvent) session.resumeToNext();
            say(event.field().name(), show(event.object()), show(event.valueCurrent()),
                    event instanceof ModificationWatchpointEvent ? show(((ModificationWatchpointEvent) event).valueToBe()) : "read", session.here());
        }
        session.finish();
    }

    private Value call(ObjectReference object, ClassType type, String name, int options, Value... arguments) throws Exception {
        return object.invokeMethod(session.thread, type.methodsByName(name).get(0), List.of(arguments), options);
    }

    private void invokeWith(int policy, int options, String scene) throws Exception {
        session.stopIn(scene, "accounts", policy);
        ClassType account = session.type("$Account");
        ClassType plays = session.type("$Plays");
        ObjectReference second = (ObjectReference) session.local("second");
        say(show(call(second, account, "deposit", options, vm.mirrorOf(40))), show(call(second, account, "describe", options, vm.mirrorOf("of "), vm.mirrorOf(3L))));
        say(show(call(second, account, "toString", options)), show(call(second, account, "toString", options | ObjectReference.INVOKE_NONVIRTUAL)));
        ObjectReference made = account.newInstance(session.thread, account.methodsByName("<init>").get(0), List.of(vm.mirrorOf("made")), options);
        session.set(0, "first", made);
        say(show(call(made, account, "bank", options)));
        try {
            plays.invokeMethod(session.thread, plays.methodsByName("divide").get(0), List.of(vm.mirrorOf(1), vm.mirrorOf(0)), options);
        } catch (InvocationException thrown) {
            say(show(thrown.exception()));
        }
        say(show(plays.invokeMethod(session.thread, plays.methodsByName("factorial").get(0), List.of(vm.mirrorOf(20)), options)), session.thread.suspendCount());
        session.step(StepRequest.STEP_OVER);
        say(session.here(), show(call(made, account, "toString", options)));
        session.finish();
    }

    void invocations() throws Exception {
        invokeWith(EventRequest.SUSPEND_ALL, 0, "accounts");
        invokeWith(EventRequest.SUSPEND_EVENT_THREAD, ObjectReference.INVOKE_SINGLE_THREADED, "accounts");
    }

    void earlyReturn() throws Exception {
        session.stopIn("loop", "local");
        session.thread.forceEarlyReturn(vm.mirrorOf(1000));
        session.finish();
        session.stopIn("kinds", "kinds");
        session.thread.forceEarlyReturn(vm.mirrorOf("early"));
        session.step(StepRequest.STEP_OVER);
        say(session.here());
        session.finish();
    }

    void redefinition() throws Exception {
        String bytes;
        try (InputStream file = Scenarios.class.getResourceAsStream("/target/Debuggee$Swapped.class")) {
            bytes = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        session.breakpoint("$Swapped", "swapped").enable();
        vm.redefineClasses(Map.of(session.type("$Swapped"), bytes.replace("before", "after!").getBytes(StandardCharsets.ISO_8859_1)));
        session.breakpoint("$Swapped", "swapped").enable();
        session.play("swap");
        session.next();
        say(session.here(), session.events.size());
        vm.redefineClasses(Map.of(session.type("$Swapped"), bytes.replace("before", "again!").getBytes(StandardCharsets.ISO_8859_1)));
        say(session.frame(0).location().method().isObsolete());
        session.finish();
        try {
            vm.redefineClasses(Map.of(session.type("$Swapped"), bytes.replace("answer", "answeR").getBytes(StandardCharsets.ISO_8859_1)));
        } catch (UnsupportedOperationException refused) {
            say("refused");
        }
    }

    void weakIds() throws Exception {
        ClassType system = (ClassType) vm.classesByName("java.lang.System").get(0);
        session.stopIn("loop", "loop");
        ObjectReference pinned = vm.mirrorOf("pinned");
        pinned.disableCollection();
        ObjectReference loose = vm.mirrorOf("loose");
        system.invokeMethod(session.thread, system.methodsByName("gc").get(0), List.of(), ObjectReference.INVOKE_SINGLE_THREADED);
        say(pinned.isCollected(), loose.isCollected());
        pinned.enableCollection();
        system.invokeMethod(session.thread, system.methodsByName("gc").get(0), List.of(), ObjectReference.INVOKE_SINGLE_THREADED);
        say(pinned.isCollected());
        session.finish();
    }

    // The rest have no counterpart with the JDK's agent.

    void limits() throws Exception {
        say(vm.canPopFrames(), vm.canGetOwnedMonitorInfo(), vm.canGetInstanceInfo(), vm.canForceEarlyReturn());
        session.stopIn("loop", "loop");
        try {
            session.frame(2).thisObject();
        } catch (RuntimeException refused) {
            // Newer releases of JDI have an exception of its own for that error.
            boolean isOpaque = refused instanceof InternalException ? ((InternalException) refused).errorCode() == 32
                    : refused.getClass().getSimpleName().equals("OpaqueFrameException");
            say(isOpaque ? "opaque" : refused, "in", session.frame(2).location().method().name());
        }
        session.step(StepRequest.STEP_OUT);
        session.requests.createStepRequest(session.thread, StepRequest.STEP_LINE, StepRequest.STEP_OUT).enable();
        session.finish();
    }

    void preparedBeforehand() throws Exception {
        session.stopIn("loop", "loop");
        say(show(session.frame(2).thisObject()));
        session.finish();
    }

    private void awaitSpinning() throws InterruptedException {
        ClassType debuggee = session.type("");
        while (debuggee.getValue(debuggee.fieldByName("spinning")).equals(vm.mirrorOf(false))) {
            Thread.sleep(1);
        }
    }

    void compiledLoop() throws Exception {
        session.breakpoint("$Plays", "local").enable();
        session.play("spin");
        ClassType debuggee = session.type("");
        awaitSpinning();
        ThreadReference spinner = vm.allThreads().stream().filter(each -> each.name().equals("scene")).findFirst().orElseThrow();
        spinner.suspend();
        session.thread = spinner;
        StepRequest step = session.requests.createStepRequest(spinner, StepRequest.STEP_LINE, StepRequest.STEP_OVER);
        step.addCountFilter(1);
        step.enable();
        spinner.resume();
        say(session.next().getClass().getSimpleName(), session.frame(0).location().method().name());
        session.breakpoint("$Plays", "spin").enable();
        say(session.resumeToNext().getClass().getSimpleName(), session.local("turns").type().name());
        debuggee.setValue(debuggee.fieldByName("spinning"), vm.mirrorOf(false));
        session.set(0, "turns", vm.mirrorOf(-5L));
        session.finish();
    }

    void virtualThreads() throws Exception {
        invokeWith(EventRequest.SUSPEND_ALL, 0, "virtual accounts");
        BreakpointRequest request = session.breakpoint("$Plays", "bottom");
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        request.enable();
        for (int count = 0; count < 5; count++) {
            session.play("virtual recursion");
            session.next();
            say("stopped", count, Session.variables(session.frame(1)));
        }
        vm.resume();
        session.finish();
    }

    void greeting() throws Exception {
        say(session.next().getClass().getSimpleName());
    }

    /** Holds every thread, a pinned object and an invocation that never ends, until it is killed or its input ends. */
    void holding() throws Exception {
        session.stopIn("kinds", "kinds", EventRequest.SUSPEND_ALL);
        ((ObjectReference) session.local("account")).disableCollection();
        session.breakpoint("$Plays", "local").enable();
        say("holding every thread");
        System.in.read();
    }

    void invoking() throws Exception {
        session.stopIn("loop", "loop", EventRequest.SUSPEND_ALL);
        ClassType plays = session.type("$Plays");
        Thread invoker = new Thread(() -> {
            try {
                plays.invokeMethod(session.thread, plays.methodsByName("block").get(0), List.of(), ObjectReference.INVOKE_SINGLE_THREADED);
            } catch (Exception disconnected) {
                say("ended");
            }
        });
        invoker.setDaemon(true);
        invoker.start();
        awaitSpinning();
        say("holding every thread");
        System.in.read();
    }
}
