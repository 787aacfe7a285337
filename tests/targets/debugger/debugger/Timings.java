package debugger;

import static debugger.Session.say;

import com.sun.jdi.ReferenceType;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.StepRequest;
import java.util.Arrays;

/** Timings ADDRESS JOB: the debugger's side of tools/bench. It says "ready", and disconnects when its input ends. */
public final class Timings {
    private Timings() {}

    public static void main(String[] args) throws Exception {
        Session session = new Session(args[0]);
        String job = args[1];
        if (job.equals("classes")) {
            session.vm.classesByName("target.Main");
            long start = System.nanoTime();
            int count = session.vm.allClasses().size();
            say("ready", System.nanoTime() - start, count);
        } else if (job.equals("idle")) {
            say("ready");
        } else {
            stop(session, job);
        }
        System.in.read();
        session.vm.dispose();
    }

    private static void stop(Session session, String job) throws Exception {
        ReferenceType type = session.vm.classesByName("target.Neighbours").get(0);
        BreakpointRequest request = session.requests.createBreakpointRequest(
                type.methodsByName(job.startsWith("step") ? "stepped" : "passed").get(0).location());
        request.setSuspendPolicy(job.equals("step-all") ? EventRequest.SUSPEND_ALL : EventRequest.SUSPEND_EVENT_THREAD);
        if (job.equals("count")) {
            request.addCountFilter(Integer.MAX_VALUE);
        } else if (job.equals("thread")) {
            request.addThreadFilter(session.vm.allThreads().stream().filter(each -> each.name().equals("lifetime")).findFirst().orElseThrow());
        }
        request.enable();
        session.requests.createExceptionRequest(null, false, true).enable(); // as jdb does
        say("ready");
        if (job.startsWith("step")) {
            session.next();
            long[] times = new long[3000];
            for (int step = 0; step < times.length; step++) {
                long start = System.nanoTime();
                session.step(StepRequest.STEP_OVER);
                times[step] = System.nanoTime() - start;
            }
            Arrays.sort(times);
            say(times[times.length / 2]);
        }
    }
}
